"""Adding lessons to a folder, without touching a file that is there."""

import json
import sys
from collections.abc import Mapping
from pathlib import Path

from irlab.files import write_new


def add_missing(folder: Path, files: Mapping[Path, bytes]) -> list[Path]:
    """Returns the names that were there already, and warns of each that is not whole."""
    kept = [name for name, contents in files.items() if not write_new(folder / name, contents)]
    for name in kept:
        if _is_cut_short(folder / name, files[name]):
            print(
                f"irlab: warning: {folder / name} is cut short or damaged, and was left as it is. "
                "Rename or delete it, and run this again for a whole copy.",
                file=sys.stderr,
            )
    return kept


def _is_cut_short(path: Path, whole: bytes) -> bool:
    """Another version may have written the file, so it need not be a part of today's."""
    try:
        found = path.read_bytes() if path.is_file() else whole
    except PermissionError:
        return False
    if path.suffix == ".ipynb":
        try:
            json.loads(found)
        except ValueError:
            return True
        return False
    if path.suffix == ".html" and found.startswith(b"<!DOCTYPE html>"):
        return b"</html>" not in found
    return len(found) < len(whole) and whole.startswith(found)
