"""A sheet as a still picture.

Its parts are measured in inches, and then placed from the top down.
"""

import math
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from irlab.views.grid import draw_grid
from irlab.views.picture import DEEP_BLUE, DEEP_ORANGE, FILLS, GRID, INK, MUTED, PAPER, Picture, new_figure

Part = dict[str, Any]

WIDTH, MARGIN = 9, 0.1
LINE = 0.17  # of text
CHARACTER = 0.078  # on average, in text of size 9 or 10
TICK_CHARACTER = 0.07
LARGEST_CELL, LOWEST_CELL = 0.34, 0.17
TALLEST_GRID = 4.5  # a grid with more rows than fit gets lower cells
LARGEST_LABEL = 0.15
CHART_HEIGHT = 1.5
MOST_NARROW_COLUMNS = 8


@dataclass(frozen=True)
class Size:
    """The room that a chart or a grid takes: its own, and that of the words around it."""

    title: str
    caption: str
    left: float
    width: float
    height: float

    @property
    def above(self) -> float:
        return MARGIN + LINE * len(self.title.splitlines())

    @property
    def whole_height(self) -> float:
        return self.above + self.height + 0.28 + LINE * len(self.caption.splitlines())


def in_words(parts: Sequence[Part]) -> str:
    return "\n".join(part["text"] for part in parts if "text" in part) or str(parts[0]["title"])


def sheet_picture(parts: Sequence[Part]) -> Picture:
    """Narrow grids that follow each other stand side by side."""
    lines: list[list[Part]] = []
    for part in parts:
        if lines and _is_narrow(part) and _is_narrow(lines[-1][0]):
            lines[-1].append(part)
        else:
            lines.append([part])
    heights = [_height(line) for line in lines]
    top = sum(heights) + MARGIN
    figure = new_figure(WIDTH, top + MARGIN)
    figure.set_layout_engine("none")
    for line, height in zip(lines, heights, strict=True):
        if "text" in line[0]:
            _draw_sentence(figure, line[0], top - height / 2)
        else:
            for position, part in enumerate(line):
                _draw_part(figure, part, _size(part, line), MARGIN + position * _room(line), top)
        top -= height
    return Picture(figure, in_words(parts))


def _is_narrow(part: Part) -> bool:
    return bool(part["kind"] == "grid" and len(part["columns"]) <= MOST_NARROW_COLUMNS)


def _room(line: list[Part]) -> float:
    return (WIDTH - 2 * MARGIN) / len(line)


def _wrapped(part: Part) -> str:
    return "\n".join(textwrap.fill(line, 114) for line in part["text"].splitlines())


def _height(line: list[Part]) -> float:
    part = line[0]
    if "text" not in part:
        return max(_size(each, line).whole_height for each in line)
    gap = 0.04 if part["kind"] == "code" else 0.12
    return gap + LINE * len(_wrapped(part).splitlines())


def _longest(texts: Sequence[str]) -> int:
    return max(map(len, texts), default=0)


def _size(part: Part, line: list[Part]) -> Size:
    room = _room(line)
    title = textwrap.fill(part["title"], int(room / CHARACTER) - 2)
    caption = textwrap.fill(part.get("axes", ""), int(room / TICK_CHARACTER))
    if part["kind"] != "grid":
        return Size(title, caption, MARGIN, room - 2 * MARGIN, CHART_HEIGHT)

    rows, columns = len(part["rows"]), len(part["columns"])
    left = MARGIN + TICK_CHARACTER * _longest(part["rows"])
    widest = (room - left - MARGIN) / columns
    longest = _longest([cell["text"] for row in part["cells"] for cell in row])
    cell_width = min(widest, max(LARGEST_CELL, 0.1 * (longest + 1)))
    cell_height = min(LARGEST_CELL, cell_width, max(LOWEST_CELL, TALLEST_GRID / rows))
    return Size(title, caption, left, columns * cell_width, rows * cell_height)


