"""Folds of mul(a, b, shift), which is a * b / 2**shift, rounded. That is how fixed-point numbers multiply."""

import math
import operator

from irlab.dialects.tosa import conditions as need
from irlab.dialects.tosa.conditions import describe, is_always, is_float, is_splat_of
from irlab.dialects.tosa.fold_arithmetic import compute
from irlab.ir import IntegerType, Op, Value
from irlab.ir.floats import is_finite
from irlab.ir.types import as_signed
from irlab.rules import Guard, Rule, as_dense, fold, is_splat, splat
from irlab.rules.primitives import splat_of_bits


def _shift(op: Op) -> Rule:
    """The guards that every rule of mul starts with. Returns the shift that the fold will use."""
    a, b, shift = op.operands
    yield need.all_ranked(a, b, op.result)
    element = op.type.element_type
    if not (isinstance(element, IntegerType) and element.width == 32):
        return 0  # without looking: see _shift_is_used
    yield Guard("constant-shift", shift.constant is not None, describe(shift))
    yield need.dense_constant(shift)
    return as_dense(shift.constant).value


def _shift_is_used(op: Op, used: int) -> Rule:
    if not is_float(op.result):
        yield Guard(
            "shift-is-used", is_splat_of(op["shift"], used), f"the fold shifts by {used}, and {describe(op['shift'])}"
        )
        yield Guard("shift-in-range", 0 <= used < 64, f"a shift is defined from 0 to 63; it is {used}")


def _times_zero(op: Op, x: Value, zero: Value) -> Rule:
    yield from _shift(op)
    yield Guard("is-zero", is_splat_of(zero, 0), describe(zero))
    yield need.type_unchanged(op, x)
    yield need.all_static(op.result)
    is_exact = not is_float(x) or is_always(
        x, lambda value: is_finite(value) and (value > 0 or math.copysign(1, value) > 0)
    )
    yield Guard(
        "exact-times-zero",
        is_exact,
        f"NaN * 0 and inf * 0 are NaN, and -3 * 0 is -0, so {x} must be finite and positive",
    )
    return splat_of_bits(op.type, as_dense(zero.constant).bits)


def _times_one(op: Op, x: Value, one: Value) -> Rule:
    shift = yield from _shift(op)
    constant, element = one.constant, one.type.element_type
    if isinstance(element, IntegerType):
        is_one = is_splat(constant) and shift >= 0 and as_signed(constant.bits, element.width) == 2**shift
    else:
        is_one = is_splat_of(one, 1)
    yield Guard("is-one", is_one, describe(one) + f", and one is {2 ** max(shift, 0)} at this shift" * bool(shift))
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

    narrow, wide = a.element_type.width, op.type.element_type
    if shift > 0:
        # Adding half of the last place that is shifted out rounds to nearest, with ties going up.
        rounded = as_signed(a.bits, narrow) * as_signed(b.bits, narrow) + 2 ** (shift - 1)
        product = as_signed(rounded, 64) >> shift
        yield Guard("fits-32-bits", product == as_signed(product, 32), f"the shifted product is {product}")
        yield Guard(
            "rounding-fits",
            rounded == as_signed(rounded, 64) or shift > 63,
            "the product and its rounding must fit in 64 bits",
        )
        yield need.reads_the_same_signed(a, b)
    else:
        product = a.bits * b.bits % 2**narrow
        is_exact = product == wide.encode(a.value * b.value)
        yield Guard(
            "widening-is-exact",
            is_exact,
            f"the fold multiplies in {narrow} bits, where {a.value} * {b.value} is {product}, and pads with zeros",
        )
    yield from _shift_is_used(op, shift)
    yield need.static_result(op)
    return splat(op.type, product)
