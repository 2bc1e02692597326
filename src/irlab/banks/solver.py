"""The best layout for a tile's accesses, beside the usual ones, and how good it is known to be."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from irlab.banks.accesses import Sweep, TileAccess, aligned
from irlab.banks.architectures import WORD_BYTES, AccessError
from irlab.banks.formulas import Formula, divide_up, log2, lowest_bit, steps_of
from irlab.banks.lane_groups import LaneGroups
from irlab.banks.layouts import Layout
from irlab.banks.notations import simplest
from irlab.banks.search import MOST_GROUPS, Matrix, best_matrix, best_swizzles, cost_of
from irlab.banks.swizzles import BitSwizzle, LayoutError, Swizzle
from irlab.words import counted

MOST_BLAMED = 6  # accesses among which the smallest impossible set is looked for
ROWS_PER_PHASE = (1, 2, 4, 8, 16, 32)  # what is tried for a Swizzle's `per_phase`
NEEDS_PADDING = "without padding, the rows are misaligned"


@dataclass(frozen=True)
class Candidate:
    """One line of a solution's ranking: the best layout of one kind."""

    name: str
    layout: Layout | None  # None if there is no such layout, and then `note` says why
    wavefronts: int | None
    note: str = ""

    def __str__(self) -> str:
        if not self.layout:
            return f"{self.name:<16}none: {self.note}"
        figures = f"{self.wavefronts:>10}{self.layout.size_bytes:>9}"
        return f"{self.name:<16}{figures}  {self.layout.c_expression()}"


@dataclass(frozen=True, repr=False)
class Solution:
    """The layout that `solve` chose, and how it compares with the others."""

    layout: Layout
    wavefronts: int
    ideal: int
    proved: bool  # that no XOR layout is better
    reason: str  # why it is optimal, or that it may not be; and why it has conflicts, if it does
    ranking: list[Candidate]  # the best first

    def __repr__(self) -> str:
        heading = f"{'layout':<16}{'wavefronts':>10}{'bytes':>9}  offset of [row, col]"
        return "\n".join([heading, *map(str, self.ranking), self.reason])


def solve(
    tile: Layout,
    accesses: Iterable[Sweep | TileAccess],
    *,
    padding: bool = True,
    most_bytes: float = math.inf,
) -> Solution:
    """The layout with the fewest wavefronts, then the fewest bytes, then the shortest expression.

    Padding is tried unless `padding` is false, and may grow the tile to `most_bytes`. Where the
    rows' length misaligns a wide access, only padded layouts are possible.

    >>> from irlab.banks import sweep
    >>> tile = Layout(32, 32)
    >>> solve(tile, [sweep(tile, "row", op="store"), sweep(tile, "column")]).layout.c_expression()
    'row * 32 + (col ^ (row % 32))'
    """
    problem = _Problem(tile, accesses, most_bytes)
    if problem.base.padding:
        problem.require_room(padding)
        plain = _no_layout("row-major", problem.misalignment)
        xor = _no_layout("best XOR", NEEDS_PADDING)
        is_proved = False
    else:
        plain = problem.rated("row-major", problem.plain)
        xor, is_proved = problem.best_xor(problem.plain)

    ranking = [plain, xor, problem.like_mlir()]
    if padding:
        padded = problem.best_padding()
        ranking.append(padded)
        fewest = min(each.wavefronts for each in ranking if each.wavefronts is not None)
        if fewest > problem.floor:
            ranking += problem.padded_xor(to_beat=min(xor, padded, key=_rank))
    ranking.sort(key=_rank)

    best = ranking[0]
    assert best.layout and best.wavefronts is not None
    if best.wavefronts <= problem.floor:
        is_proved = True
    reason = " ".join([problem.reason(best, xor, is_proved), *problem.notes()])
    return Solution(best.layout, best.wavefronts, problem.ideal, is_proved, reason, ranking)


