"""What each TOSA op that folds computes, after the TOSA specification.

Where the specification leaves an integer overflow open, this wraps around, as MLIR's lowering does.
"""

import math
import operator
from collections.abc import Callable
from fractions import Fraction
from functools import reduce
from typing import Any

import numpy as np

from irlab.dialects.tosa.build import INFERRED, axis_of, ignores_nan
from irlab.dialects.tosa.dtypes import dtype_of
from irlab.ir import Op
from irlab.ir.arrays import Array, is_real, narrow, range_of, require, widen

Meaning = Callable[..., Array]  # (op, *operands)
MEANINGS: dict[str, Meaning] = {}


def means(names: str) -> Callable[[Meaning], Meaning]:
    def register(meaning: Meaning) -> Meaning:
        MEANINGS.update({f"tosa.{name}": meaning for name in names.split()})
        return meaning

    return register


def result(op: Op, values: Any) -> Array:
    return narrow(values, dtype_of(op.type.element_type))


def broadcast(*arrays: Array) -> list[Array]:
    require(len({array.ndim for array in arrays}) == 1, "the ranks must be equal")
    require(
        all(len(set(sizes) - {1}) <= 1 for sizes in zip(*(a.shape for a in arrays), strict=True)),
        "the shapes must broadcast",
    )
    return [widen(array) for array in np.broadcast_arrays(*arrays)]


def larger(op: Op, a: Any, b: Any) -> Any:
    """0.0 is larger than -0.0. NaN wins, unless the op ignores it."""
    if np.asarray(a).dtype.kind != "f":
        return np.frompyfunc(max, 2, 1)(np.asarray(a, object), np.asarray(b, object))
    return np.where((a == 0) & (b == 0), a + b, np.fmax(a, b) if ignores_nan(op) else np.maximum(a, b))


def smaller(op: Op, a: Any, b: Any) -> Any:
    return -larger(op, -a, -b)


def _elementwise(function: Callable[..., Any], integers_only: bool = False) -> Meaning:
    def meaning(op: Op, *operands: Array) -> Array:
        require(not (integers_only and is_real(operands[0].dtype)), "the elements must be integers")
        return result(op, function(*broadcast(*operands)))

    return meaning


for name, function in {
    "add": np.add,
    "sub": np.subtract,
    "abs": np.abs,
    "equal": np.equal,
    "greater": np.greater,
    "greater_equal": np.greater_equal,
}.items():
    means(name)(_elementwise(function))
for name, bitwise in {"and": operator.and_, "or": operator.or_, "xor": operator.xor}.items():
    means(f"bitwise_{name} logical_{name}")(_elementwise(bitwise, integers_only=True))
means("logical_not")(_elementwise(lambda a: 1 - a))
means("maximum")(lambda op, a, b: result(op, larger(op, *broadcast(a, b))))
means("minimum")(lambda op, a, b: result(op, smaller(op, *broadcast(a, b))))
means("select")(lambda op, *operands: result(op, np.where(*broadcast(*operands))))
means("add_shape")(lambda op, a, b: a + b)


@means("mul")
def mul(op: Op, a: Array, b: Array, shift: Array) -> Array:
    product, places = np.multiply(*broadcast(a, b)), int(shift.flat[0])
    if places:
        dtype = dtype_of(op.type.element_type)
        require(0 < places < 64 and not is_real(dtype), "only integers are shifted, by up to 63")
        product = (product + 2 ** (places - 1)) // 2**places
        require((product >= range_of(dtype)[0]) & (product <= range_of(dtype)[1]), "the shifted product must fit")
    return result(op, product)


@means("intdiv")
def intdiv(op: Op, a: Array, b: Array) -> Array:
    x, y = broadcast(a, b)
    require(y != 0, "the divisor must not be 0")
    quotient = np.frompyfunc(lambda n, d: math.trunc(Fraction(n, d)), 2, 1)(x, y)
    require(quotient <= range_of(a.dtype)[1], "the quotient must fit")
    return result(op, quotient)


@means("reciprocal")
def reciprocal(op: Op, x: Array) -> Array:
    require(is_real(x.dtype), "the elements must be floats")
    return result(op, 1 / widen(x))


@means("negate")
def negate(op: Op, x: Array, input_zero: Array, output_zero: Array) -> Array:
    require(
        (x.itemsize == 1 and not is_real(x.dtype)) or not (input_zero.any() or output_zero.any()),
        "only 8 bits have a zero point",
    )
    if is_real(x.dtype):
        return result(op, -widen(x))
    return result(op, _clip(int(input_zero.flat[0]) - widen(x) + int(output_zero.flat[0]), *range_of(x.dtype)))


def _clip(integers: Any, low: int, high: int) -> Any:
    return np.frompyfunc(lambda value: min(max(value, low), high), 1, 1)(integers)


