"""Reading a notebook that was handed in, however it was saved, and telling which lesson it is."""

import contextlib
import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from irlab.course.grading.folders import MIB, File, Unreadable
from irlab.course.lessons import CHECK, Lesson, Task
from irlab.words import counted

LARGEST_NOTEBOOK = 64 * MIB
MOST_CELLS = 1000
EDITORS = {"colab": "Colab", "vscode": "VS Code"}  # by their keys in the metadata

_CELLS = re.compile(r'"cells"\s*:\s*\[\s*')
_COMMA = re.compile(r"\s*,\s*")
_VERDICT = re.compile(r"([a-z0-9-]+): ([✓✗])")  # as the text of a check's output begins


@dataclass(frozen=True)
class Cell:
    source: str
    number: int  # in the notebook, from 1
    ids: tuple[str, ...] = ()
    count: int | None = None  # the [number] of its last run


@dataclass
class HandIn:
    path: PurePosixPath  # among the student's files
    cells: list[Cell] = field(default_factory=list)  # of code
    text_cells: list[Cell] = field(default_factory=list)
    saved_verdicts: dict[str, bool] = field(default_factory=dict)  # what each check showed
    damage: list[str] = field(default_factory=list)  # why it could not all be read
    editors: list[str] = field(default_factory=list)

    def lesson_among(self, lessons: Sequence[Lesson]) -> Lesson | None:
        """The lesson that this is, by the exercises in it, or else by the file's name."""
        text = "\n".join(cell.source for cell in self.cells)
        checked = set(CHECK.findall(text))
        ids = {id for cell in self.cells for id in cell.ids}

        def likeness(lesson: Lesson) -> tuple[int, bool, int]:
            by_id = sum(cell.get("id") in ids for cell in lesson.notebook.cells)
            by_check = sum(task.exercise.id in checked for task in lesson.tasks)
            by_name = lesson.name.casefold() in self.path.name.casefold()
            defined = sum(defines(text, task) for task in lesson.tasks)
            by_answers = defined if defined > 1 else 0  # one name may be chance
            return by_check + by_id, by_name, by_answers

        best = max(lessons, key=likeness)
        return best if any(likeness(best)) else None


def defines(source: str, task: Task) -> bool:
    name = task.exercise.name
    return bool(re.search(rf"(?m)^(def +{name}\b|{name} *(:.*)?=(?!=))", source))


def tidied(source: str) -> str:
    """A cell's text, without the differences that only saving makes."""
    return source.replace("\r\n", "\n").strip("\n").encode(errors="replace").decode()


def read_hand_in(file: File, path: PurePosixPath) -> HandIn:
    hand_in = HandIn(path)
    try:
        notebook = _parsed(file.read(LARGEST_NOTEBOOK), hand_in)
    except Unreadable as why:
        advice = " Clear its outputs." if file.size > LARGEST_NOTEBOOK else ""
        hand_in.damage.append(f"The file could not be read: {why}.{advice}")
        return hand_in
    except RecursionError:
        notebook = None
    cells = _items(_field(notebook, "cells"))
    if not cells and not hand_in.damage:
        hand_in.damage.append("The file is not a notebook: it has no list of cells.")
    if len(cells) > MOST_CELLS:
        hand_in.damage.append(f"Only the first {MOST_CELLS:,} cells were read, which is the limit.")
        cells = cells[:MOST_CELLS]
    for number, cell in enumerate(cells, 1):
        _add_cell(hand_in, cell, number)
    for key, editor in EDITORS.items():
        if any(_field(part, "metadata", key) is not None for part in (notebook, *cells)):
            hand_in.editors.append(editor)
    return hand_in


def _parsed(data: bytes, hand_in: HandIn) -> object:
    text = data.decode(json.detect_encoding(data), errors="replace")
    try:
        return json.loads(text)
    except ValueError:
        cells = list(_whole_cells(text))
    whole = counted(len(cells), "cell")
    hand_in.damage.append(f"The file is cut off or damaged: {whole} could be read.")
    if "\n<<<<<<< " in text:
        hand_in.damage.append("It holds the marks of a git merge that was not finished.")
    return {"cells": cells}


def _whole_cells(text: str) -> Iterator[object]:
    """The cells of a damaged notebook that come before the damage."""
    gap = _CELLS.search(text)
    with contextlib.suppress(ValueError):
        while gap:
            cell, end = json.JSONDecoder().raw_decode(text, gap.end())
            yield cell
            gap = _COMMA.match(text, end)


def _add_cell(hand_in: HandIn, stored: object, number: int) -> None:
    ids = _field(stored, "id"), _field(stored, "metadata", "id")  # Colab keeps it in the second
    count = _field(stored, "execution_count")
    cell = Cell(
        tidied(_text(_field(stored, "source"))),
        number,
        tuple(id for id in ids if isinstance(id, str)),
        count if isinstance(count, int) else None,
    )
    if _field(stored, "cell_type") != "code":
        hand_in.text_cells.append(cell)
        return
    hand_in.cells.append(cell)
    for output in _items(_field(stored, "outputs")):
        text = _text(_field(output, "data", "text/plain"))
        if verdict := _VERDICT.match(text):
            exercise, sign = verdict.groups()
            was_right = hand_in.saved_verdicts.get(exercise, False)
            hand_in.saved_verdicts[exercise] = was_right or sign == "✓"


def _field(value: object, *keys: str) -> object:
    """What the keys lead to, or None where the JSON has another shape than a notebook's."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def _items(value: object) -> list[object]:
    return value if isinstance(value, list) else []


def _text(value: object) -> str:
    """A notebook stores text whole, or as a list of lines."""
    if isinstance(value, str):
        return value
    return "".join(line for line in _items(value) if isinstance(line, str))
