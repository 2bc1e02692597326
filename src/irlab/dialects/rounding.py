"""Rounding numbers to a float type once, where numpy would round them twice.

numpy reaches bf16 and the 8-bit floats by way of f32. The first rounding can land exactly halfway
between two results, and the second then breaks a tie that was none. The cure is to round the first
time "to odd": an inexact result gets a last bit of 1, which is never halfway.
"""

import numpy as np

from irlab.ir.arrays import Array


def round_to_odd(nearest: Array, error: Array) -> Array:
    """Turn floats rounded to nearest into floats rounded to odd. `error` is exact - nearest."""
    is_even = (nearest.view(f"u{nearest.itemsize}") & 1) == 0
    is_inexact = np.isfinite(nearest) & (error != 0)
    toward_exact = np.copysign(np.inf, error).astype(nearest.dtype)
    return np.where(is_even & is_inexact, np.nextafter(nearest, toward_exact), nearest)


def round_floats(floats: Array, dtype: np.dtype) -> Array:
    """The nearest floats of another dtype."""
    if floats.itemsize == 8 and dtype.itemsize < 4:
        nearest = floats.astype(np.float32)
        floats = round_to_odd(nearest, floats - nearest)
    elif floats.itemsize < 4:
        floats = floats.astype(np.float32)  # exact, and ml_dtypes lacks some direct casts
    return floats.astype(dtype, copy=False)


def round_integers(integers: Array, dtype: np.dtype) -> Array:
    """The nearest floats to an array of int64 or of uint64."""
    if dtype.itemsize >= 4:
        return integers.astype(dtype)
    # A double holds each of these parts exactly, so the error of their sum can be found.
    low = integers & 0xFFFF_FFFF
    high = integers - low
    return round_floats(sum_to_odd(high.astype(np.float64), low.astype(np.float64)), dtype)


def sum_to_odd(a: Array, b: Array) -> Array:
    """The sum of two arrays of doubles, rounded to odd. Knuth's TwoSum finds the error."""
    total = a + b
    b_in_total = total - a
    a_in_total = total - b_in_total
    error = (a - a_in_total) + (b - b_in_total)
    return round_to_odd(total, error)
