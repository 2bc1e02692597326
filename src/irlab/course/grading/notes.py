"""Telling a student what was unusual about their notebook."""

import re
from collections.abc import Iterator, Sequence

from irlab.course.grading.handins import defines
from irlab.course.grading.placing import Placing, other_answer
from irlab.course.lessons import CHECK, Task

MOST_LISTED = 5

_RESUBMITTED = re.compile(r"-\d+(?=\.\w+$)")


def listed(names: Sequence[object]) -> str:
    shown = ", ".join(map(str, names[:MOST_LISTED]))
    if len(names) > MOST_LISTED:
        return f"{shown} and {len(names) - MOST_LISTED} more"
    return shown


def as_first_uploaded(name: str) -> str:
    """A file's own name. Canvas calls a second upload of helpers.py helpers-1.py."""
    return _RESUBMITTED.sub("", name)


def notes_on(placing: Placing) -> Iterator[str]:
    hand_in = placing.hand_in
    lesson = placing.lesson
    if as_first_uploaded(hand_in.path.name) != lesson.path.name:
        yield f"The file was renamed to {hand_in.path.name}, which does no harm."
    for editor in hand_in.editors:
        yield f"The file was saved by {editor}, which does no harm."
    yield from hand_in.damage
    if not placing.cells:
        return
    for cell in placing.revived:
        yield f"Cell {cell.number} had been turned into Markdown or raw text. It was run as code."
    for task in lesson.tasks:
        yield from _on_the_answer(task, placing)
        yield from _on_the_check(task, placing)
    of_tasks = {at for task in lesson.tasks for at in (task.answer_at, task.check_at)}
    order = [at for at in placing.places.values() if at in of_tasks]
    if order != sorted(order):
        yield "The cells were reordered, and were run in the lesson's order."


def _on_the_answer(task: Task, placing: Placing) -> Iterator[str]:
    id = task.exercise.id
    name = task.exercise.name
    definitions = sum(defines(cell.source, task) for cell in placing.cells)
    if definitions > 1:
        yield f"The answer to {id} is duplicated, or `{name}` is used again. The better try counts."
    if definitions or placing.cell_at(task.answer_at):
        return
    if any(defines(cell.source, task) for cell in placing.hand_in.text_cells):
        yield f"The answer cell of {id} is Markdown or raw text, and is blank or not valid Python."
    else:
        yield f"The answer cell of {id} is missing: was it deleted, or `{name}` renamed?"


def _on_the_check(task: Task, placing: Placing) -> Iterator[str]:
    id = task.exercise.id
    check = placing.cell_at(task.check_at)
    other = other_answer(check, task) if check else ""
    calls = sum(id in CHECK.findall(cell.source) for cell in placing.cells)
    if other:
        yield f"The check cell of {id} names `{other}` as the answer, so that was tried too."
    elif check in placing.own:
        name = task.exercise.name
        yield f"The check cell of {id} was edited. The original check was used, on `{name}`."
    elif calls > 1:
        yield f"The check cell of {id} was duplicated, which does no harm."
    elif calls == 0:
        yield f"The check cell of {id} was deleted, which does no harm."
