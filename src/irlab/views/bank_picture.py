"""The bank explorer as a still picture."""

import textwrap

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from irlab.banks.cost import BANKS
from irlab.views.grid import draw_grid
from irlab.views.picture import BLUE, INK, ORANGE, new_figure
from irlab.views.scenes import Panel, Request

WIDEST_WITH_NUMBERS = 40


def bank_figure(panels: list[Panel]) -> Figure:
    heights = [_height(panel) for panel in panels]
    figure = new_figure(9, sum(heights))
    parts = figure.subfigures(len(panels), 1, height_ratios=heights, squeeze=False)
    for part, panel in zip(parts[:, 0], panels, strict=True):
        title = textwrap.fill(f"{panel['name']}: {panel['words']}", 105)
        part.suptitle(title, size=10, weight="bold")
        tile, queues = part.subplots(1, 2)
        _draw_tile(tile, panel)
        _draw_queues(queues, panel)
    return figure


def _height(panel: Panel) -> float:
    """A panel's height in inches: that of its tile or of its queues, whichever is taller."""
    tile_aspect = min(1, panel["rows"] / min(panel["columns"], BANKS))
    queues_aspect = panel["wavefronts"] / BANKS
    return 1.2 + 3.9 * max(tile_aspect, queues_aspect)


def _colour(request: Request) -> str:
    return ORANGE if request["conflict"] else BLUE


def _draw_tile(axes: Axes, panel: Panel) -> None:
    rows, columns = panel["rows"], panel["columns"]
    colours = {}
    for request in panel["requests"]:
        for row, column in request["cells"]:
            for step in range(panel["elements_per_lane"]):
                colours[row, column + step] = _colour(request)

    # Of a tile that is too large for numbers, show only the corner, if the access is all there.
    shown = (rows, columns)
    is_in_corner = all(row < BANKS and column < BANKS for row, column in colours)
    if is_in_corner and max(shown) > WIDEST_WITH_NUMBERS:
        shown = (min(rows, BANKS), min(columns, BANKS))

    labels = {}
    if max(shown) <= WIDEST_WITH_NUMBERS:
        for row, column in np.ndindex(shown):
            labels[row, column] = panel["banks"][row * columns + column]

    draw_grid(axes, shown, colours, labels)
    axes.set_title("Which bank holds each element? (the access is shaded)", size=9)
    axes.set_ylabel(_axis_label("row", shown[0], rows))
    axes.set_xlabel(_axis_label("column", shown[1], columns))


def _axis_label(name: str, shown: int, total: int) -> str:
    return f"{name} (the first {shown} of {total})" if shown < total else name


def _draw_queues(axes: Axes, panel: Panel) -> None:
    width = panel["banks_per_lane"]  # a lane's banks are drawn as one cell
    colours = {}
    labels = {}
    for request in panel["requests"]:
        first_lane, *others = request["lanes"]
        cell = (request["wavefront"] - 1, request["bank"] // width)
        colours[cell] = _colour(request)
        labels[cell] = f"{first_lane}+" if others else str(first_lane)
    columns = panel["bank_count"] // width
    draw_grid(axes, (panel["wavefronts"], columns), colours, labels, cell_width=width)

    if width > 1:
        named = range(0, columns, max(1, columns // 8))
        bank_ranges = [f"{column * width}–{(column + 1) * width - 1}" for column in named]
        axes.set_xticks(named, bank_ranges)
    for group in panel["groups"][1:]:
        axes.axhline(group["first"] - 1.5, color=INK, linewidth=1.2)
    ticks = [0, *range(3, panel["wavefronts"], 4)]
    axes.set_yticks(ticks, [str(tick + 1) for tick in ticks])
    axes.set_title("Which lane does each bank serve, and when?", size=9)
    legend = "; a line parts two groups of lanes" if len(panel["groups"]) > 1 else ""
    axes.set_xlabel(f"bank{legend}")
    axes.set_ylabel("wavefront", loc="top")  # centred, it would reach the title of a short queue
