"""What each op of the index dialect computes: the same as its twin in arith, on 64 bits."""

from irlab.dialects.arith_semantics import SEMANTICS as ARITH
from irlab.dialects.computation import Computation, Meaning
from irlab.dialects.index import PREDICATE
from irlab.dialects.integers import comparison
from irlab.ir import Op
from irlab.ir.types import INDEX


def compare(op: Op) -> Computation:
    return comparison(PREDICATE.write(op.properties["pred"]), INDEX.width)


SEMANTICS: dict[str, Meaning] = {
    "index.constant": ARITH["arith.constant"],
    "index.bool.constant": ARITH["arith.constant"],
    "index.cmp": compare,
    "index.add": ARITH["arith.addi"],
    "index.sub": ARITH["arith.subi"],
    "index.mul": ARITH["arith.muli"],
    "index.and": ARITH["arith.andi"],
    "index.or": ARITH["arith.ori"],
    "index.xor": ARITH["arith.xori"],
    "index.mins": ARITH["arith.minsi"],
    "index.maxs": ARITH["arith.maxsi"],
    "index.minu": ARITH["arith.minui"],
    "index.maxu": ARITH["arith.maxui"],
    "index.shl": ARITH["arith.shli"],
    "index.shrs": ARITH["arith.shrsi"],
    "index.shru": ARITH["arith.shrui"],
    "index.divs": ARITH["arith.divsi"],
    "index.floordivs": ARITH["arith.floordivsi"],
    "index.ceildivs": ARITH["arith.ceildivsi"],
    "index.rems": ARITH["arith.remsi"],
    "index.divu": ARITH["arith.divui"],
    "index.ceildivu": ARITH["arith.ceildivui"],
    "index.remu": ARITH["arith.remui"],
    "index.casts": ARITH["arith.index_cast"],
    "index.castu": ARITH["arith.index_castui"],
}
