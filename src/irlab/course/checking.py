"""What a learner calls: check, hint, solution and progress."""

import html
import sys
from collections import Counter
from typing import Any

from irlab.course.exercise import EXERCISES, Exercise, find
from irlab.course.kernel import notebook_shell
from irlab.course.tally import SOLVED, WRONG, exercises_of, record, state_of, tally
from irlab.course.verdicts import LOOK_UP, Message, Verdict, as_markup, box, judge, points_for

MARKS: dict[str | None, str] = {SOLVED: "✓ solved", WRONG: "✗ not yet"}

_hints_given: Counter[str] = Counter()


class NotSolved(AssertionError):
    """Raised by `check(..., strict=True)`."""


def _answer_to(exercise: Exercise, given: Any) -> Any:
    """By default, what the caller's notebook has under the exercise's name."""
    return sys._getframe(2).f_globals.get(exercise.name, LOOK_UP) if given is LOOK_UP else given


def check(id: str, answer: Any = LOOK_UP, *, seed: object = 0, strict: bool = False) -> Verdict:
    """Try an answer. A wrong one raises nothing, unless `strict`. Another `seed` tries other inputs."""
    exercise = find(id)
    own_answer, answer = _answer_to(exercise, LOOK_UP), _answer_to(exercise, answer)
    verdict = judge(exercise, answer, seed)
    record(id, verdict.state, is_own_answer=answer is own_answer)
    _offer_solution()
    if strict and not verdict.passed:
        raise NotSolved(repr(verdict))
    return verdict


def score(id: str, seed: object, answer: Any = LOOK_UP) -> float:
    """The points that an answer earns. As a test cell's last value, nbgrader takes it for partial credit."""
    exercise = find(id)
    return points_for(exercise, _answer_to(exercise, answer), seed)[0]


def hint(id: str) -> Message:
    """One more hint each time."""
    hints = find(id).hints
    _hints_given[id] += 1
    lines = [f"Hint {number} of {len(hints)}: {text}" for number, text in enumerate(hints[: _hints_given[id]], 1)]
    if _hints_given[id] >= len(hints):
        command = f'from irlab.course import solution; solution("{id}")'
        lines.append(f"That is all. `{command}` shows and explains an answer.")
    _offer_solution()
    return Message("\n".join(lines), box("<br>".join(map(as_markup, lines))))


def solution(id: str) -> Message:
    """An answer, and why it is right."""
    from irlab.course.lessons import solution_of  # here, since it reads the notebooks

    explanation, code = find(id).explanation, solution_of(id)
    listing = f"<pre>{html.escape(code)}</pre>" if code else ""
    return Message(f"{code}\n\n{explanation}".strip(), box(listing + as_markup(explanation)))


def _offer_solution() -> None:
    """Outputs saved in older copies of the lessons say to call `solution`, which those do not import."""
    if shell := notebook_shell():
        shell.user_ns.setdefault("solution", solution)


def _find_lesson(wanted: str | int) -> str:
    """Takes 1, "1", "01", "01_shaped_types" and "01_shaped_types.ipynb" alike."""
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
    rows = [f"  {MARKS.get(state_of(id), '○ to do'):<11}{id}" for id in ids]
    return [f"Lesson {lesson}: {solved} of {total} solved", *rows]


def progress(lesson: str | int | None = None) -> Message:
    """How each exercise of a lesson stands. By default, of every lesson that has been begun."""
    if lesson is None or lesson == "":
        lessons = sorted({each.lesson for each in EXERCISES.values() if state_of(each.id)})
    else:
        lessons = [_find_lesson(lesson)]
    lines = [line for each in lessons for line in _progress_in(each)]
    text = "\n".join(lines) or "No exercise has been checked yet."
    return Message(text, box(f"<pre>{html.escape(text)}</pre>"))


_offer_solution()  # a learner may type it before any check has run in this kernel
