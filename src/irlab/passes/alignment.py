"""What can be said of an index's low bits without running the program."""

import math
from dataclasses import dataclass

from irlab.ir import Block, IntegerAttr, Value

DEPTH = 12  # ops to look back through


@dataclass(frozen=True)
class Multiple:
    """Some number of the form `step * k + rest`. A step of 0 is a constant, and a step of 1 says nothing."""

    step: int
    rest: int = 0

    def remainder(self, divisor: int) -> int | None:
        """The number modulo `divisor`, if that is certain."""
        return self.rest % divisor if self.step % divisor == 0 else None

    def __add__(self, other: "Multiple | int") -> "Multiple":
        other = _known(other)
        return Multiple(math.gcd(self.step, other.step), self.rest + other.rest)

    def __mul__(self, other: "Multiple | int") -> "Multiple":
        other = _known(other)
        return Multiple(
            math.gcd(self.step * other.step, self.step * other.rest, self.rest * other.step), self.rest * other.rest
        )

    def __neg__(self) -> "Multiple":
        return self * -1

    def __sub__(self, other: "Multiple | int") -> "Multiple":
        return self + -_known(other)

    def __rsub__(self, other: int) -> "Multiple":
        return -self + other

    def __mod__(self, other: "Multiple | int") -> "Multiple":
        other = _known(other)
        if other.step or other.rest <= 0:
            return UNKNOWN
        return Multiple(math.gcd(self.step, other.rest) if self.step else 0, self.rest % other.rest)

    def __floordiv__(self, other: "Multiple | int") -> "Multiple":
        other = _known(other)
        if other.step or other.rest <= 0 or self.step % other.rest:
            return UNKNOWN
        return Multiple(self.step // other.rest, self.rest // other.rest)

    __radd__ = __add__
    __rmul__ = __mul__


UNKNOWN = Multiple(1)


def _known(number: Multiple | int) -> Multiple:
    return number if isinstance(number, Multiple) else Multiple(0, number)


def multiple_of(index: Value, depth: int = DEPTH) -> Multiple:
    if isinstance(index.constant, IntegerAttr):
        return Multiple(0, index.constant.value)
    if not depth:
        return UNKNOWN
    if isinstance(block := index.owner, Block):
        loop = block.region.op if block.region else None
        if loop and loop.name == "scf.for" and index is block.arguments[0]:
            return multiple_of(loop["lower"], depth - 1) + multiple_of(loop["step"], depth - 1) * UNKNOWN
        if loop and loop.name == "affine.for" and index is block.arguments[0] and not loop.group("lower"):
            return Multiple(loop.properties["step"].value, max(loop.properties["lowerBoundMap"].apply([])))
        return UNKNOWN

    op = index.op
    if not op or op.name not in ("affine.apply", "arith.addi", "arith.subi", "arith.muli", "arith.shli"):
        return UNKNOWN
    inputs = [multiple_of(operand, depth - 1) for operand in op.operands]
    if op.name == "affine.apply":
        try:
            return _known(op.properties["map"].apply(inputs)[0])
        except (TypeError, ZeroDivisionError):  # a number divided by a symbol, or by 0
            return UNKNOWN
    a, b = inputs
    if op.name == "arith.shli":
        return a * 2**b.rest if not b.step and 0 <= b.rest < 64 else UNKNOWN
    return {"arith.addi": a + b, "arith.subi": a - b, "arith.muli": a * b}[op.name]
