"""The usual ways in which a warp walks over a tile."""

from dataclasses import dataclass
from functools import cached_property

from irlab.banks.cost import LANES, AccessError, checked_addresses, ideal_wavefronts, schedule, wavefronts
from irlab.banks.fragments import MATRIX_ROWS, ROW_BYTES
from irlab.banks.layouts import Layout

PATTERNS = ("row", "column", "strided", "broadcast", "ldmatrix")

Cell = tuple[int, int]


@dataclass(frozen=True)
class TileAccess:
    """One warp instruction on a tile: the (row, column) at which each lane starts, or None."""

    layout: Layout
    cells: tuple[Cell | None, ...]
    bytes_per_lane: int
    op: str = "load"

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
        checked_addresses(self.addresses, self.bytes_per_lane, self.op)

    @property
    def elements_per_lane(self) -> int:
        return self.bytes_per_lane // self.layout.element_bytes

    @cached_property
    def addresses(self) -> list[int | None]:
        return [None if cell is None else self.layout.address(*cell) for cell in self.cells]

    @property
    def wavefronts(self) -> int:
        return wavefronts(self.addresses, self.bytes_per_lane, self.op)

    @property
    def ideal(self) -> int:
        return int(ideal_wavefronts(self.addresses, self.bytes_per_lane, self.op))

    @property
    def schedule(self) -> list[tuple[int, ...]]:
        return schedule(self.addresses, self.bytes_per_lane, self.op)


def tile_access(
    layout: Layout, pattern: str, bytes_per_lane: int | None = None, *, stride: int = 2, op: str = "load"
) -> TileAccess:
    """A warp's first access to a tile. Lanes for which the tile has no data left are inactive.

    row: lanes follow each other along a row, then the next row.
    column: lanes follow each other down a column, then the next column.
    strided: like row, but each lane is `stride` accesses after the last.
    broadcast: every lane takes the first element.
    ldmatrix: eight lanes name the eight rows of each 16-byte-wide matrix; up to four matrices, as mma wants them.

    >>> tile_access(Layout(32, 32), "column").wavefronts
    32
    """
    if pattern not in PATTERNS:
        raise AccessError(f"unknown access {pattern!r}: choose from {', '.join(PATTERNS)}")
    if pattern == "ldmatrix":
        op = {"load": "ldmatrix", "store": "stmatrix"}.get(op, op)
        return TileAccess(layout, _matrix_rows(layout), ROW_BYTES, op)
    if stride < 0:
        raise AccessError(f"the stride cannot be negative, and is {stride}")

    width = layout.element_bytes if bytes_per_lane is None else bytes_per_lane
    elements = max(1, width // layout.element_bytes)
    per_row = layout.columns // elements
    if not per_row:
        raise AccessError(f"a row of {layout.row_bytes} bytes is too short for a {width}-byte access")

    def cell(lane: int) -> Cell | None:
        if pattern == "column":
            place, row = divmod(lane, layout.rows)
        else:
            row, place = divmod(lane * {"row": 1, "strided": stride, "broadcast": 0}[pattern], per_row)
        return (row, place * elements) if row < layout.rows and place < per_row else None

    return TileAccess(layout, tuple(map(cell, range(LANES))), width, op)


def _matrix_rows(layout: Layout) -> tuple[Cell | None, ...]:
    down, across = layout.rows // MATRIX_ROWS, layout.row_bytes // ROW_BYTES
    if not down or not across:
        raise AccessError(f"ldmatrix needs at least {MATRIX_ROWS} rows of {ROW_BYTES} bytes")
    count = max(count for count in (1, 2, 4) if count <= down * across)
    tall = min(down, 2 if across > 1 else 4)  # two by two where the tile has room
    elements = ROW_BYTES // layout.element_bytes
    cells = [
        (matrix % tall * MATRIX_ROWS + row, matrix // tall * elements)
        for matrix in range(count)
        for row in range(MATRIX_ROWS)
    ]
    return (*cells, *[None] * (LANES - len(cells)))
