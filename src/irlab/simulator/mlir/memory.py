"""Buffers, which are bytes that may each be known or not, and the strided views that memrefs are."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from irlab.ir import DYNAMIC, MemRefType, Op, Type, Value
from irlab.ir.arrays import DTYPES, Array
from irlab.ir.types import WholeNumberType
from irlab.simulator.mlir.values import Unknown, byte_size, has_numbers, scalar_of, wrap

LARGEST_TRACKED = 2**26  # bytes; of a larger buffer nothing is ever known


def storage_dtype(type: Type) -> np.dtype[Any] | None:
    scalar = scalar_of(type)
    if not has_numbers(scalar) or not (size := byte_size(scalar)) or (scalar is not type and scalar.width == 1):
        return None
    return np.dtype(f"i{size}" if isinstance(scalar, WholeNumberType) else DTYPES[str(scalar)])


def from_storage(numbers: Array, type: Type) -> Array:
    scalar = scalar_of(type)
    return wrap(numbers.astype(np.int64), scalar.width) if isinstance(scalar, WholeNumberType) else numbers


@dataclass(eq=False)
class Buffer:
    origin: Value | Op  # the value that first names it, or its memref.global
    type: MemRefType
    size: int | None  # in bytes, if known
    data: Array | None = None  # None while no byte is known
    known: Array | None = None

    def forget(self) -> None:
        self.data = self.known = None

    def fill(self, contents: Array) -> None:
        self.data = np.frombuffer(contents.tobytes(), np.uint8).copy()
        self.known = np.ones(len(self.data), bool)

    def read(self, places: Array) -> Array | None:
        """The bytes there, or None unless all are known."""
        if self.data is None or self.known is None or not self.known[places].all():
            return None
        found: Array = self.data[places]
        return found

    def write(self, places: Array, data: Array | None) -> None:
        """None writes bytes that are unknown."""
        if self.known is None and data is not None and self.size is not None and self.size <= LARGEST_TRACKED:
            self.data, self.known = np.zeros(self.size, np.uint8), np.zeros(self.size, bool)
        if self.data is not None and self.known is not None:
            self.known[places] = data is not None
            self.data[places] = 0 if data is None else data


@dataclass(frozen=True)
class View:
    """Element [i, j] starts at byte `offset + i * strides[0] + j * strides[1]` of the buffer."""

    buffer: Buffer
    base: Array  # where the memref's own offset counts from: a thread's copy, or a memref.view's shift
    offset: Array
    sizes: list[Any]  # each a number, an array with one for each thread, or None if unknown
    strides: list[int]
    is_whole: bool = False  # so that an index within the sizes is within the buffer


def element_bytes(type: MemRefType) -> int:
    size = byte_size(type.element_type)
    if not size:
        raise Unknown(f"how {type.element_type} is laid out in memory")
    return size


def packed_strides(sizes: list[Any], element_bytes: int) -> list[int]:
    strides = [element_bytes]
    for size in reversed(sizes[1:]):
        if not isinstance(size, int):
            raise Unknown("the size of a row that is not known")
        strides.insert(0, strides[0] * size)
    return strides[: len(sizes)]


def new_view(origin: Value | Op, type: Any, sizes: list[int | None] | None = None, copies: int = 1) -> View:
    """All of a new buffer. With `copies`, each thread has its own."""
    if not type.has_rank or not type.is_strided:
        raise Unknown(f"the layout of {type}")
    each = element_bytes(type)
    sizes = sizes or [None if size == DYNAMIC else size for size in type.shape]
    strides, offset = packed_strides(sizes, each) if not type.layout else [], 0
    if type.layout:
        steps, offset = type.get_strides_and_offset()
        if DYNAMIC in steps or offset == DYNAMIC or min([*steps, offset]) < 0:
            raise Unknown(f"the strides of {type}")
        strides = [step * each for step in steps]
    size = None
    if None not in sizes:
        last = sum(((length or 0) - 1) * stride for length, stride in zip(sizes, strides, strict=True))
        size = (offset * each + last + each) * (0 not in sizes)
    if max([size or 0, *strides]) * copies >= 2**62:
        raise Unknown(f"{type}, which is too large to address")
    base = np.arange(copies if size else 1) * (size or 0)
    buffer = Buffer(origin, type, size and size * copies)
    return View(buffer, base, base + offset * each, list(sizes), strides, is_whole=True)
