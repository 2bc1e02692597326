"""--nvgpu-optimize-shared-memory: XOR some bits of the row into the column, in every access to a shared buffer.

The buffer keeps its size, and each row keeps its elements, in another order. That is only invisible to the program
if every access is rewritten, and if the new order really is a permutation of the row.
"""

import math
from dataclasses import dataclass

from irlab.dialects.arith import index_constant, index_op
from irlab.dialects.nvgpu.verifiers import has_bit_width
from irlab.ir import DYNAMIC, Op, Value, VectorType
from irlab.ir.ops import insert_with_inputs
from irlab.ir.types import as_signed
from irlab.passes.alignment import multiple_of
from irlab.passes.context import Context
from irlab.rules import Guard, Rule, RuleDefinition, bit_width, dim_size, divide_toward_zero
from irlab.rules.engine import as_crash, run_rule
from irlab.rules.trace import APPLIED, CRASHED, detail_of
from irlab.words import counted

UNIT_BITS = 128  # what one lane moves at most, and so what the swizzle keeps together
LINE_BITS = 1024  # all 32 banks, once
LANES_PER_GROUP = 8

READERS = ("memref.load", "vector.load", "nvgpu.ldmatrix")
WRITERS = ("memref.store", "vector.store", "nvgpu.device_async_copy")
HARMLESS = ("memref.dealloc", "memref.dim", "memref.rank")


