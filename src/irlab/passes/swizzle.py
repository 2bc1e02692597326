"""--nvgpu-optimize-shared-memory: XOR some bits of the row into the column of every access.

A shared buffer keeps its size, and each row keeps its elements, in another order. That is only
invisible to the program if every access is rewritten, and if the new order really is a permutation
of the row.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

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

ASSUMED_ALIGNED = "this vector's column is unknown; the swizzle assumes a multiple of its length"


@dataclass(frozen=True)
class XorSwizzle:
    """column ^ ((row & mask) << shift), where a negative shift goes right."""

    unit_log2: int  # of the elements that stay together
    phase_log2: int  # of the rows that share one order
    mask: int

    @classmethod
    def of(cls, columns: int, element_bits: int) -> "XorSwizzle":
        """MLIR's choice, in MLIR's 64-bit arithmetic, which makes a `?` row divide by zero."""
        row_bytes = divide_toward_zero(as_signed(columns * element_bits, 64), 8)
        rows_per_line = divide_toward_zero(LINE_BITS // 8, row_bytes)
        phase_log2 = _log2(max(1, rows_per_line))
        unit_log2 = _log2(UNIT_BITS // element_bits)
        units_log2 = (_log2(columns) - unit_log2) % 64  # of the units in a row
        last_unit = (1 << units_log2) - 1
        return cls(unit_log2, phase_log2, as_signed(last_unit << phase_log2, 64))

    @property
    def shift(self) -> int:
        return self.unit_log2 - self.phase_log2

    def flip(self, row: int) -> int:
        """The bits of the column that this row flips."""
        phase = row & self.mask
        if self.shift >= 0:
            return phase << self.shift
        return phase >> -self.shift

    def stays_in_row(self, rows: int, columns: int) -> bool:
        """Whether every column of every row is sent to a column of that row."""
        if self.shift >= 64:  # which an element of over 128 bits gives
            return False
        if rows == DYNAMIC:
            row_bits = -1  # all of them
        else:
            last_row = max(rows - 1, 0)
            row_bits = (1 << last_row.bit_length()) - 1
        # Flipping bit b permutes a row only if its length is a multiple of 2**(b + 1).
        lowest_set_bit = columns & -columns
        return self.flip(row_bits) < lowest_set_bit

    def insert(self, before: Op, row: Value, column: Value) -> Value:
        """Insert the ops that compute the new column, and return it."""
        flip = index_op("andi", row, index_constant(self.mask), "phase")
        if self.shift > 0:
            flip = index_op("shli", flip, index_constant(self.shift), "flip")
        elif self.shift < 0:
            flip = index_op("shrui", flip, index_constant(-self.shift), "flip")
        elif self.phase_log2 == 0:
            # MLIR folds a shift by 0 away, and leaves the 0 behind.
            insert_with_inputs(index_constant(0), before)
        swizzled = index_op("xori", column, flip, "swizzled")
        insert_with_inputs(swizzled, before)
        return swizzled

    def __str__(self) -> str:
        if abs(self.shift) >= 64:  # MLIR took the logarithm of 0 elements per unit
            return "a swizzle with an undefined shift (an element is wider than its 16-byte unit)"
        if not self.mask:
            return "a swizzle that moves nothing"
        phase = f"(row & {self.mask})"
        if self.shift > 0:
            return f"col ^ ({phase} << {self.shift})"
        if self.shift < 0:
            return f"col ^ ({phase} >> {-self.shift})"
        return f"col ^ {phase}"


class Plan(NamedTuple):
    """What the pass is to do to one buffer."""

    swizzle: XorSwizzle
    accesses: list[Op]

    def __str__(self) -> str:
        return f"rewrites {counted(len(self.accesses), 'access', 'accesses')} to use {self.swizzle}"


def _log2(number: int) -> int:
    """LLVM's Log2_64: it rounds down, takes its argument as unsigned, and gives 2**32 - 1 for 0."""
    unsigned = number % 2**64
    if unsigned == 0:
        return 2**32 - 1
    return unsigned.bit_length() - 1


def _touches(op: Op, effect: str, buffer: Value) -> bool:
    """Whether an op has this effect, "reads" or "writes", on the buffer."""
    operand = getattr(op.definition, effect, "")
    return bool(operand) and buffer in op.group(operand)


