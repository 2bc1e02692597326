"""The two commonest ways to judge an answer: against a table of predictions, and against a reference function."""

import contextlib
import copy
import io
import linecache
import math
from collections.abc import Callable, Iterable, Mapping
from numbers import Real
from random import Random
from typing import Any

from irlab.course.exercise import Judge, Mistake, Unanswered
from irlab.ir.source import shorten
from irlab.rules.mistakes import raised_at


def shown(value: object) -> str:
    return shorten(repr(value), 300)


def are_equal(expected: Any, actual: Any) -> bool:
    """A list is as good as a tuple or an array, and floats need only be close."""
    actual = actual.tolist() if hasattr(actual, "tolist") else actual
    if isinstance(expected, list | tuple):
        return (
            isinstance(actual, list | tuple) and len(actual) == len(expected) and all(map(are_equal, expected, actual))
        )
    if isinstance(expected, float) and isinstance(actual, Real):
        return math.isclose(expected, actual, rel_tol=1e-6, abs_tol=1e-12)
    return isinstance(actual, Real | str | type(None) | type(expected)) and bool(expected == actual)


def own_line(error: BaseException) -> str:
    """The learner's line that the error came from, as the end of a sentence. IPython puts a cell in linecache."""
    place = raised_at(error)
    text = linecache.getline(place.file, place.line).strip() if place else ""
    if not place or not text:
        return ""
    return f", at `{shorten(text, 200)}` (line {place.line})"


def describe_crash(error: BaseException) -> str:
    return f"{type(error).__name__}: {shorten(error, 300)}{own_line(error)}"


class Crashed(Exception):
    """The learner's function raised. Holds the mistake to show."""


def call(function: Any, *arguments: Any, expected: str = "an answer") -> tuple[Any, str]:
    """What the learner's function returns, and what it prints. It gets copies, so that it cannot spoil the input."""
    if not callable(function):
        raise Crashed(Mistake("", "a function", shown(function)))
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        try:
            return function(*copy.deepcopy(arguments)), printed.getvalue()
        except NotImplementedError:
            raise Unanswered from None
        except (Exception, SystemExit) as error:
            raise Crashed(
                Mistake(spell_call(function, arguments), expected, describe_crash(error), case=arguments)
            ) from None


def printed_aside(printed: str) -> str:
    """What the answer printed on the failing input, to go under what it gave."""
    if not printed.strip():
        return ""
    return f"\nand it printed: {shorten(printed.strip(), 300)}"


def spell_call(function: Any, arguments: Iterable[Any]) -> str:
    spelled = (shown(each) if isinstance(each, Real | str | list | tuple | None) else str(each) for each in arguments)
    return f"{getattr(function, '__name__', 'f')}({', '.join(spelled)})"


def _size(case: Any) -> tuple[int, float]:
    """Fewer numbers first, then smaller ones."""
    if isinstance(case, list | tuple):
        sizes = [_size(part) for part in case]
        return sum(count for count, _ in sizes), sum(total for _, total in sizes)
    if not isinstance(case, Real):
        return 1, len(str(case))
    if float(case) < 0:
        return 1, 0.5 - float(case)  # just after its positive twin
    return 1, float(case)


def agrees_with(reference: Callable[..., Any], cases: Callable[[Random], Iterable[tuple[Any, ...]]]) -> Judge:
    """The answer is a function that must equal `reference` on each tuple of arguments. The smallest go first."""

    def judge(answer: Any, random: Random) -> Mistake | None:
        for case in sorted(cases(random), key=_size):
            expected = reference(*case)
            actual, printed = call(answer, *case, expected=shown(expected))
            if not are_equal(expected, actual):
                got = shown(actual) + printed_aside(printed)
                return Mistake(spell_call(answer, case), shown(expected), got, case=case)
        return None

    return judge


def predicts(reference: Callable[[Any], Any], questions: Iterable[Any]) -> Judge:
    """The answer is a dict from each question to `reference(question)`. Each right entry earns its share."""
    questions = list(questions)

    def judge(answer: Any, _: Random) -> Mistake | None:
        if not isinstance(answer, Mapping):
            return Mistake("", f"a dict with the keys {shown(questions)}", shown(answer))
        given = {question: answer.get(question, ...) for question in questions}
        if all(each is ... for each in given.values()):
            raise Unanswered
        wrong = [question for question in questions if not are_equal(reference(question), given[question])]
        if not wrong:
            return None
        first, credit = min(wrong, key=lambda question: given[question] is ...), 1 - len(wrong) / len(questions)
        if given[first] is ...:
            return Mistake(shown(first), "a prediction", "none yet", credit)
        return Mistake(
            shown(first), shown(reference(first)), shown(given[first]), credit, gives_it_away=True, case=first
        )

    return judge
