"""Sheets: drawings made of grids, bars, number lines and sentences. widgets/sheet.js draws the same parts live."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from irlab.views.controls import Widget
from irlab.views.explorer import Explorer, Scene
from irlab.views.sheet_picture import Part as Part
from irlab.views.sheet_picture import in_words
from irlab.views.sheet_picture import sheet_picture as sheet_picture


def cell(text: object, colour: str = "", tip: str = "", pick: int | None = None) -> dict[str, Any]:
    """`tip` shows while the pointer or the focus is on it. A click, or Enter, sends `pick` to the explorer."""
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

    def __init__(self, controls: Mapping[str, Widget], above: Sequence[Widget], more: Sequence[Widget] = ()) -> None:
        super().__init__("sheet", controls, above, more=more)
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
        return {"parts": parts, "summary": in_words(parts)}
