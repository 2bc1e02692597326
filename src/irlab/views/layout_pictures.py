"""Pictures of where elements go: into ldmatrix's registers, and around a swizzled row."""

import numpy as np

from irlab.banks import fragment_map
from irlab.banks.fragments import MATRIX_ROWS
from irlab.passes.swizzle import UNIT_BITS, XorSwizzle
from irlab.views.grid import draw_grid
from irlab.views.picture import BLUE, ORANGE, Picture, new_figure


def fragment_picture(matrices: int = 4, transpose: bool = False, lane: int = 5) -> Picture:
    """Which lane gets each element of an ldmatrix? One lane's elements are shaded."""
    source = fragment_map(matrices, transpose)
    if not 0 <= lane < len(source):
        raise ValueError(f"a warp has lanes 0 to 31, not {lane}")
    name = f"ldmatrix.x{matrices}{'.trans' * transpose}"
    figure = new_figure(max(5.2, 2.3 * matrices), 3.2)
    figure.suptitle(f"{name}: which lane gets each element? (lane {lane} is shaded)", size=10, weight="bold")
    for matrix, axes in enumerate(figure.subplots(1, matrices, squeeze=False)[0]):
        receivers = {
            (int(source[to, matrix, half, 0]) % MATRIX_ROWS, int(source[to, matrix, half, 1])): to
            for to, half in np.ndindex(32, 2)
        }
        draw_grid(axes, (8, 8), {cell: BLUE for cell, to in receivers.items() if to == lane}, receivers, 0.45)
        axes.set_yticks(range(8), [str(matrix * MATRIX_ROWS + row) for row in range(8)])
        axes.set_title(f"matrix {matrix}, into register {matrix}", size=9)
        axes.set(xlabel="element", ylabel="row address from lane" if not matrix else "")
    received = "; ".join(
        " and ".join(f"({row}, {element})" for row, element in register) for register in source[lane].tolist()
    )
    return Picture(figure, f"{name}: lane {lane} gets (address lane, element) {received}")


def swizzle_picture(rows: int = 8, columns: int = 32, element_bits: int = 32) -> Picture:
    """Where does MLIR's swizzle send each column? Those that leave the row are marked."""
    if not (
        1 <= rows <= 64
        and 1 <= columns <= 128
        and 8 <= element_bits <= UNIT_BITS
        and columns * element_bits > UNIT_BITS
    ):
        raise ValueError(
            "the picture takes up to 64 rows of up to 128 elements of 8 to 128 bits, with over 16 bytes to a row"
        )
    swizzle = XorSwizzle.of(columns, element_bits)
    moved_to = {(row, column): column ^ swizzle.flip(row) for row, column in np.ndindex(rows, columns)}
    outside = [cell for cell, to in moved_to.items() if to >= columns]
    colours = {cell: BLUE for cell, to in moved_to.items() if to < 2**swizzle.unit_log2} | dict.fromkeys(
        outside, ORANGE
    )
    labels = {cell: f"{to}{'!' * (to >= columns)}" for cell, to in moved_to.items()}
    text = f"{rows} x {columns} of {element_bits} bits, {swizzle}: {len(outside)} elements leave their row"

    figure = new_figure(9, 1.3 + min(8.3 / columns, 0.4) * rows)
    axes = figure.subplots()
    draw_grid(axes, (rows, columns), colours, labels, 0.45)
    legend = "Blue goes to the row's first 16 bytes." + " Orange, marked !, goes past the row's end." * bool(outside)
    axes.set_title(f"Where does {swizzle} send each column?\n{legend}", size=10)
    axes.set(xlabel="column that the program names", ylabel="row")
    return Picture(figure, text)
