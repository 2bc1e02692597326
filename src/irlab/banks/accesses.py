"""Accesses to a tile: one warp's, or a sweep of many. Each is a usual pattern, a function or a typed expression."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from irlab.banks.architectures import AccessError, Arch, architecture
from irlab.banks.cost import INACTIVE, Ints, Warps, checked_addresses, ideal_wavefronts, schedule, wavefronts
from irlab.banks.fragments import MATRIX_ROWS, ROW_BYTES
from irlab.banks.lane_groups import distinct_rows
from irlab.banks.lane_patterns import LANE_NAMES, Cells, LanePattern, OutsideTile, require_inside
from irlab.banks.layouts import Layout
from irlab.words import counted

PATTERNS = ("row", "column", "strided", "broadcast", "ldmatrix")
MOST_STEPS = 4096

Pattern = str | Callable[..., Any]


@dataclass(frozen=True)
class TileAccess:
    """One warp instruction on a tile: the (row, column) at which each lane starts, or None."""

    layout: Layout
    cells: Cells
    bytes_per_lane: int
    op: str = "load"
    arch: Arch = "nvidia"
    note: str = field(default="", compare=False, repr=False)  # what was assumed about the pattern, in sentences

    def __post_init__(self) -> None:
        layout = self.layout
        _require_whole_elements(layout, self.bytes_per_lane)
        require_inside(self.cells, layout, self.elements_per_lane)
        layout.require_whole(self.bytes_per_lane)
        checked_addresses(self.addresses, self.bytes_per_lane, self.op, self.arch)

    @property
    def elements_per_lane(self) -> int:
        return self.bytes_per_lane // self.layout.element_bytes

    @cached_property
    def elements(self) -> Ints:
        """Each lane's first element, numbered in row-major order, or -1."""
        return _numbered(self.cells, self.layout)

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
        made = Sweep.of(name, self.layout, self.elements[None], self.bytes_per_lane, self.op, self.arch)
        return replace(made, note=self.note)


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
    note: str = field(default="", repr=False)  # what was assumed about the pattern, in sentences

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

    def is_aligned_in(self, layout: Layout) -> bool:
        addresses = layout.addresses_of(self.elements[self.elements >= 0])
        return not (addresses % self.bytes_per_lane).any()


