"""The affine dialect, whose indices and bounds are affine maps of its operands."""

from irlab.dialects.func import PASSED_ON
from irlab.dialects.memref import mixed_lists
from irlab.dialects.scf import loop_fault, read_carried, write_body, write_carried
from irlab.ir import DenseElements, IntegerAttr, Op, TensorType, Value
from irlab.ir.affine import AffineMap, Variable, spell_expression
from irlab.ir.attributes import ArrayAttr, OpaqueAttr
from irlab.ir.constraints import ATTRIBUTES, AttributeKind
from irlab.ir.definitions import define
from irlab.ir.signatures import blocks_fault
from irlab.ir.syntax.affine_parser import parse_expression
from irlab.ir.syntax.directives import read_arrow, read_region
from irlab.ir.syntax.formats import DIRECTIVES, Directive, Draft, Use
from irlab.ir.syntax.parser import Parser
from irlab.ir.syntax.printer import Printer
from irlab.ir.types import I32, INDEX, commas
from irlab.words import counted

ATTRIBUTES["set"] = AttributeKind(
    "IntegerSet attribute", lambda a: isinstance(a, OpaqueAttr) and a.name == "affine_set"
)
SYMBOL_ITSELF = AffineMap(0, 1, (Variable("s", 0),))


def read_applied(parser: Parser, draft: Draft, attribute: str, operands: str) -> None:
    """`#map(%dimensions)[%symbols]`"""
    start = parser.position
    applied = draft.attributes[attribute] = parser.attribute()
    dimensions = parser.listed("(", parser.use, ")")
    draft.uses[operands] = dimensions + (parser.listed("[", parser.use, "]") if parser.at("[") else [])
    if isinstance(applied, AffineMap) and applied.dimensions != len(dimensions):
        parser.fail("dimension or symbol index mismatch", start)


def write_applied(printer: Printer, op: Op, attribute: str, operands: str) -> str:
    applied, values = op.properties[attribute], op.group(operands)
    if isinstance(applied, AffineMap):
        count = applied.dimensions
    else:  # a set is kept as text, which starts with its dimensions
        count = len(applied.body.partition(")")[0].replace("(", " ").replace(",", " ").split())
    return f"{applied}({printer.names(values[:count])})" + (
        f"[{printer.names(values[count:])}]" if values[count:] else ""
    )


def _read_inline_map(parser: Parser, draft: Draft, attribute: str, operands: str, brackets: str) -> int:
    """`[%i + 1, symbol(%n)]` is a map and its operands in one. Returns the number of results."""
    used: dict[str, dict[str, Use]] = {"d": {}, "s": {}}

    def variable() -> Variable:
        kind = "s" if parser.accept("symbol") else "d"
        uses = parser.listed("(", parser.use, ")") if kind == "s" else [parser.use()]
        if len(uses) != 1:
            parser.fail("expected one SSA operand")
        used[kind].setdefault(uses[0].name, uses[0])
        return Variable(kind, list(used[kind]).index(uses[0].name))

    results = parser.listed(brackets[0], lambda: parse_expression(parser, variable), brackets[1])
    draft.attributes[attribute] = AffineMap(len(used["d"]), len(used["s"]), tuple(results))
    draft.uses[operands] = [*draft.uses.get(operands, []), *used["d"].values(), *used["s"].values()]
    return len(results)


def _write_inline_map(printer: Printer, applied: AffineMap, operands: list[Value]) -> str:
    def name_of(variable: Variable) -> str:
        name = printer.name(operands[applied.input_position(variable)])
        return name if variable.kind == "d" else f"symbol({name})"

    return commas(spell_expression(result, name_of) for result in applied.results)


def read_subscripts(parser: Parser, draft: Draft) -> None:
    _read_inline_map(parser, draft, "map", "indices", "[]")


def write_subscripts(printer: Printer, op: Op) -> str:
    return f"[{_write_inline_map(printer, op.properties['map'], op.group('indices'))}]"


def read_parallel(parser: Parser, draft: Draft) -> None:
    """The plain form: one lower and one upper bound for each counter, with no min or max."""
    counters = parser.listed("(", parser.bare_argument, ")")
    for word, side in ("=", "lower"), ("to", "upper"):
        parser.expect(word)
        count = _read_inline_map(parser, draft, f"{side}BoundsMap", "inputs", "()")
        draft.attributes[f"{side}BoundsGroups"] = DenseElements.from_values(TensorType((count,), I32), [1] * count)
    steps = parser.listed("(", parser.int64, ")") if parser.accept("step") else [1] * len(counters)
    kinds = parser.listed("(", lambda: ATTRIBUTES["atomic_kind"].read(parser), ")") if parser.accept("reduce") else []
    draft.attributes |= {"steps": ArrayAttr(tuple(map(IntegerAttr.of, steps))), "reductions": ArrayAttr(tuple(kinds))}
    read_arrow(parser, draft)
    read_region(parser, draft, [(counter, INDEX) for counter in counters])


def _read_bound(parser: Parser, draft: Draft, side: str, keyword: str) -> None:
    parser.accept(keyword)
    if parser.at("%"):
        draft.attributes[f"{side}BoundMap"], draft.uses[side] = SYMBOL_ITSELF, [parser.use()]
    elif parser.at(("#", "affine_map")):
        read_applied(parser, draft, f"{side}BoundMap", side)
    else:
        draft.attributes[f"{side}BoundMap"] = AffineMap(0, 0, (parser.int64(),))


