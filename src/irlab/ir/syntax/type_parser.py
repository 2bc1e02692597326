"""Reading types."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, TypeVar

from irlab.ir import limits
from irlab.ir.affine import AffineMap
from irlab.ir.attributes import OpaqueAttr
from irlab.ir.floats import FORMATS
from irlab.ir.shaped import DYNAMIC, MemRefType, StridedLayout, TensorType, VectorType
from irlab.ir.source import Source
from irlab.ir.syntax.dialect_names import DIALECTS, dialect_of, type_fault
from irlab.ir.syntax.scanner import Scanner
from irlab.ir.types import (
    INDEX,
    Attribute,
    ComplexType,
    FloatType,
    FunctionType,
    IntegerType,
    InvalidType,
    NoneType,
    OpaqueType,
    Spelled,
    TupleType,
    Type,
)

S = TypeVar("S", bound=Spelled)

_PLAIN_TYPE = re.compile(r"\w+<[\w?*]+>")
_PLAIN_FUNCTION_TYPE = re.compile(r"\([\w<>?*!., ]*\) -> \w+<[\w?*]+>")
_INTEGER_TYPE = re.compile(r"([su]?)i([0-9]{1,20})")
_DIGITS = re.compile(r"[0-9]+")
_TIMES = re.compile("x")
_SIGIL_NAME = re.compile(r"[!#][\w$.-]*[\w$.]", re.ASCII)
_ALIAS_USE = re.compile(rf'"(?:[^"\\]|\\.)*+"|{_SIGIL_NAME.pattern}', re.ASCII)
_NAMED_TYPES: dict[str, Type] = {"index": INDEX, "none": NoneType(), **{name: FloatType(name) for name in FORMATS}}
_CONTAINERS = ("tensor", "memref", "vector", "complex", "tuple")


class TypeParser(Scanner, ABC):
    def __init__(self, source: Source, start: int = 0, end: int | None = None) -> None:
        super().__init__(source, start, end)
        self.aliases: dict[str, Any] = {}  # "#map" and "!tile" alike
        self.only_llvm_22 = False  # refuses what only a later LLVM, or another compiler's dialect, could mean
        self._seen: dict[tuple[re.Pattern[str], str], Any] = {}

    @abstractmethod
    def attribute(self) -> Attribute: ...

    def at_type(self) -> bool:
        word = self.peek_word()
        return self.at(("(", "!")) or word in _NAMED_TYPES or word in _CONTAINERS or bool(_INTEGER_TYPE.fullmatch(word))

    def remembered(self, plain: re.Pattern[str], parse: Callable[[], S]) -> S:
        """Most of a file is the same few types and numbers, over and over. A plain spelling is parsed only once."""
        start, spelling = self.position, plain.match(self.text, self.position, self.end)
        known: S | None = self._seen.get((plain, spelling[0])) if spelling else None
        if spelling and known:
            self.move_to(spelling.end())
            return known
        try:
            parsed = self.nested(parse)
        except InvalidType as error:
            self.fail(str(error), start)
        if spelling and spelling.end() == self.last_end:
            self._seen[plain, spelling[0]] = parsed
        return parsed

    def type(self) -> Type:
        return self.remembered(_PLAIN_TYPE, self._type)

    def _type(self) -> Type:
        start = self.position
        if self.at("("):
            return self._function_type()
        if self.at("!"):
            name, body = self.dialect_item()
            if self.only_llvm_22 and "." in name and (fault := type_fault(name)):
                self.fail(fault, start)
            type: Type = self.alias(name, start) if body is None and "." not in name else OpaqueType(name, body)
            return type
        word = self.word("non-function type")
        if integer := _INTEGER_TYPE.fullmatch(word):
            return IntegerType(int(integer[2]), integer[1])
        if word in _NAMED_TYPES:
            return _NAMED_TYPES[word]
        if word == "tuple":
            return TupleType(tuple(self.bounded(self.listed("<", self.type, ">"))))
        if word not in _CONTAINERS:
            self.fail(f"expected non-function type, but '{word}' is no type", start)
        self.expect("<")
        type = {
            "complex": lambda: ComplexType(self.type()),
            "vector": self._vector,
            "tensor": self._tensor,
            "memref": self._memref,
        }[word]()
        if not self.accept(">"):
            self.fail(f"expected '>' in {word} type")
        return type

    def function_type(self) -> FunctionType:
        return self.remembered(_PLAIN_FUNCTION_TYPE, self._function_type)

    def _function_type(self) -> FunctionType:
        inputs = self.listed("(", self.type, ")")
        self.expect("->")
        return FunctionType(tuple(self.bounded(inputs)), tuple(self.bounded(self.result_types())))

    def result_types(self) -> list[Type]:
        return self.listed("(", self.type, ")") if self.at("(") else [self.type()]

    def _size(self) -> int | None:
        if self.accept("?"):
            return DYNAMIC
        if self.at("-"):
            self.fail("a size cannot be negative: write ? for an unknown one")
        digits = self.match(_DIGITS)
        return self.to_integer(digits[0], digits.start()) if digits else None

    def _dims(self) -> tuple[int, ...] | None:
        if self.accept("*"):
            self.require(_TIMES, "'x' in dimension list")
            return None
        dims: list[int] = []
        while len(dims) <= limits.RANK and (size := self._size()) is not None:
            dims.append(size)
            self.require(_TIMES, "'x' in dimension list")
        self._check_rank(dims)
        return tuple(dims)

    def _check_rank(self, dims: list[int]) -> None:
        if len(dims) > limits.RANK:
            self.fail(f"the rank is over irlab's limit of {limits.RANK}")

    def _vector(self) -> VectorType:
        dims: list[int] = []
        scalable: set[int] = set()
        while True:
            is_scalable, size = self.accept("["), self._size()
            if size is None and not is_scalable:
                if self.at("*"):
                    self.fail("a vector always has a rank")
                return VectorType(tuple(dims), self.type(), frozenset(scalable))
            if is_scalable:
                scalable.add(len(dims))
                self.expect("]")
            dims.append(size or 0)
            self._check_rank(dims)
            self.require(_TIMES, "'x' in dimension list")

    def _tensor(self) -> TensorType:
        dims, element_type = self._dims(), self.type()
        if not self.accept(",") or self.at(">"):
            return TensorType(dims, element_type)
        word = self.peek_word()
        if word == "strided":
            self.fail("expected '>' in tensor type; a tensor has no layout: only a memref takes strides")
        if word in ("array", "distinct"):  # MLIR does not look for these here
            self.fail("expected '>' in tensor type")
        return TensorType(dims, element_type, self.attribute())

    def _memref(self) -> MemRefType:
        dims, element_type = self._dims(), self.type()
        layout = space = None
        while self.accept(","):
            start, extra = self.position, self.attribute()
            is_layout = isinstance(extra, StridedLayout | AffineMap)
            if space:
                order = "expected memory space to be last in memref type"
                self.fail(order if is_layout else "multiple memory spaces specified in memref type", start)
            if isinstance(extra, StridedLayout | AffineMap):
                layout = extra
            else:
                space = extra
        if self.only_llvm_22 and isinstance(space, OpaqueAttr) and dialect_of(space.name) not in DIALECTS:
            raise InvalidType("unsupported memory space Attribute")
        return MemRefType(dims, element_type, layout, space)

    def dialect_item(self) -> tuple[str, str | None]:
        """The name and body of `!dialect.name<body>` or `#dialect.name<body>`, with aliases written out."""
        name = self.require(_SIGIL_NAME, "a name")[0]
        if self.position > self.last_end or not self.at("<"):
            return name, None
        body = self.opaque_body("<")
        long_form = "." not in name and re.fullmatch(r"([A-Za-z][\w.]*)(?:<(.*)>)?", body, re.ASCII | re.DOTALL)
        return (f"{name}.{long_form[1]}", long_form[2]) if long_form else (name, body)

    def opaque_body(self, opener: str) -> str:
        body = self.balanced(opener)
        self.bounded([self.aliases[use] for use in _ALIAS_USE.findall(body) if use in self.aliases])
        return _ALIAS_USE.sub(lambda use: str(self.aliases.get(use[0], use[0])), body)

    def alias(self, name: str, position: int) -> Any:
        return self.aliases.get(name) or self.fail(f"undefined symbol alias id '{name[1:]}'", position)

    def bounded(self, parts: list[S]) -> list[S]:
        """Aliases that double each other would fill the memory in a few lines."""
        if self.aliases and sum(len(part.text) for part in parts) > limits.ALIAS_CHARACTERS + self.end:
            self.fail(f"aliases make this over {limits.ALIAS_CHARACTERS} characters longer, which is irlab's limit")
        return parts
