"""One swizzle in the field's three notations: CuTe's, Triton's and TMA's.

Two swizzles count as the same if they put each element of the tile in the same place.
"""

from collections.abc import Callable
from dataclasses import replace
from numbers import Integral
from typing import NamedTuple

import numpy as np

from irlab.banks.cost import Ints
from irlab.banks.formulas import Formula, as_mlir, log2
from irlab.banks.layouts import MOST_ELEMENTS, Layout
from irlab.banks.swizzles import OFFSET_BITS, BitSwizzle, LayoutError, Swizzle

TMA_MODES = (32, 64, 128)
TMA_UNIT_BYTES = 16


class NoEquivalent(LayoutError):
    """A layout that a notation cannot express."""


class Cute(NamedTuple):
    """`bits` bits of the offset, from `base` up, are flipped by those `shift` higher."""

    bits: int
    base: int
    shift: int

    def __str__(self) -> str:
        return f"Swizzle<{self.bits},{self.base},{self.shift}>"


def from_cute(tile: Layout, bits: int, base: int, shift: int) -> Layout:
    """The tile under CuTe's `Swizzle<B,M,S>`, on offsets that count elements."""
    is_whole = all(isinstance(number, Integral) for number in (bits, base, shift))
    if not is_whole or min(bits, base) < 0 or not bits <= abs(shift) <= OFFSET_BITS - bits - base:
        raise LayoutError(
            f"{Cute(bits, base, shift)} needs B and M from 0 up, |S| >= B, and at most {OFFSET_BITS} bits"
        )
    mask = 2**bits - 1 << base + max(0, -shift)
    return simplest(replace(tile, swizzle=BitSwizzle(((shift, mask),)) if bits else None))


