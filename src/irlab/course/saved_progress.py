"""A learner's progress on disk: the format `irlab-progress`, which docs/progress.md describes.

Each exercise has a small file of its own, so two kernels need no lock.
"""

import json
import os
import sys
from pathlib import Path

from irlab.assets import LESSONS
from irlab.course.shell import notebook_shell
from irlab.files import write_new, write_whole

FORMAT = "irlab-progress"
VERSION = 1

_warned_of: set[str] = set()


class _LaterVersion(Exception):
    """A file that a later irlab wrote, and this one must leave alone."""


def _warn_once(topic: str, words: str) -> None:
    if topic not in _warned_of:
        _warned_of.add(topic)
        print(words, file=sys.stderr)


def _notebook_folder() -> Path | None:
    """The learner's folder. Where no learner is at work there is none, and nothing is saved."""
    shell = notebook_shell()
    is_turned_off = os.environ.get("IRLAB_PROGRESS") == "off"
    is_being_graded = "NBGRADER_EXECUTION" in os.environ
    if not shell or is_turned_off or is_being_graded:
        return None
    folder = Path(shell.starting_dir)  # Jupyter starts a kernel beside its notebook
    if folder == LESSONS.resolve():  # the solved lessons' outputs must not depend on earlier runs
        return None
    return folder


def _path_of(id: str, folder: Path) -> Path:
    return folder / ".irlab" / "progress" / f"{id}.json"


def _read(path: Path) -> str | None:
    """The state in a file, or None if the file is missing or damaged."""
    try:
        record = json.loads(path.read_bytes())
    except FileNotFoundError:
        return None
    except ValueError:
        record = None
    match record:
        case {"version": int(version)} if version > VERSION:
            raise _LaterVersion
        case {"format": format, "version": int(), "state": str(state)} if format == FORMAT:
            return state
    warning = f"The saved progress in {path} is damaged. Checking that exercise again mends it."
    _warn_once("damage", warning)
    return None


def _warn_of_later_version(path: Path) -> None:
    _warn_once(
        "version",
        f"A newer irlab saved {path}, so this one leaves it alone. "
        "Until you upgrade, progress on that exercise lasts only as long as the kernel.",
    )


def load(id: str) -> str | None:
    """The saved state of an exercise, if it has one that can be read."""
    folder = _notebook_folder()
    if not folder:
        return None
    path = _path_of(id, folder)
    try:
        return _read(path)
    except _LaterVersion:
        _warn_of_later_version(path)
    except OSError:  # the next save says what is wrong with the folder
        pass
    return None


def save(id: str, state: str, *, replace: bool) -> bool:
    """Save an exercise's state, and return whether it now has a saved one.

    A state that is already there stays, unless `replace`.
    """
    folder = _notebook_folder()
    if not folder:
        return False
    path = _path_of(id, folder)
    contents = json.dumps({"format": FORMAT, "version": VERSION, "state": state}).encode() + b"\n"
    try:
        # This fails if the folder was moved, and does not bring it back.
        (folder / ".irlab").mkdir(exist_ok=True)
        if not replace and write_new(path, contents):
            return True
        saved = _read(path)
        if saved is None or (replace and saved != state):
            write_whole(path, contents)
        return True
    except _LaterVersion:
        _warn_of_later_version(path)
    except OSError as error:
        _warn_once(
            "folder",
            f"Your progress cannot be saved in {folder} ({error.strerror}). "
            "The checks still work, and progress lasts until the kernel stops.",
        )
    return False