@means("clamp")
def clamp(op: Op, x: Array) -> Array:
    low, high = op.properties["min_val"].value, op.properties["max_val"].value
    return result(op, smaller(op, larger(op, widen(x), low), high) if is_real(x.dtype) else _clip(widen(x), low, high))


@means("cast")
def cast(op: Op, x: Array) -> Array:
    target = dtype_of(op.type.element_type)
    if target.kind == "b":
        return np.asarray(widen(x) != 0)
    if is_real(target) or not is_real(x.dtype):
        return (
            x.astype(target)
            if target.kind == x.dtype.kind == "f" or (target.kind == "f" and x.dtype.kind in "iu")
            else result(op, widen(x))
        )
    require(~np.isnan(widen(x)), "NaN is no integer")
    nearest = np.frompyfunc(int, 1, 1)(np.rint(widen(x)).clip(-(2.0**65), 2.0**65))
    return result(op, _clip(nearest, *range_of(target)))


def _along_axis(op: Op, x: Array) -> list[Array]:
    """The slices of size 1 along the op's axis."""
    require(0 <= axis_of(op) < x.ndim, "the axis must exist")
    return np.split(widen(x), x.shape[axis_of(op)], axis_of(op))


@means("reduce_all reduce_any")
def reduce_truths(op: Op, x: Array) -> Array:
    require(x.dtype.kind == "b", "the elements must be i1")
    return result(op, reduce(operator.and_ if op.name == "tosa.reduce_all" else operator.or_, _along_axis(op, x)))


means("reduce_max")(lambda op, x: result(op, reduce(lambda a, b: larger(op, a, b), _along_axis(op, x))))
means("reduce_min")(lambda op, x: result(op, reduce(lambda a, b: smaller(op, a, b), _along_axis(op, x))))
means("reduce_sum")(lambda op, x: reduce(lambda a, b: result(op, widen(a) + b), _along_axis(op, x), result(op, 0)))
means("reduce_product")(lambda op, x: reduce(lambda a, b: result(op, widen(a) * b), _along_axis(op, x), result(op, 1)))
means("reverse")(lambda op, x: result(op, np.concatenate(_along_axis(op, x)[::-1], axis_of(op))))


@means("argmax")
def argmax(op: Op, x: Array) -> Array:
    values = np.concatenate(_along_axis(op, x), axis_of(op))
    if is_real(x.dtype) and ignores_nan(op):
        values = np.where(np.isnan(values), -np.inf, values)
    return result(op, np.argmax(values, axis_of(op)).astype(object))


@means("concat")
def concat(op: Op, *inputs: Array) -> Array:
    axis = axis_of(op)
    require(all(0 <= axis < x.ndim for x in inputs), "the axis must exist")
    require(len({(x.dtype, x.shape[:axis], x.shape[axis + 1 :]) for x in inputs}) == 1, "the other sizes must be equal")
    return np.concatenate(inputs, axis)


@means("pad")
def pad(op: Op, x: Array, padding: Array, fill: Array | None = None) -> Array:
    require(
        padding.size == 2 * x.ndim and ((padding >= 0) & (padding < 2**16)).all(),
        "each dimension needs two amounts, from 0 up",
    )
    before, after = padding.reshape(-1, 2).T
    padded = np.full(before + x.shape + after, 0 if fill is None else fill.flat[0], x.dtype)
    padded[tuple(map(slice, before, before + x.shape))] = x
    return padded


@means("reshape")
def reshape(op: Op, x: Array, shape: Array) -> Array:
    sizes = shape.tolist()
    known = math.prod(size for size in sizes if size != INFERRED)
    require(
        sizes.count(INFERRED) <= 1 and all(size > 0 or size == INFERRED for size in sizes), "the sizes must be positive"
    )
    require(x.size % known == 0 if INFERRED in sizes else x.size == known, "the element count must stay")
    return x.reshape(sizes)


@means("slice")
def slice_(op: Op, x: Array, start: Array, size: Array) -> Array:
    require(len(start) == len(size) == x.ndim, "each dimension needs a start and a size")
    end = np.where(size == INFERRED, x.shape, start + size)
    require((start >= 0) & (start < end) & (end <= x.shape), "the window must lie inside")
    return x[tuple(map(slice, start, end))]


@means("tile")
def tile(op: Op, x: Array, multiples: Array) -> Array:
    require(len(multiples) == x.ndim and all(multiples > 0), "each dimension needs a positive multiple")
    return np.tile(x, multiples)


@means("transpose")
def transpose(op: Op, x: Array) -> Array:
    perms = op.properties["perms"].values
    require(sorted(perms) == list(range(x.ndim)), "perms must name each dimension once")
    return x.transpose(perms)
