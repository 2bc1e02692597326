"""Attributes: the compile-time values that an op carries. Tensor constants are in dense.py."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from irlab.ir.floats import Real
from irlab.ir.types import (
    I1,
    I64,
    Attribute,
    FloatType,
    Number,
    Opaque,
    ScalarType,
    Type,
    WholeNumberType,
    commas,
)

BARE_NAME = re.compile(r"[A-Za-z_][\w$.]*", re.ASCII)
_NEEDS_ESCAPE = re.compile(rb'[^ -~]|["\\]')  # all but printable ASCII; a quote; a backslash


@dataclass(frozen=True, eq=False, repr=False)
class IntegerAttr(Attribute):
    bits: int
    type: WholeNumberType

    @classmethod
    def of(cls, value: int, type: WholeNumberType = I64) -> "IntegerAttr":
        return cls(type.encode(value), type)

    @property
    def value(self) -> int:
        return self.type.decode(self.bits)

    def spell(self) -> str:
        number = self.type.spell_bits(self.bits)
        return number if self.type == I1 else f"{number} : {self.type}"


@dataclass(frozen=True, eq=False, repr=False)
class FloatAttr(Attribute):
    bits: int
    type: FloatType

    @property
    def value(self) -> Real:
        return self.type.decode(self.bits)

    def spell(self) -> str:
        return f"{self.type.spell_bits(self.bits)} : {self.type}"


@dataclass(frozen=True, eq=False, repr=False)
class StringAttr(Attribute):
    value: str
    type: Type | None = None

    def spell(self) -> str:
        text = quote(self.value)
        return f"{text} : {self.type}" if self.type else text


class UnitAttr(Attribute):
    def spell(self) -> str:
        return "unit"


@dataclass(frozen=True, eq=False, repr=False)
class TypeAttr(Attribute):
    value: Type

    def spell(self) -> str:
        return str(self.value)

    def parts(self) -> tuple[Type]:
        return (self.value,)


@dataclass(frozen=True, eq=False, repr=False)
class SymbolRefAttr(Attribute):
    path: tuple[str, ...]

    def spell(self) -> str:
        return "::".join(f"@{spell_name(name)}" for name in self.path)


@dataclass(frozen=True, eq=False, repr=False)
class ArrayAttr(Attribute):
    items: tuple[Attribute, ...]

    def spell(self) -> str:
        return f"[{commas(map(spell_without_i64, self.items))}]"

    def parts(self) -> tuple[Attribute, ...]:
        return self.items


@dataclass(frozen=True, eq=False, repr=False)
class DictAttr(Attribute):
    entries: Mapping[str, Attribute]

    def spell(self) -> str:
        return spell_dict(self.entries)

    def parts(self) -> tuple[Attribute, ...]:
        return tuple(self.entries.values())


@dataclass(frozen=True, eq=False, repr=False)
class DenseArrayAttr(Attribute):
    """`array<i32: 1, 0>`"""

    element_type: ScalarType
    bits: tuple[int, ...]

    @classmethod
    def of(cls, values: Iterable[Number], element_type: ScalarType = I64) -> "DenseArrayAttr":
        return cls(element_type, tuple(map(element_type.encode, values)))

    @property
    def values(self) -> list[int]:
        return [int(self.element_type.decode(bits)) for bits in self.bits]

    def spell(self) -> str:
        if not self.bits:
            return f"array<{self.element_type}>"
        elements = map(self.element_type.spell_bits, self.bits)
        return f"array<{self.element_type}: {commas(elements)}>"


@dataclass(frozen=True, eq=False, repr=False)
class OpaqueAttr(Opaque, Attribute):
    """A dialect's attribute, or a builtin one that no rule looks into, such as `sparse<...>`."""

    type: Type | None = None

    def spell(self) -> str:
        text = f"loc({self.body})" if self.name == "loc" else super().spell()
        return f"{text} : {self.type}" if self.type else text


UNIT = UnitAttr()


def quote(text: str) -> str:
    """A string literal in ASCII, which every terminal and file encoding leaves alone."""
    escaped = _NEEDS_ESCAPE.sub(_escape, text.encode("utf-8", "surrogateescape"))
    return f'"{escaped.decode()}"'


def _escape(found: re.Match[bytes]) -> bytes:
    if found[0] == b"\\":
        return b"\\\\"
    return b"\\%02X" % ord(found[0])


def spell_name(name: str) -> str:
    return name if BARE_NAME.fullmatch(name) else quote(name)


def spell_dict(entries: Mapping[str, object]) -> str:
    spelled = []
    for name in sorted(entries):
        if isinstance(entries[name], UnitAttr):
            spelled.append(spell_name(name))
        else:
            spelled.append(f"{spell_name(name)} = {entries[name]}")
    return "{" + commas(spelled) + "}"


def spell_without_i64(attribute: Attribute) -> str:
    """An attribute as in a list or a memory space, where MLIR leaves out an integer's `: i64`."""
    if isinstance(attribute, IntegerAttr):
        return attribute.text.removesuffix(" : i64")
    return attribute.text
