"""Putting a hand-in in order: which cells to run, and when to mark each exercise.

The lesson gives the order, and its own cells. Editors drop ids and students move things about, so a student's cell is
also known by its text, or by the answer that it defines.
"""

from collections.abc import Iterator
from dataclasses import dataclass

from irlab.course.grading.handins import Cell, HandIn, defines
from irlab.course.lessons import CHECK, Lesson, Task

NEEDS_A_GPU = "nbval-ignore-output"


@dataclass(frozen=True)
class Step:
    """A cell to run, or an exercise to mark. Of an exercise that is marked twice, the better mark counts."""

    label: str  # for the student
    source: str = ""
    exercise: str = ""
    is_own: bool = True  # the student's, and not the lesson's


def _marking(task: Task) -> Step:
    return Step(f"the answer to {task.exercise.id}", exercise=task.exercise.id)


def _is_about(cell: Cell, task: Task) -> bool:
    return defines(cell.source, task) or task.exercise.id in CHECK.findall(cell.source)


def _places(cells: list[Cell], lesson: Lesson) -> dict[int, int]:
    """Which of the lesson's cells each of the student's is, by their numbers. The others were added."""
    code = {at: cell for at, cell in enumerate(lesson.blank.cells) if cell.cell_type == "code"}
    numbered, tasks = list(enumerate(cells)), lesson.tasks
    guesses = (
        *((n, at) for n, cell in numbered for at, each in code.items() if each.get("id") in filter(None, cell.ids)),
        *((n, at) for n, cell in numbered for at, each in code.items() if each.source == cell.source),
        *((n, task.answer_at) for task in tasks for n, cell in numbered if defines(cell.source, task)),
        *((n, task.check_at) for task in tasks for n, cell in numbered if _is_about(cell, task)),
    )
    places: dict[int, int] = {}
    for number, at in guesses:
        if number not in places and at not in places.values():
            places[number] = at
    return dict(sorted(places.items()))


def steps_for(hand_in: HandIn, lesson: Lesson) -> tuple[list[Step], list[str]]:
    """What to run, and notes on what was amiss."""
    cells, places, blanks = hand_in.cells, _places(hand_in.cells, lesson), lesson.blank.cells
    answers, checks = ({getattr(task, side): task for task in lesson.tasks} for side in ("answer_at", "check_at"))
    untouched = {cell.source for cell in blanks}

    def own(number: int) -> Iterator[Step]:
        """A second try, in a cell that was added, is marked where it stands."""
        task = answers.get(places.get(number, -1))
        if cells[number].source not in untouched:
            label = f"the answer cell of {task.exercise.id}" if task else f"code cell {number + 1} of your notebook"
            yield Step(label, cells[number].source)
            if number not in places:
                yield from (_marking(each) for each in lesson.tasks if _is_about(cells[number], each))

    before: dict[int, range] = {}  # an added cell goes with the next known one
    start = 0
    for number, at in places.items():
        before[at], start = range(start, number + 1), number + 1

    steps: list[Step] = []
    for at, cell in enumerate(blanks):
        is_needed = at < max(checks, default=0) and NEEDS_A_GPU not in cell.metadata.get("tags", [])
        if cell.cell_type == "code" and is_needed and at not in answers and at not in checks:
            steps.append(Step("a cell of the lesson", cell.source, is_own=False))
        steps += [step for number in before.get(at, ()) for step in own(number)]
        steps += [_marking(checks[at])] if at in checks else []
    steps += [step for number in range(start, len(cells)) for step in own(number)]
    if steps and not steps[-1].exercise:  # the student may have run these last cells first
        steps += map(_marking, lesson.tasks)
    return steps, list(_notes(cells, places, lesson))


def _notes(cells: list[Cell], places: dict[int, int], lesson: Lesson) -> Iterator[str]:
    own = {at: cells[number] for number, at in places.items()}
    for task in lesson.tasks:
        id, name, check = task.exercise.id, task.exercise.name, own.get(task.check_at)
        definitions = sum(defines(cell.source, task) for cell in cells)
        calls = sum(id in CHECK.findall(cell.source) for cell in cells)
        if not definitions and task.answer_at not in own:
            yield f"The answer cell of {id} is missing: no cell defines `{name}`. Was it deleted, renamed or made text?"
        if definitions > 1:
            yield f"The answer to {id} is duplicated, or `{name}` is used again. The better try counts."
        if check and check.source != lesson.blank.cells[task.check_at].source:
            yield f"The check cell of {id} was edited. The original check was used."
        elif calls != 1:
            yield f"The check cell of {id} was {'duplicated' if calls else 'deleted'}, which does no harm."
    if list(places.values()) != sorted(places.values()):
        yield "The cells were reordered, and were run in the lesson's order."