def instructions(layout: Layout) -> int:
    """How many ops it takes to find an element's place."""
    row, column = layout.position(Formula("row"), Formula("col"))
    return sum(isinstance(step, Formula) for step in steps_of(row, column))


def _no_layout(name: str, why: str) -> Candidate:
    return Candidate(name, None, None, why)


def _overhead(layout: Layout) -> tuple[int, int, int]:
    """What decides between layouts of equal wavefronts: bytes, ops, and how far a swizzle moves."""
    reach = 0
    if layout.swizzle:
        reach = (layout.swizzle.span - 1) // layout.swizzle.run
    return layout.size_bytes, instructions(layout), reach


def _rank(candidate: Candidate) -> tuple[float, ...]:
    """A sort key that puts the best candidate first."""
    if not candidate.layout or candidate.wavefronts is None:
        return (math.inf,)
    return (candidate.wavefronts, *_overhead(candidate.layout))


def _checked_sweeps(tile: Layout, accesses: Iterable[Sweep | TileAccess]) -> list[Sweep]:
    """The accesses as sweeps. There must be one at least, and all of this tile on one GPU."""
    sweeps = []
    for access in accesses:
        sweep = access.as_sweep() if isinstance(access, TileAccess) else access
        sweeps.append(sweep.distinct())
    if not sweeps:
        raise AccessError("the solver needs at least one access")
    for sweep in sweeps:
        if sweep.tile != tile:
            size = f"{tile.rows} x {tile.columns}"
            raise AccessError(f"the {sweep.name} is of another tile than this {size} one")
    if len({sweep.arch for sweep in sweeps}) > 1:
        raise AccessError("the accesses are for different GPUs")
    return sweeps


