"""Calls, and the ops that only wrap a region."""

from irlab.ir import IRError, Op, limits
from irlab.ir.structure import find_symbol
from irlab.simulator.mlir.blocks import run_region
from irlab.simulator.mlir.machine import Action, Machine, Outcome
from irlab.simulator.mlir.meanings import Meanings
from irlab.simulator.mlir.opaque import opaque
from irlab.simulator.mlir.sites import is_shared
from irlab.simulator.mlir.values import RuntimeValue

MEANINGS = Meanings()


@MEANINGS.of("scf.execute_region", "memref.alloca_scope", takes_unknown=True)
def scope(op: Op) -> Action:
    return lambda machine: run_region(machine, op.regions[0], [])


@MEANINGS.of("func.call", takes_unknown=True)
def call(op: Op) -> Action:
    callee = find_symbol(op, op.properties["callee"].path)
    if not callee or not callee.regions[0].blocks:
        return _call_without_body(op)

    def action(machine: Machine, *arguments: RuntimeValue) -> Outcome:
        condition = machine.unknown_condition
        if condition and (callee, True) in machine.calls:
            return condition  # a recursion of unknown depth has been through here once
        if len(machine.calls) == limits.CALL_DEPTH:
            message = f"calls are nested deeper than irlab's limit of {limits.CALL_DEPTH}"
            raise IRError(op.location, message)
        callers_values = machine.values
        machine.values = {}
        machine.calls.append((callee, bool(condition)))
        try:
            return run_region(machine, callee.regions[0], arguments)
        finally:
            machine.values = callers_values
            machine.calls.pop()

    return action


def _call_without_body(op: Op) -> Action:
    assume_the_worst = opaque(op)

    def action(machine: Machine, *arguments: RuntimeValue) -> Outcome:
        for symbol, view in machine.simulation.named.items():
            if _is_writable_global(symbol):
                view.buffer.forget()
        if any(is_shared(operand) for operand in op.operands):
            reason = "it hands shared memory to a function that has no body here"
            machine.tell_uncertain(op, "shared", reason)
        return assume_the_worst(machine, *arguments)

    return action


def _is_writable_global(symbol: object) -> bool:
    if not isinstance(symbol, Op):
        return False
    return symbol.name == "memref.global" and "constant" not in symbol.properties
