"""What a learner calls: check, hint, solution and progress."""

import html
import sys
from collections import Counter
from typing import Any

from irlab.course.exercise import EXERCISES, Exercise, find
from irlab.course.tally import SOLVED, STATES, WRONG, exercises_of, tally
from irlab.course.verdicts import LOOK_UP, Message, Verdict, as_markup, box, judge, points_for

_hints_given: Counter[str] = Counter()


class NotSolved(AssertionError):
    """Raised by `check(..., strict=True)`."""


def _answer_to(exercise: Exercise, given: Any) -> Any:
    """By default, what the caller's notebook has under the exercise's name."""
    return sys._getframe(2).f_globals.get(exercise.name, LOOK_UP) if given is LOOK_UP else given


def check(id: str, answer: Any = LOOK_UP, *, seed: object = 0, strict: bool = False) -> Verdict:
    """Try an answer. A wrong one raises nothing, unless `strict`. Another `seed` tries other inputs."""
    exercise = find(id)
    verdict = judge(exercise, _answer_to(exercise, answer), seed)
    STATES[id] = verdict.state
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
    lines += [f'That is all. `solution("{id}")` shows and explains an answer.'] * (_hints_given[id] >= len(hints))
    return Message("\n".join(lines), box("<br>".join(map(as_markup, lines))))


def solution(id: str) -> Message:
    """An answer, and why it is right."""
    from irlab.course.lessons import solution_of  # here, since it reads the notebooks

    explanation, code = find(id).explanation, solution_of(id)
    listing = f"<pre>{html.escape(code)}</pre>" if code else ""
    return Message(f"{code}\n\n{explanation}".strip(), box(listing + as_markup(explanation)))


def progress(lesson: str | None = None) -> Message:
    """How each exercise came out when it was last checked. By default, those of the lessons that have been checked."""
    lessons = [lesson] if lesson else dict.fromkeys(EXERCISES[id].lesson for id in STATES)
    marks = {SOLVED: "✓ solved", WRONG: "✗ not yet"}
    lines = []
    for each in lessons:
        lines.append("Lesson {}: {} of {} solved".format(each, *tally(each)))
        lines += [f"  {marks.get(STATES.get(one.id, ''), '○ to do'):<11}{one.id}" for one in exercises_of(each)]
    text = "\n".join(lines) or "No exercise has been checked yet."
    return Message(text, box(f"<pre>{html.escape(text)}</pre>"))
