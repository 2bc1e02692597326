"""What the ops of the math dialect compute, for those that have one exact result.

`math.exp` is not here: each library rounds it in its own way.
"""

import numpy as np

from irlab.dialects.computation import Computation, Meaning, always
from irlab.dialects.integers import width_of
from irlab.dialects.rounding import round_floats, sum_to_odd
from irlab.ir import Op
from irlab.ir.arrays import Array, NotModelled, unsigned, wrap


def absolute_integer(op: Op) -> Computation:
    width = width_of(op.result)
    return Computation(lambda a: wrap(np.abs(a), width))


def count_ones(op: Op) -> Computation:
    width = width_of(op.result)

    def compute(a: Array) -> Array:
        count = np.bitwise_count(unsigned(a, width))
        return wrap(count.astype(np.int64), width)

    return Computation(compute)


def fused_multiply_add(op: Op) -> Computation:
    """a * b + c, rounded once. A double holds the product of any two narrower floats exactly."""
    if width_of(op.result) == 64:
        raise NotModelled("math.fma on f64")

    def compute(a: Array, b: Array, c: Array) -> Array:
        product = a.astype(np.float64) * b.astype(np.float64)
        return round_floats(sum_to_odd(product, c.astype(np.float64)), a.dtype)

    return Computation(compute)


SEMANTICS: dict[str, Meaning] = {
    "math.absi": absolute_integer,
    "math.ctpop": count_ones,
    "math.absf": always(np.abs),
    "math.floor": always(np.floor),
    "math.ceil": always(np.ceil),
    "math.sqrt": always(np.sqrt),
    "math.fma": fused_multiply_add,
}
