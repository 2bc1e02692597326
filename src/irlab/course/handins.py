"""Making sense of what a student handed in: which lesson a file is, and which of its cells is which.

Editors drop ids and students move things about, so a cell is known first by what it defines.
"""

import contextlib
import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from irlab.course.lessons import CHECK, Lesson, Task

LARGEST_BYTES = 64 * 2**20
SKIPPED_TAG = "nbval-ignore-output"  # a cell that wants a GPU

_CELLS = re.compile(r'"cells"\s*:\s*\[\s*')
_COMMA = re.compile(r"\s*,\s*")


@dataclass(frozen=True)
class Cell:
    source: str
    ids: tuple[object, ...] = ()


@dataclass(frozen=True)
class Step:
    """A cell to run, or an exercise to mark."""

    label: str  # for the student
    source: str = ""
    exercise: str = ""
    is_own: bool = True  # the student's, and not the lesson's


@dataclass
class HandIn:
    name: str
    cells: list[Cell] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def lesson_among(self, lessons: Sequence[Lesson]) -> Lesson | None:
        """By the exercises in it; failing that, by the file's name."""
        text = "\n".join(cell.source for cell in self.cells)
        checked, ids = set(CHECK.findall(text)), {str(each) for cell in self.cells for each in cell.ids}

        def likeness(lesson: Lesson) -> tuple[int, bool, int]:
            by_id = sum(cell.get("id") in ids for cell in lesson.notebook.cells)
            by_check = sum(task.exercise.id in checked for task in lesson.tasks)
            defined = sum(_defines(text, task) for task in lesson.tasks)
            return by_check + by_id, lesson.name.casefold() in Path(self.name).name.casefold(), defined * (defined > 1)

        best = max(lessons, key=likeness)
        return best if any(likeness(best)) else None


def notebooks_in(folder: Path) -> list[Path]:
    """Leaving out Jupyter's checkpoints, and what macOS adds to an archive."""
    found = (path for path in sorted(folder.rglob("*")) if ".ipynb" in path.name.lower() and path.is_file())
    return [
        path for path in found if not any(part.startswith((".", "__MACOSX")) for part in path.relative_to(folder).parts)
    ]


def read_hand_in(path: Path, name: str) -> HandIn:
    hand_in = HandIn(name)
    try:
        if path.stat().st_size > LARGEST_BYTES:
            raise ValueError(f"it is over the limit of {LARGEST_BYTES // 2**20} MiB; clear its outputs")
        data = path.read_bytes()
        try:
            notebook = json.loads(data)
        except ValueError:
            notebook = {"cells": list(_whole_cells(data.decode(errors="replace")))}
            hand_in.notes.append(
                f"The file is cut off or damaged: only its first {len(notebook['cells'])} cells could be read."
            )
        for cell in (cell for cell in notebook["cells"] if cell.get("cell_type") == "code"):
            about = cell.get("metadata") or {}
            source = "".join(cell.get("source", "")).replace("\r\n", "\n").strip("\n")
            hand_in.cells.append(Cell(source, (cell.get("id"), about.get("id"))))
        for editor, key in ("Colab", "colab"), ("VS Code", "vscode"):
            if any(key in (part.get("metadata") or {}) for part in (notebook, *notebook["cells"])):
                hand_in.notes.append(f"The file was saved by {editor}, which does no harm.")
    except (OSError, ValueError, RecursionError) as error:
        hand_in.notes.append(f"The file could not be read: {getattr(error, 'strerror', None) or error}.")
    except (KeyError, TypeError, AttributeError):
        hand_in.notes.append("The file is not a notebook: it has no list of cells.")
    return hand_in


def _whole_cells(text: str) -> Iterator[Any]:
    """Those that come before the damage."""
    gap = _CELLS.search(text)
    with contextlib.suppress(ValueError):
        while gap:
            cell, end = json.JSONDecoder().raw_decode(text, gap.end())
            yield cell
            gap = _COMMA.match(text, end)


def _defines(source: str, task: Task) -> bool:
    return bool(re.search(rf"(?m)^(def +{task.exercise.name}\b|{task.exercise.name} *(:.*)?=(?!=))", source))


def steps_for(hand_in: HandIn, lesson: Lesson) -> tuple[list[Step], list[str]]:
    """What to run, in the lesson's order whatever the student's was, and notes on what was amiss.

    The lesson's own cells come from the lesson. A cell that the student added or changed runs as well.
    """
    originals = {at: cell for at, cell in enumerate(lesson.blank.cells) if cell.cell_type == "code"}
    answers, checks = ({getattr(task, side): task for task in lesson.tasks} for side in ("answer_at", "check_at"))

    def place_of(cell: Cell) -> int | None:
        guesses = (
            *(task.answer_at for task in lesson.tasks if _defines(cell.source, task)),
            *(
                at
                for at, each in originals.items()
                if each.get("id") in filter(None, cell.ids) or each.source == cell.source
            ),
            *(task.check_at for task in lesson.tasks if task.exercise.id in CHECK.findall(cell.source)),
        )
        return guesses[0] if guesses else None

    places = [place_of(cell) for cell in hand_in.cells]
    own: dict[int, list[int]] = {at: [] for at in originals}  # the student's cells at each of the lesson's
    waiting: list[int] = []
    for number, place in enumerate(places):
        waiting.append(number)
        if place is not None:  # cells that were added go with the next known one
            own[place] += waiting
            waiting = []

    steps: list[Step] = []
    notes: list[str] = []
    for at, original in originals.items():
        task = answers.get(at) or checks.get(at)
        same = [number for number in own[at] if places[number] == at]
        unchanged = [number for number in same if hand_in.cells[number].source == original.source]
        if task:
            cell_name = f"The {'answer' if at in answers else 'check'} cell of {task.exercise.id}"
            is_elsewhere = at in answers and any(_defines(cell.source, task) for cell in hand_in.cells)
            notes += [f"{cell_name} is missing: it was deleted, or lost."] * (not same and not is_elsewhere)
            notes += [f"{cell_name} is duplicated."] * (len(same) > 1)
            notes += [f"{cell_name} was edited, so the original was used."] * (at in checks and same != unchanged)
        elif SKIPPED_TAG in original.metadata.get("tags", []):
            unchanged = same
        else:
            steps.append(Step("a cell of the lesson", original.source, is_own=False))

        left_out = same if at in checks else unchanged
        if task and at in answers and task.check_at in places:  # a copy further down was never checked by the student
            changed = [number for number in same if number not in unchanged]
            late = [number for number in changed if number > places.index(task.check_at)]
            left_out = unchanged + late * (late != changed)
        for number in (number for number in own[at] if number not in left_out):
            is_answer = task and places[number] == at
            label = (
                f"the answer cell of {task.exercise.id}"
                if task and is_answer
                else f"code cell {number + 1} of your notebook"
            )
            steps.append(Step(label, hand_in.cells[number].source))
        if task and at in checks:
            steps.append(Step(f"the answer to {task.exercise.id}", exercise=task.exercise.id))

    # After the last exercise the lesson's own cells do not matter. The student's run, so that any trouble is told.
    last = max((at for at, step in enumerate(steps) if step.exercise), default=0)
    steps[last:] = [step for step in steps[last:] if step.is_own]
    steps += [Step(f"code cell {number + 1} of your notebook", hand_in.cells[number].source) for number in waiting]

    first_seen = list(dict.fromkeys(place for place in places if place is not None))
    notes += ["The cells were reordered, and were run in the lesson's order."] * (first_seen != sorted(first_seen))
    return steps, notes
