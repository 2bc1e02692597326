"""Adding lessons to a folder, without touching a file that is there."""

import json
import sys
from collections.abc import Mapping
from pathlib import Path

from irlab.files import write_new


def add_missing(folder: Path, files: Mapping[Path, bytes]) -> list[Path]:
    """Writes each file that the folder lacks, and returns the names that were there already.

    Warns of each of those that is not whole.
    """
    kept = []
    for name, contents in files.items():
        if not write_new(folder / name, contents):
            kept.append(name)
    for name in kept:
        if _is_cut_short(folder / name, files[name]):
            print(
                f"irlab: warning: {folder / name} is cut short or damaged, and was left as it is. "
                "Rename or delete it, and run this again for a whole copy.",
                file=sys.stderr,
            )
    return kept


def _is_cut_short(path: Path, whole: bytes) -> bool:
    """Whether a file is damaged. Another version may have written it, so it may well differ."""
    try:
        found = path.read_bytes() if path.is_file() else whole
    except PermissionError:
        return False
    if path.suffix == ".ipynb":
        return not _is_json(found)
    if path.suffix == ".html" and found.startswith(b"<!DOCTYPE html>"):
        return b"</html>" not in found
    return len(found) < len(whole) and whole.startswith(found)


def _is_json(contents: bytes) -> bool:
    try:
        json.loads(contents)
    except ValueError:
        return False
    return True
