"""A sheet as a still picture."""

import textwrap
from collections.abc import Sequence
from typing import Any

from matplotlib.axes import Axes

from irlab.views.grid import draw_grid
from irlab.views.picture import DEEP_BLUE, DEEP_ORANGE, FILLS, GRID, INK, MUTED, PAPER, Picture, new_figure

Part = dict[str, Any]
WIDTH = 9  # inches
LARGEST_CELL = 0.34


def in_words(parts: Sequence[Part]) -> str:
    return "\n".join(part["text"] for part in parts if "text" in part) or str(parts[0]["title"])


def sheet_picture(parts: Sequence[Part]) -> Picture:
    """Narrow grids that follow each other stand side by side."""
    lines: list[list[Part]] = []
    for part in parts:
        if lines and all(each["kind"] == "grid" and len(each["columns"]) <= 8 for each in (part, lines[-1][0])):
            lines[-1].append(part)
        else:
            lines.append([part])
    heights = [_height(line) for line in lines]
    figure = new_figure(WIDTH, sum(heights))
    for area, line in zip(
        figure.subfigures(len(lines), 1, height_ratios=heights, squeeze=False)[:, 0], lines, strict=True
    ):
        if "text" in line[0]:
            box = {"facecolor": FILLS.get(line[0]["colour"], PAPER), "edgecolor": "none", "pad": 2}
            family = "monospace" if line[0]["kind"] == "code" else None
            area.text(0.01, 0.5, _wrapped(line[0]), va="center", size=9, family=family, bbox=box, parse_math=False)
            continue
        for axes, part in zip(area.subplots(1, len(line), squeeze=False)[0], line, strict=True):
            {"grid": _draw_grid, "bars": _draw_bars, "line": _draw_line}[part["kind"]](axes, part)
            axes.set_title(
                textwrap.fill(part["title"], 110 // len(line)), size=9, weight="bold", loc="left", parse_math=False
            )
    return Picture(figure, in_words(parts))


def _wrapped(part: Part) -> str:
    return "\n".join(textwrap.fill(line, 112 if part["kind"] == "code" else 130) for line in part["text"].splitlines())


def _height(line: list[Part]) -> float:
    part = line[0]
    if part["kind"] == "grid":
        room = WIDTH / len(line) - 0.5
        return 0.95 + max(len(each["rows"]) * min(LARGEST_CELL, room / len(each["columns"])) for each in line)
    return 0.12 + 0.17 * len(_wrapped(part).splitlines()) if "text" in part else 2.2


def _draw_grid(axes: Axes, part: Part) -> None:
    cells = {(row, column): each for row, line in enumerate(part["cells"]) for column, each in enumerate(line)}
    colours = {place: FILLS[each["colour"]] for place, each in cells.items() if each["colour"]}
    labels = {place: each["text"] for place, each in cells.items() if each["text"].strip()}
    size = min(0.55, 1.35 / max(map(len, labels.values()), default=1))
    draw_grid(axes, (len(part["rows"]), len(part["columns"])), colours, labels, size)
    for axis, names in (axes.xaxis, part["columns"]), (axes.yaxis, part["rows"]):
        step = 1 + len(names) // 41
        axis.set_ticks(range(0, len(names), step), names[::step], size=7)
    axes.set_xlabel(part["axes"], size=8, color=MUTED)
    axes.set_anchor("NW")


def _draw_bars(axes: Axes, part: Part) -> None:
    heights = [float(each["text"] or 0) for each in part["cells"]]
    drawn = axes.bar(part["columns"], heights, color=[FILLS.get(each["colour"], GRID) for each in part["cells"]])
    axes.bar_label(drawn, [each["text"] for each in part["cells"]], size=7)
    axes.margins(x=0.01, y=0.15)
    axes.set_yticks([])
    axes.tick_params(labelsize=7, length=0)
    axes.spines[["top", "right", "left"]].set_visible(False)
    axes.set_xlabel(part["axes"], size=8, color=MUTED)


def _draw_line(axes: Axes, part: Part) -> None:
    for level, (place, words, colour) in enumerate(part["marks"]):
        ink = {"blue": DEEP_BLUE, "orange": DEEP_ORANGE}.get(colour, INK)
        axes.plot([place, place], [0, len(part["marks"]) - level], color=ink, marker="o", markevery=[1])
        axes.annotate(
            words, (place, len(part["marks"]) - level), (8, -3), textcoords="offset points", size=9, color=ink
        )
    axes.set(
        xticks=part["ticks"],
        yticks=[],
        xlim=(part["ticks"][0] - 0.3, part["ticks"][-1] + 0.3),
        ylim=(0, len(part["marks"]) + 0.6),
    )
    axes.spines[["top", "right", "left"]].set_visible(False)
