"""A solved lesson is the one source. This reads it, and derives the learner's copy.

An answer cell has its solution between `# BEGIN SOLUTION` and `# END SOLUTION`, and a later cell calls `check("id")`.
"""

import ast
import copy
import re
import runpy
import textwrap
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import nbformat

from irlab.assets import LESSONS
from irlab.course.exercise import Exercise, find

Notebook = Any
Cell = Any

SOLUTION = re.compile(r"(?ms)^( *)#+ BEGIN SOLUTION *\n(.*?)^ *#+ END SOLUTION *$")
CHECK = re.compile(r"""\bcheck\(\s*["']([a-z0-9-]+)["']""")
PROGRESS = re.compile(r"(?m)^progress\(")
MAY_FAIL = "raises-exception"  # Jupyter's tag for a cell whose error does not stop Run All


class LessonError(ValueError):
    """A lesson that is not there, or is not put together as lessons must be."""


@dataclass(frozen=True)
class Task:
    """An exercise, and where its two cells are."""

    exercise: Exercise
    answer_at: int
    check_at: int


@dataclass(frozen=True)
class Lesson:
    path: Path

    @property
    def name(self) -> str:
        return self.path.stem

    @property
    def title(self) -> str:
        """Its first heading, or else its name."""
        prose = "\n".join(cell.source for cell in self.notebook.cells if cell.cell_type == "markdown")
        heading = re.search(r"(?m)^# +(.+)", prose)
        return heading[1] if heading else self.name

    @cached_property
    def notebook(self) -> Notebook:
        try:
            return nbformat.read(self.path, as_version=4)  # type: ignore[no-untyped-call]
        except (ValueError, AttributeError, nbformat.ValidationError) as error:  # the last two for other JSON
            raise LessonError(f"{self.path} is not a notebook: {error}") from error

    @cached_property
    def tasks(self) -> list[Task]:
        tasks: dict[str, Task] = {}
        answer_at = None
        for position, cell in enumerate(self.notebook.cells):
            where = f"{self.path.name}, cell {position + 1}"
            if cell.cell_type != "code":
                continue
            if "BEGIN SOLUTION" in SOLUTION.sub("", cell.source):
                raise LessonError(f"{where}: a # BEGIN SOLUTION has no # END SOLUTION")
            if SOLUTION.search(cell.source):
                answer_at = position
            if checked := CHECK.search(cell.source):
                if answer_at in (None, position) or checked[1] in tasks:
                    raise LessonError(f"{where}: each exercise has one check cell, after a cell that has its solution")
                try:
                    tasks[checked[1]] = Task(find(checked[1]), answer_at or 0, position)
                except ValueError as error:
                    raise LessonError(f"{where}: {error}") from error
        return list(tasks.values())

    @cached_property
    def blank(self) -> Notebook:
        """The student's copy, to be read and not changed."""
        return self.student_copy()

    def solved_copy(self) -> Notebook:
        return copy.deepcopy(self.notebook)

    def student_copy(self) -> Notebook:
        notebook, checks = self.solved_copy(), {task.check_at for task in self.tasks}
        for position, cell in enumerate(notebook.cells):
            if cell.cell_type != "code":
                continue
            is_answer = bool(SOLUTION.search(cell.source))
            if is_answer:
                cell.source = SOLUTION.sub(lambda found: textwrap.indent(blank_of(found[2]), found[1]), cell.source)
                cell.metadata.tags = [*cell.metadata.get("tags", []), MAY_FAIL]
            if is_answer or position in checks or PROGRESS.search(cell.source):
                cell.outputs = []
            cell.execution_count = None
            for output in cell.outputs:
                output.update({"execution_count": None} if "execution_count" in output else {})
        return notebook


def blank_of(solution: str) -> str:
    """An assignment at the top level keeps its name, and a dict its keys."""
    try:
        last = ast.parse(solution).body[-1]
    except (SyntaxError, IndexError):  # it is indented, and so inside a function
        return "...  # your code here"
    if not isinstance(last, ast.Assign):
        return "...  # your code here"
    name = ast.unparse(last.targets[0])
    if not isinstance(last.value, ast.Dict):
        return f"{name} = ...  # your answer here"
    keys = (ast.get_source_segment(solution, key) for key in last.value.keys if key)
    return "".join([f"{name} = {{\n", *(f"    {key}: ...,\n" for key in keys), "}"])


def find_lessons(source: Path | None = None, chosen: Iterable[str] = ()) -> list[Lesson]:
    """irlab's lessons, or those of a teacher's folder, whose .py files are run to define its exercises.

    `chosen` picks lessons by their names or the start of them, such as 07.
    """
    folder = source or LESSONS
    lessons = [Lesson(path) for path in sorted(folder.glob("*.ipynb"))]
    if not lessons:
        raise LessonError(f"there is no notebook in {folder}")
    for module in companions(lessons):
        runpy.run_path(str(module))
    picked = []
    for wanted in (name.strip().removesuffix(".ipynb") for names in chosen for name in names.split(",")):
        matches = [each for each in lessons if each.name.startswith(wanted.zfill(2) if wanted.isdigit() else wanted)]
        if not matches:
            raise LessonError(f"there is no lesson '{wanted}': choose from {', '.join(each.name for each in lessons)}")
        picked += matches
    return [lesson for lesson in lessons if lesson in picked or not picked]


def companions(lessons: Iterable[Lesson]) -> list[Path]:
    """The modules beside the lessons, which they may import."""
    return sorted({module for lesson in lessons for module in lesson.path.parent.glob("*.py")})


def _bundled(number: str) -> list[Lesson]:
    """irlab's lesson of that number. A teacher's own is not on the learner's machine."""
    return [Lesson(path) for path in LESSONS.glob("*.ipynb") if path.name.startswith(f"{number}_")]


def exercise_ids_in(number: str) -> list[str]:
    """In the order in which one of irlab's lessons sets them."""
    return [task.exercise.id for lesson in _bundled(number) for task in lesson.tasks]


def solution_of(id: str) -> str:
    """The solved cell of one of irlab's exercises."""
    for lesson in _bundled(find(id).lesson):
        for task in (task for task in lesson.tasks if task.exercise.id == id):
            return SOLUTION.sub(lambda found: found[2].rstrip("\n"), lesson.notebook.cells[task.answer_at].source)
    return ""


def notebook_bytes(notebook: Notebook) -> bytes:
    return f"{nbformat.writes(notebook)}\n".encode()  # type: ignore[no-untyped-call]
