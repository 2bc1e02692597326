"""The profile explorer: a kernel's listing with each line's cost, and any access at the banks."""

import functools
from collections import defaultdict
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from irlab import passes
from irlab.banks.architectures import architecture
from irlab.ir import Module
from irlab.ir.source import Source
from irlab.profiler import AccessCost, BranchCost, GlobalCost, Profile, profile
from irlab.saving import Settings
from irlab.simulator.launch import named_arguments
from irlab.simulator.options import AS_PASS_OPTIONS, Wording
from irlab.views.access_controls import GPUS
from irlab.views.code_box import CodeBox
from irlab.views.controls import menu, row, show_if, slider, text_field
from irlab.views.explorer import Explorer, drawing_class
from irlab.views.messages import Message, message_of
from irlab.views.profile_scene import (
    ProfileScene,
    bank_scene,
    branch_cost,
    costliest_execution,
    global_cost,
    listed_lines,
    shared_cost,
)

SOLVER = "irlab-solve-shared-memory"
PASSES = {"nothing": "", "MLIR's swizzle": "nvgpu-optimize-shared-memory", "irlab's solver": SOLVER}
FIELDS = Wording(
    block='the "block size" field',
    argument='{name}=... in the "arguments" field, under More settings',
    max_steps="",
)
LOWER_BOUND = "an async copy may take more wavefronts than its addresses alone call for"


class Run(NamedTuple):
    text: str  # that was profiled, after the pass if there is one
    profile: Profile
    remarks: list[str]  # of the pass


class Fields(NamedTuple):
    """The text of the controls on which a run depends."""

    program: str
    after: str
    grid: str
    block: str
    arguments: str
    arch: str


@functools.lru_cache(maxsize=4)  # so that choosing a warp does not run the kernel again
def _profiled(fields: Fields) -> Run:
    text, after, grid, block, arguments, arch = fields
    given = named_arguments([arguments])
    result = None
    if after == SOLVER:
        result = passes.solve_shared_memory(
            text, grid=grid or None, block=block, arguments=given, arch=arch
        )
    elif after:
        result = passes.optimize_shared_memory(text)
    remarks = []
    if result is not None:
        text = result.module.text(wrapped=False)
        for remark in result.diagnostics:
            remarks.append(remark.message.replace(AS_PASS_OPTIONS.block, FIELDS.block))
    profiled = profile(
        text, grid=grid or None, block=block or None, arguments=given, arch=arch, wording=FIELDS
    )
    return Run(Source.of(text).text, profiled, remarks)


def _as_text(size: object) -> str:
    """A size such as (32, 8), as one would type it."""
    if size is None:
        return ""
    return "x".join(str(each) for each in np.array(size).flat)


