"""Folds of the ops that compare and choose: comparisons, select and clamp.

The rule that orders a commutative op's operands is here too.
"""

import math
import operator

from irlab.dialects.tosa import conditions as need
from irlab.dialects.tosa.build import IGNORE_NAN, ignores_nan, revised
from irlab.dialects.tosa.conditions import describe, is_float, is_negative_zero, producer
from irlab.dialects.tosa.ops import OPS, storage_type
from irlab.ir import DenseElements, FloatType, IntegerType, Op
from irlab.ir.types import Number, as_signed
from irlab.rules import Guard, Rule, as_dense, fold, shape_of, splat

COMMUTATIVE = [name for name, op in OPS.items() if "commutative" in op.traits]
COMPARISONS = {
    "tosa.equal": operator.eq,
    "tosa.greater": operator.gt,
    "tosa.greater_equal": operator.ge,
}


def signed_value(constant: DenseElements) -> Number:
    """A splat's value as LLVM 22 reads it, which takes every integer for signed."""
    element = constant.element_type
    if isinstance(element, FloatType):
        return constant.value
    return as_signed(constant.bits, element.width)


@fold("tosa.equal")
def equal_to_itself(op: Op) -> Rule:
    """x == x is true, for integers."""
    a, b = op.operands
    yield Guard("same-operands", a is b, f"the operands are {a} and {b}")
    is_integer = isinstance(a.type.element_type, IntegerType)
    yield Guard("integer-elements", is_integer, "NaN is not equal to itself, so floats will not do")
    yield need.all_static(op.result)
    return splat(op.type, True)


@fold(*COMPARISONS)
def compare_splats(op: Op) -> Rule:
    """A comparison of two splats becomes a constant."""
    yield need.both_splat(*op.operands)
    a, b = map(as_dense, op.constants)
    yield need.rank_known(op.result)
    shape_of(op.type)  # LLVM 22 asks for the shape here, and crashes if there is none
    compare = COMPARISONS[op.name]
    answer = compare(signed_value(a), signed_value(b))
    detail = f"the fold compares {a.value} and {b.value} as signed numbers"
    yield Guard("sign-is-safe", answer == compare(a.value, b.value), detail)
    yield need.static_result(op)
    return splat(op.type, answer)


@fold(*COMMUTATIVE)
def constant_to_the_right(op: Op) -> Rule:
    """c + x becomes x + c, so that later rules need to look on one side only."""
    a, b = op.operands
    is_only_left = a.constant is not None and b.constant is None
    yield Guard("constant-on-the-left", is_only_left, f"{describe(a)}, and {describe(b)}")
    return revised(op, b, a)


def _one_shape(op: Op) -> Rule:
    yield need.all_static(*op.operands)
    shapes = {operand.type.dims for operand in op.operands}
    detail = "the condition and both choices must have one shape"
    yield Guard("no-broadcast", len(shapes) == 1, detail)


@fold("tosa.select")
def same_choices(op: Op) -> Rule:
    """select(p, x, x) is x."""
    yield from _one_shape(op)
    yield Guard("same-operands", op["a"] is op["b"], f"the choices are {op['a']} and {op['b']}")
    return op["a"]


@fold("tosa.select")
def known_condition(op: Op) -> Rule:
    """select(true, a, b) is a, and select(false, a, b) is b."""
    yield from _one_shape(op)
    yield need.splat_input(op["condition"])
    return op["a"] if as_dense(op["condition"].constant).value else op["b"]


@fold("tosa.select")
def negated_condition(op: Op) -> Rule:
    """select(not p, a, b) becomes select(p, b, a)."""
    yield need.produced_by(op["condition"], "tosa.logical_not")
    return revised(op, producer(op["condition"]).operands[0], op["b"], op["a"])


def _bounds(op: Op) -> tuple[Number, Number]:
    return op.properties["min_val"].value, op.properties["max_val"].value


@fold("tosa.clamp")
def clamp_to_everything(op: Op) -> Rule:
    """A clamp to the whole range of its type does nothing."""
    input = op["input"]
    low, high = _bounds(op)
    yield need.rank_known(input)
    shape_of(input.type)  # LLVM 22 asks for the shape here, and crashes if there is none
    yield need.plain_elements(input)
    element = input.type.element_type
    bounds = f"the bounds are {low} and {high}"
    if is_float(input):
        yield Guard("whole-range", low == -math.inf and abs(high) == math.inf, bounds)
        detail = "the fold asks only whether the upper bound is an infinity"
        yield Guard("upper-bound-is-positive", high > 0, detail)
    else:
        # LLVM 22 holds the bounds in signed 64-bit integers, where the largest ui64 is -1.
        lowest, highest = element.bounds
        reaches_lowest = as_signed(int(low), 64) <= lowest
        reaches_highest = as_signed(int(high), 64) >= as_signed(highest, 64)
        yield Guard("whole-range", reaches_lowest and reaches_highest, bounds)
        detail = f"the fold reads the bounds of {element} as signed"
        yield Guard("sign-is-safe", (low, high) == element.bounds, detail)
    replaces_nan = is_float(input) and ignores_nan(op)
    detail = "with nan_mode = IGNORE, a clamp turns NaN into its lower bound"
    yield Guard("nan-propagates", not replaces_nan, detail)
    return input


def _differ_only_in_sign(a: Number, b: Number) -> bool:
    """Is one of them 0.0, and the other -0.0?"""
    return a == b and is_negative_zero(a) != is_negative_zero(b)


@fold("tosa.clamp")
def clamp_twice(op: Op) -> Rule:
    """Two clamps become one, to the range that both allow."""
    yield need.produced_by(op["input"], "tosa.clamp")
    inner = producer(op["input"])
    detail = "an outer IGNORE over an inner PROPAGATE gives NaN the outer bound"
    yield Guard("nan-modes-merge", ignores_nan(inner) or not ignores_nan(op), detail)

    low, high = _bounds(op)
    inner_low, inner_high = _bounds(inner)
    if storage_type(op.type.element_type) == IntegerType(1):  # where LLVM 22 reads true as -1
        low, high = -low, -high
        inner_low, inner_high = -inner_low, -inner_high
    detail = f"the ranges are [{inner_low}, {inner_high}] and [{low}, {high}]"
    yield Guard("ranges-overlap", low < inner_high and inner_low < high, detail)
    mixes_zeros = _differ_only_in_sign(low, inner_low) or _differ_only_in_sign(high, inner_high)
    detail = "of the bounds 0.0 and -0.0, the fold may keep the wrong one"
    yield Guard("same-zero-sign", not mixes_zeros, detail)

    tighter_below = inner if inner_low > low else op
    tighter_above = inner if inner_high < high else op
    properties = {
        "min_val": tighter_below.properties["min_val"],
        "max_val": tighter_above.properties["max_val"],
    }
    if ignores_nan(inner):
        properties["nan_mode"] = IGNORE_NAN
    return Op(op.name, inner.operands, [op.type], properties)
