"""Constants of a shaped type. A splat, whose elements are all the same, is stored as one element however big it is."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

from irlab.ir import limits
from irlab.ir.attributes import spell_name
from irlab.ir.shaped import ShapedType
from irlab.ir.types import Attribute, Number, ScalarType, commas

LONGEST_LIST = 100  # MLIR prints longer constants in hex


def storage_bytes(element_type: ScalarType) -> int:
    return max(1, (element_type.width + 7) // 8)


@dataclass(frozen=True, eq=False, repr=False)
class DenseElements(Attribute):
    """`dense<[1, 2]> : tensor<2xi32>`: the elements are right here, as little-endian bytes in row-major order."""

    type: ShapedType
    data: bytes

    def __post_init__(self) -> None:
        first = self.data[: self.element_bytes]
        if self.data.endswith(first) and self.data == first * (len(self.data) // self.element_bytes):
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
        if self.type.num_elements > limits.EXPANDED_ELEMENTS:
            raise ValueError(f"{self.type} is over irlab's limit of {limits.EXPANDED_ELEMENTS:,} elements to write out")
        return list(self.stored_values()) * (self.type.num_elements if self.is_splat else 1)

    @cached_property
    def key(self) -> object:
        return self.type, self.data

    def parts(self) -> tuple[ShapedType]:
        return (self.type,)

    @property
    def literal(self) -> str:
        """The part between the angle brackets."""
        elements = map(self.element_type.spell_bits, self.stored_bits())
        if self.is_splat or not self.data:
            return commas(elements)
        if self.type.num_elements > LONGEST_LIST and self.element_type.width > 1:
            return f'"0x{self.data.hex().upper()}"'
        if self.type.num_elements > limits.LIST_ITEMS and self.element_type.width == 1:  # eight to a byte
            packed = int(self.data[::-1].translate(bytes.maketrans(b"\0\1", b"01")), 2)
            return f'"0x{packed.to_bytes((len(self.data) + 7) // 8, "little").hex().upper()}"'
        for size in reversed(self.type.shape):
            elements = _lists_of(size, elements)  # type: ignore[assignment]
        return next(elements)

    def spell(self) -> str:
        return f"dense<{self.literal}> : {self.type}"


def _lists_of(size: int, items: Iterator[str]) -> Iterator[str]:
    while chunk := list(islice(items, size)):
        yield f"[{commas(chunk)}]"


@dataclass(frozen=True, eq=False, repr=False)
class DenseResource(Attribute):
    """`dense_resource<weights> : tensor<2xi32>`: only a name. The bytes are at the end of the file, or nowhere."""

    type: ShapedType
    name: str
    blobs: dict[str, str]  # the file's resources as hex strings, filled in once the parser gets to them

    def load(self) -> DenseElements | None:
        """The elements, if the file has them."""
        element_type, blob = self.type.element_type, self.blobs.get(self.name)
        if blob is None or not isinstance(element_type, ScalarType) or not self.type.has_static_shape:
            return None
        data = bytes.fromhex(blob[2:])[4:]  # after "0x" and four bytes that give the alignment
        return (
            DenseElements(self.type, data)
            if len(data) == self.type.num_elements * storage_bytes(element_type)
            else None
        )

    def spell(self) -> str:
        return f"dense_resource<{spell_name(self.name)}> : {self.type}"

    def parts(self) -> tuple[ShapedType]:
        return (self.type,)
