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

_IRLAB = str(Path(__file__).parents[1])
_LIBRARIES = (_IRLAB, *map(sysconfig.get_path, ("stdlib", "purelib", "platlib")))


@dataclass(frozen=True)
class Place:
    file: str
    line: int
    function: str

    def __str__(self) -> str:
        where = f"in {self.function} on line {self.line}"
        # A notebook's cell has a made-up file name, and IPython puts its text in linecache.
        is_cell = "ipykernel_" in self.file or self.file.startswith("<")
        if not is_cell:
            where += f" of {Path(self.file).name}"
        text = linecache.getline(self.file, self.line).strip()
        if text:
            where += f", `{shorten(text, 100)}`"
        return where


def raised_at(error: BaseException) -> Place | None:
    """The last line that the error passed through outside irlab and the libraries."""
    for frame in reversed(traceback.extract_tb(error.__traceback__)):
        if not frame.filename.startswith(_LIBRARIES):
            return Place(frame.filename, frame.lineno or 0, frame.name)
    return None


def left_at(rule: RuleDefinition, op: Op) -> Place | None:
    """The line at which a rule returns, or yields what is no guard.

    No traceback has that line, since the function has been left. A rule changes nothing, so it is
    run again under a profiler hook, which is told of every return.
    """
    code = getattr(rule.function, "__code__", None)
    place = None

    def watch(frame: FrameType, event: str, _: object) -> None:
        nonlocal place
        if event == "return" and frame.f_code is code:  # a yield counts as a return too
            place = Place(frame.f_code.co_filename, frame.f_lineno, rule.name)

    profiler = sys.getprofile()
    sys.setprofile(watch)
    try:
        with contextlib.suppress(Exception):  # the caller knows already how it fails
            running = rule(op)  # kept alive, since closing it would count as a later return
            for yielded in running:
                if not is_guard(yielded):
                    break
    finally:
        sys.setprofile(profiler)
    return place
