"""Judging answers that are rules, by running irlab's compiler with them on programs from the smallest up."""

import contextlib
import io
import re
from collections.abc import Callable, Iterable
from dataclasses import replace
from random import Random
from typing import Any

from irlab import passes
from irlab.analysis import hunt
from irlab.analysis.judge import Finding
from irlab.course.compiler_judges import awkward_inputs, change_on, first_difference
from irlab.course.drawings.rules import RuleFailure
from irlab.course.exercise import Judge, Mistake
from irlab.course.judges import Crashed, printed_aside, shown
from irlab.course.tracebacks import last_line_run
from irlab.ir import Module, Op
from irlab.rules import Result, Rule, RuleDefinition, Step
from irlab.rules.rule import RuleMistake
from irlab.rules.trace import APPLIED, CRASHED, PASSED, REJECTED

HUNTED_PROGRAMS = 250
EITHER = None  # in the place of "must it fold?": it need not, but a fold that keeps the result is right too

Programs = Callable[[Random], Iterable[tuple[str, bool | None]]]


class _Trial:
    """The learner's rule on one program, after a pipeline that is "" for a verifier."""

    def __init__(self, answer: RuleDefinition, text: str, pipeline: str, expected: str) -> None:
        self.answer, self.text, self.pipeline, self.expected = answer, text, pipeline, expected
        self.program: Module = passes.parse(text, verify=False)
        self.printed = io.StringIO()
        self.step: Step | None = None
        try:
            with contextlib.redirect_stdout(self.printed):
                self.result = self._run()
        except RuleMistake as error:
            raise Crashed(self.mistake(f"{error}{self.own_line()}", f"Your rule cannot be used: {error}.")) from None
        own_steps = [step for step in self.result.steps if step.rule == "your_rule"]
        acted = [step for step in own_steps if step.outcome in (APPLIED, CRASHED)]
        if acted:
            self.step = acted[-1]
        elif own_steps:
            self.step = max(own_steps, key=lambda step: step.location.line)

    def _run(self) -> Result:
        def your_rule(op: Op) -> Rule:  # a name that no rule of irlab's has, so that its steps stand out
            return self.answer(op)

        return passes.run(self.program, self.pipeline, rules=[replace(self.answer, function=your_rule)])

    def own_line(self) -> str:
        return _own_line(self.answer, self._run)

    def mistake(self, actual: str, what: str) -> Mistake:
        got = actual + printed_aside(self.printed.getvalue())
        return Mistake(self.text, self.expected, got, case=RuleFailure(self.program, self.step, what))

    def crash(self) -> Mistake | None:
        """An exception of Python's own may be a missing guard, but is as often a slip of the pen."""
        crash = self.result.crash
        if not crash:
            return None
        guards = ", ".join(guard.name for guard in crash.guards) or "none"
        before = f"The guards that were yielded before it: {guards}"
        slip = re.search(r"\((\w+Error: .*?)(, in \S+ on line \d+)?\)$", crash.effect, re.DOTALL)
        if slip:
            actual = f"{slip[1]}{self.own_line()}\nIs that a typo, or is a guard missing?\n{before}"
            return self.mistake(actual, f"Your rule raises {slip[1]}.")
        actual = f"a CompilerCrash: {crash.effect}{self.own_line()}\n{before}"
        return self.mistake(actual, f"The compiler crashes: {crash.effect}.")

    def wrong_result(self, inputs: Callable[[int], list[Any]]) -> Mistake | None:
        changed = change_on(self.program, self.result.module, inputs)
        if not changed:
            return None
        difference = first_difference(self.program, self.result.module, inputs)
        failure = RuleFailure(self.program, self.step, "Your fold changes what the program computes.", difference)
        return replace(changed, actual=changed.actual + printed_aside(self.printed.getvalue()), case=failure)


