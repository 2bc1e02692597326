"""Folds of mul(a, b, shift), which is a * b / 2**shift, rounded: a fixed-point product."""

import operator
from collections.abc import Generator

from irlab.dialects.tosa import conditions as need
from irlab.dialects.tosa.conditions import (
    describe,
    is_always,
    is_float,
    is_negative_zero,
    is_splat_of,
)
from irlab.dialects.tosa.fold_arithmetic import compute
from irlab.ir import DenseElements, IntegerType, Op, Value
from irlab.ir.floats import is_finite
from irlab.ir.types import Number, as_signed
from irlab.rules import Guard, Rule, as_dense, fold, is_splat, splat
from irlab.rules.primitives import splat_of_bits


def _shift(op: Op) -> Generator[Guard, None, int]:
    """The guards that every rule of mul starts with. Returns the shift that the fold will use."""
    a, b, shift = op.operands
    yield need.all_ranked(a, b, op.result)
    element = op.type.element_type
    if not (isinstance(element, IntegerType) and element.width == 32):
        return 0  # without looking: see _shift_is_used
    yield Guard("constant-shift", shift.constant is not None, describe(shift))
    yield need.dense_constant(shift)
    return int(as_dense(shift.constant).value)


def _shift_is_used(op: Op, used: int) -> Rule:
    """The guards that the shift which the fold has used is the op's own, and a defined one."""
    if is_float(op.result):
        return
    detail = f"the fold shifts by {used}, and {describe(op['shift'])}"
    yield Guard("shift-is-used", is_splat_of(op["shift"], used), detail)
    yield Guard("shift-in-range", 0 <= used < 64, f"a shift is defined from 0 to 63; it is {used}")


def _is_finite_and_positive(value: Number) -> bool:
    """0.0 counts as positive here, and -0.0 does not."""
    return is_finite(value) and value >= 0 and not is_negative_zero(value)


def _times_zero(op: Op, x: Value, zero: Value) -> Rule:
    yield from _shift(op)
    yield Guard("is-zero", is_splat_of(zero, 0), describe(zero))
    yield need.type_unchanged(op, x)
    yield need.all_static(op.result)
    is_exact = not is_float(x) or is_always(x, _is_finite_and_positive)
    detail = f"NaN * 0 and inf * 0 are NaN, and -3 * 0 is -0, so {x} must be finite and positive"
    yield Guard("exact-times-zero", is_exact, detail)
    return splat_of_bits(op.type, as_dense(zero.constant).bits)


def _is_one(operand: Value, shift: int) -> bool:
    """Is the operand a splat of one? In fixed point, one is 2**shift."""
    element = operand.type.element_type
    if not isinstance(element, IntegerType):
        return is_splat_of(operand, 1)
    constant = operand.constant
    if not is_splat(constant) or shift < 0:
        return False
    return as_signed(constant.bits, element.width) == (1 << shift)


def _times_one(op: Op, x: Value, one: Value) -> Rule:
    shift = yield from _shift(op)
    detail = describe(one)
    if shift:
        detail += f", and one is {2 ** max(shift, 0)} at this shift"
    yield Guard("is-one", _is_one(one, shift), detail)
    yield need.type_unchanged(op, x)
    yield from _shift_is_used(op, shift)
    yield need.keeps_broadcast(x, one)
    return x


@fold("tosa.mul")
def zero_times(op: Op) -> Rule:
    """0 * x is 0."""
    return _times_zero(op, op["b"], op["a"])


@fold("tosa.mul")
def one_times(op: Op) -> Rule:
    """1 * x is x."""
    return _times_one(op, op["b"], op["a"])


@fold("tosa.mul")
def times_zero(op: Op) -> Rule:
    """x * 0 is 0."""
    return _times_zero(op, op["a"], op["b"])


@fold("tosa.mul")
def times_one(op: Op) -> Rule:
    """x * 1 is x."""
    return _times_one(op, op["a"], op["b"])


def _shifted_product(a: DenseElements, b: DenseElements, shift: int) -> Generator[Guard, None, int]:
    """LLVM 22's product of two integer splats with a shift: signed, and in 64 bits."""
    width = a.element_type.width
    # Adding half of the last place that is shifted out rounds to nearest, with ties going up.
    half = 1 << (shift - 1)
    rounded = as_signed(a.bits, width) * as_signed(b.bits, width) + half
    product = as_signed(rounded, 64) >> shift
    detail = f"the shifted product is {product}"
    yield Guard("fits-32-bits", product == as_signed(product, 32), detail)
    fits = rounded == as_signed(rounded, 64) or shift > 63
    yield Guard("rounding-fits", fits, "the product and its rounding must fit in 64 bits")
    yield need.reads_the_same_signed(a, b)
    return product


def _plain_product(op: Op, a: DenseElements, b: DenseElements) -> Generator[Guard, None, int]:
    """LLVM 22's product of two integer splats with no shift: in the operands' own width."""
    width = a.element_type.width
    product: int = (a.bits * b.bits) % (2**width)
    is_exact = product == op.type.element_type.encode(a.value * b.value)
    equation = f"{a.value} * {b.value} is {product}"
    detail = f"the fold multiplies in {width} bits, where {equation}, and pads with zeros"
    yield Guard("widening-is-exact", is_exact, detail)
    return product


@fold("tosa.mul")
def multiply_splats(op: Op) -> Rule:
    """c1 * c2 becomes a constant."""
    shift = yield from _shift(op)
    yield need.both_splat(op["a"], op["b"])
    yield need.plain_elements(op.result)
    a, b = map(as_dense, op.constants[:2])
    if is_float(op.result):
        yield need.static_result(op)
        return compute(op.type, operator.mul, a, b)

    if shift > 0:
        product = yield from _shifted_product(a, b, shift)
    else:
        product = yield from _plain_product(op, a, b)
    yield from _shift_is_used(op, shift)
    yield need.static_result(op)
    return splat(op.type, product)
