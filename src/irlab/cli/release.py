"""`irlab release`: write the lessons for a class."""

import argparse
from pathlib import Path

from irlab.cli import CommandError
from irlab.course.handouts import handout, nbgrader_source
from irlab.course.lessons import Lesson, LessonError, companions, find_lessons, notebook_bytes
from irlab.files import write_new


def add_lesson_flags(parser: argparse.ArgumentParser, default: str) -> None:
    parser.add_argument("--lessons", action="append", default=[], metavar="07,08", help=f"only these ({default})")
    parser.add_argument("--source", type=Path, metavar="FOLDER", help="your own solved lessons, in place of irlab's")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="DIR", help="where to write; a file that is there is kept")
    parser.add_argument("--solutions", action="store_true", help="the solved notebooks, in place of the students'")
    add_lesson_flags(parser, "all")
    form = parser.add_mutually_exclusive_group()
    form.add_argument("--html", action="store_true", help="also a page for each, which opens offline")
    form.add_argument(
        "--nbgrader", action="store_true", help="DIR is an nbgrader course: add each to its source folder"
    )


def _files(lesson: Lesson, options: argparse.Namespace) -> dict[Path, bytes]:
    modules = {Path(module.name): module.read_bytes() for module in companions([lesson])}
    if options.nbgrader:
        files = modules | {Path(lesson.path.name): notebook_bytes(nbgrader_source(lesson))}
        return {"source" / Path(lesson.name) / name: contents for name, contents in files.items()}
    notebook = lesson.solved_copy() if options.solutions else lesson.student_copy()
    pages = {Path(f"{lesson.name}.html"): handout(lesson, notebook).encode()} if options.html else {}
    return modules | {Path(lesson.path.name): notebook_bytes(notebook)} | pages


def run(options: argparse.Namespace) -> int:
    try:
        lessons = find_lessons(options.source, options.lessons)
        files = {name: contents for lesson in lessons for name, contents in _files(lesson, options).items()}
    except LessonError as error:
        raise CommandError(error) from error
    kept = [name for name, contents in files.items() if not write_new(options.folder / name, contents)]
    print(f"Wrote {len(files) - len(kept)} files to {options.folder}.")
    if kept:
        print(f"Kept {len(kept)} that were there already: {', '.join(map(str, kept))}")
    return 0
