"""What an op computes: the row type of the tables of semantics."""

from collections.abc import Callable
from dataclasses import dataclass

from irlab.ir import Op
from irlab.ir.arrays import Array

DIVISION_BY_ZERO = "the division by zero"


@dataclass(frozen=True)
class Computation:
    """One op's arithmetic, on arrays whose first axis is the threads (see `irlab.ir.arrays`).

    `compute` takes the operands, and gives the result, or a list if the op has several. It never
    changes an operand, though a result may be one. Call it under `np.errstate(all="ignore")`:
    where the result is undefined it gives some number, since that thread may not be active.

    `is_undefined` takes the operands too, and marks where the result is undefined. It is None if
    that cannot happen. `undefined_as` names the cause, to complete "it depends on ...".
    """

    compute: Callable[..., Array | list[Array]]
    is_undefined: Callable[..., Array] | None = None
    undefined_as: str = ""


# A meaning decides all that it can from the op, once. It may raise NotModelled.
Meaning = Callable[[Op], Computation]


def always(compute: Callable[..., Array]) -> Meaning:
    """The meaning of an op that needs nothing but its operands, and is never undefined."""
    computation = Computation(compute)
    return lambda _: computation
