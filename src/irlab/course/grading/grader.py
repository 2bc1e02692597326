"""Grading one hand-in: nbgrader runs its cells and reads off the points.

A cell that hangs or takes the kernel down is left out, and the rest go on in a new kernel.
"""

import logging
import os
import re
import shutil
import tempfile
from dataclasses import dataclass, field
from pathlib import Path
from threading import Event
from typing import Any

from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from nbclient.exceptions import CellTimeoutError, DeadKernelError
from nbformat import v4
from nbgrader.preprocessors import Execute
from nbgrader.utils import determine_grade
from traitlets.config import Config

from irlab.course.exercise import find
from irlab.course.grading.marking import FEEDBACK, NO_ANSWER
from irlab.course.grading.steps import Step
from irlab.course.lessons import Lesson, companions
from irlab.ir.source import shorten

LESSON_CELL_SECONDS = 300  # these are ours, and only slow if the machine is
# With many threads, numpy and malloc would reserve more address space than the limit allows.
KERNEL_ENVIRONMENT = {"OPENBLAS_NUM_THREADS": "1", "MALLOC_ARENA_MAX": "2"}

_SILENT = logging.Logger("irlab.grader", logging.CRITICAL + 1)  # what goes wrong is told in the feedback


class Interrupted(Exception):
    """The teacher stopped the run."""


class _NeedsNewKernel(Exception):
    pass


@dataclass(frozen=True)
class Terms:
    seed: str
    seconds: int  # for each of the student's cells, and for each check
    memory_mib: int


@dataclass
class Marks:
    points: dict[str, float] = field(default_factory=dict)
    feedback: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    def record(self, exercise: str, points: float, words: str) -> None:
        """The best try counts, and of equals the first that had an answer."""
        is_blank_so_far = self.feedback.get(exercise, NO_ANSWER).startswith(NO_ANSWER)
        if points > self.points.get(exercise, 0) or is_blank_so_far:
            self.points[exercise], self.feedback[exercise] = points, words


class _OwnKernel(AsyncKernelManager):
    """This Python, whatever kernels the teacher has installed; reached through files, so that no port is contested."""

    def __init__(self, **options: Any) -> None:
        super().__init__(**options, kernel_spec_manager=KernelSpecManager(kernel_dirs=[]), log=_SILENT)

    async def start_kernel(self, **options: Any) -> None:  # type: ignore[override]
        if os.name == "posix":
            self.transport, self.ip = "ipc", str(Path(options["cwd"], ".kernel"))
        environment = os.environ | KERNEL_ENVIRONMENT | {"IPYTHONDIR": str(Path(options["cwd"], ".ipython"))}
        with Path(os.devnull).open("wb") as nowhere:
            await super().start_kernel(**options, env=environment, stdout=nowhere, stderr=nowhere)


class _Run(Execute):  # type: ignore[misc]
    """One kernel's attempt at the steps."""

    def __init__(self, steps: list[Step], marks: Marks, terms: Terms, stop: Event) -> None:
        super().__init__(
            config=Config(),
            kernel_manager_class=_OwnKernel,
            kernel_name="python3",
            interrupt_on_timeout=False,
            shutdown_kernel="immediate",
            store_widget_state=False,
            startup_timeout=LESSON_CELL_SECONDS,
            timeout_func=lambda cell: terms.seconds if cell.metadata.is_own else LESSON_CELL_SECONDS,
            log=_SILENT,
        )
        self.steps, self.marks, self.terms, self.stop = steps, marks, terms, stop
        self.reached = 0

    def output(self, outputs: list[Any], message: dict[str, Any], *details: Any) -> Any:
        """All else is dropped, so that a flood of output cannot fill the grader's memory."""
        is_wanted = message["msg_type"] in ("error", "execute_result") or FEEDBACK in message["content"].get("data", {})
        return super().output(outputs, message, *details) if is_wanted and len(outputs) < 8 else None

    def preprocess_cell(self, cell: Any, resources: Any, index: int) -> Any:
        if self.stop.is_set():
            raise Interrupted
        step, self.reached = self.steps[index], index
        if step.exercise and self.marks.points.get(step.exercise) == find(step.exercise).points:
            return cell, resources
        try:
            outcome = super().preprocess_cell(cell, resources, index)
        except CellTimeoutError:
            self._leave_out(step, f"timed out after {self.terms.seconds} seconds: is there an endless loop?")
        except DeadKernelError:
            self._leave_out(step, "ended the Python process: did it exit, crash or run out of memory?")
        error = next((each for each in cell.outputs if each.output_type == "error"), None)
        words = next((each.data[FEEDBACK]["words"] for each in cell.outputs if FEEDBACK in each.get("data", {})), "")
        if (error and error.ename == "MemoryError") or "MemoryError:" in words:
            self._leave_out(step, f"ran out of memory, at the limit of {self.terms.memory_mib} MiB.")

        if error and step.is_own:  # a check's own error could quote the unseen inputs
            self._note(step, "could not be checked." if step.exercise else _in_words(error))
        if step.exercise:
            has_result = any(each.output_type == "execute_result" for each in cell.outputs)  # none means full marks
            self.marks.record(step.exercise, determine_grade(cell)[0] if has_result and words else 0, words)
        return outcome

    def _note(self, step: Step, what: str) -> str:
        note = f"{step.label[0].upper()}{step.label[1:]} {what}"
        self.marks.notes += [note] * (note not in self.marks.notes)
        return note

    def _leave_out(self, step: Step, what: str) -> None:
        note = self._note(step, what)
        if step.exercise:
            self.marks.record(step.exercise, 0, note)
        raise _NeedsNewKernel


def _in_words(error: Any) -> str:
    calls = {"SystemExit": "exit()", "StdinNotImplementedError": "input(), which nobody is there to answer"}
    message = re.sub(r"\(\d+\.py, ", "(", error.evalue)  # the kernel's temporary name for the cell
    return f"called {calls[error.ename]}." if error.ename in calls else f"raised {error.ename}: {shorten(message, 200)}"


def _cell(step: Step, terms: Terms) -> Any:
    if not step.exercise:
        return v4.new_code_cell(step.source, metadata={"is_own": step.is_own})  # type: ignore[no-untyped-call]
    source = f"__import__('irlab').course.grading.marking.mark(get_ipython(), {step.exercise!r}, {terms.seed!r})"
    about = {"grade": True, "solution": False, "grade_id": step.exercise, "points": find(step.exercise).points}
    return v4.new_code_cell(source, metadata={"is_own": True, "nbgrader": about})  # type: ignore[no-untyped-call]


def grade(steps: list[Step], lesson: Lesson, terms: Terms, stop: Event) -> Marks:
    """The student's code runs in a temporary folder, with the lesson's own modules beside it."""
    preparing = f"import irlab.course.grading.marking\nirlab.course.grading.marking.prepare(get_ipython(), {terms.memory_mib * 2**20})"
    marks, left = Marks(), [Step("setting up", preparing, is_own=False), *steps]
    while any(step.is_own for step in left):
        notebook = v4.new_notebook(cells=[_cell(step, terms) for step in left])  # type: ignore[no-untyped-call]
        with tempfile.TemporaryDirectory(prefix="irlab-", ignore_cleanup_errors=True) as folder:
            for module in companions([lesson]):
                shutil.copy(module, folder)
            run = _Run(left, marks, terms, stop)
            try:
                run.preprocess(notebook, {"metadata": {"path": folder}})
                break
            except _NeedsNewKernel:
                left = [*(step for step in left[: run.reached] if not step.exercise), *left[run.reached + 1 :]]
    return marks
