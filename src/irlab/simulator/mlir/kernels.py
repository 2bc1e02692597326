"""Finding a file's kernels, working out how each is launched, and running one block of it."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from irlab.dialects.gpu import AXES, WORKGROUP_COUNT
from irlab.ir import Diagnostic, IRError, Op, Value, limits
from irlab.ir.arrays import Array
from irlab.ir.structure import find_symbol, symbol_name
from irlab.simulator.mlir.control import run_region
from irlab.simulator.mlir.host import fresh, function_of, host_values, parameters_of, sizes_asked_for, stated_sizes
from irlab.simulator.mlir.machine import Machine, is_shared, is_shared_access
from irlab.simulator.mlir.memory import View, storage_dtype
from irlab.simulator.mlir.settings import Settings, SettingsError, given_value
from irlab.simulator.mlir.trace import Trace
from irlab.simulator.mlir.values import Unknown, shape_of, the_same_number, uniform
from irlab.words import counted


@dataclass
class Run:
    traces: dict[Op, Trace] = field(default_factory=dict)  # of each shared access of a kernel
    blocks: dict[Op, tuple[int, ...] | None] = field(default_factory=dict)  # each kernel, and its block size
    warnings: list[Diagnostic] = field(default_factory=list)
    outputs: dict[str, Array] = field(default_factory=dict)  # the arrays that were given, afterwards; masked if unknown


def run_kernels(root: Op, settings: Settings) -> Run:
    """Each kernel is run by itself. Raises IRError at a limit."""
    run = Run()
    kernels = list(_kernels(root, run))
    parameters = {
        p.name for kernel, launch in kernels for op in (kernel, launch) if op for p in parameters_of(function_of(op))
    }
    parameters |= {size.name for size in sizes_asked_for(root)}
    for name in settings.arguments.keys() - parameters:
        known = ", ".join(f"%{each}" for each in sorted(parameters)) or "none"
        raise SettingsError(f"no kernel has an argument %{name:.60}; the arguments are: {known}")
    with np.errstate(all="ignore"):  # inactive lanes compute too, and may divide by zero
        for kernel, launch in kernels:
            try:
                _run_kernel(kernel, launch, settings, run)
            except RecursionError as error:
                raise IRError(kernel.location, "calls and regions are nested too deeply to run") from error
    return run


def _callee(op: Op) -> Op | None:
    reference = op.properties.get({"func.call": "callee", "gpu.launch_func": "kernel"}.get(op.name, ""))
    return find_symbol(op, reference.path) if reference else None


def _reachable(kernel: Op) -> Iterator[Op]:
    """The ops that a kernel may run. What a host function launches is another kernel."""
    pending, seen = list(kernel.children()), {kernel}
    while pending:
        op = pending.pop()
        yield op
        if op.name != "gpu.launch":
            pending += op.children()
        if op.name == "func.call" and (callee := _callee(op)) and callee not in seen:
            seen.add(callee)
            pending += callee.children()


def _kernels(root: Op, run: Run) -> Iterator[tuple[Op, Op | None]]:
    """Each kernel with the op that launches it. An uncalled function that uses shared memory is one too."""
    callers: dict[Op | None, Op] = {}
    for op in (op for op in root.walk() if op.name in ("func.call", "gpu.launch_func")):
        first = callers.setdefault(_callee(op), op)
        if first is not op and op.name == "gpu.launch_func":
            message = f"this launch is not profiled: only the kernel's first is, on line {first.location.line}"
            run.warnings.append(Diagnostic("warning", op.location, message))
    for op in root.walk():
        if op.name == "gpu.launch":
            yield op, op
        elif op.name == "gpu.func":
            yield op, callers.get(op)
        elif op.name == "func.func" and op not in callers and any(map(is_shared_access, _reachable(op))):
            yield op, None


def _run_kernel(kernel: Op, launch: Op | None, settings: Settings, run: Run) -> None:
    named: dict[object, View] = {}  # a global is one buffer, whether the host or the kernel names it
    host = host_values(launch, settings, named) if launch else {}

    def launched(prefix: str) -> list[Any]:
        if launch and launch.name != "func.call":
            return [host[launch[f"{prefix}_{axis}"]] for axis in AXES]
        known = kernel.properties.get(f"known_{prefix}_size") or kernel.attributes.get(f"gpu.known_{prefix}_size")
        sizes = getattr(known, "values", [])
        return (
            [uniform(size) for size in sizes]
            if len(sizes) == 3
            else [
                Unknown(f"the {prefix} size ({settings.wording.ask_for_argument('NAME')}, by its name in the kernel)")
            ]
            * 3
        )

    sizes = [the_same_number(size) for size in launched("block")]
    block = settings.block_size or (None if None in sizes else tuple(size or 0 for size in sizes))
    if block and not (min(block) > 0 and math.prod(block) <= limits.THREADS):
        shown = " x ".join(map(str, block))
        raise IRError((launch or kernel).location, f"a block has from 1 to {limits.THREADS} threads, not {shown}")
    run.blocks[kernel] = block

    machine = Machine(block or (settings.lanes, 1, 1), settings.lanes, run.traces, settings)
    x, y, _ = machine.block
    shared_bytes = launch.group("shared_bytes") if launch and launch.name != "func.call" else []
    machine.ids = {
        "thread_id": [machine.thread % x, machine.thread // x % y, machine.thread // (x * y)],
        "block_dim": [uniform(size) for size in machine.block],
        "block_id": [uniform(index) for index in settings.block_index],
        "grid_dim": launched("grid"),
        "shared_bytes": [host[value] for value in shared_bytes] or [None],
    }
    machine.given, machine.named = stated_sizes(kernel, settings), named
    casts = (
        op
        for op in (*_reachable(kernel), *(value.op for value in host))
        if op and op.name == "memref.memory_space_cast"
    )
    machine.hides_shared = any(is_shared(cast["source"]) for cast in casts)
    for axis, index, size in zip(
        AXES, settings.block_index, map(the_same_number, machine.ids["grid_dim"]), strict=True
    ):
        if size is not None and 0 < size <= index:
            raise SettingsError(f"the grid has {counted(size, 'block')} along {axis}, so there is no block {index}")
    if not block:
        machine.doubt = Unknown(f"the block size, which the file does not give (give it with {settings.wording.block})")
    for op in filter(is_shared_access, _reachable(kernel)):
        machine.trace(op)

    arguments = _kernel_arguments(kernel, launch, host, machine, settings)
    machine.values = dict(host) if launch is kernel else {}
    views = {
        value.name: machine.adopt(view)
        for value, view in [*host.items(), *zip(kernel.regions[0].entry.arguments, arguments, strict=True)]
        if isinstance(view, View)
    }
    run_region(machine, kernel.regions[0], arguments)
    run.warnings += machine.warnings.values()
    run.outputs |= {
        name: _contents(view)
        for name, view in views.items()
        if isinstance(settings.arguments.get(name), np.ndarray) and view.is_whole
    }


def _kernel_arguments(
    kernel: Op, launch: Op | None, host: dict[Value, Any], machine: Machine, settings: Settings
) -> list[Any]:
    """The ids or the parameters, then the workgroup buffers, then the private ones."""
    entry = kernel.regions[0].entry
    if launch is kernel:
        ids = [value for name in ("block_id", "thread_id", "grid_dim", "block_dim") for value in machine.ids[name]]
        first = ids + [Unknown("the cluster")] * 6 * bool(kernel.group("cluster_x"))
    else:
        passed = dict(zip(parameters_of(kernel), launch.group("arguments") if launch else (), strict=False))

        def value_of(parameter: Value) -> Any:
            if parameter.name in settings.arguments:
                return given_value(parameter, settings.arguments[parameter.name])
            known = host.get(passed[parameter]) if parameter in passed else None
            return fresh(parameter, settings.wording) if known is None or isinstance(known, Unknown) else known

        first = list(map(value_of, parameters_of(kernel)))
    shared = getattr(kernel.attributes.get(WORKGROUP_COUNT), "value", 0)
    buffers = enumerate(entry.arguments[len(first) :])
    return first + [
        fresh(buffer, settings.wording, copies=1 if number < shared else len(machine.thread))
        for number, buffer in buffers
    ]


def _contents(view: View) -> Array:
    buffer, dtype = view.buffer, storage_dtype(view.buffer.type.element_type)
    assert dtype is not None
    shape = (*view.sizes, *shape_of(buffer.type.element_type))
    if buffer.data is None or buffer.known is None:
        return np.ma.masked_array(np.zeros(shape, dtype), True)
    unknown = ~buffer.known.reshape(-1, dtype.itemsize).all(axis=1)
    return np.ma.masked_array(buffer.data.view(dtype), unknown).reshape(shape)


def name_of(kernel: Op) -> str:
    function = function_of(kernel)
    return f"@{symbol_name(function)}" if function else kernel.name
