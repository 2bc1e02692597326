"""A profiled kernel, worked out for drawing: the lines to list, and one execution of an access at the banks."""

import math

import numpy as np

from irlab.banks import Layout, TileAccess, wavefronts
from irlab.banks.architectures import architecture
from irlab.banks.cost import WAVEFRONT_BYTES
from irlab.ir.source import shorten
from irlab.profiler import AccessCost
from irlab.simulator.mlir.trace import Execution, describe
from irlab.simulator.mlir.values import byte_size
from irlab.views.bank_scene import panel
from irlab.views.picture import Scene

MOST_LINES = 2000
MOST_CONTEXT = 20
LONGEST_LINE = 200
MOST_OWN_ROWS = 512
MOST_OWN_COLUMNS = 128
ROWS_SHOWN = 32  # or as many as the access reaches


def listed_lines(text: str, accesses: list[AccessCost]) -> list[tuple[int, str]]:
    """Each line with its number. Of a very long text, only the lines near an access."""
    lines = text.split("\n")
    numbers = set(range(1, len(lines) + 1))
    if len(lines) > MOST_LINES:
        centres = {access.line for access in accesses} or {1}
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
        costs.append(wavefronts(warps, trace.bytes_per_lane, trace.instruction, arch))
    iteration = int(np.argmax([each.max() for each in costs]))
    return iteration, int(costs[iteration].argmax())


def bank_scene(access: AccessCost, iteration: int, warp: int, arch: str) -> Scene:
    trace = access.trace
    if access.unknown or not trace.executions:
        return {"panels": [], "note": f"Line {access.line} cannot be shown: {access.verdict}."}
    lanes = architecture(arch).lanes
    first_thread = warp * lanes
    execution = trace.executions[iteration]
    addresses = execution.addresses[first_thread : first_thread + lanes].tolist()

    where = f"Line {access.line}, warp {warp}"
    if execution.turns:
        where += f", {describe(execution.turns, first_thread)}"
    if max(addresses) < 0:
        return {"panels": [], "note": f"{where}: no lane takes part."}
    try:
        layout, note = _drawn_layout(execution, max(addresses), trace.bytes_per_lane)
        cells = tuple(_cell_at(address, layout) for address in addresses)
        shown = panel(TileAccess(layout, cells, trace.bytes_per_lane, trace.instruction, arch), "")
    except ValueError as reason:
        return {"panels": [], "note": f"{where} cannot be drawn: {reason}."}
    return {"panels": [shown | {"name": where, "formula": ""}], "note": note}


def _cell_at(address: int, layout: Layout) -> tuple[int, int] | None:
    if address < 0:
        return None
    return divmod(address // layout.element_bytes, layout.columns)


def _drawn_layout(execution: Execution, last_address: int, width: int) -> tuple[Layout, str]:
    """The buffer in its own rows if those are readable, and otherwise in rows that cross the banks once."""
    type = execution.buffer.type
    size = execution.buffer.size or 0
    element_bytes = byte_size(type.element_type) or 1
    cell_bytes = min(element_bytes, width)
    row_bytes = 0
    if type.rank > 1 and type.has_static_shape and not type.layout:
        row_bytes = type.shape[-1] * element_bytes

    notes = []
    has_own_rows = 0 < row_bytes <= MOST_OWN_COLUMNS * cell_bytes and row_bytes % width == 0
    if not has_own_rows or last_address // row_bytes >= MOST_OWN_ROWS:
        cell_bytes = max(cell_bytes, min(width, 4))
        row_bytes = WAVEFRONT_BYTES
        notes.append(f"The buffer is drawn in rows of {row_bytes} bytes.")

    rows = max(min(math.ceil(size / row_bytes), ROWS_SHOWN), last_address // row_bytes + 1)
    if rows * row_bytes < size:
        notes.append(f"Its first {rows} rows are shown.")
    return Layout(rows, row_bytes // cell_bytes, cell_bytes), " ".join(notes)
