"""The extra folds of --tosa-layerwise-constant-fold, which go beyond splats to any constant."""

import math
import operator
from collections.abc import Callable, Iterator

from irlab.dialects.tosa import conditions as need
from irlab.dialects.tosa.build import axis_of, constant
from irlab.dialects.tosa.conditions import describe, is_float
from irlab.dialects.tosa.fold_arithmetic import reciprocal_bits
from irlab.dialects.tosa.ops import REDUCTIONS
from irlab.ir import DenseElements, DenseResource, IntegerType, Op, Value
from irlab.ir.types import as_signed
from irlab.rules import Guard, Rule, as_dense, fold
from irlab.rules.primitives import require_static, scalar_element, splat

# The element types that MLIR can read a constant of.
READABLE = ("i1", "i8", "i16", "i32", "i64")  # and every float
READABLE_IN_RESOURCE = ("i8", "i16", "i32", "i64", "ui8", "ui16", "ui32", "ui64", "f32")
COMBINE: dict[str, Callable[[int, int], int]] = {
    "tosa.reduce_all": operator.and_,
    "tosa.reduce_any": operator.or_,
    "tosa.reduce_max": max,
    "tosa.reduce_min": min,
    "tosa.reduce_product": operator.mul,
    "tosa.reduce_sum": operator.add,
}


def _from_tosa_const(operand: Value) -> Guard:
    return Guard("constant-input", operand.made_by("tosa.const"), describe(operand))


def _readable_elements(operand: Value, source: DenseElements) -> Guard:
    element = source.element_type
    if isinstance(operand.constant, DenseResource):
        is_readable = str(element) in READABLE_IN_RESOURCE
    else:
        is_readable = str(element) in READABLE or is_float(operand)
    detail = "" if is_readable else f"MLIR has no C++ type to read these {element} as"
    return Guard("readable-elements", is_readable, detail)


@fold("tosa.transpose")
def transpose_constant(op: Op) -> Rule:
    """A transposed constant is a constant with its elements moved."""
    import numpy as np  # here, so that `irlab opt` starts without it

    input = op["input"]
    yield need.plain_elements(op.result)
    yield need.constant_input(input)
    yield need.one_use(input)
    source = input.constant
    if isinstance(source, DenseResource):
        source = source.load()
    detail = f"the file must hold the elements; {describe(input)}"
    yield Guard("data-at-hand", isinstance(source, DenseElements), detail)
    source = as_dense(source)
    yield _readable_elements(input, source)
    yield need.static_result(op)
    if source.is_splat:
        return require_static(DenseElements(op.type, source.data))
    raw_bytes = f"V{source.element_bytes}"  # numpy's type for elements that it only moves
    elements = np.frombuffer(source.data, raw_bytes).reshape(source.type.shape)
    transposed = elements.transpose(op.properties["perms"].values)
    return require_static(DenseElements(op.type, transposed.tobytes()))


@fold("tosa.reciprocal")
def reciprocal_of_constant(op: Op) -> Rule:
    """1 / c becomes a constant, element by element."""
    input = op["input"]
    element = input.type.element_type
    yield Guard("float-elements", is_float(input), f"the elements are {element}")
    is_dense_const = input.made_by("tosa.const") and isinstance(input.constant, DenseElements)
    yield Guard("constant-input", is_dense_const, describe(input))
    source = as_dense(input.constant)
    if not source.is_splat:
        yield need.one_use(input)
        yield from need.few_enough(source)
    reciprocals = (reciprocal_bits(element, bits) for bits in source.stored_bits())
    return constant(DenseElements.from_bits(source.type, reciprocals), source.type)


def _reduce_splat(op_name: str, bits: int, length: int, width: int) -> int:
    """The reduction of `length` equal elements, in a few steps however many they are."""
    if op_name == "tosa.reduce_sum":
        return bits * length
    if op_name == "tosa.reduce_product":
        return pow(bits, length, 1 << width)
    return bits


def _reduce_lines(
    source: DenseElements, axis: int, combine: Callable[[int, int], int], width: int
) -> Iterator[int]:
    """The reduction of each line of elements along the axis, in signed integers of this width."""
    stride = math.prod(source.type.shape[axis + 1 :])  # from one element of a line to the next
    span = source.type.shape[axis] * stride
    for block in range(0, source.type.num_elements, span):
        for first in range(block, block + stride):
            total = as_signed(source.bits_at(first), width)
            for position in range(first + stride, first + span, stride):
                element = as_signed(source.bits_at(position), width)
                total = as_signed(combine(total, element), width)
            yield total


@fold(*REDUCTIONS)
def reduce_constant(op: Op) -> Rule:
    """A reduction of an integer constant becomes a constant."""
    input = op["input"]
    yield _from_tosa_const(input)
    detail = f"{input} must have no other use, unless aggressive-reduce-constant is set"
    yield Guard("reduces-one-use", input.has_one_use, detail)
    yield need.all_static(op.result)
    element = input.constant.type.element_type
    yield Guard("integer-elements", isinstance(element, IntegerType), f"the elements are {element}")
    yield need.dense_constant(input)
    source = as_dense(input.constant)
    yield from need.few_enough(source)
    if op.name in ("tosa.reduce_max", "tosa.reduce_min"):
        yield need.reads_the_same_signed(source)
        detail = "the fold takes true for -1, which is less than false"
        yield Guard("bool-is-zero-or-one", not element.is_bool or source.is_splat, detail)
    detail = f"a dense constant holds plain numbers; the result is {op.type}"
    yield Guard("not-quantized", op.type.element_type == element, detail)

    axis = axis_of(op)
    length = source.type.shape[axis]
    if source.is_splat:
        return splat(op.type, _reduce_splat(op.name, source.bits, length, element.width))
    totals = _reduce_lines(source, axis, COMBINE[op.name], element.width)
    return DenseElements.from_bits(op.type, map(scalar_element(op.type).encode, totals))
