"""The bank explorer as a still picture."""

import textwrap

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from irlab.banks.cost import BANKS
from irlab.views.bank_scene import Panel
from irlab.views.grid import draw_grid
from irlab.views.picture import BLUE, ORANGE, new_figure

WIDEST_WITH_NUMBERS = 40


def bank_figure(panels: list[Panel]) -> Figure:
    heights = [1.2 + 3.9 * max(min(1, p["rows"] / p["columns"]), p["wavefronts"] / BANKS) for p in panels]
    figure = new_figure(9, sum(heights))
    parts = figure.subfigures(len(panels), 1, height_ratios=heights, squeeze=False)
    for part, panel in zip(parts[:, 0], panels, strict=True):
        part.suptitle(textwrap.fill(f"{panel['name'].capitalize()}: {panel['words']}", 105), size=10, weight="bold")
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
    fits = max(rows, columns) <= WIDEST_WITH_NUMBERS
    labels = {divmod(position, columns): bank for position, bank in enumerate(panel["banks"])} if fits else {}
    draw_grid(axes, (rows, columns), colours, labels)
    axes.set_title("Which bank holds each element? (the access is shaded)", size=9)
    axes.set(xlabel="column", ylabel="row")


def _draw_queues(axes: Axes, panel: Panel) -> None:
    colours, labels = {}, {}
    for request in panel["requests"]:
        for step in range(panel["banks_per_lane"]):
            cell = request["wavefront"] - 1, request["bank"] + step
            colours[cell], labels[cell] = _colour(request), f"{request['lanes'][0]}{'+' * (len(request['lanes']) > 1)}"
    draw_grid(axes, (panel["wavefronts"], BANKS), colours, labels)
    ticks = sorted({0, *range(3, panel["wavefronts"], 4)})
    axes.set_yticks(ticks, [str(tick + 1) for tick in ticks])
    axes.set_title("Which lane does each bank serve, and when?", size=9)
    axes.set(xlabel="bank", ylabel="wavefront")
