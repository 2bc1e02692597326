"""The exercises of lesson 06."""

from collections.abc import Iterator
from itertools import product
from random import Random
from typing import Any

import numpy as np

from irlab.course.compiler_judges import function
from irlab.course.drawings.rules import failing_program
from irlab.course.exercise import Mistake, define
from irlab.course.judges import shown
from irlab.course.rule_judges import EITHER, folds


def on_itself(op: str, type: str, result: str | None = None, other: str = "%x") -> str:
    return function(
        f"%x: {type}, %z: {type}", result or type, f"%y = {op} %x, {other} : ({type}, {type}) -> {result or type}"
    )


def differences(random: Random) -> Iterator[tuple[str, bool | None]]:
    for size, element in product([1, random.randint(2, 9)], ["i8", "i32", "f32"]):
        yield on_itself("tosa.sub", f"tensor<{size}x{element}>"), element != "f32"
    yield on_itself("tosa.sub", "tensor<2x3xi16>"), True
    for type in "tensor<?xi32>", "tensor<2x?xi32>", "tensor<*xi32>", "tensor<2xf16>", "tensor<2xbf16>":
        yield on_itself("tosa.sub", type), False
    yield on_itself("tosa.sub", "tensor<2xi32>", "tensor<?xi32>"), False
    yield on_itself("tosa.sub", "tensor<?xi32>", "tensor<2xi32>"), EITHER
    yield on_itself("tosa.sub", "tensor<2xi32>", other="%z"), False


def maxima(random: Random) -> Iterator[tuple[str, bool]]:
    for type in "tensor<1xi32>", f"tensor<{random.randint(2, 9)}xi32>", "tensor<?xf32>":
        yield on_itself("tosa.maximum", type), True
        yield on_itself("tosa.maximum", type, other="%z"), False
    yield on_itself("tosa.maximum", "tensor<2xi32>", "tensor<?xi32>"), False
    yield on_itself("tosa.maximum", "tensor<?xi32>", "tensor<2xi32>"), False


def negations(random: Random) -> Iterator[tuple[str, bool]]:
    known, unknown = f"tensor<{random.randint(1, 4)}xi1>", "tensor<?xi1>"
    for first, middle, last in product([known, unknown], repeat=3):
        lines = f"%n = tosa.logical_not %x : ({first}) -> {middle}", f"%y = tosa.logical_not %n : ({middle}) -> {last}"
        yield function(f"%x: {first}", last, *lines), first == last
    yield function(f"%x: {known}", known, f"%y = tosa.logical_not %x : ({known}) -> {known}"), False
    made = f"%n = tosa.logical_and %x, %z : ({known}, {known}) -> {known}"
    negated = f"%y = tosa.logical_not %n : ({known}) -> {known}"
    yield function(f"%x: {known}, %z: {known}", known, made, negated), False


define(
    "fold-minus-itself",
    "06",
    "minus_itself_fixed",
    folds(differences, hunted=True),
    hints=[
        "One guard is lesson 03's, for any fold that makes a constant.",
        "The other is lesson 05's: `inf - inf` is NaN. Ask `isinstance(op.type.element_type, IntegerType)`.",
    ],
    explanation="A one-line identity took three guards. Asking for integers, rather than for not floats, also keeps "
    "out types that you never thought of.",
    draw=failing_program,
)
define(
    "fold-maximum-itself",
    "06",
    "maximum_of_itself",
    folds(maxima, hunted=True),
    hints=[
        "Return `x`, once you know that both operands are `x`.",
        "Whatever uses the result expects `op.type`. Might `x.type` be another?",
    ],
    explanation="This one is exact for floats too, and makes no constant. But a value may only stand in for one of "
    "the same type.",
    draw=failing_program,
)
define(
    "fold-not-not",
    "06",
    "not_not",
    folds(negations, hunted=True),
    hints=[
        '`op.operands[0].made_by("tosa.logical_not")` is the inner op, or `None`.',
        "The answer is the inner op's own operand. Compare its type with `op.type`.",
    ],
    explanation="The rule looks one op up the program. The inner op stays if something else uses it, and goes "
    "otherwise.",
    draw=failing_program,
)


def judge_counterexample(answer: Any, _: Random) -> Mistake | None:
    with np.errstate(all="ignore"):
        x, y = map(np.float32, answer)
        result = (x + y) - y
    if not np.isfinite([x, y, result]).all():
        return Mistake("", "numbers that stay finite in f32", shown(answer))
    is_same = result.tobytes() == x.tobytes()
    return Mistake(f"({x!s} + {y!s}) - {y!s}", f"anything but {x!s}", str(result)) if is_same else None


define(
    "refute-add-sub",
    "06",
    "counterexample",
    judge_counterexample,
    hints=[
        "What becomes of the last digits of `x`, once it is added to a large number?",
        "Make `y` so large that adding `x` does not change it.",
    ],
    explanation="The sum is rounded, and subtracting cannot bring back what was lost. For integers the rule is right, "
    "since wrapping around undoes itself.",
)
