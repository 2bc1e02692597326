"""The files beside a notebook that its cells name, such as a module that they import."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from irlab.course.grading.folders import MIB, File, Folder, Unreadable
from irlab.course.grading.names import words_in
from irlab.course.grading.notes import as_first_uploaded

MOST_HELPERS = 100
MOST_HELPER_BYTES = 8 * MIB
DEEPEST_PACKAGE = 4

_KINDS = {".csv", ".cu", ".json", ".mlir", ".npy", ".ptx", ".py", ".txt"}


@dataclass
class Helpers:
    contents: dict[str, bytes] = field(default_factory=dict)  # by the path from the notebook
    files: list[File] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def add(self, path: PurePosixPath, file: File) -> bytes:
        room = MOST_HELPER_BYTES - sum(map(len, self.contents.values()))
        if file.size > room or len(self.files) >= MOST_HELPERS:
            size = f"{MOST_HELPER_BYTES // MIB} MiB"
            raise Unreadable(f"the limit is {MOST_HELPERS} such files, of {size} in all")
        self.contents[str(path)] = file.read(room)
        self.files.append(file)
        return self.contents[str(path)]


def helpers_in(folder: Folder, words: set[str]) -> Helpers:
    """The folder's files that `words` name, and the files that those name."""
    helpers = Helpers()
    named = set(words)
    # A student's copy of irlab would take the place of the one that grades.
    left = [entry for entry in folder.entries if _first_word(entry.name) != "irlab"]
    while True:
        wanted = [entry for entry in left if _first_word(entry.name) in named]
        if not wanted:
            return helpers
        left = [entry for entry in left if _first_word(entry.name) not in named]
        files = [found for entry in wanted for found in _files_of(entry, PurePosixPath())]
        for path, file in files:
            try:
                data = helpers.add(_path_in_the_lab(path, folder), file)
            except Unreadable as why:
                helpers.notes.append(f"{path} was not there when the cells ran: {why}.")
                return helpers
            if file.suffix == ".py":
                named |= words_in(data.decode(errors="replace"))


def _first_word(name: str) -> str:
    stem = name.partition(".")[0]
    return stem.partition("-")[0]


def _files_of(entry: File | Folder, parent: PurePosixPath) -> Iterator[tuple[PurePosixPath, File]]:
    if isinstance(entry, File):
        if entry.suffix in _KINDS and not entry.refusal:
            yield parent / entry.name, entry
    elif len(parent.parts) < DEEPEST_PACKAGE and not entry.has("pyvenv.cfg"):
        for inner in entry.entries:
            yield from _files_of(inner, parent / entry.name)


def _path_in_the_lab(path: PurePosixPath, folder: Folder) -> PurePosixPath:
    """A file's path as the student had it. A module that ends in -1 was renamed on its way here."""
    first_name = as_first_uploaded(path.name)
    if path.suffix == ".py" and not folder.has(first_name):
        return path.with_name(first_name)
    return path
