"""Whose files are whose, in what Canvas, Moodle or GitHub Classroom deliver."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum

from irlab.course.grading.folders import File, Folder, Unreadable, open_zip

# doejane_LATE_12_345_07_banks-1.ipynb has a user's id, then a file's. Typed text has no file's.
_CANVAS = re.compile(
    r"(?:(?P<name>\S*?)_)??(?P<late>(?:LATE|late)_)?(?:(?P<id>\d+)|(?P<alias>anon_[^_]+))_"
    r"(?:\d+_(?P<file>.+)|(?P<typed>(?:text|link)\.html))"
)
# Jane Doe_12_assignsubmission_file is a folder, or the start of a file's name.
_MOODLE = re.compile(r"(?P<name>.+?)(?:_(?P<id>\d+))?_assignsubmission_[a-z]+(?:_(?P<file>.*))?")

LONGEST_NAME_BYTES = 200  # so that it can name a feedback page
MOST_WRAPPERS = 4

LessonsIn = Callable[[File | Folder], set[str]]  # the names of the lessons that something holds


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


def read_inbox(top: Folder, lessons_in: LessonsIn) -> Inbox:
    folder = _class_folder(top, lessons_in)
    system = _system_of(folder)
    submissions: dict[tuple[str, str], Submission] = {}
    strays = []
    for entry in folder.entries:
        part = _owner_of(entry, system, zips_count=not folder.folders)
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


def _class_folder(top: Folder, lessons_in: LessonsIn) -> Folder:
    """The folder that holds the students.

    Zipping and unzipping wrap a class in folders, but a lone folder may also be a class of one.
    """
    chosen = folder = top
    for _ in range(MOST_WRAPPERS):
        inner = _only_folder_or_zip(folder)
        if inner is None or _system_of(folder) is not System.FOLDERS:
            break
        if _system_of(inner) is not System.FOLDERS or _holds_a_class(inner, folder, lessons_in):
            chosen = inner
        folder = inner
    return chosen


def _folders_or_zips(folder: Folder) -> Sequence[File | Folder]:
    if folder.folders:
        return folder.folders
    return [file for file in folder.files if file.suffix == ".zip"]


def _only_folder_or_zip(folder: Folder) -> Folder | None:
    parts = _folders_or_zips(folder)
    if len(parts) != 1:
        return None
    if isinstance(parts[0], Folder):
        return parts[0]
    try:
        return open_zip(parts[0])
    except Unreadable:  # which is told when it is read as a student's
        return None


def _holds_a_class(folder: Folder, parent: Folder, lessons_in: LessonsIn) -> bool:
    """Are the folder's parts different students?

    Two students hand in the same lesson, and two folders of one student seldom hold it.
    """
    parts = _folders_or_zips(folder)
    if len(parts) < 3 and any(file.suffix == ".ipynb" for file in folder.files):
        return False  # a notebook and its backups
    # `gh classroom clone` makes hw1-submissions, and `zip -r hw1.zip hw1` repeats the name.
    if folder.name.lower().endswith("submissions") or folder.name == parent.name:
        return bool(parts)
    seen: set[str] = set()
    for part in parts:
        lessons = lessons_in(part)
        if lessons & seen:
            return True
        seen |= lessons
    return False


def _owner_of(entry: File | Folder, system: System, zips_count: bool) -> Submission | None:
    """A submission of this entry alone. A zip beside students' folders is likely the download."""
    canvas = _CANVAS.fullmatch(entry.name)
    if system is System.CANVAS and canvas:
        name = canvas["name"] or canvas["alias"] or canvas["id"]
        renamed = replace(entry, name=canvas["file"] or canvas["typed"])
        return Submission(name, canvas["id"] or "", bool(canvas["late"]), [renamed])
    moodle = _MOODLE.fullmatch(entry.name)
    if system is System.MOODLE and moodle:
        if isinstance(entry, Folder):
            return Submission(moodle["name"], moodle["id"] or "", entries=entry.entries)
        renamed = replace(entry, name=moodle["file"] or entry.name)
        return Submission(moodle["name"], moodle["id"] or "", entries=[renamed])
    if isinstance(entry, Folder):
        return Submission(entry.name, entries=entry.entries)
    if system is System.FOLDERS and zips_count and entry.suffix == ".zip":
        return Submission(entry.name[: -len(".zip")], entries=[entry])
    return None


def _label(submissions: list[Submission]) -> None:
    """Give each submission a label of its own, even for a disk that ignores case."""
    namesakes = Counter(submission.name.casefold() for submission in submissions)
    taken: set[str] = set()
    for submission in submissions:
        name = submission.name.encode()[:LONGEST_NAME_BYTES].decode(errors="ignore")
        if submission.id and namesakes[submission.name.casefold()] > 1:
            name = f"{name} ({submission.id[:20]})"
        submission.label = name
        number = 1
        while submission.label.casefold() in taken:
            number += 1
            submission.label = f"{name} ({number})"
        taken.add(submission.label.casefold())
