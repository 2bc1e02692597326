"""The directives that format strings of every dialect may use. Each is a reader and a writer."""

import re
from collections.abc import Sequence
from typing import Any

from irlab.ir.attributes import UNIT, DenseArrayAttr, spell_dict
from irlab.ir.constraints import TYPES
from irlab.ir.definitions import Entry, OpDefinition
from irlab.ir.ops import Block, Op, Region, Value
from irlab.ir.shaped import DYNAMIC
from irlab.ir.syntax.formats import (
    ALL_OPERANDS,
    ALL_RESULTS,
    DIRECTIVES,
    Directive,
    Draft,
    Use,
    kind_of,
    shown_attributes,
)
from irlab.ir.syntax.parser import Argument, Parser
from irlab.ir.syntax.printer import Printer
from irlab.ir.types import Attribute, OpaqueType, Type, commas, spell_results

# `%a, %b = ...` and `%a:2 = ...` begin the next op; they are not operands of an op that may have none.
_NEXT_OP = re.compile(r"%[\w$.-]+(?:\s*:\s*\d+)?(?:\s*,\s*%[\w$.-]+(?:\s*:\s*\d+)?)*+\s*=(?!=)")
_ANOTHER_OPERAND = re.compile(r",(?=(?:\s|//[^\n]*)*+%)")


def at_operand(parser: Parser, *_: object) -> bool:
    return parser.at("%") and not _NEXT_OP.match(parser.text, parser.position, parser.end)


def read_uses(parser: Parser) -> list[Use]:
    uses = [parser.use()] if at_operand(parser) else []
    while uses and parser.match(_ANOTHER_OPERAND):
        uses.append(parser.use())
    return uses


def _entry(definition: OpDefinition, name: str) -> Entry | None:
    """None for `operands` and `results`, which stand for all."""
    return definition.operands.get(name) or definition.results.get(name)


def _group(op: Op, name: str) -> list[Any]:
    return op.operands if name == ALL_OPERANDS else op.results if name == ALL_RESULTS else op.group(name)


def read_operands(parser: Parser, draft: Draft, name: str) -> None:
    entry = _entry(draft.definition, name)
    draft.uses[name] = read_uses(parser) if not entry or entry.count == "*" else [parser.use()]


def read_assignments(parser: Parser) -> tuple[list[Use], list[Use]]:
    """`(%a = %x, %b = %y)`: the names inside a region, and the values that they start with."""

    def assignment() -> tuple[Use, Use]:
        name = parser.bare_argument()
        parser.expect("=")
        return name, parser.use()

    pairs = parser.listed("(", assignment, ")")
    return [name for name, _ in pairs], [value for _, value in pairs]


def write_assignments(printer: Printer, names: Sequence[Value], values: Sequence[Value]) -> str:
    return f"({commas(f'{printer.name(a)} = {printer.name(b)}' for a, b in zip(names, values, strict=True))})"


def typed(parser: Parser, names: Sequence[Use], types: Sequence[Type]) -> list[Argument]:
    if len(names) != len(types):
        parser.fail(f"expected as many types as values: found {len(types)} for {len(names)}")
    return list(zip(names, types, strict=True))


def write_operands(printer: Printer, op: Op, name: str) -> str:
    return printer.names(_group(op, name))


def read_property(parser: Parser, draft: Draft, name: str) -> None:
    draft.attributes[name] = kind_of(draft.definition, name).read(parser)


def write_property(printer: Printer, op: Op, name: str) -> str:
    assert op.definition
    return kind_of(op.definition, name).write(op.properties[name]) if name in op.properties else ""


def at_property(parser: Parser, definition: OpDefinition, name: str) -> bool:
    opener = {"symbol": "@", "string": '"', "list": "["}.get(definition.properties[name].constraint)
    return parser.at(opener) if opener else parser.peek_word() in kind_of(definition, name).keywords


def read_type(parser: Parser, draft: Draft, name: str) -> None:
    entry = _entry(draft.definition, name)
    if not entry or entry.count == "*":
        draft.types[name] = parser.separated(parser.type)
    elif parser.at("<") and (constraint := TYPES.get(entry.constraint)) and constraint.name:
        draft.types[name] = [OpaqueType(constraint.name, parser.opaque_body("<"))]
    else:
        draft.types[name] = [parser.type()]


def write_type(printer: Printer, op: Op, name: str) -> str:
    return commas(value.type for value in _group(op, name))


def read_function_type(parser: Parser, draft: Draft) -> None:
    type = parser.function_type()
    draft.types[ALL_OPERANDS], draft.types[ALL_RESULTS] = list(type.inputs), list(type.results)


def write_function_type(printer: Printer, op: Op) -> str:
    return printer.function_type(op)


def read_arrow(parser: Parser, draft: Draft) -> None:
    """`-> (i32, f32)`, or nothing when there are no results."""
    draft.types[ALL_RESULTS] = parser.result_types() if parser.accept("->") else []


def write_arrow(printer: Printer, op: Op, parentheses: str = "") -> str:
    types = [result.type for result in op.results]
    return f"-> {f'({commas(types)})' if parentheses else spell_results(types)}" if types else ""


def read_attrs(parser: Parser, draft: Draft) -> None:
    def value_of(name: str) -> Attribute:
        kind = kind_of(draft.definition, name)
        return kind.read(parser) if parser.peek_word() in kind.keywords else parser.attribute()

    _read_loose_properties(parser, draft)
    if parser.at("{") and not parser.at("{-#"):
        draft.attributes |= parser.dictionary(value_of)


