"""A simple check of where a kernel's barriers stand.

Two shared accesses need a barrier between them if one writes, and different threads meet at one
byte. The order of the ops is read from the text, and the addresses from a profile. So it does not
tell one iteration of a loop from another, and takes every loop to run. A barrier under a condition
counts only if every shared access is under it too.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from irlab.ir import Module, Op
from irlab.ir.structure import find_symbol
from irlab.profiler import Profile, Trace
from irlab.simulator.mlir.sites import KERNELS

BARRIERS = ("gpu.barrier", "nvvm.barrier0")
LOOPS = ("scf.for", "scf.while", "affine.for")
WRITES = ("store", "cp.async")
CONDITIONS = ("scf.if", "scf.index_switch", "affine.if")


@dataclass(frozen=True)
class Race:
    first: Op
    first_thread: int
    second: Op
    second_thread: int
    byte: int  # of a shared buffer


def _in_order(parent: Op, accesses: set[Op], callers: tuple[Op, ...] = ()) -> Iterator[Op]:
    """The ops as a thread meets them.

    A loop's first ones come twice, since its end is followed by its start.
    """
    for op in parent.children():
        inside = list(_in_order(op, accesses, callers))
        if op.name == "func.call" and op not in callers:
            callee = find_symbol(op, op.properties["callee"].path)
            inside = list(_in_order(callee, accesses, (*callers, op))) if callee else []
        if op.name in CONDITIONS and not accesses.issubset(inside):
            inside = [each for each in inside if each.name not in BARRIERS]
        yield op
        yield from inside
        if op.name in LOOPS:
            yield from _next_iteration(inside)


def _next_iteration(body: list[Op]) -> list[Op]:
    """A loop's ops once more, without the stretches between its barriers."""
    barriers = [at for at, op in enumerate(body) if op.name in BARRIERS]
    if not barriers:
        return []
    return body[: barriers[0]] + body[barriers[-1] :]


def _threads_by_byte(trace: Trace) -> dict[tuple[object, int], set[int]]:
    """The threads that an access sends to each byte of each buffer."""
    threads: dict[tuple[object, int], set[int]] = {}
    for execution in trace.executions:
        for thread in np.flatnonzero(execution.addresses >= 0).tolist():
            start = int(execution.addresses[thread])
            for byte in range(start, start + trace.bytes_per_lane):
                threads.setdefault((execution.buffer, byte), set()).add(thread)
    return threads


def _race_between(first: Trace, second: Trace) -> Race | None:
    if first.instruction not in WRITES and second.instruction not in WRITES:
        return None
    later = _threads_by_byte(second)
    for place, threads in _threads_by_byte(first).items():
        for other in sorted(later.get(place, ())):
            if rivals := threads - {other}:
                _, byte = place
                return Race(first.op, min(rivals), second.op, other, byte)
    return None


def missing_barrier(module: Module, profile: Profile) -> Race | None:
    """The first two accesses that need a barrier between them, and have none."""
    traces = {access.trace.op: access.trace for access in profile.accesses}
    kernels = [op for op in module.walk() if op.name in KERNELS]
    for kernel in kernels:
        since_barrier: list[Op] = []
        for op in _in_order(kernel, set(traces)):
            if op.name in BARRIERS:
                since_barrier = []
            if op not in traces or op in since_barrier:
                continue
            for earlier in since_barrier:
                if race := _race_between(traces[earlier], traces[op]):
                    return race
            since_barrier.append(op)
    return None
