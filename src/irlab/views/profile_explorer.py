"""The profile explorer: a kernel's listing with a cost beside each access, and any one of them at the banks."""

import functools
import math
import textwrap
from collections.abc import Mapping
from typing import Any

import numpy as np

from irlab import passes
from irlab.analysis.profiler import AccessCost, Profile, profile
from irlab.banks import Layout, TileAccess
from irlab.banks.architectures import architecture
from irlab.banks.cost import WAVEFRONT_BYTES
from irlab.ir import Module
from irlab.ir.source import Source, shorten
from irlab.lanes.settings import named_arguments
from irlab.lanes.trace import Execution, describe
from irlab.lanes.values import byte_size
from irlab.views.access_controls import GPUS
from irlab.views.bank_scene import panel
from irlab.views.explorer import Explorer, Scene, code_box, drawing_class, menu, row, slider, text_field
from irlab.views.picture import BLUE, GRID, ORANGE, PAPER, Picture, listing_figure

PASSES = {
    "nothing": "",
    "MLIR's swizzle": "nvgpu-optimize-shared-memory",
    "irlab's solver": "irlab-solve-shared-memory",
}
MOST_LINES = 2000
LONGEST_LINE = 200
MOST_DRAWN_ROWS = 128


@functools.lru_cache(maxsize=4)  # so that choosing a warp does not run the kernel again
def _profiled(text: str, after: str, block: str, arguments: str, arch: str) -> tuple[str, Profile, list[str]]:
    """The text that was profiled, its profile, and what the pass had to say."""
    given, remarks = named_arguments([arguments]), []
    if after:
        is_ours = after.startswith("irlab")
        result = (
            passes.solve_shared_memory(text, block=block, arguments=given, arch=arch)
            if is_ours
            else passes.optimize_shared_memory(text)
        )
        text, remarks = result.module.text(wrapped=False), [each.message for each in result.diagnostics]
    return text, profile(text, block=block or None, arguments=given, arch=arch), remarks


