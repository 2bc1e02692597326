"""Pictures of numbers: a function's values, their bits, and their place on a number line."""

import math
from collections.abc import Callable, Mapping
from fractions import Fraction
from numbers import Integral, Real

from irlab.course.drawings.parts import (
    Drawn,
    Note,
    NumberLine,
    Table,
    label,
    marked_if,
    mistake_note,
    picture,
    plain,
    result_of,
    said,
    shaded,
)
from irlab.course.exercise import Drawer, Mistake
from irlab.course.judges.values import are_equal

NEIGHBOURS = 4  # on each side of a failing input
MOST_BITS = 40


def answers_on_a_grid(
    title: str,
    rows: range,
    columns: range,
    arguments: Callable[[int, int], tuple[int, ...]],
    axes: str,
) -> Callable[[object], Drawn]:
    """Draws what a right answer gives for the `arguments` of each row and column."""

    def draw(answer: object) -> Drawn:
        cells = []
        for row in rows:
            results = [result_of(answer, *arguments(row, column)) for column in columns]
            cells.append([plain(result) for result in results])
        return picture(Table(title, rows, columns, cells, axes))

    return draw


def answers_nearby(
    reference: Callable[..., object],
    varied: str,
    values: range,
    if_right: Callable[[object], Drawn],
) -> Drawer:
    """Draws the failing input among its neighbours, which differ in the last argument.

    `varied` names that argument, and `values` are those that it can have.
    """

    def draw(answer: object, mistake: Mistake | None) -> "Drawn | None":
        if not mistake:
            return if_right(answer)
        if not isinstance(mistake.case, tuple):
            return None
        *fixed, failing = mistake.case
        first = max(values.start, failing - NEIGHBOURS)
        nearby = range(first, min(values.stop, first + 2 * NEIGHBOURS + 1))
        yours = [result_of(answer, *fixed, value) for value in nearby]
        right = [reference(*fixed, value) for value in nearby]
        pairs = zip(yours, right, strict=True)
        rows = {
            "yours": [marked_if(not are_equal(good, own), own) for own, good in pairs],
            "right": [plain(good) for good in right],
        }
        note = f"{mistake.given} gives {said(yours[failing - first])}, not {mistake.expected}."
        title = "What do you give for that input and its neighbours? (a wrong one is marked !)"
        return picture(mistake_note(note), Table.of_rows(title, nearby, rows, varied))

    return draw


def _bits(number: int, count: int) -> list[int]:
    """A number's low bits, the highest first. A negative number is in two's complement."""
    return [(number >> bit) & 1 for bit in reversed(range(count))]


def in_binary(
    question: str, inputs: Mapping[str, int], yours: object, right: int, *, tells: bool = True
) -> Drawn:
    """The inputs and the answer, bit by bit. Unless it `tells`, the right number is left out."""
    numbers = [*inputs.values(), right]
    if isinstance(yours, Integral):
        numbers.append(int(yours))
    sign_bits = 1 if min(numbers) < 0 else 0
    count = max(4, *(number.bit_length() + sign_bits for number in numbers))
    count = min(count, MOST_BITS)

    rows = {name: list(map(plain, _bits(number, count))) for name, number in inputs.items()}
    note = f"For {question} you give {said(yours)}."
    if isinstance(yours, Integral):
        pairs = zip(_bits(int(yours), count), _bits(right, count), strict=True)
        rows[f"yours: {label(yours)}"] = [marked_if(own != good, own) for own, good in pairs]
    else:
        note += " That is not a whole number."
    if tells:
        rows[f"right: {right}"] = list(map(shaded, _bits(right, count)))
    axes = "bit (a negative number has ones without end on the left)" if sign_bits else "bit"
    highest_first = range(count - 1, -1, -1)
    table = Table.of_rows("Which bits are wrong? (marked !)", highest_first, rows, axes)
    return picture(mistake_note(note), table)


def rounding(question: str, exact: Fraction, yours: object, right: int | None = None) -> Drawn:
    """The exact quotient between its whole neighbours, and the learner's number."""
    below = math.floor(exact)
    note = mistake_note(f"For {question} you give {said(yours)}.")
    if abs(below) >= 10**6:  # too many digits for a number line
        return _digits(note, yours, below if right is None else right)

    ticks = range(below - 2, below + 4)
    marks = [(float(exact), f"exactly {label(float(exact))}", "")]
    if right is not None:
        marks.append((right, f"right: {right}", "blue"))
    if isinstance(yours, Real) and ticks[0] <= float(yours) < ticks[-1]:
        marks.append((float(yours), f"yours: {label(yours)} !", "orange"))
    else:
        note = mistake_note(f"For {question} you give {said(yours)}, which is off this line.")
    return picture(note, NumberLine(f"Where does {question} lie?", ticks, marks))


def _digits(note: Note, yours: object, right: int) -> Drawn:
    width = max(len(said(yours)), len(str(right)))
    own = said(yours).rjust(width)
    good = str(right).rjust(width)
    rows = {
        "yours": [marked_if(digit != other, digit) for digit, other in zip(own, good, strict=True)],
        "right": [plain(digit) for digit in good],
    }
    return picture(note, Table.of_rows("Which digits are wrong? (marked !)", [""] * width, rows))
