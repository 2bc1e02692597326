"""Judging a swizzle that the learner designed: it must be a permutation, keep vectors whole, and have no conflict."""

from collections.abc import Callable
from numbers import Integral
from random import Random
from typing import Any

import numpy as np

from irlab.banks import Layout, Sweep, wavefronts
from irlab.course import drawings
from irlab.course.exercise import Drawer, Judge, Mistake
from irlab.course.judges import Crashed, call, shown, spell_call
from irlab.dialects.tosa.arrays import Array


def _new_columns(answer: Any, tile: Layout) -> Array:
    def new_column(row: int, column: int) -> Any:
        wanted = f"a column from 0 to {tile.columns - 1}"
        value, _ = call(answer, row, column, expected=wanted)
        if not isinstance(value, Integral) or not 0 <= int(value) < tile.columns:
            raise Crashed(Mistake(spell_call(answer, (row, column)), wanted, shown(value)))
        return value

    return np.array([[new_column(row, column) for column in range(tile.columns)] for row in range(tile.rows)])


def swizzle_for(tile: Layout, accesses: Callable[[], list[Sweep]]) -> tuple[Judge, Drawer]:
    """The answer is a function from (row, col) to the new column. Gives its judge, and its picture."""

    def judge(answer: Any, _: Random) -> Mistake | None:
        columns, sweeps = _new_columns(answer, tile), accesses()
        length = max(each.bytes_per_lane for each in sweeps) // tile.element_bytes
        for row, moved in enumerate(columns.tolist()):
            for column, place in enumerate(moved):
                if (first := moved.index(place)) != column:
                    return Mistake(f"[{row}, {first}] and [{row}, {column}]", "two places", f"column {place} for both")
            for start in range(0, tile.columns, length):
                if (run := moved[start : start + length]) != list(range(run[0] - run[0] % length, run[0] + length)):
                    expected = f"side by side and in order, from a multiple of {length}"
                    return Mistake(f"the {length} elements from [{row}, {start}]", expected, f"columns {run}")
        addresses = (np.arange(tile.rows)[:, None] * tile.columns + columns).ravel() * tile.element_bytes
        for each in sweeps:
            ideal = each.warps_in(tile).ideal()
            costs = wavefronts(
                np.ma.masked_array(addresses[each.elements], each.elements < 0), each.bytes_per_lane, each.op
            )
            for warp in np.flatnonzero(costs > ideal)[:1]:
                cells = [divmod(element, tile.columns) for element in each.elements[warp].tolist() if element >= 0]
                return Mistake(
                    f"the {each.name} that starts at {list(cells[0])}",
                    f"wavefronts: {ideal[warp]}",
                    f"wavefronts: {costs[warp]}",
                    case=cells,
                )
        return None

    def draw(answer: Any, mistake: Mistake | None) -> Any:
        last = accesses()[-1]
        cells = (mistake and mistake.case) or [divmod(e, tile.columns) for e in last.elements[0].tolist() if e >= 0]
        return drawings.layout_picture(tile, _new_columns(answer, tile), cells, last.bytes_per_lane)

    return judge, draw
