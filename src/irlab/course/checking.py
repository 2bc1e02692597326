"""What a learner calls: check, hint, solution and progress."""

import html
import sys
from collections import Counter

from irlab.course.exercise import EXERCISES, Exercise, find
from irlab.course.shell import notebook_shell
from irlab.course.tally import SOLVED, WRONG, exercises_of, record, state_of, tally
from irlab.course.verdicts import (
    LOOK_UP,
    Message,
    Verdict,
    as_markup,
    box,
    judge,
    points_for,
    solution_command,
)

MARKS: dict[str | None, str] = {SOLVED: "✓ solved", WRONG: "✗ not yet"}

_hints_given: Counter[str] = Counter()


class NotSolved(AssertionError):
    """Raised by `check(..., strict=True)`."""


def _notebooks_answer(exercise: Exercise) -> object:
    """What the notebook that called `check` or `score` has under the exercise's name."""
    notebook = sys._getframe(2)  # frame 1 is `check` or `score`
    return notebook.f_globals.get(exercise.name, LOOK_UP)


def check(id: str, answer: object = LOOK_UP, *, seed: object = 0, strict: bool = False) -> Verdict:
    """Try an answer, by default the one that the notebook defines.

    A wrong one raises nothing, unless `strict`. Another `seed` tries other inputs.
    """
    exercise = find(id)
    own_answer = _notebooks_answer(exercise)
    if answer is LOOK_UP:
        answer = own_answer
    verdict = judge(exercise, answer, seed)
    record(id, verdict.state, is_own_answer=answer is own_answer)
    _offer_solution()
    if strict and not verdict.passed:
        raise NotSolved(repr(verdict))
    return verdict


def score(id: str, seed: object, answer: object = LOOK_UP) -> float:
    """The points that an answer earns.

    As the last value of a test cell, nbgrader takes them for partial credit.
    """
    exercise = find(id)
    if answer is LOOK_UP:
        answer = _notebooks_answer(exercise)
    points, _ = points_for(exercise, answer, seed)
    return points


def hint(id: str) -> Message:
    """An exercise's hints: one more with each call."""
    hints = find(id).hints
    _hints_given[id] += 1
    given = hints[: _hints_given[id]]
    lines = [f"Hint {number} of {len(hints)}: {text}" for number, text in enumerate(given, 1)]
    if len(given) == len(hints):
        lines.append(f"That is all. `{solution_command(id)}` shows and explains an answer.")
    _offer_solution()
    markup = "<br>".join(map(as_markup, lines))
    return Message("\n".join(lines), box(markup))


def solution(id: str) -> Message:
    """An answer, and why it is right."""
    from irlab.course.lessons import solution_of  # here, since it reads the notebooks

    explanation = find(id).explanation
    code = solution_of(id)
    listing = f"<pre>{html.escape(code)}</pre>" if code else ""
    return Message(f"{code}\n\n{explanation}".strip(), box(listing + as_markup(explanation)))


def _offer_solution() -> None:
    """Define `solution` in the notebook.

    Outputs saved in older copies of the lessons say to call it, but those do not import it.
    """
    if shell := notebook_shell():
        shell.user_ns.setdefault("solution", solution)


def _find_lesson(wanted: str | int) -> str:
    """The lesson that 1, "1", "01", "01_shaped_types" or "01_shaped_types.ipynb" stands for."""
    lessons = sorted({exercise.lesson for exercise in EXERCISES.values()})
    name = str(wanted).strip().removesuffix(".ipynb")
    if name in lessons:
        return name
    number = name.partition("_")[0]
    if number.isdigit() and number.zfill(2) in lessons:
        return number.zfill(2)
    raise ValueError(f"there is no lesson {wanted!r}: choose from {', '.join(lessons)}")


def _progress_in(lesson: str) -> list[str]:
    from irlab.course.lessons import exercise_ids_in  # here, since it reads the notebooks

    ids = exercise_ids_in(lesson)
    ids += [added.id for added in exercises_of(lesson) if added.id not in ids]  # by a teacher
    solved, total = tally(lesson)
    lines = [f"Lesson {lesson}: {solved} of {total} solved"]
    for id in ids:
        mark = MARKS.get(state_of(id), "○ to do")
        lines.append(f"  {mark:<11}{id}")
    return lines


def progress(lesson: str | int | None = None) -> Message:
    """How each exercise of a lesson stands. By default, of every lesson that has been begun."""
    if lesson is None or lesson == "":
        lessons = sorted({each.lesson for each in EXERCISES.values() if state_of(each.id)})
    else:
        lessons = [_find_lesson(lesson)]
    lines = []
    for each in lessons:
        lines += _progress_in(each)
    text = "\n".join(lines) if lines else "No exercise has been checked yet."
    return Message(text, box(f"<pre>{html.escape(text)}</pre>"))


_offer_solution()  # a learner may type it before any check has run in this kernel
