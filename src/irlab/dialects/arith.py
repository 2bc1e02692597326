"""Arithmetic on scalars and vectors: the arith and math dialects."""

from irlab.ir import IntegerAttr, Op, Value
from irlab.ir.constraints import ATTRIBUTES, AttributeKind, angled, numbered
from irlab.ir.definitions import define
from irlab.ir.syntax.formats import DIRECTIVES, Directive, Draft
from irlab.ir.syntax.parser import Parser
from irlab.ir.syntax.printer import Printer
from irlab.ir.types import I1, I32, INDEX

# An op's predicate is stored as its position in one of these lists.
INTEGER_PREDICATES = "eq ne slt sle sgt sge ult ule ugt uge"
FLOAT_PREDICATES = "false oeq ogt oge olt ole one ord ueq ugt uge ult ule une uno true"

ATTRIBUTES.update(
    fastmath=angled("#arith.fastmath"),
    overflow=angled("#arith.overflow"),
    int_predicate=numbered(INTEGER_PREDICATES),
    float_predicate=numbered(FLOAT_PREDICATES),
    rounding=numbered("to_nearest_even downward upward toward_zero to_nearest_away", I32),
    typed=AttributeKind("TypedAttr instance", lambda attribute: getattr(attribute, "type", None) is not None),
)


def read_constant(parser: Parser, draft: Draft) -> None:
    start, value = parser.position, parser.attribute()
    draft.attributes["value"] = value
    draft.types["result"] = [getattr(value, "type", None) or parser.fail("expected a value that has a type", start)]


def read_select_types(parser: Parser, draft: Draft) -> None:
    """The condition's type is left out when it is i1."""
    *condition, result = parser.separated(parser.type)
    draft.types |= {"condition": condition or [I1], "result": [result]}


def write_select_types(printer: Printer, op: Op) -> str:
    return str(op.type) if op["condition"].type == I1 else f"{op['condition'].type}, {op.type}"


DIRECTIVES["constant"] = Directive(read_constant, lambda _, op: str(op.properties["value"]), shows=("value",))
DIRECTIVES["select_types"] = Directive(read_select_types, write_select_types)

# A flag's part of a signature, and of a format.
NO_FLAG = "", ""
FASTMATH = ", $fastmath?: fastmath", " <?fastmath~$fastmath?>"
OVERFLOW = ", $overflowFlags?: overflow", " <?overflow~$overflowFlags?>"
EXACT = ", $isExact?: unit", " flag(isExact, exact)"


def elementwise(names: str, operands: str, kind: str, flag: tuple[str, str] = NO_FLAG) -> None:
    """Ops whose operands and result all have one type."""
    signature = ", ".join(f"{name}: same(result)" for name in operands.split())
    syntax = ", ".join(f"%{name}" for name in operands.split())
    define(names, f"{signature}{flag[0]} -> result: {kind}", f"{syntax}{flag[1]} attrs : type(result)", "pure")


def cast(names: str, source: str, target: str, flag: tuple[str, str] = NO_FLAG) -> None:
    define(names, f"in: {source}{flag[0]} -> out: {target}", f"%in{flag[1]} attrs : type(in) to type(out)", "pure")


