"""The numpy dtype in which the evaluator holds each of TOSA's element types."""

import numpy as np

from irlab.dialects.tosa.ops import storage_type
from irlab.ir import Type
from irlab.ir.arrays import DTYPES, NotModelled


def dtype_of(element: Type) -> np.dtype[np.generic]:
    name = str(storage_type(element))
    if name not in DTYPES:
        raise NotModelled(f"the evaluator has no element type {name}")
    dtype: np.dtype[np.generic] = np.dtype(DTYPES[name])
    return dtype
