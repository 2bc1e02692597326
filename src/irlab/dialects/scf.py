"""Structured control flow: loops and conditionals whose bodies are regions."""

from collections.abc import Sequence

from irlab.dialects.func import PASSED_ON
from irlab.ir import DYNAMIC, Op, Value
from irlab.ir.attributes import DenseArrayAttr
from irlab.ir.definitions import define
from irlab.ir.signatures import blocks_fault, types_of
from irlab.ir.syntax.directives import (
    read_arrow,
    read_assignments,
    read_function_type,
    read_region,
    typed,
    write_arrow,
    write_assignments,
    write_function_type,
)
from irlab.ir.syntax.formats import ALL_OPERANDS, ALL_RESULTS, DIRECTIVES, Directive, Draft, read_format, write_format
from irlab.ir.syntax.parser import Argument, Parser
from irlab.ir.syntax.printer import Printer
from irlab.ir.types import INDEX, commas
from irlab.rules import Rule, verifier
from irlab.rules.rule import check


def read_carried(parser: Parser, draft: Draft, keyword: str = "iter_args") -> list[Argument]:
    """`iter_args(%sum = %zero) -> (f32)`: values that each turn of a loop hands to the next."""
    names, draft.uses["inits"] = read_assignments(parser) if parser.accept(keyword) else ([], [])
    read_arrow(parser, draft)
    draft.types["inits"] = draft.types[ALL_RESULTS]
    return typed(parser, names, draft.types["inits"])


def write_carried(printer: Printer, op: Op, keyword: str = "iter_args") -> str:
    inits = op.group("inits")
    if not inits:
        return ""
    names = op.regions[0].entry.arguments[-len(inits) :]
    return f" {keyword}{write_assignments(printer, names, inits)} {write_arrow(printer, op, 'parentheses')}"


def write_body(printer: Printer, op: Op) -> str:
    return f" {printer.region(op.regions[0], arguments_shown=True)}"


def loop_fault(op: Op, counters: Sequence[Value] | int) -> str | None:
    """The body takes the counters, then the carried values, whose last state is the loop's result."""
    carried = types_of(op.group("inits"))
    if carried != types_of(op.results):
        return "mismatch between the loop-carried values and the results"
    return blocks_fault(op, ([INDEX] * counters if isinstance(counters, int) else types_of(counters)) + carried)


def read_for(parser: Parser, draft: Draft) -> None:
    counter = parser.bare_argument()
    read_format(parser, draft, "= %lower to %upper step %step")
    carried = read_carried(parser, draft)
    draft.types["lower"] = [parser.type() if parser.accept(":") else INDEX]
    read_region(parser, draft, [(counter, draft.types["lower"][0]), *carried])


def write_for(printer: Printer, op: Op) -> str:
    counter = op.regions[0].entry.arguments[0]
    bounds = write_format(printer, op, "= %lower to %upper step %step")
    type = "" if counter.type == INDEX else f" : {counter.type}"
    return printer.name(counter) + bounds + write_carried(printer, op) + type + write_body(printer, op)


PARALLEL_BOUNDS = "= (%lower) to (%upper) step (%step) <?init (%inits)?> arrow()"


def read_parallel(parser: Parser, draft: Draft) -> None:
    counters = parser.listed("(", parser.bare_argument, ")")
    read_format(parser, draft, PARALLEL_BOUNDS)
    draft.types["inits"] = draft.types[ALL_RESULTS]
    read_region(parser, draft, [(counter, INDEX) for counter in counters])


def write_parallel(printer: Printer, op: Op) -> str:
    counters = printer.names(op.regions[0].entry.arguments)
    return f"({counters}){write_format(printer, op, PARALLEL_BOUNDS)}{write_body(printer, op)}"


FORALL_LISTS = {"lower": "staticLowerBound", "upper": "staticUpperBound", "step": "staticStep"}
FORALL_UPPER = "in mixed(upper, staticUpperBound, parentheses)"
FORALL_BOUNDS = "= {} to {} step {}".format(*(f"mixed({a}, {b}, parentheses)" for a, b in FORALL_LISTS.items()))


def _from_zero_by_one(rank: int) -> dict[str, DenseArrayAttr]:
    return {"staticLowerBound": DenseArrayAttr.of([0] * rank), "staticStep": DenseArrayAttr.of([1] * rank)}


def read_forall(parser: Parser, draft: Draft) -> None:
    counters = parser.listed("(", parser.bare_argument, ")")
    draft.attributes |= _from_zero_by_one(len(counters))
    read_format(parser, draft, FORALL_BOUNDS if parser.at("=") else FORALL_UPPER)
    carried = read_carried(parser, draft, "shared_outs")
    read_region(parser, draft, [*((counter, INDEX) for counter in counters), *carried])


def write_forall(printer: Printer, op: Op) -> str:
    rank = len(op.properties["staticUpperBound"].bits)
    is_plain = _from_zero_by_one(rank).items() <= op.properties.items()
    bounds = write_format(printer, op, FORALL_UPPER if is_plain else FORALL_BOUNDS)
    counters = printer.names(op.regions[0].entry.arguments[:rank])
    return f"({counters}){bounds}{write_carried(printer, op, 'shared_outs')}{write_body(printer, op)}"


