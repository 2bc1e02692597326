"""Judging a swizzle that the learner designed.

It has to permute each row, keep vectors whole, and have no bank conflict.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from numbers import Integral
from random import Random

import numpy as np

from irlab.banks import Layout, Sweep, wavefronts
from irlab.course.drawings import tiles
from irlab.course.drawings.parts import Drawn, result_of
from irlab.course.exercise import Mistake
from irlab.course.judges.calling import Crashed, call, shown, spell_call
from irlab.ir.arrays import Array


@dataclass(frozen=True)
class BadRow:
    row: int
    columns: Sequence[int]  # those that go to a wrong place
    what: str


@dataclass(frozen=True)
class Conflict:
    lanes: list[tuple[int, int]]
    bytes_per_lane: int


def _new_column(answer: object, tile: Layout, row: int, column: int) -> Integral:
    expected = f"a column from 0 to {tile.columns - 1}"
    value = call(answer, row, column, expected=expected).returned
    if not isinstance(value, Integral) or not 0 <= int(value) < tile.columns:
        given = spell_call(answer, (row, column))
        raise Crashed(Mistake(given, expected, shown(value), case=(row, column)))
    return value


def _new_columns(answer: object, tile: Layout) -> Array:
    """The column to which the answer moves each element of the tile."""
    rows = []
    for row in range(tile.rows):
        rows.append([_new_column(answer, tile, row, column) for column in range(tile.columns)])
    return np.array(rows)


def _collision(row: int, moved: list[int]) -> Mistake | None:
    """The first two columns of a row that go to one place."""
    for column, place in enumerate(moved):
        first = moved.index(place)
        if first != column:
            given = f"[{row}, {first}] and [{row}, {column}]"
            what = f"In row {row}, columns {first} and {column} go to one place."
            case = BadRow(row, [first, column], what)
            return Mistake(given, "two places", f"column {place} for both", case=case)
    return None


def _broken_vector(row: int, moved: list[int], length: int) -> Mistake | None:
    """The first vector of `length` elements in a row that one access could no longer take."""
    for start in range(0, len(moved), length):
        places = moved[start : start + length]
        is_aligned = places[0] % length == 0
        is_in_order = places == list(range(places[0], places[0] + length))
        if is_aligned and is_in_order:
            continue
        given = f"the {length} elements from [{row}, {start}]"
        expected = f"side by side and in order, from a multiple of {length}"
        what = f"In row {row}, the marked columns must stay {expected}."
        case = BadRow(row, range(start, start + length), what)
        return Mistake(given, expected, f"columns {places}", case=case)
    return None


def _lanes(tile: Layout, sweep: Sweep, warp: int) -> list[tuple[int, int]]:
    """The row and column that each active lane of a warp takes."""
    elements = sweep.elements[warp].tolist()
    return [divmod(element, tile.columns) for element in elements if element >= 0]


def _conflict(tile: Layout, columns: Array, sweep: Sweep) -> Mistake | None:
    """The first warp of the sweep that takes more wavefronts than it needs."""
    row_starts = np.arange(tile.rows)[:, None] * tile.columns
    offsets = (row_starts + columns).ravel()
    is_idle = sweep.elements < 0
    addresses = np.ma.masked_array(offsets[sweep.elements] * tile.element_bytes, is_idle)
    costs = wavefronts(addresses, sweep.bytes_per_lane, sweep.op)
    ideal = sweep.warps_in(tile).ideal()
    conflicted = np.flatnonzero(costs > ideal).tolist()
    if not conflicted:
        return None
    warp = conflicted[0]
    lanes = _lanes(tile, sweep, warp)
    return Mistake(
        f"the {sweep.name} that starts at {list(lanes[0])}",
        f"wavefronts: {ideal[warp]}",
        f"wavefronts: {costs[warp]}",
        case=Conflict(lanes, sweep.bytes_per_lane),
    )


@dataclass(frozen=True)
class SwizzleTask:
    """The answer is a function from (row, col) to the new column, which must suit every access."""

    tile: Layout
    accesses: Callable[[], list[Sweep]]  # a function, so that importing the course stays quick

    def judge(self, answer: object, _: Random) -> Mistake | None:
        columns = _new_columns(answer, self.tile)
        sweeps = self.accesses()
        widest = max(sweep.bytes_per_lane for sweep in sweeps)
        for row, moved in enumerate(columns.tolist()):
            if mistake := _collision(row, moved):
                return mistake
            if mistake := _broken_vector(row, moved, widest // self.tile.element_bytes):
                return mistake
        for sweep in sweeps:
            if mistake := _conflict(self.tile, columns, sweep):
                return mistake
        return None

    def draw(self, answer: object, mistake: Mistake | None) -> "Drawn | None":
        if not mistake:
            last = self.accesses()[-1]
            return self._draw_banks(answer, _lanes(self.tile, last, 0), last.bytes_per_lane)
        match mistake.case:
            case Conflict(lanes, width):
                note = f"There is a conflict in {mistake.given}."
                return self._draw_banks(answer, lanes, width, note)
            case BadRow() as bad:
                return self._draw_row(answer, bad)
            case (int(row), int(column)):
                what = f"In row {row}, column {column} does not go to {mistake.expected}."
                return self._draw_row(answer, BadRow(row, [column], what))
        return None

    def _draw_banks(
        self, answer: object, lanes: list[tuple[int, int]], width: int, note: str = ""
    ) -> Drawn:
        return tiles.swizzled(self.tile, _new_columns(answer, self.tile), lanes, width, note)

    def _draw_row(self, answer: object, bad: BadRow) -> Drawn:
        moved = [result_of(answer, bad.row, column) for column in range(self.tile.columns)]
        return tiles.moved_row(bad.what, moved, bad.columns)
