"""Judging answers that are rules or IR, by running irlab's compiler on them."""

import re
import textwrap
from collections.abc import Callable, Iterable
from dataclasses import replace
from random import Random
from typing import Any

import numpy as np

from irlab import passes
from irlab.analysis import hunt
from irlab.analysis.judge import Case, changed_result
from irlab.course.exercise import Judge, Mistake
from irlab.course.judges import Crashed, shown
from irlab.dialects.tosa.arrays import Array, dtype_of
from irlab.ir import DYNAMIC, IRError, Module, Op
from irlab.rules import Rule, RuleDefinition, Step

HUNTED_PROGRAMS = 250

Programs = Callable[[Random], Iterable[tuple[str, bool]]]


def constant(name: str, value: object, type: str) -> str:
    """A value that is text is the whole attribute, such as `dense_resource<w>`."""
    attribute = value if isinstance(value, str) else f"dense<{value}>"
    return f'%{name} = "tosa.const"() <{{values = {attribute} : {type}}}> : () -> {type}'


def function(parameters: str, result: str, *lines: str) -> str:
    """It returns %y."""
    return "\n".join(
        [f"func.func @f({parameters}) -> {result} {{", *(f"  {line}" for line in lines), f"  return %y : {result}", "}"]
    )


def on_splats(op: str, a: object, b: object, type: str, result: str) -> str:
    return function(
        "", result, constant("a", a, type), constant("b", b, type), f"%y = {op} %a, %b : ({type}, {type}) -> {result}"
    )


def first_function(module: Module) -> Op:
    found = next((op for op in module.op.children() if op.name == "func.func" and op.regions[0].blocks), None)
    if not found or found is not next(module.op.children()):
        raise Crashed(Mistake("", "one func.func with a body", "none"))
    return found


def parsed(answer: Any) -> Module:
    if not isinstance(answer, str):
        raise Crashed(Mistake("", 'MLIR text, between """ and """', shown(answer)))
    try:
        return passes.parse(textwrap.dedent(answer))
    except IRError as error:
        raise Crashed(Mistake("", "valid IR", str(error))) from None


def change_made(before: Module, after: Module, random: Random) -> Mistake | None:
    """How `after` computes something else, on awkward numbers."""
    parameters = first_function(before).regions[0].entry.arguments

    def array_for(type: Any) -> Array:
        shape, dtype = [3 if size == DYNAMIC else size for size in type.dims or ()], dtype_of(type.element_type)
        numbers = [-3, 0, 1, 2, 127] if dtype.kind in "biu" else [-3, -0.0, 0.5, np.inf, np.nan]
        return np.array(np.resize(random.sample(numbers, len(numbers)), shape)).astype(dtype).reshape(shape)

    found = changed_result(Case(before, "canonicalize", lambda _: [array_for(each.type) for each in parameters]), after)
    return Mistake(f"{found.program}{found.cause}", found.expected, found.actual) if found else None


def _rule(answer: Any, decorator: str) -> RuleDefinition:
    if not isinstance(answer, RuleDefinition):
        raise Crashed(Mistake("", f"a rule, which is a function with @{decorator}(...) above it", shown(answer)))

    def your_rule(op: Op) -> Rule:  # under a name that none of irlab's has, so that its steps can be told apart
        return answer(op)

    return replace(answer, function=your_rule)


def _crash_in_words(crash: Step) -> str:
    """An exception of Python's own may be a missing guard, but is as often a slip of the pen."""
    slip = re.search(r"\((\w+Error: .*)\)", crash.effect)
    guards = ", ".join(guard.name for guard in crash.guards) or "none"
    what = f"{slip[1]}. Is that a typo, or is a guard missing?" if slip else f"a CompilerCrash: {crash.effect}"
    return f"{what}\nThe guards that were yielded before it: {guards}"


def folds(programs: Programs, *, hunted: bool = False) -> Judge:
    """The answer is a fold. Each program comes with whether it must fire. With `hunted`, the hunter has a go too."""

    def judge(answer: Any, random: Random) -> Mistake | None:
        rule = _rule(answer, "fold")
        for text, must_fire in sorted(programs(random), key=lambda program: len(program[0])):
            result, expected = passes.canonicalize(text, rules=[rule]), "a fold" if must_fire else "no fold"
            if result.crash:
                return Mistake(text, expected, _crash_in_words(result.crash))
            if mistake := change_made(passes.parse(text), result.module, random):
                return mistake
            if (rule.name in result.applied) != must_fire:
                stop = next((step.conclusion for step in result.steps if step.rule == rule.name), "it was not tried")
                return Mistake(text, expected, stop)
        found = hunt(answer, programs=HUNTED_PROGRAMS, seed=random.randrange(2**32)).finding if hunted else None
        if not found:
            return None
        return Mistake(found.program.rstrip(), found.expected or "no crash", found.actual or found.cause)

    return judge


def _verdict_in_words(step: Step) -> str:
    if step.outcome == "passed" and step.stopped_by:
        return f"passed: the guard '{step.stopped_by.name}' failed, but has no error=, so it only ended the checks"
    return _crash_in_words(step) if step.outcome == "crashed" else step.conclusion


def verifies(programs: Programs) -> Judge:
    """The answer is a verifier. Each program comes with whether it must accept it."""

    def judge(answer: Any, random: Random) -> Mistake | None:
        rule = _rule(answer, "verifier")
        for text, is_valid in sorted(programs(random), key=lambda program: len(program[0])):
            steps = [step for step in passes.verify(text, rules=[rule]).steps if step.rule == rule.name]
            expected = "passed" if is_valid else "rejected"
            if not steps or steps[0].outcome != expected:
                return Mistake(text, expected, _verdict_in_words(steps[0]) if steps else "no guard was yielded")
        return None

    return judge


def crashes_without(guard: str, other_than: tuple[str, ...]) -> Judge:
    """The answer is valid IR that crashes the canonicalizer once this guard is off."""

    def judge(answer: Any, _: Random) -> Mistake | None:
        result, expected = passes.canonicalize(parsed(answer), without=guard), "a crash of LLVM 22"
        if not result.crash:
            return Mistake(
                "", expected, "a fold with no crash" if result.applied else "no crash, since no op was folded"
            )
        if result.crash.op in other_than:
            return Mistake("", f"a crash in another op than {', '.join(other_than)}", f"one in {result.crash.op}")
        return None

    return judge
