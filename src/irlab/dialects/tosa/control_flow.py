"""TOSA's conditionals, loops and variables, which have a syntax of their own."""

from irlab.dialects.scf import WHILE
from irlab.ir import DYNAMIC, DenseElements, Op, TensorType, limits
from irlab.ir.attributes import TypeAttr
from irlab.ir.definitions import define
from irlab.ir.signatures import blocks_fault, types_of
from irlab.ir.syntax.directives import read_arrow, read_assignments, write_arrow, write_assignments
from irlab.ir.syntax.formats import DIRECTIVES, Directive, Draft
from irlab.ir.syntax.parser import Parser
from irlab.ir.syntax.printer import Printer
from irlab.ir.types import I1, INDEX, commas
from irlab.words import counted


def read_condition(parser: Parser, draft: Draft) -> None:
    """`(%a = %x) : tensor<i1> (types) -> results`. Each block names its arguments again, and LLVM 19 gives no types."""
    draft.uses["inputs"] = read_assignments(parser)[1] if parser.at("(") else []
    draft.types["condition"] = [parser.type() if parser.accept(":") else TensorType((), I1)]
    draft.types["inputs"] = parser.listed("(", parser.type, ")") if parser.at("(") else []
    read_arrow(parser, draft)


def write_condition(printer: Printer, op: Op) -> str:
    inputs, text = op.group("inputs"), f": {op['condition'].type}"
    if inputs:
        text = (
            f"{write_assignments(printer, op.regions[0].entry.arguments, inputs)} {text} ({commas(types_of(inputs))})"
        )
    return f"{text} {write_arrow(printer, op) or '-> ()' * bool(inputs)}".strip()


def regions_fault(op: Op, count: int) -> str | None:
    if any(len(region.blocks) != 1 or len(region.entry.arguments) != count for region in op.regions):
        return f"requires regions of one block with {counted(count, 'argument')}"
    return None


def read_variable(parser: Parser, draft: Draft) -> None:
    start = parser.position
    if parser.accept("="):
        value = draft.attributes["initial_value"] = parser.attribute()
        type = getattr(value, "type", None)
    else:
        parser.expect(":")
        type = parser.type()
    if not isinstance(type, TensorType) or not type.has_rank:
        parser.fail("expected ranked type", start)
    sizes = [-1 if size == DYNAMIC else size for size in type.shape]
    draft.attributes["var_shape"] = DenseElements.from_values(TensorType((type.rank,), INDEX), sizes)
    draft.attributes["type"] = TypeAttr(type.element_type)


def write_variable(printer: Printer, op: Op) -> str:
    if "initial_value" in op.properties:
        return f"= {op.properties['initial_value']}"
    sizes = ["?" if size < 0 else str(size) for size in op.properties["var_shape"].values]
    return f": tensor<{'x'.join([*sizes, str(op.properties['type'])])}>"


DIRECTIVES.update(
    condition=Directive(read_condition, write_condition),
    variable=Directive(read_variable, write_variable, shows=("var_shape", "type", "initial_value")),
)

define(
    "tosa.cond_if",
    "condition: truths, inputs*: numbers -> outputs*: numbers",
    "%condition condition() region() else region(1) attrs",
    "pure",
    regions=2,
    shape_fault=lambda op: regions_fault(op, len(op.operands) - 1),
)
define(
    "tosa.while_loop",
    "inputs*: numbers -> outputs*: numbers",
    WHILE,
    regions=2,
    shape_fault=lambda op: regions_fault(op, len(op.operands)) or blocks_fault(op, types_of(op.operands), None),
)
define("tosa.yield", "values*: numbers", "%values attrs <?: type(values)?>", "terminator")
define(
    "tosa.variable",
    "$sym_name: symbol, $var_shape: indices, $type: type, $initial_value?",
    "$sym_name attrs variable()",
    shape_fault=lambda op: (
        "has too many dimensions" if op.properties["var_shape"].type.num_elements > limits.RANK else None
    ),
)
define("tosa.variable_read", "$name: symbol -> output: numbers", "$name attrs : type(output)")
define("tosa.variable_write", "$name: symbol, input: numbers", "$name attrs, %input : type(input)")
