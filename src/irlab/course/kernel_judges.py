"""Judging a kernel that transposes a 32 x 32 tile through shared memory."""

import re
import textwrap
from dataclasses import dataclass
from random import Random
from typing import Any

import numpy as np

from irlab.course.barriers import Race, missing_barrier
from irlab.course.compiler_judges import parsed
from irlab.course.drawings import banks
from irlab.course.drawings.parts import Drawn, Note, Table, marked_if, mistake_note, picture
from irlab.course.exercise import Mistake
from irlab.ir import IRError, Module
from irlab.ir.arrays import Array
from irlab.profiler import AccessCost, Profile, profile
from irlab.simulator.mlir.settings import SettingsError

SIZE = 32
CORNER = 6  # rows and columns that are drawn around a wrong element
KEPT = "%in[%row, %tx]", "%out[%row, %tx]"
LEAST_WAVEFRONTS = 2 * SIZE  # each row goes into shared memory, and comes out


@dataclass(frozen=True)
class WrongElement:
    row: int
    column: int
    sources: Array  # for each element of %out, the number of the element of %in that it holds, or -1


@dataclass(frozen=True)
class BadLines:
    what: str
    remarks: dict[int, str]  # by line number


def _source(number: int) -> str:
    if number < 0:
        return "?"
    return "{},{}".format(*divmod(number, SIZE))


def _wrong_element(data: Array, result: Profile) -> Mistake | None:
    out = np.ma.filled(result.outputs["out"], -1)
    wrong = np.argwhere(out != data.T).tolist()
    if not wrong:
        return None
    numbers = {value: number for number, value in enumerate(data.ravel().tolist())}
    sources = np.array([numbers.get(value, -1) for value in out.ravel().tolist()]).reshape(SIZE, SIZE)
    row, column = wrong[0]
    actual = "no element of %in"
    if sources[row, column] >= 0:
        actual = "%in[{}, {}]".format(*divmod(sources[row, column], SIZE))
    return Mistake(f"%out[{row}, {column}]", f"%in[{column}, {row}]", actual, case=WrongElement(row, column, sources))


def _race_mistake(race: Race) -> Mistake:
    first, second = race.first.location.line, race.second.location.line
    actual = (
        f"none, which is a race: thread {race.first_thread} on line {first} and thread {race.second_thread} "
        f"on line {second} both use byte {race.byte} of shared memory"
    )
    remarks = {first: f"thread {race.first_thread}", second: f"thread {race.second_thread}"}
    what = f"Two threads meet at byte {race.byte} of shared memory, with no barrier to say which comes first."
    expected = f"a gpu.barrier that every thread reaches, after line {first} and before line {second}"
    return Mistake("", expected, actual, case=BadLines(what, remarks))


def _run(module: Module, data: Array) -> Profile:
    return profile(module, arguments={"in": data, "out": np.zeros_like(data)}, max_steps=100_000)


def judge_transpose(answer: Any, random: Random) -> Mistake | None:
    module = parsed(answer)
    data = np.array(random.sample(range(1, 10_000), SIZE * SIZE)).reshape(SIZE, SIZE)
    try:
        result = _run(module, data)
    except IRError as error:
        return Mistake("", "a kernel that runs", str(error))
    except SettingsError as error:
        return Mistake("", "%in and %out as they were, each a memref<32x32xf32>", str(error))
    for fault in result.diagnostics[:1]:
        case = BadLines(fault.message, {fault.location.line: "here"})
        return Mistake("", "accesses that are in bounds", fault.message, case=case)
    if mistake := _wrong_element(data, result):
        return mistake

    accesses = set(re.findall(r"%(?:in|out)\[.*?\]", module.text()))
    if accesses != set(KEPT):
        return Mistake("", f"{' and '.join(KEPT)} as they were, and no others", ", ".join(sorted(accesses)))
    if result.ideal < LEAST_WAVEFRONTS:
        return Mistake("", "a transpose through shared memory", result.table())
    if race := missing_barrier(module, result):
        return _race_mistake(race)
    for access in result.accesses:
        if access.wavefronts != access.ideal:
            return Mistake("", "no conflict", result.table(), case=access)
    return None


def _draw_lines(text: str, case: BadLines) -> Drawn:
    lines = textwrap.dedent(text).splitlines()
    barriers = [number for number, line in enumerate(lines, 1) if "barrier" in line]
    shown = [*case.remarks, *barriers]
    notes = []
    for number in range(max(1, min(shown) - 3), min(len(lines), max(shown) + 2) + 1):
        line = f"{number:3} {lines[number - 1]}"
        if number in case.remarks:
            notes.append(Note(f"! {line}   <- {case.remarks[number]}", "orange", is_code=True))
        else:
            notes.append(Note(f"  {line}", "blue" if number in barriers else "", is_code=True))
    return picture(mistake_note(case.what), *notes)


def _draw_element(mistake: Mistake, case: WrongElement) -> Drawn:
    top, left = (min(start, SIZE - CORNER) for start in (case.row, case.column))
    rows, columns = range(top, top + CORNER), range(left, left + CORNER)
    cells = []
    for row in rows:
        held = [(case.sources[row, column], column * SIZE + row) for column in columns]
        cells.append([marked_if(source != right, _source(source)) for source, right in held])
    title = "Which row and column of %in does each element of %out hold? (a wrong one is marked !)"
    note = f"{mistake.given} holds {mistake.actual}, not {mistake.expected}."
    return picture(mistake_note(note), Table(title, rows, columns, cells, "%out, rows down and columns across"))


def _draw_conflict(access: AccessCost) -> Drawn:
    width = max(4, access.trace.bytes_per_lane)
    warps, _ = access.trace.warps(lanes=32)

    def active(warp: Array) -> list[int]:
        return [address for address in warp.tolist() if address >= 0]

    def crowding(warp: Array) -> int:
        units = {address // width for address in active(warp)}
        return len(units) - len({unit % (128 // width) for unit in units})

    note = f"The {access.op} on line {access.line} has a conflict. This is one warp's access."
    return banks.access(note, active(max(warps, key=crowding)), width)


def draw_kernel(answer: Any, mistake: Mistake | None) -> "Drawn | None":
    if not mistake:
        return None
    if isinstance(mistake.case, BadLines):
        return _draw_lines(answer, mistake.case)
    if isinstance(mistake.case, WrongElement):
        return _draw_element(mistake, mistake.case)
    if isinstance(mistake.case, AccessCost):
        return _draw_conflict(mistake.case)
    return None
