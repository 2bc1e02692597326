"""The extra folds of --tosa-layerwise-constant-fold, which also work through constants that are not splats."""

import math
import operator
from collections.abc import Callable
from functools import reduce

from irlab.dialects.tosa import conditions as need
from irlab.dialects.tosa.build import axis_of, constant
from irlab.dialects.tosa.conditions import describe, is_float
from irlab.dialects.tosa.fold_arithmetic import reciprocal_bits
from irlab.dialects.tosa.ops import REDUCTIONS
from irlab.ir import DenseElements, DenseResource, IntegerType, Op, Value
from irlab.ir.types import as_signed
from irlab.rules import Guard, Rule, as_dense, fold
from irlab.rules.primitives import require_static, scalar_element, splat

READABLE = ("i1", "i8", "i16", "i32", "i64")  # and every float
READABLE_IN_RESOURCE = ("i8", "i16", "i32", "i64", "ui8", "ui16", "ui32", "ui64", "f32")
COMBINE: dict[str, Callable[[int, int], int]] = dict(
    zip(REDUCTIONS, (operator.and_, operator.or_, max, min, operator.mul, operator.add), strict=True)
)


def _from_tosa_const(operand: Value) -> Guard:
    return Guard("constant-input", operand.made_by("tosa.const"), describe(operand))


@fold("tosa.transpose")
def transpose_constant(op: Op) -> Rule:
    """A transposed constant is a constant with its elements moved."""
    import numpy as np  # here, so that `irlab opt` starts without it

    input = op["input"]
    yield need.plain_elements(op.result)
    yield need.constant_input(input)
    yield need.one_use(input)
    source = input.constant.load() if isinstance(input.constant, DenseResource) else input.constant
    yield Guard(
        "data-at-hand", isinstance(source, DenseElements), f"the file must hold the elements; {describe(input)}"
    )
    source = as_dense(source)
    kinds = READABLE_IN_RESOURCE if isinstance(input.constant, DenseResource) else READABLE
    is_readable = str(source.element_type) in kinds or (kinds is READABLE and is_float(input))
    yield Guard(
        "readable-elements",
        is_readable,
        f"MLIR has no C++ type to read these {source.element_type} as" * (not is_readable),
    )
    yield need.static_result(op)
    if source.is_splat:
        return require_static(DenseElements(op.type, source.data))
    elements = np.frombuffer(source.data, f"V{source.element_bytes}").reshape(source.type.shape)
    return require_static(DenseElements(op.type, elements.transpose(op.properties["perms"].values).tobytes()))


@fold("tosa.reciprocal")
def reciprocal_of_constant(op: Op) -> Rule:
    """1 / c becomes a constant, element by element."""
    input = op["input"]
    yield Guard("float-elements", is_float(input), f"the elements are {input.type.element_type}")
    yield Guard(
        "constant-input", input.made_by("tosa.const") and isinstance(input.constant, DenseElements), describe(input)
    )
    source = as_dense(input.constant)
    if not source.is_splat:
        yield need.one_use(input)
        yield from need.few_enough(source)
    element = input.type.element_type
    return constant(
        DenseElements.from_bits(source.type, (reciprocal_bits(element, bits) for bits in source.stored_bits())),
        source.type,
    )


@fold(*REDUCTIONS)
def reduce_constant(op: Op) -> Rule:
    """A reduction of an integer constant becomes a constant."""
    input, combine = op["input"], COMBINE[op.name]
    yield _from_tosa_const(input)
    yield Guard(
        "reduces-one-use",
        input.has_one_use,
        f"{input} must have no other use, unless aggressive-reduce-constant is set",
    )
    yield need.all_static(op.result)
    element = input.constant.type.element_type
    yield Guard("integer-elements", isinstance(element, IntegerType), f"the elements are {element}")
    yield need.dense_constant(input)
    source, axis = as_dense(input.constant), axis_of(op)
    yield from need.few_enough(source)
    if combine in (max, min):
        yield need.reads_the_same_signed(source)
        yield Guard(
            "bool-is-zero-or-one",
            not element.is_bool or source.is_splat,
            "the fold takes true for -1, which is less than false",
        )
    yield Guard(
        "not-quantized",
        op.type.element_type == element,
        f"a dense constant holds plain numbers; the result is {op.type}",
    )
    length, inner = source.type.shape[axis], math.prod(source.type.shape[axis + 1 :])
    if source.is_splat:  # however large it is
        repeated = {operator.add: source.bits * length, operator.mul: pow(source.bits, length, 2**element.width)}
        return splat(op.type, repeated.get(combine, source.bits))

    def reduced(first: int) -> int:
        line = (as_signed(source.bits_at(first + step * inner), element.width) for step in range(length))
        return reduce(lambda a, b: as_signed(combine(a, b), element.width), line)

    firsts = (outer + within for outer in range(0, source.type.num_elements, length * inner) for within in range(inner))
    return DenseElements.from_bits(op.type, map(scalar_element(op.type).encode, map(reduced, firsts)))
