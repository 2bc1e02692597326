"""Replaying a loop that has run before, in place of running it again.

A kernel is mostly profiled without its data. Its innermost loop then only reads buffers of which
nothing is known, so from the same values it makes the same accesses and gives the same results.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from irlab.ir import Block, Op, Value
from irlab.simulator.events import Access
from irlab.simulator.launch import Iteration
from irlab.simulator.memory import Buffer
from irlab.simulator.mlir.machine import Machine
from irlab.simulator.mlir.values import RuntimeValue

MOST_TAPED_STEPS = 4096


class Tape(NamedTuple):
    """What one run of a loop did."""

    accesses: list[tuple[Iteration, Access]]
    buffers: set[Buffer]
    results: list[RuntimeValue]
    steps: int


class Replayer:
    def __init__(self, body: Block) -> None:
        self.only_reads = all(_only_reads(op) for op in body if op is not body.last)
        inside = {*body.arguments, *(result for op in body for result in op.results)}
        used = (operand for op in body for operand in op.operands)
        self.outer_values: list[Value] = [value for value in used if value not in inside]

    def run(
        self,
        machine: Machine,
        operands: Sequence[RuntimeValue],
        steps: int,
        run_loop: Callable[[], list[RuntimeValue]],
    ) -> list[RuntimeValue]:
        """The results of a loop that takes this many steps: from a tape, or by running it."""
        if not self.only_reads or steps > MOST_TAPED_STEPS or machine.unknown_condition:
            return run_loop()
        inputs = [machine.active, *operands, *(machine.values[each] for each in self.outer_values)]
        key = (self, *map(id, inputs))
        tape, _ = machine.memo.results.get(key, (None, None))
        if isinstance(tape, Tape) and _knows_no_data(tape):
            _play(machine, tape)
            return tape.results

        accesses: list[tuple[Iteration, Access]] = []
        machine.taped = accesses
        results = run_loop()
        machine.taped = None
        tape = Tape(accesses, {access.buffer for _, access in accesses}, results, steps)
        if _knows_no_data(tape):
            machine.memo.keep(key, tape, inputs, weight=len(accesses) + len(results))
        return results


def _only_reads(op: Op) -> bool:
    makes_or_fills_a_buffer = op.name.startswith(("memref.alloc", "linalg."))
    return op.has("pure") and not op.regions and not makes_or_fills_a_buffer


def _knows_no_data(tape: Tape) -> bool:
    return all(buffer.is_blank for buffer in tape.buffers)


def _play(machine: Machine, tape: Tape) -> None:
    batch = machine.batch
    handlers = machine.simulation.access_handlers
    outer = batch.iterations
    for iteration, access in tape.accesses:
        batch.iterations = (*outer, iteration)
        for handle in handlers[access.space]:
            handle(access)
    batch.iterations = outer
    machine.steps_left -= tape.steps
