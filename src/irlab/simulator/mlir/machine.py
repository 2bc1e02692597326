"""The interpreter. All threads of the block take each op together; a mask says which of them really do."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np

from irlab.ir import Block, Diagnostic, IRError, MemRefType, Op, Region, Value, limits
from irlab.ir.arrays import Array
from irlab.simulator.mlir.memory import Buffer, View
from irlab.simulator.mlir.settings import Settings
from irlab.simulator.mlir.trace import Trace, Turn, describe
from irlab.simulator.mlir.values import Unknown, first_unknown, has_numbers

# An op's meaning is looked up once. It takes the machine and the operands, and gives the result, or a list of them.
Action = Callable[..., Any]
Meaning = Callable[[Op], Action]
MEANINGS: dict[str, Meaning] = {}
SEES_UNKNOWN: set[str] = set()

_NO_ACCESS = ("memref.dealloc", "memref.extract_", "memref.rank", "gpu.launch_func", "func.return", "gpu.return", "cf.")


def meaning(names: str, sees_unknown: bool = False) -> Callable[[Meaning], Meaning]:
    """Unless it `sees_unknown`, an op with an unknown operand is not run, and its results are unknown."""

    def register(function: Meaning) -> Meaning:
        dialect, _, rest = names.partition(".")
        for name in (f"{dialect}.{short}" for short in rest.split()):
            MEANINGS[name] = function
            SEES_UNKNOWN.update([name] * sees_unknown)
        return function

    return register


def is_shared(value: Value) -> bool:
    return isinstance(value.type, MemRefType) and value.type.is_shared


def is_shared_access(op: Op) -> bool:
    """An op that irlab does not know may well read a shared buffer that it is given."""
    if not op.definition:
        return any(map(is_shared, op.operands))
    if op.definition.reads or op.definition.writes:
        return any(is_shared(v) for name in (op.definition.reads, op.definition.writes) if name for v in op.group(name))
    is_plumbing = op.name in MEANINGS or op.has("terminator") or op.name.startswith(_NO_ACCESS)
    return not is_plumbing and not any(map(is_shared, op.results)) and any(map(is_shared, op.operands))


class Machine:
    def __init__(self, block: Sequence[int], lanes: int, traces: dict[Op, Trace], settings: Settings) -> None:
        self.block, self.lanes, self.traces = block, lanes, traces
        self.thread = np.arange(-(-math.prod(block) // lanes) * lanes)  # whole warps
        self.ids: dict[str, list[Any]] = {}  # x, y and z of thread_id, block_dim and so on
        self.values: dict[Value, Any] = {}
        self.given: dict[Value, Any] = {}  # results that the user has stated, such as a size
        self.buffers: dict[object, Buffer] = {}
        self.named: dict[object, View] = {}  # the buffers that exist once: globals and shared allocations
        self.active: Array = self.thread < math.prod(block)
        self.doubt: Unknown | None = None  # set while it is not known whether the code runs at all
        self.turns: tuple[Turn, ...] = ()
        self.hides_shared = False  # a cast has taken the memory space out of some shared memref's type
        self.calls: list[tuple[Op, bool]] = []  # each with whether it was made in doubt
        self.warnings: dict[Op, Diagnostic] = {}
        self.most_steps = self.steps_left = settings.max_steps
        self.wording = settings.wording
        self.warps_left = limits.WARP_ACCESSES
        self._plans: dict[Block, list[tuple[Op, Action, bool]]] = {}

    def run(self, block: Block, arguments: Sequence[Any] = ()) -> list[Any]:
        """Returns what the block's terminator is given."""
        values, last = self.values, block.last
        assert last
        values.update(zip(block.arguments, arguments, strict=True))
        if block not in self._plans:
            self._plans[block] = [plan(op) for op in block if op is not last]
        self.spend(len(self._plans[block]) + 1, block.region.op if block.region else None)
        for step in self._plans[block]:
            self.perform(*step)
        return [values[operand] for operand in last.operands]

    def perform(self, op: Op, action: Action, sees_unknown: bool) -> None:
        values = self.values
        operands = [values[operand] for operand in op.operands]
        try:
            outcome = (not sees_unknown and first_unknown(operands)) or action(self, *operands)
        except Unknown as unknown:
            outcome = unknown.with_traceback(None)
        except IRError:
            raise
        except (ValueError, LookupError, TypeError, AttributeError, OverflowError) as error:
            raise IRError(op.location, f"this {op.name} makes no sense to run; does mlir-opt accept it?") from error
        if type(outcome) is list:
            values.update(zip(op.results, outcome, strict=False))
        else:
            for result in op.results:
                values[result] = self.given.get(result, outcome)

    def spend(self, steps: int, op: Op | None) -> None:
        self.steps_left -= steps
        if self.steps_left < 0 and op:
            loop = next((each for each in (op, *op.ancestors()) if each.name.endswith((".for", ".while"))), op)
            message = f"stopped at the step limit of {self.most_steps:,} ops: does this {loop.name} ever end?"
            if self.wording.max_steps:
                message += f" If it does, raise the limit with {self.wording.max_steps}"
            raise IRError(loop.location, message)

    @contextmanager
    def only(self, active: Array, doubt: Unknown | None = None) -> Iterator[None]:
        saved = self.active, self.doubt, self.turns
        self.active, self.doubt = active, self.doubt or doubt
        try:
            yield
        finally:
            self.active, self.doubt, self.turns = saved

    def run_in_doubt(self, regions: Sequence[Region], doubt: Unknown) -> Unknown:
        """Once through code that may run any number of times, to learn what it may touch."""
        with self.only(self.active, doubt):
            for region in regions:
                for block in region.blocks[1:]:  # which may use values of blocks that come later in the text
                    self.values |= dict.fromkeys([*block.arguments, *(v for op in block for v in op.results)], doubt)
                for block in region.blocks:
                    if block.last:
                        self.run(block, [doubt] * len(block.arguments))
        return doubt

    def adopt(self, view: View) -> View:
        self.buffers[view.buffer.origin] = view.buffer
        return view

    def forget(self, memref: Value, view: Any) -> None:
        """Something wrote to this memref, at a place that is not known."""
        for buffer in [view.buffer] if isinstance(view, View) else self.buffers.values():
            if isinstance(view, View) or self.hides_shared or buffer.type.is_shared == is_shared(memref):
                buffer.forget()

    def trace(self, op: Op) -> Trace:
        return self.traces.get(op) or self.traces.setdefault(op, Trace(op))

    def whereabouts(self, thread: int) -> str:
        x, y, z = (int(ids[thread]) for ids in self.ids["thread_id"])
        place = f"lane {thread % self.lanes} of warp {thread // self.lanes} (thread {x}, {y}, {z})"
        return ", in ".join(filter(None, [place, describe(self.turns, thread)]))


