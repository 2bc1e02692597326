"""Reading attributes, constants included."""

import re
from collections.abc import Callable
from typing import Any

from irlab.ir import limits
from irlab.ir.attributes import (
    BARE_NAME,
    UNIT,
    ArrayAttr,
    DenseArrayAttr,
    DictAttr,
    FloatAttr,
    IntegerAttr,
    OpaqueAttr,
    StringAttr,
    SymbolRefAttr,
    TypeAttr,
)
from irlab.ir.dense import DenseElements, DenseResource, storage_bytes
from irlab.ir.shaped import DYNAMIC, ShapedType, StridedLayout
from irlab.ir.source import Source
from irlab.ir.syntax.affine_parser import parse_map
from irlab.ir.syntax.dialect_names import GPU_ADDRESS_SPACE, MEMORY_SPACES, attribute_fault
from irlab.ir.syntax.long_lists import read_long_list
from irlab.ir.syntax.type_parser import TypeParser
from irlab.ir.types import F64, I1, I64, Attribute, FloatType, IndexType, ScalarType, Type, WholeNumberType, commas

_NUMBER = re.compile(r"(?:-\s*)?(?:0x[0-9a-fA-F]+|[0-9]+(?:\.[0-9]*(?:[eE][-+]?[0-9]+)?)?)|true\b|false\b")
_PLAIN_ATTRIBUTE = re.compile(r"(?:dense<[\w.+-]+>|[\d.e+-]+) : \w+(?:<\w+>)?(?=[,}])")
_FIRST_WORD = re.compile(rf'\s*({BARE_NAME.pattern}|"[^"]*")\s*')
Literal = re.Match[str]


