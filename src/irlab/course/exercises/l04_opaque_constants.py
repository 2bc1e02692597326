"""The exercises of lesson 04."""

from collections.abc import Iterator
from random import Random

from irlab import passes
from irlab.course.compiler_judges import (
    constant,
    crashes_without,
    folds,
    function,
)
from irlab.course.exercise import define
from irlab.course.judges import predicts

PAIR = "tensor<1x2xi32>"
PADDINGS = ["dense<0>", "dense<[[0, 0]]>", "dense<[[0, 1]]>", "dense_resource<zeros>"]


def old_pad(padding: str) -> str:
    return function(
        "%x: tensor<?xf32>",
        "tensor<?xf32>",
        f'%padding = "tosa.const"() {{value = {padding} : {PAIR}}} : () -> {PAIR}',
        f"%y = tosa.pad %x, %padding : (tensor<?xf32>, {PAIR}) -> tensor<?xf32>",
    )


def pads(random: Random) -> Iterator[tuple[str, bool]]:
    yield old_pad("dense<0>"), True
    yield old_pad("dense_resource<__elided__>"), False
    yield old_pad(f"dense<[[0, {random.randint(1, 9)}]]>"), False
    yield old_pad(f"dense<[[{random.randint(1, 9)}, 0]]>"), False


def additions(random: Random) -> Iterator[tuple[str, bool]]:
    type, other = f"tensor<{random.randint(2, 9)}xi32>", random.randint(1, 99)
    for value, is_zero in (0, True), (other, False), ("dense_resource<__elided__>", False):
        yield (
            function(
                f"%x: {type}", type, constant("c", value, type), f"%y = tosa.add %x, %c : ({type}, {type}) -> {type}"
            ),
            is_zero,
        )
    pair = "tensor<2xi32>"
    yield (
        function(
            f"%x: {pair}", pair, constant("c", [0, other], pair), f"%y = tosa.add %x, %c : ({pair}, {pair}) -> {pair}"
        ),
        False,
    )
    yield function(f"%x: {type}", type, f"%y = tosa.add %x, %x : ({type}, {type}) -> {type}"), False


define(
    "which-pads-vanish",
    "04",
    "pad_vanishes",
    predicts(lambda padding: bool(passes.canonicalize(old_pad(padding)).applied), PADDINGS),
    hints=[
        "The pad may go only if every number of its padding is known to be 0.",
        "Not known to be 0 is as bad as known not to be.",
    ],
    explanation="A fold needs proof. A name such as `zeros` is none.",
)
define(
    "guard-the-pad",
    "04",
    "pad_fixed",
    folds(pads),
    hints=[
        "`as_dense` is the promise. Ask the question before it.",
        "`isinstance(padding.constant, DenseElements)` is false for a resource, and for `None` too.",
    ],
    explanation="That is `dyn_cast` in Python, and the fix of #114921.",
)
define(
    "fold-plus-zero",
    "04",
    "plus_zero",
    folds(additions),
    hints=[
        "`c.constant` may be `None`, a resource, or dense. Only the last has `.values`.",
        "Guard that it is dense, then that none of its values is other than 0. Then return `x`.",
    ],
    explanation="Guards come in order: each makes the next one safe to ask. Looking at the first element alone would "
    "drop `[0, 5]`.",
)
define(
    "crash-with-a-resource",
    "04",
    "resource_crasher",
    crashes_without("dense-constant", ("tosa.pad",)),
    hints=[
        "Start from `cast` above, and change only its shapes.",
        "A constant with one element counts as a splat, whatever kind it is.",
    ],
    explanation="The fold asks whether the constant is a splat. One with a single element is, even if it is a "
    "resource.",
)
