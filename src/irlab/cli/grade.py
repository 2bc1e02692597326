"""`irlab grade`: from a folder of hand-ins to a gradebook."""

import argparse
import importlib.util
import os
import sys
from pathlib import Path

from irlab.cli import CommandError
from irlab.cli.progress import progress_bar
from irlab.cli.release import add_lesson_flags
from irlab.course.lessons import LessonError, find_lessons

LEAST_MEMORY_MIB = 1024  # a kernel with the lesson's own imports reserves most of that


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("submissions", type=Path, metavar="SUBMISSIONS", help="has one folder for each student")
    parser.add_argument(
        "--out", type=Path, required=True, metavar="DIR", help="for the results; name it again to resume"
    )
    add_lesson_flags(parser, "each that anyone handed in")
    parser.add_argument("--jobs", type=int, default=min(os.cpu_count() or 1, 8), metavar="N", help="hand-ins at a time")
    parser.add_argument("--timeout", type=int, default=20, metavar="SECONDS", help="for each cell and each check (20)")
    parser.add_argument("--memory", type=int, default=2048, metavar="MIB", help="for each hand-in (2048)")
    parser.epilog = "This runs the students' code with your rights. docs/teaching.md says how to isolate it."


def _student_folders(options: argparse.Namespace) -> list[Path]:
    if min(options.jobs, options.timeout) < 1 or options.memory < LEAST_MEMORY_MIB:
        raise CommandError(f"--jobs and --timeout must be at least 1, and --memory at least {LEAST_MEMORY_MIB}")
    if options.out.resolve().is_relative_to(options.submissions.resolve()):
        raise CommandError("--out must lie outside the submissions, which are never changed")
    entries = [path for path in sorted(options.submissions.iterdir()) if not path.name.startswith((".", "__MACOSX"))]
    if not any(path.is_dir() for path in entries):
        raise CommandError(
            f"{options.submissions} has no folders: put each student's notebooks in one named after them"
        )
    for stray in (path for path in entries if not path.is_dir()):
        print(f"irlab: warning: {stray} is in no student's folder, and is not graded", file=sys.stderr)
    return [path for path in entries if path.is_dir()]


def run(options: argparse.Namespace) -> int:
    if not importlib.util.find_spec("nbgrader"):
        raise CommandError('grading needs nbgrader: in irlab\'s folder, run `pip install ".[nbgrader]"`')
    from irlab.course.grading import classroom, gradebook, grader  # here, since they need nbgrader

    folders, out = _student_folders(options), options.out
    try:
        known, wanted = find_lessons(options.source), find_lessons(options.source, options.lessons)
        students = [classroom.read_student(folder, known) for folder in folders]
    except LessonError as error:
        raise CommandError(error) from error
    for student in students:
        for note in student.notes:
            print(f"irlab: warning: {student.name}: {note}", file=sys.stderr)
        student.attempts = [attempt for attempt in student.attempts if attempt.lesson in wanted]
    attempts = [attempt for student in students for attempt in student.attempts]
    lessons = [each for each in wanted if options.lessons or not attempts or any(a.lesson == each for a in attempts)]

    terms = grader.Terms(classroom.seed_of(out), options.timeout, options.memory)
    try:
        with progress_bar(max(1, len(attempts))) as show:
            failures = classroom.grade_all(attempts, terms, out, options.jobs, show)
    except KeyboardInterrupt:
        done = sum(bool(attempt.marks) for attempt in attempts)
        print(f"Interrupted after {done} of {len(attempts)} hand-ins. The same command carries on.", file=sys.stderr)
        return 130

    gradebook.write_grades(out / "grades.csv", students, lessons)
    for student in students:
        gradebook.write_feedback(out / "feedback", student, lessons)
    chart = gradebook.difficulty_chart(students, lessons)
    (out / "difficulty.png").write_bytes(chart.png())
    print(f"Graded a class of {len(students)} on {', '.join(each.name for each in lessons)}.")
    print(f"The hardest, by the share of points earned: {chart.text or 'none'}.")
    print(f"See grades.csv, difficulty.png and feedback in {out}")
    for failure in failures:
        print(f"irlab: error: {failure}. It scores 0 for now; run the same command again", file=sys.stderr)
    return 1 if failures else 0
