"""Looking through one student's files: for notebooks, and for what is not graded."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import PurePosixPath

from irlab.course.grading.folders import (
    DEEPEST_FOLDER,
    LARGEST_ZIP,
    MIB,
    File,
    Folder,
    Unreadable,
    open_zip,
)
from irlab.course.grading.handins import LARGEST_NOTEBOOK, HandIn, read_hand_in
from irlab.course.grading.notes import listed

DEEPEST_ZIP = 3
MOST_NOTEBOOKS = 200
MOST_BYTES = 1024 * MIB  # of notebooks and zips, for one student

ARCHIVES = {".7z", ".bz2", ".gz", ".rar", ".tar", ".tgz", ".xz", ".zipx", ".zst"}
_OFFICE_FILES = {".doc", ".docx", ".odt", ".pages", ".pptx", ".rtf", ".xlsx"}
DOCUMENTS = _OFFICE_FILES | {".htm", ".html", ".pdf", ".py"}

_MAY_BE_A_NOTEBOOK = {"", ".json", ".txt"}
_NOTEBOOK_KEY = re.compile(rb'"(cells|cell_type|nbformat)"\s*:')
_WAY_TO_LESSONS = re.compile(r"[Ll]ib|python[\d.]+t?|(site|dist)-packages|irlab|bundled")
_PACKAGE_FOLDERS = ("site-packages", "dist-packages")
_PARTS_OF_A_CLONE = {"benchmarks", "build", "dist", "docs", "src", "tests", "tools", "widgets"}
_PARTS_OF_AN_ENVIRONMENT = {
    "Lib",
    "Scripts",
    "bin",
    "conda-meta",
    "etc",
    "include",
    "lib",
    "lib64",
    "share",
}


@dataclass(frozen=True)
class Found:
    hand_in: HandIn
    folder: Folder
    is_in_irlab: bool  # where a clone or an installation keeps its lessons


@dataclass
class Contents:
    notebooks: list[Found] = field(default_factory=list)
    others: dict[PurePosixPath, File] = field(default_factory=dict)
    unread: dict[str, list[PurePosixPath]] = field(default_factory=dict)  # by the reason
    limit_met: str = ""
    bytes_read: int = 0

    def notes(self) -> Iterator[str]:
        for why, paths in self.unread.items():
            yield f"Not read, since {why}: {listed(paths)}."
        if self.limit_met:
            yield f"There is more than the limit of {self.limit_met}. The rest was not read."


@dataclass(frozen=True)
class _Place:
    path: PurePosixPath
    zips: int = 0  # that it lies in
    is_in_irlab: bool = False


class _OverTheLimit(Exception):
    pass


def contents_of(folder: Folder) -> Contents:
    contents = Contents()
    try:
        _search(folder, _Place(PurePosixPath()), contents)
    except _OverTheLimit as limit:
        contents.limit_met = str(limit)
    return contents


def _is_clone_of_irlab(folder: Folder) -> bool:
    return folder.has("src", "irlab", "__init__.py")


def _is_environment(folder: Folder) -> bool:
    return folder.has("pyvenv.cfg") or folder.has("conda-meta")


def _search(folder: Folder, place: _Place, contents: Contents) -> None:
    if _is_environment(folder) or folder.name in _PACKAGE_FOLDERS:
        for lessons, path in _installed_lessons(folder, place.path):
            _search(lessons, replace(place, path=path, is_in_irlab=True), contents)
    for entry in _students_entries(folder):
        path = place.path / entry.name
        try:
            if isinstance(entry, File):
                _look_at(entry, folder, place, contents)
            elif len(path.parts) > DEEPEST_FOLDER:
                raise Unreadable(f"it is over {DEEPEST_FOLDER} folders deep")
            else:
                _search(entry, _Place(path, place.zips, _holds_lessons(folder, entry)), contents)
        except Unreadable as why:
            contents.unread.setdefault(str(why), []).append(path)


def _students_entries(folder: Folder) -> list[File | Folder]:
    """A folder's entries, without the parts of a clone or an environment.

    A student may work inside either, so the rest stays.
    """
    if folder.name in (*_PACKAGE_FOLDERS, "node_modules"):
        return []
    skipped: set[str] = set()
    if _is_clone_of_irlab(folder):
        skipped |= _PARTS_OF_A_CLONE
    if _is_environment(folder):
        skipped |= _PARTS_OF_AN_ENVIRONMENT
    entries: list[File | Folder] = [*folder.files, *folder.folders]
    return [entry for entry in entries if entry.name not in skipped]


def _look_at(file: File, folder: Folder, place: _Place, contents: Contents) -> None:
    path = place.path / file.name
    if _is_notebook(file):
        _charge(contents, min(file.size, LARGEST_NOTEBOOK))
        contents.notebooks.append(Found(read_hand_in(file, path), folder, place.is_in_irlab))
    elif file.suffix != ".zip":
        contents.others[path] = file
    elif place.zips == DEEPEST_ZIP:
        raise Unreadable(f"zips are opened only {DEEPEST_ZIP} deep")
    else:
        # Each counts for something, so that a great many small ones end too.
        _charge(contents, max(MIB, min(file.size, LARGEST_ZIP)))
        _search(open_zip(file), _Place(path, place.zips + 1), contents)


def _holds_lessons(folder: Folder, inner: Folder) -> bool:
    if inner.name != "notebooks":
        return False
    return folder.name == "bundled" or folder.has("pyproject.toml") or _is_clone_of_irlab(folder)


def _installed_lessons(folder: Folder, path: PurePosixPath) -> list[tuple[Folder, PurePosixPath]]:
    if folder.name == "bundled":
        return [(each, path / each.name) for each in folder.folders if each.name == "notebooks"]
    if len(path.parts) > DEEPEST_FOLDER:
        return []
    onward = [each for each in folder.folders if _WAY_TO_LESSONS.fullmatch(each.name)]
    return [found for each in onward for found in _installed_lessons(each, path / each.name)]


def _charge(contents: Contents, size: int) -> None:
    contents.bytes_read += size
    if contents.bytes_read > MOST_BYTES:
        raise _OverTheLimit(f"{MOST_BYTES // MIB} MiB of notebooks and zips")
    if len(contents.notebooks) >= MOST_NOTEBOOKS:
        raise _OverTheLimit(f"{MOST_NOTEBOOKS} notebooks")


def _is_notebook(file: File) -> bool:
    """Browsers save a notebook as .json or .txt, and students rename it to get it past a filter."""
    if file.refusal:
        raise Unreadable(file.refusal)
    if file.suffix == ".ipynb":
        return True
    if file.suffix in ARCHIVES | DOCUMENTS | {".zip"}:
        return False
    if file.suffix not in _MAY_BE_A_NOTEBOOK and ".ipynb" not in file.name.lower():
        return False
    start = file.start(4096).replace(b"\0", b"")  # Notepad's "Unicode" is UTF-16
    return bool(_NOTEBOOK_KEY.search(start))
