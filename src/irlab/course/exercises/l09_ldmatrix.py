"""The exercises of lesson 09."""

from collections.abc import Iterator
from itertools import product
from random import Random
from typing import Any

from irlab import passes
from irlab.banks import (
    Layout,
    fragment_map,
    tile_access,
)
from irlab.course import drawings
from irlab.course.compiler_judges import (
    verifies,
)
from irlab.course.exercise import define
from irlab.course.judges import agrees_with


def fragment(lane: int, transpose: bool = False) -> list[tuple[int, ...]]:
    return [tuple(place) for place in fragment_map(1, transpose)[lane, 0].tolist()]


def transposed(lane: int) -> list[tuple[int, ...]]:
    return fragment(lane, transpose=True)


def row_start(lane: int) -> Any:
    return tile_access(Layout(16, 16, 2), "ldmatrix").cells[lane]


def results(random: Random) -> Iterator[tuple[str, bool]]:
    shapes = ["8", "2", "4x2x1", "2x4", *(f"{tiles}x{columns}" for tiles in (1, 2, 4) for columns in (1, 2, 4))]
    for shape, element in product(shapes, ["f16", "i8", "f32"]):
        tile, tiles = f"memref<16x64x{element}, 3>", random.choice([1, 2, 4]) if shape != "4x2" else 4
        text = (
            f"func.func @f(%tile: {tile}, %i: index) {{\n"
            f"  %y = nvgpu.ldmatrix %tile[%i, %i] {{numTiles = {tiles} : i32, transpose = false}}\n"
            f"      : {tile} -> vector<{shape}x{element}>\n  return\n}}"
        )
        yield text, passes.verify(text).ok


define(
    "fragment-of",
    "09",
    "fragment",
    agrees_with(fragment, lambda _: zip(range(32))),
    hints=[
        "Four lanes share a row, so the row is `lane // 4`.",
        "`lane % 4` says which pair of that row, and pair `p` is columns `2 * p` and `2 * p + 1`.",
    ],
    explanation="The 64 elements are dealt out in reading order, two to a lane.",
    draw=lambda answer, _: drawings.fragments_picture(answer, fragment),
)
define(
    "transposed-fragment",
    "09",
    "transposed_fragment",
    agrees_with(transposed, lambda _: zip(range(32))),
    hints=[
        "Tick `transposed` in the explorer, and follow lane 5.",
        "It is the plain fragment with row and column swapped.",
    ],
    explanation="The rows in memory are read just as before. Only the handing out changes, so the transpose is free.",
    draw=lambda answer, _: drawings.fragments_picture(answer, transposed),
)
define(
    "row-addresses",
    "09",
    "row_start",
    agrees_with(row_start, lambda _: zip(range(32))),
    hints=[
        "Lanes 0 to 15 name the left half, from top to bottom.",
        "The row is `lane % 16`. The column is 0 or 8, by `lane // 16`.",
    ],
    explanation="You will meet `lane % 16` and `lane / 16 * 8` in nearly every tensor-core kernel. Now you know why.",
    draw=lambda answer, _: drawings.access_picture(
        tile_access(Layout(16, 16, 2), answer, 16, op="ldmatrix").addresses, 16, "ldmatrix"
    ),
)
define(
    "verify-ldmatrix",
    "09",
    "check_result",
    verifies(results),
    hints=[
        "Ask for the rank before you ask for any dimension.",
        "Then `dim_size(op.type, 1) * bits == 32`, and `dim_size(op.type, 0) == tiles`.",
        "Give each guard an `error=`. One that has none ends the checks without rejecting the op.",
    ],
    explanation="The first guard is #77807. It adds no new condition for valid IR; it makes the other two safe to ask.",
)
