"""TOSA's values as numpy arrays. Nothing here uses the folds' arithmetic, so that each can judge the other."""

from typing import Any

import ml_dtypes
import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

DTYPES: dict[str, Any] = {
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
    """The TOSA specification gives the program no meaning on this input, so any result is allowed."""


class NotModelled(ValueError):
    """An op or element type that the evaluator does not have."""


def require(condition: Any, what: str) -> None:
    if not (condition is True or np.all(condition)):
        raise Undefined(what)


def is_real(dtype: np.dtype[Any]) -> bool:
    return dtype.kind not in "biu"


def widen(array: Array) -> Array:
    """With room for any result: integers become Python's, which never overflow, and floats become doubles."""
    if is_real(array.dtype):
        return array.astype(np.float64)
    return (array.astype(np.uint8) if array.dtype.kind == "b" else array).astype(object)


def narrow(values: Any, dtype: np.dtype[Any]) -> Array:
    """Back in an element type: an integer keeps its low bits, and a float is rounded."""
    if is_real(dtype):
        return np.asarray(values, np.float64).astype(dtype)
    require(np.asarray(values).dtype.kind != "f", "floats do not become integers without a cast")
    whole, modulus = np.asarray(values, object), 2 if dtype.kind == "b" else 2**64
    return np.array([int(value) % modulus for value in whole.flat], np.uint64).astype(dtype).reshape(whole.shape)


def range_of(dtype: np.dtype[Any]) -> tuple[int, int]:
    return (0, 1) if dtype.kind == "b" else (int(np.iinfo(dtype).min), int(np.iinfo(dtype).max))


def are_identical(a: Array, b: Array) -> bool:
    """Bit for bit, except that one NaN is as good as another."""
    if (a.shape, a.dtype) != (b.shape, b.dtype):
        return False
    return a.tobytes() == b.tobytes() or (is_real(a.dtype) and str(widen(a).tolist()) == str(widen(b).tolist()))
