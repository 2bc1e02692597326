"""Pictures of where elements go: into ldmatrix's registers, and around a swizzled row."""

import numpy as np

from irlab.banks import fragment_map
from irlab.banks.cost import LANES
from irlab.banks.fragments import MATRIX_ROWS
from irlab.passes.swizzle import UNIT_BITS, XorSwizzle
from irlab.views.grid import draw_grid
from irlab.views.picture import BLUE, ORANGE, Picture, new_figure


def fragment_picture(matrices: int = 4, transpose: bool = False, lane: int = 5) -> Picture:
    """Which lane gets each element of an ldmatrix? One lane's elements are shaded."""
    source = fragment_map(matrices, transpose)
    if not 0 <= lane < len(source):
        raise ValueError(f"a warp has lanes 0 to 31, not {lane}")
    name = f"ldmatrix.x{matrices}"
    if transpose:
        name += ".trans"

    figure = new_figure(max(5.2, 2.3 * matrices), 3.2)
    title = f"{name}: which lane gets each element? (lane {lane} is shaded)"
    figure.suptitle(title, size=10, weight="bold")
    for matrix, axes in enumerate(figure.subplots(1, matrices, squeeze=False)[0]):
        receivers = {}
        for receiver, half in np.ndindex(LANES, 2):
            address_lane, element = source[receiver, matrix, half].tolist()
            receivers[address_lane % MATRIX_ROWS, element] = receiver
        colours = {cell: BLUE for cell, receiver in receivers.items() if receiver == lane}
        draw_grid(axes, (8, 8), colours, receivers, 0.45)
        axes.set_yticks(range(8), [str(matrix * MATRIX_ROWS + row) for row in range(8)])
        axes.set_title(f"matrix {matrix}, into register {matrix}", size=9)
        axes.set_xlabel("element")
        if matrix == 0:
            axes.set_ylabel("row address from lane")

    registers = []
    for halves in source[lane].tolist():
        registers.append(" and ".join(f"({row}, {element})" for row, element in halves))
    received = "; ".join(registers)
    return Picture(figure, f"{name}: lane {lane} gets (address lane, element) {received}")


def swizzle_picture(rows: int = 8, columns: int = 32, element_bits: int = 32) -> Picture:
    """Where does MLIR's swizzle send each column? Those that leave the row are marked."""
    is_drawable = 1 <= rows <= 64 and 1 <= columns <= 128 and 8 <= element_bits <= UNIT_BITS
    if not is_drawable or columns * element_bits <= UNIT_BITS:
        raise ValueError(
            "the picture takes up to 64 rows of up to 128 elements of 8 to 128 bits, "
            "with over 16 bytes to a row"
        )
    swizzle = XorSwizzle.of(columns, element_bits)
    colours = {}
    labels = {}
    leaving = 0
    for row, column in np.ndindex(rows, columns):
        new_column = column ^ swizzle.flip(row)
        labels[row, column] = str(new_column)
        if new_column >= columns:
            leaving += 1
            labels[row, column] += "!"
            colours[row, column] = ORANGE
        elif new_column < 2**swizzle.unit_log2:
            colours[row, column] = BLUE

    figure = new_figure(9, 1.3 + min(8.3 / columns, 0.4) * rows)
    axes = figure.subplots()
    draw_grid(axes, (rows, columns), colours, labels, 0.45)
    legend = "Blue goes to the row's first 16 bytes."
    if leaving:
        legend += " Orange, marked !, goes past the row's end."
    axes.set_title(f"Where does {swizzle} send each column?\n{legend}", size=10)
    axes.set(xlabel="column that the program names", ylabel="row")

    tile = f"{rows} x {columns} of {element_bits} bits"
    return Picture(figure, f"{tile}, {swizzle}: {leaving} elements leave their row")
