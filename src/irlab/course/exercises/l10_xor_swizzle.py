"""The exercises of lesson 10."""

from collections.abc import Iterator
from itertools import product
from random import Random

from irlab.banks import Layout, Sweep, from_cute, from_triton, sweep, to_cute, to_tma
from irlab.course.drawings import numbers
from irlab.course.drawings.parts import Drawn, failing_call, failing_prediction
from irlab.course.exercise import define
from irlab.course.judges import agrees_with, predicts
from irlab.course.judges.layouts import SwizzleTask

FLOATS = Layout(32, 32)
HALVES = Layout(32, 64, 2)
SHORT_ROWS = Layout(32, 32, 2)


def cute(offset: int, bits: int, base: int, shift: int) -> int:
    return from_cute(Layout(1, 2**14), bits, base, shift).offset(0, offset)


def cute_cases(random: Random) -> Iterator[tuple[int, int, int, int]]:
    for offset, base in product(range(8), [0, 1]):
        yield offset, 1, base, 1
    for bits, base, gap in product([1, 2, 3], [0, 1, 4], [0, 2]):
        shift = bits + gap
        ones = 2 ** (bits + 1) - 1  # for every bit that is read, and one more
        yield ones << (base + shift), bits, base, shift
    for _ in range(40):
        bits = random.randint(1, 3)
        offset = random.randrange(2**12)
        base = random.randint(0, 4)
        shift = bits + random.randint(0, 2)
        yield offset, bits, base, shift


def name_in(notation: str) -> object:
    layout = from_triton(SHORT_ROWS, 8, 2, 4)
    bits, base, shift = to_cute(layout)
    names = {"B": bits, "M": base, "S": shift, "TMA": to_tma(layout)}
    return names[notation]


def row_and_ldmatrix(tile: Layout) -> list[Sweep]:
    return [sweep(tile, "row", 16), sweep(tile, "ldmatrix")]


def draw_xor(yours: object, pair: tuple[int, int]) -> Drawn:
    a, b = pair
    return numbers.in_binary(f"{a} ^ {b}", {f"a: {a}": a, f"b: {b}": b}, yours, a ^ b, tells=False)


def draw_cute(yours: object, offset: int, bits: int, base: int, shift: int) -> Drawn:
    flipped = (2**bits - 1) << base
    inputs = {
        f"offset: {offset}": offset,
        "bits that are read": flipped << shift,
        "bits that they flip": flipped,
    }
    question = f"offset {offset} under Swizzle<{bits},{base},{shift}>"
    return numbers.in_binary(question, inputs, yours, cute(offset, bits, base, shift))


define(
    "xor-by-hand",
    "10",
    "flipped",
    predicts(lambda pair: pair[0] ^ pair[1], [(2, 1), (3, 1), (5, 6), (12, 12)]),
    hints=[
        "Write both numbers in binary, one above the other.",
        "Where the lower has a 1, flip the bit of the upper. Nothing is carried.",
    ],
    explanation="With no carry, no bit can disturb its neighbour. That is why XOR never leaves a "
    "row whose length is a power of two.",
    draw=failing_prediction(draw_xor),
)

task = SwizzleTask(FLOATS, lambda: [sweep(FLOATS, "row"), sweep(FLOATS, "column")])
define(
    "swizzle-a-column",
    "10",
    "new_column",
    task.judge,
    hints=[
        "In a row of 32 floats, the column is the bank. So one column must go to 32 different "
        "columns in the 32 rows.",
        "Use every bit of the row, just as in the 4 x 4 tile.",
    ],
    explanation="For a fixed row, `col ^ row` takes every value once, and likewise for a fixed "
    "column. `(col + row) % 32` works too.",
    draw=task.draw,
)

task = SwizzleTask(HALVES, lambda: row_and_ldmatrix(HALVES))
define(
    "swizzle-for-ldmatrix",
    "10",
    "new_column_of_halves",
    task.judge,
    hints=[
        "Eight elements must stay together, so leave the column's low three bits alone.",
        "A row has 8 such units, and a matrix has 8 rows. Flip the unit's number by `row % 8`.",
    ],
    explanation="It is `col ^ row` again, on 16-byte units in place of elements: vec = 8, perPhase "
    "= 1, maxPhase = 8.",
    draw=task.draw,
)

task = SwizzleTask(SHORT_ROWS, lambda: row_and_ldmatrix(SHORT_ROWS))
define(
    "swizzle-short-rows",
    "10",
    "new_column_of_short_rows",
    task.judge,
    hints=[
        "Rows 0 and 1 already start in different halves of the banks. Rows 0 and 2 collide.",
        "So let two rows share an order: flip by `row // 2`. A row has only 4 units.",
    ],
    explanation="The row's lowest bit is already a bit of the bank. The next two do the flipping: "
    "vec = 8, perPhase = 2, maxPhase = 4.",
    draw=task.draw,
)
define(
    "cute-swizzle",
    "10",
    "cute_swizzle",
    agrees_with(cute, cute_cases),
    hints=[
        "The mask of the flipped bits is `(2**B - 1) << M`.",
        "Shift the offset right by `S`, keep the mask's bits, and XOR that into the offset.",
    ],
    explanation="One shift, one AND and one XOR. The bits that are read are never changed, so "
    "doing it twice undoes it.",
    draw=failing_call(draw_cute),
)
define(
    "name-the-swizzle",
    "10",
    "names",
    predicts(name_in, ["B", "M", "S", "TMA"]),
    hints=[
        "B counts the bits that flip, and M the low bits that stay.",
        "The row starts at bit 5 of the offset, so `row // 2` starts at bit 6. S is the distance "
        "from there down to bit M.",
    ],
    explanation="`Swizzle<2,3,3>`. TMA names a mode by the bytes in the row, here 64.",
)