def _read_loose_properties(parser: Parser, draft: Draft) -> None:
    """LLVM 24 writes properties outside the braces: `axis(0)`, `nan_mode<IGNORE>`, `numTiles = 4`, `bypassL1`."""
    definition = draft.definition
    while (name := parser.peek_word()) in definition.properties and name not in shown_attributes(definition.syntax):
        parser.word()
        opener = next(filter(parser.accept, "(<="), None)
        draft.attributes[name] = kind_of(definition, name).read(parser) if opener else UNIT
        if opener in ("(", "<"):
            parser.expect(")" if opener == "(" else ">")


def write_attrs(printer: Printer, op: Op) -> str:
    """`{a = 1, b}`: every attribute that has no place of its own."""
    definition = op.definition
    assert definition
    if not op.attributes and not op.properties:
        return ""
    shown = shown_attributes(definition.syntax)
    entries: dict[str, object] = {
        name: value for name, value in (op.attributes | op.properties).items() if name not in shown
    }
    for name in entries.keys() & definition.properties.keys():
        if (kind := kind_of(definition, name)).keywords:
            entries[name] = kind.write(entries[name])
    return spell_dict(entries) if entries else ""


def read_keyword_attrs(parser: Parser, draft: Draft) -> None:
    """`attributes {a = 1}`, where a bare brace would open a region."""
    if parser.accept("attributes"):
        draft.attributes |= parser.dictionary()


def write_keyword_attrs(printer: Printer, op: Op) -> str:
    attrs = write_attrs(printer, op)
    return attrs and f"attributes {attrs}"


def read_flag(parser: Parser, draft: Draft, name: str, keyword: str = "") -> None:
    """A keyword that stands for a unit attribute."""
    if parser.accept(keyword or name):
        draft.attributes[name] = UNIT


def write_flag(printer: Printer, op: Op, name: str, keyword: str = "") -> str:
    return (keyword or name) if name in op.properties or name in op.attributes else ""


def read_mixed(parser: Parser, draft: Draft, dynamic: str, static: str, parentheses: str = "") -> None:
    """`[0, %i]`: the numbers go into one attribute, where `?` stands for the next operand."""
    uses = draft.uses[dynamic] = []

    def item() -> int:
        if not parser.at("%"):
            return parser.int64()
        uses.append(parser.use())
        return DYNAMIC

    opener, closer = "()" if parentheses else "[]"
    draft.attributes[static] = DenseArrayAttr.of(parser.listed(opener, item, closer))


def write_mixed(printer: Printer, op: Op, dynamic: str, static: str, parentheses: str = "") -> str:
    values = iter(op.group(dynamic))
    items = commas(printer.name(next(values)) if size == DYNAMIC else size for size in op.properties[static].values)
    return f"({items})" if parentheses else f"[{items}]"


def read_region(parser: Parser, draft: Draft, arguments: Sequence[Argument] = ()) -> None:
    """A region, with its terminator put back if the text leaves it out."""
    definition, start = draft.definition, parser.position
    region = parser.region(arguments, isolated="isolated" in definition.traits)
    if not region.blocks and (definition.ends_with or "graph" in definition.traits):
        region.append(Block())
    if definition.ends_with:
        last = region.blocks[-1].last
        if not last or not last.has("terminator"):
            terminator = region.blocks[-1].append(Op(definition.ends_with, location=parser.location(start)))
            if terminator.has("graph"):
                terminator.add_region(Region([Block()]))
    draft.regions.append(region)


def write_region(printer: Printer, op: Op, index: str = "0") -> str:
    return printer.region(op.regions[int(index)])


def read_else(parser: Parser, draft: Draft) -> None:
    if parser.accept("else"):
        read_region(parser, draft)
    else:
        draft.regions.append(Region())


def write_else(printer: Printer, op: Op) -> str:
    return f"else {printer.region(op.regions[1])}" if op.regions[1].blocks else ""


def read_successor(parser: Parser, draft: Draft, index: str, operands: str) -> None:
    """`^next(%a : i32)`"""
    draft.successors.append(parser.successor())
    if parser.accept("("):
        read_operands(parser, draft, operands)
        parser.expect(":")
        read_type(parser, draft, operands)
        parser.expect(")")


def write_successor(printer: Printer, op: Op, index: str, operands: str) -> str:
    passed = f"({write_operands(printer, op, operands)} : {write_type(printer, op, operands)})"
    return printer.label(op.successors[int(index)]) + passed * bool(op.group(operands))


DIRECTIVES.update(
    {
        "%": Directive(read_operands, write_operands, at_operand),
        "$": Directive(read_property, write_property, at_property),
        "type": Directive(read_type, write_type),
        "function_type": Directive(read_function_type, write_function_type),
        "arrow": Directive(lambda parser, draft, *_: read_arrow(parser, draft), write_arrow),
        "attrs": Directive(read_attrs, write_attrs),
        "attributes": Directive(read_keyword_attrs, write_keyword_attrs),
        "flag": Directive(read_flag, write_flag),
        "mixed": Directive(read_mixed, write_mixed),
        "region": Directive(lambda parser, draft, *_: read_region(parser, draft), write_region),
        "else_region": Directive(read_else, write_else),
        "successor": Directive(read_successor, write_successor),
    }
)
