"""The directives that the format strings of every dialect may use. See formats.py.

A directive is a piece of an op's syntax: one function reads it, and another writes it.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from irlab.ir.attributes import UNIT, DenseArrayAttr
from irlab.ir.constraints import ATTRIBUTES, TYPES, AttributeKind
from irlab.ir.definitions import Entry, OpDefinition
from irlab.ir.ops import Block, Op, Region, Value
from irlab.ir.shaped import DYNAMIC
from irlab.ir.source import Location
from irlab.ir.syntax.draft import ALL_OPERANDS, ALL_RESULTS, Draft
from irlab.ir.syntax.region_parser import Argument, RegionParser, Use
from irlab.ir.syntax.region_printer import RegionPrinter
from irlab.ir.types import OpaqueType, Type, commas, spell_results

# `%a, %b = ...` and `%a:2 = ...` begin the next op. They are not operands of the op before.
_NEXT_OP = re.compile(r"%[\w$.-]+(?:\s*:\s*\d+)?(?:\s*,\s*%[\w$.-]+(?:\s*:\s*\d+)?)*+\s*=(?!=)")
_ANOTHER_OPERAND = re.compile(r",(?=(?:\s|//[^\n]*)*+%)")
_OPENERS = {"symbol": "@", "string": '"', "list": "["}  # how these kinds of attribute start


@dataclass(frozen=True)
class Directive:
    """A piece of syntax. Each function also takes the arguments that the format string gives."""

    read: Callable[..., None]  # (parser, draft, *arguments)
    write: Callable[..., str]  # (printer, op, *arguments)
    # (parser, definition, *arguments): does it come next? Only needed to open a `<? ?>`.
    starts: Callable[..., bool] | None = None
    shows: tuple[str, ...] = ()  # the attributes that it prints, beside those in its arguments


def kind_of(definition: OpDefinition, name: str) -> AttributeKind:
    """The kind of the op's attribute `name`. One that is not in the signature may be anything."""
    entry = definition.properties.get(name)
    return ATTRIBUTES[entry.constraint if entry else "any"]


def at_operand(parser: RegionParser, *_: object) -> bool:
    return parser.at("%") and not _NEXT_OP.match(parser.text, parser.position, parser.end)


def read_uses(parser: RegionParser) -> list[Use]:
    """Any number of operands. A comma that something else follows is left unread."""
    if not at_operand(parser):
        return []
    uses = [parser.use()]
    while parser.match(_ANOTHER_OPERAND):
        uses.append(parser.use())
    return uses


def _entry(definition: OpDefinition, name: str) -> Entry | None:
    """A group's entry in the signature; None for `operands` and `results`, which mean all."""
    return definition.operands.get(name) or definition.results.get(name)


def _group(op: Op, name: str) -> list[Value]:
    if name == ALL_OPERANDS:
        return op.operands
    if name == ALL_RESULTS:
        return op.results
    return op.group(name)


def read_operands(parser: RegionParser, draft: Draft, name: str) -> None:
    entry = _entry(draft.definition, name)
    if not entry or entry.count == "*":
        draft.uses[name] = read_uses(parser)
    else:
        draft.uses[name] = [parser.use()]


def read_assignments(parser: RegionParser) -> tuple[list[Use], list[Use]]:
    """`(%a = %x, %b = %y)`: the names inside a region, and the values that they start with."""

    def assignment() -> tuple[Use, Use]:
        name = parser.bare_argument()
        parser.expect("=")
        return name, parser.use()

    pairs = parser.listed("(", assignment, ")")
    names = [name for name, _ in pairs]
    values = [value for _, value in pairs]
    return names, values


def write_assignments(
    printer: RegionPrinter, names: Sequence[Value], values: Sequence[Value]
) -> str:
    pairs = zip(names, values, strict=True)
    assignments = [f"{printer.name(name)} = {printer.name(value)}" for name, value in pairs]
    return f"({commas(assignments)})"


def typed(parser: RegionParser, names: Sequence[Use], types: Sequence[Type]) -> list[Argument]:
    """Block arguments, from names and types that the syntax gives apart."""
    if len(names) != len(types):
        parser.fail(f"expected as many types as values: found {len(types)} for {len(names)}")
    return list(zip(names, types, strict=True))


def write_operands(printer: RegionPrinter, op: Op, name: str) -> str:
    return printer.names(_group(op, name))


def read_property(parser: RegionParser, draft: Draft, name: str) -> None:
    draft.attributes[name] = kind_of(draft.definition, name).read(parser)


def write_property(printer: RegionPrinter, op: Op, name: str) -> str:
    assert op.definition
    if name not in op.properties:
        return ""
    return kind_of(op.definition, name).write(op.properties[name])


def at_property(parser: RegionParser, definition: OpDefinition, name: str) -> bool:
    opener = _OPENERS.get(definition.properties[name].constraint)
    if opener:
        return parser.at(opener)
    return parser.peek_word() in kind_of(definition, name).keywords


def read_type(parser: RegionParser, draft: Draft, name: str) -> None:
    entry = _entry(draft.definition, name)
    if not entry or entry.count == "*":
        draft.types[name] = parser.separated(parser.type)
        return
    constraint = TYPES.get(entry.constraint)
    if constraint and constraint.name and parser.at("<"):  # a dialect type, without its name
        draft.types[name] = [OpaqueType(constraint.name, parser.opaque_body("<"))]
    else:
        draft.types[name] = [parser.type()]


