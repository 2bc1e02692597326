"""Guards that many of TOSA's folds share."""

import math
from collections.abc import Callable

from irlab.dialects.tosa.build import INFERRED, sizes_of
from irlab.ir import DYNAMIC, DenseElements, FloatType, Op, Value, limits
from irlab.ir.source import shorten
from irlab.ir.types import Number, ScalarType, WholeNumberType, commas
from irlab.rules import Guard, Rule, is_splat


def describe(operand: Value) -> str:
    """What is known of an operand, for a guard's detail: "%c is dense<2>"."""
    constant = operand.constant
    if constant is None:
        return f"{operand} is not a constant"
    if not _is_short(constant):
        return f"{operand} is a large constant"
    without_type = str(constant).rpartition(" : ")[0]
    return f"{operand} is {shorten(without_type)}"


def _is_short(constant: object) -> bool:
    return not isinstance(constant, DenseElements) or len(constant.data) <= 256


def is_always(operand: Value, test: Callable[[Number], bool]) -> bool:
    """Is the operand a dense constant whose every element passes the test?

    The answer is no for a constant that is too large to go through.
    """
    constant = operand.constant
    if not isinstance(constant, DenseElements):
        return False
    if constant.stored_count > limits.EXPANDED_ELEMENTS:
        return False
    return all(map(test, constant.stored_values()))


def few_enough(constant: DenseElements) -> Rule:
    """irlab's own limit on a constant's elements, which is in a trace only when it is exceeded."""
    most = limits.EXPANDED_ELEMENTS
    count = constant.stored_count
    if count > most:
        detail = f"irlab goes through up to {most:,} elements; this has {count:,}"
        yield Guard("within-limits", False, detail)


def is_splat_of(operand: Value, number: Number) -> bool:
    constant = operand.constant
    if not is_splat(constant):
        return False
    return isinstance(operand.type.element_type, ScalarType) and constant.value == number


def is_negative_zero(number: Number) -> bool:
    return number == 0 and math.copysign(1, number) < 0


def is_float(operand: Value) -> bool:
    return isinstance(operand.type.element_type, FloatType)


def all_ranked(*values: Value) -> Guard:
    unranked = [value for value in values if not value.type.has_rank]
    detail = f"{unranked[0]} is unranked" if unranked else "every type has a rank"
    return Guard("ranked", not unranked, detail)


def rank_known(value: Value) -> Guard:
    return Guard("rank-known", value.type.has_rank, f"the rule asks for the shape of {value.type}")


def all_static(*values: Value) -> Guard:
    dynamic = [value.type for value in values if not value.type.has_static_shape]
    detail = f"{dynamic[0]} has no static shape" if dynamic else "every size is known"
    return Guard("static-shape", not dynamic, detail)


def static_result(op: Op) -> Guard:
    detail = f"a constant needs a size; the result is {op.type}"
    return Guard("static-result", op.type.has_static_shape, detail)


def type_unchanged(op: Op, operand: Value) -> Guard:
    detail = f"{operand} has type {operand.type}, and the result {op.type}"
    return Guard("type-unchanged", operand.type == op.type, detail)


def plain_elements(operand: Value) -> Guard:
    element = operand.type.element_type
    detail = f"the elements must be integers or floats; they are {element}"
    return Guard("plain-elements", isinstance(element, ScalarType), detail)


def both_splat(a: Value, b: Value) -> Guard:
    are_splats = is_splat(a.constant) and is_splat(b.constant)
    return Guard("both-splat", are_splats, f"{describe(a)}, and {describe(b)}")


def splat_input(operand: Value) -> Guard:
    return Guard("splat-input", is_splat(operand.constant), describe(operand))


def constant_input(operand: Value) -> Guard:
    return Guard("constant-input", operand.constant is not None, describe(operand))


def dense_constant(operand: Value) -> Guard:
    is_dense = isinstance(operand.constant, DenseElements)
    return Guard("dense-constant", is_dense, f"the elements must be at hand; {describe(operand)}")


def constant_shapes(*shapes: Value) -> Guard:
    are_constant = all(sizes_of(shape) is not None for shape in shapes)
    return Guard("constant-shape", are_constant, commas(map(describe, shapes)))


def size_known(sizes: list[int]) -> Guard:
    detail = f"-1 stands for an unknown size, and cannot be computed with; found {sizes}"
    return Guard("size-known", INFERRED not in sizes, detail)


def produced_by(operand: Value, name: str) -> Guard:
    source = operand.op.name if operand.op else "outside the block"
    detail = f"{operand} must come from {name}; it comes from {source}"
    return Guard("producer", operand.made_by(name), detail)


def producer(operand: Value) -> Op:
    """The op behind an operand that has passed `produced_by`."""
    assert operand.op, f"no op makes {operand}"
    return operand.op


def one_use(operand: Value) -> Guard:
    detail = f"{operand} must have no other use, or it would stay as well"
    return Guard("one-use", operand.has_one_use, detail)


def keeps_broadcast(kept: Value, dropped: Value) -> Guard:
    """A `?` may turn out to be 1, and be stretched to the size of the operand that a fold drops."""
    sizes = zip(kept.type.shape, dropped.type.shape, strict=True)
    stretches = any(size == DYNAMIC and other != 1 for size, other in sizes)
    detail = f"{dropped.type} must not be able to stretch {kept.type}"
    return Guard("keeps-broadcast", not stretches, detail)


def _reads_as_negative(constant: DenseElements) -> bool:
    """Has the constant an unsigned element whose top bit is set?"""
    element = constant.element_type
    if not isinstance(element, WholeNumberType) or not element.is_unsigned:
        return False
    top_bit = max(element.width - 1, 0)
    return any(bits >> top_bit for bits in constant.stored_bits())


def reads_the_same_signed(*constants: DenseElements) -> Guard:
    """LLVM 22 takes integers for signed, whatever their type says."""
    is_safe = not any(map(_reads_as_negative, constants))
    detail = "no unsigned value may have its top bit set, which would read as negative"
    return Guard("sign-is-safe", is_safe, detail)
