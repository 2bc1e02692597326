"""Reading what a student handed in, however it was saved, and telling which lesson it is."""

import contextlib
import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from irlab.course.lessons import CHECK, Lesson, Task

LARGEST_BYTES = 64 * 2**20
OTHER_FORMS = (".py", ".zip", ".pdf", ".html")  # that students hand in by mistake

_CELLS = re.compile(r'"cells"\s*:\s*\[\s*')
_COMMA = re.compile(r"\s*,\s*")


@dataclass(frozen=True)
class Cell:
    source: str
    ids: tuple[object, ...] = ()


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
            defined = sum(defines(text, task) for task in lesson.tasks)
            return by_check + by_id, lesson.name.casefold() in Path(self.name).name.casefold(), defined * (defined > 1)

        best = max(lessons, key=likeness)
        return best if any(likeness(best)) else None


def files_in(folder: Path) -> list[Path]:
    """Leaving out Jupyter's checkpoints, and what macOS adds to an archive."""
    found = (path for path in sorted(folder.rglob("*")) if path.is_file())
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


def defines(source: str, task: Task) -> bool:
    return bool(re.search(rf"(?m)^(def +{task.exercise.name}\b|{task.exercise.name} *(:.*)?=(?!=))", source))
