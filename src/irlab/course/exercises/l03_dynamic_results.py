"""The exercises of lesson 03."""

from collections.abc import Iterator
from itertools import product
from random import Random

from irlab import passes
from irlab.course.compiler_judges import (
    crashes_without,
    folds,
    on_splats,
)
from irlab.course.exercise import define
from irlab.course.judges import predicts

RESULTS = {"tensor<{}xi32>": True, "tensor<?xi32>": False, "tensor<*xi32>": False}


def splat_programs(op: str, random: Random) -> Iterator[tuple[str, bool]]:
    for (result, is_static), (a, b) in product(
        RESULTS.items(), [(6, 2), (-7, 2), (random.randint(-99, 99), random.randint(2, 9))]
    ):
        size = random.randint(1, 9)
        yield on_splats(op, a, b, f"tensor<{size}xi32>", result.format(size)), is_static
    yield on_splats(op, 9, 4, "tensor<2x3xi32>", "tensor<2x?xi32>"), False
    yield on_splats(op, [8, 6], 2, "tensor<2xi32>", "tensor<2xi32>"), False


def divisions(random: Random) -> Iterator[tuple[str, bool]]:
    yield from splat_programs("tosa.intdiv", random)
    yield on_splats("tosa.intdiv", 6, 0, "tensor<2xi32>", "tensor<2xi32>"), False


define(
    "which-results-fold",
    "03",
    "result_folds",
    predicts(
        lambda result: bool(passes.canonicalize(on_splats("tosa.intdiv", 6, 2, "tensor<2x3xi32>", result)).applied),
        ["tensor<2x3xi32>", "tensor<2x?xi32>", "tensor<*xi32>"],
    ),
    hints=[
        "The new constant must have exactly the op's result type.",
        "How many elements would `dense<3>` of each type have?",
    ],
    explanation="One `?` is enough to leave the count of elements unknown, and an unranked type knows even less.",
)
define(
    "guard-the-divide",
    "03",
    "divide_fixed",
    folds(divisions),
    hints=[
        "The crash is in `splat`. What does it need of `op.type`?",
        "Lesson 01 had the question: `has_static_shape`. Yield a `Guard` with it.",
    ],
    explanation="That line is the fix of #212073. Looking for a `?` among the sizes would not do, since an unranked "
    "type has no sizes.",
)
define(
    "fold-the-difference",
    "03",
    "subtract_splats",
    folds(lambda random: splat_programs("tosa.sub", random)),
    hints=[
        "Start from `divide_fixed`. Which of its guards does a subtraction still need?",
        "Guard that both are splats and that the result is static. Then return `splat(op.type, a.value - b.value)`.",
    ],
    explanation="Any fold that makes a constant needs the same guard. The `splat` function does the wrapping around.",
)
define(
    "crash-another-op",
    "03",
    "crasher",
    crashes_without("static-result", ("tosa.intdiv", "tosa.mul", "tosa.sub", "tosa.add")),
    hints=[
        "Take `dynamic` from above, and change the op's name.",
        "The result then has to be a `tensor<?xi1>`, in all three places.",
    ],
    explanation="A bug is rarely alone. When you mend one, look for every place that makes the same assumption.",
)