def forall_fault(op: Op) -> str | None:
    if any(op.properties[static].values.count(DYNAMIC) != len(op.group(name)) for name, static in FORALL_LISTS.items()):
        return "expected one operand for each dynamic bound"
    return loop_fault(op, len(op.properties["staticUpperBound"].bits))


def read_while(parser: Parser, draft: Draft) -> None:
    names, draft.uses[ALL_OPERANDS] = read_assignments(parser) if parser.at("(") else ([], [])
    parser.expect(":")
    read_function_type(parser, draft)
    read_region(parser, draft, typed(parser, names, draft.types[ALL_OPERANDS]))


def write_while(printer: Printer, op: Op) -> str:
    assignments = write_assignments(printer, op.regions[0].entry.arguments, op.operands) + " " if op.operands else ""
    return f"{assignments}: {write_function_type(printer, op)}{write_body(printer, op)}"


def read_regions(parser: Parser, draft: Draft) -> None:
    if draft.uses.get(ALL_OPERANDS):
        draft.regions = parser.separated(parser.region)


def read_cases(parser: Parser, draft: Draft) -> None:
    cases = []
    while parser.accept("case"):
        cases.append(parser.int64())
        read_region(parser, draft)
    parser.expect("default")
    read_region(parser, draft)
    draft.regions.insert(0, draft.regions.pop())  # the default is written last, and kept first
    draft.attributes["cases"] = DenseArrayAttr.of(cases)


def write_cases(printer: Printer, op: Op) -> str:
    default, *others = map(printer.region, op.regions)
    cases = [f"case {case} {region}" for case, region in zip(op.properties["cases"].values, others, strict=True)]
    return " ".join([*cases, f"default {default}"])


DIRECTIVES.update(
    cases=Directive(read_cases, write_cases, shows=("cases",)),
    for_loop=Directive(read_for, write_for),
    parallel_loop=Directive(read_parallel, write_parallel),
    forall_loop=Directive(read_forall, write_forall, shows=tuple(FORALL_LISTS.values())),
    while_test=Directive(read_while, write_while),
    reductions=Directive(read_regions, lambda printer, op: commas(map(printer.region, op.regions))),
)

WHILE = "while_test() do region(1) attributes()"

define(
    "scf.for",
    "lower: integer, upper: same(lower), step: same(lower), inits*, $unsignedCmp?: unit -> values*",
    "flag(unsignedCmp, unsigned) for_loop() attrs",
    "pure",
    regions=1,
    ends_with="scf.yield",
    shape_fault=lambda op: loop_fault(op, op.group("lower")),
)
define(
    "scf.if",
    "condition: i1 -> values*",
    "%condition arrow(parentheses) region() else_region() attrs",
    "pure",
    regions=2,
    ends_with="scf.yield",
    shape_fault=lambda op: blocks_fault(op, [], [] if op.results else None),
)
define(
    "scf.while",
    "inits* -> values*",
    WHILE,
    regions=2,
    shape_fault=lambda op: blocks_fault(op, types_of(op.operands), types_of(op.results)),
)
define(
    "scf.parallel",
    "lower*: index, upper*: index, step*: index, inits* -> values*",
    "parallel_loop() attrs",
    "pure",
    regions=1,
    ends_with="scf.reduce",
    shape_fault=lambda op: blocks_fault(op, types_of(op.group("step"))),
)
define(
    "scf.forall",
    "lower*: index, upper*: index, step*: index, inits*: tensor, "
    "$staticLowerBound: i64s, $staticUpperBound: i64s, $staticStep: i64s, $mapping?: list -> values*",
    "forall_loop() attrs",
    "pure",
    regions=1,
    ends_with="scf.forall.in_parallel",
    shape_fault=forall_fault,
)
define(
    "scf.execute_region", "$no_inline?: unit -> values*", "arrow() flag(no_inline) region() attrs", "pure", regions=1
)
define(
    "scf.forall.in_parallel",
    "",
    "region() attrs",
    "terminator graph",
    regions=1,
    shape_fault=lambda op: blocks_fault(op, []),
)
define(
    "scf.index_switch",
    "index: index, $cases: i64s -> values*",
    "%index attrs <?-> type(values)?> cases()",
    "pure",
    regions=None,
    ends_with="scf.yield",
    shape_fault=lambda op: (
        None
        if len(op.regions) == len(op.properties["cases"].bits) + 1
        else "needs a region for each case, and a default"
    ),
)
define("scf.yield", "values*", PASSED_ON, "terminator")
define("scf.condition", "condition: i1, values*", "(%condition) attrs <?%values : type(values)?>", "terminator")
define("scf.reduce", "values*", "<?(%operands : type(operands))?> reductions() attrs", "terminator", regions=None)
define("scf.reduce.return", "value", "%value attrs : type(value)", "terminator")


@verifier("scf.yield", "affine.yield")
def verify_yield(op: Op) -> Rule:
    """A region yields what the op around it returns."""
    parent, dialect = op.parent, op.name.partition(".")[0]
    assert parent
    if parent.definition and parent.name != "scf.while":
        yield check(
            op, "parent-op", parent.name.startswith(f"{dialect}."), f"expects a parent op of the {dialect} dialect"
        )
        message = (
            f"yields ({commas(types_of(op.operands))}), but {parent.name} returns ({commas(types_of(parent.results))})"
        )
        yield check(op, "passed-types", types_of(op.operands) == types_of(parent.results), message)
