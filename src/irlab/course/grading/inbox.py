"""Whose files are whose, in what Canvas, Moodle or GitHub Classroom deliver."""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from enum import Enum

from irlab.course.grading.folders import File, Folder, Unreadable, open_zip

# doejane_LATE_12_345_07_banks-1.ipynb has a user's id, then a file's. Typed text has only the first.
_CANVAS = re.compile(
    r"(?:(?P<name>\S*?)_)??(?P<late>(?:LATE|late)_)?(?:(?P<id>\d+)|(?P<alias>anon_[^_]+))_"
    r"(?:\d+_(?P<file>.+)|(?P<typed>(?:text|link)\.html))"
)
# Jane Doe_12_assignsubmission_file is a folder, or the start of a file's name.
_MOODLE = re.compile(r"(?P<name>.+?)(?:_(?P<id>\d+))?_assignsubmission_[a-z]+(?:_(?P<file>.*))?")

LONGEST_NAME_BYTES = 200  # so that it can name a feedback page
MOST_WRAPPERS = 4


class System(Enum):
    CANVAS = "as Canvas names them"
    MOODLE = "as Moodle names them"
    FOLDERS = "in a folder or zip for each"  # as from GitHub Classroom


@dataclass
class Submission:
    name: str
    id: str = ""  # Canvas's for the user, or Moodle's for the participant
    is_late: bool = False
    entries: list[File | Folder] = field(default_factory=list)
    label: str = ""  # the name, with whatever tells it from the others of that name


@dataclass
class Inbox:
    system: System
    submissions: list[Submission]
    strays: list[str]  # files that are nobody's


def read_inbox(top: Folder, lessons_in: Callable[[Folder], set[str]]) -> Inbox:
    """`lessons_in` names the lessons in a folder, which tells a class from one student's folders."""
    folder = _class_folder(top, lessons_in)
    system = _system_of(folder)
    submissions: dict[tuple[str, str], Submission] = {}
    strays = []
    for entry in folder.entries:
        part = _part_of_submission(entry, system, zips_are_students=not folder.folders)
        if part is None:
            strays.append(entry.name)
            continue
        whole = submissions.setdefault((part.name, part.id), replace(part, entries=[]))
        whole.entries += part.entries
        whole.is_late |= part.is_late
    _label(list(submissions.values()))
    return Inbox(system, list(submissions.values()), strays)


def _system_of(folder: Folder) -> System:
    if any(_MOODLE.fullmatch(entry.name) for entry in folder.entries):
        return System.MOODLE
    # A stray notes_2026_10_01.txt beside the students' folders looks like Canvas's too.
    files = [file for file in folder.files if _CANVAS.fullmatch(file.name)]
    work = [file for file in files if file.suffix in (".ipynb", ".zip")]
    others = [each for each in folder.folders if not _CANVAS.fullmatch(each.name)]
    if files and len(work) >= len(others):
        return System.CANVAS
    return System.FOLDERS


def _class_folder(top: Folder, lessons_in: Callable[[Folder], set[str]]) -> Folder:
    """Zipping and unzipping wrap a class in folders. A lone folder may also be a class of one."""
    folder = top
    for _ in range(MOST_WRAPPERS):
        if _system_of(folder) is not System.FOLDERS:
            return folder
        if len(folder.folders) > 1:
            is_class = folder is top or _holds_a_class(folder, top, lessons_in)
            return folder if is_class else top
        if folder is not top and _is_named_for_a_class(folder) and _has_one_student(folder):
            return folder
        inner = _only_folder_or_zip(folder)
        if inner is None:
            return folder if _has_a_zip_for_each(folder, top) else top
        folder = inner
    return top


def _zips(folder: Folder) -> list[File]:
    return [file for file in folder.files if file.suffix == ".zip"]


def _only_folder_or_zip(folder: Folder) -> Folder | None:
    if folder.folders:
        return folder.folders[0]
    if len(_zips(folder)) != 1:
        return None
    try:
        return open_zip(_zips(folder)[0])
    except Unreadable:  # which is told when it is read as a student's
        return None


def _is_named_for_a_class(folder: Folder) -> bool:
    return folder.name.lower().endswith("submissions")


def _has_one_student(folder: Folder) -> bool:
    """As `gh classroom clone` names them: hw1-submissions/hw1-octocat."""
    assignment = folder.name.removesuffix("submissions")
    return bool(assignment) and any(each.name.startswith(assignment) for each in folder.folders)


def _has_a_zip_for_each(folder: Folder, top: Folder) -> bool:
    is_named = _is_named_for_a_class(folder) or folder.name == top.name
    return is_named and len(_zips(folder)) > 1


def _holds_a_class(folder: Folder, top: Folder, lessons_in: Callable[[Folder], set[str]]) -> bool:
    """Two students hand in the same lesson, and two folders of one student seldom hold it."""
    if _is_named_for_a_class(folder) or folder.name == top.name:
        return True
    if any(file.suffix == ".ipynb" for file in folder.files) and len(folder.folders) < 3:
        return False  # a notebook and its backups
    seen: set[str] = set()
    for each in folder.folders:
        lessons = lessons_in(each)
        if lessons & seen:
            return True
        seen |= lessons
    return False


def _part_of_submission(entry: File | Folder, system: System, zips_are_students: bool) -> Submission | None:
    if system is System.CANVAS and (found := _CANVAS.fullmatch(entry.name)):
        name = found["name"] or found["alias"] or found["id"]
        renamed = replace(entry, name=found["file"] or found["typed"])
        return Submission(name, found["id"] or "", bool(found["late"]), [renamed])
    if system is System.MOODLE and (found := _MOODLE.fullmatch(entry.name)):
        if isinstance(entry, Folder):
            return Submission(found["name"], found["id"] or "", entries=entry.entries)
        renamed = replace(entry, name=found["file"] or entry.name)
        return Submission(found["name"], found["id"] or "", entries=[renamed])
    if isinstance(entry, Folder):
        return Submission(entry.name, entries=entry.entries)
    if system is System.FOLDERS and zips_are_students and entry.suffix == ".zip":
        return Submission(entry.name[: -len(".zip")], entries=[entry])
    return None


def _label(submissions: list[Submission]) -> None:
    """No two labels are alike, even on a disk that ignores case."""
    namesakes = Counter(submission.name.casefold() for submission in submissions)
    taken: set[str] = set()
    for submission in submissions:
        name = submission.name.encode()[:LONGEST_NAME_BYTES].decode(errors="ignore")
        if submission.id and namesakes[submission.name.casefold()] > 1:
            name = f"{name} ({submission.id[:20]})"
        submission.label, number = name, 1
        while submission.label.casefold() in taken:
            number += 1
            submission.label = f"{name} ({number})"
        taken.add(submission.label.casefold())
