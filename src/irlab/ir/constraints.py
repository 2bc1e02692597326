"""The words that a signature may use for a type or an attribute.

Each has a summary, which is worded as in MLIR's messages.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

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
from irlab.ir.syntax.attribute_parser import AttributeParser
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


@dataclass(frozen=True)
class TypeConstraint:
    """What the type of an operand or a result must be."""

    summary: str
    accepts: Callable[[Any], bool]
    only: Type | None = None  # when just one type will do, the syntax need not spell it
    # A dialect type's name, which an op's syntax may leave out: `<...>` for `!nvgpu.a.b<...>`.
    name: str = ""


def exactly(type: Type, summary: str = "") -> TypeConstraint:
    return TypeConstraint(summary or str(type), lambda other: other == type, type)


def named(name: str) -> TypeConstraint:
    """The dialect type of this name, with any body."""

    def accepts(type: Type) -> bool:
        return isinstance(type, OpaqueType) and type.name == name

    return TypeConstraint(name, accepts, name=name)


def element_of(type: Type) -> Type:
    return type.element_type if isinstance(type, ShapedType) else type


def _like(accepts: Callable[[Type], bool]) -> Callable[[Type], bool]:
    """Extends a test of scalars to vectors and tensors of them."""
    return lambda type: not isinstance(type, MemRefType) and accepts(element_of(type))


def _is_signless(type: Type) -> bool:
    return isinstance(type, WholeNumberType) and type.is_signless


def _instance_of(kind: type[Type]) -> Callable[[Type], bool]:
    return lambda type: isinstance(type, kind)


def _ranked(kind: type[ShapedType]) -> Callable[[Type], bool]:
    return lambda type: isinstance(type, kind) and type.has_rank


def _is_vector_with_dimensions(type: Type) -> bool:
    return isinstance(type, VectorType) and type.rank > 0


def _bools_like(type: Type) -> Type:
    return type.with_element_type(I1) if isinstance(type, ShapedType) else I1


TYPES = {
    "any": TypeConstraint("any type", lambda _: True),
    "index": exactly(INDEX),
    "i1": exactly(I1, "1-bit signless integer"),
    "i32": exactly(I32, "32-bit signless integer"),
    "integer": TypeConstraint("signless integer or index", _is_signless),
    "ints": TypeConstraint("signless-integer-like", _like(_is_signless)),
    "floats": TypeConstraint("floating-point-like", _like(_instance_of(FloatType))),
    "bools": TypeConstraint("bool-like", _like(lambda type: type == I1)),
    "shaped": TypeConstraint("shaped of any type values", _instance_of(ShapedType)),
    "ranked": TypeConstraint("ranked shaped of any type values", _ranked(ShapedType)),
    "tensor": TypeConstraint("ranked tensor of any type values", _ranked(TensorType)),
    "any_tensor": TypeConstraint("tensor of any type values", _instance_of(TensorType)),
    "memref": TypeConstraint("memref of any type values", _ranked(MemRefType)),
    "any_memref": TypeConstraint(
        "ranked or unranked memref of any type values", _instance_of(MemRefType)
    ),
    "vector": TypeConstraint("vector of any type values", _is_vector_with_dimensions),
    "any_vector": TypeConstraint("vector of any type values", _instance_of(VectorType)),
}

# Types that follow from another operand's or result's, written as in `element(memref)`.
DERIVED: dict[str, Callable[[Type], Type]] = {
    "same": lambda type: type,
    "element": element_of,
    "bool": _bools_like,
}


@cache
def derivation(constraint: str) -> tuple[Callable[[Type], Type], str] | None:
    """The function in a constraint such as `element(memref)`, and the name whose type it takes."""
    call = re.fullmatch(r"(\w+)\((\w+)\)", constraint)
    if not call:
        return None
    function, origin = call.groups()
    return DERIVED[function], origin


@dataclass(frozen=True)
class AttributeKind:
    """What an attribute must be, and its short spelling in an op's own syntax."""

    summary: str
    accepts: Callable[[Any], bool]
    read: Callable[[AttributeParser], Attribute] = lambda parser: parser.attribute()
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
    """A dense array of this type, which an op's syntax spells as `[1, 2]`."""
    summary = f"{type} dense array attribute"
    if length:
        summary += f" with exactly {length} elements"

    def accepts(attribute: Attribute) -> bool:
        if not isinstance(attribute, DenseArrayAttr) or attribute.element_type != type:
            return False
        return length is None or len(attribute.bits) == length

    return AttributeKind(
        summary,
        accepts,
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
    """An enum that is stored as the position of its keyword."""
    return keywords(f"one of {words}", words, lambda position, _: IntegerAttr(position, type))


def angled(name: str) -> AttributeKind:
    """A dialect attribute whose op leaves its name out: `<fast>` for `#arith.fastmath<fast>`."""

    def read(parser: AttributeParser) -> Attribute:
        if parser.at("#"):
            return parser.attribute()
        return OpaqueAttr(name, parser.balanced("<"))

    return AttributeKind(
        name,
        lambda attribute: isinstance(attribute, OpaqueAttr) and attribute.name == name,
        read,
        lambda attribute: f"<{attribute.body}>",
    )


def _is_i64_list(attribute: Attribute) -> bool:
    if not isinstance(attribute, ArrayAttr):
        return False
    return all(isinstance(item, IntegerAttr) and item.type == I64 for item in attribute.items)


def _is_function_type(attribute: Attribute) -> bool:
    return isinstance(attribute, TypeAttr) and isinstance(attribute.value, FunctionType)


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
    "i64_list": AttributeKind("64-bit integer array attribute", _is_i64_list),
    "string": _instance(StringAttr, "string attribute"),
    "symbol": AttributeKind(
        "string attribute",
        lambda attribute: isinstance(attribute, StringAttr),
        lambda parser: StringAttr(parser.symbol()),
        lambda attribute: f"@{spell_name(attribute.value)}",
    ),
    "reference": _instance(SymbolRefAttr, "symbol reference attribute"),
    "type": _instance(TypeAttr, "any type attribute"),
    "function_type": AttributeKind("type attribute of function type", _is_function_type),
    "map": _instance(AffineMap, "AffineMap attribute"),
}
