"""What can be said of an index's low bits without running the program."""

import math
from dataclasses import dataclass

from irlab.ir import Block, IntegerAttr, Op, Value

DEPTH = 12  # ops to look back through
FOLLOWED_OPS = ("affine.apply", "arith.addi", "arith.subi", "arith.muli", "arith.shli")


@dataclass(frozen=True)
class Multiple:
    """Some number of the form `step * k + rest`, for an unknown whole k.

    A step of 0 makes it a constant, and a step of 1 says nothing about it.
    """

    step: int
    rest: int = 0

    @property
    def is_constant(self) -> bool:
        return self.step == 0

    def remainder(self, divisor: int) -> int | None:
        """The number modulo `divisor`, if that is certain."""
        return self.rest % divisor if self.step % divisor == 0 else None

    def __add__(self, other: "Multiple | int") -> "Multiple":
        other = _known(other)
        return Multiple(math.gcd(self.step, other.step), self.rest + other.rest)

    def __mul__(self, other: "Multiple | int") -> "Multiple":
        other = _known(other)
        # Multiplied out, (s * k + r) * (t * j + q) has three terms with an unknown in them.
        step = math.gcd(self.step * other.step, self.step * other.rest, self.rest * other.step)
        return Multiple(step, self.rest * other.rest)

    def __neg__(self) -> "Multiple":
        return self * -1

    def __sub__(self, other: "Multiple | int") -> "Multiple":
        return self + -_known(other)

    def __rsub__(self, other: int) -> "Multiple":
        return -self + other

    def __mod__(self, other: "Multiple | int") -> "Multiple":
        divisor = _positive_constant(other)
        if divisor is None:
            return UNKNOWN
        step = 0 if self.is_constant else math.gcd(self.step, divisor)
        return Multiple(step, self.rest % divisor)

    def __floordiv__(self, other: "Multiple | int") -> "Multiple":
        divisor = _positive_constant(other)
        if divisor is None or self.step % divisor != 0:
            return UNKNOWN
        return Multiple(self.step // divisor, self.rest // divisor)

    __radd__ = __add__
    __rmul__ = __mul__


UNKNOWN = Multiple(1)


def _known(number: Multiple | int) -> Multiple:
    return number if isinstance(number, Multiple) else Multiple(0, number)


def _positive_constant(number: Multiple | int) -> int | None:
    number = _known(number)
    return number.rest if number.is_constant and number.rest > 0 else None


def multiple_of(index: Value, depth: int = DEPTH) -> Multiple:
    """What is known of an index, from up to `depth` levels of the ops that compute it."""
    if isinstance(index.constant, IntegerAttr):
        return Multiple(0, index.constant.value)
    if depth == 0:
        return UNKNOWN
    if isinstance(index.owner, Block):
        return _of_block_argument(index, index.owner, depth)
    if index.op and index.op.name in FOLLOWED_OPS:
        return _of_result(index.op, depth)
    return UNKNOWN


def _of_block_argument(argument: Value, block: Block, depth: int) -> Multiple:
    """Only a loop's induction variable is known: its lower bound, plus some number of steps."""
    loop = block.region.op if block.region else None
    if not loop or argument is not block.arguments[0]:
        return UNKNOWN
    if loop.name == "scf.for":
        lower = multiple_of(loop["lower"], depth - 1)
        step = multiple_of(loop["step"], depth - 1)
        return lower + step * UNKNOWN
    if loop.name == "affine.for" and not loop.group("lower"):
        lower_bounds = loop.properties["lowerBoundMap"].apply([])
        return Multiple(loop.properties["step"].value, max(lower_bounds))
    return UNKNOWN


def _of_result(op: Op, depth: int) -> Multiple:
    inputs = [multiple_of(operand, depth - 1) for operand in op.operands]
    if op.name == "affine.apply":
        try:
            return _known(op.properties["map"].apply(inputs)[0])
        except (TypeError, ZeroDivisionError):  # a number divided by a symbol, or by 0
            return UNKNOWN
    lhs, rhs = inputs
    if op.name == "arith.addi":
        return lhs + rhs
    if op.name == "arith.subi":
        return lhs - rhs
    if op.name == "arith.muli":
        return lhs * rhs
    if op.name == "arith.shli" and rhs.is_constant and 0 <= rhs.rest < 64:
        return lhs * (1 << rhs.rest)
    return UNKNOWN