def aligned(tile: Layout, sweeps: Sequence[Sweep]) -> Layout:
    """The tile with the least padding that aligns every access. If none does, the tile as it is."""
    widest = max(each.bytes_per_lane for each in sweeps)
    for padding in range(min(widest, ROW_BYTES) // tile.element_bytes):
        padded = tile.padded(padding)
        if all(each.is_aligned_in(padded) for each in sweeps):
            return padded
    return tile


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
    (row, column), the element's number in row-major order, or None. Where a warp has 64 lanes, one past the first 32
    is idle if the pattern sends it outside the tile, and `note` says so.

    >>> tile_access(Layout(32, 32), "column").wavefronts, tile_access(Layout(32, 32), lambda lane: 2 * lane).wavefronts
    (32, 2)
    """
    width, op = _instruction(layout, pattern, bytes_per_lane, op)
    if pattern in PATTERNS:
        elements = _walk(layout, str(pattern), width, stride, architecture(arch).lanes, warps=1)[0].tolist()
        cells = tuple(None if element < 0 else divmod(element, layout.columns) for element in elements)
        return TileAccess(layout, cells, width, op, arch)

    spelled = _spelled_out(layout, pattern, width, arch)
    cells = spelled.cells(0 if spelled.needs_step else None)
    step_note = "This is step 0 only." if spelled.needs_step else ""
    return TileAccess(layout, cells, width, op, arch, f"{step_note} {spelled.idle_note}".strip())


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
    """A pattern carried on over the whole tile.

    With `steps`, a function is called with (lane, step). Without, an index or function that needs `step` goes on
    until it would leave the tile, or has had steps enough to cross it; `note` says how many that was.
    """
    plain = Layout(tile.rows, tile.columns, tile.element_bytes).within_limit()
    width, op = _instruction(plain, pattern, bytes_per_lane, op)
    if pattern in PATTERNS:
        elements, note = _walk(plain, str(pattern), width, stride, architecture(arch).lanes), ""
    else:
        elements, note = _follow(_spelled_out(plain, pattern, width, arch), steps)
    name = pattern if isinstance(pattern, str) else getattr(pattern, "__name__", "").replace("<lambda>", "")
    if name != op:
        name = f"{name} {op}".strip()
    made = replace(Sweep.of(name, plain, elements, width, op, arch), note=note)
    _require_possible(made)
    return made


def _require_possible(made: Sweep) -> None:
    """Refuses an access that the hardware cannot make, however the rows are padded."""
    layout = aligned(made.tile, [made])
    if len(made.elements) == 1:  # so that a message names only the lane
        addresses = np.ma.masked_less(layout.addresses_of(made.elements[0]), 0)
        checked_addresses(addresses, made.bytes_per_lane, made.op, made.arch)
    else:
        made.warps_in(layout)


def _follow(pattern: LanePattern, steps: int | None) -> tuple[Ints, str]:
    """The elements of each step, [step, lane], and what was assumed."""
    if not 1 <= (steps or 1) <= MOST_STEPS:
        raise AccessError(f"a sweep has from 1 to {MOST_STEPS} steps, not {steps}")
    step_note = ""
    if steps:
        warps = [pattern.cells(step) for step in range(steps)]
    elif pattern.needs_step:
        warps, step_note = _every_step(pattern)
    else:
        warps = [pattern.cells()]
    elements = np.array([_numbered(cells, pattern.tile) for cells in warps])
    return elements, f"{step_note} {pattern.idle_note}".strip()


def _every_step(pattern: LanePattern) -> tuple[list[Cells], str]:
    """Steps enough to cross the tile: by rows, by columns, or a warp's worth of elements at a time."""
    tile = pattern.tile
    covering = math.ceil(tile.rows * tile.columns / (pattern.lanes * pattern.length))
    enough = min(max(tile.rows, tile.columns, covering), MOST_STEPS)
    warps = [pattern.cells(0)]
    for step in range(1, enough):
        try:
            warps.append(pattern.cells(step))
        except OutsideTile:
            return warps, f"It is counted for {counted(step, 'step')}, since step {step} would leave the tile."
    return warps, f"It is counted for {counted(enough, 'step')}, from step 0."


def _numbered(cells: Cells, tile: Layout) -> Ints:
    return np.array([cell[0] * tile.columns + cell[1] if cell else INACTIVE for cell in cells])


def _require_whole_elements(layout: Layout, width: int) -> None:
    if width < layout.element_bytes:
        raise AccessError(f"a lane cannot move {counted(width, 'byte')} of a {layout.element_bytes}-byte element")


def _instruction(layout: Layout, pattern: Pattern, bytes_per_lane: int | None, op: str) -> tuple[int, str]:
    if pattern == "ldmatrix":
        return ROW_BYTES, {"load": "ldmatrix", "store": "stmatrix"}.get(op, op)
    width = (ROW_BYTES if op.endswith("matrix") else layout.element_bytes) if bytes_per_lane is None else bytes_per_lane
    _require_whole_elements(layout, width)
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
        raise AccessError(f"a row of {counted(layout.row_bytes, 'byte')} is too short for a {width}-byte access")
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


def _spelled_out(layout: Layout, pattern: Pattern, width: int, arch: Arch) -> LanePattern:
    is_index = isinstance(pattern, str) and (not pattern.isalpha() or pattern in (*LANE_NAMES, "step"))
    if not is_index and not callable(pattern):
        raise AccessError(f"unknown access {pattern!r:.60}: choose from {', '.join(PATTERNS)}, or write an index")
    return LanePattern.of(pattern, layout, width // layout.element_bytes, architecture(arch).lanes)