def _own_line(rule: RuleDefinition, action: Callable[[], object]) -> str:
    code = getattr(rule.function, "__code__", None)
    if not code:
        return ""
    with contextlib.redirect_stdout(io.StringIO()):
        return last_line_run(code, action)


def _rule(answer: Any, kind: str) -> RuleDefinition:
    expected = f"a rule, which is a function with @{kind}(...) above it"
    if not isinstance(answer, RuleDefinition) or answer.kind != kind:
        raise Crashed(Mistake("", expected, shown(answer)))
    return answer


def _smallest_first(programs: Programs, random: Random) -> list[tuple[str, bool | None]]:
    return sorted(dict(programs(random)).items(), key=lambda program: len(program[0]))


def _fold_mistake(rule: RuleDefinition, text: str, must_fold: bool | None, random: Random) -> Mistake | None:
    expected = {True: "a fold", False: "no fold", EITHER: "no fold, or one that keeps the result"}[must_fold]
    trial = _Trial(rule, text, "canonicalize", expected)
    if mistake := trial.crash():
        return mistake
    step = trial.step
    if step and step.outcome == APPLIED:
        if mistake := trial.wrong_result(awkward_inputs(trial.program, random)):
            return mistake
        if must_fold is False:
            return trial.mistake(step.conclusion, "Your rule folds this op, but nothing shows that to be safe.")
    elif must_fold:
        actual = step.conclusion + trial.own_line() if step else "it was not tried"
        return trial.mistake(actual, "This op can be folded, but your rule leaves it.")
    return None


def _hunted_mistake(rule: RuleDefinition, random: Random) -> Mistake | None:
    seed = random.randrange(2**32)

    def search() -> Finding | None:
        return hunt(rule, programs=HUNTED_PROGRAMS, seed=seed).finding

    try:
        with contextlib.redirect_stdout(io.StringIO()):
            found = search()
    except RuleMistake as error:
        return Mistake("", "a rule that works on any program", f"{error}{_own_line(rule, search)}")
    if not found:
        return None
    trial = _Trial(rule, found.program.rstrip(), found.case.pass_name, found.expected or "no crash")
    mistake = trial.crash()
    if not mistake and found.case.inputs:
        mistake = trial.wrong_result(found.case.inputs)
    return mistake or trial.mistake(found.actual or found.cause, f"The hunter finds a fault: {found.cause}.")


def folds(programs: Programs, *, hunted: bool = False) -> Judge:
    """The answer is a fold. Each program comes with whether it must fold. With `hunted`, the hunter has a go too."""

    def judge(answer: Any, random: Random) -> Mistake | None:
        rule = _rule(answer, "fold")
        for text, must_fold in _smallest_first(programs, random):
            if mistake := _fold_mistake(rule, text, must_fold, random):
                return mistake
        return _hunted_mistake(rule, random) if hunted else None

    return judge


def _verifier_mistake(rule: RuleDefinition, text: str, is_valid: bool) -> Mistake | None:
    trial = _Trial(rule, text, "", PASSED if is_valid else REJECTED)
    step = trial.step
    if not step:
        return trial.mistake("no guard was yielded", "Your verifier yields no guard for this op.")
    if step.outcome == trial.expected:
        return None
    if step.outcome == CRASHED:
        return trial.crash()
    if is_valid:
        return trial.mistake(step.conclusion + trial.own_line(), "This op is valid, but your verifier rejects it.")
    actual = step.conclusion
    if step.stopped_by:
        actual = f"passed: the guard '{step.stopped_by.name}' failed, but has no error=, so it only ended the checks"
    return trial.mistake(actual, "This op is not valid, but your verifier lets it pass.")


def verifies(programs: Programs) -> Judge:
    """The answer is a verifier. Each program comes with whether it must accept it."""

    def judge(answer: Any, random: Random) -> Mistake | None:
        rule = _rule(answer, "verifier")
        for text, is_valid in _smallest_first(programs, random):
            if mistake := _verifier_mistake(rule, text, bool(is_valid)):
                return mistake
        return None

    return judge
