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
        """What `==` compares: the text, with each part's own key in place of that part."""
        key = self.text
        for part in self.parts():
            if part and isinstance(part.key, str) and part.key != part.text:
                key = key.replace(part.text, part.key)
        return key

    @cached_property
    def unknown_parts(self) -> frozenset[str]:
        """The names of the dialect types and attributes in here. irlab does not read into them."""
        names: frozenset[str] = frozenset()
        return names.union(*[part.unknown_parts for part in self.parts() if part])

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
    """A type of number. A constant is kept as its bits, which these methods read and write."""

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
        count = 2**self.width
        lowest = 0 if self.is_unsigned or self.is_bool else -(count // 2)
        return lowest, lowest + count - 1

    def decode(self, bits: int) -> int:
        if self.is_unsigned or self.is_bool:
            return bits
        return as_signed(bits, self.width)

    def encode(self, value: Number) -> int:
        """The bits of `value`. One that does not fit wraps around, as in the hardware."""
        mask = (1 << self.width) - 1
        return int(value) & mask

    def spell_bits(self, bits: int) -> str:
        if self.is_bool:
            return "true" if bits else "false"
        value = self.decode(bits)
        if value.bit_length() > 4096:  # Python refuses to write a very long number in decimal
            return hex(value)
        return str(value)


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
    """`index`, whose width belongs to the target. Its constants are stored in 64 bits."""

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


_STRING_FLOAT_OR_SPACE = r'(?P<string>"[^"]*")|\b(?P<float>\d+\.\d*(?:[eE][-+]?\d+)?)|\B\s+|\s+\B'


@dataclass(frozen=True, eq=False, repr=False)
class Opaque(Spelled):
    """A dialect's own type or attribute, kept as written: `!tosa.shape<2>` has the body `2`."""

    name: str
    body: str | None = None

    def spell(self) -> str:
        return self.name if self.body is None else f"{self.name}<{self.body}>"

    @cached_property
    def key(self) -> str:
        """The text, with no needless space outside strings, and each float written one way."""

        def normalized(token: re.Match[str]) -> str:
            if token["float"]:
                return repr(float(token["float"]))
            return token["string"] or ""

        return re.sub(_STRING_FLOAT_OR_SPACE, normalized, self.text)

    @cached_property
    def unknown_parts(self) -> frozenset[str]:
        return frozenset([self.name])


class OpaqueType(Opaque, Type):
    pass


INDEX = IndexType()
I1 = IntegerType(1)
I8 = IntegerType(8)
I32 = IntegerType(32)
I64 = IntegerType(64)
F32 = FloatType("f32")
F64 = FloatType("f64")


def as_signed(bits: int, width: int) -> int:
    """The low `width` bits, read in two's complement."""
    count = 1 << width
    half = count >> 1
    return ((bits + half) & (count - 1)) - half


def commas(items: Iterable[object]) -> str:
    return ", ".join(map(str, items))


def spell_results(types: Sequence[Type]) -> str:
    """What follows a `->`. A single type needs no parentheses, unless it has an arrow itself."""
    if len(types) == 1 and not isinstance(types[0], FunctionType):
        return str(types[0])
    return f"({commas(types)})"
