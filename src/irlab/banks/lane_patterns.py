"""An access given as a typed index or as a function: where each lane starts, step by step."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from numbers import Integral

import numpy as np

from irlab.banks.architectures import AccessError
from irlab.banks.cost import LANES
from irlab.banks.expressions import IndexExpression
from irlab.banks.layouts import Layout

LANE_NAMES = ("lane", "tid", "threadIdx.x")

Cell = tuple[int, int]
Cells = tuple[Cell | None, ...]
LaneFunction = Callable[..., object]  # of the lane, or of the lane and the step


class OutsideTile(AccessError):
    """A lane that reaches past the tile's edge."""


def fits(cell: Cell, tile: Layout, length: int) -> bool:
    """Whether `length` elements from this cell on lie in one row of the tile."""
    row, column = cell
    return 0 <= row < tile.rows and 0 <= column <= tile.columns - length


def require_inside(cells: Cells, tile: Layout, length: int) -> None:
    for lane, cell in enumerate(cells):
        if cell and not fits(cell, tile, length):
            size = f"{tile.rows} x {tile.columns}"
            raise OutsideTile(f"lane {lane}: {cell} is outside the {size} tile")


@dataclass
class LanePattern:
    """A function of the lane, and perhaps of the step, that says where on a tile a lane starts."""

    function: LaneFunction
    needs_step: bool
    tile: Layout
    length: int
    lanes: int
    has_idled_lanes: bool = False

    @classmethod
    def of(
        cls, pattern: str | LaneFunction, tile: Layout, length: int, lanes: int
    ) -> "LanePattern":
        if callable(pattern):
            return cls(pattern, _needs_two_arguments(pattern), tile, length, lanes)
        # As in the first warp of a block that is at least a warp wide.
        fixed = {"threadIdx.y": 0, "rows": tile.rows, "columns": tile.columns}
        expression = IndexExpression(pattern, [*LANE_NAMES, *fixed, "step"])

        def index(lane: int, step: int = 0) -> tuple[int, ...] | None:
            return expression(step=step, **fixed, **dict.fromkeys(LANE_NAMES, lane))

        return cls(index, "step" in expression.used_names, tile, length, lanes)

    def cells(self, step: int | None = None) -> Cells:
        """Where each lane starts, or None. Raises OutsideTile if a lane below 32 is outside."""
        first = tuple(self._cell(lane, step) for lane in range(min(LANES, self.lanes)))
        require_inside(first, self.tile, self.length)
        return first + tuple(self._extra_cell(lane, step) for lane in range(LANES, self.lanes))

    @property
    def idle_note(self) -> str:
        if not self.has_idled_lanes:
            return ""
        return (
            f"This GPU has {self.lanes} lanes; "
            f"those from {LANES} up are idle where they would leave the tile."
        )

    def _extra_cell(self, lane: int, step: int | None) -> Cell | None:
        """The cell of a lane from 32 up, for which a pattern that assumes 32 may have no place."""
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
        are_whole = all(isinstance(number, Integral) for number in index)
        if len(index) not in (1, 2) or not are_whole:
            expected = "(row, column), one whole number or None"
            raise AccessError(f"lane {lane}: expected {expected}, not {answer!r:.60}")
        if len(index) == 1:
            return divmod(int(index[0]), self.tile.columns)
        return int(index[0]), int(index[1])


def _needs_two_arguments(function: LaneFunction) -> bool:
    if not inspect.isfunction(function) and not inspect.ismethod(function):
        return False  # a builtin may have no signature
    try:
        inspect.signature(function).bind(0)
    except TypeError:
        return True
    return False
