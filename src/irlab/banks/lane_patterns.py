"""An access that its user spells out, as a typed index or a function: where each lane starts, step by step."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np

from irlab.banks.architectures import AccessError
from irlab.banks.cost import LANES
from irlab.banks.expressions import IndexExpression
from irlab.banks.layouts import Layout

LANE_NAMES = ("lane", "tid", "threadIdx.x")

Cell = tuple[int, int]
Cells = tuple[Cell | None, ...]


class OutsideTile(AccessError):
    """A lane that reaches past the tile's edge."""


def fits(cell: Cell, tile: Layout, length: int) -> bool:
    """Whether `length` elements from this cell on lie in one row of the tile."""
    row, column = cell
    return 0 <= row < tile.rows and 0 <= column <= tile.columns - length


def require_inside(cells: Cells, tile: Layout, length: int) -> None:
    for lane, cell in enumerate(cells):
        if cell and not fits(cell, tile, length):
            raise OutsideTile(f"lane {lane}: {cell} is outside the {tile.rows} x {tile.columns} tile")


@dataclass
class LanePattern:
    """A function of the lane, and perhaps of the step, on a tile of which each lane moves `length` elements."""

    function: Callable[..., Any]
    needs_step: bool
    tile: Layout
    length: int
    lanes: int
    has_idled_lanes: bool = False

    @classmethod
    def of(cls, pattern: str | Callable[..., Any], tile: Layout, length: int, lanes: int) -> "LanePattern":
        if callable(pattern):
            return cls(pattern, _needs_two_arguments(pattern), tile, length, lanes)
        # As in the first warp of a block that is at least a warp wide.
        fixed = {"threadIdx.y": 0, "rows": tile.rows, "columns": tile.columns}
        expression = IndexExpression(pattern, [*LANE_NAMES, *fixed, "step"])

        def index(lane: int, step: int = 0) -> tuple[int, ...] | None:
            return expression(step=step, **fixed, **dict.fromkeys(LANE_NAMES, lane))

        return cls(index, "step" in expression.used_names, tile, length, lanes)

    def cells(self, step: int | None = None) -> Cells:
        """Where each lane starts, or None. Raises OutsideTile if one of the first 32 lanes leaves the tile."""
        first = tuple(self._cell(lane, step) for lane in range(min(LANES, self.lanes)))
        require_inside(first, self.tile, self.length)
        return first + tuple(self._extra_cell(lane, step) for lane in range(LANES, self.lanes))

    @property
    def idle_note(self) -> str:
        if not self.has_idled_lanes:
            return ""
        return f"This GPU has {self.lanes} lanes; those from {LANES} up are idle where they would leave the tile."

    def _extra_cell(self, lane: int, step: int | None) -> Cell | None:
        """Most patterns are written for 32 lanes, and have no place for the rest of a wider warp."""
        try:
            cell = self._cell(lane, step)
            if cell is None or fits(cell, self.tile, self.length):
                return cell
        except LookupError:
            pass  # the function looks its lane up in a table of 32
        self.has_idled_lanes = True
        return None

    def _cell(self, lane: int, step: int | None) -> Cell | None:
        answer = self.function(lane) if step is None else self.function(lane, step)
        if answer is None:
            return None
        index = tuple(answer) if isinstance(answer, tuple | list | np.ndarray) else (answer,)
        if len(index) not in (1, 2) or not all(isinstance(number, Integral) for number in index):
            raise AccessError(f"lane {lane}: expected (row, column), one whole number or None, not {answer!r:.60}")
        if len(index) == 1:
            return divmod(int(index[0]), self.tile.columns)
        return int(index[0]), int(index[1])


def _needs_two_arguments(function: Callable[..., Any]) -> bool:
    if not inspect.isfunction(function) and not inspect.ismethod(function):
        return False  # a builtin may have no signature
    try:
        inspect.signature(function).bind(0)
    except TypeError:
        return True
    return False
