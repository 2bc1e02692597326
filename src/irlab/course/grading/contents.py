"""Looking through one student's files: for notebooks, and for what has to be named as not graded."""

import re
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from irlab.course.grading.folders import DEEPEST_FOLDER, MIB, File, Folder, Unreadable, open_zip
from irlab.course.grading.handins import LARGEST_NOTEBOOK, HandIn, read_hand_in

DEEPEST_ZIP = 3
MOST_NOTEBOOKS = 200
MOST_BYTES = 1024 * MIB  # of notebooks and zips, for one student

ARCHIVES = {".7z", ".bz2", ".gz", ".rar", ".tar", ".tgz", ".xz", ".zipx", ".zst"}
DOCUMENTS = {".doc", ".docx", ".htm", ".html", ".odt", ".pages", ".pdf", ".pptx", ".py", ".rtf", ".xlsx"}

_MAY_BE_A_NOTEBOOK = {"", ".json", ".txt"}
_NOTEBOOK_KEY = re.compile(rb'"(cells|cell_type|nbformat)"\s*:')
_SOURCES_OF_IRLAB = {"benchmarks", "build", "dist", "docs", "src", "tests", "tools", "widgets"}
_PARTS_OF_AN_ENVIRONMENT = {"Lib", "Scripts", "bin", "conda-meta", "etc", "include", "lib", "lib64", "share"}


@dataclass(frozen=True)
class Found:
    hand_in: HandIn
    folder: Folder
    is_in_irlab: bool  # where a clone or an installation keeps its lessons


@dataclass
class Contents:
    notebooks: list[Found] = field(default_factory=list)
    others: dict[PurePosixPath, File] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    bytes_read: int = 0


class _OverTheLimit(Exception):
    pass


def contents_of(folder: Folder) -> Contents:
    contents = Contents()
    try:
        _search(folder, PurePosixPath(), contents, zips=0, is_in_irlab=False)
    except _OverTheLimit as limit:
        contents.notes.append(f"There is more than the limit of {limit}. The rest was not read.")
    return contents


def is_clone_of_irlab(folder: Folder) -> bool:
    return folder.has("src", "irlab", "__init__.py")


def _is_environment(folder: Folder) -> bool:
    return folder.has("pyvenv.cfg") or folder.has("conda-meta")


def _search(folder: Folder, path: PurePosixPath, contents: Contents, zips: int, is_in_irlab: bool) -> None:
    """A student may work inside a clone or an environment, so only their own parts are left out."""
    if len(path.parts) > DEEPEST_FOLDER:
        contents.notes.append(f"{path} was not read: it is over {DEEPEST_FOLDER} folders deep.")
        return
    for file in folder.files:
        try:
            if _is_notebook(file):
                _charge(contents, min(file.size, LARGEST_NOTEBOOK))
                hand_in = read_hand_in(file, path / file.name)
                contents.notebooks.append(Found(hand_in, folder, is_in_irlab))
            elif file.suffix == ".zip":
                _search_zip(file, path / file.name, contents, zips + 1)
            else:
                contents.others[path / file.name] = file
        except Unreadable as why:
            contents.notes.append(f"{path / file.name} was not read: {why}.")

    skipped = {"node_modules"}
    if is_clone_of_irlab(folder):
        skipped |= _SOURCES_OF_IRLAB
    if _is_environment(folder):
        skipped |= _PARTS_OF_AN_ENVIRONMENT
        for lessons, where in _installed_lessons(folder, path):
            _search(lessons, where, contents, zips, is_in_irlab=True)
    for inner in folder.folders:
        if inner.name in ("site-packages", "dist-packages"):
            for lessons, where in _installed_lessons(inner, path / inner.name):
                _search(lessons, where, contents, zips, is_in_irlab=True)
        elif inner.name not in skipped:
            _search(inner, path / inner.name, contents, zips, _holds_lessons(folder, inner))


def _holds_lessons(folder: Folder, inner: Folder) -> bool:
    is_project = folder.name == "bundled" or folder.has("pyproject.toml") or is_clone_of_irlab(folder)
    return is_project and inner.name == "notebooks"


_WAY_TO_LESSONS = re.compile(r"[Ll]ib|python[\d.]+t?|(site|dist)-packages|irlab|bundled")


def _installed_lessons(folder: Folder, path: PurePosixPath) -> list[tuple[Folder, PurePosixPath]]:
    if folder.name == "bundled":
        return [(each, path / each.name) for each in folder.folders if each.name == "notebooks"]
    if len(path.parts) > DEEPEST_FOLDER:
        return []
    onward = [each for each in folder.folders if _WAY_TO_LESSONS.fullmatch(each.name)]
    return [found for each in onward for found in _installed_lessons(each, path / each.name)]


def _search_zip(file: File, path: PurePosixPath, contents: Contents, zips: int) -> None:
    if zips > DEEPEST_ZIP:
        raise Unreadable(f"zips are opened only {DEEPEST_ZIP} deep")
    folder = open_zip(file)
    _charge(contents, max(file.size, MIB))  # so that many small zips end too
    _search(folder, path, contents, zips, is_in_irlab=False)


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
