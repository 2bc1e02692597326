"""Calling a learner's function, and putting into words what it returned, printed or raised."""

import contextlib
import copy
import io
import linecache
from collections.abc import Iterable
from numbers import Real
from typing import NamedTuple

from irlab.course.exercise import Mistake, Unanswered
from irlab.ir.source import shorten
from irlab.rules.mistakes import raised_at


class Crashed(Exception):
    """The answer raised, or is of a kind that cannot be tried. This ends the judging at once."""

    def __init__(self, mistake: Mistake) -> None:
        super().__init__(mistake)
        self.mistake = mistake


class Outcome(NamedTuple):
    """What one call of a learner's function did."""

    returned: object
    printed: str


def call(function: object, *arguments: object, expected: str = "an answer") -> Outcome:
    """Call the learner's function on copies of the arguments, so that it cannot spoil them."""
    if not callable(function):
        raise Crashed(Mistake("", "a function", shown(function)))
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        try:
            returned = function(*copy.deepcopy(arguments))
        except NotImplementedError:
            raise Unanswered from None
        except (Exception, SystemExit) as error:
            given = spell_call(function, arguments)
            raise Crashed(Mistake(given, expected, describe_crash(error), case=arguments)) from None
    return Outcome(returned, printed.getvalue())


def shown(value: object) -> str:
    return shorten(repr(value), 300)


def _spell_argument(argument: object) -> str:
    if isinstance(argument, Real | str | list | tuple | None):
        return shown(argument)
    return str(argument)  # one of irlab's types, which reads best as MLIR


def spell_call(function: object, arguments: Iterable[object]) -> str:
    """A call as it would be typed, such as `bank(128)`."""
    name = getattr(function, "__name__", "f")
    spelled = ", ".join(map(_spell_argument, arguments))
    return f"{name}({spelled})"


def own_line(error: BaseException) -> str:
    """The learner's line that raised the error, as the end of a sentence."""
    place = raised_at(error)
    if not place:
        return ""
    text = linecache.getline(place.file, place.line).strip()  # IPython puts each cell there
    if not text:
        return ""
    return f", at `{shorten(text, 200)}` (line {place.line})"


def describe_crash(error: BaseException) -> str:
    return f"{type(error).__name__}: {shorten(error, 300)}{own_line(error)}"


def printed_aside(printed: str) -> str:
    """What the answer printed on the failing input, to go under what it returned."""
    if not printed.strip():
        return ""
    return f"\nand it printed: {shorten(printed.strip(), 300)}"
