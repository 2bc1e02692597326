"""What an SSA value is while a block runs: an array with a row for each thread, a View of memory, or Unknown.

A value that is the same in all threads has one row, which numpy broadcasts.
Integers of any width are int64, sign-extended.
"""

from typing import Any

import numpy as np

from irlab.ir import Op, Type, VectorType, limits
from irlab.ir.arrays import DTYPES, Array
from irlab.ir.types import ComplexType, ScalarType, WholeNumberType


class Unknown(Exception):
    """A value that cannot be told without running the real program. Its text completes "it depends on ..."."""

    @classmethod
    def at(cls, op: Op, what: str) -> "Unknown":
        return cls(f"{what} on line {op.location.line}")


def first_unknown(values: Any) -> Unknown | None:
    for value in values:
        if type(value) is Unknown:
            return value
    return None


def uniform(number: Any) -> Array:
    return np.array([number], np.int64)


def the_same_number(value: Any) -> int | None:
    """The value, if every thread has the same."""
    return int(value[0]) if isinstance(value, np.ndarray) and (value == value[0]).all() else None


def scalar_of(type: Any) -> Any:
    return type.element_type if isinstance(type, VectorType) else type


def shape_of(type: Type) -> tuple[int, ...]:
    return tuple(type.shape) if isinstance(type, VectorType) else ()


def has_numbers(type: Type) -> bool:
    """Can the interpreter hold a value of this type?"""
    if isinstance(type, VectorType) and (type.scalable or type.num_elements > limits.VECTOR_ELEMENTS):
        return False
    scalar = scalar_of(type)
    return 0 < scalar.width <= 64 if isinstance(scalar, WholeNumberType) else str(scalar) in DTYPES


def byte_size(type: Any) -> int | None:
    """In memory. None where that is up to the lowering, as for i4, which may be packed."""
    if isinstance(type, ComplexType):
        return (part := byte_size(type.element_type)) and 2 * part
    scalar = scalar_of(type)
    if not isinstance(scalar, ScalarType) or getattr(type, "scalable", False):
        return None
    bits = 8 if scalar is type and scalar.width == 1 else scalar.width * getattr(type, "num_elements", 1)
    return bits // 8 if bits >= 8 and bits.bit_count() == 1 else None


def wrap(numbers: Array, width: int) -> Array:
    return numbers if width == 64 else numbers << 64 - width >> 64 - width


def unsigned(numbers: Array, width: int) -> Array:
    return (numbers if width == 64 else numbers & 2**width - 1).astype(np.uint64)


def truth(condition: Array) -> Array:
    """As an i1, whose true is -1 once sign-extended."""
    return -condition.astype(np.int64)


def as_rows(per_thread: Array, like: Array) -> Array:
    """Shaped so that it broadcasts against a vector value."""
    return per_thread.reshape(per_thread.shape + (1,) * (like.ndim - per_thread.ndim))


def merged(chosen: Array, yes: Any, no: Any) -> Any:
    """`yes` in the chosen threads, and `no` in the others."""
    if yes is no:
        return yes
    if isinstance(yes, np.ndarray) and isinstance(no, np.ndarray):
        return np.where(as_rows(chosen, yes), yes, no)
    return first_unknown([yes, no]) or Unknown("a buffer that differs from thread to thread")
