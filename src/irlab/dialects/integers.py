"""Integer arithmetic on sign-extended int64 arrays, which arith, index and affine all share."""

import operator
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from irlab.dialects.computation import DIVISION_BY_ZERO, Computation, Meaning
from irlab.ir import DenseElements, IntegerAttr, Op, Value
from irlab.ir.arrays import Array, scalar_of, truth, unsigned, wrap
from irlab.ir.types import as_signed

Operator = Callable[[Array, Array], Array]

RELATIONS: dict[str, Operator] = {
    "eq": operator.eq,
    "ne": operator.ne,
    "lt": operator.lt,
    "le": operator.le,
    "gt": operator.gt,
    "ge": operator.ge,
}


def width_of(value: Value) -> int:
    """The bits in a number, or in each element of a vector."""
    width: int = scalar_of(value.type).width
    return width


def constant_integer(value: Value) -> int | None:
    """The value, read as signed, if it is a constant or a vector of one repeated constant."""
    constant = value.constant
    if isinstance(constant, IntegerAttr):
        return as_signed(constant.bits, width_of(value))
    if isinstance(constant, DenseElements) and constant.is_splat:
        return as_signed(constant.bits, width_of(value))
    return None


def divide_toward_zero(a: Array, b: Array) -> Array:
    quotient: Array = (a - np.fmod(a, b)) // b
    return quotient


def divide_rounding_up(a: Array, b: Array) -> Array:
    # The usual -(-a // b) fails on the lowest integer, which cannot be negated.
    quotient, remainder = np.divmod(a, b)
    rounded: Array = quotient + (remainder != 0)
    return rounded


def wrapping(operate: Operator) -> Meaning:
    """An op whose result may overflow, and then keeps its low bits."""

    def meaning(op: Op) -> Computation:
        width = width_of(op.result)
        if width == 64:
            return Computation(operate)
        return Computation(lambda a, b: wrap(operate(a, b), width))

    return meaning


def on_unsigned(operate: Operator) -> Meaning:
    """An op that reads its operands as unsigned."""

    def meaning(op: Op) -> Computation:
        width = width_of(op.result)

        def compute(a: Array, b: Array) -> Array:
            result = operate(unsigned(a, width), unsigned(b, width))
            return wrap(result.view(np.int64), width)

        return Computation(compute)

    return meaning


def shift(shifted: Meaning) -> Meaning:
    """A shift, which is undefined by the integer's width or more."""

    def meaning(op: Op) -> Computation:
        width = width_of(op.result)
        amount = constant_integer(op.operands[1])
        if amount is not None and 0 <= amount < width:
            return shifted(op)
        return replace(
            shifted(op),
            is_undefined=lambda _, b: (b < 0) | (b >= width),
            undefined_as="the shift by too much",
        )

    return meaning


def unsigned_division(divide: Operator) -> Meaning:
    """An unsigned quotient or remainder, which is undefined by zero."""

    def meaning(op: Op) -> Computation:
        compute = on_unsigned(divide)(op).compute
        if constant_integer(op.operands[1]) not in (None, 0):
            return Computation(compute)
        return Computation(compute, lambda _, b: b == 0, DIVISION_BY_ZERO)

    return meaning


def signed_division(divide: Operator) -> Meaning:
    """A signed quotient or remainder, which is undefined by zero, and for the lowest by -1."""

    def meaning(op: Op) -> Computation:
        divisor = constant_integer(op.operands[1])
        if divisor not in (None, 0, -1):
            return Computation(divide)
        lowest = -(2 ** (width_of(op.result) - 1))

        def is_undefined(a: Array, b: Array) -> Array:
            overflows = (a == lowest) & (b == -1)
            undefined: Array = (b == 0) | overflows
            return undefined

        cause = "the division that overflows" if divisor == -1 else DIVISION_BY_ZERO
        return Computation(wrapping(divide)(op).compute, is_undefined, cause)

    return meaning


def comparison(predicate: str, width: int) -> Computation:
    """A predicate is `eq`, `ne`, or `s` for signed or `u` for unsigned before a relation: `ult`."""
    holds = RELATIONS[predicate[-2:]]
    if predicate.startswith("u"):
        return Computation(lambda a, b: truth(holds(unsigned(a, width), unsigned(b, width))))
    return Computation(lambda a, b: truth(holds(a, b)))


def signed_cast(op: Op) -> Computation:
    """To another width: a wider integer repeats the sign bit, and a narrower keeps the low bits."""
    target = width_of(op.result)
    if target >= width_of(op.operands[0]):
        return Computation(lambda a: a)
    return Computation(lambda a: wrap(a, target))


def unsigned_cast(op: Op) -> Computation:
    """To another width: a wider integer is filled with zeros, and a narrower keeps the low bits."""
    source = width_of(op.operands[0])
    if width_of(op.result) <= source:
        return signed_cast(op)
    mask = 2**source - 1
    return Computation(lambda a: a & mask)


def add_with_carry(op: Op) -> Computation:
    width = width_of(op.operands[0])

    def compute(a: Array, b: Array) -> list[Array]:
        total = wrap(a + b, width)
        carry = unsigned(total, width) < unsigned(a, width)
        return [total, truth(carry)]

    return Computation(compute)


def extended_product(is_signed: bool) -> Meaning:
    """A multiplication that gives the low and the high half of the whole product."""

    def meaning(op: Op) -> Computation:
        width = width_of(op.operands[0])
        # Python's integers are slow, but have room for a product of more than 64 bits.
        dtype = np.int64 if width <= 32 else object

        def widened(numbers: Array) -> Array:
            if not is_signed:
                numbers = unsigned(numbers, width)
            return numbers.astype(dtype)

        def compute(a: Array, b: Array) -> list[Array]:
            product = widened(a) * widened(b)
            high = (product >> width) & (2**width - 1)
            high = high.astype(np.uint64).view(np.int64)
            return [wrap(a * b, width), wrap(high, width)]

        return Computation(compute)

    return meaning
