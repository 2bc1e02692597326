"""The index dialect: arithmetic on the type `index` alone."""

from irlab.dialects.arith import INTEGER_PREDICATES, cast
from irlab.dialects.dialect import Dialect
from irlab.ir.attributes import OpaqueAttr
from irlab.ir.constraints import keywords
from irlab.ir.definitions import define, op_table

PREDICATE = keywords(
    "index comparison predicate kind",
    INTEGER_PREDICATES,
    lambda _, word: OpaqueAttr("#index", f"cmp_predicate {word}"),
)

OPS = op_table(
    define(
        "index.add sub mul divs divu ceildivs ceildivu floordivs rems remu maxs maxu mins minu "
        "shl shrs shru and or xor",
        "lhs: index, rhs: index -> result: index",
        "%lhs, %rhs attrs",
        "pure",
    ),
    define(
        "index.constant",
        "$value: index -> result: index",
        "attrs $value",
        "pure",
        constant="value",
    ),
    cast("index.casts castu", "integer", "integer"),
    define(
        "index.bool.constant",
        "$value: bool -> result: i1",
        "attrs $value",
        "pure",
        constant="value",
    ),
    define(
        "index.cmp",
        "$pred: index_predicate, lhs: index, rhs: index -> result: i1",
        "$pred~(%lhs, %rhs) attrs",
        "pure",
    ),
)

DIALECT = Dialect(OPS, attributes={"index_predicate": PREDICATE})
