"""Running one rule on one op, with some guards turned off."""

import difflib
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

from irlab.ir import Op
from irlab.rules.guards import GUARDS, MISSING_IN_LLVM_22, UnknownGuard
from irlab.rules.mistakes import left_at, raised_at
from irlab.rules.rule import Guard, Rule, RuleDefinition, RuleMistake, is_guard
from irlab.rules.trace import APPLIED, PASSED, REJECTED, STOPPED, CompilerCrash, Step

LLVM_22 = "llvm-22"


@dataclass(frozen=True)
class Mode:
    off: frozenset[str] = frozenset()
    is_release_build: bool = False  # goes on with a bad value, where a build with assertions stops

    @classmethod
    def of(cls, without: str | Iterable[str] = (), like: str | None = None, own_guards: bool = False) -> "Mode":
        """`own_guards`: the user brings rules of their own, so a guard's name need not be in irlab's table."""
        off = frozenset([without] if isinstance(without, str) else without)
        for name in sorted(off - GUARDS.keys()) if not own_guards else ():
            near = difflib.get_close_matches(name, GUARDS, 1)
            hint = f"did you mean '{near[0]}'?" if near else "`irlab opt --list-guards` lists them"
            raise UnknownGuard(f"there is no guard '{name}': {hint}")
        if like not in (None, LLVM_22):
            raise ValueError(f"irlab can be like '{LLVM_22}' only, not {like!r}")
        return cls(off | MISSING_IN_LLVM_22 if like else off, is_release_build=bool(like))


def run_rule(
    rule: RuleDefinition, op: Op, mode: Mode, describe: Callable[[Any], str] = str, running: Rule | None = None
) -> tuple[Step, Any]:
    """The step, and what the rule returned. `describe` words that action, starting with a verb."""
    try:
        return _run(rule, op, mode, describe, running)
    except RuleMistake as mistake:
        place = raised_at(mistake) or left_at(rule, op)
        where = f" ({place})" if place else ""
        mistake.args = (f"the rule {rule.name} is miswritten: {mistake}{where}",)
        raise


def _run(
    rule: RuleDefinition, op: Op, mode: Mode, describe: Callable[[Any], str], running: Rule | None
) -> tuple[Step, Any]:
    step = Step(rule.name, rule.summary, op.name, op.location)
    guards = step.guards
    try:
        running = running or rule(op)
        finished, action = _advance(running, mode.off, guards)
    except Exception as error:
        return as_crash(error).at(step), None

    if rule.kind == "verifier":
        step.outcome, step.effect = (PASSED, "") if finished or not guards[-1].error else (REJECTED, guards[-1].error)
    elif finished:
        step.outcome, step.effect = (
            (STOPPED, "the rule returned nothing") if action is None else (APPLIED, describe(action))
        )
    if not finished and guards[-1].name in MISSING_IN_LLVM_22:
        _follow_llvm_22(step, running, mode, (lambda _: "accepts the op") if rule.kind == "verifier" else describe)
    return step, action


def _advance(running: Rule, off: frozenset[str], guards: list[Guard]) -> tuple[bool, Any]:
    """Run up to a guard that fails and is on, or to the end. Returns whether it ended, and with what."""
    try:
        while True:
            guard = next(running)
            if not is_guard(guard):
                raise RuleMistake(f"a rule must yield Guard(name, condition), not {_shown(guard)}")
            guards.append(guard)
            if not guard.holds:
                if guard.name not in off:
                    return False, None
                guard.ignored = True
    except StopIteration as end:
        return True, end.value


def _shown(yielded: object) -> str:
    if isinstance(yielded, Guard):
        return f"a guard whose name is {yielded.name!r:.60}"
    return f"{yielded!r:.60}"


def _follow_llvm_22(step: Step, running: Rule, mode: Mode, describe: Callable[[Any], str]) -> None:
    """Rules change nothing while they run, so we can let this one go on and see what LLVM 22 would do."""
    later: list[Guard] = []
    try:
        finished, action = _advance(running, mode.off | MISSING_IN_LLVM_22, later)
    except Exception as error:
        step.in_llvm_22 = f"its release build {as_crash(error).release}"
        return
    if finished:
        step.in_llvm_22 = describe(action)
    elif later[-1].error:  # it rejects the op too, and its words are the ones that people search for
        step.guards += later
        step.outcome, step.effect = REJECTED, later[-1].error


def as_crash(error: Exception) -> CompilerCrash:
    if isinstance(error, CompilerCrash):
        return error
    if isinstance(error, RuleMistake):
        raise error
    own_line = raised_at(error)
    place = f", {own_line}" if own_line else ""
    return CompilerCrash(
        f"the rule relied on something that no guard had checked ({type(error).__name__}: {error}{place})",
        "has undefined behaviour here: it may die, or go on with garbage",
    )