def _draw_sentence(figure: Figure, part: Part, middle: float) -> None:
    figure.text(
        MARGIN,
        middle,
        _wrapped(part),
        transform=figure.dpi_scale_trans,
        va="center",
        size=9,
        family="monospace" if part["kind"] == "code" else None,
        bbox={"facecolor": FILLS.get(part["colour"], PAPER), "edgecolor": "none", "pad": 2},
        parse_math=False,
    )


def _draw_part(figure: Figure, part: Part, size: Size, left: float, top: float) -> None:
    bottom, height = top - size.above - size.height, figure.get_figheight()
    axes = figure.add_axes(((left + size.left) / WIDTH, bottom / height, size.width / WIDTH, size.height / height))
    if part["kind"] == "grid":
        _draw_grid(axes, part, size)
    elif part["kind"] == "bars":
        _draw_bars(axes, part)
    else:
        _draw_line(axes, part)
    in_inches: dict[str, Any] = {"transform": figure.dpi_scale_trans, "parse_math": False, "va": "top"}
    figure.text(left, top - MARGIN / 2, size.title, size=9, weight="bold", **in_inches)
    figure.text(left + size.left, bottom - 0.22, size.caption, size=8, color=MUTED, **in_inches)


def _draw_grid(axes: Axes, part: Part, size: Size) -> None:
    rows, columns = part["rows"], part["columns"]
    cell_width, cell_height = size.width / len(columns), size.height / len(rows)
    cells = {(row, column): each for row, line in enumerate(part["cells"]) for column, each in enumerate(line)}
    colours = {place: FILLS[each["colour"]] for place, each in cells.items() if each["colour"]}
    labels = {place: each["text"] for place, each in cells.items() if each["text"].strip()}
    label_size = min(LARGEST_LABEL, 0.7 * cell_height, 0.5 * cell_width) / cell_height
    draw_grid(axes, (len(rows), len(columns)), colours, labels, label_size, cell_width / cell_height)

    # Where not every label has room, every second or third is shown.
    across = math.ceil(TICK_CHARACTER * (_longest(columns) + 0.5) / cell_width)
    down = math.ceil(0.12 / cell_height)
    axes.xaxis.set_ticks(range(0, len(columns), across), columns[::across], size=8)
    axes.yaxis.set_ticks(range(0, len(rows), down), rows[::down], size=8)


def _draw_bars(axes: Axes, part: Part) -> None:
    heights = [float(each["text"] or 0) for each in part["cells"]]
    drawn = axes.bar(part["columns"], heights, color=[FILLS.get(each["colour"], GRID) for each in part["cells"]])
    axes.bar_label(drawn, [each["text"] for each in part["cells"]], size=7)
    axes.margins(x=0.01, y=0.15)
    axes.set_yticks([])
    axes.tick_params(labelsize=7, length=0)
    axes.spines[["top", "right", "left"]].set_visible(False)


def _draw_line(axes: Axes, part: Part) -> None:
    marks, ticks = part["marks"], part["ticks"]
    for level, (place, words, colour) in enumerate(marks):
        ink = {"blue": DEEP_BLUE, "orange": DEEP_ORANGE}.get(colour, INK)
        height = len(marks) - level
        axes.plot([place, place], [0, height], color=ink, marker="o", markevery=[1])
        # The words go to the side on which the next taller mark, or the line's end, is further off.
        taller = [other for other, _, _ in marks[:level]]
        on_left = place - max((other for other in taller if other < place), default=ticks[0])
        on_right = min((other for other in taller if other > place), default=ticks[-1]) - place
        offset, side = (8, "left") if on_right >= on_left else (-8, "right")
        axes.annotate(words, (place, height), (offset, -3), textcoords="offset points", size=9, color=ink, ha=side)
    axes.set(
        xticks=part["ticks"],
        yticks=[],
        xlim=(part["ticks"][0] - 0.3, part["ticks"][-1] + 0.3),
        ylim=(0, len(part["marks"]) + 0.6),
    )
    axes.spines[["top", "right", "left"]].set_visible(False)
