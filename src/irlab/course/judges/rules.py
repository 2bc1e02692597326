"""Judging answers that are rules, by compiling programs with them, from the smallest up."""

import contextlib
import io
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from random import Random

from irlab import passes
from irlab.course.drawings.rules import RuleFailure
from irlab.course.exercise import Judge, Mistake
from irlab.course.judges.calling import Crashed, own_line, printed_aside, shown
from irlab.course.judges.compiler import Inputs, awkward_inputs, change_on, first_difference
from irlab.hunter import hunt
from irlab.ir import Module
from irlab.rules import Result, RuleDefinition, Step
from irlab.rules.rule import RuleMistake
from irlab.rules.trace import APPLIED, CRASHED, PASSED, REJECTED

HUNTED_PROGRAMS = 250
# In the place of "must it fold?": it need not, but a fold that keeps the result is right too.
EITHER = None
_EXPECTED_OF_A_FOLD = {
    True: "a fold",
    False: "no fold",
    EITHER: "no fold, or one that keeps the result",
}

Programs = Callable[[Random], Iterable[tuple[str, bool | None]]]


class _YourRule(RuleDefinition):
    """The learner's rule, under a name that none of irlab's has, so that its steps stand out."""

    @cached_property
    def name(self) -> str:
        return f"{self.function.__name__}()"


@dataclass(frozen=True)
class _Trial:
    """How the learner's rule did on one program."""

    text: str
    program: Module
    expected: str
    result: Result
    step: Step | None  # the rule's own
    printed: str

    def mistake(self, actual: str, what: str) -> Mistake:
        failure = RuleFailure(self.program, self.step, what)
        return Mistake(self.text, self.expected, actual + printed_aside(self.printed), case=failure)

    def crash(self) -> Mistake | None:
        """The crash that the rule caused, if it caused one."""
        crash = self.result.crash
        if not crash:
            return None
        guards = ", ".join(guard.name for guard in crash.guards) or "none"
        before = f"The guards that were yielded before it: {guards}"
        # An exception of Python's own may be a missing guard, but is as often a typo.
        raised = re.search(r"(?s)no guard had checked \((.*)\)$", crash.effect)
        if raised:
            actual = f"{raised[1]}\nIs that a typo, or is a guard missing?\n{before}"
            return self.mistake(actual, f"Your rule raises {raised[1]}")
        actual = f"a CompilerCrash: {crash.effect}{own_line(crash)}\n{before}"
        return self.mistake(actual, f"The compiler crashes: {crash.effect}.")

    def wrong_result(self, inputs: Inputs) -> Mistake | None:
        changed = change_on(self.program, self.result.module, inputs)
        if not changed:
            return None
        difference = first_difference(self.program, self.result.module, inputs)
        what = "Your fold changes what the program computes."
        failure = RuleFailure(self.program, self.step, what, difference)
        return replace(changed, actual=changed.actual + printed_aside(self.printed), case=failure)


def _telling_step(steps: list[Step]) -> Step | None:
    """The step at which the rule did something, or else the last in the text."""
    acted = [step for step in steps if step.outcome in (APPLIED, CRASHED)]
    if acted:
        return acted[-1]
    return max(steps, key=lambda step: step.location.line, default=None)


def _try(rule: RuleDefinition, text: str, pipeline: str, expected: str) -> _Trial:
    """Compile one program with the rule. For a verifier the pipeline is empty."""
    program = passes.parse(text, verify=False)
    try:
        with contextlib.redirect_stdout(io.StringIO()) as printed:
            result = passes.run(program, pipeline, rules=[rule])
    except RuleMistake as error:
        # It names the learner's line. The program is not to blame, and so is not drawn.
        raise Crashed(Mistake(text, expected, str(error))) from None
    step = _telling_step([step for step in result.steps if step.rule == rule.name])
    return _Trial(text, program, expected, result, step, printed.getvalue())


def _rule(answer: object, kind: str) -> RuleDefinition:
    if not isinstance(answer, RuleDefinition) or answer.kind != kind:
        expected = f"a rule, which is a function with @{kind}(...) above it"
        raise Crashed(Mistake("", expected, shown(answer)))
    return _YourRule(answer.kind, answer.op_names, answer.function)


def _smallest_first(programs: Programs, random: Random) -> list[tuple[str, bool | None]]:
    """Each program once, with what the rule has to do with it."""
    outcomes = dict(programs(random))
    texts = sorted(outcomes, key=lambda text: (len(text), text))
    return [(text, outcomes[text]) for text in texts]


def _fold_mistake(
    rule: RuleDefinition, text: str, must_fold: bool | None, random: Random
) -> Mistake | None:
    trial = _try(rule, text, "canonicalize", _EXPECTED_OF_A_FOLD[must_fold])
    if mistake := trial.crash():
        return mistake
    step = trial.step
    if step and step.outcome == APPLIED:
        if mistake := trial.wrong_result(awkward_inputs(trial.program, random)):
            return mistake
        if must_fold is False:
            what = "Your rule folds this op, but nothing shows that to be safe."
            return trial.mistake(step.conclusion, what)
    elif must_fold:
        actual = step.conclusion if step else "it was not tried"
        return trial.mistake(actual, "This op can be folded, but your rule leaves it.")
    return None


def _hunted_mistake(rule: RuleDefinition, random: Random) -> Mistake | None:
    try:
        with contextlib.redirect_stdout(io.StringIO()):
            found = hunt(rule, programs=HUNTED_PROGRAMS, seed=random.randrange(2**32)).finding
    except RuleMistake as error:
        return Mistake("", "a rule that works on any program", str(error))
    if not found:
        return None
    trial = _try(rule, found.program.rstrip(), found.case.pass_name, found.expected or "no crash")
    mistake = trial.crash()
    if not mistake and found.case.inputs:
        mistake = trial.wrong_result(found.case.inputs)
    if mistake:
        return mistake
    return trial.mistake(found.actual or found.cause, f"The hunter finds a fault: {found.cause}.")


def folds(programs: Programs, *, hunted: bool = False) -> Judge:
    """The answer is a fold.

    Each program comes with whether it must fold. With `hunted`, the hunter has a go too.
    """

    def judge(answer: object, random: Random) -> Mistake | None:
        rule = _rule(answer, "fold")
        for text, must_fold in _smallest_first(programs, random):
            if mistake := _fold_mistake(rule, text, must_fold, random):
                return mistake
        return _hunted_mistake(rule, random) if hunted else None

    return judge


def _verifier_mistake(rule: RuleDefinition, text: str, is_valid: bool) -> Mistake | None:
    trial = _try(rule, text, "", PASSED if is_valid else REJECTED)
    step = trial.step
    if not step:
        return trial.mistake("no guard was yielded", "Your verifier yields no guard for this op.")
    if step.outcome == trial.expected:
        return None
    if step.outcome == CRASHED:
        return trial.crash()
    if is_valid:
        return trial.mistake(step.conclusion, "This op is valid, but your verifier rejects it.")
    actual = step.conclusion
    if step.stopped_by:
        guard = f"the guard '{step.stopped_by.name}'"
        actual = f"passed: {guard} failed, but has no error=, so it only ended the checks"
    return trial.mistake(actual, "This op is not valid, but your verifier lets it pass.")


def verifies(programs: Programs) -> Judge:
    """The answer is a verifier. Each program comes with whether it must accept it."""

    def judge(answer: object, random: Random) -> Mistake | None:
        rule = _rule(answer, "verifier")
        for text, is_valid in _smallest_first(programs, random):
            if mistake := _verifier_mistake(rule, text, bool(is_valid)):
                return mistake
        return None

    return judge
