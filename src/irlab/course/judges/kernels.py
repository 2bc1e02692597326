"""Judging a kernel that transposes a 32 x 32 tile through shared memory."""

import re
from random import Random

import numpy as np

from irlab.course.drawings.kernels import BadLines, WrongElement
from irlab.course.exercise import Mistake
from irlab.course.judges.barriers import Race, missing_barrier
from irlab.course.judges.compiler import parsed
from irlab.ir import IRError, Module
from irlab.ir.arrays import Array
from irlab.profiler import Profile, profile
from irlab.simulator import LaunchError

SIZE = 32
KEPT = "%in[%row, %tx]", "%out[%row, %tx]"
LEAST_WAVEFRONTS = 2 * SIZE  # each row goes into shared memory, and comes out


def _wrong_element(data: Array, result: Profile) -> Mistake | None:
    out = np.ma.filled(result.outputs["out"], -1)
    wrong = np.argwhere(out != data.T).tolist()
    if not wrong:
        return None
    # The input's values all differ, so each tells where it came from.
    index_of = {value: index for index, value in enumerate(data.ravel().tolist())}
    indices = [index_of.get(value, -1) for value in out.ravel().tolist()]
    sources = np.array(indices).reshape(SIZE, SIZE)

    row, column = wrong[0]
    actual = "no element of %in"
    if sources[row, column] >= 0:
        source_row, source_column = divmod(sources[row, column], SIZE)
        actual = f"%in[{source_row}, {source_column}]"
    case = WrongElement(row, column, sources)
    return Mistake(f"%out[{row}, {column}]", f"%in[{column}, {row}]", actual, case=case)


def _race_mistake(race: Race) -> Mistake:
    first = race.first.location.line
    second = race.second.location.line
    byte = f"byte {race.byte} of shared memory"
    between = f"after line {first} and before line {second}"
    expected = f"a gpu.barrier that every thread reaches, {between}"
    actual = (
        f"none, which is a race: thread {race.first_thread} on line {first} "
        f"and thread {race.second_thread} on line {second} both use {byte}"
    )
    remarks = {first: f"thread {race.first_thread}", second: f"thread {race.second_thread}"}
    what = f"Two threads meet at {byte}, with no barrier to say which comes first."
    return Mistake("", expected, actual, case=BadLines(what, remarks))


def _run(module: Module, data: Array) -> Profile:
    return profile(module, arguments={"in": data, "out": np.zeros_like(data)}, max_steps=100_000)


def judge_transpose(answer: object, random: Random) -> Mistake | None:
    module = parsed(answer)
    data = np.array(random.sample(range(1, 10_000), SIZE * SIZE)).reshape(SIZE, SIZE)
    try:
        result = _run(module, data)
    except IRError as error:
        return Mistake("", "a kernel that runs", str(error))
    except LaunchError as error:
        return Mistake("", "%in and %out as they were, each a memref<32x32xf32>", str(error))
    if result.diagnostics:
        fault = result.diagnostics[0]
        case = BadLines(fault.message, {fault.location.line: "here"})
        return Mistake("", "accesses that are in bounds", fault.message, case=case)
    if mistake := _wrong_element(data, result):
        return mistake

    accesses = set(re.findall(r"%(?:in|out)\[.*?\]", module.text()))
    if accesses != set(KEPT):
        expected = f"{' and '.join(KEPT)} as they were, and no others"
        return Mistake("", expected, ", ".join(sorted(accesses)))
    if result.ideal < LEAST_WAVEFRONTS:
        return Mistake("", "a transpose through shared memory", result.table())
    if race := missing_barrier(module, result):
        return _race_mistake(race)
    for access in result.accesses:
        if access.wavefronts != access.ideal:
            return Mistake("", "no conflict", result.table(), case=access)
    return None
