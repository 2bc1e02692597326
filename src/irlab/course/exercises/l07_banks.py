"""The exercises of lesson 07."""

from collections.abc import Iterator
from random import Random
from typing import Any

from irlab.banks import (
    Layout,
    tile_access,
    wavefronts,
)
from irlab.course import drawings
from irlab.course.exercise import Mistake, define
from irlab.course.judges import agrees_with, predicts


def bank(address: int) -> int:
    return Layout(1, 2**20, element_bytes=1).bank(0, address)


def cost(addresses: list[int]) -> int:
    return wavefronts([*addresses, *[None] * (32 - len(addresses))], 4)


def warps(random: Random) -> Iterator[tuple[list[int]]]:
    yield from zip([[0], [0, 0], [0, 4], [0, 128], [4, 0, 132], [0, 128, 4, 132]])
    for lanes in [*range(2, 33), *[32] * 10]:
        step = random.choice([4, 8, 32])
        yield ([step * random.randrange(64) for _ in range(lanes)],)


def smallest_padding(columns: int) -> int:
    return next(
        padding for padding in range(33) if tile_access(Layout(32, columns, padding=padding), "column").wavefronts == 1
    )


define(
    "bank-of",
    "07",
    "bank",
    agrees_with(bank, lambda random: zip([*range(0, 264, 2), *random.sample(range(2**16), 40)])),
    hints=[
        "First find the word: how many whole words lie before the address?",
        "Dealing out to 32 banks is a remainder: `% 32`.",
    ],
    explanation="Divide by the word's 4 bytes, then take the remainder by the 32 banks. The pattern repeats every 128 "
    "bytes.",
    draw=drawings.answers_on_a_grid(
        "Which bank do you give each word?",
        range(3),
        range(32),
        lambda row, column: (128 * row + 4 * column,),
        bank,
        "memory in rows of 128 bytes",
    ),
)
define(
    "stride-costs",
    "07",
    "stride_costs",
    predicts(lambda stride: cost([4 * stride * lane for lane in range(32)]), [0, 5, 6, 8, 48]),
    hints=[
        "After how many lanes does the stride come back to bank 0?",
        "With a stride of 0, how many different words are asked for?",
    ],
    explanation="The cost is the greatest common divisor of the stride and 32. Stride 0 is the exception, since it is "
    "a broadcast.",
)
define(
    "count-wavefronts",
    "07",
    "cost",
    agrees_with(cost, warps),
    hints=[
        "Turn the addresses into a set of words, since a shared word counts once.",
        "Count the words in each bank, with `collections.Counter` or a loop, and take the largest count.",
    ],
    explanation="For accesses of up to 4 bytes, that is the hardware's whole rule: the longest queue of different "
    "words.",
    draw=drawings.failing_access(4),
)
define(
    "smallest-padding",
    "07",
    "smallest_padding",
    agrees_with(smallest_padding, lambda random: zip([*range(1, 9), 32, 33, *random.sample(range(34, 500), 12)])),
    hints=[
        "The stride of a column is `columns + padding`. Which strides cost 1?",
        "Some tiles need no padding at all.",
    ],
    explanation="Any odd stride reaches all 32 banks. So the folk rule of adding 1 is right for even rows, and does "
    "harm to odd ones.",
)


def judge_five(answer: Any, _: Random) -> Mistake | None:
    addresses = list(answer)
    if len(set(addresses)) != 32 or len(addresses) != 32 or None in addresses:
        return Mistake("", "32 different addresses", f"{len(set(addresses))} different ones among {len(addresses)}")
    return None if cost(addresses) == 5 else Mistake("", "5 wavefronts", str(cost(addresses)))


define(
    "exactly-five",
    "07",
    "five_wavefronts",
    judge_five,
    hints=[
        "No stride does it, since 5 does not divide 32. Build the list in two parts.",
        "Put five lanes in bank 0, 128 bytes apart. Give each other lane a bank of its own.",
    ],
    explanation="Only the longest queue counts. One unlucky bank holds up the whole warp, however idle the others are.",
    draw=lambda answer, _: drawings.access_picture(list(answer), 4),
)
