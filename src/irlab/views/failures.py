"""What an explorer says when its scene cannot be worked out."""

import traceback
from pathlib import Path

import irlab

OWN_FOLDER = Path(irlab.__file__).parent


def describe_failure(error: Exception) -> str:
    """The reason, and the learner's own line if the error arose in their rule or function."""
    reason = str(error) if isinstance(error, ValueError) else f"{type(error).__name__}: {error}"
    frames = [frame for frame in traceback.extract_tb(error.__traceback__) if _is_learners(frame.filename)]
    if not frames:
        return reason
    last = frames[-1]
    return f"{reason}\nIn {last.name}, line {last.lineno}: {last.line}"


def _is_learners(filename: str) -> bool:
    path = Path(filename)
    is_library = "site-packages" in path.parts or path.is_relative_to(Path(traceback.__file__).parent)
    is_generated = filename == "<string>" or filename.startswith("<frozen")
    return not (is_library or is_generated or path.is_relative_to(OWN_FOLDER))
