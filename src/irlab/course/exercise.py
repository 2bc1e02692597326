"""What an exercise is. The lessons state each one and hold its solution; this is the part that judges and helps."""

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
    case: Any = None  # the failing input itself, for drawing


class Unanswered(Exception):
    """The answer is still the blank."""


Judge = Callable[[Any, Random], Mistake | None]
Drawer = Callable[[Any, Mistake | None], Any]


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
    """Add an exercise. `judge(answer, random)` returns None or a Mistake, and takes any randomness from `random`.

    `draw(answer, mistake)` may return anything that a notebook can show.
    """
    if not re.fullmatch(r"[a-z][a-z0-9-]*", id) or not name.isidentifier() or not points > 0:
        raise ValueError("an exercise needs an id such as 'my-first', a Python name for its answer, and points above 0")
    if id in EXERCISES and EXERCISES[id].lesson != lesson:
        raise ValueError(f"lesson {EXERCISES[id].lesson} already has an exercise '{id}'")
    EXERCISES[id] = Exercise(
        id, lesson, name, judge, [hints] if isinstance(hints, str) else hints, explanation, draw, points
    )
    return EXERCISES[id]


def find(id: str) -> Exercise:
    if id not in EXERCISES:
        near = difflib.get_close_matches(str(id), EXERCISES, 1)
        raise ValueError(f"there is no exercise {id!r}" + (f": did you mean '{near[0]}'?" if near else ""))
    return EXERCISES[id]
