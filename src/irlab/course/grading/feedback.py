"""A page of feedback for each student."""

import hashlib
import html
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from irlab.course.grading.classroom import Attempt, Student, on_solved_copies
from irlab.course.grading.gradebook import as_number, most_points
from irlab.course.grading.handouts import page
from irlab.course.grading.marking import ONLY_ON_THE_SEEN
from irlab.course.lessons import Lesson
from irlab.files import write_whole

_SEAL_START = b"<!-- irlab feedback "
# Pages had no seal in the first release. Their bodies had only these lines.
_UNSEALED_BODY = re.compile(
    r"<h1>[^<]*: [\d.]+ of [\d.]+</h1>\n(?:<h2>[^<]*</h2>|<ul>(?:<li>[^<]*</li>)+</ul>|\n|</table>"
    r"|<p>This lesson is missing[^<]*</p>"
    r"|<table><tr><th>Exercise</th><th>Points</th><th>Why</th></tr>"
    r"|<tr><td>[^<]*</td><td>[^<]*</td><td><pre>[^<]*</pre></td></tr>)*</body></html>\n"
)


def differences_from_the_lab(attempt: Attempt) -> Iterator[tuple[str, bool]]:
    """The exercises whose saved check disagrees with the marks, and whether it showed a tick."""
    if not attempt.marks:
        return
    for task in attempt.lesson.tasks:
        id = task.exercise.id
        has_full_marks = attempt.marks.points.get(id) == task.exercise.points
        passes_the_check = has_full_marks or attempt.marks.feedback.get(id) == ONLY_ON_THE_SEEN
        if attempt.saved_verdicts.get(id, passes_the_check) != passes_the_check:
            yield id, not passes_the_check


def _on_differences(attempt: Attempt) -> Iterator[str]:
    for id, showed_a_tick in differences_from_the_lab(attempt):
        if showed_a_tick:
            yield (
                f"Your notebook shows a ✓ for {id}, which its code as handed in does not earn."
                " If no note here says why, a cell was changed or deleted after that check ran,"
                " or the check has since been made stricter."
            )
        else:
            yield f"Your notebook shows a ✗ for {id}, but the code handed in passes and counts."


def _list(notes: Sequence[str]) -> str:
    items = "".join(f"<li>{html.escape(note)}</li>" for note in notes)
    return f"<ul>{items}</ul>" if items else ""


def _notes_on(attempts: list[Attempt]) -> Iterator[str]:
    best = attempts[0]
    for other in attempts[1:]:
        yield f"{other.file} is of this lesson too. {best.file} counts, since it scores no less."
    yield from on_solved_copies([best])
    yield from best.notes
    if best.marks:
        yield from best.marks.notes
    else:
        yield best.failure
    yield from _on_differences(best)


def _lesson_part(student: Student, lesson: Lesson) -> Iterator[str]:
    marks = student.marks_for(lesson)
    attempts = student.attempts_at(lesson)
    yield f"<h2>{html.escape(lesson.name)}: {_score(student, [lesson])}</h2>"
    if not attempts:
        yield "<p>This lesson is missing: no notebook for it was handed in.</p>"
        return
    yield _list(list(_notes_on(attempts)))
    if not attempts[0].marks:
        return
    yield "<table><tr><th>Exercise</th><th>Points</th><th>Why</th></tr>"
    for task in lesson.tasks:
        exercise = task.exercise
        points = f"{as_number(marks.points.get(exercise.id, 0))} of {as_number(exercise.points)}"
        words = html.escape(marks.feedback.get(exercise.id, ""))
        yield f"<tr><td>{exercise.id}</td><td>{points}</td><td><pre>{words}</pre></td></tr>"
    yield "</table>"


def _score(student: Student, lessons: Sequence[Lesson]) -> str:
    total = sum(student.points(lessons).values())
    return f"{as_number(total)} of {as_number(most_points(lessons))}"


def _seal(file_name: str, contents: bytes) -> bytes:
    """A page's last line. It no longer fits once the page is edited, renamed or copied."""
    digest = hashlib.sha256(file_name.encode(errors="replace") + contents).hexdigest()
    return _SEAL_START + f"{digest[:16]} -->\n".encode()


def write_feedback(folder: Path, student: Student, lessons: Sequence[Lesson]) -> None:
    heading = f"<h1>{html.escape(student.name)}: {_score(student, lessons)}</h1>"
    parts = [heading, _list(student.notes + student.asides)]
    for lesson in lessons:
        parts += _lesson_part(student, lesson)
    contents = page(student.name, "\n".join(parts)).encode(errors="replace")
    path = folder / f"{student.name}.html"
    write_whole(path, contents + _seal(path.name, contents))


def _is_as_irlab_wrote_it(path: Path) -> bool:
    if path.is_symlink() or not path.is_file():
        return False
    contents, start, rest = path.read_bytes().partition(_SEAL_START)
    if start:
        return start + rest == _seal(path.name, contents)
    text = contents.decode(errors="replace").replace("\r\n", "\n")
    head, _, body = text.partition("<body>\n")
    has_its_name = f"<title>{html.escape(path.stem)}</title>" in head
    return has_its_name and bool(_UNSEALED_BODY.fullmatch(body))


def remove_stale_pages(folder: Path, students: Sequence[Student]) -> list[str]:
    """Remove the pages of students who left or were renamed. What the teacher edited stays."""
    names = {student.name for student in students}
    others = [path for path in sorted(folder.glob("*.html")) if path.stem not in names]
    stale = [path for path in others if _is_as_irlab_wrote_it(path)]
    for path in stale:
        path.unlink()
    return [path.name for path in stale]
