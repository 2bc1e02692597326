"""Running a buffer program of gpu_programs.py for every row and column at once.

The program's write fills the buffer, and each read then says what it finds there.
"""

import numpy as np

from irlab.dialects.semantics import SEMANTICS
from irlab.ir import DYNAMIC, MemRefType, Op, Value
from irlab.ir.arrays import Array, NotModelled
from irlab.rules import bit_width

UNKNOWN_SIZE = 16  # stands in for a `?`

# What a read finds, where that is not the number of an element.
UNWRITTEN = -1
OUTSIDE = -2


def run_buffer(function: Op) -> list[Array]:
    """For each read, a rows x columns array of what it finds.

    The element at [row, column] is written as the number `row * columns + column`.
    """
    type = next(op.type for op in function.children() if op.name == "memref.alloc")
    if type.rank < 2 or 0 in type.shape:
        raise NotModelled("the buffer has no rows")
    rows, columns = (UNKNOWN_SIZE if size == DYNAMIC else size for size in type.shape[-2:])
    row, column = np.indices((rows, columns), np.int64)
    parameters = function.regions[0].entry.arguments
    values: dict[Value, Array] = dict(zip(parameters, (row, column), strict=False))
    memory = np.full((rows, columns), UNWRITTEN)
    found = []

    for op in function.children():
        if op.name in SEMANTICS:
            values[op.result] = _computed(op, [values[operand] for operand in op.operands])
        elif op.definition and (op.definition.reads or op.definition.writes):
            if "memref" not in op.definition.operands:
                raise NotModelled(f"{op.name} is not an access that the pass rewrites")
            # An access starts at a multiple of its length, and takes its neighbours along.
            length = _length(op, op["memref"].type)
            within_access = column % length
            start = column - within_access
            column_index = values[op.group("indices")[-1]]
            place = column_index[row, start] + within_access
            fits = start + length <= columns
            inside = fits & (place >= 0) & (place < columns)
            if op.definition.writes:
                memory[row[inside], place[inside]] = row[inside] * columns + column[inside]
            else:
                contents = np.where(fits, OUTSIDE, UNWRITTEN)
                contents[inside] = memory[row[inside], place[inside]]
                found.append(contents)
    return found


def _computed(op: Op, operands: list[Array]) -> Array:
    if op.name == "arith.shli":
        # The pass may shift by more than 63, which is undefined. An x86 takes the low 6 bits.
        operands = [operands[0], operands[1] % 64]
    computation = SEMANTICS[op.name](op)
    with np.errstate(all="ignore"):
        return np.asarray(computation.compute(*operands))


def _length(access: Op, buffer: MemRefType) -> int:
    """How many neighbouring elements an access moves."""
    if access.name == "nvgpu.ldmatrix":
        return 128 // bit_width(buffer.element_type)
    if access.name == "nvgpu.device_async_copy":
        return int(access.properties["dstElements"].value)
    if access.name.startswith("vector."):
        return int(access["vector"].type.num_elements)
    return 1


def first_difference(expected: Array, actual: Array) -> tuple[str, str, str]:
    """In words: the first read that differs, what it should have found, and what it did find."""
    row, column = np.argwhere(expected != actual)[0].tolist()
    columns = expected.shape[1]
    return (
        f"the read at [{row}, {column}]",
        _content_in_words(int(expected[row, column]), columns),
        _content_in_words(int(actual[row, column]), columns),
    )


def _content_in_words(content: int, columns: int) -> str:
    if content == UNWRITTEN:
        return "memory that nothing wrote"
    if content == OUTSIDE:
        return "a place outside the row"
    row, column = divmod(content, columns)
    return f"the value stored at [{row}, {column}]"
