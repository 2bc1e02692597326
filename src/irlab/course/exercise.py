"""What an exercise is: a judge, hints and an explanation.

The lesson's notebook states the exercise and holds its solution.
"""

import difflib
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from random import Random
from typing import Any


@dataclass(frozen=True)
class Mistake:
    """Where an answer goes wrong."""

    given: str
    expected: str
    actual: str
    credit: float = 0  # the share that is right all the same
    gives_it_away: bool = False  # so that what was expected is shown only on request
    case: object = None  # the failing input itself, for drawing


class Unanswered(Exception):
    """The answer is still the blank."""


# A judge or a drawer may declare the form of answer that its exercise asks for. An answer of
# another form raises in it, and the verdict says so.
Judge = Callable[[Any, Random], Mistake | None]
Drawer = Callable[[Any, Mistake | None], object]


@dataclass(frozen=True)
class Exercise:
    id: str
    lesson: str
    name: str  # of the variable or function that holds the answer
    judge: Judge
    hints: Sequence[str]
    explanation: str
    draw: Drawer | None
    points: float


EXERCISES: dict[str, Exercise] = {}


def define(
    id: str,
    lesson: str,
    name: str,
    judge: Judge,
    *,
    hints: Sequence[str],
    explanation: str,
    draw: Drawer | None = None,
    points: float = 1,
) -> Exercise:
    """Add an exercise.

    `judge(answer, random)` returns None or a Mistake, and takes any randomness from `random`.
    `draw(answer, mistake)` may return anything that a notebook can show.
    """
    is_well_formed = re.fullmatch(r"[a-z][a-z0-9-]*", id) and name.isidentifier() and points > 0
    if not is_well_formed:
        raise ValueError(
            "an exercise needs an id such as 'my-first', a Python name for its answer, "
            "and points above 0"
        )
    if id in EXERCISES and EXERCISES[id].lesson != lesson:
        raise ValueError(f"lesson {EXERCISES[id].lesson} already has an exercise '{id}'")
    if isinstance(hints, str):
        hints = [hints]
    EXERCISES[id] = Exercise(id, lesson, name, judge, hints, explanation, draw, points)
    return EXERCISES[id]


def find(id: str) -> Exercise:
    if id in EXERCISES:
        return EXERCISES[id]
    message = f"there is no exercise {id!r}"
    if similar := difflib.get_close_matches(str(id), EXERCISES, 1):
        message += f": did you mean '{similar[0]}'?"
    raise ValueError(message)
