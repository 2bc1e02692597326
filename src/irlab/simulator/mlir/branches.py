"""`if` and `switch`. The threads of each way run in turn, and all meet again at the op's end."""

import functools
from collections.abc import Sequence

import numpy as np

from irlab.ir import IRError, Op, Region
from irlab.ir.arrays import Array
from irlab.ir.source import Source
from irlab.ir.syntax.affine_parser import parse_set
from irlab.ir.syntax.scanner import Scanner
from irlab.simulator.mlir.arithmetic import affine_map
from irlab.simulator.mlir.machine import Action, Machine, Outcome
from irlab.simulator.mlir.meanings import Meanings
from irlab.simulator.mlir.values import RuntimeValue, Unknown, all_merged, same_for_all

MEANINGS = Meanings()


def threads_by_way(active: Array, ways: Array) -> list[tuple[int, Array]]:
    """Each way that some active thread takes, with those threads."""
    if len(ways) == 1:
        return [(int(ways[0]), active)]
    taken = np.flatnonzero(np.bincount(ways[active])).tolist()
    if len(taken) == 1:
        return [(taken[0], active)]
    return [(way, active & (ways == way)) for way in taken]


def then_or_else(condition: Array) -> Array:
    """The way that each thread takes: 0 for the `then` side, and 1 for the `else` side."""
    return np.where(condition, 0, 1)


def _run_ways(machine: Machine, op: Op, ways: Array | Unknown) -> Outcome:
    """`ways` says for each thread which of the op's regions it runs."""
    machine.tell_branch(op, ways)
    if isinstance(ways, Unknown):
        return machine.may_run_regions(op.regions, ways)
    results: list[RuntimeValue] = []
    for way, threads in machine.memo.recall(threads_by_way, machine.active, ways):
        own = _run_way(machine, op.regions[way], threads)
        results = all_merged(threads, own, results) if results else own
    return results


def _run_way(machine: Machine, region: Region, threads: Array) -> list[RuntimeValue]:
    if not region.blocks:
        return []
    with machine.only(threads):
        return machine.run(region.entry)


@MEANINGS.of("scf.if", takes_unknown=True)
def scf_if(op: Op) -> Action:
    def action(machine: Machine, condition: Array | Unknown) -> Outcome:
        if isinstance(condition, Unknown):
            return _run_ways(machine, op, condition)
        return _run_ways(machine, op, machine.memo.recall(then_or_else, condition))

    return action


@MEANINGS.of("affine.if", takes_unknown=True)
def affine_if(op: Op) -> Action:
    try:
        constraints = parse_set(Scanner(Source(op.properties["condition"].body or "")))
    except IRError as error:
        raise IRError(op.location, f"in this affine_set: {error.diagnostic.message}") from error
    apply = affine_map(op, constraints)

    def action(machine: Machine, *inputs: RuntimeValue) -> Outcome:
        sides = apply(machine, inputs)  # each must be 0 or more
        if isinstance(sides, Unknown):
            return _run_ways(machine, op, sides)
        lowest = functools.reduce(np.minimum, sides, same_for_all(0))
        return _run_ways(machine, op, then_or_else(lowest >= 0))

    return action


@MEANINGS.of("scf.index_switch", takes_unknown=True)
def index_switch(op: Op) -> Action:
    cases: Sequence[int] = op.properties["cases"].values

    def action(machine: Machine, index: Array | Unknown) -> Outcome:
        if isinstance(index, Unknown):
            return _run_ways(machine, op, index)
        ways = np.zeros_like(index)  # the default region comes first
        for way, case in enumerate(cases, 1):
            ways[index == case] = way
        return _run_ways(machine, op, ways)

    return action
