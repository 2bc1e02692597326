"""Judging an answer, and how the verdict looks in a notebook."""

import html
import re
from dataclasses import dataclass
from random import Random

from irlab.course.blanks import is_blank, is_defined_above
from irlab.course.exercise import Exercise, Mistake, Unanswered
from irlab.course.judges.calling import Crashed, describe_crash
from irlab.course.tally import SOLVED, UNANSWERED, UNDEFINED, WRONG, tally

LOOK_UP = object()  # stands for an answer that was not passed, or is not defined

GREEN = "#2da44e"
ORANGE = "#e16f24"
GREY = "#888"


def solution_command(id: str) -> str:
    """What to type for a solution. It has its own import, since a lesson need not have one."""
    return f'from irlab.course import solution; solution("{id}")'


def as_markup(text: str) -> str:
    """Text as HTML, in which only `backticks` have a meaning: they mark code."""
    return re.sub("`([^`]+)`", r"<code>\1</code>", html.escape(text))


def _folded(label: str, body: str) -> str:
    return f'<details><summary style="cursor: pointer">{label}</summary>{body}</details>'


def box(body: str, colour: str = GREY) -> str:
    style = f"border-left: 4px solid {colour}; padding: 4px 10px; line-height: 1.5"
    return f'<div style="{style}">{body}</div>'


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
    answer: object = None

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
            advice = "Please run the cells above, then this one."
            return f"○ `{missed}` comes from a cell that has not run yet. {advice}"
        if self.state == UNDEFINED:
            advice = "Please run the cells above; if one shows an error, mend that first."
            return f"○ There is no `{name}` yet. {advice}"
        if self.mistake and self.mistake.given:
            return "✗ Not yet. Here is the smallest case that goes wrong:"
        return "✗ Not yet."

    @property
    def details(self) -> list[tuple[str, str]]:
        """The parts of the mistake that have something to say, each after its label."""
        mistake = self.mistake
        if not mistake:
            return []
        rows = [("for", mistake.given), ("expected", mistake.expected), ("got", mistake.actual)]
        return [(label, text) for label, text in rows if text]

    def __repr__(self) -> str:
        # The grader knows a saved verdict by how this begins.
        lines = [f"{self.exercise.id}: {self.headline}"]
        lines += [f"  {label:<9}{text}" for label, text in self.details]
        return "\n".join(lines)

    def _repr_html_(self) -> str:
        if self.passed:
            solved, total = tally(self.exercise.lesson)
            standing = f"{solved} of {total} in this lesson."
            explanation = as_markup(self.exercise.explanation)
            return box(f"<b>{self.headline}</b> {standing} {explanation}", GREEN)
        headline = f"<b>{as_markup(self.headline)}</b>"
        colour = ORANGE if self.state == WRONG else GREY
        return box(headline + self._details_table() + _nested_hints(self.exercise), colour)

    def _details_table(self) -> str:
        if not self.mistake or not self.details:
            return ""
        left = 'style="text-align: left; vertical-align: top"'
        rows = ""
        for label, text in self.details:
            cell = f'<pre style="word-break: normal">{html.escape(text)}</pre>'
            if label == "expected" and self.mistake.gives_it_away:
                cell = _folded("Show it", cell)
            rows += f"<tr><th {left}>{label}</th><td {left}>{cell}</td></tr>"
        return f'<table style="margin-left: 0">{rows}</table>'

    def picture(self) -> object:
        """The learner's own answer, drawn.

        None if the exercise has no picture, or the answer cannot be drawn.
        """
        if not self.exercise.draw or self.state not in (SOLVED, WRONG):
            return None
        try:
            return self.exercise.draw(self.answer, self.mistake)
        except (Exception, SystemExit):  # the check has already said what is wrong with the answer
            return None

    def _ipython_display_(self) -> None:
        from IPython.display import display

        parts: list[object] = [Message(repr(self), self._repr_html_())]
        if picture := self.picture():
            parts.append(picture)
        display(*parts)  # type: ignore[no-untyped-call]


def _nested_hints(exercise: Exercise) -> str:
    """Folded hints, each of which holds the next. The last holds the way to the solution."""
    inner = as_markup(f"Still stuck? Run `{solution_command(exercise.id)}` in a new cell.")
    numbered = list(enumerate(exercise.hints, 1))
    for number, text in reversed(numbered):
        inner = _folded(f"Hint {number}", f"<div>{as_markup(text)}</div>{inner}")
    return inner


def _name_from_above(mistake: Mistake, exercise: Exercise) -> str | None:
    """The name that the answer missed, if a cell above would have defined it."""
    missed = re.match(r"NameError: name '(\w+)' is not defined", mistake.actual)
    if missed and is_defined_above(missed[1], exercise):
        return missed[1]
    return None


def judge(exercise: Exercise, answer: object, seed: object = 0) -> Verdict:
    if answer is LOOK_UP:
        return Verdict(exercise, UNDEFINED)
    try:
        if is_blank(answer, exercise):
            return Verdict(exercise, UNANSWERED)
        mistake = exercise.judge(answer, Random(f"{exercise.id} {seed}"))
    except Unanswered:
        return Verdict(exercise, UNANSWERED)
    except Crashed as crash:
        mistake = crash.mistake
    except (Exception, SystemExit) as error:  # the judge cannot even look at such an answer
        expected = "an answer of the form that the exercise asks for"
        mistake = Mistake("", expected, describe_crash(error))
    if not mistake:
        return Verdict(exercise, SOLVED, None, answer)
    if _name_from_above(mistake, exercise):  # the answer itself may be right
        return Verdict(exercise, UNDEFINED, mistake, answer)
    return Verdict(exercise, WRONG, mistake, answer)


def points_for(exercise: Exercise, answer: object, seed: object) -> tuple[float, Verdict]:
    """An answer's points, and its verdict on the inputs that the learner has seen.

    Half of the points are for those inputs, and half for the unseen ones of `seed`.
    """
    seen = judge(exercise, answer)
    unseen = judge(exercise, answer, seed) if seen.passed else seen
    points = exercise.points * (seen.credit + unseen.credit) / 2
    return round(points, 4), seen
