"""The exercises of lesson 12."""

from dataclasses import replace
from random import Random
from typing import Any

import numpy as np

from irlab.analysis.profiler import profile
from irlab.banks import (
    Layout,
    Sweep,
    solve,
    sweep,
)
from irlab.course.compiler_judges import (
    parsed,
)
from irlab.course.exercise import Mistake, define
from irlab.course.judges import predicts, shown
from irlab.course.layout_judges import swizzle_for

TILE = Layout(32, 32)


def judge_kernel(answer: Any, random: Random) -> Mistake | None:
    module, data = parsed(answer), np.array(random.sample(range(10_000), 1024)).reshape(32, 32)
    result = profile(module, arguments={"in": data, "out": np.zeros_like(data)}, max_steps=100_000)
    if result.diagnostics:
        return Mistake("", "accesses that are in bounds", result.diagnostics[0].message)
    for row, column in np.argwhere(np.ma.filled(result.outputs["out"], -1) != data.T)[:1].tolist():
        return Mistake(f"%out[{row}, {column}]", f"%in[{column}, {row}]", "another value")
    lines = [" ".join(line.split()) for line in module.text().splitlines()]
    for kept in "memref.load %in[%row, %tx]", "gpu.barrier", "%out[%row, %tx]":
        if not any(kept in line for line in lines):
            return Mistake("", f"`{kept}` as it was", "a kernel without it")
    if result.ideal < 64:
        return Mistake("", "a transpose through shared memory", result.table())
    return None if result.wavefronts == result.ideal else Mistake("", "no conflict", result.table())


def judge_triple(answer: Any, _: Random) -> Mistake | None:
    if len(answer) != 3 or any(len(flips) != 3 or not set(flips) <= set(range(1, 16)) for flips in answer):
        return Mistake("", "three lists of three numbers from 1 to 15", shown(answer))
    tile, taken = Layout(1, 64), [[x ^ y ^ z for z in (0, c) for y in (0, b) for x in (0, a)] for a, b, c in answer]
    lanes = ([*(4 * unit for unit in units), *[None] * 24] for units in taken)
    found = solve(tile, [sweep(tile, each.__getitem__, 16, op="store") for each in lanes], padding=False)
    if found.wavefronts > found.ideal:
        return None
    k = next(unit for unit in range(1, 16) if found.layout.bank(0, 4 * unit) == 0)
    return Mistake("", "a conflict for every k", f"none for k = {k}, which is a unit of no access")


def patches() -> Sweep:
    return replace(sweep(TILE, "[lane / 8 + step % 8 * 4][lane % 8 + step / 8 * 8]", steps=32), name="4 x 8 patch")


define(
    "profile-by-hand",
    "12",
    "block_costs",
    predicts(
        lambda index: sweep(TILE, index, steps=32).wavefronts_in(TILE),
        ["[step][lane]", "[lane][step]", "[lane % 2][lane / 2]"],
    ),
    hints=[
        "Work out one execution by lesson 07's rule, then multiply by the 32 steps.",
        "In the last, lanes 0 and 1 take the same column of two rows.",
    ],
    explanation="A profile is the rule of lesson 07, added up over every warp and every turn of every loop.",
)
define(
    "fix-the-kernel",
    "12",
    "fixed_kernel",
    judge_kernel,
    hints=[
        "Lesson 07's cure needs only a change of type.",
        "The tile is the only `memref<32x32xf32, 3>`. Use `transpose.replace(...)` to make its rows 33 long.",
    ],
    explanation="The indices stay as they are, and only the stride changes. XOR does the same with no extra bytes, "
    "but needs new ops at each access.",
)

judge, draw = swizzle_for(
    TILE,
    lambda: [
        sweep(TILE, "row"),
        sweep(TILE, "column"),
        patches(),
    ],
)
define(
    "beat-the-compiler",
    "12",
    "new_column",
    judge,
    hints=[
        "Within a patch, the columns differ in their low three bits. So the row's two low bits must flip the column's "
        "two high ones.",
        "A column still needs all five bits of the row. Send the other three to the column's low three.",
        "That is `(row % 4 * 8) ^ (row // 4)`.",
    ],
    explanation="It takes two fields, so no single CuTe or Triton swizzle does it. The solver finds such layouts by "
    "itself.",
    draw=draw,
)
define(
    "defeat-the-solver",
    "12",
    "impossible",
    judge_triple,
    hints=[
        "Every access takes unit 0. Which other unit shares its banks?",
        "An access has a conflict if `k` is one of its eight units. Make every `k` belong to some access.",
        "Let all three have the flips 1 and 2. Their third flips must then reach 4, 8 and 12.",
    ],
    explanation="The three accesses cover all 15 choices of `k` between them. Two never can, which is why two always "
    "have a solution.",
)
