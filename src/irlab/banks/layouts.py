"""Where each element of a tile lives in shared memory: row-major, padded or XOR-swizzled."""

from dataclasses import dataclass, replace
from numbers import Integral
from typing import TypeVar

import numpy as np

from irlab.banks.architectures import WIDTHS, WORD_BYTES
from irlab.banks.cost import BANKS, INACTIVE, WAVEFRONT_BYTES, Ints
from irlab.banks.formulas import Formula, divide_up, lowest_bit
from irlab.banks.swizzles import BitSwizzle, Index, LayoutError, Swizzle
from irlab.words import counted

Numbers = TypeVar("Numbers", int, Ints)

MLIR_UNIT_BYTES = 16
# Of a tile whose every element is looked at. No GPU has a quarter of that in shared memory.
MOST_ELEMENTS = 2**20


@dataclass(frozen=True)
class Layout:
    """A rows x columns tile. `padding` unused elements follow each row, and `swizzle` reorders it.

    With `pad_every`, the padding follows each run of that many columns, as in `i + i / 32` for a
    buffer of one row.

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
        _require_at_least(1, "rows", self.rows)
        _require_at_least(1, "columns", self.columns)
        _require_at_least(0, "padding", self.padding)
        if self.pad_every is not None:
            _require_at_least(1, "pad_every", self.pad_every)
        if self.element_bytes not in WIDTHS["load"]:
            raise LayoutError(f"an element has 1, 2, 4, 8 or 16 bytes, not {self.element_bytes!r}")
        if self.swizzle and self.pad_every:
            raise LayoutError("a layout cannot have both a swizzle and padding inside its rows")
        if isinstance(self.swizzle, BitSwizzle) and (self.rows * self.pitch) % self.swizzle.span:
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
        """The layout itself. Raises LayoutError if it has too many elements to look at each."""
        if self.rows * self.columns > MOST_ELEMENTS:
            raise LayoutError(
                f"a {self.rows} x {self.columns} tile is over "
                f"irlab's limit of {MOST_ELEMENTS} elements"
            )
        return self

    def padded(self, elements: int) -> "Layout":
        """The tile with this many unused elements after each row."""
        return replace(self, padding=elements)

    def swizzled(self, access_bytes: int = WORD_BYTES) -> "Layout":
        """The tile under the XOR swizzle that spreads a column over the most banks.

        An access of `access_bytes` stays whole.
        """
        unit_bytes = max(access_bytes, self.element_bytes, WORD_BYTES)
        block_bytes = min(lowest_bit(self.row_bytes), WAVEFRONT_BYTES)
        if block_bytes < unit_bytes:
            row_size = counted(self.row_bytes, "byte")
            raise LayoutError(
                f"a row of {row_size} does not split into {unit_bytes}-byte units to swizzle"
            )
        return self._swizzled(unit_bytes, block_bytes)

    def swizzled_like_mlir(self) -> "Layout":
        """The tile under the swizzle of `--nvgpu-optimize-shared-memory`.

        That swizzle moves 16-byte units across the whole row.
        """
        if self.row_bytes <= MLIR_UNIT_BYTES:
            return replace(self, swizzle=None)
        if int(self.columns).bit_count() != 1:
            raise LayoutError(
                f"MLIR's swizzle may push elements out of a row of {self.columns}, "
                "which is no power of two"
            )
        return self._swizzled(MLIR_UNIT_BYTES, self.row_bytes)

    def _swizzled(self, unit_bytes: int, block_bytes: int) -> "Layout":
        """The tile with units of `unit_bytes` trading places inside blocks of `block_bytes`."""
        vec = unit_bytes // self.element_bytes
        # Short rows already start in different banks, so several can share a phase.
        per_phase = max(1, WAVEFRONT_BYTES // block_bytes)
        max_phase = block_bytes // unit_bytes
        return replace(self, swizzle=Swizzle(vec, per_phase, max_phase))

    @property
    def row_bytes(self) -> int:
        return self.columns * self.element_bytes

    @property
    def pitch(self) -> int:
        """Elements from the start of one row to the start of the next."""
        if not self.pad_every:
            return self.columns + self.padding
        return self.columns + self.padding * divide_up(self.columns, self.pad_every)

    @property
    def size_bytes(self) -> int:
        return self.rows * self.pitch * self.element_bytes

    @property
    def name(self) -> str:
        changes = []
        if self.padding:
            changes.append(f"padded by {self.padding}")
        if self.swizzle:
            moves = self._swizzle_moves_any()
            changes.append("swizzled" if moves else "swizzled, which moves nothing here")
        return " and ".join(changes) if changes else "row-major"

    def _swizzle_moves_any(self) -> bool:
        swizzle = self.swizzle
        if isinstance(swizzle, BitSwizzle):  # which is linear, so offsets of one bit tell
            offset_bits = int(self.rows * self.pitch - 1).bit_length()
            return any(swizzle(1 << bit) != 1 << bit for bit in range(offset_bits))
        return swizzle is not None and swizzle.max_phase > 1 and self.rows > swizzle.per_phase

    def _before_bit_swizzle(self, row: Index, column: Index) -> tuple[Index, Index]:
        """An element's column and offset, with everything applied but a BitSwizzle."""
        if isinstance(self.swizzle, Swizzle):
            column = self.swizzle.column(row, column)
        elif self.pad_every and self.padding:
            column = column + (column // self.pad_every) * self.padding
        if self.rows == 1 and isinstance(row, Formula):
            return column, column  # the row is 0, so no op is spent on it
        return column, row * self.pitch + column

    def _offset(self, row: Index, column: Index) -> Index:
        _, offset = self._before_bit_swizzle(row, column)
        return self.swizzle(offset) if isinstance(self.swizzle, BitSwizzle) else offset

    def offset(self, row: Numbers, column: Numbers) -> Numbers:
        """Where an element is, counted in elements. Takes numbers or arrays."""
        if np.any((row < 0) | (row >= self.rows) | (column < 0) | (column >= self.columns)):
            raise IndexError(f"[{row}, {column}] is outside the {self.rows} x {self.columns} tile")
        return self._offset(row, column)

    def position(self, row: Index, column: Index) -> tuple[Index, Index]:
        """Where an element is, as the row and column of a buffer that is `pitch` wide."""
        column, offset = self._before_bit_swizzle(row, column)
        if not isinstance(self.swizzle, BitSwizzle):
            return row, column
        if self.pitch % self.swizzle.span:  # the element may move to another row
            offset = self.swizzle(offset)
            return offset // self.pitch, offset % self.pitch
        for flip in self.swizzle.flips(offset):
            column = column ^ flip
        return row, column

    def offsets(self) -> Ints:
        """The offset of every element, as a rows x columns array."""
        self.within_limit()
        return self._offset(np.arange(self.rows)[:, None], np.arange(self.columns))

    def addresses_of(self, elements: Ints) -> Ints:
        """The byte addresses of elements that are numbered in row-major order. -1 stays -1."""
        row = elements // self.columns
        column = elements - row * self.columns
        return np.where(elements < 0, INACTIVE, self._offset(row, column) * self.element_bytes)

    def address(self, row: Numbers, column: Numbers) -> Numbers:
        return self.offset(row, column) * self.element_bytes

    def bank(self, row: Numbers, column: Numbers) -> Numbers:
        return (self.address(row, column) // WORD_BYTES) % BANKS

    def banks(self) -> Ints:
        """The bank of every element, as a rows x columns array."""
        addresses = self.offsets() * self.element_bytes
        return (addresses // WORD_BYTES) % BANKS

    def c_expression(self, row: str = "row", column: str = "col") -> str:
        """An element's offset in C, for variables of these names."""
        column = self._c_column(row, column)
        offset = f"{row} * {self.pitch} + {column}"
        if isinstance(self.swizzle, BitSwizzle):
            return self.swizzle.c_expression(column if self.rows == 1 else f"({offset})")
        if self.rows == 1 and self.pad_every:
            return column
        return offset

    def _c_column(self, row: str, column: str) -> str:
        """An element's place within its row, in C."""
        if isinstance(self.swizzle, Swizzle) and self.swizzle.max_phase > 1:
            return f"({self.swizzle.c_expression(row, column)})"
        if not self.pad_every or not self.padding:
            return column
        skipped = f"{column} / {self.pad_every}"
        if self.padding > 1:
            skipped += f" * {self.padding}"
        return f"{column} + {skipped}"

    def require_whole(self, access_bytes: int) -> None:
        """Raise unless the elements of an access this wide stay side by side and in order."""
        splits = f"splits a {access_bytes}-byte access"
        if self.swizzle:
            run_bytes = self.swizzle.run * self.element_bytes
            if run_bytes < access_bytes:
                raise LayoutError(f"this swizzle moves {run_bytes}-byte runs, which {splits}")
        if self.pad_every and self.padding:
            run_bytes = self.pad_every * self.element_bytes
            if run_bytes % access_bytes:
                run = counted(self.pad_every, "column")
                raise LayoutError(f"padding after every {run} {splits}")


def _require_at_least(least: int, name: str, value: int) -> None:
    if not isinstance(value, Integral) or value < least:
        raise LayoutError(f"{name} must be a whole number from {least} up, not {value!r}")
