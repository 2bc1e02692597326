"""Branches, loops and calls. Threads that part ways are masked off, and join again at the end of the op."""

from collections.abc import Sequence
from functools import reduce
from itertools import count
from typing import Any

import numpy as np

from irlab.ir import IRError, Op, Region, limits
from irlab.ir.arrays import Array
from irlab.ir.source import Source
from irlab.ir.structure import find_symbol
from irlab.ir.syntax.affine_parser import parse_set
from irlab.ir.syntax.scanner import Scanner
from irlab.simulator.mlir.arithmetic import applied
from irlab.simulator.mlir.machine import Action, Machine, is_shared, meaning, opaque
from irlab.simulator.mlir.trace import Turn
from irlab.simulator.mlir.values import Unknown, first_unknown, merged, uniform, unsigned, wrap


def run_region(machine: Machine, region: Region, arguments: Sequence[Any]) -> Any:
    """Follows branches between blocks for as long as all threads take the same."""
    block = region.entry
    while True:
        passed, end = machine.run(block, arguments), block.last
        assert end
        if not end.successors:
            return passed
        if end.name == "cf.br":
            block, arguments = end.successors[0], passed
            continue
        condition = passed[0] if end.name == "cf.cond_br" else Unknown.at(end, f"the {end.name}")
        if not isinstance(condition, Unknown):
            taken = machine.active & (condition != 0)
            if not taken.any() or (taken == machine.active).all():
                block = end.successors[not taken.any()]
                arguments = [machine.values[value] for value in end.group("if_true" if taken.any() else "if_false")]
                continue
            condition = Unknown.at(end, "when threads join again after the cf.cond_br")
        return machine.run_in_doubt([_reachable_from(end)], condition)


def _reachable_from(branch: Op) -> Region:
    """Not a real region: the blocks keep their owner."""
    region = Region()
    region.blocks = list(dict.fromkeys(branch.successors))
    for block in region.blocks:
        assert block.last
        region.blocks += [each for each in dict.fromkeys(block.last.successors) if each not in region.blocks]
    return region


def branch(machine: Machine, ways: list[tuple[Array, Region]]) -> Any:
    """Each region is run by the threads that chose it."""
    results: list[Any] | None = None
    for chosen, region in ways:
        threads = machine.active & chosen
        if region.blocks and threads.any():
            with machine.only(threads):
                own = machine.run(region.entry)
            results = own if results is None else [merged(threads, *pair) for pair in zip(own, results, strict=True)]
    return results or []


@meaning("scf.if", sees_unknown=True)
def scf_if(op: Op) -> Action:
    def action(machine: Machine, condition: Any) -> Any:
        if isinstance(condition, Unknown):
            return machine.run_in_doubt(op.regions, condition)
        return branch(machine, [(condition != 0, op.regions[0]), (condition == 0, op.regions[1])])

    return action


@meaning("affine.if", sees_unknown=True)
def affine_if(op: Op) -> Action:
    try:
        constraints = parse_set(Scanner(Source(op.properties["condition"].body or "")))
    except IRError as error:
        raise IRError(op.location, f"in this affine_set: {error.diagnostic.message}") from error

    def action(machine: Machine, *inputs: Any) -> Any:
        sides = applied(machine, op, constraints, inputs)
        if isinstance(sides, Unknown):
            return machine.run_in_doubt(op.regions, sides)
        inside = reduce(np.minimum, sides, uniform(0)) >= 0
        return branch(machine, [(inside, op.regions[0]), (~inside, op.regions[1])])

    return action


@meaning("scf.index_switch", sees_unknown=True)
def switch(op: Op) -> Action:
    cases = op.properties["cases"].values

    def action(machine: Machine, index: Any) -> Any:
        if isinstance(index, Unknown):
            return machine.run_in_doubt(op.regions, index)
        choices = [~np.isin(index, cases), *(index == case for case in cases)]
        return branch(machine, list(zip(choices, op.regions, strict=True)))

    return action


