"""A folder on disk and a zip, seen alike. A zip is read where it lies, and never unpacked."""

import io
import os
import zipfile
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import IO

MIB = 2**20
LARGEST_ZIP = 256 * MIB
MOST_ZIP_ENTRIES = 100_000  # enough for a virtual environment
DEEPEST_FOLDER = 32

_ENTRY_SIGNATURE = b"PK\x01\x02"
_ENCRYPTED = 0x1  # a flag of an entry
_NAMED_IN_UTF8 = 0x800  # another
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, ValueError, NotImplementedError)


class Unreadable(Exception):
    """A file cannot be read. The message says why, in words that follow its name and a colon."""


@dataclass(frozen=True)
class File:
    name: str
    size: int
    open: Callable[[], IO[bytes]]
    refusal: str = ""  # why it is not opened

    @property
    def suffix(self) -> str:
        return PurePosixPath(self.name).suffix.lower()

    def start(self, count: int) -> bytes:
        """The file's first bytes."""
        if self.refusal:
            raise Unreadable(self.refusal)
        try:
            with self.open() as stream:
                return stream.read(count)
        except OSError as error:
            raise Unreadable(error.strerror or error) from error
        except _DAMAGE as error:
            raise Unreadable("the zip that holds it is damaged") from error

    def read(self, limit: int) -> bytes:
        if self.size > limit:
            raise Unreadable(f"it is over the limit of {limit // MIB} MiB")
        return self.start(self.size)


@dataclass
class Folder:
    """A folder that is listed only once it is looked into, since a virtual environment is large."""

    name: str
    listing: Callable[[], list["File | Folder"]]

    @cached_property
    def entries(self) -> list["File | Folder"]:
        """All that is not hidden, as checkpoints, progress, and git's and macOS's files are."""
        shown = [entry for entry in self.listing() if not _is_hidden(entry.name)]
        return sorted(shown, key=lambda entry: entry.name)

    @property
    def files(self) -> list[File]:
        return [entry for entry in self.entries if isinstance(entry, File)]

    @property
    def folders(self) -> list["Folder"]:
        return [entry for entry in self.entries if isinstance(entry, Folder)]

    def has(self, name: str, *below: str) -> bool:
        """Is there something at this path?"""
        if not below:
            return any(entry.name == name for entry in self.entries)
        return any(folder.has(*below) for folder in self.folders if folder.name == name)


def _is_hidden(name: str) -> bool:
    return name.startswith((".", "__MACOSX", "__pycache__")) or name in ("Thumbs.db", "desktop.ini")


def _refused(name: str, why: str) -> File:
    return File(name, 0, io.BytesIO, why)


def on_disk(path: Path) -> Folder:
    """A folder on disk. Its own links are the teacher's, and are followed. Deeper ones are not."""
    name = path.resolve().name
    return Folder(name, lambda: [_disk_entry(each, is_link=False) for each in path.iterdir()])


def _disk_entry(path: Path, is_link: bool) -> File | Folder:
    name = path.name.encode(errors="replace").decode()
    try:
        if is_link:
            return _refused(name, "it is a link, and not the file itself")
        if path.is_dir():
            return Folder(name, partial(_disk_listing, path))
        if not path.is_file():
            return _refused(name, "it is not an ordinary file")
        return File(name, path.stat().st_size, lambda: path.open("rb"))
    except OSError as error:
        return _refused(name, str(error.strerror))


def _disk_listing(path: Path) -> list[File | Folder]:
    try:
        with os.scandir(path) as entries:
            return [_disk_entry(Path(entry), entry.is_symlink()) for entry in entries]
    except OSError as error:
        return [_refused("its contents", str(error.strerror))]


def open_zip(file: File) -> Folder:
    """A student's zip, within the limits."""
    data = file.read(LARGEST_ZIP)
    if data.count(_ENTRY_SIGNATURE) > MOST_ZIP_ENTRIES:  # before zipfile builds a list of them
        raise Unreadable(f"it is over the limit of {MOST_ZIP_ENTRIES:,} files")
    return in_zip(file.name, io.BytesIO(data))


def in_zip(name: str, stream: IO[bytes]) -> Folder:
    try:
        archive = zipfile.ZipFile(stream)
    except _DAMAGE as error:
        raise Unreadable("it is not a zip, or is cut off") from error
    members = [(_path_of(info), info) for info in archive.infolist()]
    return Folder(PurePosixPath(name).stem, partial(_zip_listing, archive, members))


def _path_of(info: zipfile.ZipInfo) -> tuple[str, ...]:
    """A zip entry's path. Windows writes backslashes, and macOS UTF-8 without saying so."""
    name = info.filename
    if not info.flag_bits & _NAMED_IN_UTF8:
        name = name.encode("cp437", errors="replace").decode(errors="replace")
    if "\N{REPLACEMENT CHARACTER}" in name:
        name = info.filename
    path = PureWindowsPath(name)
    return path.parts[1:] if path.anchor else path.parts


def _zip_listing(
    archive: zipfile.ZipFile,
    members: list[tuple[tuple[str, ...], zipfile.ZipInfo]],
) -> list[File | Folder]:
    entries: list[File | Folder] = []
    below: dict[str, list[tuple[tuple[str, ...], zipfile.ZipInfo]]] = {}
    for path, info in members:
        if not path:
            continue
        if ".." in path:
            entries.append(_refused(path[-1], "its path leads out of the zip"))
        elif len(path) > DEEPEST_FOLDER:
            entries.append(_refused(path[-1], f"it is over {DEEPEST_FOLDER} folders deep"))
        elif len(path) > 1 or info.filename.endswith(("/", "\\")):
            below.setdefault(path[0], []).append((path[1:], info))
        else:
            entries.append(_zipped_file(archive, path[0], info))
    for name, inside in below.items():
        entries.append(Folder(name, partial(_zip_listing, archive, inside)))
    return entries


def _zipped_file(archive: zipfile.ZipFile, name: str, info: zipfile.ZipInfo) -> File:
    if info.flag_bits & _ENCRYPTED:
        return _refused(name, "it has a password")
    # With the other methods, zipfile does not bound how much it unpacks at a time.
    if info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        return _refused(name, "it is compressed by another method than the usual Deflate")
    return File(name, info.file_size, lambda: archive.open(info))
