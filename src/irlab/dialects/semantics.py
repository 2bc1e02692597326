"""One meaning for each op on numbers: the dialects' tables of semantics, joined.

Importing this module loads numpy, which reading and printing IR do without.
"""

from irlab.dialects import affine_semantics, arith_semantics, index_semantics, math_semantics
from irlab.dialects.computation import Computation, Meaning
from irlab.ir import Op
from irlab.ir.arrays import NotModelled, has_numbers

_TABLES = (
    arith_semantics.SEMANTICS,
    index_semantics.SEMANTICS,
    affine_semantics.SEMANTICS,
    math_semantics.SEMANTICS,
)


def _on_numbers(meaning: Meaning) -> Meaning:
    """The meaning, for those ops alone whose values all fit in arrays: no tensors, no i128."""

    def checked(op: Op) -> Computation:
        for value in (*op.operands, *op.results):
            if not has_numbers(value.type):
                raise NotModelled(f"{op.name} on {value.type}")
        return meaning(op)

    return checked


SEMANTICS: dict[str, Meaning] = {
    name: _on_numbers(meaning) for table in _TABLES for name, meaning in table.items()
}