def from_triton(tile: Layout, vec: int, per_phase: int, max_phase: int) -> Layout:
    """The tile under Triton's `SwizzledSharedLayout(vec, perPhase, maxPhase)`, with rows along the fastest axis."""
    swizzle = Swizzle(vec, per_phase, max_phase)
    if log2(tile.columns) is not None:  # Triton wraps the flip around the row
        swizzle = replace(swizzle, max_phase=max(1, min(max_phase, tile.columns // vec)))
    return replace(tile, swizzle=swizzle if swizzle.max_phase > 1 else None)


def from_tma(tile: Layout, mode_bytes: int) -> Layout:
    """The tile as TMA lays it out in its 32, 64 or 128-byte mode. 0 is no swizzle."""
    if mode_bytes == 0:
        return replace(tile, swizzle=None)
    if mode_bytes not in TMA_MODES:
        raise LayoutError(f"TMA swizzles 32, 64 or 128 bytes, not {mode_bytes!r}")
    if tile.row_bytes != mode_bytes or tile.padding:
        raise NoEquivalent(
            f"TMA's {mode_bytes}-byte mode is for unpadded rows of {mode_bytes} bytes, and these have "
            f"{tile.pitch * tile.element_bytes}; TMA cuts a wider tile into panels"
        )
    return tile.swizzled_like_mlir()  # which for these rows is Swizzle<1, 2 or 3, 4, 3> on byte addresses


def _flips(layout: Layout, notation: str) -> Ints:
    """For each element, the bits in which its offset differs from the row-major one."""
    if layout.padding:
        raise NoEquivalent(f"padding is a stride in {notation}, and not a swizzle")
    offsets = layout.offsets()
    return offsets ^ np.arange(offsets.size).reshape(offsets.shape)


def _confirmed(layout: Layout, guess: Callable[[], Layout], why_not: str) -> None:
    try:
        if np.array_equal(guess().offsets(), layout.offsets()):
            return
    except LayoutError:
        pass
    raise NoEquivalent(why_not)


def _field(flips: Ints) -> tuple[int, int]:
    """How many bits are ever flipped, and the lowest of them."""
    mask = int(np.bitwise_or.reduce(flips, axis=None))
    return mask.bit_count(), (mask & -mask).bit_length() - 1


def to_cute(layout: Layout) -> Cute:
    flips = _flips(layout, "CuTe").ravel()
    if not flips.any():
        return Cute(0, 0, 0)
    bits, lowest_flipped = _field(flips)
    lowest_read = int(np.flatnonzero(flips)[0]).bit_length() - 1
    cute = Cute(bits, min(lowest_flipped, lowest_read), lowest_read - lowest_flipped)
    _confirmed(layout, lambda: from_cute(layout, *cute), "no single Swizzle<B,M,S> flips these bits")
    return cute


def to_triton(layout: Layout) -> Swizzle:
    if not _flips(layout, "Triton").any():
        return Swizzle(1, 1, 1)
    why_not = "Triton flips one field of the column by one field of the row, and this is not that"
    first_column = layout.offsets()[:, 0] - np.arange(layout.rows) * layout.columns
    if not first_column.any() or first_column.min() < 0:
        raise NoEquivalent(why_not)
    bits, lowest = _field(first_column)
    numbers = 2**lowest, int(np.flatnonzero(first_column)[0]), 2**bits
    _confirmed(layout, lambda: from_triton(layout, *numbers), why_not)
    return Swizzle(*numbers)


def to_tma(layout: Layout) -> int:
    """The mode in bytes, or 0 for no swizzle."""
    if not _flips(layout, "TMA").any():
        return 0
    if layout.row_bytes not in TMA_MODES:
        raise NoEquivalent(f"TMA swizzles rows of 32, 64 or 128 bytes, and these have {layout.row_bytes}")
    why_not = f"TMA's {layout.row_bytes}-byte mode moves {TMA_UNIT_BYTES}-byte units in one fixed way, and this differs"
    _confirmed(layout, lambda: from_tma(layout, layout.row_bytes), why_not)
    return layout.row_bytes


def to_mlir(layout: Layout) -> str:
    """Ops that take `%row` and `%col` to `%new_row` and `%new_col`, in a buffer that is `layout.pitch` wide."""
    row, column = layout.position(Formula("row"), Formula("col"))
    return as_mlir(new_row=row, new_col=column)


def simplest(layout: Layout) -> Layout:
    """With a bit swizzle respelt as Triton's where that is the same, since `col ^ row % 8 * 8` reads better."""
    column_bits = log2(layout.pitch)
    if not isinstance(layout.swizzle, BitSwizzle) or len(layout.swizzle.terms) != 1 or column_bits is None:
        return layout
    ((shift, mask),) = layout.swizzle.terms
    vec = mask & -mask
    per_phase = (vec << shift if shift > 0 else 0) >> column_bits
    if per_phase and log2(mask + vec) is not None and layout.columns % (mask + vec) == 0:
        return replace(layout, swizzle=Swizzle(vec, per_phase, mask // vec + 1))
    return layout


def _whole_period(layout: Layout) -> Layout:
    """With rows enough for every bit of the swizzle to show. A shorter tile also fits a smaller swizzle's name."""
    rows = layout.rows
    if isinstance(layout.swizzle, Swizzle):
        rows = max(rows, layout.swizzle.per_phase * layout.swizzle.max_phase)
    elif layout.swizzle:
        while rows * layout.pitch < layout.swizzle.period:
            rows *= 2
    return replace(layout, rows=rows) if rows * layout.columns <= MOST_ELEMENTS else layout


def spellings(layout: Layout) -> dict[str, str]:
    """The layout in every notation, or why one has no equivalent. A swizzle keeps its name on a short tile."""
    whole = _whole_period(layout)

    def spelled(write: Callable[[], str]) -> str:
        try:
            return write()
        except NoEquivalent as reason:
            return f"no equivalent: {reason}"

    return {
        "CUDA C": layout.c_expression(),
        "CuTe": spelled(lambda: str(to_cute(whole))),
        "Triton": spelled(
            lambda: "vec = {vec}, perPhase = {per_phase}, maxPhase = {max_phase}".format(**vars(to_triton(whole)))
        ),
        "TMA": spelled(lambda: f"{mode}-byte swizzle" if (mode := to_tma(whole)) else "no swizzle"),
        "MLIR": to_mlir(layout),
    }
