"""Arithmetic. What each op computes is in its dialect's table; this applies it to the threads."""

from collections.abc import Callable, Sequence

import numpy as np

from irlab.dialects.affine_semantics import map_computation
from irlab.dialects.computation import Computation
from irlab.dialects.semantics import SEMANTICS
from irlab.ir import Op
from irlab.ir.affine import AffineMap
from irlab.ir.arrays import Array, NotModelled
from irlab.simulator.mlir.machine import Action, Machine, Outcome
from irlab.simulator.mlir.meanings import Meanings
from irlab.simulator.mlir.values import RuntimeValue, Unknown, first_unknown, merged, same_for_all

MEANINGS = Meanings()

MapAction = Callable[[Machine, Sequence[RuntimeValue]], list[Array] | Unknown]


@MEANINGS.of(*SEMANTICS, is_function=True)
def computed(op: Op) -> Action:
    try:
        computation = SEMANTICS[op.name](op)
    except NotModelled as reason:
        raise Unknown(str(reason)) from reason

    def action(machine: Machine, *operands: Array) -> Outcome:
        if _is_undefined(machine, computation, operands):
            return Unknown.at(op, computation.undefined_as)
        result = computation.compute(*operands)
        if isinstance(result, list):
            return [_canonical(each) for each in result]
        return _canonical(result)

    return action


def affine_map(op: Op, map: AffineMap) -> MapAction:
    """An action that gives the results of one of the op's affine maps."""
    computation = map_computation(map)

    def action(machine: Machine, inputs: Sequence[RuntimeValue]) -> list[Array] | Unknown:
        if unknown := first_unknown(inputs):
            return unknown
        if _is_undefined(machine, computation, inputs):
            return Unknown.at(op, computation.undefined_as)
        return [_canonical(result) for result in computation.compute(*inputs)]

    return action


def _is_undefined(machine: Machine, computation: Computation, operands: Sequence[object]) -> bool:
    """Inactive threads compute too, and it does not matter if they divide by zero."""
    if computation.is_undefined is None:
        return False
    return machine.any_active(computation.is_undefined(*operands))


def _canonical(value: Array) -> Array:
    """One object for each integer that all threads share, so that the memo recognises it."""
    if value.shape == (1,) and value.dtype == np.int64:
        return same_for_all(int(value[0]))
    return value


@MEANINGS.of("arith.select", takes_unknown=True, is_function=True)
def select(op: Op) -> Action:
    """Unlike the table's, this one also chooses between memrefs, and past an unknown operand."""

    def action(
        machine: Machine, condition: Array | Unknown, yes: RuntimeValue, no: RuntimeValue
    ) -> RuntimeValue:
        if yes is no:
            return yes
        if isinstance(condition, Unknown):
            return condition
        chosen = condition != 0
        if not machine.any_active(chosen):
            return no
        if not machine.any_active(~chosen):
            return yes
        return merged(chosen, yes, no)

    return action
