"""Folds of cast, which converts each element to another type."""

from irlab.dialects.tosa import conditions as need
from irlab.dialects.tosa.conditions import describe
from irlab.ir import DenseElements, FloatType, IntegerType, Op, Value
from irlab.ir.floats import Real, is_finite
from irlab.ir.types import as_signed
from irlab.rules import Guard, Rule, as_dense, fold, splat
from irlab.rules.primitives import splat_of_bits


def looks_like_a_splat(operand: Value) -> Guard:
    """To MLIR any constant with one element is a splat, even if that element is out of reach."""
    constant = operand.constant
    if isinstance(constant, DenseElements) or constant is None:
        return need.splat_input(operand)
    has_one_element = constant.type.has_static_shape and constant.type.num_elements == 1
    return Guard("splat-input", has_one_element, describe(operand))


@fold("tosa.cast")
def cast_to_same_type(op: Op) -> Rule:
    """A cast to the type that x has is x."""
    yield need.type_unchanged(op, op["input"])
    return op["input"]


@fold("tosa.cast")
def cast_splat(op: Op) -> Rule:
    """A cast of a splat becomes a constant."""
    yield looks_like_a_splat(op["input"])
    yield need.plain_elements(op["input"])
    yield need.plain_elements(op.result)
    yield need.dense_constant(op["input"])
    constant = as_dense(op["input"].constant)
    source = constant.element_type
    target = op.type.element_type
    value = constant.value

    if isinstance(source, FloatType) and isinstance(target, FloatType):
        yield need.static_result(op)
        return splat_of_bits(op.type, target.format.convert(constant.bits, source.format))
    if isinstance(source, FloatType):
        value = _saturate(value, target)
    elif isinstance(target, FloatType):
        is_unsigned = isinstance(source, IntegerType) and source.is_unsigned
        if not is_unsigned:
            value = as_signed(constant.bits, source.width)
    elif target.width == 1:
        value = value != 0

    # Between floats and i1, LLVM 22 takes the one bit for a sign, so that true is -1.
    if target.width == 1:
        is_true = constant.value != 0
        detail = f"{constant.value} is {'true' if is_true else 'false'}"
        yield Guard("bool-is-zero-or-one", bool(value) == is_true, detail)
    elif source.width == 1:
        detail = f"as a number, this i1 is {constant.value}"
        yield Guard("bool-is-zero-or-one", value == constant.value, detail)
    yield need.static_result(op)
    return splat(op.type, value)


def _saturate(value: Real, target: IntegerType) -> int:
    """The nearest integer that the type has, with ties to even. NaN gives 0."""
    lowest, highest = (-1, 0) if target.is_bool else target.bounds
    if value != value:  # only NaN differs from itself
        return 0
    if not is_finite(value):
        return highest if value > 0 else lowest
    return min(max(round(value), lowest), highest)
