"""The scf dialect, for structured control flow: loops and conditionals whose bodies are regions."""

from irlab.dialects.dialect import Dialect
from irlab.dialects.func import PASSED_ON, no_arguments_fault
from irlab.dialects.scf_syntax import DIRECTIVES, FORALL_LISTS, WHILE
from irlab.ir import DYNAMIC, Op, Type
from irlab.ir.definitions import define, op_table
from irlab.ir.signatures import blocks_fault, types_of
from irlab.ir.types import INDEX, commas
from irlab.rules import Rule, verifier
from irlab.rules.rule import check


def loop_fault(op: Op, counter_types: list[Type]) -> str | None:
    """A loop's body takes the counters, then the carried values, which end up as its results."""
    carried = types_of(op.group("inits"))
    if carried != types_of(op.results):
        return "mismatch between the loop-carried values and the results"
    return blocks_fault(op, counter_types + carried)


def for_fault(op: Op) -> str | None:
    return loop_fault(op, [op["lower"].type])


def forall_fault(op: Op) -> str | None:
    for group, static in FORALL_LISTS.items():
        if op.properties[static].values.count(DYNAMIC) != len(op.group(group)):
            return "expected one operand for each dynamic bound"
    rank = len(op.properties["staticUpperBound"].bits)
    return loop_fault(op, [INDEX] * rank)


def parallel_fault(op: Op) -> str | None:
    return blocks_fault(op, types_of(op.group("step")))


def while_fault(op: Op) -> str | None:
    return blocks_fault(op, types_of(op.operands), types_of(op.results))


def if_fault(op: Op) -> str | None:
    """Neither branch takes arguments. A conditional that has no results may leave out `else`."""
    if op.results:
        return blocks_fault(op, [], [])
    return blocks_fault(op, [], None)


def switch_fault(op: Op) -> str | None:
    if len(op.regions) != len(op.properties["cases"].bits) + 1:
        return "needs a region for each case, and a default"
    return None


OPS = op_table(
    define(
        "scf.for",
        "lower: integer, upper: same(lower), step: same(lower), inits*, $unsignedCmp?: unit "
        "-> values*",
        "flag(unsignedCmp, unsigned) for_loop() attrs",
        "pure",
        regions=1,
        ends_with="scf.yield",
        shape_fault=for_fault,
    ),
    define(
        "scf.if",
        "condition: i1 -> values*",
        "%condition arrow(parentheses) region() else_region() attrs",
        "pure",
        regions=2,
        ends_with="scf.yield",
        shape_fault=if_fault,
    ),
    define("scf.while", "inits* -> values*", WHILE, regions=2, shape_fault=while_fault),
    define(
        "scf.parallel",
        "lower*: index, upper*: index, step*: index, inits* -> values*",
        "parallel_loop() attrs",
        "pure",
        regions=1,
        ends_with="scf.reduce",
        shape_fault=parallel_fault,
    ),
    define(
        "scf.forall",
        "lower*: index, upper*: index, step*: index, inits*: tensor, $staticLowerBound: i64s, "
        "$staticUpperBound: i64s, $staticStep: i64s, $mapping?: list -> values*",
        "forall_loop() attrs",
        "pure",
        regions=1,
        ends_with="scf.forall.in_parallel",
        shape_fault=forall_fault,
    ),
    define(
        "scf.execute_region",
        "$no_inline?: unit -> values*",
        "arrow() flag(no_inline) region() attrs",
        "pure",
        regions=1,
    ),
    define(
        "scf.forall.in_parallel",
        "",
        "region() attrs",
        "terminator graph",
        regions=1,
        shape_fault=no_arguments_fault,
    ),
    define(
        "scf.index_switch",
        "index: index, $cases: i64s -> values*",
        "%index attrs <?-> type(values)?> cases()",
        "pure",
        regions=None,
        ends_with="scf.yield",
        shape_fault=switch_fault,
    ),
    define("scf.yield", "values*", PASSED_ON, "terminator"),
    define(
        "scf.condition",
        "condition: i1, values*",
        "(%condition) attrs <?%values : type(values)?>",
        "terminator",
    ),
    define(
        "scf.reduce",
        "values*",
        "<?(%operands : type(operands))?> reductions() attrs",
        "terminator",
        regions=None,
    ),
    define("scf.reduce.return", "value", "%value attrs : type(value)", "terminator"),
)

DIALECT = Dialect(OPS, directives=DIRECTIVES)


@verifier("scf.yield", "affine.yield")
def verify_yield(op: Op) -> Rule:
    """A region yields what the op around it returns."""
    parent = op.parent
    assert parent
    if not parent.definition or parent.name == "scf.while":
        return
    dialect = op.name.partition(".")[0]
    is_same_dialect = parent.name.startswith(f"{dialect}.")
    yield check(op, "parent-op", is_same_dialect, f"expects a parent op of the {dialect} dialect")
    yielded = types_of(op.operands)
    returned = types_of(parent.results)
    message = f"yields ({commas(yielded)}), but {parent.name} returns ({commas(returned)})"
    yield check(op, "passed-types", yielded == returned, message)
