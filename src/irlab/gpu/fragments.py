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
    """What one ldmatrix put in each lane's registers on a real GPU."""

    device: str
    matrices: int
    transpose: bool
    row_starts: list[list[int]]  # the (row, column) whose address each lane gave
    received: list[list[list[list[int]]]]  # [lane][register][half]: the (row, column) that arrived

    @property
    def predicted(self) -> Ints:
        """What `received` should be, by `fragment_map`."""
        source = fragment_map(self.matrices, self.transpose)
        address_lane = source[..., 0]
        element = source[..., 1]
        cells: Ints = np.array(self.row_starts)[address_lane]
        cells[..., 1] += element
        return cells

    @property
    def agrees(self) -> bool:
        return np.array_equal(self.received, self.predicted)

    def __str__(self) -> str:
        same = (np.array(self.received) == self.predicted).all(axis=-1)
        name = matrix_op_name("ldmatrix", self.matrices, self.transpose)
        share = f"{same.sum()} of {same.size}"
        return f"{name}: {share} elements arrived where predicted on {self.device}"


def matrix_op_name(op: str, matrices: int, transpose: bool) -> str:
    """The name of an ldmatrix or stmatrix with PTX's qualifiers, such as `ldmatrix.x4.trans`."""
    name = f"{op}.x{matrices}"
    return f"{name}.trans" if transpose else name


def fragments_kernel(matrices: int, transpose: bool, layout: Layout = TILE) -> Kernel:
    label = f"dump of {matrix_op_name('ldmatrix', matrices, transpose)}"
    definitions = constants(MATRICES=matrices, TRANSPOSE=transpose) + layout_definitions(layout)
    return Kernel(label, "fragments.cu", "dump_fragments", definitions)


def dump_fragments(
    matrices: int = 4, transpose: bool = False, layout: Layout = TILE
) -> FragmentDump:
    """Fill a tile with distinct random values, run ldmatrix, and look up where each came from."""
    registers_shape = fragment_map(matrices, transpose).shape[:-1]
    elements = layout.rows * layout.columns
    if layout.element_bytes != 2 or elements > DISTINCT_HALVES:
        raise LayoutError(f"the dump needs a tile of at most {DISTINCT_HALVES} 2-byte elements")
    cells = tile_access(layout, "ldmatrix").cells
    if None in cells[: matrices * MATRIX_ROWS]:
        size = f"{layout.rows} x {layout.columns}"
        raise LayoutError(f"a {size} tile does not hold {matrices} 8 x 8 matrices")
    # Every lane runs ldmatrix, even one whose address is not used.
    starts = np.array([(0, 0) if cell is None else cell for cell in cells], np.int32)
    start_rows, start_columns = np.ascontiguousarray(starts.T)
    values = np.random.default_rng().permutation(DISTINCT_HALVES).astype(np.uint16)
    element_of_value = np.argsort(values)

    with plain_errors() as cupy:
        kernel = fragments_kernel(matrices, transpose, layout)
        launch = kernel.launcher((1,), LANES, layout.size_bytes)
        registers = cupy.zeros(registers_shape, np.uint16)
        inputs = [cupy.asarray(array) for array in (values, start_rows, start_columns)]
        launch(*inputs, registers)
        arrived = element_of_value[registers.get()]
    if arrived.max() >= elements:
        raise WrongResult("ldmatrix returned a value that is not in the tile.")
    received = np.stack(np.divmod(arrived, layout.columns), axis=-1)
    return FragmentDump(find_device().name, matrices, transpose, starts.tolist(), received.tolist())
