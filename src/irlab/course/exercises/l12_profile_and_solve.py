"""The exercises of lesson 12."""

from dataclasses import replace
from random import Random
from typing import Any

from irlab.banks import (
    Layout,
    Sweep,
    solve,
    sweep,
)
from irlab.course.drawings import banks
from irlab.course.drawings.parts import (
    Cell,
    Drawn,
    Table,
    failing_prediction,
    marked,
    mistake_note,
    picture,
    said,
    shaded,
)
from irlab.course.exercise import Mistake, define
from irlab.course.judges import predicts, shown
from irlab.course.kernel_judges import draw_kernel, judge_transpose
from irlab.course.layout_judges import swizzle_for

TILE = Layout(32, 32)


def units_of(flips: list[int]) -> list[int]:
    a, b, c = flips
    return [x ^ y ^ z for z in (0, c) for y in (0, b) for x in (0, a)]


def judge_triple(answer: Any, _: Random) -> Mistake | None:
    if len(answer) != 3 or any(len(flips) != 3 or not set(flips) <= set(range(1, 16)) for flips in answer):
        return Mistake("", "three lists of three numbers from 1 to 15", shown(answer))
    tile, taken = Layout(1, 64), map(units_of, answer)
    lanes = ([*(4 * unit for unit in units), *[None] * 24] for units in taken)
    found = solve(tile, [sweep(tile, each.__getitem__, 16, op="store") for each in lanes], padding=False)
    if found.wavefronts > found.ideal:
        return None
    k = next(unit for unit in range(1, 16) if found.layout.bank(0, 4 * unit) == 0)
    return Mistake("", "a conflict for every k", f"none for k = {k}, which is a unit of no access", case=k)


def draw_triple(answer: Any, mistake: Mistake | None) -> "Drawn | None":
    if not mistake or mistake.case is None:
        return None
    cells = []
    for flips in answer:
        row = [shaded("x") if unit in units_of(flips) else Cell() for unit in range(16)]
        row[mistake.case] = marked("")
        cells.append(row)
    names = [str(list(flips)) for flips in answer]
    note = f"With k = {mistake.case} nothing conflicts: unit 0 is paired with a unit that no access takes."
    return picture(mistake_note(note), Table("Which units does each access take?", names, range(16), cells, "unit"))


def draw_step(yours: object, index: str) -> Drawn:
    addresses = TILE.addresses_of(sweep(TILE, index, steps=32).elements[0]).tolist()
    return banks.access(f"For {index} you give {said(yours)}. This is the first of its 32 steps.", addresses, 4)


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
    draw=failing_prediction(draw_step),
)
define(
    "fix-the-kernel",
    "12",
    "fixed_kernel",
    judge_transpose,
    hints=[
        "Lesson 07's cure needs only a change of type.",
        "The tile is the only `memref<32x32xf32, 3>`. Use `transpose.replace(...)` to make its rows 33 long.",
    ],
    explanation="The indices stay as they are, and only the stride changes. XOR does the same with no extra bytes, "
    "but needs new ops at each access.",
    draw=draw_kernel,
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
    draw=draw_triple,
)
