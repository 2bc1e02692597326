"""The exercises of lesson 01."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from random import Random
from typing import Any

from irlab.course.drawings import shapes as shape_drawings
from irlab.course.drawings.parts import Drawn, failing_call, said
from irlab.course.exercise import Judge, Mistake, define
from irlab.course.judges import Crashed, agrees_with, predicts
from irlab.ir import DYNAMIC, MemRefType, TensorType, compatible_shapes
from irlab.ir.syntax.parser import parse_type
from irlab.ir.types import F32


def shapes(random: Random, sizes: list[int]) -> Iterator[list[int]]:
    for rank in range(4):
        yield from map(list, product(sizes, repeat=rank))
    for _ in range(30):
        yield [random.choice([*sizes, random.randint(2, 99)]) for _ in range(random.randint(3, 5))]


def tensor(shape: list[int]) -> TensorType:
    return TensorType(tuple(shape), F32)


def by_name(text: str) -> str:
    return re.sub(rf"{DYNAMIC}\b", "DYNAMIC", text)


def naming_dynamic(judge: Judge) -> Judge:
    """The same judge, but its counterexamples say DYNAMIC in the place of its 19 digits."""

    def named(answer: Any, random: Random) -> Mistake | None:
        try:
            mistake = judge(answer, random)
        except Crashed as crash:
            mistake = crash.args[0]
        if not mistake:
            return None
        return replace(mistake, given=by_name(mistake.given), actual=by_name(mistake.actual))

    return named


def count(shape: list[int]) -> int | None:
    return None if DYNAMIC in shape else tensor(shape).num_elements


def draw_count(yours: object, shape: list[int]) -> Drawn:
    dynamic = [dim for dim, size in enumerate(shape) if size == DYNAMIC]
    note = f"For {shape_drawings.spelled(shape)} you give {by_name(said(yours))}, not {count(shape)}."
    return shape_drawings.deciding_sizes(note, {"size": shape}, dynamic or range(len(shape)))


def strides(shape: list[int]) -> list[int]:
    return list(MemRefType(tuple(shape), F32).get_strides_and_offset()[0])


define(
    "which-are-static",
    "01",
    "is_static",
    predicts(
        lambda text: parse_type(text).has_static_shape,
        ["tensor<2x0xf32>", "tensor<f32>", "tensor<*xi8>", "memref<8x?xf16>", "vector<2x[8]xi8>"],
    ),
    hints=[
        "Static means that there is a rank, and no `?`.",
        "`tensor<f32>` has rank 0: one element, and no size that could be unknown.",
    ],
    explanation="Only `?` and `*` make a shape not static. An empty, scalable or rank-0 shape is fully known.",
)
define(
    "count-elements",
    "01",
    "element_count",
    naming_dynamic(agrees_with(count, lambda random: zip(shapes(random, [0, 1, 3, DYNAMIC])))),
    hints=[
        "Look for `DYNAMIC` before you multiply anything.",
        "An empty list is the shape of one number. `math.prod([])` agrees.",
    ],
    explanation="The sentinel is a number too, so nothing fails if you multiply by it. The question has to come first.",
    draw=failing_call(draw_count),
)
define(
    "row-major-strides",
    "01",
    "strides",
    agrees_with(strides, lambda random: zip(shapes(random, [1, 2, 5]))),
    hints=[
        "The last stride is 1. How far is it from one row to the next?",
        "The stride of dimension `i` is the product of `shape[i + 1:]`.",
    ],
    explanation="A step along a dimension skips one whole block of all later dimensions, so the first size plays no "
    "part.",
    draw=failing_call(lambda yours, shape: shape_drawings.strides(yours, shape, strides(shape))),
)


def pairs(random: Random) -> Iterator[tuple[list[int], list[int]]]:
    yield from product([[], [0], [1], [2], [DYNAMIC], [2, 3], [DYNAMIC, 3], [2, DYNAMIC]], repeat=2)
    yield from product([[2, 3], [3, 2], [2, 2], [3, 3], [DYNAMIC, 2], [DYNAMIC, DYNAMIC]], repeat=2)
    for shape in shapes(random, [4]):
        yield shape, [random.choice([size, size, DYNAMIC, size + 1]) for size in shape]


def draw_pair(yours: object, a: list[int], b: list[int]) -> Drawn:
    dims = range(max(len(a), len(b)))
    clashes = [dim for dim in dims if not compatible_shapes(tensor(a[dim : dim + 1]), tensor(b[dim : dim + 1]))]
    truth = "can never be equal" if clashes else "could be equal"
    note = f"{shape_drawings.spelled(a)} and {shape_drawings.spelled(b)} {truth}, but you give {said(yours)}."
    return shape_drawings.deciding_sizes(note, {"a": a, "b": b}, clashes or dims)


define(
    "could-be-equal",
    "01",
    "could_be_equal",
    naming_dynamic(agrees_with(lambda a, b: compatible_shapes(tensor(a), tensor(b)), pairs)),
    hints=[
        "Two sizes could be equal if they are, or if either is `DYNAMIC`.",
        "`zip` stops at the shorter list, so compare the ranks first.",
    ],
    explanation="MLIR calls such shapes compatible. Its verifiers ask for this and not for equality, which lesson 03 "
    "builds on.",
    draw=failing_call(draw_pair),
)
