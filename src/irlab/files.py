"""Writing a file so that it appears whole or not at all.

Every file that irlab writes goes through here. The contents go to a hidden draft in the same
folder, and the draft then takes the file's name in one step. Missing folders are made.
"""

import errno
import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path


def write_whole(path: Path, contents: bytes) -> None:
    """Write or replace a file. A full disk or an interrupt leaves what was there before."""
    with _errors_naming(path):
        old = _status_of(path)
        if old and _is_stream(path, old):
            with path.open("ab") as stream:
                stream.write(contents)
            return
        if old and not os.access(path, os.W_OK):  # a rename would not ask
            raise OSError(errno.EACCES, os.strerror(errno.EACCES))
        path.parent.mkdir(parents=True, exist_ok=True)
        target = path.resolve()  # so that a link stays one
        with _draft_beside(target, contents, like=old) as draft:
            draft.replace(target)


def write_new(path: Path, contents: bytes) -> bool:
    """Write a file that is not there yet. If the name is taken, do nothing and return False."""
    if os.path.lexists(path):
        return False
    with _errors_naming(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        with _draft_beside(path, contents) as draft:
            try:
                os.link(draft, path)  # unlike a rename, this fails if another process came first
            except OSError:
                if os.path.lexists(path):
                    return False
                draft.rename(path)  # FAT and some network drives have no hard links
    return True


def _status_of(path: Path) -> os.stat_result | None:
    try:
        return path.stat()
    except FileNotFoundError:
        return None


def _is_stream(path: Path, status: os.stat_result) -> bool:
    """Whether the path must be written to, since it cannot be replaced.

    That holds for a device, a pipe, and the file that a shell opened for /dev/stdout.
    """
    names_a_descriptor = path.parent in (Path("/dev"), Path("/dev/fd"), Path("/proc/self/fd"))
    return names_a_descriptor or not stat.S_ISREG(status.st_mode)


@contextmanager
def _draft_beside(
    path: Path, contents: bytes, like: os.stat_result | None = None
) -> Iterator[Path]:
    """Gives a hidden file that holds the contents, and removes it unless it has been renamed."""
    draft = path.with_name(f".irlab-{os.urandom(8).hex()}.part")
    try:
        with draft.open("xb") as file:
            if like:
                _copy_rights(like, draft)
            file.write(contents)
            file.flush()
            os.fsync(file.fileno())
        yield draft
    finally:
        draft.unlink(missing_ok=True)


def _copy_rights(old: os.stat_result, draft: Path) -> None:
    """Gives the draft the old file's owner and mode, as far as user and file system allow."""
    if hasattr(os, "chown"):
        with suppress(OSError):
            os.chown(draft, -1, old.st_gid)
            os.chown(draft, old.st_uid, -1)
    with suppress(PermissionError):
        draft.chmod(stat.S_IMODE(old.st_mode))


@contextmanager
def _errors_naming(path: Path) -> Iterator[None]:
    """Makes each OSError name `path`, where it would name the draft, or no file at all."""
    try:
        yield
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error
