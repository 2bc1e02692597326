"""The part of grading that runs inside a student's kernel."""

import contextlib
import os
import sys
from typing import Any

from irlab.course.exercise import find
from irlab.course.verdicts import LOOK_UP, points_for

FEEDBACK = "application/vnd.irlab.feedback+json"
NO_ANSWER = "No answer"


def prepare(shell: Any, memory_bytes: int) -> None:
    """Nothing is printed or drawn, `exit()` only raises, and memory has an end."""
    shell.ast_node_interactivity = "none"
    shell.user_ns |= {"exit": sys.exit, "quit": sys.exit}
    sys.stdout = sys.stderr = open(os.devnull, "w", encoding="utf-8")  # noqa: PTH123, SIM115
    with contextlib.suppress(ImportError, ValueError):  # Windows and macOS have no such limit
        import resource

        resource.setrlimit(resource.RLIMIT_AS, (memory_bytes, memory_bytes))


def mark(shell: Any, id: str, seed: str) -> None:
    """The points become the cell's result, where nbgrader looks for partial credit."""
    exercise = find(id)
    points, seen = points_for(exercise, shell.user_ns.get(exercise.name, LOOK_UP), seed)
    words = "\n".join([seen.headline, *(f"{label:<9}{text}" for label, text in seen.details)])
    if seen.passed and points < exercise.points:
        words = "Right on the inputs of the lesson's check, but wrong on others of the same kind."
    elif not seen.passed and not seen.mistake:
        words = f"{NO_ANSWER}: `{exercise.name}` is blank or not defined. If its cell failed, a note above says why."
    shell.display_pub.publish({FEEDBACK: {"words": words}})
    shell.displayhook(points)
