"""The two kinds of XOR swizzle: Triton's, within a row, and any linear map of an offset's bits."""

from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import TypeVar

from irlab.banks.cost import Ints
from irlab.banks.formulas import Formula, log2, lowest_bit
from irlab.banks.gf2 import Basis, unit_vectors

Index = TypeVar("Index", int, Ints, Formula)

OFFSET_BITS = 48


class LayoutError(ValueError):
    """A layout that cannot exist, or that would put two elements in one place."""


@dataclass(frozen=True)
class Swizzle:
    """Reorders each row: `column ^ (vec * (row // per_phase % max_phase))`, with Triton's names.

    Runs of `vec` elements move together. `per_phase` rows share one order, and there are
    `max_phase` orders.
    """

    vec: int
    per_phase: int
    max_phase: int

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if not isinstance(value, Integral) or log2(int(value)) is None:
                raise LayoutError(f"a swizzle's {name} must be a power of two, not {value!r}")

    @property
    def span(self) -> int:
        """Elements only trade places inside blocks of this many columns."""
        return self.vec * self.max_phase

    @property
    def run(self) -> int:
        """How many neighbours stay together."""
        return self.vec if self.max_phase > 1 else 2**OFFSET_BITS

    def column(self, row: Index, column: Index) -> Index:
        if self.max_phase == 1 and isinstance(column, Formula):
            return column
        phase = (row // self.per_phase) % self.max_phase
        return column ^ (phase * self.vec)

    def c_expression(self, row: str = "row", column: str = "col") -> str:
        if self.max_phase == 1:
            return column
        phase = row if self.per_phase == 1 else f"{row} / {self.per_phase}"
        flip = f"{phase} % {self.max_phase}"
        if self.vec > 1:
            flip += f" * {self.vec}"
        return f"{column} ^ ({flip})"


@dataclass(frozen=True)
class BitSwizzle:
    """XORs an element's offset with `(offset >> shift) & mask`, for each (shift, mask) in `terms`.

    A negative shift goes left.

    >>> BitSwizzle(((5, 31),))(32)  # in a 32 x 32 tile, column ^ row
    33
    """

    terms: tuple[tuple[int, int], ...]

    def __post_init__(self) -> None:
        for shift, mask in self.terms:
            if abs(shift) >= OFFSET_BITS or not 0 < mask < 2**OFFSET_BITS:
                raise LayoutError(
                    f"a swizzle's terms are (shift, mask) within {OFFSET_BITS} bits, "
                    f"not {self.terms}"
                )
        rank = len(Basis(map(self, unit_vectors(OFFSET_BITS))))
        if rank < OFFSET_BITS:
            raise LayoutError(f"{self.c_expression('offset')} would put two elements in one place")

    @classmethod
    def of_matrix(cls, columns: Sequence[int], low_bits: int = 0) -> "BitSwizzle":
        """The swizzle that sends the offset with only bit j to `columns[j]`.

        The matrix leaves out the `low_bits` lowest bits of an offset, which stay as they are.
        """
        masks: dict[int, int] = {}  # by shift
        for source, column in enumerate(columns):
            flips = column ^ (1 << source)
            for target in range(flips.bit_length()):
                if (flips >> target) & 1:
                    shift = source - target
                    masks[shift] = masks.get(shift, 0) | (1 << (target + low_bits))
        return cls(tuple(sorted(masks.items())))

    @property
    def flipped(self) -> int:
        """The bits that may change."""
        flipped = 0
        for _, mask in self.terms:
            flipped |= mask
        return flipped

    @property
    def span(self) -> int:
        """Elements only trade places inside blocks of this many."""
        return 1 << self.flipped.bit_length()

    @property
    def _touched(self) -> int:
        """The bits that are read or may change."""
        touched = self.flipped
        for shift, mask in self.terms:
            read = mask << shift if shift > 0 else mask >> -shift
            touched |= read
        return touched

    @property
    def period(self) -> int:
        """The order repeats after this many elements."""
        return 1 << self._touched.bit_length()

    @property
    def run(self) -> int:
        """How many neighbours stay together: bits below this are neither read nor changed."""
        return lowest_bit(self._touched | (1 << OFFSET_BITS))

    def flips(self, offset: Index) -> list[Index]:
        """What each term XORs the offset with."""
        flips = []
        for shift, mask in self.terms:
            shifted = offset >> shift if shift >= 0 else offset << -shift
            flips.append(shifted & mask)
        return flips

    def __call__(self, offset: Index) -> Index:
        swizzled = offset
        for flip in self.flips(offset):
            swizzled = swizzled ^ flip
        return swizzled

    def c_expression(self, offset: str) -> str:
        parts = [offset]
        for shift, mask in self.terms:
            parts.append(f"({_c_shift(offset, shift)} & {mask})")
        return " ^ ".join(parts)


def _c_shift(operand: str, shift: int) -> str:
    if shift > 0:
        return f"({operand} >> {shift})"
    if shift < 0:
        return f"({operand} << {-shift})"
    return operand
