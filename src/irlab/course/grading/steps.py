"""Which cells of a hand-in to run, and when to mark each exercise.

In the lab, cells run in any order and a name stays once it is defined. So what the lesson's own
order leaves short of full marks is tried in other orders too, and the best mark counts.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import IntEnum

from irlab.course.grading.handins import Cell
from irlab.course.grading.names import names_defined
from irlab.course.grading.placing import Placing, is_about, other_answer
from irlab.course.lessons import Task

NEEDS_A_GPU = "nbval-ignore-output"
RETRIES = 4  # of the cells that fail, each of which may wait for a name from another

# As in Colab's first cell. Run here, it would change the teacher's Python.
_INSTALL = re.compile(r"(?m)^( *)[%!] *(\S*python3? -m )?(pip3?|uv|conda|mamba) .*$")
_FORGET = "__import__('irlab').course.grading.marking.forget(get_ipython())"


class Round(IntEnum):
    IN_ORDER = 1
    AGAIN = 2  # with the names from further down
    AS_LAST_RUN = 3  # by the [numbers] that were saved


@dataclass(frozen=True)
class Step:
    """A cell to run, or an exercise to mark."""

    label: str  # for the student
    source: str = ""
    exercise: str = ""
    answer: str = ""  # the name that holds it
    is_own: bool = True  # the student's, and not the lesson's
    round: Round = Round.IN_ORDER
    only_if_failed: bool = False


def steps_for(placing: Placing) -> list[Step]:
    if not placing.attempted:
        return []
    steps = list(_in_order(placing))
    steps += [replace(step, round=Round.AGAIN) for step in _again(placing)]
    steps += [replace(step, round=Round.AS_LAST_RUN) for step in _as_last_run(placing)]
    return steps


def _in_order(placing: Placing) -> Iterator[Step]:
    """The lesson's cells, and each of the student's after the one that it stands for."""
    groups: dict[int, list[Cell]] = {}
    waiting: list[Cell] = []  # an added cell goes with the next known one
    for cell in placing.cells:
        waiting.append(cell)
        if cell in placing.places:
            groups[placing.places[cell]] = waiting
            waiting = []

    leading = _leading_cells(placing)
    checks = {task.check_at: task for task in placing.attempted}
    for at in range(len(placing.lesson.blank.cells)):
        if at in leading:
            yield _lesson_step(leading[at])
        for cell in groups.get(at, []):
            yield from _steps_of(cell, placing)
        if at in checks:
            yield _marking(checks[at])
    for cell in waiting:
        yield from _steps_of(cell, placing)


def _again(placing: Placing) -> Iterator[Step]:
    yield from _markings(placing)
    yield from _spare_steps(placing)
    for cell in placing.own:
        yield from _own_steps(cell, placing)
    for _ in range(min(RETRIES, len(placing.own))):
        for cell in placing.own:
            yield replace(_own_step(cell, placing), only_if_failed=True)
    yield from _markings(placing)


def _as_last_run(placing: Placing) -> Iterator[Step]:
    cells = [cell for cell in placing.own if cell.count]
    cells.sort(key=lambda cell: cell.count or 0)
    if not cells or cells == placing.own:
        return
    yield Step("starting afresh", _FORGET, is_own=False)
    yield from map(_lesson_step, _leading_cells(placing).values())
    yield from _spare_steps(placing)
    for cell in cells:
        yield from _own_steps(cell, placing)
    yield from _markings(placing)


def _runnable_cells(placing: Placing) -> dict[int, str]:
    checks = {task.check_at for task in placing.lesson.tasks}
    return {
        at: cell.source
        for at, cell in enumerate(placing.lesson.blank.cells)
        if cell.cell_type == "code" and at not in checks and not _needs_a_gpu(placing, at)
    }


def _needs_a_gpu(placing: Placing, at: int) -> bool:
    return NEEDS_A_GPU in placing.lesson.blank.cells[at].metadata.get("tags", [])


def _leading_cells(placing: Placing) -> dict[int, str]:
    """The lesson's cells that come before its last check, the answers aside."""
    tasks = placing.lesson.tasks
    last_check = max(task.check_at for task in tasks)
    answers = {task.answer_at for task in tasks}
    cells = _runnable_cells(placing).items()
    return {at: source for at, source in cells if at < last_check and at not in answers}


def _spare_steps(placing: Placing) -> Iterator[Step]:
    """The lesson's other cells, where the student uses a name that one of them defines."""
    leading = _leading_cells(placing)
    used = placing.words - {task.exercise.name for task in placing.lesson.tasks}
    for at, source in _runnable_cells(placing).items():
        is_spare = at not in leading and placing.cell_at(at) not in placing.own
        if is_spare and names_defined(source) & used:
            yield _lesson_step(source)


def _steps_of(cell: Cell, placing: Placing) -> Iterator[Step]:
    if cell in placing.own:
        yield from _own_steps(cell, placing)
    elif _is_of_an_earlier_release(cell, placing):
        yield _lesson_step(cell.source)


def _is_of_an_earlier_release(cell: Cell, placing: Placing) -> bool:
    """Is this a lesson's cell from an earlier release, which defines a name the student uses?"""
    lesson = placing.lesson
    if any(cell.source == blank.source for blank in lesson.blank.cells):
        return False
    if cell in placing.places and _needs_a_gpu(placing, placing.places[cell]):
        return False
    is_blank_or_check = any(is_about(cell, task) for task in lesson.tasks)
    return not is_blank_or_check and bool(names_defined(cell.source) & placing.words)


def _own_steps(cell: Cell, placing: Placing) -> Iterator[Step]:
    """A student's cell, and then the marking of each answer that it is about."""
    yield _own_step(cell, placing)
    for task in placing.attempted:
        if is_about(cell, task):
            yield _marking(task, other_answer(cell, task))


def _own_step(cell: Cell, placing: Placing) -> Step:
    label = f"cell {cell.number} of your notebook"
    for task in placing.lesson.tasks:
        if placing.places.get(cell) == task.answer_at:
            label = f"the answer cell of {task.exercise.id}"
    return Step(label, _INSTALL.sub(r"\1pass", cell.source))


def _lesson_step(source: str) -> Step:
    return Step("a cell of the lesson", source, is_own=False)


def _marking(task: Task, answer: str = "") -> Step:
    id = task.exercise.id
    return Step(f"the answer to {id}", exercise=id, answer=answer or task.exercise.name)


def _markings(placing: Placing) -> Iterator[Step]:
    """A marking of each attempted exercise, unless the lesson itself gives its name a value."""
    answers = {task.answer_at for task in placing.lesson.tasks}
    given = [source for at, source in _runnable_cells(placing).items() if at not in answers]
    taken = {name for source in given for name in names_defined(source)}
    return (_marking(task) for task in placing.attempted if task.exercise.name not in taken)
