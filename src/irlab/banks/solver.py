"""The best layout for a tile's accesses, beside the usual ones, with what is known of how good it is."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from irlab.banks.accesses import Sweep, TileAccess, aligned
from irlab.banks.architectures import WORD_BYTES, AccessError
from irlab.banks.cost import Warps
from irlab.banks.formulas import Formula, log2, steps_of
from irlab.banks.lane_groups import LaneGroups
from irlab.banks.layouts import Layout
from irlab.banks.notations import simplest
from irlab.banks.search import MOST_GROUPS, best_matrix, best_swizzles, cost_of
from irlab.banks.swizzles import BitSwizzle, LayoutError, Swizzle
from irlab.words import counted

MOST_BLAMED = 6  # accesses among which the smallest impossible set is looked for


@dataclass(frozen=True)
class Candidate:
    name: str
    layout: Layout | None  # None if there is no such layout, and then `note` says why
    wavefronts: int | None
    note: str = ""

    def __str__(self) -> str:
        if not self.layout:
            return f"{self.name:<16}none: {self.note}"
        return f"{self.name:<16}{self.wavefronts:>10}{self.layout.size_bytes:>9}  {self.layout.c_expression()}"


@dataclass(frozen=True, repr=False)
class Solution:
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
    tile: Layout, accesses: Iterable[Sweep | TileAccess], *, padding: bool = True, most_bytes: float = math.inf
) -> Solution:
    """The layout with the fewest wavefronts, then the fewest bytes, then the shortest expression.

    Padding is tried unless `padding` is false, and may grow the tile to `most_bytes`. Where the rows' length
    misaligns a wide access, only padded layouts are possible.

    >>> from irlab.banks import sweep
    >>> tile = Layout(32, 32)
    >>> solve(tile, [sweep(tile, "row", op="store"), sweep(tile, "column")]).layout.c_expression()
    'row * 32 + (col ^ (row % 32))'
    """
    problem = _Problem(tile, accesses, most_bytes)
    if problem.base.padding:
        problem.require_room(padding)
        plain = Candidate("row-major", None, None, problem.misalignment)
        xor, is_proved = Candidate("best XOR", None, None, "without padding, the rows are misaligned"), False
    else:
        plain = problem.rated("row-major", problem.plain)
        xor, is_proved = problem.best_xor(problem.plain)
    ranking = [plain, xor, problem.like_mlir()]
    if padding:
        ranking.append(problem.best_padding())
        if min(each.wavefronts for each in ranking if each.wavefronts is not None) > problem.floor:
            ranking += problem.padded_xor(to_beat=min(xor, ranking[-1], key=_rank))
    ranking.sort(key=_rank)

    best = ranking[0]
    assert best.layout and best.wavefronts is not None
    is_proved = best.wavefronts <= problem.floor or is_proved
    reason = " ".join([problem.reason(best, xor, is_proved), *problem.notes()])
    return Solution(best.layout, best.wavefronts, problem.ideal, is_proved, reason, ranking)


def instructions(layout: Layout) -> int:
    """How many ops it takes to find an element's place."""
    return sum(isinstance(step, Formula) for step in steps_of(*layout.position(Formula("row"), Formula("col"))))


def _rank(candidate: Candidate) -> tuple[float, ...]:
    layout = candidate.layout
    if not layout or candidate.wavefronts is None:
        return (np.inf,)
    flipped = (layout.swizzle.span - 1) // layout.swizzle.run if layout.swizzle else 0
    return candidate.wavefronts, layout.size_bytes, instructions(layout), flipped


