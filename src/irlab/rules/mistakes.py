"""Finding the line of its author's own code at which a rule went wrong."""

import contextlib
import linecache
import sys
import sysconfig
import traceback
from dataclasses import dataclass
from pathlib import Path
from types import FrameType

from irlab.ir import Op
from irlab.ir.source import shorten
from irlab.rules.rule import RuleDefinition, is_guard

_LIBRARIES = (str(Path(__file__).parents[1]), *map(sysconfig.get_path, ("stdlib", "purelib", "platlib")))


@dataclass(frozen=True)
class Place:
    file: str
    line: int
    function: str

    def __str__(self) -> str:
        # A notebook's cell has a made-up file name, and IPython puts its text in linecache.
        is_cell = "ipykernel_" in self.file or self.file.startswith("<")
        where = f"line {self.line}" if is_cell else f"line {self.line} of {Path(self.file).name}"
        text = linecache.getline(self.file, self.line).strip()
        return f"in {self.function} on {where}" + (f", `{shorten(text, 100)}`" if text else "")


def raised_at(error: BaseException) -> Place | None:
    """The last line that the error passed through outside irlab and the libraries."""
    for frame in reversed(traceback.extract_tb(error.__traceback__)):
        if not frame.filename.startswith(_LIBRARIES):
            return Place(frame.filename, frame.lineno or 0, frame.name)
    return None


def left_at(rule: RuleDefinition, op: Op) -> Place | None:
    """The line at which a rule returns, or yields what is no guard.

    No traceback has that line, since the function has been left. Rules change nothing, so we run it again and watch.
    """
    code = getattr(rule.function, "__code__", None)
    place = None

    def watch(frame: FrameType, event: str, _: object) -> None:
        nonlocal place
        if event == "return" and frame.f_code is code:  # which a yield counts as
            place = Place(frame.f_code.co_filename, frame.f_lineno, rule.name)

    profiler = sys.getprofile()
    sys.setprofile(watch)
    try:
        with contextlib.suppress(Exception):  # the caller knows already how it fails
            running = rule(op)
            all(map(is_guard, running))
    finally:
        sys.setprofile(profiler)
    return place
