"""Finding the XOR swizzle with the fewest wavefronts, and among those the shortest.

An XOR swizzle is a matrix over GF(2). For conflicts only its *slot matrix* matters: column j is the slot of the unit
whose number has only bit j, and any other unit's slot is the XOR of its bits' columns.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from irlab.banks.cost import Ints
from irlab.banks.gf2 import Basis, intersection, matrix_sending, unit_vectors
from irlab.banks.lane_groups import LaneGroups

Matrix = list[int]
Choices = Callable[[Matrix], list[int]]  # from the columns so far to the candidates for the next

MOST_GROUPS = 128  # of an irregular access, the search looks at only the most frequent
WORK = 20_000_000  # addresses that one search may place: a few tenths of a second, and the same on every machine
WORK_PER_STEP = 4_000


@dataclass
class Budget:
    left: int = WORK


def apply(matrix: Sequence[int], vectors: Ints) -> Ints:
    total = np.zeros_like(vectors)
    for bit, column in enumerate(matrix):
        total ^= (vectors >> bit & 1) * column
    return total


def cost_of(matrix: Matrix, groups: LaneGroups) -> int:
    return int(groups.cost(apply(matrix, groups.outer)))


def branch_and_bound(
    groups: LaneGroups, bits: int, choices: Choices, to_beat: int, good_enough: int, budget: Budget
) -> Matrix | None:
    """The cheapest matrix that costs less than `to_beat`, chosen column by column.

    Addresses that differ only in the bits chosen so far already have their conflicts, and later columns cannot undo
    them. So that partial cost is a lower bound, and a branch that reaches `to_beat` is dropped.
    """
    best: Matrix | None = None

    def extend(matrix: Matrix, slots: Ints) -> None:
        nonlocal best, to_beat
        bit, candidates = len(matrix), choices(matrix)
        tried = slots ^ (groups.outer >> bit & 1) * np.array(candidates)[:, None, None]
        bounds = groups.cost(tried, apart=groups.outer >> bit + 1).tolist()
        budget.left -= tried.size + WORK_PER_STEP
        for turn, choice in enumerate(sorted(range(len(candidates)), key=bounds.__getitem__)):
            if bounds[choice] >= to_beat or to_beat <= good_enough or (turn and budget.left <= 0):
                return
            if bit + 1 == bits:
                best, to_beat = [*matrix, candidates[choice]], bounds[choice]
            else:
                extend([*matrix, candidates[choice]], tried[choice])

    extend([], np.zeros_like(groups.outer))
    return best


def serving_both(first: Basis, second: Basis, bits: int, slot_bits: int) -> Matrix:
    """A slot matrix that is one-to-one on both spans, so that neither access has a conflict.

    What the spans share gets slots of its own. What each adds to that gets the remaining slots, the same ones for
    both: the two accesses are never served together.
    """
    first, second = Basis(first.vectors), Basis(second.vectors)
    for span in first, second:
        span.extend(unit_vectors(bits), up_to=slot_bits)
    whole = intersection(first, second)
    shared, slots = len(whole), unit_vectors(slot_bits)
    whole.extend([*first.vectors, *second.vectors])
    unused = whole.extend(unit_vectors(bits))
    return matrix_sending(whole, [*slots, *slots[shared:], *[0] * len(unused)])


def best_matrix(groups: LaneGroups, bits: int) -> tuple[Matrix, bool]:
    """The best slot matrix of all, and whether the search was finished, which proves it so."""
    slot_bits = groups.slot_bits
    starts = [[*unit_vectors(slot_bits), *[0] * (bits - slot_bits)]]
    by_access: dict[int, Basis] = {}
    for access, span in zip(groups.access.tolist(), groups.spans, strict=True):
        by_access.setdefault(access, Basis()).extend(span.vectors, up_to=slot_bits)
    spans = list(by_access.values())[:4]
    starts += [serving_both(*pair, bits, slot_bits) for pair in combinations(spans * (1 + (len(spans) == 1)), 2)]
    start = min(starts, key=lambda matrix: cost_of(matrix, groups))
    if cost_of(start, groups) == groups.floor:
        return start, True

    # In a basis made of the groups' own differences, each group is settled early, and unused bits drop out.
    basis = Basis(vector for span in groups.spans for vector in span.vectors)
    used = len(basis)
    unused = len(basis.extend(unit_vectors(bits)))
    coordinates = apply([basis.coordinates(unit) for unit in unit_vectors(bits)], groups.outer)
    # Addresses with different `inner` never meet, and the others agree in the coordinates that are cut off.
    searched = replace(groups, outer=coordinates % 2**used)
    rank = min(used, slot_bits)

    def choices(matrix: Matrix) -> list[int]:
        """Renaming the slots changes nothing, so a column is either the next new slot bit or a sum of the old."""
        old = max(matrix, default=0).bit_length()
        return [1 << old] * (old < rank) + list(range(1 << old)) * (used - len(matrix) > rank - old)

    budget = Budget()
    found = branch_and_bound(searched, used, choices, cost_of(start, groups), groups.floor, budget)
    if found:
        start = matrix_sending(basis, [*found, *unit_vectors(slot_bits)[rank:], *[0] * unused][:bits])
    same_banks = bool((groups.slots == groups.slots[0]).all())  # or renaming the slots does change something
    return start, (budget.left > 0 and same_banks) or cost_of(start, groups) == groups.floor


def completed(slot_matrix: Matrix, slot_bits: int) -> Matrix:
    """A whole, one-to-one matrix with the same conflicts, and as close to the identity as that allows."""
    bits, independent = len(slot_matrix), Basis()
    pivots = [bit for bit in range(bits) if independent.extend([slot_matrix[bit]])]
    # A low bit that does not move the slot by itself trades places with a high one that does.
    idle = [bit for bit in range(slot_bits) if bit not in pivots]
    traded = dict(zip((bit for bit in pivots if bit >= slot_bits), idle, strict=True))
    renamed = matrix_sending(independent, [1 << traded.get(bit, bit) for bit in pivots])
    high = {bit: 1 << bit for bit in range(slot_bits, bits) if bit not in traded}
    high |= {low: 1 << bit for bit, low in traded.items()}
    return [int(slot) | high.get(bit, 0) for bit, slot in enumerate(apply(renamed, np.array(slot_matrix)))]


def with_shifts(
    groups: LaneGroups, bits: int, shifts: Sequence[int], targets: int, to_beat: int, good_enough: int, budget: Budget
) -> Matrix | None:
    """The best whole matrix in which the lowest `targets` bits are flipped by bits at these distances above."""

    def choices(matrix: Matrix) -> list[int]:
        bit, columns = len(matrix), [1 << len(matrix)]
        for shift in shifts:
            if 0 <= bit - shift < targets:
                columns += [column ^ 1 << bit - shift for column in columns]
        return sorted(columns, key=int.bit_count)

    return branch_and_bound(groups, bits, choices, to_beat, good_enough, budget)


def one_field(bits: int, targets: int) -> Iterator[Matrix]:
    """Every swizzle that CuTe can write: one field of low bits is flipped by a field above it."""
    for width in range(1, targets + 1):
        for base in range(targets - width + 1):
            for shift in range(width, bits - base - width + 1):
                yield [unit | unit >> shift & 2**width - 1 << base for unit in unit_vectors(bits)]


def best_swizzles(groups: LaneGroups, bits: int, movable: int) -> tuple[list[Matrix], bool]:
    """Whole matrices that are equally good and have equally few shifts, and whether it is proved that none is better.

    Only the lowest `movable` bits may change, or a unit would leave a tile whose size is no power of two.
    """
    is_whole, groups = len(groups) <= MOST_GROUPS, groups[:MOST_GROUPS]
    targets, identity = min(groups.slot_bits, movable), unit_vectors(bits)
    if bits <= groups.slot_bits or not len(groups):
        return [identity], True

    simple = [identity, *one_field(bits, targets)]
    columns, picked = np.array(simple), groups.outer[..., None] >> np.arange(bits) & 1
    costs = [int(groups.cost(np.bitwise_xor.reduce(picked * matrix, axis=-1))) for matrix in columns]
    found, cost = [matrix for matrix, its in zip(simple, costs, strict=True) if its == min(costs)], min(costs)
    if cost == groups.floor:
        return found, is_whole

    slot_matrix, is_proved = best_matrix(groups, bits)
    least, witness = cost_of(slot_matrix, groups), completed(slot_matrix, groups.slot_bits)
    if least < cost:
        fits = all(column ^ unit < 2**movable for column, unit in zip(witness, identity, strict=True))
        fallback = witness if fits else with_shifts(groups, bits, range(1, bits), targets, cost, least, Budget())
        if fallback:
            cost = cost_of(fallback, groups)
            found = [_shortest(groups, fallback, targets, cost)]
    return found, is_whole and is_proved and cost == least


def _shortest(groups: LaneGroups, matrix: Matrix, targets: int, cost: int) -> Matrix:
    """A matrix that is as good, with as few different shifts as can be found: each one is three more instructions."""
    bits, budget = len(matrix), Budget(WORK // 2)
    has = {
        source - target
        for source, column in enumerate(matrix)
        for target in range(bits)
        if (column ^ 1 << source) >> target & 1
    }
    for count in range(1, len(has)):
        for shifts in combinations(reversed(range(1, bits)), count):
            if budget.left <= 0:
                return matrix
            if shorter := with_shifts(groups, bits, shifts, targets, cost + 1, cost, budget):
                return shorter
    return matrix