class _Problem:
    def __init__(self, tile: Layout, accesses: Iterable[Sweep | TileAccess], most_bytes: float) -> None:
        self.most_bytes = most_bytes
        self.plain = Layout(tile.rows, tile.columns, tile.element_bytes).within_limit()
        self.sweeps = [(each.as_sweep() if isinstance(each, TileAccess) else each).distinct() for each in accesses]
        if not self.sweeps:
            raise AccessError("the solver needs at least one access")
        for each in self.sweeps:
            if each.tile != self.plain:
                raise AccessError(f"the {each.name} is of another tile than this {tile.rows} x {tile.columns} one")
        if len({each.arch for each in self.sweeps}) > 1:
            raise AccessError("the accesses are for different GPUs")
        self.widest = max(each.bytes_per_lane for each in self.sweeps)
        self.unit_bytes = max(self.widest, WORD_BYTES)
        self.base = aligned(self.plain, self.sweeps)
        self.groups = self.groups_in(self.base)
        self.line_bytes = self.unit_bytes << self.groups.slot_bits
        self.ideal, self.floor = int(self.groups.weights.sum()), self.groups.floor

    @property
    def misalignment(self) -> str:
        """Why row-major is impossible, for a tile that needs padding."""
        culprit = next(each for each in self.sweeps if not each.is_aligned_in(self.plain))
        return (
            f"rows of {self.plain.row_bytes} bytes misalign the {culprit.name}, "
            f"whose addresses must be multiples of {culprit.bytes_per_lane}"
        )

    def require_room(self, may_pad: bool) -> None:
        cure = f"{self.misalignment}. Rows padded to {self.base.pitch} elements would do"
        if not may_pad:
            raise AccessError(f"{cure}, but padding is ruled out")
        if self.base.size_bytes > self.most_bytes:
            raise AccessError(f"{cure}, but need more than {self.most_bytes} bytes")

    def notes(self) -> Iterator[str]:
        if self.base.padding:
            yield f"The rows must be padded, to {self.base.pitch} elements at least: {self.misalignment}."
        for each in self.sweeps:
            if each.note:
                yield f"The {each.name}: {each.note}"
        if any(each.op == "cp.async" for each in self.sweeps):
            yield "For an async copy, the count is a lower bound."

    def groups_in(self, layout: Layout) -> LaneGroups:
        warps: Sequence[Warps] = [each.warps_in(layout) for each in self.sweeps]
        return LaneGroups.of([(w, each.counts) for w, each in zip(warps, self.sweeps, strict=True)], self.unit_bytes)

    def rated(self, name: str, layout: Layout) -> Candidate:
        return Candidate(name, layout, sum(each.wavefronts_in(layout) for each in self.sweeps))

    def like_mlir(self) -> Candidate:
        try:
            if self.plain.rows == 1:
                raise LayoutError("it needs rows")
            if self.base.padding:
                raise LayoutError("without padding, the rows are misaligned")
            return self.rated("MLIR's swizzle", self.plain.swizzled_like_mlir())
        except LayoutError as reason:
            return Candidate("MLIR's swizzle", None, None, str(reason))

    def best_padding(self) -> Candidate:
        """In steps of the widest access, which must stay aligned. A buffer of one row is padded after every line."""
        tile, best = (
            self.plain,
            Candidate("best padding", None, None, f"there is no room within {self.most_bytes} bytes"),
        )
        every = self.line_bytes // tile.element_bytes if tile.rows == 1 else None
        least = self.base.padding * tile.element_bytes or self.widest
        for extra_bytes in range(least, max(self.line_bytes, 2 * self.widest), self.widest):
            padded = replace(tile, padding=extra_bytes // tile.element_bytes, pad_every=every)
            if padded.size_bytes > self.most_bytes:
                break
            best = min(best, self.rated(best.name, padded), key=_rank)
            if best.wavefronts == self.ideal:
                break
        if self.base.padding:
            return best
        if best.wavefronts is not None and best.wavefronts >= (self.rated("", tile).wavefronts or 0):
            return Candidate(best.name, None, None, "no padding helps")
        return best

    def best_xor(self, base: Layout, name: str = "best XOR") -> tuple[Candidate, bool]:
        units, rest = divmod(base.size_bytes, self.unit_bytes)
        movable = 0 if rest else (units & -units).bit_length() - 1
        groups = self.groups_in(base) if base.padding else self.groups
        matrices, is_proved = best_swizzles(groups, (units - (not rest)).bit_length(), movable)
        is_proved &= base.rows == 1 or log2(base.pitch) is not None  # or the row has bits that the search never saw
        low_bits = log2(self.unit_bytes // base.element_bytes) or 0
        swizzles = [BitSwizzle.of_matrix(matrix, low_bits) for matrix in matrices]
        layouts = [simplest(replace(base, swizzle=swizzle if swizzle.terms else None)) for swizzle in swizzles]
        shortest = min(layouts, key=lambda layout: _rank(Candidate(name, layout, 0)))
        return min((self.rated(name, layout) for layout in (shortest, *self.within_rows(base))), key=_rank), is_proved

    def within_rows(self, base: Layout) -> Iterator[Layout]:
        """If a row's length is no power of two, the row's bits are not among the offset's. Triton's form reads them."""
        if log2(base.pitch) is None and base.rows > 1:
            block = min(base.row_bytes & -base.row_bytes, self.line_bytes) // self.unit_bytes
            for per_phase in (2**bits for bits in range(min(6, (base.rows - 1).bit_length())) if block > 1):
                yield replace(base, swizzle=Swizzle(self.unit_bytes // base.element_bytes, per_phase, block))

    def padded_xor(self, to_beat: Candidate) -> list[Candidate]:
        """XOR has more bits to work with once each row fills whole lines, or an even share of one."""
        tile = self.plain
        multiple = min(self.line_bytes, 1 << (tile.row_bytes - 1).bit_length())
        extra_bytes = -tile.row_bytes % multiple
        is_too_large = tile.size_bytes + tile.rows * extra_bytes > self.most_bytes
        padded = tile.padded(extra_bytes // tile.element_bytes)
        keeps_alignment = (padded.padding - self.base.padding) * tile.element_bytes % self.widest == 0
        if not extra_bytes or is_too_large or not (keeps_alignment or tile.rows == 1):
            return []
        found, _ = self.best_xor(padded, "padded and XOR")
        return [found] if _rank(found) < _rank(to_beat) else []

    def reason(self, best: Candidate, xor: Candidate, is_proved: bool) -> str:
        if best.wavefronts == self.ideal:
            return f"Proved optimal: {counted(self.ideal, 'wavefront')} is one for each lane group, with no conflict."
        whole = f"keeps {self.unit_bytes}-byte units whole"
        if self.floor > self.ideal:
            narrow = self.sweeps[self.groups.access[self.groups.floors.argmax()]]
            share = max(narrow.bytes_per_lane, WORD_BYTES) / self.unit_bytes
            obstacle = (
                f"No layout that {whole} is conflict-free: lanes of the {narrow.name} want the same place "
                f"in their units, and that place lies in only {share:.0%} of the banks."
            )
        elif is_proved and (culprits := self.culprits()):
            names = " and the ".join(self.sweeps[number].name for number in culprits)
            obstacle = (
                f"No XOR layout that {whole} is conflict-free for the {names}{' together' * (len(culprits) > 1)}."
            )
        else:
            obstacle = "A conflict-free layout may exist."
        if best.wavefronts == self.floor:
            verdict = "Proved optimal"
        elif is_proved:
            verdict = (
                "Proved better than every unpadded XOR layout"
                if best.wavefronts != xor.wavefronts
                else "Proved optimal among XOR layouts"
            )
        else:
            verdict = "The best found, not proved optimal"
        return f"{verdict}: {best.wavefronts} wavefronts, against an ideal of {self.ideal}. {obstacle}"

    def culprits(self) -> list[int]:
        """Accesses that no XOR layout serves together. One is left out whenever the others are impossible too."""
        blamed = sorted(set(self.groups.access.tolist()))
        bits = (-(-self.plain.size_bytes // self.unit_bytes) - 1).bit_length()
        for number in blamed[:] if 1 < len(blamed) <= MOST_BLAMED and len(self.groups) <= MOST_GROUPS else ():
            others = self.groups[np.isin(self.groups.access, blamed) & (self.groups.access != number)]
            if len(others):
                matrix, is_proved = best_matrix(others, bits)
                if is_proved and cost_of(matrix, others) > others.floor:
                    blamed.remove(number)
        return blamed