def plan(op: Op) -> tuple[Op, Action, bool]:
    fits = all(has_numbers(value.type) or isinstance(value.type, MemRefType) for value in (*op.operands, *op.results))
    if op.name in SEES_UNKNOWN or (op.name in MEANINGS and fits):
        try:
            return op, MEANINGS[op.name](op), op.name in SEES_UNKNOWN
        except Unknown:
            pass
    return op, opaque(op), True


def opaque(op: Op) -> Action:
    """An op that is not interpreted may do anything to the buffers it is given, and run its regions at will."""
    unknown, definition = (
        Unknown(f"the {op.name} on line {op.location.line}, which irlab does not interpret"),
        op.definition,
    )
    is_harmless = (op.has("pure") and not (definition and definition.writes)) or op.name.startswith(_NO_ACCESS)
    has_no_cost_model = is_shared_access(op)

    def action(machine: Machine, *operands: Any) -> Unknown:
        if has_no_cost_model:
            machine.trace(op).unknown = f"irlab has no cost model for this {op.name}"
        for value, view in zip(op.operands, operands, strict=True):
            if isinstance(value.type, MemRefType) and not (is_harmless and not op.name.startswith("linalg.")):
                machine.forget(value, view)
        return machine.run_in_doubt(op.regions, unknown) if op.regions else unknown

    return action