class ProfileExplorer(Explorer):
    """The options are those of `irlab.profile`. `after` names a swizzle pass to run first."""

    def __init__(
        self,
        program: str | Module,
        *,
        block: object = "",
        arguments: Mapping[str, object] | None = None,
        arch: str = "nvidia",
        after: str = "",
        grid: object = "",
    ) -> None:
        given = ", ".join(f"{name}={value}" for name, value in (arguments or {}).items())
        controls = {
            "program": CodeBox(program, most_rows=8),
            "after": menu("after", after, PASSES),
            "arch": menu("GPU", arch.lower(), GPUS),
            "block": text_field("block size", _as_text(block), "the file's own, or 32x8"),
            "grid": text_field("grid", _as_text(grid), "one block; or 4x4, or all"),
            "arguments": text_field("arguments", given, "n=64, m=3"),
            "warp": slider("warp", 0, 0, 0),
            "iteration": slider("iteration", 0, 0, 0),
        }
        self.banks = drawing_class("banks")(scene={"panels": [], "note": ""})
        self._sliders = row(controls["warp"], controls["iteration"])
        self._shown_profile: Profile | None = None
        self._shown_access: AccessCost | None = None
        super().__init__(
            "profile",
            controls,
            above=[controls["program"], row(controls["after"], controls["block"])],
            below=[self._sliders, self.banks],
            more=[controls["grid"], controls["arguments"], controls["arch"]],
        )
        self.drawing.observe(self.refresh, "chosen")
        self.refresh()

    def _run(self) -> Run:
        grid = self["grid"].strip()
        block = self["block"].strip()
        fields = Fields(
            self["program"], self["after"], grid, block, self["arguments"], self["arch"]
        )
        return _profiled(fields)

    @property
    def profile(self) -> Profile:
        return self._run().profile

    def _settings(self) -> Settings:
        settings = super()._settings()
        execution = {name: settings.pop(name) for name in ("warp", "iteration")}
        # Choosing an access moves the warp and the iteration, so they come after it.
        return settings | {"access": self.drawing.chosen} | execution

    def _set(self, name: str, value: object) -> None:
        if name == "access":
            self.drawing.set_trait("chosen", value)
        else:
            super()._set(name, value)

    def make_scene(self) -> ProfileScene:
        try:
            run = self._run()
        except ValueError:
            self._show_banks(False)
            raise
        accesses = run.profile.accesses
        self._mark(run.profile.diagnostics)
        self._show_banks(bool(accesses))
        if accesses:
            access = self._follow_chosen_access(run.profile)
            panels = bank_scene(access, self["iteration"], self["warp"], self["arch"])
            self.banks.scene = dict(panels)
        return _scene_of(run, self.drawing.chosen)

    def _show_banks(self, is_shown: bool) -> None:
        show_if(self._sliders, is_shown)
        show_if(self.banks, is_shown)

    def _follow_chosen_access(self, result: Profile) -> AccessCost:
        """A new kernel opens at its costliest access, and an access at its costliest execution."""
        is_listed = self.drawing.chosen in range(len(result.accesses))
        if result is not self._shown_profile or not is_listed:
            costs = [access.wavefronts or 0 for access in result.accesses]
            self.drawing.chosen = costs.index(max(costs))
        access: AccessCost = result.accesses[self.drawing.chosen]
        executions = access.trace.executions
        self.controls["iteration"].max = max(0, len(executions) - 1)
        if access is not self._shown_access:
            iteration, warp = costliest_execution(access, self["arch"])
            self["iteration"] = iteration
            self._fit_warp_slider(access)
            self["warp"] = warp
        self._fit_warp_slider(access)
        self._shown_profile = result
        self._shown_access = access
        return access

    def _fit_warp_slider(self, access: AccessCost) -> None:
        executions = access.trace.executions
        threads = len(executions[self["iteration"]].addresses) if executions else 0
        self.controls["warp"].max = max(0, threads // architecture(self["arch"]).lanes - 1)


def _scene_of(run: Run, chosen: int) -> ProfileScene:
    result = run.profile
    accesses = [shared_cost(access) for access in result.accesses]
    other_costs = [*map(global_cost, result.global_accesses), *map(branch_cost, result.branches)]
    is_ideal = all(each.wavefronts == each.ideal and not each.unknown for each in result.accesses)
    total_colour = "yellow" if result.is_lower_bound else "blue"
    return ProfileScene(
        text=run.text,
        lines=listed_lines(run.text, accesses + other_costs),
        accesses=accesses,
        chosen=chosen,
        other_costs=other_costs,
        total=result.total,
        total_colour=total_colour if is_ideal else "orange",
        sectors_total=result.sectors_total,
        is_ideal=is_ideal,
        messages=_messages(run),
        summary=repr(result),
    )


def _messages(run: Run) -> list[Message]:
    def note(severity: str, text: str) -> Message:
        return Message(severity=severity, text=text, excerpt="")

    result = run.profile
    messages = [message_of(diagnostic) for diagnostic in result.diagnostics]
    messages += [note("remark", remark) for remark in run.remarks]
    for access in result.accesses:
        if access.is_lower_bound and not access.unknown:
            messages.append(note("Lower bound", f"line {access.line}: {LOWER_BOUND}"))

    lines_by_reason = defaultdict(list)
    costs: list[AccessCost | GlobalCost | BranchCost]
    costs = [*result.accesses, *result.global_accesses, *result.branches]
    for cost in costs:
        if cost.unknown:
            lines_by_reason[cost.unknown].append(cost.line)
    for reason, lines in lines_by_reason.items():
        numbers = ", ".join(map(str, sorted(set(lines))))
        noun = "lines" if len(set(lines)) > 1 else "line"
        messages.append(note("unknown", f"{noun} {numbers}: {reason}"))
    return messages
