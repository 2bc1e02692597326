"""The usual ways for a warp to walk over a tile, such as along its rows or down its columns."""

import numpy as np

from irlab.banks.architectures import AccessError
from irlab.banks.cost import INACTIVE, Ints
from irlab.banks.formulas import divide_up
from irlab.banks.fragments import MATRIX_COUNTS, MATRIX_ROWS, ROW_BYTES
from irlab.banks.layouts import Layout
from irlab.words import counted

PATTERNS = ("row", "column", "strided", "broadcast", "ldmatrix")


def walk(
    tile: Layout, pattern: str, width: int, stride: int, lanes: int, warps: int | None = None
) -> Ints:
    """The element at which each lane starts under a named pattern, or -1, indexed [warp, lane].

    Each lane moves `width` bytes. Without `warps`, the walk goes on until it has crossed the tile.
    """
    length = width // tile.element_bytes
    per_row = tile.columns // length  # a row has places for this many accesses
    if pattern == "ldmatrix":
        row, place = _matrix_rows(tile.rows // MATRIX_ROWS, per_row, lanes, warps)
    elif stride < 0:
        raise AccessError(f"the stride cannot be negative, and is {stride}")
    elif not per_row:
        row_size = counted(tile.row_bytes, "byte")
        raise AccessError(f"a row of {row_size} is too short for a {width}-byte access")
    else:
        gap = {"strided": stride, "broadcast": 0}.get(pattern, 1)
        positions = _evenly_spaced(tile.rows * per_row, gap, lanes, warps)
        if pattern == "column":
            place, row = np.divmod(positions, tile.rows)
        else:
            row, place = np.divmod(positions, per_row)
    inside = (row >= 0) & (row < tile.rows) & (place < per_row)
    return np.where(inside, row * tile.columns + place * length, INACTIVE)


def _evenly_spaced(places: int, gap: int, lanes: int, warps: int | None) -> Ints:
    """0, gap, 2 * gap and so on, indexed [warp, lane]. By default they cover all the places."""
    if not warps:
        warps = divide_up(places, gap * lanes) if gap else 1
    return np.arange(warps * lanes).reshape(warps, lanes) * gap


def _matrix_rows(down: int, across: int, lanes: int, warps: int | None) -> tuple[Ints, Ints]:
    """For a tile of down x across matrices: each lane's row, or -1, and which 16 bytes of it."""
    if not down or not across:
        raise AccessError(f"ldmatrix needs at least {MATRIX_ROWS} rows of {ROW_BYTES} bytes")

    # A warp loads one block of matrices: two by two, where the tile has room.
    matrices = max(count for count in MATRIX_COUNTS if count <= down * across)
    tallest = 2 if across > 1 else 4
    block_height = min(down, matrices, tallest)
    block_width = divide_up(matrices, block_height)
    blocks_across = divide_up(across, block_width)
    if not warps:
        warps = divide_up(down, block_height) * blocks_across

    block, lane = np.indices((warps, lanes))
    matrix = lane // MATRIX_ROWS
    matrix_row = (block // blocks_across) * block_height + matrix % block_height
    matrix_column = (block % blocks_across) * block_width + matrix // block_height
    is_active = (matrix < matrices) & (matrix_row < down)
    row = matrix_row * MATRIX_ROWS + lane % MATRIX_ROWS
    return np.where(is_active, row, INACTIVE), matrix_column
