"""The bank explorer as a still picture."""

import textwrap

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from irlab.banks.cost import BANKS
from irlab.views.bank_scene import Panel
from irlab.views.grid import draw_grid
from irlab.views.picture import BLUE, INK, ORANGE, new_figure

WIDEST_WITH_NUMBERS = 40


def bank_figure(panels: list[Panel]) -> Figure:
    heights = [1.2 + 3.9 * max(min(1, p["rows"] / min(p["columns"], BANKS)), p["wavefronts"] / BANKS) for p in panels]
    figure = new_figure(9, sum(heights))
    parts = figure.subfigures(len(panels), 1, height_ratios=heights, squeeze=False)
    for part, panel in zip(parts[:, 0], panels, strict=True):
        part.suptitle(textwrap.fill(f"{panel['name']}: {panel['words']}", 105), size=10, weight="bold")
        tile, queues = part.subplots(1, 2)
        _draw_tile(tile, panel)
        _draw_queues(queues, panel)
    return figure


def _colour(request: dict[str, object]) -> str:
    return ORANGE if request["conflict"] else BLUE


def _draw_tile(axes: Axes, panel: Panel) -> None:
    rows, columns = panel["rows"], panel["columns"]
    colours = {
        (row, column + step): _colour(request)
        for request in panel["requests"]
        for row, column in request["cells"]
        for step in range(panel["elements_per_lane"])
    }
    # Of a tile that is too large for numbers, show the corner with the access in it, if there is one.
    is_in_corner = max(map(max, colours)) < BANKS
    shown = (
        (min(rows, BANKS), min(columns, BANKS))
        if is_in_corner and max(rows, columns) > WIDEST_WITH_NUMBERS
        else (rows, columns)
    )
    cells = np.ndindex(shown) if max(shown) <= WIDEST_WITH_NUMBERS else ()
    draw_grid(axes, shown, colours, {(row, column): panel["banks"][row * columns + column] for row, column in cells})
    axes.set_title("Which bank holds each element? (the access is shaded)", size=9)
    axes.set_ylabel(_axis_label("row", shown[0], rows))
    axes.set_xlabel(_axis_label("column", shown[1], columns))


def _axis_label(name: str, shown: int, total: int) -> str:
    return f"{name} (the first {shown} of {total})" if shown < total else name


def _draw_queues(axes: Axes, panel: Panel) -> None:
    width = panel["banks_per_lane"]  # a lane's banks are drawn as one cell
    colours, labels = {}, {}
    for request in panel["requests"]:
        first_lane, *others = request["lanes"]
        cell = request["wavefront"] - 1, request["bank"] // width
        colours[cell] = _colour(request)
        labels[cell] = f"{first_lane}+" if others else str(first_lane)
    columns = panel["bank_count"] // width
    draw_grid(axes, (panel["wavefronts"], columns), colours, labels, cell_width=width)
    if width > 1:
        named = range(0, columns, max(1, columns // 8))
        axes.set_xticks(named, [f"{column * width}–{(column + 1) * width - 1}" for column in named])
    for group in panel["groups"][1:]:
        axes.axhline(group["first"] - 1.5, color=INK, linewidth=1.2)
    ticks = sorted({0, *range(3, panel["wavefronts"], 4)})
    axes.set_yticks(ticks, [str(tick + 1) for tick in ticks])
    axes.set_title("Which lane does each bank serve, and when?", size=9)
    lines = "; a line parts two groups of lanes" if len(panel["groups"]) > 1 else ""
    axes.set_xlabel(f"bank{lines}")
    axes.set_ylabel("wavefront", loc="top")  # centred, it would reach the title of a short queue