define(
    "arith.constant",
    "$value: typed -> result",
    "attrs constant()",
    "pure",
    constant="value",
    shape_fault=lambda op: (
        None
        if op.properties["value"].type == op.type
        else "failed to verify that all of {value, result} have same type"
    ),
)
elementwise("arith.addi subi muli shli", "lhs rhs", "ints", OVERFLOW)
elementwise("arith.divsi divui shrsi shrui", "lhs rhs", "ints", EXACT)
elementwise("arith.andi ori xori remsi remui ceildivsi ceildivui floordivsi maxsi maxui minsi minui", "lhs rhs", "ints")
elementwise("arith.addf subf mulf divf remf maximumf minimumf maxnumf minnumf", "lhs rhs", "floats", FASTMATH)
elementwise("arith.negf", "operand", "floats", FASTMATH)
cast("arith.extsi extui", "ints", "ints")
cast("arith.trunci", "ints", "ints", OVERFLOW)
cast("arith.extf", "floats", "floats", FASTMATH)
cast(
    "arith.truncf", "floats", "floats", (f", $roundingmode?: rounding{FASTMATH[0]}", f" <?$roundingmode?>{FASTMATH[1]}")
)
cast("arith.sitofp uitofp", "ints", "floats")
cast("arith.fptosi fptoui", "floats", "ints")
cast("arith.index_cast index_castui bitcast", "any", "any")
COMPARE = "$predicate, %lhs, %rhs{} attrs : type(lhs)"
define(
    "arith.cmpi",
    "$predicate: int_predicate, lhs: ints, rhs: same(lhs) -> result: bool(lhs)",
    COMPARE.format(""),
    "pure",
)
define(
    "arith.cmpf",
    f"$predicate: float_predicate, lhs: floats, rhs: same(lhs){FASTMATH[0]} -> result: bool(lhs)",
    COMPARE.format(FASTMATH[1]),
    "pure",
)
define(
    "arith.select",
    "condition: bools, if_true: same(result), if_false: same(result) -> result",
    "%condition, %if_true, %if_false attrs : select_types()",
    "pure",
)
define(
    "arith.mulsi_extended mului_extended",
    "lhs: ints, rhs: same(lhs) -> low: same(lhs), high: same(lhs)",
    "%lhs, %rhs attrs : type(lhs)",
    "pure",
)
define(
    "arith.addui_extended",
    "lhs: same(sum), rhs: same(sum) -> sum: ints, carry: bool(sum)",
    "%lhs, %rhs attrs : type(sum), type(carry)",
    "pure",
)

elementwise(
    "math.absf acos acosh asin asinh atan atanh cbrt ceil cos cosh erf erfc exp exp2 expm1 floor log log10 log1p log2 "
    "round roundeven rsqrt sin sinh sqrt tan tanh trunc",
    "operand",
    "floats",
    FASTMATH,
)
elementwise("math.atan2 copysign powf", "lhs rhs", "floats", FASTMATH)
elementwise("math.fma", "a b c", "floats", FASTMATH)
elementwise("math.absi ctlz cttz ctpop", "operand", "ints")
elementwise("math.ipowi", "lhs rhs", "ints")
define(
    "math.fpowi",
    f"lhs: floats, rhs: ints{FASTMATH[0]} -> result: same(lhs)",
    f"%lhs, %rhs{FASTMATH[1]} attrs : type(lhs), type(rhs)",
    "pure",
)
define(
    "math.isfinite isinf isnan isnormal",
    f"operand: floats{FASTMATH[0]} -> result: bool(operand)",
    "%operand attrs : type(operand)",
    "pure",
)
define(
    "math.sincos",
    f"operand: floats{FASTMATH[0]} -> sin: same(operand), cos: same(operand)",
    f"%operand{FASTMATH[1]} attrs : type(operand)",
    "pure",
)
define(
    "math.clampf",
    f"value: same(result), min: same(result), max: same(result){FASTMATH[0]} -> result: floats",
    f"%value to [%min, %max]{FASTMATH[1]} attrs : type(result)",
    "pure",
)


define(
    "index.add sub mul divs divu ceildivs ceildivu floordivs rems remu maxs maxu mins minu shl shrs shru and or xor",
    "lhs: index, rhs: index -> result: index",
    "%lhs, %rhs attrs",
    "pure",
)
define("index.constant", "$value: index -> result: index", "attrs $value", "pure", constant="value")
cast("index.casts castu", "integer", "integer")
cast("quant.qcast dcast scast", "any", "any")


def index_constant(value: int) -> Value:
    result = Op("arith.constant", [], [INDEX], {"value": IntegerAttr.of(value, INDEX)}).result
    result.name = f"c{value}"
    return result


def index_op(name: str, lhs: Value, rhs: Value, result_name: str) -> Value:
    """`arith.<name>` on indices, not yet inserted."""
    result = Op(f"arith.{name}", [lhs, rhs], [INDEX]).result
    result.name = result_name
    return result
