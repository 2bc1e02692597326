"""Matching a student's cells with the lesson's.

Editors drop ids and students move things about, so a cell is also known by its text, or by the
answer that it defines.
"""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from itertools import product

from irlab.course.grading.handins import Cell, HandIn, defines
from irlab.course.grading.names import names_defined, words_in
from irlab.course.grading.origins import was_handed_out
from irlab.course.lessons import CHECK, Lesson, Task

_ANY_NAME = re.compile(r"(?m)^ *(%run |from \S+ import \*)")  # such a line may define any name
_FENCE = re.compile(r"(?m)^```.*\n?")


class Placing:
    """Where in the lesson each cell of a hand-in belongs."""

    def __init__(self, hand_in: HandIn, lesson: Lesson) -> None:
        self.hand_in = hand_in
        self.lesson = lesson
        self.revived = _code_saved_as_text(hand_in, lesson)
        self.cells = sorted(hand_in.cells + self.revived, key=lambda cell: cell.number)
        self.own = [cell for cell in self.cells if _is_own(cell, lesson)]

    @cached_property
    def places(self) -> dict[Cell, int]:
        """Which of the lesson's cells each of the student's is. The others were added."""
        places: dict[Cell, int] = {}
        for cell, at in self._guesses():
            if cell not in places and at not in places.values():
                places[cell] = at
        return {cell: places[cell] for cell in self.cells if cell in places}

    def _guesses(self) -> Iterator[tuple[Cell, int]]:
        """Each cell with a position that it may have in the lesson, the surest guess first."""
        tasks = self.lesson.tasks
        blanks = self.lesson.blank.cells
        code = [at for at, blank in enumerate(blanks) if blank.cell_type == "code"]

        # The ids of answer cells stay from release to release, but the others may move.
        yield from self._guesses_by_id([task.answer_at for task in tasks])
        for cell, at in product(self.cells, code):
            if blanks[at].source == cell.source:
                yield cell, at
        yield from self._guesses_by_id(code)
        for task, cell in product(tasks, self.cells):
            if defines(cell.source, task):
                yield cell, task.answer_at
        for task, cell in product(tasks, self.cells):
            if is_about(cell, task):
                yield cell, task.check_at

    def _guesses_by_id(self, positions: list[int]) -> Iterator[tuple[Cell, int]]:
        blanks = self.lesson.blank.cells
        for cell, at in product(self.cells, positions):
            if blanks[at].get("id") in cell.ids:
                yield cell, at

    def cell_at(self, at: int) -> Cell | None:
        return next((cell for cell, place in self.places.items() if place == at), None)

    @cached_property
    def words(self) -> set[str]:
        """All that the student's own cells may refer to."""
        return {word for cell in self.own for word in words_in(cell.source)}

    @cached_property
    def attempted(self) -> list[Task]:
        """The exercises that the student wrote something for."""
        return [task for task in self.lesson.tasks if self._is_attempted(task)]

    def _is_attempted(self, task: Task) -> bool:
        if self.cell_at(task.answer_at) in self.own:
            return True
        return any(_may_answer(cell, task) for cell in self.own)


def _may_answer(cell: Cell, task: Task) -> bool:
    if defines(cell.source, task) or other_answer(cell, task) or _ANY_NAME.search(cell.source):
        return True
    return task.exercise.name in cell.source and task.exercise.name in names_defined(cell.source)


def is_about(cell: Cell, task: Task) -> bool:
    return defines(cell.source, task) or task.exercise.id in CHECK.findall(cell.source)


def other_answer(cell: Cell, task: Task) -> str:
    """The name in `check("id", name)`, if the cell checks its answer that way."""
    call = rf"""\bcheck\(\s*["']{task.exercise.id}["']\s*,\s*"""
    name = r"(?:answer\s*=\s*)?([^\W\d]\w*)\s*[,)]"
    found = re.search(call + name, cell.source)
    return found[1] if found else ""


def _is_own(cell: Cell, lesson: Lesson) -> bool:
    return bool(cell.source.strip()) and not was_handed_out(cell.source, lesson)


def _unfenced(cell: Cell) -> Cell:
    return replace(cell, source=_FENCE.sub("", cell.source).strip("\n"))


def _code_saved_as_text(hand_in: HandIn, lesson: Lesson) -> list[Cell]:
    """The text cells that define a name which is lacking. One key turns a code cell into text."""
    own = [cell.source for cell in hand_in.cells if _is_own(cell, lesson)]
    defined = {name for source in own for name in names_defined(source)}
    needed = {task.exercise.name for task in lesson.tasks}
    needed.update(word for source in own for word in words_in(source))

    written = [cell for cell in map(_unfenced, hand_in.text_cells) if _is_own(cell, lesson)]
    answers = [cell for cell in written if names_defined(cell.source) & (needed - defined)]
    needed.update(word for cell in answers for word in words_in(cell.source))  # and their helpers
    return [cell for cell in written if names_defined(cell.source) & (needed - defined)]