@dataclass(frozen=True)
class XorSwizzle:
    """column ^ ((row & mask) << shift), where a negative shift goes right."""

    unit_log2: int  # of the elements that stay together
    phase_log2: int  # of the rows that share one order
    mask: int

    @classmethod
    def of(cls, columns: int, element_bits: int) -> "XorSwizzle":
        """MLIR's choice, in MLIR's 64-bit arithmetic: it is what makes a `?` row divide by zero."""
        row_bytes = divide_toward_zero(as_signed(columns * element_bits, 64), 8)
        phase_log2 = _log2(max(1, divide_toward_zero(LINE_BITS // 8, row_bytes)))
        unit_log2 = _log2(UNIT_BITS // element_bits)
        units = 1 << (_log2(columns) - unit_log2) % 64
        return cls(unit_log2, phase_log2, as_signed(units - 1 << phase_log2, 64))

    @property
    def shift(self) -> int:
        return self.unit_log2 - self.phase_log2

    def flip(self, row: int) -> int:
        """The bits of the column that this row flips."""
        return (row & self.mask) << self.shift if self.shift >= 0 else (row & self.mask) >> -self.shift

    def stays_in_row(self, rows: int, columns: int) -> bool:
        """Flipping bit b permutes a row only if its length is a multiple of 2**(b + 1)."""
        row_bits = -1 if rows == DYNAMIC else 2 ** max(rows - 1, 0).bit_length() - 1
        return self.shift < 64 and self.flip(row_bits) < columns & -columns  # elements over 128 bits give such a shift

    def insert(self, before: Op, row: Value, column: Value) -> Value:
        """Insert the ops that compute the new column, and return it."""
        flip = index_op("andi", row, index_constant(self.mask), "phase")
        if self.shift:
            flip = index_op("shli" if self.shift > 0 else "shrui", flip, index_constant(abs(self.shift)), "flip")
        elif not self.phase_log2:
            insert_with_inputs(index_constant(0), before)  # MLIR folds a shift by 0 away, and leaves the 0 behind
        swizzled = index_op("xori", column, flip, "swizzled")
        insert_with_inputs(swizzled, before)
        return swizzled

    def __str__(self) -> str:
        if abs(self.shift) >= 64:  # MLIR took the logarithm of 0 elements per unit
            return "a swizzle with an undefined shift (an element is wider than its 16-byte unit)"
        if not self.mask:
            return "a swizzle that moves nothing"
        shifted = f"((row & {self.mask}) {'<<' if self.shift > 0 else '>>'} {abs(self.shift)})"
        return f"col ^ {shifted if self.shift else f'(row & {self.mask})'}"


def _log2(number: int) -> int:
    """Rounded down, as LLVM's Log2_64, which takes its argument for unsigned and gives 2**32 - 1 for 0."""
    return ((number % 2**64).bit_length() - 1) % 2**32


def _touches(op: Op, effect: str, buffer: Value) -> bool:
    operand = getattr(op.definition, effect, "")
    return bool(operand) and buffer in op.group(operand)


def _elements_moved(access: Op) -> int | None:
    """How many neighbouring elements a lane moves. None if they are not in one row, or not a fixed number."""
    element = access["memref"].type.element_type
    if access.name == "nvgpu.ldmatrix":
        return max(1, UNIT_BITS // bit_width(element))
    if access.name == "nvgpu.device_async_copy":
        return int(access.properties["dstElements"].value)
    if access.name.startswith("vector."):
        vector: VectorType = access["vector"].type
        return None if vector.scalable or math.prod(vector.shape[:-1]) > 1 else vector.num_elements
    return 1


def _misalignment(access: Op) -> int | None:
    """How far the access starts from a multiple of its own size, if that can be told."""
    size = 1 << ((_elements_moved(access) or 1) - 1).bit_length()
    return multiple_of(access.group("indices")[-1]).remainder(size)


def first_culprit(culprits: list[Op], fault: str, otherwise: str) -> str:
    return f"the {culprits[0].name} on line {culprits[0].location.line} {fault}" if culprits else otherwise


def _can_rewrite(guard: str, accesses: list[Op], known: tuple[str, ...]) -> Guard:
    others = [access for access in accesses if access.name not in known or len(access.group("indices")) < 2]
    fault = f"is not a {' or '.join(known)} with a row and a column"
    return Guard(guard, not others, first_culprit(others, fault, "the pass can rewrite each"))


def swizzle_rule(subviews: list[Op]) -> RuleDefinition:
    def swizzle_buffer(alloc: Op) -> Rule:
        """Swizzle a shared buffer, so that its columns spread over the banks."""
        buffer, type = alloc.result, alloc.type
        yield Guard("has-rows", type.rank > 0, f"the buffer is {type}")
        yield Guard(
            "no-subview",
            not subviews,
            first_culprit(subviews, "might be a view of any buffer", "there is no memref.subview"),
        )
        yield has_bit_width(type.element_type)
        columns, bits = dim_size(type, type.rank - 1), bit_width(type.element_type)
        yield Guard(
            "row-size-known", columns not in (0, DYNAMIC), f"the pass divides by the row size; the buffer is {type}"
        )
        rows_per_line = divide_toward_zero(divide_toward_zero(LINE_BITS, bits), columns)
        yield Guard(
            "wide-rows",
            rows_per_line < LANES_PER_GROUP,
            f"fewer than 8 rows may fit across the banks; here it is {rows_per_line}",
        )

        users = sorted(buffer.users, key=lambda user: user.location.offset)
        reads = [user for user in users if _touches(user, "reads", buffer)]
        writes = [user for user in users if _touches(user, "writes", buffer) and user not in reads]
        yield _can_rewrite("known-readers", reads, READERS)
        yield _can_rewrite("known-writers", writes, WRITERS)
        yield Guard("read-and-written", reads and writes, f"reads: {len(reads)}, writes: {len(writes)}")

        swizzle, accesses = XorSwizzle.of(columns, bits), reads + writes
        rows = dim_size(type, type.rank - 2)
        yield Guard(
            "stays-in-row", swizzle.stays_in_row(rows, columns), f"{swizzle} must keep every column below {columns}"
        )
        unseen = [
            user
            for user in users
            if user.name not in HARMLESS and (user not in accesses or user.operands.count(buffer) > 1)
        ]
        yield Guard(
            "sees-every-access",
            not unseen,
            first_culprit(unseen, "hands the buffer on, to be used unswizzled", "nothing else uses the buffer"),
        )
        unit = 2 ** min(swizzle.unit_log2, 64)
        split = [access for access in accesses if (_elements_moved(access) or math.inf) > unit or _misalignment(access)]
        yield Guard(
            "accesses-stay-whole",
            not split,
            first_culprit(
                split,
                "is wider than 16 bytes or misaligned, so the swizzle would split it",
                "each access lies within one 16-byte unit",
            ),
        )
        return swizzle, accesses

    return RuleDefinition("pass", ("memref.alloc",), swizzle_buffer)


def optimize_shared_memory(root: Op, context: Context) -> None:
    """Swizzle each shared-memory allocation, in order. As in MLIR, the first one that is turned down ends the pass."""
    rule = swizzle_rule([op for op in root.walk() if op.name == "memref.subview"])
    allocs = [op for op in root.walk() if op.name == "memref.alloc" and op.type.is_shared]
    for position, alloc in enumerate(allocs):
        step, plan = run_rule(
            rule,
            alloc,
            context.mode,
            lambda plan: f"rewrites {counted(len(plan[1]), 'access', 'accesses')} to use {plan[0]}",
        )
        if step.outcome == APPLIED:
            try:
                _rewrite(plan[1], plan[0], context)
            except (IndexError, ValueError) as error:  # an access without a row and a column: its guard was off
                step = as_crash(error).at(step)
        context.record([step])
        if step.outcome == CRASHED:
            return
        if step.stopped_by and not step.departure:
            later = len(allocs) - position - 1
            ending = f"; as in MLIR, that ends the pass, and skips {counted(later, 'later buffer')}" if later else ""
            context.remark(
                alloc,
                f"this buffer is not swizzled, by the guard '{step.stopped_by.name}': "
                f"{detail_of(step.stopped_by)}{ending}",
            )
            return


def _rewrite(accesses: list[Op], swizzle: XorSwizzle, context: Context) -> None:
    previous: list[Value] = []
    for access in reversed(accesses):
        assert access.definition
        if access.name.startswith("vector.") and _misalignment(access) is None:
            context.remark(access, "this vector's column is unknown; the swizzle assumes a multiple of its length")
        span, last = access.definition.span(access, "indices"), access["memref"].type.rank - 1
        given = access.operands[span]
        # LLVM 22 lets an ldmatrix with too few indices through, and past their end finds those of the access before.
        indices = previous = given + previous[len(given) :]
        indices[last] = swizzle.insert(access, indices[last - 1], indices[last])
        access.set_operands([*access.operands[: span.start], *indices[: len(given)], *access.operands[span.stop :]])
