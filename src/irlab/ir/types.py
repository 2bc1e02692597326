"""Types that have no shape, and what all types and attributes have in common."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

from irlab.ir.floats import FORMATS, FloatFormat, Real, spell_float

Number = int | Real


class Spelled:
    """An immutable thing that is equal to whatever MLIR would spell the same way."""

    def spell(self) -> str:
        raise NotImplementedError

    def parts(self) -> "tuple[Spelled | None, ...]":
        """The types and attributes inside this one."""
        return ()

    @cached_property
    def text(self) -> str:
        return self.spell()

    @cached_property
    def key(self) -> object:
        key = self.text
        for part in filter(None, self.parts()):
            if isinstance(part.key, str) and part.key != part.text:
                key = key.replace(part.text, part.key)
        return key

    @cached_property
    def unknown_parts(self) -> frozenset[str]:
        """The names of the dialect types and attributes in here, whose insides irlab does not read."""
        return frozenset().union(*(part.unknown_parts for part in self.parts() if part))

    def __str__(self) -> str:
        return self.text

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.text})"

    def __eq__(self, other: object) -> bool:
        return self is other or (type(other) is type(self) and self.key == other.key)

    def __hash__(self) -> int:
        return hash(self.key)


class Type(Spelled):
    pass


class Attribute(Spelled):
    pass


class InvalidType(ValueError):
    """A type that MLIR rejects."""


class ScalarType(Type):
    """A type of number. A constant is kept as its bits; these methods go between bits, values and text."""

    width: int

    def decode(self, bits: int) -> Number:
        raise NotImplementedError

    def encode(self, value: Number) -> int:
        raise NotImplementedError

    def spell_bits(self, bits: int) -> str:
        raise NotImplementedError


class WholeNumberType(ScalarType):
    signedness: str

    @property
    def is_unsigned(self) -> bool:
        return self.signedness == "u"

    @property
    def is_signless(self) -> bool:
        return not self.signedness

    @property
    def is_bool(self) -> bool:
        return self.width == 1 and self.is_signless

    @property
    def bounds(self) -> tuple[int, int]:
        """The smallest and the largest value."""
        lowest = 0 if self.is_unsigned or self.is_bool else -(2**self.width // 2)
        return lowest, lowest + 2**self.width - 1

    def decode(self, bits: int) -> int:
        return bits if self.is_unsigned or self.is_bool else as_signed(bits, self.width)

    def encode(self, value: Number) -> int:
        """Wraps around, as the hardware does."""
        return int(value) & (1 << self.width) - 1

    def spell_bits(self, bits: int) -> str:
        if self.is_bool:
            return "true" if bits else "false"
        value = self.decode(bits)
        return str(value) if value.bit_length() <= 4096 else hex(value)


@dataclass(frozen=True, eq=False, repr=False)
class IntegerType(WholeNumberType):
    width: int
    signedness: str = ""  # "" is signless, "s" signed and "u" unsigned

    MAX_WIDTH: ClassVar[int] = 2**24 - 1

    def __post_init__(self) -> None:
        if not 0 <= self.width <= self.MAX_WIDTH:
            raise InvalidType(f"integer bitwidth is limited to {self.MAX_WIDTH} bits")

    def spell(self) -> str:
        return f"{self.signedness}i{self.width}"


class IndexType(WholeNumberType):
    """Its width belongs to the target. Constants are stored in 64 bits."""

    width = 64
    signedness = ""

    def spell(self) -> str:
        return "index"


class FloatType(ScalarType):
    def __init__(self, name: str) -> None:
        self.name = name
        self.format: FloatFormat = FORMATS[name]
        self.width = self.format.width

    def spell(self) -> str:
        return self.name

    def decode(self, bits: int) -> Real:
        return self.format.decode(bits)

    def encode(self, value: Number) -> int:
        return self.format.encode(value)

    def spell_bits(self, bits: int) -> str:
        return spell_float(bits, self.format)


class NoneType(Type):
    def spell(self) -> str:
        return "none"


@dataclass(frozen=True, eq=False, repr=False)
class ComplexType(Type):
    element_type: Type

    def __post_init__(self) -> None:
        if not isinstance(self.element_type, IntegerType | FloatType):
            raise InvalidType("invalid element type for complex")

    def spell(self) -> str:
        return f"complex<{self.element_type}>"


@dataclass(frozen=True, eq=False, repr=False)
class TupleType(Type):
    types: tuple[Type, ...]

    def spell(self) -> str:
        return f"tuple<{commas(self.types)}>"

    def parts(self) -> tuple[Type, ...]:
        return self.types


@dataclass(frozen=True, eq=False, repr=False)
class FunctionType(Type):
    inputs: tuple[Type, ...]
    results: tuple[Type, ...]

    def spell(self) -> str:
        return f"({commas(self.inputs)}) -> {spell_results(self.results)}"

    def parts(self) -> tuple[Type, ...]:
        return self.inputs + self.results


@dataclass(frozen=True, eq=False, repr=False)
class Opaque(Spelled):
    """A dialect's own type or attribute, kept as it was written: `!tosa.shape<2>` has the body `2`."""

    name: str
    body: str | None = None

    def spell(self) -> str:
        return self.name if self.body is None else f"{self.name}<{self.body}>"

    @cached_property
    def key(self) -> str:
        """Spacing outside strings, and the way in which a float is written, make no difference."""

        def normal(token: re.Match[str]) -> str:
            return token["string"] or (repr(float(token["float"])) if token["float"] else "")

        return re.sub(r'(?P<string>"[^"]*")|\b(?P<float>\d+\.\d*(?:[eE][-+]?\d+)?)|\B\s+|\s+\B', normal, self.text)

    @cached_property
    def unknown_parts(self) -> frozenset[str]:
        return frozenset([self.name])


class OpaqueType(Opaque, Type):
    pass


INDEX = IndexType()
I1, I8, I32, I64 = (IntegerType(width) for width in (1, 8, 32, 64))
F32, F64 = FloatType("f32"), FloatType("f64")


def as_signed(bits: int, width: int) -> int:
    """The low `width` bits, read in two's complement."""
    half = 1 << width >> 1
    return (bits + half & (1 << width) - 1) - half


def commas(items: Iterable[object]) -> str:
    return ", ".join(map(str, items))


def spell_results(types: Sequence[Type]) -> str:
    return str(types[0]) if len(types) == 1 and not isinstance(types[0], FunctionType) else f"({commas(types)})"
