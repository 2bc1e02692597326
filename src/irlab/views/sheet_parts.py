"""The parts of a sheet: grids, bars, number lines and sentences.

`widgets/sheet.js` draws them live, and `sheet_picture.py` as a still picture.
"""

from collections.abc import Callable, Iterable, Sequence
from typing import Literal, TypeAlias, TypedDict

Mark: TypeAlias = tuple[float, str, str]  # a place on a number line, its words and its colour


class Cell(TypedDict):
    text: str
    colour: str  # a key of `picture.FILLS`, or "" for none
    tip: str
    pick: int | None


class Grid(TypedDict):
    kind: Literal["grid"]
    title: str
    rows: list[str]
    columns: list[str]
    cells: list[list[Cell]]
    axes: str


class Bars(TypedDict):
    kind: Literal["bars"]
    title: str
    columns: list[str]
    cells: Sequence[Cell]
    axes: str


class NumberLine(TypedDict):
    kind: Literal["line"]
    title: str
    ticks: list[int]
    marks: Sequence[Mark]


class Sentence(TypedDict):
    kind: Literal["text", "code"]
    text: str
    colour: str


Chart: TypeAlias = Grid | Bars | NumberLine
Part: TypeAlias = Chart | Sentence


def cell(text: object, colour: str = "", tip: str = "", pick: int | None = None) -> Cell:
    """One square of a grid, or one bar.

    `tip` shows while the pointer or the focus is on the cell. A click, or Enter, sends `pick` to
    the explorer.
    """
    return Cell(text=str(text), colour=colour, tip=tip, pick=pick)


def grid(
    title: str,
    rows: Iterable[object],
    columns: Iterable[object],
    cell_at: Callable[[int, int], Cell],
    axes: str = "",
) -> Grid:
    """A table of cells, labelled by `rows` and `columns`. `axes` says what the labels are."""
    row_labels = [str(label) for label in rows]
    column_labels = [str(label) for label in columns]
    cells = []
    for row in range(len(row_labels)):
        cells.append([cell_at(row, column) for column in range(len(column_labels))])
    return Grid(
        kind="grid", title=title, rows=row_labels, columns=column_labels, cells=cells, axes=axes
    )


def bars(title: str, labels: Iterable[object], cells: Sequence[Cell], axes: str) -> Bars:
    """A bar chart. Each cell's text is the height of its bar."""
    columns = [str(label) for label in labels]
    return Bars(kind="bars", title=title, columns=columns, cells=cells, axes=axes)


def number_line(title: str, ticks: range, marks: Sequence[Mark]) -> NumberLine:
    """A number line, on which each mark stands at a height of its own."""
    return NumberLine(kind="line", title=title, ticks=list(ticks), marks=marks)


def sentence(text: str, colour: str = "", is_code: bool = False) -> Sentence:
    """A line of words, or of code."""
    return Sentence(kind="code" if is_code else "text", text=text, colour=colour)


def in_words(parts: Sequence[Part]) -> str:
    """The sentences of a sheet, or its first title if it has none."""
    sentences = []
    titles = []
    for part in parts:
        if part["kind"] == "text" or part["kind"] == "code":
            sentences.append(part["text"])
        else:
            titles.append(part["title"])
    return "\n".join(sentences) or titles[0]
