"""Running a region, which may be several basic blocks joined by `cf.br` and `cf.cond_br`.

Each thread waits at some block. The blocks run one at a time, each for the threads that wait there,
in an order that lets threads which have parted meet again.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from irlab.ir import Block, Op, Region, Value
from irlab.ir.arrays import Array
from irlab.simulator.mlir.branches import then_or_else, threads_by_way
from irlab.simulator.mlir.machine import Machine
from irlab.simulator.mlir.sites import KERNELS
from irlab.simulator.mlir.values import RuntimeValue, Unknown, all_merged, merged
from irlab.simulator.reconvergence import in_running_order, schedule


class Arrival(NamedTuple):
    """Threads, and the values that they bring to a block or out of the region."""

    threads: Array
    values: list[RuntimeValue]

    def joined(self, earlier: "Arrival | None") -> "Arrival":
        if earlier is None:
            return self
        values = all_merged(self.threads, self.values, earlier.values)
        return Arrival(self.threads | earlier.threads, values)


def run_region(
    machine: Machine, region: Region, arguments: Sequence[RuntimeValue]
) -> list[RuntimeValue] | Unknown:
    """Run a region from its entry, and return the values that it ends with."""
    if len(region.blocks) == 1:
        return machine.run(region.entry, arguments)
    with machine.only(machine.active):
        return _Walk(machine, region).run(list(arguments))


class _Walk:
    def __init__(self, machine: Machine, region: Region) -> None:
        self.machine = machine
        self.region = region
        self.all_threads = machine.active
        self.successors = {block: _terminator(block).successors for block in region.blocks}
        self.waiting: dict[Block, Arrival] = {}
        self.defined: dict[Value, RuntimeValue] = {}  # as of the last time that each block ran

    def run(self, arguments: list[RuntimeValue]) -> list[RuntimeValue] | Unknown:
        self.waiting[self.region.entry] = Arrival(self.all_threads, arguments)
        finished = None
        order = schedule(self.region.entry, self.successors)
        for block in in_running_order(order, self.waiting.keys):
            passed = self._run_block(block)
            terminator = _terminator(block)
            if not terminator.successors:
                finished = Arrival(self.machine.active, passed).joined(finished)
            elif unknown := self._branch(terminator, passed):
                return self._may_run_the_rest(terminator, unknown)
        assert finished
        return finished.values

    def _run_block(self, block: Block) -> list[RuntimeValue]:
        machine = self.machine
        threads, arguments = self.waiting.pop(block)
        is_everyone = np.array_equal(threads, self.all_threads)
        machine.active = self.all_threads if is_everyone else threads
        passed = machine.run(block, arguments)

        # A thread that has left a loop still needs the values of its own last iteration.
        for value in _used_elsewhere(block):
            if value in self.defined and not is_everyone:
                machine.values[value] = merged(threads, machine.values[value], self.defined[value])
            self.defined[value] = machine.values[value]
        return passed

    def _branch(self, branch: Op, passed: list[RuntimeValue]) -> Unknown | None:
        """Send the active threads on. If their way is not known, say why."""
        machine = self.machine
        if branch.name == "cf.br":
            self._send(branch.successors[0], Arrival(machine.active, passed))
            return None
        if branch.name != "cf.cond_br":
            return Unknown.at(branch, f"the {branch.name}")

        condition, *both = passed
        assert isinstance(condition, np.ndarray | Unknown)
        machine.tell_branch(branch, condition)
        if isinstance(condition, Unknown):
            return condition
        split = len(branch.group("if_true"))
        arguments = both[:split], both[split:]
        for way, threads in threads_by_way(machine.active, then_or_else(condition)):
            self._send(branch.successors[way], Arrival(threads, arguments[way]))
        return None

    def _send(self, block: Block, arrival: Arrival) -> None:
        self.waiting[block] = arrival.joined(self.waiting.get(block))
        is_kernel = self.region.op is not None and self.region.op.name in KERNELS
        only_returns = block.first is block.last and not self.successors[block]
        if is_kernel and only_returns:
            self.machine.live = self.machine.live & ~arrival.threads

    def _may_run_the_rest(self, branch: Op, condition: Unknown) -> Unknown:
        reachable = dict.fromkeys([*branch.successors, *self.waiting])
        pending = list(reachable)
        while pending:
            for successor in self.successors[pending.pop()]:
                if successor not in reachable:
                    reachable[successor] = None
                    pending.append(successor)
        self.machine.may_run(list(reachable), condition)
        for block in reachable:
            if _terminator(block).name == "cf.cond_br":
                self.machine.tell_branch(_terminator(block), condition)
        return condition


def _terminator(block: Block) -> Op:
    assert block.last
    return block.last


def _used_elsewhere(block: Block) -> list[Value]:
    results = [result for op in block for result in op.results]
    return [
        value
        for value in (*block.arguments, *results)
        if any(user.block is not block for user in value.users)
    ]
