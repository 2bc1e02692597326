"""Where each element of a tile lives in shared memory: row-major, padded or XOR-swizzled."""

from dataclasses import dataclass, replace
from numbers import Integral
from typing import TypeVar

import numpy as np

from irlab.banks.cost import BANKS, WAVEFRONT_BYTES, WIDTHS, WORD_BYTES, Ints

Index = TypeVar("Index", int, Ints)

MLIR_UNIT_BYTES = 16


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
            if not isinstance(value, Integral) or value < 1 or int(value).bit_count() != 1:
                raise LayoutError(f"a swizzle's {name} must be a power of two, not {value!r}")

    @property
    def span(self) -> int:
        """Elements only trade places inside blocks of this many columns."""
        return self.vec * self.max_phase

    def column(self, row: Index, column: Index) -> Index:
        return column ^ (self.vec * (row // self.per_phase % self.max_phase))

    def c_expression(self, row: str = "row", column: str = "col") -> str:
        phase = row if self.per_phase == 1 else f"{row} / {self.per_phase}"
        flip = f"{phase} % {self.max_phase}" + (f" * {self.vec}" if self.vec > 1 else "")
        return f"{column} ^ ({flip})"


@dataclass(frozen=True)
class Layout:
    """A rows x columns tile. `padding` unused elements follow each row, and `swizzle` reorders it.

    >>> Layout(32, 32, element_bytes=4).padded(1).address(2, 0)
    264
    """

    rows: int
    columns: int
    element_bytes: int = 4
    padding: int = 0
    swizzle: Swizzle | None = None

    def __post_init__(self) -> None:
        for name, least in ("rows", 1), ("columns", 1), ("padding", 0):
            value = getattr(self, name)
            if not isinstance(value, Integral) or value < least:
                raise LayoutError(f"{name} must be a whole number from {least} up, not {value!r}")
        if self.element_bytes not in WIDTHS["load"]:
            raise LayoutError(f"an element has 1, 2, 4, 8 or 16 bytes, not {self.element_bytes!r}")
        if self.swizzle and self.columns % self.swizzle.span:
            raise LayoutError(
                f"this swizzle trades places inside blocks of {self.swizzle.span} columns, "
                f"so it would push elements out of a row of {self.columns}"
            )

    def padded(self, elements: int) -> "Layout":
        return replace(self, padding=elements)

    def swizzled(self, access_bytes: int = WORD_BYTES) -> "Layout":
        """With the XOR swizzle that spreads a column over the most banks, keeping accesses of this size whole."""
        unit_bytes = max(access_bytes, self.element_bytes, WORD_BYTES)
        block_bytes = min(self.row_bytes & -self.row_bytes, WAVEFRONT_BYTES)  # the power of two that divides a row
        if block_bytes < unit_bytes:
            raise LayoutError(f"a row of {self.row_bytes} bytes does not split into {unit_bytes}-byte units to swizzle")
        return self._swizzled(unit_bytes, block_bytes)

    def swizzled_like_mlir(self) -> "Layout":
        """With the swizzle of `--nvgpu-optimize-shared-memory`, which moves 16-byte units across the whole row."""
        if self.row_bytes <= MLIR_UNIT_BYTES:
            return replace(self, swizzle=None)
        if int(self.columns).bit_count() != 1:
            raise LayoutError(f"MLIR's swizzle pushes elements out of a row of {self.columns}: it needs a power of two")
        return self._swizzled(MLIR_UNIT_BYTES, self.row_bytes)

    def _swizzled(self, unit_bytes: int, block_bytes: int) -> "Layout":
        per_phase = max(1, WAVEFRONT_BYTES // block_bytes)  # short rows already start in different banks
        return replace(self, swizzle=Swizzle(unit_bytes // self.element_bytes, per_phase, block_bytes // unit_bytes))

    @property
    def row_bytes(self) -> int:
        return self.columns * self.element_bytes

    @property
    def pitch(self) -> int:
        """Elements from the start of one row to the start of the next."""
        return self.columns + self.padding

    @property
    def size_bytes(self) -> int:
        return self.rows * self.pitch * self.element_bytes

    @property
    def name(self) -> str:
        changes = [f"padded by {self.padding}"] * bool(self.padding) + ["swizzled"] * bool(self.swizzle)
        return " and ".join(changes) or "row-major"

    def offset(self, row: Index, column: Index) -> Index:
        """The position of an element, counted in elements. Takes numbers or arrays."""
        if np.any((row < 0) | (row >= self.rows) | (column < 0) | (column >= self.columns)):
            raise IndexError(f"[{row}, {column}] is outside the {self.rows} x {self.columns} tile")
        return row * self.pitch + (self.swizzle.column(row, column) if self.swizzle else column)

    def address(self, row: Index, column: Index) -> Index:
        return self.offset(row, column) * self.element_bytes

    def bank(self, row: Index, column: Index) -> Index:
        return self.address(row, column) // WORD_BYTES % BANKS

    def banks(self) -> Ints:
        """The bank of every element, as a rows x columns array."""
        row, column = np.indices((self.rows, self.columns))
        banks: Ints = self.bank(row, column)
        return banks

    def c_expression(self, row: str = "row", column: str = "col") -> str:
        """`offset` in C, for variables of these names."""
        within_row = f"({self.swizzle.c_expression(row, column)})" if self.swizzle else column
        return f"{row} * {self.pitch} + {within_row}"

    def require_whole(self, access_bytes: int) -> None:
        """Raise unless the elements of an access this wide stay side by side and in order."""
        if self.swizzle and self.swizzle.max_phase > 1:
            run_bytes = self.swizzle.vec * self.element_bytes
            if run_bytes < access_bytes:
                raise LayoutError(
                    f"this swizzle moves {run_bytes}-byte runs, which splits a {access_bytes}-byte access"
                )
