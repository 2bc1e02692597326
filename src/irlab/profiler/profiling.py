"""`irlab.profile`: run a module's kernels with the listeners, and gather what they found."""

from collections.abc import Iterable, Mapping, Sequence

from irlab.banks.architectures import Arch, architecture
from irlab.dialects.reading import parse
from irlab.ir import Module, limits
from irlab.profiler.divergence import Divergence
from irlab.profiler.notices import Notices
from irlab.profiler.report import AccessCost, BranchCost, GlobalCost, Profile
from irlab.profiler.sectors import Sectors
from irlab.profiler.traces import Traces
from irlab.profiler.wavefronts import Wavefronts
from irlab.simulator import Kernel, Launch, Listener, Site
from irlab.simulator.launch import Size
from irlab.simulator.mlir import run_kernels
from irlab.simulator.options import IN_PYTHON, Options, Wording


def profile(
    program: Module | str,
    *,
    block: Size | None = None,
    arguments: Mapping[str, object] | None = None,
    block_id: Size = 0,
    arch: Arch = "nvidia",
    max_steps: int = limits.STEPS,
    grid: Size | None = None,
    shared_mem: int | None = None,
    listeners: Sequence[Listener] = (),
    wording: Wording = IN_PYTHON,
) -> Profile:
    """Run each kernel on the CPU, and count its wavefronts, sectors and divergent branches.

    One block runs, unless `grid` is a size or "all" for the file's own. `block` and `shared_mem`
    take the place of the file's block size and bytes of dynamic shared memory. `arguments` gives a
    kernel's arguments by name: numbers, or numpy arrays for memrefs. `listeners` are analyses of
    your own. `wording` is what messages call these settings, for a caller that has flags or fields.

    Invalid IR, and a loop that runs past `max_steps`, raise IRError.
    """
    module = program if isinstance(program, Module) else parse(program)
    launch = Launch.of(grid, block, arguments, shared_mem, block_id)
    gpu = architecture(arch)

    wavefronts = Wavefronts(arch)
    sectors = Sectors()
    divergence = Divergence()
    traces = Traces()
    notices = Notices()
    everyone = [wavefronts, sectors, divergence, traces, notices, *listeners]
    run = run_kernels(module.op, launch, Options(gpu.lanes, max_steps, wording), everyone)

    has_sectors = gpu.name == "nvidia"  # AMD's memory has other rules, which irlab does not model
    return Profile(
        accesses=_shared_costs(wavefronts, traces, notices),
        diagnostics=[*notices.diagnostics(), *run.warnings],
        kernels=[_describe(kernel) for kernel in run.kernels],
        outputs=run.outputs,
        arch=gpu.name,
        global_accesses=_global_costs(sectors, notices) if has_sectors else [],
        branches=_branch_costs(divergence, notices),
    )


def _in_text_order(*groups: Iterable[Site]) -> list[Site]:
    sites = {site for group in groups for site in group}
    return sorted(sites, key=lambda site: site.location.offset)


def _shared_costs(counts: Wavefronts, traces: Traces, notices: Notices) -> list[AccessCost]:
    costs = []
    for site in _in_text_order(notices.shared_sites, notices.sites("shared"), traces.traces):
        trace = traces.of(site)
        trace.unknown = notices.uncertainty(site, "shared")
        trace.fault = notices.fault(site, "shared")
        reason = notices.why_unknown(site, "shared") or counts.unknown.get(site, "")
        if reason:
            costs.append(AccessCost(site.line, site.name, None, None, reason, trace))
        else:
            numbers = counts.wavefronts[site], counts.ideal[site]
            costs.append(AccessCost(site.line, site.name, *numbers, "", trace))
    return costs


def _global_costs(counts: Sectors, notices: Notices) -> list[GlobalCost]:
    costs = []
    for site in _in_text_order(counts.sectors, notices.sites("global")):
        if reason := notices.why_unknown(site, "global"):
            costs.append(GlobalCost(site.line, site.name, None, None, None, reason))
        else:
            numbers = counts.requests[site], counts.sectors[site], counts.ideal[site]
            costs.append(GlobalCost(site.line, site.name, *numbers))
    return costs


def _branch_costs(counts: Divergence, notices: Notices) -> list[BranchCost]:
    costs = []
    for site in _in_text_order(counts.executions, notices.sites("branch")):
        if reason := notices.why_unknown(site, "branch"):
            costs.append(BranchCost(site.line, site.name, None, None, reason))
        else:
            numbers = counts.executions[site], counts.divergent[site]
            costs.append(BranchCost(site.line, site.name, *numbers))
    return costs


def _describe(kernel: Kernel) -> str:
    blocks = "one block" if kernel.block_count == 1 else f"{kernel.block_count} blocks"
    size = f"{kernel.block} threads" if kernel.block else "unknown size"
    return f"{kernel.name}, line {kernel.location.line}: {blocks} of {size}"
