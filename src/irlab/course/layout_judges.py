"""Judging a swizzle that the learner designed: it must be a permutation, keep vectors whole, and have no conflict."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from numbers import Integral
from random import Random
from typing import Any

import numpy as np

from irlab.banks import Layout, Sweep, wavefronts
from irlab.course.drawings import tiles
from irlab.course.drawings.parts import result_of
from irlab.course.exercise import Drawer, Judge, Mistake
from irlab.course.judges import Crashed, call, shown, spell_call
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


def _new_columns(answer: Any, tile: Layout) -> Array:
    wanted = f"a column from 0 to {tile.columns - 1}"

    def new_column(row: int, column: int) -> Any:
        value, _ = call(answer, row, column, expected=wanted)
        if not isinstance(value, Integral) or not 0 <= int(value) < tile.columns:
            raise Crashed(Mistake(spell_call(answer, (row, column)), wanted, shown(value), case=(row, column)))
        return value

    return np.array([[new_column(row, column) for column in range(tile.columns)] for row in range(tile.rows)])


def _row_mistake(row: int, moved: list[int], length: int) -> Mistake | None:
    """`length` elements make one access, and must stay together."""
    for column, place in enumerate(moved):
        first = moved.index(place)
        if first != column:
            case = BadRow(row, [first, column], f"In row {row}, columns {first} and {column} go to one place.")
            return Mistake(
                f"[{row}, {first}] and [{row}, {column}]", "two places", f"column {place} for both", case=case
            )
    for start in range(0, len(moved), length):
        run = moved[start : start + length]
        if run[0] % length or run != list(range(run[0], run[0] + length)):
            expected = f"side by side and in order, from a multiple of {length}"
            case = BadRow(row, range(start, start + length), f"In row {row}, the marked columns must stay {expected}.")
            return Mistake(f"the {length} elements from [{row}, {start}]", expected, f"columns {run}", case=case)
    return None


def _lanes(tile: Layout, sweep: Sweep, warp: int) -> list[tuple[int, int]]:
    return [divmod(element, tile.columns) for element in sweep.elements[warp].tolist() if element >= 0]


def _conflict(tile: Layout, columns: Array, sweep: Sweep) -> Mistake | None:
    offsets = np.arange(tile.rows)[:, None] * tile.columns + columns
    addresses = offsets.ravel()[sweep.elements] * tile.element_bytes
    costs = wavefronts(np.ma.masked_array(addresses, sweep.elements < 0), sweep.bytes_per_lane, sweep.op)
    ideal = sweep.warps_in(tile).ideal()
    for warp in np.flatnonzero(costs > ideal)[:1]:
        lanes = _lanes(tile, sweep, warp)
        return Mistake(
            f"the {sweep.name} that starts at {list(lanes[0])}",
            f"wavefronts: {ideal[warp]}",
            f"wavefronts: {costs[warp]}",
            case=Conflict(lanes, sweep.bytes_per_lane),
        )
    return None


def swizzle_for(tile: Layout, accesses: Callable[[], list[Sweep]]) -> tuple[Judge, Drawer]:
    """The answer is a function from (row, col) to the new column. Gives its judge, and its picture."""

    def judge(answer: Any, _: Random) -> Mistake | None:
        columns, sweeps = _new_columns(answer, tile), accesses()
        length = max(each.bytes_per_lane for each in sweeps) // tile.element_bytes
        for row, moved in enumerate(columns.tolist()):
            if mistake := _row_mistake(row, moved, length):
                return mistake
        for each in sweeps:
            if mistake := _conflict(tile, columns, each):
                return mistake
        return None

    def draw(answer: Any, mistake: Mistake | None) -> Any:
        if not mistake:
            last = accesses()[-1]
            return tiles.swizzled(tile, _new_columns(answer, tile), _lanes(tile, last, 0), last.bytes_per_lane)
        case = mistake.case
        if case is None:
            return None
        if isinstance(case, Conflict):
            note = f"There is a conflict in {mistake.given}."
            return tiles.swizzled(tile, _new_columns(answer, tile), case.lanes, case.bytes_per_lane, note)
        if not isinstance(case, BadRow):
            row, column = case
            case = BadRow(row, [column], f"In row {row}, column {column} does not go to {mistake.expected}.")
        moved = [result_of(answer, case.row, column) for column in range(tile.columns)]
        return tiles.moved_row(case.what, moved, case.columns)

    return judge, draw
