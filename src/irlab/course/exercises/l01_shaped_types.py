"""The exercises of lesson 01."""

from collections.abc import Iterator
from itertools import product
from random import Random

from irlab.course.exercise import define
from irlab.course.judges import agrees_with, predicts
from irlab.ir import DYNAMIC, MemRefType, TensorType, compatible_shapes
from irlab.ir.syntax.parser import parse_type
from irlab.ir.types import F32


def shapes(random: Random, sizes: list[int]) -> Iterator[list[int]]:
    for rank in range(3):
        yield from map(list, product(sizes, repeat=rank))
    for _ in range(30):
        yield [random.choice([*sizes, random.randint(2, 99)]) for _ in range(random.randint(3, 5))]


def tensor(shape: list[int]) -> TensorType:
    return TensorType(tuple(shape), F32)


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
    agrees_with(
        lambda shape: None if DYNAMIC in shape else tensor(shape).num_elements,
        lambda random: zip(shapes(random, [0, 1, 3, DYNAMIC])),
    ),
    hints=[
        "Look for `DYNAMIC` before you multiply anything.",
        "An empty list is the shape of one number. `math.prod([])` agrees.",
    ],
    explanation="The sentinel is a number too, so nothing fails if you multiply by it. The question has to come first.",
)
define(
    "row-major-strides",
    "01",
    "strides",
    agrees_with(
        lambda shape: MemRefType(tuple(shape), F32).get_strides_and_offset()[0],
        lambda random: zip(shapes(random, [1, 2, 5])),
    ),
    hints=[
        "The last stride is 1. How far is it from one row to the next?",
        "The stride of dimension `i` is the product of `shape[i + 1:]`.",
    ],
    explanation="A step along a dimension skips one whole block of all later dimensions, so the first size plays no "
    "part.",
)


def pairs(random: Random) -> Iterator[tuple[list[int], list[int]]]:
    yield from product([[], [0], [1], [2], [DYNAMIC], [2, 3], [DYNAMIC, 3], [2, DYNAMIC]], repeat=2)
    for shape in shapes(random, [4]):
        yield shape, [random.choice([size, size, DYNAMIC, size + 1]) for size in shape]


define(
    "could-be-equal",
    "01",
    "could_be_equal",
    agrees_with(lambda a, b: compatible_shapes(tensor(a), tensor(b)), pairs),
    hints=[
        "Two sizes could be equal if they are, or if either is `DYNAMIC`.",
        "`zip` stops at the shorter list, so compare the ranks first.",
    ],
    explanation="MLIR calls such shapes compatible. Its verifiers ask for this and not for equality, which lesson 03 "
    "builds on.",
)