def counted_loop(machine: Machine, op: Op, bounds: Sequence[Any], carried: list[Any]) -> Any:
    if unknown := first_unknown(bounds):
        return machine.run_in_doubt(op.regions, unknown)
    (lower, upper, step), body, outer, threads = bounds, op.regions[0].entry, machine.turns, machine.active
    width = body.arguments[0].type.width
    if "unsignedCmp" in op.properties:
        enters, stride = unsigned(lower, width) < unsigned(upper, width), unsigned(step, width)
    else:
        enters, stride = lower < upper, np.maximum(step, 0).view(np.uint64)
    enters = enters & threads
    if (stuck := enters & (stride == 0)).any():
        where = machine.whereabouts(int(stuck.argmax()))
        raise IRError(
            op.location, f"this loop would never reach its end, or the step limit: its step is not above 0 for {where}"
        )
    trips = np.where(enters, (unsigned(upper - lower, width) - 1) // np.maximum(stride, 1) + 1, 0)
    by_all, most, name = int(trips[threads].min()), int(trips.max()), f"%{body.arguments[0].name}"
    if most * sum(1 for _ in body) > machine.steps_left:  # say so now, rather than after all those steps
        machine.spend(machine.steps_left + 1, op)

    with machine.only(threads):
        for number in range(most):
            counter = wrap(lower + number * step, width)
            machine.turns = (*outer, Turn(name, number, counter))
            if number < by_all:
                carried = machine.run(body, [counter, *carried])
            else:
                machine.active = trips > number
                yielded = machine.run(body, [counter, *carried])
                carried = [merged(machine.active, *pair) for pair in zip(yielded, carried, strict=True)]
    return carried


@meaning("scf.for", sees_unknown=True)
def scf_for(op: Op) -> Action:
    return lambda machine, *operands: counted_loop(machine, op, operands[:3], list(operands[3:]))


@meaning("affine.for", sees_unknown=True)
def affine_for(op: Op) -> Action:
    assert op.definition
    spans = {name: op.definition.span(op, name) for name in ("lower", "upper", "inits")}

    def action(machine: Machine, *operands: Any) -> Any:
        def bound(side: str, pick: Any) -> Any:
            results = applied(machine, op, op.properties[f"{side}BoundMap"], operands[spans[side]])
            return results if isinstance(results, Unknown) else reduce(pick, results)

        bounds = bound("lower", np.maximum), bound("upper", np.minimum), uniform(op.properties["step"].value)
        return counted_loop(machine, op, bounds, list(operands[spans["inits"]]))

    return action


@meaning("scf.while", sees_unknown=True)
def scf_while(op: Op) -> Action:
    before, after = (region.entry for region in op.regions)

    def action(machine: Machine, *operands: Any) -> Any:
        carried, results, outer = list(operands), None, machine.turns
        with machine.only(machine.active):
            for number in count():
                machine.turns = (*outer, Turn("", number, None))
                condition, *passed = machine.run(before, carried)
                if isinstance(condition, Unknown):
                    return machine.run_in_doubt(op.regions, condition)
                leaving = machine.active & (condition == 0)
                if leaving.any():
                    results = [merged(leaving, *pair) for pair in zip(passed, results or passed, strict=True)]
                    machine.active = machine.active & ~leaving
                    if not machine.active.any():
                        return results
                carried = machine.run(after, passed)

    return action


@meaning("scf.execute_region", sees_unknown=True)
@meaning("memref.alloca_scope", sees_unknown=True)
def scope(op: Op) -> Action:
    return lambda machine: run_region(machine, op.regions[0], [])


def _is_writable_global(symbol: object) -> bool:
    return isinstance(symbol, Op) and symbol.name == "memref.global" and "constant" not in symbol.properties


@meaning("func.call", sees_unknown=True)
def call(op: Op) -> Action:
    callee = find_symbol(op, op.properties["callee"].path)

    def action(machine: Machine, *arguments: Any) -> Any:
        if not callee or not callee.regions[0].blocks:
            for view in (view for symbol, view in machine.named.items() if _is_writable_global(symbol)):
                view.buffer.forget()
            if any(map(is_shared, op.operands)):
                machine.trace(op).unknown = "it hands shared memory to a function that has no body here"
            return opaque(op)(machine, *arguments)
        if machine.doubt and (callee, True) in machine.calls:
            return machine.doubt
        if len(machine.calls) == limits.CALL_DEPTH:
            raise IRError(op.location, f"calls are nested deeper than irlab's limit of {limits.CALL_DEPTH}")
        caller_values, machine.values = machine.values, {}
        machine.calls.append((callee, bool(machine.doubt)))
        try:
            return run_region(machine, callee.regions[0], arguments)
        finally:
            machine.values = caller_values
            machine.calls.pop()

    return action
