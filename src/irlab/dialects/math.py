"""The math dialect: the functions of a maths library, on scalars and vectors."""

from irlab.dialects.arith import FASTMATH, elementwise
from irlab.dialects.dialect import Dialect
from irlab.ir.definitions import define, op_table

OPS = op_table(
    elementwise(
        "math.absf acos acosh asin asinh atan atanh cbrt ceil cos cosh erf erfc exp exp2 expm1 "
        "floor log log10 log1p log2 round roundeven rsqrt sin sinh sqrt tan tanh trunc",
        "operand",
        "floats",
        FASTMATH,
    ),
    elementwise("math.atan2 copysign powf", "lhs rhs", "floats", FASTMATH),
    elementwise("math.fma", "a b c", "floats", FASTMATH),
    elementwise("math.absi ctlz cttz ctpop", "operand", "ints"),
    elementwise("math.ipowi", "lhs rhs", "ints"),
    define(
        "math.fpowi",
        f"lhs: floats, rhs: ints{FASTMATH.signature} -> result: same(lhs)",
        f"%lhs, %rhs{FASTMATH.syntax} attrs : type(lhs), type(rhs)",
        "pure",
    ),
    define(
        "math.isfinite isinf isnan isnormal",
        f"operand: floats{FASTMATH.signature} -> result: bool(operand)",
        "%operand attrs : type(operand)",
        "pure",
    ),
    define(
        "math.sincos",
        f"operand: floats{FASTMATH.signature} -> sin: same(operand), cos: same(operand)",
        f"%operand{FASTMATH.syntax} attrs : type(operand)",
        "pure",
    ),
    define(
        "math.clampf",
        f"value: same(result), min: same(result), max: same(result){FASTMATH.signature} "
        "-> result: floats",
        f"%value to [%min, %max]{FASTMATH.syntax} attrs : type(result)",
        "pure",
    ),
)

DIALECT = Dialect(OPS)
