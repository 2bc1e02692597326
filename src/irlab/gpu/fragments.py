"""The ldmatrix dump: which element of a tile each lane's registers really get."""

from dataclasses import dataclass

import numpy as np

from irlab.banks import Layout, LayoutError, fragment_map, tile_access
from irlab.banks.cost import LANES, Ints
from irlab.banks.fragments import MATRIX_ROWS
from irlab.gpu.device import WrongResult, find_device, plain_errors
from irlab.gpu.kernel import Kernel, constants, layout_definitions

TILE = Layout(16, 64, element_bytes=2).swizzled_like_mlir()
DISTINCT_HALVES = 2**16


@dataclass(frozen=True)
class FragmentDump:
    device: str
    matrices: int
    transpose: bool
    row_starts: list[list[int]]  # the (row, column) whose address each lane gave
    received: list[list[list[list[int]]]]  # [lane][register][half] is the (row, column) that arrived

    @property
    def predicted(self) -> Ints:
        source = fragment_map(self.matrices, self.transpose)
        cells: Ints = np.array(self.row_starts)[source[..., 0]]
        cells[..., 1] += source[..., 1]
        return cells

    @property
    def agrees(self) -> bool:
        return np.array_equal(self.received, self.predicted)

    def __str__(self) -> str:
        same = (np.array(self.received) == self.predicted).all(axis=-1)
        name = f"ldmatrix.x{self.matrices}{'.trans' * self.transpose}"
        return f"{name}: {same.sum()} of {same.size} elements arrived where predicted on {self.device}"


def fragments_kernel(matrices: int, transpose: bool, layout: Layout = TILE) -> Kernel:
    definitions = constants(MATRICES=matrices, TRANSPOSE=transpose) + layout_definitions(layout)
    return Kernel(f"dump of ldmatrix.x{matrices}{'.trans' * transpose}", "fragments.cu", "dump_fragments", definitions)


def dump_fragments(matrices: int = 4, transpose: bool = False, layout: Layout = TILE) -> FragmentDump:
    """Fill a tile with distinct random values, run ldmatrix, and look up where each value came from."""
    shape = fragment_map(matrices, transpose).shape[:-1]
    if layout.element_bytes != 2 or layout.rows * layout.columns > DISTINCT_HALVES:
        raise LayoutError(f"the dump needs a tile of at most {DISTINCT_HALVES} 2-byte elements")
    cells = tile_access(layout, "ldmatrix").cells
    if None in cells[: matrices * MATRIX_ROWS]:
        raise LayoutError(f"a {layout.rows} x {layout.columns} tile does not hold {matrices} 8 x 8 matrices")
    starts = np.array([cell or (0, 0) for cell in cells], np.int32)
    values = np.random.default_rng().permutation(DISTINCT_HALVES).astype(np.uint16)

    with plain_errors() as cupy:
        launch = fragments_kernel(matrices, transpose, layout).launcher((1,), LANES, layout.size_bytes)
        registers = cupy.zeros(shape, np.uint16)
        launch(*(cupy.asarray(np.ascontiguousarray(array)) for array in (values, *starts.T)), registers)
        position = np.argsort(values)[registers.get()]
    if position.max() >= layout.rows * layout.columns:
        raise WrongResult("ldmatrix returned a value that is not in the tile.")
    received = np.stack(np.divmod(position, layout.columns), axis=-1)
    return FragmentDump(find_device().name, matrices, transpose, starts.tolist(), received.tolist())
