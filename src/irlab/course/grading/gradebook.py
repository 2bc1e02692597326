"""What the teacher gets: tables of grades, and a chart of the hard exercises."""

import csv
import io
from collections.abc import Sequence

from irlab.course.grading.classroom import Student
from irlab.course.lessons import Lesson
from irlab.views.picture import BLUE, MUTED, Picture, new_figure


def as_number(points: float) -> str:
    return f"{round(points, 4):g}"


def as_text(cell: str) -> str:
    """A cell that a spreadsheet shows as text. A leading quote keeps it from being a formula."""
    if cell.lstrip().startswith(("=", "+", "-", "@")) or cell.startswith(("\t", "\r")):
        return f"'{cell}"
    return cell


def most_points(lessons: Sequence[Lesson]) -> float:
    return sum(task.exercise.points for lesson in lessons for task in lesson.tasks)


def _as_csv(rows: list[list[str]]) -> bytes:
    text = io.StringIO(newline="")
    csv.writer(text).writerows(rows)
    return text.getvalue().encode()


def grades_table(students: Sequence[Student], lessons: Sequence[Lesson]) -> bytes:
    ids = [task.exercise.id for lesson in lessons for task in lesson.tasks]
    rows = [["student", "score", "max_score", *ids]]
    for student in students:
        points = list(student.points(lessons).values())
        numbers = [sum(points), most_points(lessons), *points]
        rows.append([as_text(student.name), *map(as_number, numbers)])
    return _as_csv(rows)


def _score_to_import(student: Student, lessons: Sequence[Lesson]) -> str:
    """A student's total. It is empty where the grader failed, and not a 0 that nobody earned."""
    if any(attempt.failure for attempt in student.attempts):
        return ""
    return as_number(sum(student.points(lessons).values()))


def canvas_table(students: Sequence[Student], lessons: Sequence[Lesson]) -> bytes:
    """The table for Canvas, which wants these five columns first. It matches by ID, or by name."""
    assignment = f"irlab {lessons[0].name}"
    if len(lessons) > 1:
        assignment += f" to {lessons[-1].name}"
    rows = [
        ["Student", "ID", "SIS User ID", "SIS Login ID", "Section", assignment],
        ["Points Possible", "", "", "", "", as_number(most_points(lessons))],
    ]
    for student in students:
        score = _score_to_import(student, lessons)
        rows.append([as_text(student.name_in_system), student.id, "", "", "", score])
    return _as_csv(rows)


def moodle_table(students: Sequence[Student], lessons: Sequence[Lesson]) -> bytes:
    """An offline grading worksheet. Moodle refuses one without the last column."""
    rows = [["Identifier", "Full name", "Grade", "Maximum Grade", "Last modified (grade)"]]
    most = as_number(most_points(lessons))
    for student in students:
        if student.id:
            name = as_text(student.name_in_system)
            score = _score_to_import(student, lessons)
            rows.append([f"Participant {student.id}", name, score, most, ""])
    return _as_csv(rows)


def _shares(students: Sequence[Student], lessons: Sequence[Lesson]) -> dict[str, float]:
    """The share of each exercise's points that the class earned.

    Only those who worked on the lesson count, so that a missing file does not look hard.
    """
    shares = {}
    for lesson in lessons:
        marks = [student.marks_for(lesson) for student in students if student.worked_on(lesson)]
        if not marks:
            continue
        for task in lesson.tasks:
            exercise = task.exercise
            earned = sum(each.points.get(exercise.id, 0) for each in marks)
            label = f"{exercise.id} ({lesson.name}, {len(marks)} handed in)"
            shares[label] = earned / exercise.points / len(marks)
    return shares


def difficulty_chart(students: Sequence[Student], lessons: Sequence[Lesson]) -> Picture:
    shares = _shares(students, lessons)
    names = sorted(shares, key=lambda name: shares[name])
    figure = new_figure(10, 1.2 + 0.24 * len(names))
    axes = figure.subplots()
    bars = axes.barh(names, [100 * shares[name] for name in names], color=BLUE, edgecolor=MUTED)
    axes.bar_label(bars, fmt="%.0f%%", padding=3, size=8)
    axes.set(xlim=(0, 108), ylim=(len(names), -1))
    axes.set_xlabel("share of its points, among those who worked on the lesson")
    axes.tick_params(labelsize=8)
    axes.spines[["top", "right"]].set_visible(False)
    title = "Which exercises did the class find hard? (the hardest first)"
    axes.set_title(title, size=10, weight="bold")
    return Picture(figure, ", ".join(f"{name} {shares[name]:.0%}" for name in names[:3]))
