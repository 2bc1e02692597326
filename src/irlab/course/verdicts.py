"""Judging an answer, and how the verdict looks in a notebook."""

import contextlib
import html
import re
from dataclasses import dataclass
from random import Random
from typing import Any

from irlab.course.blanks import is_blank, is_defined_above
from irlab.course.exercise import Exercise, Mistake, Unanswered
from irlab.course.judges import Crashed, describe_crash
from irlab.course.tally import SOLVED, UNANSWERED, UNDEFINED, WRONG, tally

LOOK_UP: Any = object()


def as_markup(text: str) -> str:
    """Text stays text. Only `backticks` become code."""
    return re.sub("`([^`]+)`", r"<code>\1</code>", html.escape(text))


def _folded(label: str, body: str) -> str:
    return f'<details><summary style="cursor: pointer">{label}</summary>{body}</details>'


def box(body: str, colour: str = "#888") -> str:
    return f'<div style="border-left: 4px solid {colour}; padding: 4px 10px; line-height: 1.5">{body}</div>'


@dataclass(frozen=True, repr=False)
class Message:
    text: str
    markup: str

    def __repr__(self) -> str:
        return self.text

    def _repr_html_(self) -> str:
        return self.markup


@dataclass(frozen=True, repr=False)
class Verdict:
    exercise: Exercise
    state: str
    mistake: Mistake | None = None
    answer: Any = None

    @property
    def passed(self) -> bool:
        return self.state == SOLVED

    def __bool__(self) -> bool:
        return self.passed

    @property
    def credit(self) -> float:
        if self.passed:
            return 1.0
        return self.mistake.credit if self.mistake else 0.0

    @property
    def headline(self) -> str:
        name = self.exercise.name
        if self.state == SOLVED:
            return "✓ Right."
        if self.state == UNANSWERED:
            return f"○ Your turn: replace the `...` of `{name}` above, and run both cells."
        if self.state == UNDEFINED and self.mistake:
            missed = _name_from_above(self.mistake, self.exercise)
            return f"○ `{missed}` comes from a cell that has not run yet. Please run the cells above, then this one."
        if self.state == UNDEFINED:
            return f"○ There is no `{name}` yet. Please run the cells above; if one shows an error, mend that first."
        if self.mistake and self.mistake.given:
            return "✗ Not yet. Here is the smallest case that goes wrong:"
        return "✗ Not yet."

    @property
    def details(self) -> list[tuple[str, str]]:
        found = self.mistake
        rows = [("for", found.given), ("expected", found.expected), ("got", found.actual)] if found else []
        return [(label, text) for label, text in rows if text]

    def __repr__(self) -> str:
        return "\n".join(
            [f"{self.exercise.id}: {self.headline}", *(f"  {label:<9}{text}" for label, text in self.details)]
        )

    def _repr_html_(self) -> str:
        whole_words = 'style="word-break: normal"'
        left = 'style="text-align: left; vertical-align: top"'
        cells = {label: f"<pre {whole_words}>{html.escape(text)}</pre>" for label, text in self.details}
        if self.mistake and self.mistake.gives_it_away:
            cells["expected"] = _folded("Show it", cells["expected"])
        rows = (f"<tr><th {left}>{label}</th><td {left}>{cell}</td></tr>" for label, cell in cells.items())
        table = f'<table style="margin-left: 0">{"".join(rows)}</table>' if self.details else ""
        solved, total = tally(self.exercise.lesson)
        if self.passed:
            return box(
                f"<b>{self.headline}</b> {solved} of {total} in this lesson. {as_markup(self.exercise.explanation)}",
                "#2da44e",
            )
        # In full, since a lesson need not import `solution`.
        command = f'from irlab.course import solution; solution("{self.exercise.id}")'
        help = as_markup(f"Still stuck? Run `{command}` in a new cell.")
        for number, text in reversed(list(enumerate(self.exercise.hints, 1))):  # each opens the way to the next
            help = _folded(f"Hint {number}", f"<div>{as_markup(text)}</div>{help}")
        return box(f"<b>{as_markup(self.headline)}</b>{table}{help}", "#e16f24" if self.state == WRONG else "#888")

    def picture(self) -> Any:
        """The learner's own answer, drawn; None if the exercise has no picture, or the answer cannot be drawn."""
        if self.exercise.draw and self.state in (SOLVED, WRONG):
            with contextlib.suppress(Exception, SystemExit):  # the check has already said what is wrong with it
                return self.exercise.draw(self.answer, self.mistake)
        return None

    def _ipython_display_(self) -> None:
        from IPython.display import display

        display(*filter(None, [Message(repr(self), self._repr_html_()), self.picture()]))  # type: ignore[no-untyped-call]


def _name_from_above(mistake: Mistake, exercise: Exercise) -> str | None:
    """The name that the answer missed, if a cell above would have defined it."""
    missed = re.match(r"NameError: name '(\w+)' is not defined", mistake.actual)
    if missed and is_defined_above(missed[1], exercise):
        return missed[1]
    return None


def judge(exercise: Exercise, answer: Any, seed: object = 0) -> Verdict:
    if answer is LOOK_UP:
        return Verdict(exercise, UNDEFINED)
    try:
        if is_blank(answer, exercise):
            raise Unanswered
        mistake = exercise.judge(answer, Random(f"{exercise.id} {seed}"))
    except Unanswered:
        return Verdict(exercise, UNANSWERED)
    except Crashed as crash:
        mistake = crash.args[0]
    except (Exception, SystemExit) as error:  # the judge cannot even look at an answer of this kind
        mistake = Mistake("", "an answer of the form that the exercise asks for", describe_crash(error))
    if not mistake:
        return Verdict(exercise, SOLVED, None, answer)
    if _name_from_above(mistake, exercise):  # the answer itself may be right
        return Verdict(exercise, UNDEFINED, mistake, answer)
    return Verdict(exercise, WRONG, mistake, answer)


def points_for(exercise: Exercise, answer: Any, seed: object) -> tuple[float, Verdict]:
    """Half for the inputs that the learner has seen, and half for those of `seed`. Only the first verdict is told."""
    seen = judge(exercise, answer)
    unseen = judge(exercise, answer, seed).credit if seen.passed else seen.credit
    return round(exercise.points * (seen.credit + unseen) / 2, 4), seen
