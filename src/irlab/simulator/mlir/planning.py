"""Turning an op into a step that the machine can run."""

from collections.abc import Mapping

from irlab.ir import MemRefType, Op, Type, Value
from irlab.ir.arrays import Array, has_numbers
from irlab.ir.types import WholeNumberType
from irlab.simulator.mlir import (
    accesses,
    arithmetic,
    branches,
    calls,
    loops,
    memrefs,
    threads,
    vectors,
)
from irlab.simulator.mlir.machine import Action, Machine, Outcome, Step
from irlab.simulator.mlir.opaque import opaque
from irlab.simulator.mlir.values import RuntimeValue, Unknown

MEANINGS = {
    **accesses.MEANINGS,
    **arithmetic.MEANINGS,
    **branches.MEANINGS,
    **calls.MEANINGS,
    **loops.MEANINGS,
    **memrefs.MEANINGS,
    **threads.MEANINGS,
    **vectors.MEANINGS,
}


def plan(op: Op, given: Mapping[Value, RuntimeValue]) -> Step:
    """`given` holds results that the user has stated, such as the size of a dimension."""
    if op.results and op.result in given:
        return Step(op, lambda *_: given[op.result], takes_unknown=True)
    meaning = MEANINGS.get(op.name)
    can_hold_all = all(_can_hold(value.type) for value in (*op.operands, *op.results))
    if not meaning or not (can_hold_all or meaning.takes_unknown):
        return Step(op, opaque(op), takes_unknown=True)
    try:
        action = meaning.plan(op)
    except Unknown:
        return Step(op, opaque(op), takes_unknown=True)
    if meaning.is_function and all(_makes_addresses(result.type) for result in op.results):
        action = _remembered(action)
    return Step(op, action, meaning.takes_unknown)


def _can_hold(type: Type) -> bool:
    return has_numbers(type) or isinstance(type, MemRefType)


def _makes_addresses(type: Type) -> bool:
    """Floats and vectors are a kernel's data, which seldom repeats."""
    return isinstance(type, WholeNumberType | MemRefType)


def _remembered(action: Action) -> Action:
    def compute(machine: Machine, _active: Array, *operands: RuntimeValue) -> Outcome:
        return action(machine, *operands)

    def recall(machine: Machine, *operands: RuntimeValue) -> Outcome:
        return machine.memo.recall(compute, machine, machine.active, *operands)

    return recall
