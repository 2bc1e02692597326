"""What the teacher gets: a table of grades, a page of feedback for each student, and a chart of the hard exercises."""

import csv
import html
from collections.abc import Iterator, Sequence
from pathlib import Path

from irlab.course.exercise import Exercise
from irlab.course.grading.classroom import Student
from irlab.course.grading.grader import Marks
from irlab.course.handouts import page
from irlab.course.lessons import Lesson
from irlab.views.picture import BLUE, MUTED, Picture, new_figure


def _marks(student: Student, lesson: Lesson) -> Marks:
    return next((attempt.marks for attempt in student.attempts_at(lesson)), None) or Marks()


def points_of(student: Student, lessons: Sequence[Lesson]) -> dict[str, float]:
    return {t.exercise.id: _marks(student, each).points.get(t.exercise.id, 0) for each in lessons for t in each.tasks}


def _exercises(lessons: Sequence[Lesson]) -> list[Exercise]:
    return [task.exercise for lesson in lessons for task in lesson.tasks]


def _number(points: float) -> str:
    return f"{round(points, 4):g}"


def as_text(cell: str) -> str:
    """A spreadsheet would take these for the start of a formula, and a leading quote tells it not to."""
    return f"'{cell}" if cell.lstrip().startswith(("=", "+", "-", "@")) or cell.startswith(("\t", "\r")) else cell


def write_grades(path: Path, students: Sequence[Student], lessons: Sequence[Lesson]) -> None:
    exercises = _exercises(lessons)
    with path.open("w", encoding="utf-8", newline="") as file:
        table = csv.writer(file)
        table.writerow(["student", "score", "max_score", *(each.id for each in exercises)])
        for student in students:
            points = list(points_of(student, lessons).values())
            table.writerow(
                [as_text(student.name), *map(_number, [sum(points), sum(e.points for e in exercises), *points])]
            )


def _notes(notes: Sequence[str]) -> str:
    return f"<ul>{''.join(f'<li>{html.escape(note)}</li>' for note in notes)}</ul>" if notes else ""


def _lesson_feedback(student: Student, lesson: Lesson) -> Iterator[str]:
    marks, attempts = _marks(student, lesson), student.attempts_at(lesson)
    most = sum(task.exercise.points for task in lesson.tasks)
    yield f"<h2>{html.escape(lesson.name)}: {_number(sum(marks.points.values()))} of {_number(most)}</h2>"
    if not attempts:
        yield "<p>This lesson is missing: no notebook for it was handed in.</p>"
        return
    others = [
        f"{each.file} is of this lesson too. {attempts[0].file} counts, since it scores no less."
        for each in attempts[1:]
    ]
    yield _notes([*others, *attempts[0].notes, *marks.notes])
    yield "<table><tr><th>Exercise</th><th>Points</th><th>Why</th></tr>"
    for exercise in (task.exercise for task in lesson.tasks):
        points = f"{_number(marks.points.get(exercise.id, 0))} of {_number(exercise.points)}"
        words = html.escape(marks.feedback.get(exercise.id) or "It could not be checked; see above.")
        yield f"<tr><td>{exercise.id}</td><td>{points}</td><td><pre>{words}</pre></td></tr>"
    yield "</table>"


def write_feedback(folder: Path, student: Student, lessons: Sequence[Lesson]) -> None:
    total, most = sum(points_of(student, lessons).values()), sum(each.points for each in _exercises(lessons))
    parts = [f"<h1>{html.escape(student.name)}: {_number(total)} of {_number(most)}</h1>", _notes(student.notes)]
    parts += [part for lesson in lessons for part in _lesson_feedback(student, lesson)]
    folder.mkdir(exist_ok=True)
    (folder / f"{student.name}.html").write_text(
        page(student.name, "\n".join(parts)), encoding="utf-8", errors="replace"
    )


def difficulty_chart(students: Sequence[Student], lessons: Sequence[Lesson]) -> Picture:
    """Among those who handed the lesson in, so that a missing file does not look like a hard exercise."""
    shares = {}
    for lesson in lessons:
        marks = [_marks(student, lesson) for student in students if student.attempts_at(lesson)]
        for exercise in (task.exercise for task in lesson.tasks if marks):
            earned = sum(each.points.get(exercise.id, 0) for each in marks)
            shares[f"{exercise.id} ({lesson.name}, {len(marks)} handed in)"] = earned / exercise.points / len(marks)
    names = sorted(shares, key=shares.__getitem__)
    figure = new_figure(10, 1.2 + 0.24 * len(names))
    axes = figure.subplots()
    bars = axes.barh(names, [100 * shares[name] for name in names], color=BLUE, edgecolor=MUTED)
    axes.bar_label(bars, fmt="%.0f%%", padding=3, size=8)
    axes.set(xlim=(0, 108), ylim=(len(names), -1), xlabel="share of its points, among those who handed the lesson in")
    axes.tick_params(labelsize=8)
    axes.spines[["top", "right"]].set_visible(False)
    axes.set_title("Which exercises did the class find hard? (the hardest first)", size=10, weight="bold")
    return Picture(figure, ", ".join(f"{name} {shares[name]:.0%}" for name in names[:3]))
