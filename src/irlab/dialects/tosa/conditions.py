"""Guards that many of TOSA's folds share."""

import math
from collections.abc import Callable

from irlab.dialects.tosa.build import INFERRED, sizes_of
from irlab.ir import DYNAMIC, DenseElements, FloatType, Op, Value, limits
from irlab.ir.source import shorten
from irlab.ir.types import Number, ScalarType, WholeNumberType, commas
from irlab.rules import Guard, Rule, is_splat


def describe(operand: Value) -> str:
    constant = operand.constant
    if constant is None:
        return f"{operand} is not a constant"
    return (
        f"{operand} is {shorten(str(constant).rpartition(' : ')[0])}"
        if _is_short(constant)
        else f"{operand} is a large constant"
    )


def _is_short(constant: object) -> bool:
    return not isinstance(constant, DenseElements) or len(constant.data) <= 256


def is_always(operand: Value, test: Callable[[Number], bool]) -> bool:
    """Is it a dense constant whose every element passes the test? One that is too large to go through is not."""
    constant = operand.constant
    is_readable = isinstance(constant, DenseElements) and constant.stored_count <= limits.EXPANDED_ELEMENTS
    return is_readable and all(map(test, constant.stored_values()))


def few_enough(constant: DenseElements) -> Rule:
    """irlab's own limit, which is in a trace only when it is met."""
    most, count = limits.EXPANDED_ELEMENTS, constant.stored_count
    if count > most:
        yield Guard("within-limits", False, f"irlab goes through up to {most:,} elements; this has {count:,}")


def is_splat_of(operand: Value, number: Number) -> bool:
    constant = operand.constant
    return is_splat(constant) and isinstance(operand.type.element_type, ScalarType) and constant.value == number


def is_negative_zero(number: Number) -> bool:
    return number == 0 and math.copysign(1, number) < 0


def is_float(operand: Value) -> bool:
    return isinstance(operand.type.element_type, FloatType)


def all_ranked(*values: Value) -> Guard:
    unranked = [value for value in values if not value.type.has_rank]
    return Guard("ranked", not unranked, f"{unranked[0]} is unranked" if unranked else "every type has a rank")


def rank_known(value: Value) -> Guard:
    return Guard("rank-known", value.type.has_rank, f"the rule asks for the shape of {value.type}")


def all_static(*values: Value) -> Guard:
    unknown = [value.type for value in values if not value.type.has_static_shape]
    return Guard("static-shape", not unknown, f"{unknown[0]} has no static shape" if unknown else "every size is known")


def static_result(op: Op) -> Guard:
    return Guard("static-result", op.type.has_static_shape, f"a constant needs a size; the result is {op.type}")


def type_unchanged(op: Op, operand: Value) -> Guard:
    return Guard(
        "type-unchanged", operand.type == op.type, f"{operand} has type {operand.type}, and the result {op.type}"
    )


def plain_elements(operand: Value) -> Guard:
    element = operand.type.element_type
    return Guard(
        "plain-elements",
        isinstance(element, ScalarType),
        f"the elements must be integers or floats; they are {element}",
    )


def both_splat(a: Value, b: Value) -> Guard:
    return Guard("both-splat", is_splat(a.constant) and is_splat(b.constant), f"{describe(a)}, and {describe(b)}")


def splat_input(operand: Value) -> Guard:
    return Guard("splat-input", is_splat(operand.constant), describe(operand))


def constant_input(operand: Value) -> Guard:
    return Guard("constant-input", operand.constant is not None, describe(operand))


def dense_constant(operand: Value) -> Guard:
    return Guard(
        "dense-constant",
        isinstance(operand.constant, DenseElements),
        f"the elements must be at hand; {describe(operand)}",
    )


def constant_shapes(*shapes: Value) -> Guard:
    return Guard("constant-shape", all(sizes_of(shape) is not None for shape in shapes), commas(map(describe, shapes)))


def size_known(sizes: list[int]) -> Guard:
    return Guard(
        "size-known",
        INFERRED not in sizes,
        f"-1 stands for an unknown size, and cannot be computed with; found {sizes}",
    )


def produced_by(operand: Value, name: str) -> Guard:
    source = operand.op.name if operand.op else "outside the block"
    return Guard("producer", operand.made_by(name), f"{operand} must come from {name}; it comes from {source}")


def producer(operand: Value) -> Op:
    """The op behind an operand that has passed `produced_by`."""
    assert operand.op, f"no op makes {operand}"
    return operand.op


def one_use(operand: Value) -> Guard:
    return Guard("one-use", operand.has_one_use, f"{operand} must have no other use, or it would stay as well")


def keeps_broadcast(kept: Value, dropped: Value) -> Guard:
    """A `?` may turn out to be 1, and be stretched to the size of the operand that the fold drops."""
    stretches = any(
        size == DYNAMIC and other != 1 for size, other in zip(kept.type.shape, dropped.type.shape, strict=True)
    )
    return Guard("keeps-broadcast", not stretches, f"{dropped.type} must not be able to stretch {kept.type}")


def reads_the_same_signed(*constants: DenseElements) -> Guard:
    """LLVM 22 takes integers for signed, whatever their type says."""

    def has_top_bit(constant: DenseElements) -> bool:
        element = constant.element_type
        is_unsigned = isinstance(element, WholeNumberType) and element.is_unsigned
        return is_unsigned and any(bits >> max(element.width - 1, 0) for bits in constant.stored_bits())

    return Guard(
        "sign-is-safe",
        not any(map(has_top_bit, constants)),
        "no unsigned value may have its top bit set, which would read as negative",
    )
