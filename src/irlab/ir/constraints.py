"""The words that a signature may use for a type or an attribute. Summaries are worded as in MLIR's messages."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING, Any

from irlab.ir.affine import AffineMap
from irlab.ir.attributes import (
    ArrayAttr,
    DenseArrayAttr,
    IntegerAttr,
    OpaqueAttr,
    StringAttr,
    SymbolRefAttr,
    TypeAttr,
    UnitAttr,
    spell_name,
)
from irlab.ir.shaped import MemRefType, ShapedType, TensorType, VectorType
from irlab.ir.types import (
    I1,
    I32,
    I64,
    INDEX,
    Attribute,
    FloatType,
    FunctionType,
    OpaqueType,
    Type,
    WholeNumberType,
    commas,
)

if TYPE_CHECKING:
    from irlab.ir.syntax.attribute_parser import AttributeParser


@dataclass(frozen=True)
class TypeConstraint:
    summary: str
    accepts: Callable[[Any], bool]
    only: Type | None = None  # when just one type will do, the syntax need not spell it
    name: str = ""  # of a dialect type, which an op's syntax may leave out: `<...>` for `!nvgpu.mbarrier.group<...>`


def exactly(type: Type, summary: str = "") -> TypeConstraint:
    return TypeConstraint(summary or str(type), lambda other: other == type, type)


def named(name: str) -> TypeConstraint:
    return TypeConstraint(name, lambda type: isinstance(type, OpaqueType) and type.name == name, name=name)


def element_of(type: Type) -> Type:
    return type.element_type if isinstance(type, ShapedType) else type


def _like(accepts: Callable[[Type], bool]) -> Callable[[Type], bool]:
    """A scalar, or a vector or tensor of them."""
    return lambda type: not isinstance(type, MemRefType) and accepts(element_of(type))


def _is_signless(type: Type) -> bool:
    return isinstance(type, WholeNumberType) and type.is_signless


TYPES = {
    "any": TypeConstraint("any type", lambda _: True),
    "index": exactly(INDEX),
    "i1": exactly(I1, "1-bit signless integer"),
    "i32": exactly(I32, "32-bit signless integer"),
    "integer": TypeConstraint("signless integer or index", _is_signless),
    "ints": TypeConstraint("signless-integer-like", _like(_is_signless)),
    "floats": TypeConstraint("floating-point-like", _like(lambda t: isinstance(t, FloatType))),
    "bools": TypeConstraint("bool-like", _like(lambda t: t == I1)),
    "shaped": TypeConstraint("shaped of any type values", lambda t: isinstance(t, ShapedType)),
    "ranked": TypeConstraint("ranked shaped of any type values", lambda t: isinstance(t, ShapedType) and t.has_rank),
    "tensor": TypeConstraint("ranked tensor of any type values", lambda t: isinstance(t, TensorType) and t.has_rank),
    "any_tensor": TypeConstraint("tensor of any type values", lambda t: isinstance(t, TensorType)),
    "memref": TypeConstraint("memref of any type values", lambda t: isinstance(t, MemRefType) and t.has_rank),
    "any_memref": TypeConstraint("ranked or unranked memref of any type values", lambda t: isinstance(t, MemRefType)),
    "vector": TypeConstraint("vector of any type values", lambda t: isinstance(t, VectorType) and t.rank > 0),
    "any_vector": TypeConstraint("vector of any type values", lambda t: isinstance(t, VectorType)),
}

# Types that follow from another operand's or result's, written as in `element(memref)`.
DERIVED: dict[str, Callable[[Type], Type]] = {
    "same": lambda type: type,
    "element": element_of,
    "bool": lambda type: type.with_element_type(I1) if isinstance(type, ShapedType) else I1,
}


@cache
def derivation(constraint: str) -> tuple[Callable[[Type], Type], str] | None:
    """For `element(memref)`: the function, and the name whose type it takes."""
    call = re.fullmatch(r"(\w+)\((\w+)\)", constraint)
    return (DERIVED[call[1]], call[2]) if call else None


@dataclass(frozen=True)
class AttributeKind:
    """What an attribute must be, and its short spelling in an op's own syntax."""

    summary: str
    accepts: Callable[[Any], bool]
    read: "Callable[[AttributeParser], Attribute]" = lambda parser: parser.attribute()
    write: Callable[[Any], str] = str
    keywords: Sequence[str] = ()


