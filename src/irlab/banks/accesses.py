"""Accesses to a tile: one warp's, or a sweep of many. Each is a usual pattern, a function or a typed expression."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from numbers import Integral
from typing import Any

import numpy as np

from irlab.banks.architectures import AccessError, Arch, architecture
from irlab.banks.cost import INACTIVE, Ints, Warps, checked_addresses, ideal_wavefronts, schedule, wavefronts
from irlab.banks.expressions import IndexExpression
from irlab.banks.fragments import MATRIX_ROWS, ROW_BYTES
from irlab.banks.lane_groups import distinct_rows
from irlab.banks.layouts import Layout

PATTERNS = ("row", "column", "strided", "broadcast", "ldmatrix")
LANE_NAMES = ("lane", "tid", "threadIdx.x")
MOST_STEPS = 4096

Cell = tuple[int, int]
Pattern = str | Callable[..., Any]


@dataclass(frozen=True)
class TileAccess:
    """One warp instruction on a tile: the (row, column) at which each lane starts, or None."""

    layout: Layout
    cells: tuple[Cell | None, ...]
    bytes_per_lane: int
    op: str = "load"
    arch: Arch = "nvidia"

    def __post_init__(self) -> None:
        layout = self.layout
        if self.bytes_per_lane < layout.element_bytes:
            raise AccessError(
                f"a lane cannot move {self.bytes_per_lane} bytes of a {layout.element_bytes}-byte element"
            )
        for lane, cell in enumerate(self.cells):
            if cell and not (0 <= cell[0] < layout.rows and 0 <= cell[1] <= layout.columns - self.elements_per_lane):
                raise AccessError(f"lane {lane}: {cell} is outside the {layout.rows} x {layout.columns} tile")
        layout.require_whole(self.bytes_per_lane)
        checked_addresses(self.addresses, self.bytes_per_lane, self.op, self.arch)

    @property
    def elements_per_lane(self) -> int:
        return self.bytes_per_lane // self.layout.element_bytes

    @cached_property
    def elements(self) -> Ints:
        """Each lane's first element, numbered in row-major order, or -1."""
        return np.array([cell[0] * self.layout.columns + cell[1] if cell else INACTIVE for cell in self.cells])

    @cached_property
    def addresses(self) -> list[int | None]:
        return [None if address < 0 else address for address in self.layout.addresses_of(self.elements).tolist()]

    @property
    def wavefronts(self) -> int:
        return wavefronts(self.addresses, self.bytes_per_lane, self.op, self.arch)

    @property
    def ideal(self) -> int:
        return int(ideal_wavefronts(self.addresses, self.bytes_per_lane, self.op, self.arch))

    @property
    def schedule(self) -> list[tuple[int, ...]]:
        return schedule(self.addresses, self.bytes_per_lane, self.op, self.arch)

    def as_sweep(self) -> "Sweep":
        name = f"{self.bytes_per_lane}-byte {self.op}"
        return Sweep.of(name, self.layout, self.elements[None], self.bytes_per_lane, self.op, self.arch)


@dataclass(frozen=True, eq=False)
class Sweep:
    """One instruction, made by many warps or many times over. It is of the tile, in whatever layout."""

    name: str
    tile: Layout
    elements: Ints  # [warp, lane]: the lane's first element, numbered in row-major order, or -1
    counts: Ints  # how often each warp's access is made
    bytes_per_lane: int
    op: str
    arch: str

    @classmethod
    def of(cls, name: str, layout: Layout, elements: Ints, bytes_per_lane: int, op: str, arch: Arch) -> "Sweep":
        tile, counts = Layout(layout.rows, layout.columns, layout.element_bytes), np.ones(len(elements), np.int64)
        return cls(name, tile, elements, counts, bytes_per_lane, op, architecture(arch).name)

    def distinct(self) -> "Sweep":
        elements, counts = distinct_rows(self.elements, self.counts)
        return replace(self, elements=elements, counts=counts)

    def warps_in(self, layout: Layout) -> Warps:
        layout.require_whole(self.bytes_per_lane)
        addresses = np.ma.masked_array(layout.addresses_of(self.elements), self.elements < 0)
        return Warps.of(addresses, self.bytes_per_lane, self.op, self.arch)

    def wavefronts_in(self, layout: Layout) -> int:
        return int(self.warps_in(layout).wavefronts() @ self.counts)


def tile_access(
    layout: Layout,
    pattern: Pattern,
    bytes_per_lane: int | None = None,
    *,
    stride: int = 2,
    op: str = "load",
    arch: Arch = "nvidia",
) -> TileAccess:
    """A warp's first access to a tile. Under a named pattern, lanes for which the tile has no data left are inactive.

    row: lanes follow each other along a row, then the next row.
    column: lanes follow each other down a column, then the next column.
    strided: like row, but each lane is `stride` accesses after the last.
    broadcast: every lane takes the first element.
    ldmatrix: eight lanes name the eight rows of each 16-byte-wide matrix; up to four matrices, as mma wants them.

    Any other text is an index expression, such as `[lane % 8][lane / 8]`. A function of the lane returns
    (row, column), the element's number in row-major order, or None.

    >>> tile_access(Layout(32, 32), "column").wavefronts, tile_access(Layout(32, 32), lambda lane: 2 * lane).wavefronts
    (32, 2)
    """
    width, op = _instruction(layout, pattern, bytes_per_lane, op)
    if pattern in PATTERNS:
        elements = _walk(layout, str(pattern), width, stride, architecture(arch).lanes, warps=1)[0].tolist()
        cells = tuple(None if element < 0 else divmod(element, layout.columns) for element in elements)
    else:
        cells = _cells(layout, _as_function(layout, pattern), architecture(arch).lanes)
    return TileAccess(layout, cells, width, op, arch)