def _write_bound(printer: Printer, op: Op, side: str, keyword: str) -> str:
    bound = op.properties[f"{side}BoundMap"]
    if bound == SYMBOL_ITSELF:
        return printer.name(op[side])
    if len(bound.results) > 1:
        return f"{keyword} {write_applied(printer, op, f'{side}BoundMap', side)}"
    return (
        write_applied(printer, op, f"{side}BoundMap", side)
        if op.group(side) or not isinstance(bound.results[0], int)
        else str(bound.results[0])
    )


def read_for(parser: Parser, draft: Draft) -> None:
    counter = parser.bare_argument()
    parser.expect("=")
    _read_bound(parser, draft, "lower", "max")
    parser.expect("to")
    _read_bound(parser, draft, "upper", "min")
    draft.attributes["step"] = IntegerAttr.of(parser.int64() if parser.accept("step") else 1, INDEX)
    read_region(parser, draft, [(counter, INDEX), *read_carried(parser, draft)])


def write_for(printer: Printer, op: Op) -> str:
    counter, step = printer.name(op.regions[0].entry.arguments[0]), op.properties["step"].value
    bounds = f"{_write_bound(printer, op, 'lower', 'max')} to {_write_bound(printer, op, 'upper', 'min')}"
    return f"{counter} = {bounds}{f' step {step}' * (step != 1)}{write_carried(printer, op)}{write_body(printer, op)}"


def inputs_fault(applied: AffineMap, inputs: list[Value], results: int | None = None) -> str | None:
    if applied.dimensions + applied.symbols != len(inputs):
        return "operand count and affine map dimension and symbol count must match"
    if len(applied.results) != results if results is not None else not applied.results:
        return f"affine map must have {'some results' if results is None else counted(results, 'result')}"
    return None


def access_fault(op: Op) -> str | None:
    return inputs_fault(op.properties["map"], op.group("indices"), op["memref"].type.rank)


def for_fault(op: Op) -> str | None:
    lower, upper = (inputs_fault(op.properties[f"{side}BoundMap"], op.group(side)) for side in ("lower", "upper"))
    return lower or upper or ("expected a positive step" if op.properties["step"].value < 1 else loop_fault(op, 1))


DIRECTIVES.update(
    affine_parallel=Directive(read_parallel, lambda printer, op: ""),
    applied=Directive(read_applied, write_applied),
    subscripts=Directive(read_subscripts, write_subscripts, shows=("map",)),
    affine_loop=Directive(read_for, write_for, shows=("lowerBoundMap", "upperBoundMap", "step")),
)

AT = "memref: memref, indices*: index, $map: map"
OF_MAP = "$map: map, inputs*: index -> result: index", "applied(map, inputs) attrs", "pure"

define("affine.apply", *OF_MAP, shape_fault=lambda op: inputs_fault(op.properties["map"], op.operands, 1))
define("affine.min max", *OF_MAP, shape_fault=lambda op: inputs_fault(op.properties["map"], op.operands))
define(
    "affine.load",
    f"{AT} -> result: element(memref)",
    "%memref~subscripts() attrs : type(memref)",
    "pure",
    reads="memref",
    shape_fault=access_fault,
)
define(
    "affine.store",
    f"value: element(memref), {AT}",
    "%value, %memref~subscripts() attrs : type(memref)",
    writes="memref",
    shape_fault=access_fault,
)
define(
    "affine.vector_load",
    f"{AT} -> vector: vector",
    "%memref~subscripts() attrs : type(memref), type(vector)",
    "pure",
    reads="memref",
    shape_fault=access_fault,
)
define(
    "affine.vector_store",
    f"vector: vector, {AT}",
    "%vector, %memref~subscripts() attrs : type(memref), type(vector)",
    writes="memref",
    shape_fault=access_fault,
)
define(
    "affine.for",
    "lower*: index, upper*: index, inits*, $lowerBoundMap: map, $upperBoundMap: map, $step: index -> values*",
    "affine_loop() attrs",
    "pure",
    regions=1,
    ends_with="affine.yield",
    shape_fault=for_fault,
)
define(
    "affine.if",
    "inputs*: index, $condition: set -> values*",
    "applied(condition, inputs) arrow() region() else_region() attrs",
    "pure",
    regions=2,
    ends_with="affine.yield",
    shape_fault=lambda op: blocks_fault(op, [], [] if op.results else None),
)
define(
    "affine.parallel",
    "inputs*: index, $reductions: list, $lowerBoundsMap: map, $lowerBoundsGroups, $upperBoundsMap: map, "
    "$upperBoundsGroups, $steps: i64_list -> values*",
    "affine_parallel() attrs",
    "pure prints_generic",
    regions=1,
    ends_with="affine.yield",
)
define("affine.yield", "values*", PASSED_ON, "terminator")
define(
    "affine.delinearize_index",
    "linear: index, basis*: index, $static_basis: i64s -> indices*: index",
    "%linear into mixed(basis, static_basis, parentheses) attrs : type(indices)",
    "pure",
    shape_fault=mixed_lists("basis"),
)
define(
    "affine.linearize_index",
    "indices*: index, basis*: index, $static_basis: i64s, $disjoint?: unit -> linear: index",
    "flag(disjoint) [%indices] by mixed(basis, static_basis, parentheses) attrs : type(linear)",
    "pure",
    shape_fault=mixed_lists("basis"),
)
