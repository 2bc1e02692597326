"""The profile explorer: a kernel's listing with a cost beside each access, and any one of them at the banks."""

import functools
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from irlab import passes
from irlab.banks.architectures import architecture
from irlab.ir import Module
from irlab.ir.source import Source
from irlab.profiler import AccessCost, Profile, profile
from irlab.saving import Settings
from irlab.simulator.mlir.settings import AS_PASS_OPTIONS, Wording, named_arguments
from irlab.views.access_controls import GPUS
from irlab.views.code_box import CodeBox
from irlab.views.controls import menu, row, show_if, slider, text_field
from irlab.views.explorer import Explorer, Scene, drawing_class
from irlab.views.messages import Message, message_of
from irlab.views.profile_scene import bank_scene, costliest_execution, listed_lines

SOLVER = "irlab-solve-shared-memory"
PASSES = {"nothing": "", "MLIR's swizzle": "nvgpu-optimize-shared-memory", "irlab's solver": SOLVER}
FIELDS = Wording('the "block size" field', '{name}=... in the "arguments" field, under More settings', "")
LOWER_BOUND = "an async copy may take more wavefronts than its addresses alone call for"


class Run(NamedTuple):
    text: str  # that was profiled, after the pass if there is one
    profile: Profile
    remarks: list[str]  # of the pass


@functools.lru_cache(maxsize=4)  # so that choosing a warp does not run the kernel again
def _profiled(text: str, after: str, block: str, arguments: str, arch: str) -> Run:
    given = named_arguments([arguments])
    remarks = []
    if after:
        if after == SOLVER:
            result = passes.solve_shared_memory(text, block=block, arguments=given, arch=arch)
        else:
            result = passes.optimize_shared_memory(text)
        text = result.module.text(wrapped=False)
        remarks = [each.message.replace(AS_PASS_OPTIONS.block, FIELDS.block) for each in result.diagnostics]
    profiled = profile(text, block=block or None, arguments=given, arch=arch, wording=FIELDS)
    return Run(Source.of(text).text, profiled, remarks)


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
        given = ", ".join(f"{name}={value}" for name, value in (arguments or {}).items())
        size = "x".join(str(each) for each in np.array(block or "").flat)
        controls = {
            "program": CodeBox(program, most_rows=8),
            "after": menu("after", after, PASSES),
            "arch": menu("GPU", arch.lower(), GPUS),
            "block": text_field("block size", size, "the file's own, or 32x8"),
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
            more=[controls["arguments"], controls["arch"]],
        )
        self.drawing.observe(self.refresh, "chosen")
        self.refresh()

    def _run(self) -> Run:
        return _profiled(self["program"], self["after"], self["block"].strip(), self["arguments"], self["arch"])

    @property
    def profile(self) -> Profile:
        return self._run().profile

    def _settings(self) -> Settings:
        settings = super()._settings()
        execution = {name: settings.pop(name) for name in ("warp", "iteration")}
        return settings | {"access": self.drawing.chosen} | execution  # since choosing an access moves those two

    def _set(self, name: str, value: object) -> None:
        if name == "access":
            self.drawing.set_trait("chosen", value)
        else:
            super()._set(name, value)

    def make_scene(self) -> Scene:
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
            self.banks.scene = bank_scene(access, self["iteration"], self["warp"], self["arch"])
        return {
            "text": run.text,
            "lines": listed_lines(run.text, accesses),
            "accesses": [
                each.as_json() | {"verdict": each.verdict, "is_lower_bound": each.is_lower_bound} for each in accesses
            ],
            "chosen": self.drawing.chosen,
            "total": run.profile.total,
            "is_ideal": all(each.wavefronts == each.ideal and not each.unknown for each in accesses),
            "messages": _messages(run),
            "summary": repr(run.profile),
        }

    def _show_banks(self, is_shown: bool) -> None:
        show_if(self._sliders, is_shown)
        show_if(self.banks, is_shown)

    def _follow_chosen_access(self, result: Profile) -> AccessCost:
        """A new kernel opens at its costliest access, and a new access at its costliest execution."""
        if result is not self._shown_profile or self.drawing.chosen not in range(len(result.accesses)):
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
        self._shown_profile, self._shown_access = result, access
        return access

    def _fit_warp_slider(self, access: AccessCost) -> None:
        executions = access.trace.executions
        threads = len(executions[self["iteration"]].addresses) if executions else 0
        self.controls["warp"].max = max(0, threads // architecture(self["arch"]).lanes - 1)


def _messages(run: Run) -> list[Message]:
    messages = [message_of(diagnostic) for diagnostic in run.profile.diagnostics]
    messages += [Message(severity="remark", text=remark, excerpt="") for remark in run.remarks]
    for access in run.profile.accesses:
        if access.unknown:
            messages.append(Message(severity="unknown", text=f"line {access.line}: {access.unknown}", excerpt=""))
        elif access.is_lower_bound:
            messages.append(Message(severity="Lower bound", text=f"line {access.line}: {LOWER_BOUND}", excerpt=""))
    return messages
