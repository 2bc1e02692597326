"""--irlab-solve-shared-memory: profile the kernels, and give each shared buffer the layout that suits its accesses.

The profile only chooses the layout. The rewrite is right for any input, since it sends every access of the buffer
through one map that is one-to-one.
"""

import math
from dataclasses import replace

import numpy as np

from irlab.banks import NoFigures, Solution, Sweep, solve
from irlab.banks.layouts import MOST_ELEMENTS
from irlab.ir import Diagnostic, IRError, Op
from irlab.ir.attributes import UNIT
from irlab.passes.context import Context
from irlab.passes.relayout import move_to
from irlab.passes.shared_buffers import SharedBuffer, Use, is_attribution, shared_buffers
from irlab.passes.swizzle import first_culprit
from irlab.rules import Guard, Rule, RuleDefinition
from irlab.rules.engine import as_crash, run_rule
from irlab.rules.trace import APPLIED, CRASHED, detail_of
from irlab.simulator.mlir import Run, Settings, SettingsError, run_kernels
from irlab.simulator.mlir.footprints import WIDEST, Footprint
from irlab.simulator.mlir.settings import AS_PASS_OPTIONS, named_arguments
from irlab.simulator.mlir.values import Unknown, byte_size
from irlab.words import counted

STATIC_SHARED_BYTES = 48 * 1024  # what a kernel may allocate statically on NVIDIA's GPUs; AMD's allow more


def _room_for(buffer: SharedBuffer, buffers: list[SharedBuffer]) -> int:
    """The bytes that it may take, beside the other buffers of its kernels."""
    neighbours = (each for each in buffers if each is not buffer and each.kernels & buffer.kernels)
    return STATIC_SHARED_BYTES - sum(each.size_bytes for each in neighbours)


def _whose(buffer: SharedBuffer) -> str:
    """Who else may rely on the buffer's layout, if anyone."""
    origin = buffer.origin
    if origin.name == "memref.global":
        visibility = getattr(origin.properties.get("sym_visibility"), "value", "public")
        if origin.properties.get("initial_value", UNIT) != UNIT:
            return "it has initial contents"
        is_hidden = visibility == "private" or (origin.parent and origin.parent.name == "gpu.module")
        return "" if is_hidden else "it is a global that is not private, so other modules may use it"
    if origin.name == "gpu.dynamic_shared_memory":
        return "the launch sets its size, and views share it"
    return "it is an argument, which the caller lays out" if origin.regions and not is_attribution(buffer) else ""


def _length(use: Use) -> int | None:
    """How many elements the access moves, if it is one instruction on a run that cannot reach into the next row."""
    try:
        footprint = Footprint.of(use.op)
    except Unknown:
        return None
    length, last, shape = math.prod(footprint.extents), len(footprint.extents) - 1, use.buffer.type.shape
    if footprint.may_overrun - ({last} if not use.subviews else set()):
        return None
    if length == 1:
        return 1
    is_one_run = (
        footprint.extents[-1] == length and footprint.total_bytes == footprint.width(True) and use.runs_along_rows
    )
    fits_rows = shape[-1] % length == 0 or (len(shape) == 1 and not footprint.may_overrun)
    return length if is_one_run and fits_rows and not use.column_multiple().remainder(length) else None


def _sweep(use: Use, buffer: SharedBuffer, run: Run, settings: Settings) -> Sweep:
    footprint = Footprint.of(use.op)
    addresses, counts = run.traces[use.op].warps(settings.lanes)
    if not len(counts):  # it did not run in this block, but its width must still stay whole
        addresses, counts = np.full((1, settings.lanes), -1), np.ones(1, np.int64)
    name = f"{use.op.name} on line {use.op.location.line}"
    tile, elements = buffer.tile(footprint.element_bytes), addresses.astype(np.int64) // footprint.element_bytes
    return replace(
        Sweep.of(name, tile, elements, footprint.total_bytes, footprint.instruction, settings.arch), counts=counts
    )


