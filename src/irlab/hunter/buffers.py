"""Running a one-buffer program of gpu_programs.py: fill the buffer through its write, and see what its reads get."""

from typing import Any

import numpy as np

from irlab.ir import DYNAMIC, MemRefType, Op, Value
from irlab.ir.arrays import Array, NotModelled
from irlab.rules import bit_width

UNKNOWN_SIZE = 16
UNWRITTEN, OUTSIDE = -1, -2
INDEX_OPS: dict[str, Any] = {
    "arith.andi": np.bitwise_and,
    "arith.xori": np.bitwise_xor,
    "arith.shrui": np.right_shift,
    "arith.shli": lambda a, b: np.left_shift(a, b % 64),
}


def run_buffer(function: Op) -> list[Array]:
    """For each read, a rows x columns array of what it finds. Element [row, col] is written as row * columns + col."""
    type = next(op.type for op in function.children() if op.name == "memref.alloc")
    if type.rank < 2 or 0 in type.shape:
        raise NotModelled("the buffer has no rows")
    rows, columns = (UNKNOWN_SIZE if size == DYNAMIC else size for size in type.shape[-2:])
    row, column = np.indices((rows, columns))
    values: dict[Value, Any] = dict(zip(function.regions[0].entry.arguments, (row, column), strict=False))
    memory, found = np.full((rows, columns), UNWRITTEN), []

    for op in function.children():
        if op.name == "arith.constant":
            values[op.result] = op.result.constant.value
        elif op.name in INDEX_OPS:
            values[op.result] = INDEX_OPS[op.name](*(values[operand] for operand in op.operands))
        elif op.definition and (op.definition.reads or op.definition.writes):
            if "memref" not in op.definition.operands:
                raise NotModelled(f"{op.name} is not an access that the pass rewrites")
            # An access starts at a multiple of its length, and takes its neighbours along.
            length = _length(op, op["memref"].type)
            start = column - column % length
            place = values[op.group("indices")[-1]][row, start] + column % length
            whole = start + length <= columns
            inside = whole & (place >= 0) & (place < columns)
            if op.definition.writes:
                memory[row[inside], place[inside]] = (row * columns + column)[inside]
            else:
                found.append(
                    np.where(inside, memory[row, place.clip(0, columns - 1)], np.where(whole, OUTSIDE, UNWRITTEN))
                )
    return found


def _length(access: Op, buffer: MemRefType) -> int:
    if access.name == "nvgpu.ldmatrix":
        return 128 // bit_width(buffer.element_type)
    if access.name == "nvgpu.device_async_copy":
        return int(access.properties["dstElements"].value)
    return int(access["vector"].type.num_elements) if access.name.startswith("vector.") else 1


def first_difference(expected: Array, actual: Array) -> tuple[str, str, str]:
    """Where, what should have been read there, and what was."""

    def content(number: int) -> str:
        stored_at = list(divmod(number, expected.shape[1]))
        return {UNWRITTEN: "memory that nothing wrote", OUTSIDE: "a place outside the row"}.get(
            number, f"the value stored at {stored_at}"
        )

    where = tuple(np.argwhere(expected != actual)[0].tolist())
    return f"the read at {list(where)}", content(int(expected[where])), content(int(actual[where]))