def write_type(printer: RegionPrinter, op: Op, name: str) -> str:
    return commas(value.type for value in _group(op, name))


def read_function_type(parser: RegionParser, draft: Draft) -> None:
    type = parser.function_type()
    draft.types[ALL_OPERANDS] = list(type.inputs)
    draft.types[ALL_RESULTS] = list(type.results)


def write_function_type(printer: RegionPrinter, op: Op) -> str:
    return printer.function_type(op)


def read_arrow(parser: RegionParser, draft: Draft) -> None:
    """`-> (i32, f32)`, or nothing when there are no results."""
    draft.types[ALL_RESULTS] = parser.result_types() if parser.accept("->") else []


def write_arrow(printer: RegionPrinter, op: Op, parentheses: str = "") -> str:
    types = [result.type for result in op.results]
    if not types:
        return ""
    if parentheses:
        return f"-> ({commas(types)})"
    return f"-> {spell_results(types)}"


def read_flag(parser: RegionParser, draft: Draft, name: str, keyword: str = "") -> None:
    """A keyword that stands for a unit attribute."""
    if parser.accept(keyword or name):
        draft.attributes[name] = UNIT


def write_flag(printer: RegionPrinter, op: Op, name: str, keyword: str = "") -> str:
    if name in op.properties or name in op.attributes:
        return keyword or name
    return ""


def read_mixed(
    parser: RegionParser, draft: Draft, dynamic: str, static: str, parentheses: str = ""
) -> None:
    """A list of numbers and operands, such as `[0, %i]`.

    The numbers go into the attribute `static`, where `?` stands for the next operand in `dynamic`.
    """
    uses: list[Use] = []
    draft.uses[dynamic] = uses

    def item() -> int:
        if not parser.at("%"):
            return parser.int64()
        uses.append(parser.use())
        return DYNAMIC

    opener, closer = ("(", ")") if parentheses else ("[", "]")
    draft.attributes[static] = DenseArrayAttr.of(parser.listed(opener, item, closer))


def write_mixed(
    printer: RegionPrinter, op: Op, dynamic: str, static: str, parentheses: str = ""
) -> str:
    values = iter(op.group(dynamic))
    items = []
    for size in op.properties[static].values:
        items.append(printer.name(next(values)) if size == DYNAMIC else str(size))
    return f"({commas(items)})" if parentheses else f"[{commas(items)}]"


def read_region(parser: RegionParser, draft: Draft, arguments: Sequence[Argument] = ()) -> None:
    """A region, with its terminator put back if the text leaves it out."""
    definition = draft.definition
    start = parser.position
    region = parser.region(arguments, isolated="isolated" in definition.traits)
    needs_a_block = bool(definition.ends_with) or "graph" in definition.traits
    if needs_a_block and not region.blocks:
        region.append(Block())
    if definition.ends_with:
        _terminate(region.blocks[-1], definition.ends_with, parser.location(start))
    draft.regions.append(region)


def _terminate(block: Block, terminator_name: str, location: Location) -> None:
    if block.last and block.last.has("terminator"):
        return
    terminator = block.append(Op(terminator_name, location=location))
    if terminator.has("graph"):
        terminator.add_region(Region([Block()]))


def write_region(printer: RegionPrinter, op: Op, index: str = "0") -> str:
    return printer.region(op.regions[int(index)])


def read_else(parser: RegionParser, draft: Draft) -> None:
    if parser.accept("else"):
        read_region(parser, draft)
    else:
        draft.regions.append(Region())


def write_else(printer: RegionPrinter, op: Op) -> str:
    region = op.regions[1]
    return f"else {printer.region(region)}" if region.blocks else ""


def read_successor(parser: RegionParser, draft: Draft, index: str, operands: str) -> None:
    """A block to branch to, and the values passed to it: `^next(%a : i32)`."""
    draft.successors.append(parser.successor())
    if parser.accept("("):
        read_operands(parser, draft, operands)
        parser.expect(":")
        read_type(parser, draft, operands)
        parser.expect(")")


def write_successor(printer: RegionPrinter, op: Op, index: str, operands: str) -> str:
    label = printer.label(op.successors[int(index)])
    if not op.group(operands):
        return label
    names = write_operands(printer, op, operands)
    types = write_type(printer, op, operands)
    return f"{label}({names} : {types})"


COMMON_DIRECTIVES = {
    "%": Directive(read_operands, write_operands, at_operand),
    "$": Directive(read_property, write_property, at_property),
    "type": Directive(read_type, write_type),
    "function_type": Directive(read_function_type, write_function_type),
    # The arguments of `arrow` and `region` matter only to the writer.
    "arrow": Directive(lambda parser, draft, *_: read_arrow(parser, draft), write_arrow),
    "region": Directive(lambda parser, draft, *_: read_region(parser, draft), write_region),
    "else_region": Directive(read_else, write_else),
    "flag": Directive(read_flag, write_flag),
    "mixed": Directive(read_mixed, write_mixed),
    "successor": Directive(read_successor, write_successor),
}
