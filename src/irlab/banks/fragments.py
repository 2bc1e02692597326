"""Which lane gets which element from ldmatrix. stmatrix is the same map, backwards."""

import numpy as np

from irlab.banks.architectures import AccessError
from irlab.banks.cost import LANES, Ints

MATRIX_ROWS = 8
ROW_BYTES = 16
MATRIX_COUNTS = (1, 2, 4)


def fragment_map(matrices: int = 4, transpose: bool = False) -> Ints:
    """Where each 16-bit half of each register comes from.

    `map[lane, register, half]` is (the lane that gave the row's address, the element of that row).
    Lanes 8m to 8m+7 each give the address of one row of matrix m, which has eight 16-bit elements.
    Matrix m lands in register m of every lane: four lanes share a row, or a column when transposed.

    >>> fragment_map(1)[5, 0].tolist()
    [[1, 2], [1, 3]]
    """
    if matrices not in MATRIX_COUNTS:
        raise AccessError(f"ldmatrix loads 1, 2 or 4 matrices, not {matrices!r}")
    lane, matrix, half = np.indices((LANES, matrices, 2))
    row = lane // 4
    element = (lane % 4) * 2 + half
    if transpose:
        row, element = element, row
    return np.stack([matrix * MATRIX_ROWS + row, element], axis=-1)
