"""Sheets: drawings made of grids, bars, number lines and sentences. widgets/sheet.js draws the same parts live."""

import textwrap
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from matplotlib.axes import Axes

from irlab.views.explorer import Explorer, Scene
from irlab.views.grid import draw_grid
from irlab.views.picture import DEEP_BLUE, DEEP_ORANGE, FILLS, GRID, INK, MUTED, PAPER, Picture, new_figure

Part = dict[str, Any]
WIDTH = 9  # inches
LARGEST_CELL = 0.34


def cell(text: object, colour: str = "", tip: str = "", pick: int | None = None) -> dict[str, Any]:
    """`tip` shows while the pointer is on it. A click sends `pick` to the explorer."""
    return {"text": str(text), "colour": colour, "tip": tip, "pick": pick}


def grid(
    title: str,
    rows: Iterable[object],
    columns: Iterable[object],
    cell_at: Callable[[int, int], dict[str, Any]],
    axes: str = "",
) -> Part:
    """`rows` and `columns` are their labels. `axes` says in a few words what the labels are."""
    down, across = [str(label) for label in rows], [str(label) for label in columns]
    cells = [[cell_at(row, column) for column in range(len(across))] for row in range(len(down))]
    return {"kind": "grid", "title": title, "rows": down, "columns": across, "cells": cells, "axes": axes}


def bars(title: str, labels: Iterable[object], cells: Sequence[dict[str, Any]], axes: str) -> Part:
    """Each cell's text is its height."""
    return {"kind": "bars", "title": title, "columns": [str(label) for label in labels], "cells": cells, "axes": axes}


def number_line(title: str, ticks: range, marks: Sequence[tuple[float, str, str]]) -> Part:
    """A mark is its place, its words and its colour. Each gets a level of its own."""
    return {"kind": "line", "title": title, "ticks": list(ticks), "marks": marks}


def sentence(text: str, colour: str = "", is_code: bool = False) -> Part:
    return {"kind": "code" if is_code else "text", "text": text, "colour": colour}


class SheetExplorer(Explorer):
    """A subclass gives the parts of its sheet. The sentences among them are its summary."""

    def __init__(self, controls: Mapping[str, Any], above: Sequence[Any]) -> None:
        super().__init__("sheet", controls, above)
        self.drawing.chosen = -1
        self.drawing.observe(self._clicked, "chosen")
        self.refresh()

    def _clicked(self, change: Any) -> None:
        if change.new >= 0:
            self.pick(change.new)
            self.drawing.chosen = -1  # so that the same cell can be clicked again

    def pick(self, number: int) -> None:
        raise NotImplementedError

    def parts(self) -> list[Part]:
        raise NotImplementedError

    def make_scene(self) -> Scene:
        parts = self.parts()
        return {"parts": parts, "summary": _in_words(parts)}

    def make_picture(self, scene: Scene) -> Picture:
        return sheet_picture(scene["parts"])


def _in_words(parts: Sequence[Part]) -> str:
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
    return Picture(figure, _in_words(parts))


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
