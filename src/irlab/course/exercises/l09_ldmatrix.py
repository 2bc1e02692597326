"""The exercises of lesson 09."""

from collections.abc import Iterator
from random import Random

from irlab.banks import Layout, fragment_map, tile_access
from irlab.course.drawings import tiles
from irlab.course.drawings.rules import failing_program
from irlab.course.exercise import define
from irlab.course.judges import agrees_with
from irlab.course.judges.rules import verifies


def fragment(lane: int, transpose: bool = False) -> list[tuple[int, int]]:
    return [(row, column) for row, column in fragment_map(1, transpose)[lane, 0].tolist()]


def transposed(lane: int) -> list[tuple[int, int]]:
    return fragment(lane, transpose=True)


def row_start(lane: int) -> tuple[int, int]:
    cell = tile_access(Layout(16, 16, 2), "ldmatrix").cells[lane]
    assert cell is not None  # no lane of this ldmatrix is idle
    return cell


def every_lane(_: Random) -> list[tuple[int]]:
    return [(lane,) for lane in range(32)]


def load(count: int, shape: str, element: str) -> str:
    tile = f"memref<16x64x{element}, 3>"
    return (
        f"func.func @f(%tile: {tile}, %i: index) {{\n"
        f"  %y = nvgpu.ldmatrix %tile[%i, %i] {{numTiles = {count} : i32, transpose = false}}\n"
        f"      : {tile} -> vector<{shape}x{element}>\n  return\n}}"
    )


def wrong_shapes(count: int, columns: int, random: Random) -> Iterator[str]:
    """Result shapes that differ in one way from the right one, `count` x `columns`."""
    yield f"{count}"
    yield f"{count * columns}"
    yield f"{count}x{columns}x1"
    yield f"{count}x{columns}x{columns}"
    for rows in 1, 2, 4, random.randint(5, 9):
        if rows != count:
            yield f"{rows}x{columns}"
    for other in columns - 1, columns + 1, 2 * columns:
        if other > 0:
            yield f"{count}x{other}"


def results(random: Random) -> Iterator[tuple[str, bool]]:
    for count in 1, 2, 4:
        for element, columns in ("f16", 2), ("i8", 4), ("f32", 1):
            yield load(count, f"{count}x{columns}", element), True
            for shape in wrong_shapes(count, columns, random):
                yield load(count, shape, element), False
    yield load(4, "2x4", "f16"), False


define(
    "fragment-of",
    "09",
    "fragment",
    agrees_with(fragment, every_lane),
    hints=[
        "Four lanes share a row, so the row is `lane // 4`.",
        "`lane % 4` says which pair of that row, and pair `p` is columns `2 * p` and `2 * p + 1`.",
    ],
    explanation="The 64 elements are dealt out in reading order, two to a lane.",
    draw=tiles.fragments(fragment),
)
define(
    "transposed-fragment",
    "09",
    "transposed_fragment",
    agrees_with(transposed, every_lane),
    hints=[
        "Tick `transposed` in the explorer, and follow lane 5.",
        "It is the plain fragment with row and column swapped.",
    ],
    explanation="The rows in memory are read just as before. Only the handing out changes, so the "
    "transpose is free.",
    draw=tiles.fragments(transposed),
)
define(
    "row-addresses",
    "09",
    "row_start",
    agrees_with(row_start, every_lane),
    hints=[
        "Lanes 0 to 15 name the left half, from top to bottom.",
        "The row is `lane % 16`. The column is 0 or 8, by `lane // 16`.",
    ],
    explanation="You will meet `lane % 16` and `lane / 16 * 8` in nearly every tensor-core kernel. "
    "Now you know why.",
    draw=tiles.row_starts(row_start),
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
    explanation="The first guard is #77807. It adds no new condition for valid IR; it makes the "
    "other two safe to ask.",
    draw=failing_program,
)
