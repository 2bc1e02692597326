"""Grading a class, from a folder for each student. Each hand-in's marks are stored as soon as they exist."""

import hashlib
import json
import secrets
import tempfile
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import asdict, dataclass, field
from pathlib import Path
from threading import Event

import irlab
from irlab.course.grading.grader import Marks, Terms, grade
from irlab.course.grading.handins import OTHER_FORMS, files_in, read_hand_in
from irlab.course.grading.steps import Step, steps_for
from irlab.course.lessons import CHECK, Lesson, companions
from irlab.files import write_new

FORMAT = {"format": "irlab-marks", "version": 1}


@dataclass
class Attempt:
    """One file of one student."""

    lesson: Lesson
    file: str
    steps: list[Step]
    notes: list[str]
    marks: Marks | None = None  # until it is graded

    @property
    def total(self) -> float:
        return sum(self.marks.points.values()) if self.marks else 0


@dataclass
class Student:
    name: str
    attempts: list[Attempt] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def attempts_at(self, lesson: Lesson) -> list[Attempt]:
        """The best first, which is the one that counts."""
        return sorted((each for each in self.attempts if each.lesson == lesson), key=lambda each: -each.total)


def read_student(folder: Path, lessons: Sequence[Lesson]) -> Student:
    student = Student(folder.name.encode(errors="replace").decode())
    known, modules = {task.exercise.id for each in lessons for task in each.tasks}, companions(lessons)
    for path in files_in(folder):
        if path.suffix.lower() in OTHER_FORMS or ".ipynb" not in path.name.lower():
            if path.suffix.lower() in OTHER_FORMS and path.name not in (module.name for module in modules):
                student.notes.append(f"{path.name} is not a notebook (.ipynb), and was not graded.")
            continue
        hand_in = read_hand_in(path, str(path.relative_to(folder)))
        lesson = hand_in.lesson_among(lessons)
        if not lesson:
            student.notes.append(
                " ".join([f"{hand_in.name} is none of the lessons, and was not graded.", *hand_in.notes])
            )
            continue
        if unknown := {id for cell in hand_in.cells for id in CHECK.findall(cell.source)} - known:
            student.notes.append(f"{hand_in.name} checks {', '.join(sorted(unknown))}, which the graded lessons lack.")
        steps, notes = steps_for(hand_in, lesson) if hand_in.cells else ([], [])
        renamed = [f"The file was renamed to {path.name}, which does no harm."] * (path.name != lesson.path.name)
        student.attempts.append(Attempt(lesson, hand_in.name, steps, [*renamed, *hand_in.notes, *notes]))
    return student


def seed_of(out: Path) -> str:
    """Drawn once for a results folder, so that a resumed run judges everyone by the same unseen inputs."""
    write_new(out / "marks/seed.txt", secrets.token_hex(16).encode())
    return (out / "marks/seed.txt").read_text(encoding="utf-8")


def _stored_at(attempt: Attempt, terms: Terms, out: Path) -> Path:
    """Named after all that the marks depend on, so that a hand-in that has changed is graded again."""
    modules = [module.read_bytes() for module in companions([attempt.lesson])]
    basis = repr((attempt.steps, modules, terms, irlab.__version__)).encode(errors="replace")
    return out / f"marks/{hashlib.sha256(basis).hexdigest()[:32]}.json"


def _marks_of(attempt: Attempt, terms: Terms, path: Path, stop: Event) -> Marks:
    if path.exists():
        stored = json.loads(path.read_bytes())
        return Marks(stored["points"], stored["feedback"], stored["notes"])
    marks = grade(attempt.steps, attempt.lesson, terms, stop)
    with tempfile.NamedTemporaryFile("w", dir=path.parent, suffix=".part", delete=False) as part:
        json.dump(FORMAT | asdict(marks), part)
    Path(part.name).replace(path)  # whole or not at all, whenever the run is cut short
    return marks


def grade_all(
    attempts: Sequence[Attempt], terms: Terms, out: Path, jobs: int, on_done: Callable[[int], None]
) -> list[str]:
    """Fills in the marks. Returns what went wrong on the grader's side; those attempts are tried again next time."""
    alike: dict[Path, list[Attempt]] = {}
    for attempt in attempts:
        alike.setdefault(_stored_at(attempt, terms, out), []).append(attempt)
    stop, failures, done = Event(), [], 0
    with ThreadPoolExecutor(jobs) as pool:  # threads will do, since the work is in the kernels
        running = {pool.submit(_marks_of, same[0], terms, path, stop): same for path, same in alike.items()}
        try:
            for future in as_completed(running):
                for attempt in running[future]:
                    if error := future.exception():
                        failure = f"The grader failed on {attempt.file}: {type(error).__name__}: {error}"
                        failures.append(failure)
                        attempt.marks = Marks(notes=[failure])
                    else:
                        attempt.marks = future.result()
                done += len(running[future])
                on_done(done)
        finally:
            stop.set()
            pool.shutdown(cancel_futures=True)
    return failures