class AttributeParser(TypeParser):
    def __init__(self, source: Source, start: int = 0, end: int | None = None) -> None:
        super().__init__(source, start, end)
        self.blobs: dict[str, str] = {}

    def attribute(self, type: Type | None = None) -> Attribute:
        """`type` is given where an op's syntax implies it, and the text leaves it out."""
        return (
            self.nested(lambda: self._attribute(type)) if type else self.remembered(_PLAIN_ATTRIBUTE, self._attribute)
        )

    def _attribute(self, type: Type | None = None) -> Attribute:
        start, word = self.position, self.peek_word()
        if number := self.match(_NUMBER):
            return self._number(number, type)
        if word in ("dense", "dense_resource", "sparse"):
            return self._elements(self.word(), type)
        if self.at('"'):
            return StringAttr(self.string(), self._optional_type())
        if self.at("["):
            return ArrayAttr(tuple(self.bounded(self.listed("[", self.attribute, "]"))))
        if self.at("{"):
            entries = self.dictionary()
            self.bounded(list(entries.values()))
            return DictAttr(entries)
        if self.at("@"):
            path = [self.symbol()]
            while self.accept("::"):
                path.append(self.symbol())
            return SymbolRefAttr(tuple(path))
        if self.at("#"):
            name, body = self.dialect_item()
            if body is None and "." not in name:
                aliased: Attribute = self.alias(name, start)
                return aliased
            return self._dialect_attribute(name, body, start)
        if self.at_type():
            return TypeAttr(self.type())
        if self.accept("unit"):
            return UNIT
        if self.accept("loc"):
            return OpaqueAttr("loc", self.opaque_body("("))
        if self.accept("affine_set"):
            return OpaqueAttr("affine_set", self.opaque_body("<"))
        if self.accept("distinct"):
            return OpaqueAttr(f"distinct[{self.balanced('[')}]", self.opaque_body("<"))
        inside: dict[str, Callable[[], Attribute]] = {
            "affine_map": lambda: parse_map(self),
            "strided": self._strided,
            "array": self._array,
        }
        if word not in inside:
            self.fail("expected attribute value")
        self.word()
        self.expect("<")
        attribute = inside[word]()
        self.expect(">")
        return attribute

    def _dialect_attribute(self, name: str, body: str | None, start: int) -> OpaqueAttr:
        if self.only_llvm_22:
            if "." not in name and body and (first_word := BARE_NAME.match(body.strip())):  # as in `#gpu<dim x>`
                self._require_known(f"{name}.{first_word[0]}", None, start)
            else:
                self._require_known(name, body, start)
        if name == GPU_ADDRESS_SPACE:
            body = self._memory_space(name, body, start)
        return OpaqueAttr(name, body, self._optional_type())

    def _require_known(self, name: str, body: str | None, start: int) -> None:
        if fault := attribute_fault(name):
            self.fail(fault, start)
        if name in MEMORY_SPACES:
            self._memory_space(name, body, start)

    def _memory_space(self, name: str, body: str | None, start: int) -> str:
        """The one word of the body, which may stand in quotes."""
        if body is None:
            self.fail("expected '<'", start)
        first = _FIRST_WORD.match(body)
        if not first:
            self.fail("expected valid keyword or string", start)
        word, spaces = first[1].strip('"'), MEMORY_SPACES[name]
        is_later = word in spaces.added_later and not self.only_llvm_22
        if word not in spaces.choices and not is_later:
            self.fail(spaces.complaint(word), start)
        if first.end() < len(body):
            self.fail("expected '>'", start)
        return word

    def dictionary(self, value_of: Callable[[str], Attribute] | None = None) -> dict[str, Attribute]:
        entries: dict[str, Attribute] = {}

        def entry() -> None:
            start, name = self.position, self.name("attribute name")
            if name in entries or not name:
                self.fail(
                    f"duplicate key '{name}' in dictionary attribute" if name else "expected attribute name", start
                )
            entries[name] = UNIT if not self.accept("=") else value_of(name) if value_of else self.attribute()

        self.listed("{", entry, "}")
        return entries

    def _optional_type(self) -> Type | None:
        return self.type() if not self.at("::") and self.accept(":") else None

    def _number(self, literal: Literal, type: Type | None) -> Attribute:
        if literal[0] in ("true", "false"):
            return IntegerAttr(literal[0] == "true", I1)
        type = type or self._optional_type() or (F64 if "." in literal[0] else I64)
        if isinstance(type, FloatType):
            return FloatAttr(self._bits(literal, type), type)
        if isinstance(type, WholeNumberType):
            return IntegerAttr(self._bits(literal, type), type)
        self.fail(f"a number cannot have the type '{type}'", literal.start())

    def _bits(self, literal: Literal, type: ScalarType) -> int:
        text, start = "".join(literal[0].split()), literal.start()
        if text in ("true", "false"):
            return (
                int(text == "true")
                if type.width == 1
                else self.fail("expected i1 type for 'true' or 'false' values", start)
            )
        if "." in text:
            if not isinstance(type, FloatType):
                self.fail("expected integer elements, but parsed floating-point", start)
            return type.encode(float(text))  # through a double, as MLIR does
        value = self.to_integer(text, start)
        if not isinstance(type, WholeNumberType):
            if not text.startswith("0x"):
                self.fail("unexpected decimal integer literal for a floating point value: add a trailing dot", start)
            return (
                value
                if value.bit_length() <= type.width
                else self.fail("hexadecimal float constant out of range for type", start)
            )
        if text.startswith("-") and type.is_unsigned:
            self.fail("negative integer literal not valid for unsigned integer type", start)
        # A signless type takes both readings of its bits: -1 and 255 are the same i8.
        sign_bit = value < 0 or type.signedness == "s" or isinstance(type, IndexType)
        if (~value if value < 0 else value).bit_length() + sign_bit > type.width or (
            text.startswith("-") and not value
        ):
            self.fail("integer constant out of range for type", start)
        return type.encode(value)

    def _strided(self) -> StridedLayout:
        def size() -> int:
            return DYNAMIC if self.accept("?") else self.int64()

        strides = tuple(self.listed("[", size, "]"))
        if not self.accept(","):
            return StridedLayout(strides)
        self.expect("offset")
        self.expect(":")
        return StridedLayout(strides, size())

    def _array(self) -> DenseArrayAttr:
        start, type = self.position, self.type()
        if not isinstance(type, ScalarType) or (type.width % 8 and type != I1):
            self.fail("expected an integer or float type whose bitwidth is a multiple of 8", start)
        literals = self.separated(lambda: self.require(_NUMBER, "a number")) if self.accept(":") else []
        return DenseArrayAttr(type, tuple(self._bits(literal, type) for literal in literals))

    def _elements(self, kind: str, implied_type: Type | None) -> Attribute:
        """The type comes after the elements, so we skip them, read it, and go back."""
        start, body = self.position, self.balanced("<")
        if not implied_type:
            self.expect(":")
        type_start, type = self.position, implied_type or self.type()
        if not isinstance(type, ShapedType):
            self.fail("elements literal must be a shaped type", type_start)
        if kind != "dense_resource" and not type.has_static_shape:
            self.fail("elements literal type must have static shape", type_start)
        if kind == "sparse" or (kind == "dense" and not isinstance(type.element_type, ScalarType)):
            return OpaqueAttr(kind, body, type)
        if kind == "dense" and (data := read_long_list(body, type)):
            return DenseElements(type, data)
        if kind == "dense" and (count := body.count(",") + 1) > 1:
            assert isinstance(type.element_type, ScalarType)
            if count > limits.LIST_ITEMS or count * storage_bytes(type.element_type) > limits.FILE_BYTES:
                limit = f"{limits.LIST_ITEMS:,} items, or {limits.FILE_BYTES // 2**20} MiB"
                self.fail(
                    f"this list is over irlab's limit of {limit}, unless it is plain numbers that fit {type}", start
                )
        end = self.last_end
        self.move_to(start + 1)
        attribute = DenseResource(type, self.name(), self.blobs) if kind == "dense_resource" else self._dense(type)
        self.expect(">")
        self.move_to(end)
        return attribute

    def _dense(self, type: ShapedType) -> DenseElements:
        start, element_type = self.position, type.element_type
        assert isinstance(element_type, ScalarType)
        if self.at('"'):
            return self._hex(type, element_type)
        if self.at(">"):
            if type.num_elements:
                self.fail(f"parsed zero elements, but type ({type}) expected at least 1")
            return DenseElements(type, b"")
        data, size = bytearray(), storage_bytes(element_type)

        def item() -> tuple[int, ...]:
            """Reads a number or a list, and returns its shape."""
            if not self.at("["):
                bits = self._bits(self.require(_NUMBER, "element literal of primitive type"), element_type)
                data.extend(bits.to_bytes(size, "little"))
                return ()
            opened, shapes = self.position, self.nested(lambda: self.listed("[", item, "]"))
            if len(set(shapes)) > 1:
                self.fail("tensor literal is invalid; ranks are not consistent between elements", opened)
            return (len(shapes), *(shapes[0] if shapes else ()))

        shape = item()
        if shape and shape != type.dims:
            self.fail(
                f"inferred shape of elements literal ([{commas(shape)}]) does not match type ([{commas(type.shape)}])",
                start,
            )
        return DenseElements(type, bytes(data))

    def _hex(self, type: ShapedType, element_type: ScalarType) -> DenseElements:
        start, data = self.position, self.hex_bytes()
        count, size = type.num_elements, storage_bytes(element_type)
        if element_type.width == 1:  # eight to a byte
            if data in (b"\x00", b"\xff"):
                return DenseElements.from_bits(type, [data[0] & 1])
            if len(data) == (count + 7) // 8:
                bits = f"{int.from_bytes(data, 'little'):0{count}b}"[::-1][:count]
                return DenseElements(type, bits.encode().translate(bytes.maketrans(b"01", b"\0\1")))
        elif len(data) in (size, size * count):
            if used_bits := element_type.width % 8:  # the rest of each element's last byte means nothing
                cleared = bytearray(data)
                cleared[size - 1 :: size] = data[size - 1 :: size].translate(
                    bytes(b % 2**used_bits for b in range(256))
                )
                data = bytes(cleared)
            return DenseElements(type, data)
        self.fail(f"elements hex data size is invalid for provided type: '{type}'", start)

    def hex_bytes(self) -> bytes:
        start, text = self.position, self.string()
        try:
            if text.startswith("0x"):
                return bytes.fromhex(text[2:])
        except ValueError:
            pass
        self.fail("expected string containing hex digits starting with `0x`", start)

    def resources(self) -> dict[str, Any]:
        """The `{-# ... #-}` section: nested dictionaries of strings."""

        def entry() -> tuple[str, Any]:
            name = self.name()
            self.expect(":")
            if self.at("{"):
                return name, dict(self.nested(lambda: self.listed("{", entry, "}")))
            if self.at('"0x'):
                return name, "0x" + self.hex_bytes().hex().upper()
            return name, self.attribute()

        sections = dict(self.listed("{-#", entry, "#-}"))
        dialects = sections.get("dialect_resources")
        blobs = dialects.get("builtin") if isinstance(dialects, dict) else None
        if isinstance(blobs, dict):
            self.blobs.update({name: blob for name, blob in blobs.items() if isinstance(blob, str)})
        return sections
