"""Loops. A thread that is done waits, masked off, until the others are too."""

import functools
import itertools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from irlab.ir import IRError, Op
from irlab.ir.arrays import Array, unsigned, wrap
from irlab.simulator.launch import Iteration
from irlab.simulator.mlir.arithmetic import affine_map
from irlab.simulator.mlir.machine import Action, Machine, Outcome
from irlab.simulator.mlir.meanings import Meanings
from irlab.simulator.mlir.replay import Replayer
from irlab.simulator.mlir.values import RuntimeValue, Unknown, all_merged, same_for_all

MEANINGS = Meanings()

Bound = Array | Unknown


class Trips(NamedTuple):
    """How many iterations a counted loop makes."""

    by_thread: Array  # 0 for a thread that is not active
    fewest: int  # of any active thread
    most: int


class CountedLoop:
    """An scf.for or affine.for, whose trip counts are known before it starts."""

    def __init__(self, op: Op) -> None:
        self.op = op
        self.body = op.regions[0].entry
        counter = self.body.arguments[0]
        self.counter_name = f"%{counter.name}"
        self.width: int = counter.type.width
        self.is_unsigned = "unsignedCmp" in op.properties
        self.length = sum(1 for _ in self.body)
        self.replayer = Replayer(self.body)

    def run(
        self, machine: Machine, lower: Bound, upper: Bound, step: Bound, *initial: RuntimeValue
    ) -> Outcome:
        if isinstance(lower, Unknown):
            return self._may_run(machine, lower)
        if isinstance(upper, Unknown):
            return self._may_run(machine, upper)
        if isinstance(step, Unknown):
            return self._may_run(machine, step)

        threads = machine.active
        trips = machine.memo.recall(self._count_trips, machine, threads, lower, upper, step)
        steps = trips.most * self.length
        if steps > machine.steps_left:  # say so now, not after all those steps
            raise machine.out_of_steps(self.op)
        self._tell_tests(machine, trips)
        iterate = functools.partial(self._iterate, machine, trips, lower, step, list(initial))
        return self.replayer.run(machine, (lower, upper, step, *initial), steps, iterate)

    def _iterate(
        self, machine: Machine, trips: Trips, lower: Array, step: Array, carried: list[RuntimeValue]
    ) -> list[RuntimeValue]:
        batch = machine.batch
        outer = batch.iterations
        with machine.only(machine.active):
            for number, counter in enumerate(self._counters(machine, lower, step, trips.most)):
                batch.iterations = (*outer, Iteration(number, self.counter_name, counter))
                if number < trips.fewest:
                    carried = machine.run(self.body, [counter, *carried])
                else:
                    machine.active = trips.by_thread > number
                    yielded = machine.run(self.body, [counter, *carried])
                    carried = all_merged(machine.active, yielded, carried)
        return carried

    def _may_run(self, machine: Machine, bound: Unknown) -> Unknown:
        machine.tell_branch(self.op, bound)
        return machine.may_run_regions(self.op.regions, bound)

    def _count_trips(
        self, machine: Machine, threads: Array, lower: Array, upper: Array, step: Array
    ) -> Trips:
        if self.is_unsigned:
            enters = unsigned(lower, self.width) < unsigned(upper, self.width)
            stride = unsigned(step, self.width)
        else:
            enters = lower < upper
            stride = np.maximum(step, 0).view(np.uint64)
        enters = enters & threads
        stuck = enters & (stride == 0)
        if stuck.any():
            thread = machine.batch.describe(int(stuck.argmax()))
            raise IRError(
                self.op.location,
                "this loop would never reach its end, or the step limit: "
                f"its step is not above 0 for {thread}",
            )
        distance = unsigned(upper - lower, self.width)
        trips = np.where(enters, (distance - 1) // np.maximum(stride, 1) + 1, 0)
        return Trips(trips, int(trips[threads].min()), int(trips.max()))

    def _tell_tests(self, machine: Machine, trips: Trips) -> None:
        """The loop's test is a branch, which each thread takes once more than it has trips."""
        if trips.fewest == trips.most:
            machine.tell_branch(self.op, None, repeats=trips.most + 1)
            return
        told = 0
        for last in np.unique(trips.by_thread[machine.active]).tolist():
            with machine.only(machine.active & (trips.by_thread >= last)):
                if last > told:
                    machine.tell_branch(self.op, None, repeats=last - told)
                machine.tell_branch(self.op, trips.by_thread == last)
            told = last + 1

    def _counters(self, machine: Machine, lower: Array, step: Array, count: int) -> Iterator[Array]:
        if len(lower) == len(step) == 1 and not self.is_unsigned:
            counters = itertools.count(lower.item(), step.item())
            return map(same_for_all, itertools.islice(counters, count))
        numbers = map(same_for_all, range(count))
        return (machine.memo.recall(self._counter, lower, step, number) for number in numbers)

    def _counter(self, lower: Array, step: Array, number: Array) -> Array:
        return wrap(lower + number * step, self.width)


@MEANINGS.of("scf.for", takes_unknown=True)
def scf_for(op: Op) -> Action:
    return CountedLoop(op).run


@MEANINGS.of("affine.for", takes_unknown=True)
def affine_for(op: Op) -> Action:
    assert op.definition
    loop = CountedLoop(op)
    lower_at, upper_at, initial_at = (
        op.definition.span(op, name) for name in ("lower", "upper", "inits")
    )
    lower_map = affine_map(op, op.properties["lowerBoundMap"])
    upper_map = affine_map(op, op.properties["upperBoundMap"])
    step = same_for_all(op.properties["step"].value)

    def action(machine: Machine, *operands: RuntimeValue) -> Outcome:
        lower = _tightest(lower_map(machine, operands[lower_at]), np.maximum)
        upper = _tightest(upper_map(machine, operands[upper_at]), np.minimum)
        return loop.run(machine, lower, upper, step, *operands[initial_at])

    return action


def _tightest(bounds: Sequence[Array] | Unknown, pick: np.ufunc) -> Bound:
    if isinstance(bounds, Unknown):
        return bounds
    return functools.reduce(pick, bounds)


@MEANINGS.of("scf.while", takes_unknown=True)
def scf_while(op: Op) -> Action:
    test, body = (region.entry for region in op.regions)

    def action(machine: Machine, *initial: RuntimeValue) -> Outcome:
        outer = machine.batch.iterations
        carried = list(initial)
        results: list[RuntimeValue] = []
        with machine.only(machine.active):
            for number in itertools.count():
                machine.batch.iterations = (*outer, Iteration(number))
                condition, *passed = machine.run(test, carried)
                assert isinstance(condition, np.ndarray | Unknown)
                machine.tell_branch(op, condition)
                if isinstance(condition, Unknown):
                    return machine.may_run_regions(op.regions, condition)
                leaving = machine.active & (condition == 0)
                if leaving.any():
                    results = all_merged(leaving, passed, results or passed)
                    machine.active = machine.active & ~leaving
                if not machine.active.any():
                    break
                carried = machine.run(body, passed)
        return results

    return action
