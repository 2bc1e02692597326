"""Format strings. One string says both how to read an op and how to print it, spaces included:

    "%memref[%indices] attrs : type(memref)"

- `%name` is a group of operands and `$name` an attribute, both from the op's signature.
- `attrs` is the dictionary of all attributes that have no place of their own.
- `name(arguments)` calls a directive, which is a pair of functions. directives.py has the common
  ones, and a dialect may bring its own.
- `<? ... ?>` is optional. It is read if its first element is there, and printed if anything in it
  is.
- `~` parts two elements that have no space between them.
- Anything else stands for itself.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

from irlab.ir.attributes import UNIT, spell_dict
from irlab.ir.definitions import SEGMENTS, OpDefinition
from irlab.ir.ops import Op
from irlab.ir.syntax.directives import COMMON_DIRECTIVES, Directive, kind_of
from irlab.ir.syntax.draft import ALL_OPERANDS, ALL_RESULTS, Draft
from irlab.ir.syntax.region_parser import RegionParser, Use
from irlab.ir.syntax.region_printer import RegionPrinter
from irlab.ir.types import Attribute

# All that a dialect needs to write a directive of its own.
__all__ = [
    "ALL_OPERANDS",
    "ALL_RESULTS",
    "DIRECTIVES",
    "Directive",
    "Draft",
    "Use",
    "read_format",
    "write_format",
]

_TOKEN = re.compile(
    r"""(?P<space>[ ]?) ~? (?:
        (?P<sigil>[%$]) (?P<name>\w+)
        | (?P<directive>\w+) \( (?P<arguments>[\w, ]*) \)
        | (?P<text> <\? | \?> | -> | \w+ | \S )
    )""",
    re.VERBOSE,
)


@dataclass(frozen=True)
class Element:
    """One piece of a format string: a literal, a directive, or an optional group of elements."""

    space: str  # printed before it
    text: str = ""  # for a literal
    directive: Directive | None = None
    arguments: tuple[str, ...] = ()
    optional: tuple["Element", ...] = ()


@cache
def compile_format(syntax: str) -> tuple[Element, ...]:
    if not syntax.startswith(("(", "<?(")):  # only a parenthesis touches the op's name
        syntax = " " + syntax
    return tuple(_elements(_TOKEN.finditer(syntax)))


def _elements(tokens: Iterator[re.Match[str]]) -> Iterator[Element]:
    """The elements up to the end of the format string, or of the optional group."""
    for token in tokens:
        space = token["space"]
        if token["sigil"]:
            yield Element(space, directive=DIRECTIVES[token["sigil"]], arguments=(token["name"],))
        elif token["directive"]:
            arguments = tuple(token["arguments"].replace(",", " ").split())
            yield Element(space, directive=DIRECTIVES[token["directive"]], arguments=arguments)
        elif token["text"] == "attrs":
            yield Element(space, directive=DIRECTIVES["attrs"])
        elif token["text"] == "<?":
            yield Element(space, optional=tuple(_elements(tokens)))
        elif token["text"] == "?>":
            return
        else:
            yield Element(space, token["text"])


def parse_custom(parser: RegionParser, definition: OpDefinition, start: int) -> Op:
    """The rest of an op in its own syntax, whose name was read at `start`."""
    draft = Draft(definition, start)
    _read(parser, draft, compile_format(definition.syntax))
    return draft.finish(parser)


def read_format(parser: RegionParser, draft: Draft, syntax: str) -> None:
    _read(parser, draft, compile_format(syntax))


def _read(parser: RegionParser, draft: Draft, elements: tuple[Element, ...]) -> None:
    for element in elements:
        if element.directive:
            element.directive.read(parser, draft, *element.arguments)
        elif element.text:
            parser.expect(element.text)
        else:
            _read_optional(parser, draft, element.optional)


def _read_optional(parser: RegionParser, draft: Draft, group: tuple[Element, ...]) -> None:
    """Read an optional group if its first element comes next."""
    first = group[0]
    if first.text:
        if parser.accept(first.text):
            _read(parser, draft, group[1:])
        return
    starts = first.directive.starts if first.directive else None
    if starts and starts(parser, draft.definition, *first.arguments):
        _read(parser, draft, group)


def write_format(printer: RegionPrinter, op: Op, syntax: str) -> str:
    return _write(printer, op, compile_format(syntax), is_optional=False)


def _write(printer: RegionPrinter, op: Op, elements: tuple[Element, ...], is_optional: bool) -> str:
    """The text of these elements. An optional group that would have only literals has none."""
    text = ""
    has_content = False
    for element in elements:
        if element.text:
            text += element.space + element.text
            continue
        if element.directive:
            piece = element.directive.write(printer, op, *element.arguments)
        else:
            piece = _write(printer, op, element.optional, is_optional=True)
        if piece:
            text += element.space + piece
            has_content = True
    if is_optional and not has_content:
        return ""
    return text


# The `attrs` directive is in this file because it must know what the rest of the format shows.


@cache
def shown_attributes(syntax: str) -> frozenset[str]:
    """The attributes that have a place of their own in the syntax, and so stay out of `attrs`."""
    return frozenset([SEGMENTS, *_names_in(compile_format(syntax))])


def _names_in(elements: tuple[Element, ...]) -> Iterator[str]:
    for element in elements:
        yield from element.arguments
        yield from _names_in(element.optional)
        if element.directive:
            yield from element.directive.shows


def read_attrs(parser: RegionParser, draft: Draft) -> None:
    def value_of(name: str) -> Attribute:
        kind = kind_of(draft.definition, name)
        if parser.peek_word() in kind.keywords:
            return kind.read(parser)
        return parser.attribute()

    _read_loose_properties(parser, draft)
    if parser.at("{") and not parser.at("{-#"):
        draft.attributes |= parser.dictionary(value_of)


def _read_loose_properties(parser: RegionParser, draft: Draft) -> None:
    """Properties outside the braces, as LLVM 24 writes them.

    They have four spellings: `axis(0)`, `nan_mode<IGNORE>`, `numTiles = 4` and `bypassL1`.
    """
    definition = draft.definition
    while True:
        name = parser.peek_word()
        if name not in definition.properties or name in shown_attributes(definition.syntax):
            return
        parser.word()
        opener = parser.accept_any(("(", "<", "="))
        draft.attributes[name] = kind_of(definition, name).read(parser) if opener else UNIT
        if opener == "(":
            parser.expect(")")
        elif opener == "<":
            parser.expect(">")


def write_attrs(printer: RegionPrinter, op: Op) -> str:
    """`{a = 1, b}`: every attribute that has no place of its own."""
    definition = op.definition
    assert definition
    if not op.attributes and not op.properties:
        return ""
    shown = shown_attributes(definition.syntax)
    entries: dict[str, object] = {}
    for name, attribute in (op.attributes | op.properties).items():
        if name not in shown:
            kind = kind_of(definition, name)
            entries[name] = kind.write(attribute) if kind.keywords else attribute
    return spell_dict(entries) if entries else ""


def read_keyword_attrs(parser: RegionParser, draft: Draft) -> None:
    """`attributes {a = 1}`, where a bare brace would open a region."""
    if parser.accept("attributes"):
        draft.attributes |= parser.dictionary()


def write_keyword_attrs(printer: RegionPrinter, op: Op) -> str:
    attrs = write_attrs(printer, op)
    return f"attributes {attrs}" if attrs else ""


# Every directive that a format string can call. Loading a dialect adds that dialect's own.
DIRECTIVES: dict[str, Directive] = {
    **COMMON_DIRECTIVES,
    "attrs": Directive(read_attrs, write_attrs),
    "attributes": Directive(read_keyword_attrs, write_keyword_attrs),
}