class _Problem:
    """A tile and its accesses: finds the best layout of each kind, and explains the winner."""

    def __init__(
        self, tile: Layout, accesses: Iterable[Sweep | TileAccess], most_bytes: float
    ) -> None:
        self.most_bytes = most_bytes
        self.plain = Layout(tile.rows, tile.columns, tile.element_bytes).within_limit()
        self.sweeps = _checked_sweeps(self.plain, accesses)
        self.widest = max(sweep.bytes_per_lane for sweep in self.sweeps)
        self.unit_bytes = max(self.widest, WORD_BYTES)
        self.base = aligned(self.plain, self.sweeps)  # padded only if the accesses need that
        self.groups = self.groups_in(self.base)
        self.line_bytes = self.unit_bytes << self.groups.slot_bits  # a word in every bank
        self.ideal = int(self.groups.weights.sum())
        self.floor = self.groups.floor

    @property
    def misalignment(self) -> str:
        """Why row-major is impossible, for a tile that needs padding."""
        culprit = next(sweep for sweep in self.sweeps if not sweep.is_aligned_in(self.plain))
        return (
            f"rows of {self.plain.row_bytes} bytes misalign the {culprit.name}, "
            f"whose addresses must be multiples of {culprit.bytes_per_lane}"
        )

    def require_room(self, may_pad: bool) -> None:
        """For a tile that needs padding: raises AccessError if it cannot have that."""
        cure = f"{self.misalignment}. Rows padded to {self.base.pitch} elements would do"
        if not may_pad:
            raise AccessError(f"{cure}, but padding is ruled out")
        if self.base.size_bytes > self.most_bytes:
            raise AccessError(f"{cure}, but need more than {self.most_bytes} bytes")

    def groups_in(self, layout: Layout) -> LaneGroups:
        accesses = [(sweep.warps_in(layout), sweep.counts) for sweep in self.sweeps]
        return LaneGroups.of(accesses, self.unit_bytes)

    def wavefronts_in(self, layout: Layout) -> int:
        return sum(sweep.wavefronts_in(layout) for sweep in self.sweeps)

    def rated(self, name: str, layout: Layout) -> Candidate:
        return Candidate(name, layout, self.wavefronts_in(layout))

    def like_mlir(self) -> Candidate:
        name = "MLIR's swizzle"
        if self.plain.rows == 1:
            return _no_layout(name, "it needs rows")
        if self.base.padding:
            return _no_layout(name, NEEDS_PADDING)
        try:
            return self.rated(name, self.plain.swizzled_like_mlir())
        except LayoutError as reason:
            return _no_layout(name, str(reason))

    def paddings(self) -> Iterator[Layout]:
        """The tile with ever more padding, in steps of the widest access, which stays aligned."""
        tile = self.plain
        pad_every = None
        if tile.rows == 1:  # a buffer of one row is padded after every line
            pad_every = self.line_bytes // tile.element_bytes
        least_bytes = self.widest
        if self.base.padding:
            least_bytes = self.base.padding * tile.element_bytes
        limit_bytes = max(self.line_bytes, 2 * self.widest)
        for extra_bytes in range(least_bytes, limit_bytes, self.widest):
            yield replace(tile, padding=extra_bytes // tile.element_bytes, pad_every=pad_every)

    def best_padding(self) -> Candidate:
        name = "best padding"
        best = _no_layout(name, f"there is no room within {self.most_bytes} bytes")
        for padded in self.paddings():
            if padded.size_bytes > self.most_bytes:
                break
            best = min(best, self.rated(name, padded), key=_rank)
            if best.wavefronts == self.ideal:
                break
        if self.base.padding or best.wavefronts is None:
            return best
        if best.wavefronts >= self.wavefronts_in(self.plain):
            return _no_layout(name, "no padding helps")
        return best

    def unit_bits(self, layout: Layout) -> int:
        """How many bits it takes to number the layout's units."""
        units = divide_up(layout.size_bytes, self.unit_bytes)
        return (units - 1).bit_length()

    def movable_bits(self, layout: Layout) -> int:
        """How many low bits of a unit's number can be flipped, with no unit leaving the tile."""
        units, spare_bytes = divmod(layout.size_bytes, self.unit_bytes)
        if spare_bytes:
            return 0
        return lowest_bit(units).bit_length() - 1

    def swizzled_by(self, matrix: Matrix, base: Layout) -> Layout:
        bits_within_unit = (self.unit_bytes // base.element_bytes).bit_length() - 1
        swizzle = BitSwizzle.of_matrix(matrix, bits_within_unit)
        return simplest(replace(base, swizzle=swizzle if swizzle.terms else None))

    def best_xor(self, base: Layout, name: str = "best XOR") -> tuple[Candidate, bool]:
        """The best XOR swizzle of `base`, and whether it is proved that none is better."""
        groups = self.groups_in(base) if base.padding else self.groups
        matrices, is_proved = best_swizzles(groups, self.unit_bits(base), self.movable_bits(base))
        equally_fast = [self.swizzled_by(matrix, base) for matrix in matrices]
        layouts = [min(equally_fast, key=_overhead)]

        # If the pitch is no power of two, the row's bits are not among the offset's. The search
        # never saw them, but Triton's form reads them.
        if base.rows > 1 and log2(base.pitch) is None:
            is_proved = False
            layouts += self.triton_swizzles(base)
        candidates = [self.rated(name, layout) for layout in layouts]
        return min(candidates, key=_rank), is_proved

    def triton_swizzles(self, base: Layout) -> Iterator[Layout]:
        """`base` under each swizzle of Triton's form that spreads a column as far as it can."""
        vec = self.unit_bytes // base.element_bytes
        block_bytes = min(lowest_bit(base.row_bytes), self.line_bytes)
        max_phase = block_bytes // self.unit_bytes
        if max_phase <= 1:
            return
        for per_phase in ROWS_PER_PHASE:
            if per_phase < base.rows:
                yield replace(base, swizzle=Swizzle(vec, per_phase, max_phase))

    def padded_xor(self, to_beat: Candidate) -> list[Candidate]:
        """The layout that both pads and swizzles, if it beats `to_beat`.

        XOR has more bits to work with once each row fills whole lines, or an even share of one.
        """
        tile = self.plain
        next_power_of_two = 1 << (tile.row_bytes - 1).bit_length()
        multiple = min(self.line_bytes, next_power_of_two)
        extra_bytes = divide_up(tile.row_bytes, multiple) * multiple - tile.row_bytes
        padded = tile.padded(extra_bytes // tile.element_bytes)
        if not extra_bytes or padded.size_bytes > self.most_bytes:
            return []
        bytes_past_base = (padded.padding - self.base.padding) * tile.element_bytes
        if tile.rows > 1 and bytes_past_base % self.widest:
            return []  # the rows would be misaligned
        found, _ = self.best_xor(padded, "padded and XOR")
        return [found] if _rank(found) < _rank(to_beat) else []

    def reason(self, best: Candidate, xor: Candidate, is_proved: bool) -> str:
        """How good the best candidate is known to be, and why it has conflicts if it does."""
        if best.wavefronts == self.ideal:
            ideal = counted(self.ideal, "wavefront")
            return f"Proved optimal: {ideal} is one for each lane group, with no conflict."
        if best.wavefronts == self.floor:
            verdict = "Proved optimal"
        elif not is_proved:
            verdict = "The best found, not proved optimal"
        elif best.wavefronts == xor.wavefronts:
            verdict = "Proved optimal among XOR layouts"
        else:
            verdict = "Proved better than every unpadded XOR layout"
        figures = f"{best.wavefronts} wavefronts, against an ideal of {self.ideal}"
        return f"{verdict}: {figures}. {self.obstacle(is_proved)}"

    def obstacle(self, is_proved: bool) -> str:
        """A sentence on what stands in the way of a conflict-free layout."""
        keeps_units = f"keeps {self.unit_bytes}-byte units whole"
        if self.floor > self.ideal:
            worst_group = self.groups.floors.argmax()
            narrow = self.sweeps[self.groups.access[worst_group]]
            share = max(narrow.bytes_per_lane, WORD_BYTES) / self.unit_bytes
            return (
                f"No layout that {keeps_units} is conflict-free: "
                f"lanes of the {narrow.name} want the same place in their units, "
                f"and that place lies in only {share:.0%} of the banks."
            )
        culprits = self.culprits() if is_proved else []
        if not culprits:
            return "A conflict-free layout may exist."
        names = " and the ".join(self.sweeps[number].name for number in culprits)
        if len(culprits) > 1:
            names += " together"
        return f"No XOR layout that {keeps_units} is conflict-free for the {names}."

    def culprits(self) -> list[int]:
        """The numbers of accesses that no XOR layout serves together.

        An access is left out whenever the others are impossible without it too.
        """
        access_of_group = self.groups.access
        suspects = sorted(set(access_of_group.tolist()))
        if not 1 < len(suspects) <= MOST_BLAMED or len(self.groups) > MOST_GROUPS:
            return suspects
        blamed = suspects.copy()
        for suspect in suspects:
            others = self.groups[np.isin(access_of_group, blamed) & (access_of_group != suspect)]
            if len(others):
                matrix, is_proved = best_matrix(others, self.unit_bits(self.plain))
                if is_proved and cost_of(matrix, others) > others.floor:
                    blamed.remove(suspect)
        return blamed

    def notes(self) -> Iterator[str]:
        """Sentences on what the solution takes for granted."""
        if self.base.padding:
            least = f"to {self.base.pitch} elements at least"
            yield f"The rows must be padded, {least}: {self.misalignment}."
        for sweep in self.sweeps:
            if sweep.note:
                yield f"The {sweep.name}: {sweep.note}"
        if any(sweep.op == "cp.async" for sweep in self.sweeps):
            yield "For an async copy, the count is a lower bound."