def solver_rule(
    buffer: SharedBuffer, run: Run, settings: Settings, most_bytes: int = STATIC_SHARED_BYTES
) -> RuleDefinition:
    def solve_buffer(_origin: Op) -> Rule:
        """Give a shared buffer the layout with the fewest wavefronts."""
        type, ops = buffer.type, [use.op for use in buffer.uses]
        yield Guard("owns-buffer", not _whose(buffer), _whose(buffer) or "nothing outside the file can use it")
        is_plain = type.has_static_shape and not type.layout and 0 < type.num_elements <= MOST_ELEMENTS
        yield Guard(
            "plain-tile",
            is_plain and (byte_size(type.element_type) or math.inf) <= WIDEST,
            f"it needs a static shape, no layout and elements of 1 to 16 bytes; it is {type}",
        )
        yield Guard(
            "rewrites-every-use",
            not buffer.others,
            first_culprit(
                buffer.others, "uses it in a way that the pass cannot rewrite", "each use is a load or store"
            ),
        )
        reasons = (run.traces[op].unknown if op in run.traces else "it is in no kernel" for op in ops)
        unknown = [(op, reason) for op, reason in zip(ops, reasons, strict=True) if reason]
        yield Guard(
            "addresses-known",
            not unknown,
            first_culprit(
                [op for op, _ in unknown],
                f"has an unknown cost: {unknown and unknown[0][1]}",
                "the profile has each access",
            ),
        )
        faults = [trace.fault for op in ops if (trace := run.traces[op]).fault]
        yield Guard(
            "no-faulty-access",
            not faults,
            f"on line {faults[0].location.line}, {faults[0].message}" if faults else "each is in bounds and aligned",
        )
        split = [use.op for use in buffer.uses if not _length(use)]
        yield Guard(
            "moves-whole-units",
            not split,
            first_culprit(split, "is not one aligned run of up to 16 bytes in a row", "each access is one instruction"),
        )
        sweeps = [_sweep(use, buffer, run, settings) for use in buffer.uses]
        try:
            solution = solve(sweeps[0].tile, sweeps, padding=not buffer.is_measured, most_bytes=most_bytes)
        except NoFigures as reason:
            yield Guard("addresses-known", False, str(reason))
            raise
        yield Guard(
            "saves-wavefronts", solution.layout != sweeps[0].tile, f"row-major is as good as any. {solution.reason}"
        )
        return solution

    return RuleDefinition(
        "pass", ("memref.alloc", "memref.alloca", "memref.global", "gpu.func", "gpu.launch"), solve_buffer
    )


def _describe(solution: Solution) -> str:
    before = next(each for each in solution.ranking if each.name == "row-major")
    change = f"stores [row, col] at {solution.layout.c_expression()}"
    if not before.layout or before.wavefronts is None:
        return f"{change}. {solution.reason}"
    if extra := solution.layout.size_bytes - before.layout.size_bytes:
        change += f", in {counted(extra, 'more byte')}"
    return f"{change}, where row-major takes {counted(before.wavefronts, 'wavefront')}. {solution.reason}"


def solve_shared_memory(root: Op, context: Context, block: str, arguments: str, arch: str) -> None:
    try:
        settings = Settings(block or None, named_arguments([arguments]), arch=arch, wording=AS_PASS_OPTIONS)
        run = run_kernels(root, settings)
    except (SettingsError, NoFigures) as error:
        context.report(Diagnostic("error", root.location, str(error)))
        return
    except IRError as error:
        message = f"every buffer is left alone, since the kernel cannot be profiled: {error.diagnostic.message}"
        context.report(Diagnostic("remark", error.diagnostic.location, message))
        return

    for warning in run.warnings:
        context.report(replace(warning, severity="remark"))
    buffers = list(shared_buffers(root))
    for buffer in buffers:
        rule = solver_rule(buffer, run, settings, _room_for(buffer, buffers))
        step, solution = run_rule(rule, buffer.origin, context.mode, _describe)
        name = buffer.names[0]
        if step.outcome == APPLIED:
            rows = " All dimensions but the last count as the row." * (buffer.type.rank > 2)
            context.remark(buffer.origin, f"{name} now {step.effect}{rows}")
            for use in (use for use in buffer.uses if use.op.name.startswith(("vector.", "affine.vector"))):
                if (length := _length(use) or 1) > 1 and use.column_multiple().remainder(length) is None:
                    context.remark(
                        use.op,
                        "this vector is aligned in the block that was profiled; the layout assumes that it always is",
                    )
            try:
                move_to(buffer, solution.layout)
            except (IndexError, ValueError, Unknown) as error:  # a guard was off
                step = as_crash(error).at(step)
        elif guard := step.stopped_by:
            context.remark(buffer.origin, f"{name} is left alone, by the guard '{guard.name}': {detail_of(guard)}")
        context.record([step])
        if step.outcome == CRASHED:
            return
