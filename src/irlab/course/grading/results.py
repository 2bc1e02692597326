"""Writing the results folder, and summing it up for the teacher."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from irlab.course.grading import gradebook
from irlab.course.grading.classroom import Student, on_solved_copies
from irlab.course.grading.feedback import (
    differences_from_the_lab,
    remove_stale_pages,
    write_feedback,
)
from irlab.course.grading.inbox import System
from irlab.course.grading.notes import listed
from irlab.course.lessons import Lesson
from irlab.files import write_whole
from irlab.words import counted


def write_results(
    out: Path,
    students: Sequence[Student],
    lessons: Sequence[Lesson],
    system: System,
) -> list[str]:
    """Write the tables, the feedback and the chart, and return what to tell the teacher."""
    write_whole(out / "grades.csv", gradebook.grades_table(students, lessons))
    if system is System.MOODLE:
        write_whole(out / "moodle-import.csv", gradebook.moodle_table(students, lessons))
        most = gradebook.as_number(gradebook.most_points(lessons))
        advice = "For Moodle, upload moodle-import.csv as a worksheet,"
        advice += f" with a maximum grade of {most}."
    else:
        write_whole(out / "canvas-import.csv", gradebook.canvas_table(students, lessons))
        advice = "For Canvas, import canvas-import.csv in the gradebook."
    removed = remove_stale_pages(out / "feedback", students)
    for student in students:
        write_feedback(out / "feedback", student, lessons)
    chart = gradebook.difficulty_chart(students, lessons)
    write_whole(out / "difficulty.png", chart.png())

    lines = [
        f"Graded a class of {len(students)} on {', '.join(each.name for each in lessons)}.",
        f"The hardest, by the share of points earned: {chart.text or 'none'}.",
        f"See grades.csv, difficulty.png and feedback in {out}",
        advice,
    ]
    if removed:
        lines.append(f"Removed the feedback for names that are no longer there: {listed(removed)}.")
    return lines


def warnings_on(student: Student, lessons: Sequence[Lesson]) -> Iterator[str]:
    """What a teacher may want to look into, once the student is graded."""
    by_lesson = [student.attempts_at(lesson) for lesson in lessons]
    counting = [attempts[0] for attempts in by_lesson if attempts]
    if not counting:
        yield "There is no notebook of the graded lessons."
    yield from on_solved_copies(counting)
    for attempt in counting:
        yield from (f"{attempt.file}: {note}" for note in attempt.damage)
        ticks = [id for id, showed_a_tick in differences_from_the_lab(attempt) if showed_a_tick]
        if ticks:
            yield f"{attempt.file} shows a ✓ for {listed(ticks)}, which its code does not earn."


def warnings_on_lessons(students: Sequence[Student], graded: Sequence[Lesson]) -> Iterator[str]:
    """Warnings on the lessons that irlab chose, one of which may never have been set."""
    workers = {lesson: sum(each.worked_on(lesson) for each in students) for lesson in graded}
    for lesson, count in workers.items():
        if count < max(workers.values()) / 2:
            yield (
                f"{lesson.name} counts for everyone, though only {counted(count, 'student')}"
                " worked on it. Use --lessons to say which count."
            )
