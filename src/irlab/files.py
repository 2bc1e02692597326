"""Writing a file so that it appears whole or not at all. Every file that irlab writes goes through here."""

import os
import secrets
import shutil
from pathlib import Path


def write_whole(path: Path, contents: bytes) -> None:
    """Write beside the file, then rename. A full disk or an interrupt leaves what was there before."""
    target = path.resolve()  # through a link, so that the link stays one
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = target.with_name(f".irlab-{secrets.token_hex(8)}.part")
    try:
        with draft.open("xb") as file:
            file.write(contents)
            file.flush()
            os.fsync(file.fileno())
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error  # the user never named the draft
    finally:
        draft.unlink(missing_ok=True)


def write_new(path: Path, contents: bytes) -> bool:
    """Write a file that is not there yet. If something has that name, do nothing and return False."""
    if os.path.lexists(path):
        return False
    write_whole(path, contents)
    return True
