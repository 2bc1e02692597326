"""Judging answers that are IR, by running irlab's compiler on them."""

import textwrap
from collections.abc import Callable
from random import Random

import numpy as np

from irlab import passes
from irlab.course.drawings.rules import Difference
from irlab.course.exercise import Judge, Mistake
from irlab.course.judges.calling import Crashed, shown
from irlab.dialects.tosa.dtypes import dtype_of
from irlab.hunter.evaluator import run_function
from irlab.hunter.judge import INPUT_SETS, Case, changed_result
from irlab.ir import DYNAMIC, IRError, Module, Op, Value
from irlab.ir.arrays import Array, Undefined, are_identical

AWKWARD_INTEGERS = [-3, 0, 1, 2, 127]
AWKWARD_FLOATS = [-3, -0.0, 0.5, np.inf, np.nan]
DYNAMIC_SIZE = 3  # of an argument, along a dimension that its type leaves open

Inputs = Callable[[int], list[Array]]  # the n-th set of a function's arguments


def first_function(module: Module) -> Op:
    """The module's first op, which has to be a function with a body."""
    first = next(module.op.children(), None)
    if not first or first.name != "func.func" or not first.regions[0].blocks:
        raise Crashed(Mistake("", "one func.func with a body", "none"))
    return first


def parsed(answer: object) -> Module:
    if not isinstance(answer, str):
        raise Crashed(Mistake("", 'MLIR text, between """ and """', shown(answer)))
    try:
        return passes.parse(textwrap.dedent(answer))
    except IRError as error:
        raise Crashed(Mistake("", "valid IR", str(error))) from None


def _awkward_arrays(parameter: Value, random: Random) -> list[Array]:
    """One parameter's array in each set of inputs."""
    shape = [DYNAMIC_SIZE if size == DYNAMIC else size for size in parameter.type.dims or ()]
    dtype = dtype_of(parameter.type.element_type)
    choices = AWKWARD_INTEGERS if dtype.kind in "biu" else AWKWARD_FLOATS
    numbers = np.array(random.sample(choices, len(choices)))
    rotations = [np.roll(numbers, shift) for shift in range(INPUT_SETS)]
    return [np.resize(rotation, shape).astype(dtype) for rotation in rotations]


def awkward_inputs(program: Module, random: Random) -> Inputs:
    """Sets of arguments for the program's function.

    Over the sets, each element takes each awkward number.
    """
    parameters = first_function(program).regions[0].entry.arguments
    by_parameter = [_awkward_arrays(parameter, random) for parameter in parameters]
    return lambda input_set: [arrays[input_set] for arrays in by_parameter]


def change_on(before: Module, after: Module, inputs: Inputs) -> Mistake | None:
    """How `after` computes something other than `before`, or None if the two agree."""
    found = changed_result(Case(before, "canonicalize", inputs), after)
    if not found:
        return None
    return Mistake(f"{found.program}{found.cause}", found.expected, found.actual)


def first_difference(before: Module, after: Module, inputs: Inputs) -> Difference | None:
    """The numbers behind `change_on`, for drawing."""
    old = first_function(before)
    new = first_function(after)
    parameters = old.regions[0].entry.arguments
    for input_set in range(INPUT_SETS):
        arguments = inputs(input_set)
        try:
            old_results = run_function(old, arguments)
            new_results = run_function(new, arguments)
        except Undefined:
            continue
        passed = zip(parameters, arguments, strict=True)
        used = {str(parameter): array for parameter, array in passed if parameter.users}
        for expected, actual in zip(old_results, new_results, strict=True):
            if not are_identical(expected, actual):
                return Difference(used, expected, actual)
    return None


def crashes_without(guards: set[str], other_than: tuple[str, ...]) -> Judge:
    """The answer is valid IR that crashes the canonicalizer once these guards are off."""

    def judge(answer: object, _: Random) -> Mistake | None:
        result = passes.canonicalize(parsed(answer), without=guards)
        if not result.crash:
            if result.applied:
                return Mistake("", "a crash of LLVM 22", "a fold with no crash")
            return Mistake("", "a crash of LLVM 22", "no crash, since no op was folded")
        if result.crash.op in other_than:
            expected = f"a crash in another op than {', '.join(other_than)}"
            return Mistake("", expected, f"one in {result.crash.op}")
        return None

    return judge
