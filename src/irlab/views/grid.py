"""Drawing a grid of labelled cells with matplotlib."""

from collections.abc import Mapping

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PathCollection
from matplotlib.colors import to_rgb
from matplotlib.textpath import TextPath
from matplotlib.ticker import MaxNLocator
from matplotlib.transforms import Affine2D

from irlab.views.picture import GRID, INK, MUTED, PAPER

Cell = tuple[int, int]


def draw_grid(
    axes: Axes,
    shape: tuple[int, int],
    colours: Mapping[Cell, str],
    labels: Mapping[Cell, object],
    label_size: float = 0.6,
) -> None:
    """Cell (row, column) is centred on x = column, y = row. `label_size` is in cell heights."""
    rows, columns = shape
    image = np.full((rows, columns, 3), to_rgb(PAPER))
    for cell, colour in colours.items():
        image[cell] = to_rgb(colour)
    axes.imshow(image, interpolation="nearest")
    axes.hlines(np.arange(rows) + 0.5, -0.5, columns - 0.5, GRID, linewidth=0.4)
    axes.vlines(np.arange(columns) + 0.5, -0.5, rows - 0.5, GRID, linewidth=0.4)

    # As outlines in one collection: a thousand Text objects would take a second.
    outlines = {text: TextPath((0, 0), text, size=label_size) for text in set(map(str, labels.values()))}
    centres = {text: (np.ptp(v := np.asarray(path.vertices)[:, 0]) / 2 + v.min()) for text, path in outlines.items()}
    paths = [
        outlines[str(label)].transformed(
            Affine2D().scale(1, -1).translate(column - centres[str(label)], row + 0.36 * label_size)
        )
        for (row, column), label in labels.items()
    ]
    inks = [INK if cell in colours else MUTED for cell in labels]
    axes.add_collection(PathCollection(paths, facecolors=inks, linewidths=0, transform=axes.transData), autolim=False)

    axes.set(xlim=(-0.5, columns - 0.5), ylim=(rows - 0.5, -0.5), anchor="N")
    for axis in axes.xaxis, axes.yaxis:
        axis.set_major_locator(MaxNLocator(8, steps=[1, 2, 4, 8], integer=True, min_n_ticks=1))
    axes.tick_params(labelsize=8, length=0, colors=MUTED)
    axes.spines[:].set_color(GRID)