class ProfileExplorer(Explorer):
    """The options are those of `irlab.profile`. `after` is a swizzle pass to run first, by its flag's name."""

    def __init__(
        self,
        program: str | Module,
        *,
        block: object = "",
        arguments: Mapping[str, object] | None = None,
        arch: str = "nvidia",
        after: str = "",
    ) -> None:
        text = textwrap.dedent(program.text(wrapped=False) if isinstance(program, Module) else program).strip("\n")
        given = ", ".join(f"{name}={value}" for name, value in (arguments or {}).items())
        controls = {
            "program": code_box(text, most_rows=8),
            "after": menu("after", after, PASSES),
            "arch": menu("GPU", arch.lower(), GPUS),
            "block": text_field("block size", "x".join(map(str, np.ravel(block or ""))), "the file's own, or 32x8"),  # type: ignore[call-overload]
            "arguments": text_field("arguments", given, "n=64, m=3"),
            "warp": slider("warp", 0, 0, 0),
            "iteration": slider("iteration", 0, 0, 0),
        }
        self.banks = drawing_class("banks")(scene={"error": "", "panels": [], "note": ""})
        program_box, *settings, warp, iteration = controls.values()
        super().__init__("profile", controls, [program_box, row(*settings)], [row(warp, iteration), self.banks])
        self.refresh()
        self.drawing.observe(self.refresh, "chosen")
        if costs := [each["wavefronts"] or 0 for each in self.drawing.scene.get("accesses", [])]:
            self.drawing.chosen = costs.index(max(costs))

    def _run(self) -> tuple[str, Profile, list[str]]:
        return _profiled(self["program"], self["after"], self["block"].strip(), self["arguments"], self["arch"])

    @property
    def profile(self) -> Profile:
        return self._run()[1]

    def make_scene(self) -> Scene:
        try:
            text, result, remarks = self._run()
        except ValueError:
            self.banks.layout.display = "none"
            raise
        self.banks.layout.display = None if result.accesses else "none"
        chosen = min(self.drawing.chosen, len(result.accesses) - 1)
        if result.accesses:
            self.banks.scene = self._bank_scene(result.accesses[chosen])
        lines = Source.of(text).text.split("\n")
        return {
            "lines": [shorten(line, LONGEST_LINE) for line in lines[:MOST_LINES]],
            "accesses": [each.as_json() | {"verdict": each.verdict} for each in result.accesses],
            "chosen": chosen,
            "total": result.total,
            "is_ideal": all(each.wavefronts == each.ideal and not each.unknown for each in result.accesses),
            "messages": [
                *([d.severity, f"line {d.location.line}: {d.message}"] for d in result.diagnostics),
                *(["remark", remark] for remark in remarks),
            ],
            "summary": repr(result),
        }

    def _bank_scene(self, access: AccessCost) -> Scene:
        executions, lanes = access.trace.executions, architecture(self["arch"]).lanes
        self.controls["iteration"].max = max(0, len(executions) - 1)
        self.controls["warp"].max = len(executions[0].addresses) // lanes - 1 if executions else 0
        where = f"Line {access.line}, warp {self['warp']}"
        if access.unknown or not executions:
            return {"panels": [], "note": f"Line {access.line} cannot be shown: {access.verdict}."}
        execution = executions[self["iteration"]]
        where = ", ".join(filter(None, [where, describe(execution.turns, self["warp"] * lanes)]))
        addresses = execution.addresses[self["warp"] * lanes :][:lanes].tolist()
        if max(addresses) < 0:
            return {"panels": [], "note": f"{where}: no lane takes part."}
        try:
            layout, cells, note = _drawn(execution, addresses, access.trace.bytes_per_lane)
            shown = panel(
                TileAccess(layout, cells, access.trace.bytes_per_lane, access.trace.instruction, self["arch"]), ""
            )
        except ValueError as reason:
            return {"panels": [], "note": f"{where} cannot be drawn: {reason}."}
        return {"panels": [shown | {"name": where, "formula": ""}], "note": note}

    def make_picture(self, scene: Scene) -> Picture:
        by_line = {each["line"]: each for each in scene["accesses"]}

        def listed(number: int, text: str) -> tuple[str, str]:
            access = by_line.get(number)
            if not access:
                return f"{number:>3} {'':>14}  {text[:104]}", PAPER
            cost = "unknown" if access["wavefronts"] is None else f"{access['wavefronts']} / {access['ideal']}"
            colour = (
                GRID if access["wavefronts"] is None else BLUE if access["wavefronts"] == access["ideal"] else ORANGE
            )
            return f"{number:>3} {cost:>14}  {text[:104]}", colour

        lines = [*(listed(*each) for each in enumerate(scene["lines"], 1)), ("", PAPER), (scene["total"], PAPER)]
        return Picture(listing_figure("What does each line cost? (wavefronts / ideal)", lines), self.summary)


def _drawn(execution: Execution, addresses: list[int], width: int) -> tuple[Layout, tuple[Any, ...], str]:
    """The buffer in its own rows if those are readable, and otherwise in rows that cross the banks once."""
    type, size = execution.buffer.type, execution.buffer.size or 0
    each = min(byte_size(type.element_type) or 1, width)
    row_bytes = type.shape[-1] * (byte_size(type.element_type) or 1) if type.rank > 1 and type.has_static_shape else 0
    has_own_rows = not type.layout and 0 < row_bytes <= 128 * each and row_bytes % width == 0
    if not has_own_rows or max(addresses) // row_bytes >= 4 * MOST_DRAWN_ROWS:
        each = max(each, min(width, 4))
        row_bytes, has_own_rows = WAVEFRONT_BYTES, False
    rows = max(min(math.ceil(size / row_bytes), MOST_DRAWN_ROWS // 4), max(addresses) // row_bytes + 1)
    cells = tuple(None if address < 0 else divmod(address // each, row_bytes // each) for address in addresses)
    note = "" if has_own_rows else f"The buffer is drawn in rows of {row_bytes} bytes. "
    note += f"Its first {rows} rows are shown." * (rows * row_bytes < size)
    return Layout(rows, row_bytes // each, each), cells, note
