"""What each shared-memory access of a kernel costs, without a GPU."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from irlab.banks import NoFigures
from irlab.banks.architectures import Arch, architecture
from irlab.banks.cost import Warps
from irlab.ir import Diagnostic, Module, limits
from irlab.ir.arrays import Array
from irlab.passes import parse
from irlab.simulator.mlir import Settings, Trace, run_kernels
from irlab.simulator.mlir.kernels import name_of
from irlab.simulator.mlir.settings import IN_PYTHON, Wording
from irlab.words import counted

WARPS_AT_ONCE = 4096  # few enough to stay in the processor's cache


@dataclass(frozen=True)
class AccessCost:
    """One op, summed over the block. The numbers are None if they cannot be told, and `unknown` says why."""

    line: int
    op: str
    wavefronts: int | None
    ideal: int | None
    unknown: str
    trace: Trace

    @property
    def is_lower_bound(self) -> bool:
        """An async copy may cost more than the rule says, so not even the ideal count means "no conflict"."""
        return self.trace.instruction == "cp.async"

    @property
    def verdict(self) -> str:
        if self.wavefronts is None or self.ideal is None:
            return f"unknown: {self.unknown}"
        if not self.ideal:
            return "never runs"
        if self.wavefronts == self.ideal:
            return "a lower bound: it may cost more" if self.is_lower_bound else "no conflict"
        ratio = f"{self.wavefronts / self.ideal:.3g}x the ideal"
        return f"at least {ratio} (a lower bound)" if self.is_lower_bound else ratio

    def as_json(self) -> dict[str, Any]:
        numbers = {"line": self.line, "op": self.op, "wavefronts": self.wavefronts, "ideal": self.ideal}
        return numbers | ({"unknown": self.unknown} if self.unknown else {})


@dataclass(frozen=True, repr=False)
class Profile:
    accesses: list[AccessCost]  # in the order of the text
    diagnostics: list[
        Diagnostic
    ]  # errors for shared accesses that are out of bounds or misaligned, warnings for others
    kernels: list[str]  # each one's name and block size
    outputs: dict[str, Array]  # the arrays that were given, after the run; masked where unknown
    arch: str

    @property
    def ok(self) -> bool:
        return all(diagnostic.severity != "error" for diagnostic in self.diagnostics)

    @property
    def wavefronts(self) -> int:
        """Of the accesses whose cost is known."""
        return sum(access.wavefronts or 0 for access in self.accesses)

    @property
    def ideal(self) -> int:
        return sum(access.ideal or 0 for access in self.accesses)

    @property
    def is_lower_bound(self) -> bool:
        """Whether `wavefronts` includes a cost that is only a lower bound."""
        return any(access.is_lower_bound and access.wavefronts for access in self.accesses)

    @property
    def total(self) -> str:
        if not self.accesses:
            return "No shared-memory access." if self.kernels else "No kernel: expected a gpu.launch or a gpu.func."
        unknown = sum(bool(access.unknown) for access in self.accesses)
        if unknown == len(self.accesses):
            return "No access has a cost that can be told."
        cost = counted(self.wavefronts, "wavefront")
        if self.is_lower_bound:
            cost = f"at least {cost} (a lower bound, since an async copy may cost more)"
        left_out = f", leaving out {counted(unknown, 'access', 'accesses')} of unknown cost" if unknown else ""
        return f"Predicted for {self.arch}: {cost}, where the ideal is {self.ideal}{left_out}."

    def table(self) -> str:
        def number(count: int | None) -> str:
            return "?" if count is None else str(count)

        rows = [("line", "op", "wavefronts", "ideal", "")] * bool(self.accesses)
        rows += [(str(a.line), a.op, number(a.wavefronts), number(a.ideal), a.verdict) for a in self.accesses]
        width = max((len(row[1]) for row in rows), default=0)
        lines = [
            f"{line:>5}  {op:<{width}}  {cost:>10}  {ideal:>7}  {verdict}".rstrip()
            for line, op, cost, ideal, verdict in rows
        ]
        return "\n".join([*self.kernels, *lines, self.total])

    def __repr__(self) -> str:
        return "\n".join(
            [self.table(), *(f"{d.severity}, line {d.location.line}: {d.message}" for d in self.diagnostics)]
        )


def profile(
    program: Module | str,
    *,
    block: int | str | Sequence[int] | None = None,
    arguments: Mapping[str, Any] | None = None,
    block_id: int | str | Sequence[int] = 0,
    arch: Arch = "nvidia",
    max_steps: int = limits.STEPS,
    wording: Wording = IN_PYTHON,
) -> Profile:
    """Run one thread block of each kernel, and count the wavefronts of every shared access.

    `block` is the block size, where the file has none or to try another. `arguments` gives a kernel's arguments
    by name: numbers, or numpy arrays for memrefs. Invalid IR, and a loop that runs past `max_steps`, raise IRError.
    `wording` is what messages call these settings, for a caller that has flags or fields for them.
    """
    settings = Settings(block, arguments or {}, block_id, arch, max_steps, wording)
    run = run_kernels((program if isinstance(program, Module) else parse(program)).op, settings)
    traces = sorted(run.traces.values(), key=lambda trace: trace.op.location.offset)
    kernels = [
        f"{name_of(kernel)}, line {kernel.location.line}: one block of "
        + (f"{' x '.join(map(str, size))} threads" if size else "unknown size")
        for kernel, size in run.blocks.items()
    ]
    diagnostics = [*(trace.fault for trace in traces if trace.fault), *run.warnings]
    return Profile([_cost(trace, arch) for trace in traces], diagnostics, kernels, run.outputs, architecture(arch).name)


def _cost(trace: Trace, arch: Arch) -> AccessCost:
    def unknown(reason: str) -> AccessCost:
        return AccessCost(trace.op.location.line, trace.op.name, None, None, reason, trace)

    if trace.fault or trace.unknown:
        return unknown("it " + trace.fault.message.partition(" ")[2] if trace.fault else trace.unknown)
    (addresses, counts), cost, ideal = trace.warps(architecture(arch).lanes), 0, 0
    for start in range(0, len(addresses), WARPS_AT_ONCE):
        some, times = addresses[start : start + WARPS_AT_ONCE], counts[start : start + WARPS_AT_ONCE]
        try:
            warps = Warps.of(np.ma.masked_less(some, 0), trace.bytes_per_lane, trace.instruction, arch)
        except NoFigures as reason:
            return unknown(str(reason))
        cost, ideal = cost + int(warps.wavefronts() @ times), ideal + int(warps.ideal() @ times)
    return AccessCost(trace.op.location.line, trace.op.name, cost, ideal, "", trace)
