"""Drawing a grid of labelled cells with matplotlib."""

from collections.abc import Mapping

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PathCollection
from matplotlib.colors import to_rgb
from matplotlib.path import Path
from matplotlib.textpath import TextPath
from matplotlib.ticker import MaxNLocator
from matplotlib.transforms import Affine2D

from irlab.views.picture import GRID, INK, MUTED, PAPER

Position = tuple[int, int]  # a cell's row and column
FLATTEST = 8  # columns for each row
FILLED = 0.86  # the most of a cell's width that its label may take


def _outline(text: str, size: float, cell_width: float) -> Path:
    """The text, centred on cell (0, 0). One that is too wide for the cell is made smaller."""
    path = TextPath((0, 0), text.replace("$", r"\$"), size=size)  # $ would start a formula
    xs = np.asarray(path.vertices)[:, 0]
    scale = min(1, FILLED * cell_width / np.ptp(xs))
    centred = Affine2D().translate(-(xs.min() + xs.max()) / 2, -0.36 * size)
    return path.transformed(centred.scale(scale / cell_width, -scale))


def draw_grid(
    axes: Axes,
    shape: tuple[int, int],
    colours: Mapping[Position, str],
    labels: Mapping[Position, object],
    label_size: float = 0.6,
    cell_width: float | None = None,
) -> None:
    """Draw a grid, with the cell (row, column) centred on x = column, y = row.

    `label_size` and `cell_width` are in cell heights.
    """
    rows, columns = shape
    if cell_width is None:  # square, unless the grid would be too flat for the labels at its side
        cell_width = float(np.clip(FLATTEST * rows / columns, 0.5, 1))
    image = np.full((rows, columns, 3), to_rgb(PAPER))
    for cell, colour in colours.items():
        image[cell] = to_rgb(colour)
    axes.imshow(image, interpolation="nearest", aspect=1 / cell_width)
    axes.hlines(np.arange(rows) + 0.5, -0.5, columns - 0.5, GRID, linewidth=0.4)
    axes.vlines(np.arange(columns) + 0.5, -0.5, rows - 0.5, GRID, linewidth=0.4)

    # As outlines in one collection: a thousand Text objects would take a second.
    texts = {str(label) for label in labels.values()}
    outlines = {text: _outline(text, label_size, cell_width) for text in texts}
    paths = []
    for (row, column), label in labels.items():
        to_cell = Affine2D().translate(column, row)
        paths.append(outlines[str(label)].transformed(to_cell))
    inks = [INK if cell in colours else MUTED for cell in labels]
    collection = PathCollection(paths, facecolors=inks, linewidths=0, transform=axes.transData)
    axes.add_collection(collection, autolim=False)

    axes.set(xlim=(-0.5, columns - 0.5), ylim=(rows - 0.5, -0.5), anchor="N")
    for axis in axes.xaxis, axes.yaxis:
        axis.set_major_locator(MaxNLocator(8, steps=[1, 2, 4, 8], integer=True, min_n_ticks=1))
    axes.tick_params(labelsize=8, length=0, colors=MUTED)
    axes.spines[:].set_color(GRID)
