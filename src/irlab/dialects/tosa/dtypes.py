"""The numpy dtype in which the evaluator holds each of TOSA's element types."""

from typing import Any

import numpy as np

from irlab.dialects.tosa.ops import storage_type
from irlab.ir import Type
from irlab.ir.arrays import DTYPES, NotModelled


def dtype_of(element: Type) -> np.dtype[Any]:
    name = str(storage_type(element))
    if name not in DTYPES:
        raise NotModelled(f"the evaluator has no element type {name}")
    return np.dtype(DTYPES[name])  # type: ignore[no-any-return]
