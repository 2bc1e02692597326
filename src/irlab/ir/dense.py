"""Constants of a shaped type.

A splat, whose elements are all the same, is stored as one element however big it is.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

import irlab.ir.limits as limits
from irlab.ir.attributes import spell_name
from irlab.ir.shaped import ShapedType
from irlab.ir.types import Attribute, Number, ScalarType, commas

LONGEST_LIST = 100  # MLIR prints longer constants in hex
_ALIGNMENT_BYTES = 4  # a resource starts with its alignment, and the elements follow


def storage_bytes(element_type: ScalarType) -> int:
    return max(1, (element_type.width + 7) // 8)


def pack_bits(data: bytes) -> bytes:
    """One-bit elements as MLIR writes them in hex: eight to a byte, the first in the lowest bit."""
    digits = data.translate(bytes.maketrans(b"\0\1", b"01"))
    number = int(digits[::-1], 2)
    return number.to_bytes((len(data) + 7) // 8, "little")


def unpack_bits(packed: bytes, count: int) -> bytes:
    """The first `count` bits of `packed`, one to a byte."""
    number = int.from_bytes(packed, "little")
    lowest_first = f"{number:0{count}b}"[::-1]
    digits = lowest_first[:count].encode()
    return digits.translate(bytes.maketrans(b"01", b"\0\1"))


@dataclass(frozen=True, eq=False, repr=False)
class DenseElements(Attribute):
    """A constant that holds its elements, such as `dense<[1, 2]> : tensor<2xi32>`.

    `data` has them as little-endian bytes, in row-major order.
    """

    type: ShapedType
    data: bytes

    def __post_init__(self) -> None:
        first = self.data[: self.element_bytes]
        could_be_splat = self.data.endswith(first)  # a quick test, which spares most the long one
        if could_be_splat and self.data == first * self.stored_count:
            object.__setattr__(self, "data", first)

    @classmethod
    def from_bits(cls, type: ShapedType, bits: Iterable[int]) -> "DenseElements":
        assert isinstance(type.element_type, ScalarType)
        size = storage_bytes(type.element_type)
        return cls(type, b"".join(element.to_bytes(size, "little") for element in bits))

    @classmethod
    def from_values(cls, type: ShapedType, values: Iterable[Number]) -> "DenseElements":
        assert isinstance(type.element_type, ScalarType)
        return cls.from_bits(type, map(type.element_type.encode, values))

    @property
    def element_type(self) -> ScalarType:
        assert isinstance(self.type.element_type, ScalarType)
        return self.type.element_type

    @cached_property
    def element_bytes(self) -> int:
        return storage_bytes(self.element_type)

    @property
    def is_splat(self) -> bool:
        return len(self.data) == self.element_bytes

    @property
    def stored_count(self) -> int:
        return len(self.data) // self.element_bytes

    def bits_at(self, position: int) -> int:
        start = 0 if self.is_splat else position * self.element_bytes
        return int.from_bytes(self.data[start : start + self.element_bytes], "little")

    @property
    def bits(self) -> int:
        """The bits of the first element, which in a splat is every element."""
        return self.bits_at(0)

    @property
    def value(self) -> Number:
        return self.element_type.decode(self.bits)

    def stored_bits(self) -> Iterator[int]:
        """Every element's bits, or one element's for a splat."""
        return map(self.bits_at, range(self.stored_count))

    def stored_values(self) -> Iterator[Number]:
        return map(self.element_type.decode, self.stored_bits())

    @property
    def values(self) -> list[Number]:
        """Every element. This writes a splat out, so ask only of a small constant."""
        count = self.type.num_elements
        if count > limits.EXPANDED_ELEMENTS:
            limit = f"{limits.EXPANDED_ELEMENTS:,} elements"
            raise ValueError(f"{self.type} is over irlab's limit of {limit} to write out")
        if self.is_splat:
            return [self.value] * count
        return list(self.stored_values())

    @cached_property
    def key(self) -> object:
        return self.type, self.data

    def parts(self) -> tuple[ShapedType]:
        return (self.type,)

    @property
    def literal(self) -> str:
        """The text between the angle brackets of `dense<...>`."""
        elements: Iterator[str] = map(self.element_type.spell_bits, self.stored_bits())
        if self.is_splat or not self.data:
            return commas(elements)
        count = self.type.num_elements
        if count > LONGEST_LIST and self.element_type.width > 1:
            return _spell_hex(self.data)
        if count > limits.LIST_ITEMS and self.element_type.width == 1:
            return _spell_hex(pack_bits(self.data))
        for size in reversed(self.type.shape):
            elements = _lists_of(size, elements)
        return next(elements)

    def spell(self) -> str:
        return f"dense<{self.literal}> : {self.type}"


def _spell_hex(data: bytes) -> str:
    return f'"0x{data.hex().upper()}"'


def _lists_of(size: int, items: Iterator[str]) -> Iterator[str]:
    """The items in brackets, `size` at a time."""
    while chunk := list(islice(items, size)):
        yield f"[{commas(chunk)}]"


@dataclass(frozen=True, eq=False, repr=False)
class DenseResource(Attribute):
    """A constant that only names its elements: `dense_resource<weights> : tensor<2xi32>`.

    The bytes are at the end of the file, or nowhere.
    """

    type: ShapedType
    name: str
    blobs: dict[str, str]  # the file's resources in hex, filled in when the parser gets to them

    def load(self) -> DenseElements | None:
        """The elements, if the file has them."""
        blob = self.blobs.get(self.name)
        if blob is None:
            return None
        element_type = self.type.element_type
        if not isinstance(element_type, ScalarType) or not self.type.has_static_shape:
            return None
        hex_digits = blob[len("0x") :]
        data = bytes.fromhex(hex_digits)[_ALIGNMENT_BYTES:]
        if len(data) != self.type.num_elements * storage_bytes(element_type):
            return None
        return DenseElements(self.type, data)

    def spell(self) -> str:
        return f"dense_resource<{spell_name(self.name)}> : {self.type}"

    def parts(self) -> tuple[ShapedType]:
        return (self.type,)
