"""The two kinds of XOR swizzle: Triton's, within a row, and any linear shuffle of an offset's bits."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from numbers import Integral
from operator import or_
from typing import TypeVar

from irlab.banks.cost import Ints
from irlab.banks.formulas import Formula, log2
from irlab.banks.gf2 import Basis, unit_vectors

Index = TypeVar("Index", int, Ints, Formula)

OFFSET_BITS = 48


class LayoutError(ValueError):
    """A layout that cannot exist, or that would put two elements in one place."""


@dataclass(frozen=True)
class Swizzle:
    """Reorders each row: `column ^ (vec * (row // per_phase % max_phase))`, with Triton's names.

    Runs of `vec` elements move together. `per_phase` rows share one order, and there are `max_phase` orders.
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
        return column ^ (row // self.per_phase % self.max_phase * self.vec)

    def c_expression(self, row: str = "row", column: str = "col") -> str:
        if self.max_phase == 1:
            return column
        phase = row if self.per_phase == 1 else f"{row} / {self.per_phase}"
        flip = f"{phase} % {self.max_phase}" + (f" * {self.vec}" if self.vec > 1 else "")
        return f"{column} ^ ({flip})"


@dataclass(frozen=True)
class BitSwizzle:
    """XORs an element's offset with `(offset >> shift) & mask`, for each term. A negative shift goes left.

    >>> BitSwizzle(((5, 31),))(32)  # in a 32 x 32 tile, column ^ row
    33
    """

    terms: tuple[tuple[int, int], ...]

    def __post_init__(self) -> None:
        if not all(abs(shift) < OFFSET_BITS and 0 < mask < 2**OFFSET_BITS for shift, mask in self.terms):
            raise LayoutError(f"a swizzle's terms are (shift, mask) within {OFFSET_BITS} bits, not {self.terms}")
        if len(Basis(map(self, unit_vectors(OFFSET_BITS)))) < OFFSET_BITS:
            raise LayoutError(f"{self.c_expression('offset')} would put two elements in one place")

    @classmethod
    def of_matrix(cls, columns: Sequence[int], low_bits: int = 0) -> "BitSwizzle":
        """`columns[j]` is where the offset with only bit j goes. Both leave out the `low_bits`, which stay."""
        masks: dict[int, int] = {}
        for source, column in enumerate(columns):
            flips = column ^ 1 << source
            for target in range(flips.bit_length()):
                if flips >> target & 1:
                    masks[source - target] = masks.get(source - target, 0) | 1 << target + low_bits
        return cls(tuple(sorted(masks.items())))

    @property
    def flipped(self) -> int:
        """The bits that may change."""
        return reduce(or_, (mask for _, mask in self.terms), 0)

    @property
    def span(self) -> int:
        """Elements only trade places inside blocks of this many."""
        return 1 << self.flipped.bit_length()

    @property
    def _touched(self) -> int:
        """The bits that are read or may change."""
        read = (mask << shift if shift > 0 else mask >> -shift for shift, mask in self.terms)
        return reduce(or_, read, self.flipped)

    @property
    def period(self) -> int:
        """The order repeats after this many elements."""
        return 1 << self._touched.bit_length()

    @property
    def run(self) -> int:
        """How many neighbours stay together: bits below this are neither read nor changed."""
        touched: int = self._touched | 2**OFFSET_BITS
        return touched & -touched

    def flips(self, offset: Index) -> list[Index]:
        return [(offset >> shift if shift >= 0 else offset << -shift) & mask for shift, mask in self.terms]

    def __call__(self, offset: Index) -> Index:
        swizzled = offset
        for flip in self.flips(offset):
            swizzled = swizzled ^ flip
        return swizzled

    def c_expression(self, offset: str) -> str:
        def term(shift: int, mask: int) -> str:
            shifted = f"({offset} {'>>' if shift > 0 else '<<'} {abs(shift)})" if shift else offset
            return f"({shifted} & {mask})"

        return " ^ ".join([offset, *(term(*each) for each in self.terms)])