def _elements_moved(access: Op) -> int | None:
    """How many neighbouring elements a lane moves. None if that varies, or spans several rows."""
    element = access["memref"].type.element_type
    if access.name == "nvgpu.ldmatrix":
        return max(1, UNIT_BITS // bit_width(element))
    if access.name == "nvgpu.device_async_copy":
        return int(access.properties["dstElements"].value)
    if access.name.startswith("vector."):
        vector: VectorType = access["vector"].type
        if vector.scalable or math.prod(vector.shape[:-1]) > 1:
            return None
        return vector.num_elements
    return 1


def _misalignment(access: Op) -> int | None:
    """How far an access starts from a multiple of its own size, if that can be told."""
    elements = _elements_moved(access) or 1
    size = 1 << (elements - 1).bit_length()  # rounded up to a power of two
    column = access.group("indices")[-1]
    return multiple_of(column).remainder(size)


def _would_be_split(access: Op, unit: int) -> bool:
    """Whether an access is known to reach beyond one unit, which has this many elements."""
    elements = _elements_moved(access)
    if not elements or elements > unit:
        return True
    return _misalignment(access) not in (None, 0)


def first_culprit(culprits: list[Op], fault: str, otherwise: str) -> str:
    """A guard's detail: the first op that has the fault, or `otherwise` if none has."""
    if not culprits:
        return otherwise
    return f"the {culprits[0].name} on line {culprits[0].location.line} {fault}"


def _can_rewrite(guard: str, accesses: list[Op], known: tuple[str, ...]) -> Guard:
    others = [op for op in accesses if op.name not in known or len(op.group("indices")) < 2]
    fault = f"is not a {' or '.join(known)} with a row and a column"
    return Guard(guard, not others, first_culprit(others, fault, "the pass can rewrite each"))


def _has_no_subview(subviews: list[Op]) -> Guard:
    detail = first_culprit(subviews, "might be a view of any buffer", "there is no memref.subview")
    return Guard("no-subview", not subviews, detail)


def _sees_every_access(buffer: Value, users: list[Op], accesses: list[Op]) -> Guard:
    unseen = []
    for user in users:
        only_accesses_it = user in accesses and user.operands.count(buffer) == 1
        if not only_accesses_it and user.name not in HARMLESS:
            unseen.append(user)
    fault = "hands the buffer on, to be used unswizzled"
    detail = first_culprit(unseen, fault, "nothing else uses the buffer")
    return Guard("sees-every-access", not unseen, detail)


def _accesses_stay_whole(swizzle: XorSwizzle, accesses: list[Op]) -> Guard:
    unit = 2 ** min(swizzle.unit_log2, 64)
    split = [access for access in accesses if _would_be_split(access, unit)]
    fault = "is wider than 16 bytes or misaligned, so the swizzle would split it"
    detail = first_culprit(split, fault, "each access lies within one 16-byte unit")
    return Guard("accesses-stay-whole", not split, detail)


def swizzle_rule(subviews: list[Op]) -> RuleDefinition:
    """The pass's rule for one allocation, in a program that has these subviews."""

    def swizzle_buffer(alloc: Op) -> Rule:
        """Swizzle a shared buffer, so that its columns spread over the banks."""
        buffer = alloc.result
        type = alloc.type
        yield Guard("has-rows", type.rank > 0, f"the buffer is {type}")
        yield _has_no_subview(subviews)
        yield has_bit_width(type.element_type)

        columns = dim_size(type, type.rank - 1)
        bits = bit_width(type.element_type)
        detail = f"the pass divides by the row size; the buffer is {type}"
        yield Guard("row-size-known", columns not in (0, DYNAMIC), detail)
        elements_per_line = divide_toward_zero(LINE_BITS, bits)
        rows_per_line = divide_toward_zero(elements_per_line, columns)
        detail = f"fewer than 8 rows may fit across the banks; here it is {rows_per_line}"
        yield Guard("wide-rows", rows_per_line < LANES_PER_GROUP, detail)

        users = sorted(buffer.users, key=lambda user: user.location.offset)
        reads = [user for user in users if _touches(user, "reads", buffer)]
        writes = [user for user in users if _touches(user, "writes", buffer) and user not in reads]
        yield _can_rewrite("known-readers", reads, READERS)
        yield _can_rewrite("known-writers", writes, WRITERS)
        detail = f"reads: {len(reads)}, writes: {len(writes)}"
        yield Guard("read-and-written", reads and writes, detail)

        swizzle = XorSwizzle.of(columns, bits)
        rows = dim_size(type, type.rank - 2)
        detail = f"{swizzle} must keep every column below {columns}"
        yield Guard("stays-in-row", swizzle.stays_in_row(rows, columns), detail)
        accesses = reads + writes
        yield _sees_every_access(buffer, users, accesses)
        yield _accesses_stay_whole(swizzle, accesses)
        return Plan(swizzle, accesses)

    return RuleDefinition("pass", ("memref.alloc",), swizzle_buffer)


def optimize_shared_memory(root: Op, context: Context) -> None:
    """Swizzle each shared-memory allocation, in order. As in MLIR, a refusal ends the pass."""
    rule = swizzle_rule([op for op in root.walk() if op.name == "memref.subview"])
    allocs = [op for op in root.walk() if op.name == "memref.alloc" and op.type.is_shared]
    for position, alloc in enumerate(allocs):
        step, plan = run_rule(rule, alloc, context.mode)
        if step.outcome == APPLIED:
            try:
                _rewrite(plan.accesses, plan.swizzle, context)
            except (IndexError, ValueError) as error:
                # An access has no row and column, and the guard against that was off.
                step = as_crash(error).at(step)
        context.record([step])
        if step.outcome == CRASHED:
            return
        if step.stopped_by and not step.departure:
            later_buffers = len(allocs) - position - 1
            context.remark(alloc, _refusal(step.stopped_by, later_buffers))
            return


def _refusal(guard: Guard, later_buffers: int) -> str:
    message = f"this buffer is not swizzled, by the guard '{guard.name}': {detail_of(guard)}"
    if later_buffers:
        skipped = counted(later_buffers, "later buffer")
        message += f"; as in MLIR, that ends the pass, and skips {skipped}"
    return message


def _rewrite(accesses: list[Op], swizzle: XorSwizzle, context: Context) -> None:
    previous: list[Value] = []
    for access in reversed(accesses):
        assert access.definition
        if access.name.startswith("vector.") and _misalignment(access) is None:
            context.remark(access, ASSUMED_ALIGNED)
        span = access.definition.span(access, "indices")
        given = access.operands[span]
        # LLVM 22 lets an ldmatrix with too few indices through. Past their end, it finds those of
        # the access before.
        indices = given + previous[len(given) :]
        last = access["memref"].type.rank - 1
        indices[last] = swizzle.insert(access, indices[last - 1], indices[last])
        operands = list(access.operands)
        operands[span] = indices[: len(given)]
        access.set_operands(operands)
        previous = indices
