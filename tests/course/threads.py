"""Running a small kernel one thread at a time, each as far as its next barrier.

irlab runs all threads in step.
"""

import operator
from collections import defaultdict
from itertools import product

import irlab

ARITHMETIC = {
    "arith.addi": operator.add,
    "arith.subi": operator.sub,
    "arith.muli": operator.mul,
    "arith.xori": operator.xor,
}


def offset(memref, indices):
    (rows, columns), (row, column) = memref.type.shape, indices
    assert 0 <= row < rows and 0 <= column < columns
    return row * columns + column


def run(block, values, memory, log):
    """Yields at each barrier. `log` gets the offset of each shared access."""
    for op in block:
        operands = [values.get(each) for each in op.operands]
        if op.name == "arith.constant":
            values[op.result] = op.result.constant.value
        elif op.name in ARITHMETIC:
            values[op.result] = ARITHMETIC[op.name](*operands)
        elif op.name == "gpu.barrier":
            yield
        elif op.name == "scf.for":
            body = op.regions[0].entry
            for values[body.arguments[0]] in range(*operands):
                yield from run(body, values, memory, log)
        elif op.name in ("memref.load", "memref.store"):
            place = op["memref"].name, offset(op["memref"], operands[-2:])
            if op["memref"].type.is_shared:
                log.append(place[1])
            if op.name == "memref.load":
                values[op.result] = memory[place]
            else:
                memory[place] = operands[0]


def run_block(module, direction):
    """The memory afterwards, and each thread's shared accesses."""
    launch = next(op for op in module.walk() if op.name == "gpu.launch")
    memory, host = {("in", number): number for number in range(1024)}, {}
    list(run(launch.block, host, memory, []))
    sizes = [range(host[launch[f"block_{axis}"]]) for axis in "zyx"]
    body, running, logs = launch.regions[0].entry, [], []
    for z, y, x in product(*sizes):
        logs.append([])
        running.append(
            run(
                body,
                host | dict(zip(body.arguments[3:6], (x, y, z), strict=True)),
                memory,
                logs[-1],
            )
        )
    assert len(running) <= 1024
    while running:
        running = [thread for thread in running[::direction] if next(thread, "done") is None][
            ::direction
        ]
    return memory, logs


def has_conflict(logs):
    for first in range(0, len(logs), 32):
        for offsets in zip(*logs[first : first + 32], strict=True):
            words = defaultdict(set)
            for each in offsets:
                words[each % 32].add(each)
            if max(map(len, words.values())) > 1:
                return True
    return False


def transposes_safely(text):
    """Whether the first or the last thread runs first.

    The accesses to %in and %out must be as they were.
    """
    module = irlab.parse(text)
    for direction in 1, -1:
        memory, logs = run_block(module, direction)
        if any(
            memory["out", 32 * row + column] != 32 * column + row
            for row, column in product(range(32), repeat=2)
        ):
            return False
    kept = "%in[%row, %tx] : memref<32x32xf32>", "%out[%row, %tx] : memref<32x32xf32>"
    return any(logs) and not has_conflict(logs) and all(access in text for access in kept)
