"""The IR's values as numpy arrays, in the two forms that irlab computes with.

A TOSA tensor is an array in its element type's own dtype. Nothing here uses the folds'
arithmetic, so that the folds and the evaluator can judge each other.

A number or a vector in a kernel is an array whose first axis is the threads. A value that is the
same in all threads has one row, which numpy broadcasts. Integers of any width are int64,
sign-extended, and floats have their own dtype.
"""

from typing import Any

import ml_dtypes
import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from irlab.ir import limits
from irlab.ir.shaped import VectorType
from irlab.ir.types import ComplexType, ScalarType, Type, WholeNumberType

Array = NDArray[Any]

DTYPES: dict[str, DTypeLike] = {
    "i1": np.bool_,
    "index": np.int64,
    **{f"i{width}": f"i{width // 8}" for width in (8, 16, 32, 64)},
    **{f"ui{width}": f"u{width // 8}" for width in (8, 16, 32, 64)},
    **{f"f{width}": f"f{width // 8}" for width in (16, 32, 64)},
    "bf16": ml_dtypes.bfloat16,
    "f8E4M3FN": ml_dtypes.float8_e4m3fn,
    "f8E5M2": ml_dtypes.float8_e5m2,
}


class Undefined(ValueError):
    """The TOSA specification gives the program no meaning on this input: any result is allowed."""


class NotModelled(ValueError):
    """An op or element type that irlab cannot compute with."""


# Tensors


def require(condition: ArrayLike, what: str) -> None:
    """Raise Undefined unless the condition holds for every element."""
    if not (condition is True or np.all(condition)):
        raise Undefined(what)


def is_real(dtype: np.dtype) -> bool:
    return dtype.kind not in "biu"


def widen(array: Array) -> Array:
    """The array with room for any result: floats become doubles, and integers become Python's."""
    if is_real(array.dtype):
        return array.astype(np.float64)
    if array.dtype.kind == "b":
        array = array.astype(np.uint8)
    return array.astype(object)


def narrow(values: object, dtype: np.dtype) -> Array:
    """The values in an element type: an integer keeps its low bits, and a float is rounded."""
    if is_real(dtype):
        return np.asarray(values, np.float64).astype(dtype)
    require(np.asarray(values).dtype.kind != "f", "floats do not become integers without a cast")
    whole = np.asarray(values, object)
    modulus = 2 if dtype.kind == "b" else 2**64
    low_bits = np.array([int(value) % modulus for value in whole.flat], np.uint64)
    return low_bits.astype(dtype).reshape(whole.shape)


def range_of(dtype: np.dtype) -> tuple[int, int]:
    """The smallest and the largest value of an integer dtype."""
    if dtype.kind == "b":
        return 0, 1
    bounds = np.iinfo(dtype)
    return int(bounds.min), int(bounds.max)


def are_identical(a: Array, b: Array) -> bool:
    """Are two arrays equal bit for bit? One NaN is as good as another."""
    if a.shape != b.shape or a.dtype != b.dtype:
        return False
    if a.tobytes() == b.tobytes():
        return True
    return is_real(a.dtype) and str(widen(a).tolist()) == str(widen(b).tolist())


# Values in a kernel


def uniform(number: int) -> Array:
    """An integer that is the same in all threads."""
    return np.array([number], np.int64)


def wrap(numbers: Array, width: int) -> Array:
    """The low `width` bits of each integer, sign-extended."""
    if width == 64:
        return numbers
    unused = 64 - width
    return (numbers << unused) >> unused


def unsigned(numbers: Array, width: int) -> Array:
    """The low `width` bits of each integer, as a uint64."""
    if width < 64:
        numbers = numbers & (2**width - 1)
    return numbers.astype(np.uint64)


def truth(condition: Array) -> Array:
    """Booleans as values of i1, whose true is -1 once sign-extended."""
    return -condition.astype(np.int64)


def scalar_of(type: Type) -> Any:
    """A vector's element type, or any other type itself."""
    return type.element_type if isinstance(type, VectorType) else type


def shape_of(type: Type) -> tuple[int, ...]:
    """The axes that a value of this type has after the threads."""
    return tuple(type.shape) if isinstance(type, VectorType) else ()


def has_numbers(type: Type) -> bool:
    """Can an array hold a value of this type?"""
    if isinstance(type, VectorType):
        if type.scalable or type.num_elements > limits.VECTOR_ELEMENTS:
            return False
        type = type.element_type
    if isinstance(type, WholeNumberType):
        return 0 < type.width <= 64
    return str(type) in DTYPES


def byte_size(type: Type) -> int | None:
    """A value's size in memory. None where the lowering decides, as for i4, which may be packed."""
    if isinstance(type, ComplexType):
        part = byte_size(type.element_type)
        return None if part is None else 2 * part
    scalar = scalar_of(type)
    if not isinstance(scalar, ScalarType):
        return None
    bits = scalar.width
    if isinstance(type, VectorType):
        if type.scalable:
            return None
        bits *= type.num_elements
    elif bits == 1:
        return 1
    is_power_of_two = bits.bit_count() == 1
    return bits // 8 if bits >= 8 and is_power_of_two else None


def storage_dtype(type: Type) -> np.dtype | None:
    """The dtype of a value's numbers in memory. None unless each of them fills whole bytes."""
    scalar = scalar_of(type)
    size = byte_size(scalar)
    if size is None or not has_numbers(scalar):
        return None
    if isinstance(type, VectorType) and scalar.width == 1:
        return None
    if isinstance(scalar, WholeNumberType):
        return np.dtype(f"i{size}")
    return np.dtype(DTYPES[str(scalar)])


def from_storage(numbers: Array, type: Type) -> Array:
    """Numbers that were read from memory, as values of the type."""
    scalar = scalar_of(type)
    if isinstance(scalar, WholeNumberType):
        return wrap(numbers.astype(np.int64), scalar.width)
    return numbers
