"""Where each element of a tile lives in shared memory: row-major, padded or XOR-swizzled."""

from dataclasses import dataclass, replace
from numbers import Integral
from typing import TypeVar

import numpy as np

from irlab.banks.architectures import WIDTHS, WORD_BYTES
from irlab.banks.cost import BANKS, INACTIVE, WAVEFRONT_BYTES, Ints
from irlab.banks.formulas import Formula
from irlab.banks.swizzles import BitSwizzle, Index, LayoutError, Swizzle
from irlab.words import counted

Numbers = TypeVar("Numbers", int, Ints)

MLIR_UNIT_BYTES = 16
MOST_ELEMENTS = 2**20  # of a tile whose every element is looked at; no GPU has a quarter of that in shared memory


@dataclass(frozen=True)
class Layout:
    """A rows x columns tile. `padding` unused elements follow each row, and `swizzle` reorders it.

    With `pad_every`, the padding follows each run of that many columns, as in `i + i / 32` for a buffer of one row.

    >>> Layout(32, 32, element_bytes=4).padded(1).address(2, 0)
    264
    """

    rows: int
    columns: int
    element_bytes: int = 4
    padding: int = 0
    swizzle: Swizzle | BitSwizzle | None = None
    pad_every: int | None = None

    def __post_init__(self) -> None:
        for name, least in (
            ("rows", 1),
            ("columns", 1),
            ("padding", 0),
            *[("pad_every", 1)] * (self.pad_every is not None),
        ):
            value = getattr(self, name)
            if not isinstance(value, Integral) or value < least:
                raise LayoutError(f"{name} must be a whole number from {least} up, not {value!r}")
        if self.element_bytes not in WIDTHS["load"]:
            raise LayoutError(f"an element has 1, 2, 4, 8 or 16 bytes, not {self.element_bytes!r}")
        if self.swizzle and self.pad_every:
            raise LayoutError("a layout cannot have both a swizzle and padding inside its rows")
        if isinstance(self.swizzle, BitSwizzle) and self.rows * self.pitch % self.swizzle.span:
            raise LayoutError(
                f"this swizzle trades places inside blocks of {self.swizzle.span} elements, "
                f"so it would push some out of a tile of {self.rows * self.pitch}"
            )
        if isinstance(self.swizzle, Swizzle) and self.columns % self.swizzle.span:
            raise LayoutError(
                f"this swizzle trades places inside blocks of {self.swizzle.span} columns, "
                f"so it would push elements out of a row of {self.columns}"
            )

    def within_limit(self) -> "Layout":
        if self.rows * self.columns > MOST_ELEMENTS:
            raise LayoutError(f"a {self.rows} x {self.columns} tile is over irlab's limit of {MOST_ELEMENTS} elements")
        return self

    def padded(self, elements: int) -> "Layout":
        return replace(self, padding=elements)

    def swizzled(self, access_bytes: int = WORD_BYTES) -> "Layout":
        """With the XOR swizzle that spreads a column over the most banks, keeping accesses of this size whole."""
        unit_bytes = max(access_bytes, self.element_bytes, WORD_BYTES)
        block_bytes = min(self.row_bytes & -self.row_bytes, WAVEFRONT_BYTES)  # the power of two that divides a row
        if block_bytes < unit_bytes:
            raise LayoutError(
                f"a row of {counted(self.row_bytes, 'byte')} does not split into {unit_bytes}-byte units to swizzle"
            )
        return self._swizzled(unit_bytes, block_bytes)

    def swizzled_like_mlir(self) -> "Layout":
        """With the swizzle of `--nvgpu-optimize-shared-memory`, which moves 16-byte units across the whole row."""
        if self.row_bytes <= MLIR_UNIT_BYTES:
            return replace(self, swizzle=None)
        if int(self.columns).bit_count() != 1:
            raise LayoutError(
                f"MLIR's swizzle may push elements out of a row of {self.columns}, which is no power of two"
            )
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
        return self.columns + self.padding * -(-self.columns // (self.pad_every or self.columns))

    @property
    def size_bytes(self) -> int:
        return self.rows * self.pitch * self.element_bytes

    @property
    def name(self) -> str:
        changes = []
        if self.padding:
            changes.append(f"padded by {self.padding}")
        if self.swizzle:
            changes.append("swizzled" if self._swizzle_moves_any() else "swizzled, which moves nothing here")
        return " and ".join(changes) or "row-major"

    def _swizzle_moves_any(self) -> bool:
        swizzle = self.swizzle
        if isinstance(swizzle, BitSwizzle):  # which is linear, so offsets of one bit tell
            offset_bits = int(self.rows * self.pitch - 1).bit_length()
            return any(swizzle(1 << bit) != 1 << bit for bit in range(offset_bits))
        return swizzle is not None and swizzle.max_phase > 1 and self.rows > swizzle.per_phase

    def _before_bit_swizzle(self, row: Index, column: Index) -> tuple[Index, Index]:
        """The column, and the offset."""
        if isinstance(self.swizzle, Swizzle):
            column = self.swizzle.column(row, column)
        elif self.pad_every and self.padding:
            column = column + column // self.pad_every * self.padding
        return column, column if self.rows == 1 and isinstance(row, Formula) else row * self.pitch + column

    def _offset(self, row: Index, column: Index) -> Index:
        offset = self._before_bit_swizzle(row, column)[1]
        return self.swizzle(offset) if isinstance(self.swizzle, BitSwizzle) else offset

    def offset(self, row: Numbers, column: Numbers) -> Numbers:
        """Where an element is, counted in elements. Takes numbers or arrays."""
        if np.any((row < 0) | (row >= self.rows) | (column < 0) | (column >= self.columns)):
            raise IndexError(f"[{row}, {column}] is outside the {self.rows} x {self.columns} tile")
        return self._offset(row, column)

    def position(self, row: Index, column: Index) -> tuple[Index, Index]:
        """The same place, as the row and column of a buffer that is `pitch` wide."""
        column, offset = self._before_bit_swizzle(row, column)
        if not isinstance(self.swizzle, BitSwizzle):
            return row, column
        if self.pitch % self.swizzle.span:
            return self.swizzle(offset) // self.pitch, self.swizzle(offset) % self.pitch
        for flip in self.swizzle.flips(offset):
            column = column ^ flip
        return row, column

    def offsets(self) -> Ints:
        """The offset of every element, as a rows x columns array."""
        self.within_limit()
        return self._offset(np.arange(self.rows)[:, None], np.arange(self.columns))

    def addresses_of(self, elements: Ints) -> Ints:
        """The byte addresses of elements that are numbered in row-major order. -1, an inactive lane, stays -1."""
        row = elements // self.columns
        return np.where(elements < 0, INACTIVE, self._offset(row, elements - row * self.columns) * self.element_bytes)

    def address(self, row: Numbers, column: Numbers) -> Numbers:
        return self.offset(row, column) * self.element_bytes

    def bank(self, row: Numbers, column: Numbers) -> Numbers:
        return self.address(row, column) // WORD_BYTES % BANKS

    def banks(self) -> Ints:
        """The bank of every element, as a rows x columns array."""
        return self.offsets() * self.element_bytes // WORD_BYTES % BANKS

    def c_expression(self, row: str = "row", column: str = "col") -> str:
        """`offset` in C, for variables of these names."""
        if isinstance(self.swizzle, Swizzle) and self.swizzle.max_phase > 1:
            column = f"({self.swizzle.c_expression(row, column)})"
        elif self.pad_every and self.padding:
            column = f"{column} + {column} / {self.pad_every}{f' * {self.padding}' * (self.padding > 1)}"
        if not isinstance(self.swizzle, BitSwizzle):
            return column if self.rows == 1 and self.pad_every else f"{row} * {self.pitch} + {column}"
        return self.swizzle.c_expression(column if self.rows == 1 else f"({row} * {self.pitch} + {column})")

    def require_whole(self, access_bytes: int) -> None:
        """Raise unless the elements of an access this wide stay side by side and in order."""
        if self.swizzle and (run_bytes := self.swizzle.run * self.element_bytes) < access_bytes:
            raise LayoutError(f"this swizzle moves {run_bytes}-byte runs, which splits a {access_bytes}-byte access")
        if self.pad_every and self.padding and self.pad_every * self.element_bytes % access_bytes:
            raise LayoutError(
                f"padding after every {counted(self.pad_every, 'column')} splits a {access_bytes}-byte access"
            )
