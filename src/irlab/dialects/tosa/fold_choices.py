"""Folds of the ops that compare and choose: comparisons, select and clamp. Also the order of commutative operands."""

import math
import operator

from irlab.dialects.tosa import conditions as need
from irlab.dialects.tosa.build import IGNORE_NAN, ignores_nan, revised
from irlab.dialects.tosa.conditions import describe, is_float, is_negative_zero, producer
from irlab.dialects.tosa.ops import storage_type
from irlab.ir import DenseElements, FloatType, IntegerType, Op
from irlab.ir.definitions import DEFINITIONS
from irlab.ir.types import Number, as_signed
from irlab.rules import Guard, Rule, as_dense, fold, shape_of, splat

COMPARISONS = {"tosa.equal": operator.eq, "tosa.greater": operator.gt, "tosa.greater_equal": operator.ge}


def signed_value(constant: DenseElements) -> Number:
    element = constant.element_type
    return constant.value if isinstance(element, FloatType) else as_signed(constant.bits, element.width)


@fold("tosa.equal")
def equal_to_itself(op: Op) -> Rule:
    """x == x is true, for integers."""
    a, b = op.operands
    yield Guard("same-operands", a is b, f"the operands are {a} and {b}")
    yield Guard(
        "integer-elements",
        isinstance(a.type.element_type, IntegerType),
        "NaN is not equal to itself, so floats will not do",
    )
    yield need.all_static(op.result)
    return splat(op.type, True)


@fold(*COMPARISONS)
def compare_splats(op: Op) -> Rule:
    """A comparison of two splats becomes a constant."""
    yield need.both_splat(*op.operands)
    a, b = map(as_dense, op.constants)
    yield need.rank_known(op.result)
    shape_of(op.type)
    compare = COMPARISONS[op.name]
    answer = compare(signed_value(a), signed_value(b))
    yield Guard(
        "sign-is-safe",
        answer == compare(a.value, b.value),
        f"the fold compares {a.value} and {b.value} as signed numbers",
    )
    yield need.static_result(op)
    return splat(op.type, answer)


@fold(*(name for name, definition in DEFINITIONS.items() if "commutative" in definition.traits))
def constant_to_the_right(op: Op) -> Rule:
    """c + x becomes x + c, so that later rules need to look on one side only."""
    a, b = op.operands
    yield Guard(
        "constant-on-the-left", a.constant is not None and b.constant is None, f"{describe(a)}, and {describe(b)}"
    )
    return revised(op, b, a)


def _one_shape(op: Op) -> Rule:
    yield need.all_static(*op.operands)
    shapes = {operand.type.dims for operand in op.operands}
    yield Guard("no-broadcast", len(shapes) == 1, "the condition and both choices must have one shape")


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
    input, (low, high) = op["input"], _bounds(op)
    yield need.rank_known(input)
    shape_of(input.type)
    yield need.plain_elements(input)
    element = input.type.element_type
    if is_float(input):
        yield Guard("whole-range", low == -math.inf and abs(high) == math.inf, f"the bounds are {low} and {high}")
        yield Guard("upper-bound-is-positive", high > 0, "the fold asks only whether the upper bound is an infinity")
    else:
        # LLVM 22 holds the bounds in signed 64-bit integers, where the largest ui64 is -1.
        lowest, highest = element.bounds
        low_64, high_64, highest_64 = (as_signed(int(bound), 64) for bound in (low, high, highest))
        yield Guard("whole-range", low_64 <= lowest and high_64 >= highest_64, f"the bounds are {low} and {high}")
        yield Guard("sign-is-safe", (low, high) == element.bounds, f"the fold reads the bounds of {element} as signed")
    yield Guard(
        "nan-propagates",
        not (is_float(input) and ignores_nan(op)),
        "with nan_mode = IGNORE, a clamp turns NaN into its lower bound",
    )
    return input


@fold("tosa.clamp")
def clamp_twice(op: Op) -> Rule:
    """Two clamps become one, to the range that both allow."""
    yield need.produced_by(op["input"], "tosa.clamp")
    inner = producer(op["input"])
    yield Guard(
        "nan-modes-merge",
        ignores_nan(inner) or not ignores_nan(op),
        "an outer IGNORE over an inner PROPAGATE gives NaN the outer bound",
    )
    (low, high), (inner_low, inner_high) = _bounds(op), _bounds(inner)
    if storage_type(op.type.element_type) == IntegerType(1):  # where LLVM 22 reads true as -1
        low, high, inner_low, inner_high = -low, -high, -inner_low, -inner_high
    yield Guard(
        "ranges-overlap",
        low < inner_high and inner_low < high,
        f"the ranges are [{inner_low}, {inner_high}] and [{low}, {high}]",
    )
    ties = [(a, b) for a, b in ((low, inner_low), (high, inner_high)) if a == b]
    yield Guard(
        "same-zero-sign",
        all(is_negative_zero(a) == is_negative_zero(b) for a, b in ties),
        "of the bounds 0.0 and -0.0, the fold may keep the wrong one",
    )
    properties = {
        "min_val": (inner if inner_low > low else op).properties["min_val"],
        "max_val": (inner if inner_high < high else op).properties["max_val"],
    }
    return Op(op.name, inner.operands, [op.type], properties | ({"nan_mode": IGNORE_NAN} if ignores_nan(inner) else {}))
