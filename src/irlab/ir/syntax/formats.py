"""Format strings. One string says both how to read an op and how to print it, spaces included:

    "%memref[%indices] attrs : type(memref)"

`%name` is a group of operands and `$name` an attribute, both from the op's signature. `<? ... ?>` is optional:
it is read if its first element is there, and printed if anything in it is. `name(arguments)` calls a directive,
which is a pair of functions; directives.py has the common ones. Anything else stands for itself,
except `~`, which parts two elements that have no space between them.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

from irlab.ir.attributes import DenseArrayAttr
from irlab.ir.constraints import ATTRIBUTES, TYPES, AttributeKind, derivation
from irlab.ir.definitions import SEGMENTS, Entry, OpDefinition
from irlab.ir.ops import Block, Op, Region
from irlab.ir.types import I32, Attribute, Type

if TYPE_CHECKING:
    from irlab.ir.syntax.parser import Parser
    from irlab.ir.syntax.printer import Printer

ALL_OPERANDS, ALL_RESULTS = "operands", "results"


class Use(NamedTuple):
    """A `%name` in the text, whose type may not have been read yet."""

    name: str
    position: int


@dataclass
class Draft:
    """What has been read of an op so far. Operands and types are filed under the names of the signature."""

    definition: OpDefinition
    start: int
    uses: dict[str, list[Use]] = field(default_factory=dict)
    types: dict[str, list[Type]] = field(default_factory=dict)
    attributes: dict[str, Attribute] = field(default_factory=dict)
    regions: list[Region] = field(default_factory=list)
    successors: list[Block] = field(default_factory=list)


@dataclass(frozen=True)
class Directive:
    read: Callable[..., None]  # (parser, draft, *arguments)
    write: Callable[..., str]  # (printer, op, *arguments)
    starts: Callable[..., bool] | None = None  # (parser, definition, *arguments): is it here? To open a `<? ?>`
    shows: tuple[str, ...] = ()  # the attributes that it prints, beside those that its arguments name


DIRECTIVES: dict[str, Directive] = {}


@dataclass(frozen=True)
class Element:
    space: str  # printed before it
    text: str = ""  # for a literal
    directive: Directive | None = None
    arguments: tuple[str, ...] = ()
    optional: tuple[Element, ...] = ()


_TOKEN = re.compile(r"( ?)~?(?:([%$])(\w+)|(\w+)\(([\w, ]*)\)|(<\?|\?>|->|\w+|\S))")


@cache
def compile_format(syntax: str) -> tuple[Element, ...]:
    def elements(tokens: Iterator[re.Match[str]]) -> Iterator[Element]:
        for token in tokens:
            space, sigil, variable, call, arguments, text = token.groups()
            if text == "?>":
                return
            if text == "<?":
                yield Element(space, optional=tuple(elements(tokens)))
            elif sigil:
                yield Element(space, directive=DIRECTIVES[sigil], arguments=(variable,))
            elif call:
                yield Element(space, directive=DIRECTIVES[call], arguments=tuple(arguments.replace(",", " ").split()))
            else:
                yield Element(space, directive=DIRECTIVES["attrs"]) if text == "attrs" else Element(space, text)

    return tuple(elements(_TOKEN.finditer(syntax if syntax.startswith(("(", "<?(")) else f" {syntax}")))


@cache
def shown_attributes(syntax: str) -> frozenset[str]:
    """The attributes that have a place of their own in the syntax, and so stay out of `attrs`."""

    def names(elements: tuple[Element, ...]) -> Iterator[str]:
        for element in elements:
            yield from (
                *element.arguments,
                *names(element.optional),
                *(element.directive.shows if element.directive else ()),
            )

    return frozenset([SEGMENTS, *names(compile_format(syntax))])


def read_format(parser: Parser, draft: Draft, syntax: str) -> None:
    _read(parser, draft, compile_format(syntax))


def _read(parser: Parser, draft: Draft, elements: tuple[Element, ...]) -> None:
    for element in elements:
        if element.directive:
            element.directive.read(parser, draft, *element.arguments)
        elif element.text:
            parser.expect(element.text)
        else:
            first, *rest = element.optional
            if first.text:
                if parser.accept(first.text):
                    _read(parser, draft, tuple(rest))
            elif (
                first.directive
                and first.directive.starts
                and first.directive.starts(parser, draft.definition, *first.arguments)
            ):
                _read(parser, draft, element.optional)


def write_format(printer: Printer, op: Op, syntax: str) -> str:
    return _write(printer, op, compile_format(syntax))[0]


def _write(printer: Printer, op: Op, elements: tuple[Element, ...]) -> tuple[str, bool]:
    """The text, and whether it holds more than literals."""
    text, has_content = "", False
    for element in elements:
        if element.text:
            text += element.space + element.text
            continue
        if element.directive:
            piece = element.directive.write(printer, op, *element.arguments)
        else:
            piece, wanted = _write(printer, op, element.optional)
            piece *= wanted
        if piece:
            text, has_content = text + element.space + piece, True
    return text, has_content


def parse_custom(parser: Parser, definition: OpDefinition, start: int) -> Op:
    draft = Draft(definition, start)
    read_format(parser, draft, definition.syntax)

    def types_of(entry: Entry, count: int) -> list[Type]:
        """As written, or as the signature implies."""
        if entry.name in draft.types:
            return draft.types[entry.name]
        if derived := derivation(entry.constraint):
            return [derived[0](draft.types[derived[1]][0])] * count
        only = TYPES[entry.constraint].only
        return [only] * count if only else []

    if ALL_OPERANDS in draft.uses:
        operands = parser.resolve_all(draft.uses[ALL_OPERANDS], draft.types.get(ALL_OPERANDS, []), start)
    else:
        groups = [(entry, draft.uses.get(entry.name, [])) for entry in definition.operands.values()]
        types = draft.types.get(ALL_OPERANDS) or [type for entry, uses in groups for type in types_of(entry, len(uses))]
        operands = parser.resolve_all([use for _, uses in groups for use in uses], types, start)
        if definition.has_segments:
            draft.attributes[SEGMENTS] = DenseArrayAttr.of([len(uses) for _, uses in groups], I32)
    results = draft.types.get(ALL_RESULTS)
    if results is None:
        results = [type for entry in definition.results.values() for type in types_of(entry, not entry.count)]

    op = Op(definition.name, operands, results)
    op.attributes, op.successors = draft.attributes, draft.successors
    for region in draft.regions:
        op.add_region(region)
    return op


def kind_of(definition: OpDefinition, name: str) -> AttributeKind:
    """An attribute that is not in the signature may be anything."""
    return ATTRIBUTES[definition.properties[name].constraint if name in definition.properties else "any"]
