"""`irlab release`: write the lessons for a class."""

import argparse
from collections.abc import Collection, Mapping
from pathlib import Path

from irlab.cli import CommandError
from irlab.cli.copies import add_missing
from irlab.course.grading.handouts import (
    INDEX,
    handout,
    index_page,
    is_unedited_index,
    nbgrader_source,
)
from irlab.course.lessons import Lesson, LessonError, companions, find_lessons, notebook_bytes
from irlab.files import write_new, write_whole
from irlab.words import counted


def add_lesson_flags(parser: argparse.ArgumentParser, default: str) -> None:
    parser.add_argument(
        "--lessons", action="append", default=[], metavar="07,08", help=f"only these ({default})"
    )
    parser.add_argument(
        "--source", type=Path, metavar="FOLDER", help="your own solved lessons, in place of irlab's"
    )


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "folder", type=Path, metavar="DIR", help="where to write; a file that is there is kept"
    )
    parser.add_argument(
        "--solutions", action="store_true", help="the solved notebooks, in place of the students'"
    )
    add_lesson_flags(parser, "all")
    form = parser.add_mutually_exclusive_group()
    form.add_argument(
        "--html", action="store_true", help="also an index and a page for each, which open offline"
    )
    form.add_argument(
        "--nbgrader",
        action="store_true",
        help="DIR is an nbgrader course: add each to its source folder",
    )


def _files(
    lesson: Lesson, pages: Collection[str], options: argparse.Namespace
) -> dict[Path, bytes]:
    """The files that a release holds for one lesson, by their paths within the folder."""
    files = {Path(module.name): module.read_bytes() for module in companions([lesson])}
    if options.nbgrader:
        files[Path(lesson.path.name)] = notebook_bytes(nbgrader_source(lesson))
        assignment = Path("source", lesson.name)
        return {assignment / name: contents for name, contents in files.items()}
    notebook = lesson.solved_copy() if options.solutions else lesson.student_copy()
    files[Path(lesson.path.name)] = notebook_bytes(notebook)
    if options.html:
        files[Path(f"{lesson.name}.html")] = handout(lesson, notebook, pages).encode()
    return files


def _earlier_pages(folder: Path) -> dict[str, str]:
    """The name and title of each lesson that an earlier release gave a page in the folder."""
    titles = {}
    for path in folder.glob("*.ipynb"):
        if path.with_suffix(".html").exists():
            try:
                titles[path.stem] = Lesson(path).title
            except LessonError:
                titles[path.stem] = path.stem
    return titles


def _write_index(path: Path, titles: Mapping[str, str]) -> bool:
    """Writes the index page, unless the teacher wrote or edited it. Returns whether it did.

    The index grows with each release into its folder.
    """
    contents = index_page(titles)
    if write_new(path, contents):
        return True
    old = path.read_bytes()
    if old == contents or not is_unedited_index(old):
        return False
    write_whole(path, contents)
    return True


def run(options: argparse.Namespace) -> int:
    pages: dict[str, str] = {}
    files: dict[Path, bytes] = {}
    try:
        lessons = find_lessons(options.source, options.lessons)
        if options.html:
            pages = _earlier_pages(options.folder)
            pages |= {lesson.name: lesson.title for lesson in lessons}
        for lesson in lessons:
            files |= _files(lesson, pages, options)
    except LessonError as error:
        raise CommandError(error) from error

    kept = add_missing(options.folder, files)
    written = len(files) - len(kept)
    if options.html:
        if _write_index(options.folder / INDEX, pages):
            written += 1
        else:
            kept.append(Path(INDEX))

    print(f"Wrote {counted(written, 'file')} to {options.folder}.")
    if kept:
        print(f"Kept {counted(len(kept), 'file')} already there: {', '.join(map(str, kept))}")
    return 0