def sweep(
    tile: Layout,
    pattern: Pattern,
    bytes_per_lane: int | None = None,
    *,
    stride: int = 2,
    op: str = "load",
    arch: Arch = "nvidia",
    steps: int | None = None,
) -> Sweep:
    """A named pattern carried on over the whole tile. With `steps`, a function is called with (lane, step)."""
    plain, lanes = Layout(tile.rows, tile.columns, tile.element_bytes).within_limit(), architecture(arch).lanes
    width, op = _instruction(plain, pattern, bytes_per_lane, op)
    if pattern in PATTERNS:
        elements = _walk(plain, str(pattern), width, stride, lanes)
    elif not 1 <= (steps or 1) <= MOST_STEPS:
        raise AccessError(f"a sweep has from 1 to {MOST_STEPS} steps, not {steps}")
    else:
        function, turns = _as_function(plain, pattern), [(step,) for step in range(steps)] if steps else [()]
        accesses = (TileAccess(plain, _cells(plain, function, lanes, *turn), width, op, arch) for turn in turns)
        elements = np.array([access.elements for access in accesses])
    name = pattern if isinstance(pattern, str) else getattr(pattern, "__name__", "").replace("<lambda>", "")
    made = Sweep.of(f"{name} {op * (name != op)}".strip(), plain, elements, width, op, arch)
    made.warps_in(plain)  # refuses an access that the hardware cannot make
    return made


def _instruction(layout: Layout, pattern: Pattern, bytes_per_lane: int | None, op: str) -> tuple[int, str]:
    if pattern == "ldmatrix":
        return ROW_BYTES, {"load": "ldmatrix", "store": "stmatrix"}.get(op, op)
    width = (ROW_BYTES if op.endswith("matrix") else layout.element_bytes) if bytes_per_lane is None else bytes_per_lane
    if width < layout.element_bytes:
        raise AccessError(f"a lane cannot move {width} bytes of a {layout.element_bytes}-byte element")
    return width, op


def _walk(layout: Layout, pattern: str, width: int, stride: int, lanes: int, warps: int | None = None) -> Ints:
    """The elements of a named pattern, [warp, lane]: for that many warps, or until the tile has been crossed."""
    length = width // layout.element_bytes
    per_row = layout.columns // length
    if pattern == "ldmatrix":
        row, place = _matrix_rows(layout.rows // MATRIX_ROWS, per_row, lanes, warps)
    elif stride < 0:
        raise AccessError(f"the stride cannot be negative, and is {stride}")
    elif not per_row:
        raise AccessError(f"a row of {layout.row_bytes} bytes is too short for a {width}-byte access")
    else:
        step = {"strided": stride, "broadcast": 0}.get(pattern, 1)
        warps = warps or (-(-layout.rows * per_row // (step * lanes)) if step else 1)
        turn = np.arange(warps * lanes).reshape(warps, lanes) * step
        row, place = np.divmod(turn, layout.rows)[::-1] if pattern == "column" else np.divmod(turn, per_row)
    inside = (row >= 0) & (row < layout.rows) & (place < per_row)
    return np.where(inside, row * layout.columns + place * length, INACTIVE)


def _matrix_rows(down: int, across: int, lanes: int, warps: int | None) -> tuple[Ints, Ints]:
    """For a tile of down x across matrices: each lane's row, or -1, and which 16 bytes of it."""
    if not down or not across:
        raise AccessError(f"ldmatrix needs at least {MATRIX_ROWS} rows of {ROW_BYTES} bytes")
    count = max(count for count in (1, 2, 4) if count <= down * across)
    tall = min(down, count, 2 if across > 1 else 4)  # two by two where the tile has room
    wide = -(-count // tall)
    blocks_across = -(-across // wide)
    block, lane = np.indices((warps or -(-down // tall) * blocks_across, lanes))
    matrix = lane // MATRIX_ROWS
    matrix_row = block // blocks_across * tall + matrix % tall
    row = np.where((matrix < count) & (matrix_row < down), matrix_row * MATRIX_ROWS + lane % MATRIX_ROWS, INACTIVE)
    return row, block % blocks_across * wide + matrix // tall


def _as_function(layout: Layout, pattern: Pattern) -> Callable[..., Any]:
    if callable(pattern):
        return pattern
    if not isinstance(pattern, str) or (pattern.isalpha() and pattern not in LANE_NAMES):
        raise AccessError(f"unknown access {pattern!r:.60}: choose from {', '.join(PATTERNS)}, or write an index")
    # As in the first warp of a block that is at least a warp wide.
    fixed = {"threadIdx.y": 0, "rows": layout.rows, "columns": layout.columns}
    expression = IndexExpression(pattern, [*LANE_NAMES, *fixed, "step"])
    return lambda lane, step=0: expression(step=step, **fixed, **dict.fromkeys(LANE_NAMES, int(lane)))


def _cells(layout: Layout, function: Callable[..., Any], lanes: int, *step: int) -> tuple[Cell | None, ...]:
    def cell(lane: int) -> Cell | None:
        answer = function(lane, *step)
        if answer is None:
            return None
        index = tuple(answer) if isinstance(answer, tuple | list | np.ndarray) else (answer,)
        if len(index) not in (1, 2) or not all(isinstance(number, Integral) for number in index):
            raise AccessError(f"lane {lane}: expected (row, column), one whole number or None, not {answer!r:.60}")
        return (int(index[0]), int(index[1])) if len(index) == 2 else divmod(int(index[0]), layout.columns)

    return tuple(map(cell, range(lanes)))
