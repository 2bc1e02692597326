"""Ops that tell a thread who it is, or hand it a neighbour's value."""

import math
from typing import Any

import numpy as np

from irlab.dialects.gpu import AXES, REGISTERS
from irlab.ir import Op
from irlab.ir.arrays import Array
from irlab.simulator.mlir.machine import Action, Machine, meaning
from irlab.simulator.mlir.values import Unknown, first_unknown, truth, uniform

NVVM_NAMES = {"tid": "thread_id", "ntid": "block_dim", "ctaid": "block_id", "nctaid": "grid_dim"}


@meaning("gpu.thread_id block_id block_dim grid_dim global_id")
def coordinate(op: Op) -> Action:
    name, axis = op.name.removeprefix("gpu."), AXES.index(op.properties["dimension"].body.split()[-1])

    def action(machine: Machine) -> Any:
        if name != "global_id":
            return machine.ids[name][axis]
        block, size, thread = parts = [machine.ids[part][axis] for part in ("block_id", "block_dim", "thread_id")]
        return first_unknown(parts) or block * size + thread

    return action


@meaning(f"nvvm.{REGISTERS}")
def register(op: Op) -> Action:
    name, axis = op.name.split(".")[-2:]
    return lambda machine: machine.ids[NVVM_NAMES[name]][AXES.index(axis)]


@meaning("gpu.lane_id")
@meaning("nvvm.read.ptx.sreg.laneid")
def lane_id(op: Op) -> Action:
    return lambda machine: machine.thread % machine.lanes


@meaning("gpu.subgroup_id")
def warp_id(op: Op) -> Action:
    return lambda machine: machine.thread // machine.lanes


@meaning("gpu.subgroup_size")
def warp_size(op: Op) -> Action:
    return lambda machine: uniform(machine.lanes)


@meaning("gpu.num_subgroups")
def warp_count(op: Op) -> Action:
    return lambda machine: uniform(math.ceil(len(machine.thread) / machine.lanes))


@meaning("gpu.shuffle")
def shuffle(op: Op) -> Action:
    mode = op.properties["mode"].body.split()[-1]

    def action(machine: Machine, value: Array, offset: Array, width: Array) -> list[Any]:
        lane = machine.thread % machine.lanes
        source = {"xor": lane ^ offset, "up": lane - offset, "down": lane + offset, "idx": offset + 0 * lane}[mode]
        valid = (source >= 0) & (source < np.minimum(width, machine.lanes))
        thread = machine.thread - lane + np.where(valid, source, lane)
        if (machine.active & ~(valid & machine.active[thread])).any():
            return [Unknown.at(op, "the shuffle from a lane that is not there"), truth(valid)]
        return [value[thread] if len(value) > 1 else value, truth(valid)]

    return action