def _instance(kind: type, summary: str) -> AttributeKind:
    return AttributeKind(summary, lambda attribute: isinstance(attribute, kind))


def _integer(type: WholeNumberType, summary: str) -> AttributeKind:
    return AttributeKind(
        summary,
        lambda attribute: isinstance(attribute, IntegerAttr) and attribute.type == type,
        lambda parser: parser.attribute(type),
        lambda attribute: type.spell_bits(attribute.bits),
    )


def integers(type: WholeNumberType, length: int | None = None) -> AttributeKind:
    return AttributeKind(
        f"{type} dense array attribute" + (f" with exactly {length} elements" if length else ""),
        lambda a: isinstance(a, DenseArrayAttr) and a.element_type == type and length in (None, len(a.bits)),
        lambda parser: DenseArrayAttr.of(parser.listed("[", parser.integer, "]"), type),
        lambda attribute: f"[{commas(attribute.values)}]",
    )


def keywords(summary: str, words: str, make: Callable[[int, str], Attribute]) -> AttributeKind:
    """An enum. `make` builds the attribute from a keyword and its position."""
    by_word = {word: make(position, word) for position, word in enumerate(words.split())}
    by_attribute = {attribute: word for word, attribute in by_word.items()}
    return AttributeKind(
        summary,
        lambda attribute: attribute in by_attribute,
        lambda parser: by_word[parser.one_of(list(by_word))],
        lambda attribute: by_attribute[attribute],
        list(by_word),
    )


def numbered(words: str, type: WholeNumberType = I64) -> AttributeKind:
    return keywords(f"one of {words}", words, lambda position, _: IntegerAttr(position, type))


def angled(name: str) -> AttributeKind:
    """A dialect attribute whose op leaves its name out: `<fast>` for `#arith.fastmath<fast>`."""
    return AttributeKind(
        name,
        lambda attribute: isinstance(attribute, OpaqueAttr) and attribute.name == name,
        lambda parser: parser.attribute() if parser.at("#") else OpaqueAttr(name, parser.balanced("<")),
        lambda attribute: f"<{attribute.body}>",
    )


ATTRIBUTES = {
    "any": _instance(Attribute, "any attribute"),
    "unit": _instance(UnitAttr, "unit attribute"),
    "bool": _integer(I1, "bool attribute"),
    "i32": _integer(I32, "32-bit signless integer attribute"),
    "i64": _integer(I64, "64-bit signless integer attribute"),
    "index": _integer(INDEX, "index attribute"),
    "i32s": integers(I32),
    "i64s": integers(I64),
    "list": _instance(ArrayAttr, "array attribute"),
    "i64_list": AttributeKind(
        "64-bit integer array attribute",
        lambda a: isinstance(a, ArrayAttr) and all(isinstance(i, IntegerAttr) and i.type == I64 for i in a.items),
    ),
    "string": _instance(StringAttr, "string attribute"),
    "symbol": AttributeKind(
        "string attribute",
        lambda attribute: isinstance(attribute, StringAttr),
        lambda parser: StringAttr(parser.symbol()),
        lambda attribute: f"@{spell_name(attribute.value)}",
    ),
    "reference": _instance(SymbolRefAttr, "symbol reference attribute"),
    "type": _instance(TypeAttr, "any type attribute"),
    "function_type": AttributeKind(
        "type attribute of function type", lambda a: isinstance(a, TypeAttr) and isinstance(a.value, FunctionType)
    ),
    "map": _instance(AffineMap, "AffineMap attribute"),
}
