"""Pictures of a transposing kernel's mistake: its faulty lines, a wrong element, or a conflict."""

import textwrap
from dataclasses import dataclass

from irlab.banks.architectures import WORD_BYTES
from irlab.banks.cost import LANES, WAVEFRONT_BYTES
from irlab.course.drawings import banks
from irlab.course.drawings.parts import (
    Cell,
    Drawn,
    Note,
    Table,
    marked,
    marked_if,
    mistake_note,
    picture,
)
from irlab.course.exercise import Mistake
from irlab.ir.arrays import Array
from irlab.profiler import AccessCost

WINDOW = 6  # rows and columns that are drawn, from a wrong element on
LINES_BEFORE = 3
LINES_AFTER = 2


@dataclass(frozen=True)
class WrongElement:
    row: int
    column: int
    sources: Array  # for each element of %out, the index of the element of %in in it, or -1


@dataclass(frozen=True)
class BadLines:
    what: str
    remarks: dict[int, str]  # by line number


def _draw_lines(text: str, case: BadLines) -> Drawn:
    lines = textwrap.dedent(text).splitlines()
    barriers = [number for number, line in enumerate(lines, 1) if "barrier" in line]
    important = [*case.remarks, *barriers]
    first = max(1, min(important) - LINES_BEFORE)
    last = min(len(lines), max(important) + LINES_AFTER)
    notes = []
    for number in range(first, last + 1):
        line = f"{number:3} {lines[number - 1]}"
        if number in case.remarks:
            notes.append(Note(f"! {line}   <- {case.remarks[number]}", "orange", is_code=True))
        elif number in barriers:
            notes.append(Note(f"  {line}", "blue", is_code=True))
        else:
            notes.append(Note(f"  {line}", is_code=True))
    return picture(mistake_note(case.what), *notes)


def _source_cell(sources: Array, row: int, column: int) -> Cell:
    """The row and column of %in that one element of %out holds."""
    source = sources[row, column]
    if source < 0:
        return marked("?")
    source_row, source_column = divmod(source, len(sources))
    is_transposed = (source_row, source_column) == (column, row)
    return marked_if(not is_transposed, f"{source_row},{source_column}")


def _draw_element(mistake: Mistake, case: WrongElement) -> Drawn:
    last_start = len(case.sources) - WINDOW
    top = min(case.row, last_start)
    left = min(case.column, last_start)
    rows = range(top, top + WINDOW)
    columns = range(left, left + WINDOW)
    cells = []
    for row in rows:
        cells.append([_source_cell(case.sources, row, column) for column in columns])
    title = "Which row and column of %in does each element of %out hold? (a wrong one is marked !)"
    table = Table(title, rows, columns, cells, "%out, rows down and columns across")
    note = f"{mistake.given} holds {mistake.actual}, not {mistake.expected}."
    return picture(mistake_note(note), table)


def _active_addresses(warp: Array) -> list[int]:
    return [address for address in warp.tolist() if address >= 0]


def _draw_conflict(access: AccessCost) -> Drawn:
    width = max(WORD_BYTES, access.trace.bytes_per_lane)
    bank_count = WAVEFRONT_BYTES // width
    warps, _ = access.trace.warps(lanes=LANES)

    def units_that_wait(warp: Array) -> int:
        units = {address // width for address in _active_addresses(warp)}
        used_banks = {unit % bank_count for unit in units}
        return len(units) - len(used_banks)

    worst = max(warps, key=units_that_wait)
    note = f"The {access.op} on line {access.line} has a conflict. This is one warp's access."
    return banks.access(note, _active_addresses(worst), width)


def failing_kernel(answer: str, mistake: Mistake | None) -> "Drawn | None":
    if not mistake:
        return None
    if isinstance(mistake.case, BadLines):
        return _draw_lines(answer, mistake.case)
    if isinstance(mistake.case, WrongElement):
        return _draw_element(mistake, mistake.case)
    if isinstance(mistake.case, AccessCost):
        return _draw_conflict(mistake.case)
    return None
