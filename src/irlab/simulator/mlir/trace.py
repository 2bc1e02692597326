"""What one op did to shared memory, over the whole run."""

from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from irlab.ir import Diagnostic, Op
from irlab.ir.arrays import Array
from irlab.simulator.mlir.memory import Buffer

KEPT_EXECUTIONS = 1024  # in order, for looking at; all are counted


class Turn(NamedTuple):
    """Where one loop is."""

    counter: str  # its name
    number: int
    values: Array | None  # the counter's, if it has one


def describe(turns: tuple[Turn, ...], thread: int) -> str:
    def one(turn: Turn) -> str:
        value = "" if turn.values is None else f" ({turn.counter} = {turn.values[min(thread, len(turn.values) - 1)]})"
        return f"{turn.number}{value}"

    return f"iteration {', '.join(map(one, turns))}" if turns else ""


class Execution(NamedTuple):
    """One instruction, as every warp of the block made it."""

    turns: tuple[Turn, ...]
    buffer: Buffer
    addresses: Array  # for each thread, in bytes, or -1


@dataclass(eq=False)
class Trace:
    op: Op
    instruction: str = ""  # load, store, ldmatrix or cp.async
    bytes_per_lane: int = 0
    counts: Counter[tuple[Buffer, bytes]] = field(default_factory=Counter)  # how often each set of addresses came
    executions: list[Execution] = field(default_factory=list)
    unknown: str = ""  # why its cost cannot be told
    fault: Diagnostic | None = None  # the first time that it went wrong

    def record(self, execution: Execution) -> bool:
        """Returns whether these addresses are new."""
        key = execution.buffer, execution.addresses.tobytes()
        self.counts[key] = count = self.counts.get(key, 0) + 1
        if len(self.executions) < KEPT_EXECUTIONS:
            self.executions.append(execution)
        return count == 1

    def warps(self, lanes: int) -> tuple[Array, Array]:
        """The addresses, [warp, lane], and how often each warp's were asked for."""
        addresses = np.frombuffer(b"".join(data for _, data in self.counts), np.int32).reshape(-1, lanes)
        warps_per_execution = [len(data) // (4 * lanes) for _, data in self.counts]
        return addresses, np.repeat(np.array(list(self.counts.values()), np.int64), warps_per_execution)
