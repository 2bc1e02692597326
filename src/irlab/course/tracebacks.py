"""Finding the line of the learner's own code at which something went wrong."""

import contextlib
import linecache
import site
import sys
import sysconfig
import traceback
from collections.abc import Callable
from pathlib import Path
from types import CodeType, FrameType

from irlab.ir.source import shorten

_LIBRARIES = (
    str(Path(__file__).parents[1]),
    sysconfig.get_path("stdlib"),
    site.getusersitepackages(),
    *(folder for folder in site.getsitepackages() if folder.endswith("-packages")),
)


def _place(filename: str, number: int | None) -> str:
    """A notebook's cell is no file, but IPython puts its text in linecache."""
    text = linecache.getline(filename, number or 0).strip()
    if not text:
        return ""
    return f", at `{shorten(text, 200)}` (line {number})"


def describe_crash(error: BaseException) -> str:
    """The error, and the last line that it passed through outside irlab and the libraries."""
    place = ""
    for frame in traceback.extract_tb(error.__traceback__):
        if not frame.filename.startswith(_LIBRARIES):
            place = _place(frame.filename, frame.lineno) or place
    return f"{type(error).__name__}: {shorten(error, 300)}{place}"


def last_line_run(code: CodeType, action: Callable[[], object]) -> str:
    """Where `code` last returned, yielded or raised during `action`, as the end of a sentence.

    A wrong return or yield is noticed only once the function has been left, so no traceback has its line.
    """
    number = None

    def watch(frame: FrameType, event: str, _: object) -> None:
        nonlocal number
        if event == "return" and frame.f_code is code:
            number = frame.f_lineno

    profiler = sys.getprofile()
    sys.setprofile(watch)
    try:
        with contextlib.suppress(Exception):  # the caller knows already how it fails
            action()
    finally:
        sys.setprofile(profiler)
    return _place(code.co_filename, number)
