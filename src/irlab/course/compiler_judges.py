"""Judging answers that are IR, by running irlab's compiler on them.

Also the programs that rules are tried on.
"""

import contextlib
import textwrap
from collections.abc import Callable
from random import Random
from typing import Any

import numpy as np

from irlab import passes
from irlab.course.drawings.rules import Difference
from irlab.course.exercise import Judge, Mistake
from irlab.course.judges import Crashed, shown
from irlab.dialects.tosa.dtypes import dtype_of
from irlab.hunter.evaluator import run_function
from irlab.hunter.judge import INPUT_SETS, Case, changed_result
from irlab.ir import DYNAMIC, IRError, Module, Op
from irlab.ir.arrays import Array, Undefined, are_identical

AWKWARD_INTEGERS = [-3, 0, 1, 2, 127]
AWKWARD_FLOATS = [-3, -0.0, 0.5, np.inf, np.nan]

Inputs = Callable[[int], list[Array]]  # the n-th set of a function's arguments


def constant(name: str, value: object, type: str) -> str:
    """A value that is text is the whole attribute, such as `dense_resource<w>`."""
    attribute = value if isinstance(value, str) else f"dense<{value}>"
    return f'%{name} = "tosa.const"() <{{values = {attribute} : {type}}}> : () -> {type}'


def function(parameters: str, result: str, *lines: str) -> str:
    """It returns %y."""
    return "\n".join(
        [f"func.func @f({parameters}) -> {result} {{", *(f"  {line}" for line in lines), f"  return %y : {result}", "}"]
    )


def on_splats(op: str, a: object, b: object, type: str, result: str, type_of_b: str = "") -> str:
    """An op on two constants. An operand that is None is an argument instead."""
    type_of_b = type_of_b or type
    parameters, lines = [], []
    for name, value, its_type in ("a", a, type), ("b", b, type_of_b):
        if value is None:
            parameters.append(f"%{name}: {its_type}")
        else:
            lines.append(constant(name, value, its_type))
    lines.append(f"%y = {op} %a, %b : ({type}, {type_of_b}) -> {result}")
    return function(", ".join(parameters), result, *lines)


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


def awkward_inputs(program: Module, random: Random) -> Inputs:
    """Arguments for the program's function.

    Over the sets, each element takes each awkward number.
    """
    columns = []
    for parameter in first_function(program).regions[0].entry.arguments:
        type: Any = parameter.type
        shape = [3 if size == DYNAMIC else size for size in type.dims or ()]
        dtype = dtype_of(type.element_type)
        choices = AWKWARD_INTEGERS if dtype.kind in "biu" else AWKWARD_FLOATS
        numbers = np.array(random.sample(choices, len(choices)))
        columns.append([np.resize(np.roll(numbers, turn), shape).astype(dtype) for turn in range(INPUT_SETS)])
    return lambda turn: [arrays[turn] for arrays in columns]


def change_on(before: Module, after: Module, inputs: Inputs) -> Mistake | None:
    """How `after` computes something else."""
    found = changed_result(Case(before, "canonicalize", inputs), after)
    if not found:
        return None
    return Mistake(f"{found.program}{found.cause}", found.expected, found.actual)


def first_difference(before: Module, after: Module, inputs: Inputs) -> Difference | None:
    """The numbers behind `change_on`, for drawing."""
    old, new = first_function(before), first_function(after)
    parameters = old.regions[0].entry.arguments
    for turn in range(INPUT_SETS):
        arguments = inputs(turn)
        used = {str(each): array for each, array in zip(parameters, arguments, strict=True) if each.users}
        with contextlib.suppress(Undefined):
            for expected, actual in zip(run_function(old, arguments), run_function(new, arguments), strict=True):
                if not are_identical(expected, actual):
                    return Difference(used, expected, actual)
    return None


def crashes_without(guards: set[str], other_than: tuple[str, ...]) -> Judge:
    """The answer is valid IR that crashes the canonicalizer once these guards are off."""

    def judge(answer: Any, _: Random) -> Mistake | None:
        result = passes.canonicalize(parsed(answer), without=guards)
        if not result.crash:
            actual = "a fold with no crash" if result.applied else "no crash, since no op was folded"
            return Mistake("", "a crash of LLVM 22", actual)
        if result.crash.op in other_than:
            return Mistake("", f"a crash in another op than {', '.join(other_than)}", f"one in {result.crash.op}")
        return None

    return judge
