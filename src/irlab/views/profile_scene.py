"""A profiled kernel, worked out for drawing: its listing, and one access at the banks."""

import math
from typing import TypedDict

import numpy as np

from irlab.banks import Layout, TileAccess, wavefronts
from irlab.banks.architectures import WORD_BYTES, architecture
from irlab.banks.cost import WAVEFRONT_BYTES
from irlab.ir.source import shorten
from irlab.profiler import AccessCost, BranchCost, GlobalCost
from irlab.profiler.traces import Execution
from irlab.simulator.launch import describe_iterations
from irlab.views.bank_scene import panel
from irlab.views.messages import Message
from irlab.views.scenes import BankPanels, Summarised
from irlab.words import counted

MOST_LINES = 2000
MOST_CONTEXT = 20
LONGEST_LINE = 200
MOST_OWN_ROWS = 512
MOST_OWN_COLUMNS = 128
ROWS_SHOWN = 32  # or as many as the access reaches


class Cost(TypedDict):
    """What stands beside a line of the listing."""

    line: int
    op: str
    text: str
    mark: str  # says what the colour says
    colour: str
    words: str  # all of it, for a screen reader


class ProfileScene(Summarised):
    text: str
    lines: list[tuple[int, str]]
    accesses: list[Cost]  # to shared memory; one of them is chosen, and drawn at the banks
    chosen: int
    other_costs: list[Cost]  # of global accesses and of branches
    total: str
    total_colour: str
    sectors_total: str
    is_ideal: bool
    messages: list[Message]


def _cost(of: AccessCost | GlobalCost | BranchCost, text: str, is_good: bool) -> Cost:
    mark, colour = ("✓", "blue") if is_good else ("✗", "orange")
    if of.unknown:
        mark, colour = "?", ""
    words = f"Line {of.line}, {of.op}: {text}, {of.verdict}"
    return Cost(line=of.line, op=of.op, text=text, mark=mark, colour=colour, words=words)


def shared_cost(access: AccessCost) -> Cost:
    if access.unknown:
        return _cost(access, "unknown", is_good=False)
    is_ideal = access.wavefronts == access.ideal
    text = f"{access.wavefronts} / {access.ideal}"
    if not access.is_lower_bound:
        return _cost(access, text, is_ideal)
    cost = _cost(access, f"at least {text}", is_ideal)
    if is_ideal:  # which does not prove that there is no conflict
        cost.update({"mark": "", "colour": "yellow"})
    return cost


def global_cost(access: GlobalCost) -> Cost:
    if access.unknown:
        return _cost(access, "sectors", is_good=False)
    return _cost(access, f"{access.sectors} / {access.ideal} sectors", not access.is_wasteful)


def branch_cost(branch: BranchCost) -> Cost:
    if branch.unknown:
        return _cost(branch, "divergence", is_good=False)
    if not branch.divergent:
        return _cost(branch, "no divergence", is_good=True)
    return _cost(branch, f"{branch.divergent} of {branch.executions} diverge", is_good=False)


def listed_lines(text: str, costs: list[Cost]) -> list[tuple[int, str]]:
    """Each line with its number. Of a very long text, only the lines near a cost."""
    lines = text.split("\n")
    numbers = set(range(1, len(lines) + 1))
    if len(lines) > MOST_LINES:
        centres = {cost["line"] for cost in costs} or {1}
        context = min(MOST_CONTEXT, MOST_LINES // (2 * len(centres)))
        numbers &= {centre + step for centre in centres for step in range(-context, context + 1)}
    return [(number, shorten(lines[number - 1], LONGEST_LINE)) for number in sorted(numbers)]


def costliest_execution(access: AccessCost, arch: str) -> tuple[int, int]:
    """The iteration and the warp at which the access takes the most wavefronts."""
    trace = access.trace
    if access.unknown or not trace.executions:
        return 0, 0
    lanes = architecture(arch).lanes
    costs = []
    for execution in trace.executions:
        warps = np.ma.masked_less(execution.addresses.reshape(-1, lanes), 0)
        costs.append(wavefronts(warps, execution.width, trace.instruction, arch))
    iteration = int(np.argmax([each.max() for each in costs]))
    return iteration, int(costs[iteration].argmax())


def bank_scene(access: AccessCost, iteration: int, warp: int, arch: str) -> BankPanels:
    trace = access.trace
    if access.unknown or not access.ideal:
        return BankPanels(panels=[], note=f"Line {access.line} cannot be shown: {access.verdict}.")
    if not trace.executions:
        return BankPanels(panels=[], note=f"Line {access.line} does not run in the first block.")
    lanes = architecture(arch).lanes
    first_thread = warp * lanes
    execution = trace.executions[iteration]
    addresses = execution.addresses[first_thread : first_thread + lanes].tolist()

    where = f"Line {access.line}, warp {warp}"
    if execution.iterations:
        where += f", {describe_iterations(execution.iterations, first_thread)}"
    if max(addresses) < 0:
        return BankPanels(panels=[], note=f"{where}: no lane takes part.")
    try:
        layout, note = _drawn_layout(execution, max(addresses))
        cells = tuple(_cell_at(address, layout) for address in addresses)
        shown = panel(TileAccess(layout, cells, execution.width, trace.instruction, arch), "")
    except ValueError as reason:
        return BankPanels(panels=[], note=f"{where} cannot be drawn: {reason}.")
    shown.update({"name": where, "formula": ""})
    return BankPanels(panels=[shown], note=note)


def _cell_at(address: int, layout: Layout) -> tuple[int, int] | None:
    if address < 0:
        return None
    return divmod(address // layout.element_bytes, layout.columns)


def _drawn_layout(execution: Execution, last_address: int) -> tuple[Layout, str]:
    """The buffer in its own rows if those are readable, or in rows that cross the banks once."""
    buffer = execution.buffer
    width = execution.width
    size = buffer.size or 0
    cell_bytes = min(buffer.element_bytes, width)
    row_bytes = 0
    if buffer.shape and len(buffer.shape) > 1:
        row_bytes = buffer.shape[-1] * buffer.element_bytes

    notes = []
    has_own_rows = 0 < row_bytes <= MOST_OWN_COLUMNS * cell_bytes and row_bytes % width == 0
    if not has_own_rows or last_address // row_bytes >= MOST_OWN_ROWS:
        cell_bytes = max(cell_bytes, min(width, WORD_BYTES))
        row_bytes = WAVEFRONT_BYTES
        notes.append(f"The buffer is drawn in rows of {row_bytes} bytes.")

    rows = max(min(math.ceil(size / row_bytes), ROWS_SHOWN), last_address // row_bytes + 1)
    if rows * row_bytes < size:
        notes.append(f"Only its first {counted(rows, 'row is', 'rows are')} shown.")
    return Layout(rows, row_bytes // cell_bytes, cell_bytes), " ".join(notes)
