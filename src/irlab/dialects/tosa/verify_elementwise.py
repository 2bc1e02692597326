"""What TOSA's constants and elementwise ops must satisfy, in MLIR's order and words."""

from irlab.dialects.tosa.ops import shape_rank, storage_type
from irlab.ir import (
    DYNAMIC,
    DenseElements,
    FloatType,
    IntegerType,
    Op,
    TensorType,
    Value,
    broadcast_shapes,
    compatible_shapes,
    limits,
)
from irlab.ir.definitions import DEFINITIONS
from irlab.ir.shaped import compatible_sizes, spell_size
from irlab.ir.signatures import types_of
from irlab.ir.types import OpaqueType
from irlab.rules import Guard, Rule, as_dense, verifier
from irlab.rules.rule import check


def _names(shorts: str) -> list[str]:
    return [f"tosa.{short}" for short in shorts.split()]


UNARY = _names("abs bitwise_not ceil clamp clz cos erf exp floor log logical_not reciprocal rsqrt sigmoid sin tanh")
COMPARISONS = _names("equal greater greater_equal")
BINARY = _names(
    "add sub intdiv pow maximum minimum bitwise_and bitwise_or bitwise_xor logical_and logical_or logical_xor "
    "arithmetic_right_shift logical_left_shift logical_right_shift"
)
TAKE_SHAPES = [
    name for name, op in DEFINITIONS.items() if name.startswith("tosa.") and "shape" in op.signature.partition("->")[0]
]


def same_element_types(op: Op, input: TensorType, output: TensorType) -> Guard:
    a, b = input.element_type, output.element_type
    is_foreign = any(isinstance(e, OpaqueType) and e.name != "!quant.uniform" for e in (a, b))
    return check(
        op,
        "same-element-type",
        a == b or is_foreign,
        f"expect input and output to have same element type, got '{a}' and '{b}'",
    )


def is_dense(op: Op, operand: Value) -> Guard:
    message = f"needs the value of {operand}, so that must be a dense constant"
    return check(op, "dense-constant", isinstance(operand.constant, DenseElements), message)


def zero_points(op: Op, *pairs: tuple[str, TensorType, Value]) -> Rule:
    """For each (name, tensor, its zero point): only 8-bit integers may have one that is not 0."""
    for name, tensor, point in pairs:
        a, b = storage_type(tensor.element_type), storage_type(point.type.element_type)
        yield check(
            op,
            "same-element-type",
            a == b,
            f"expect both {name} and its zero point are the same element type, got '{a}' and '{b}'",
        )
    for name, _, point in pairs:
        if point.constant is not None:
            yield is_dense(op, point)
            element, is_zero = point.type.element_type, as_dense(point.constant).value == 0
            is_8_bit = isinstance(element, IntegerType) and element.width == 8
            yield check(
                op, "zero-point", is_zero or is_8_bit, f"{name} zero point must be zero for non-int8 integer types"
            )


@verifier(*TAKE_SHAPES)
def verify_shape_operands(op: Op) -> Rule:
    """A shape is computed from constants alone."""
    for operand in op.operands:
        if shape_rank(operand.type) is not None:
            is_known = operand.op and operand.op.name.startswith("tosa.")
            yield check(op, "shape-is-computed", is_known, "shape operand is not compile time resolvable")


@verifier(*_names("add_shape sub_shape mul_shape div_ceil_shape div_floor_shape mod_shape max_shape min_shape"))
def verify_shape_arithmetic(op: Op) -> Rule:
    """Shapes are combined entry by entry."""
    a, b = types_of(op.operands)
    yield check(op, "same-rank", a == b, "operands don't have matching ranks")
    yield check(op, "same-rank", a == op.type, "result shape has different rank than operands")


@verifier("tosa.const")
def verify_const(op: Op) -> Rule:
    """A constant has the type of its elements."""
    given = op.result.constant.type
    yield check(
        op, "same-shape", given.dims == op.type.dims, "failed to verify that all of {values, output} have same shape"
    )
    yield check(op, "same-shape", isinstance(given, TensorType), "expected tensors for attr/result type")
    same = given.element_type in (op.type.element_type, storage_type(op.type.element_type))
    yield check(op, "same-element-type", same, "expected same attr/result element types")


@verifier("tosa.const_shape")
def verify_const_shape(op: Op) -> Rule:
    """A shape of rank n has n numbers."""
    given, rank = op.result.constant.type, shape_rank(op.type)
    longest = 2 * limits.RANK
    yield check(op, "within-limits", (rank or 0) <= longest, f"has more numbers than irlab's limit of {longest}")
    yield check(op, "same-rank", given.rank == 1, "expect elements in attribute values with rank 1")
    message = (
        f"expect number of elements in attribute values ({given.num_elements}) to be equal to the rank "
        f"({rank}) for the result shape type"
    )
    yield check(op, "shape-length", given.num_elements == rank or (given.num_elements, rank) == (1, 0), message)


@verifier(*UNARY, "tosa.cast")
def verify_same_shape(op: Op) -> Rule:
    """The result has the shape of the input."""
    yield check(
        op,
        "same-shape",
        compatible_shapes(op.operands[0].type, op.type),
        "requires the same shape for all operands and results",
    )


@verifier(*UNARY, *BINARY, *COMPARISONS)
def verify_same_elements(op: Op) -> Rule:
    """Nothing is converted on the way."""
    is_comparison = op.name in COMPARISONS
    elements = {type.element_type for type in types_of(op.operands if is_comparison else [*op.operands, op.result])}
    yield check(
        op,
        "same-element-type",
        len(elements) == 1,
        f"requires the same element type for all operands{' and results' * (not is_comparison)}",
    )


@verifier(*BINARY, *COMPARISONS, "tosa.select")
def verify_broadcast(op: Op) -> Rule:
    """Operands of one rank broadcast to the result: a size of 1 stretches to any other."""
    shapes = [type.shape for type in types_of(op.operands) if type.has_rank]
    if not shapes:
        return
    combined: list[int] = []
    for shape in shapes:
        wider = broadcast_shapes(combined, shape)
        yield check(op, "broadcastable", wider is not None, "operands don't have broadcast-compatible shapes")
        combined = wider or []
    if op.type.has_rank:
        ending = op.type.shape[max(0, op.type.rank - len(combined)) :]
        fits = len(ending) == len(combined) and all(map(compatible_sizes, ending, combined))
        got, wanted = ("x".join(map(spell_size, shape)) for shape in (op.type.shape, combined))
        yield check(
            op,
            "result-shape",
            fits,
            f"result type '{got}' not broadcast compatible with broadcasted operands's shapes '{wanted}'",
        )
    yield check(op, "same-rank", len(set(map(len, shapes))) == 1, "operands don't have matching ranks")
    yield check(
        op,
        "same-rank",
        not op.type.has_rank or op.type.rank == len(combined),
        "result type has different rank than operands",
    )


@verifier("tosa.select")
def verify_select(op: Op) -> Rule:
    """Both choices have the result's element type."""
    for choice in op.operands[1:]:
        yield same_element_types(op, choice.type, op.type)


@verifier("tosa.mul")
def verify_mul_elements(op: Op) -> Rule:
    """Integers may widen. Floats keep their type, and are not shifted."""
    a, b, result = (type.element_type for type in (*types_of(op.operands[:2]), op.type))
    if isinstance(result, IntegerType):
        yield check(
            op,
            "same-element-type",
            isinstance(a, IntegerType) and a == b,
            "requires the same element type for all operands",
        )
        yield check(
            op, "result-is-wide-enough", a.width <= result.width, "invalid data type size for operands or result"
        )
        return
    yield check(
        op, "same-element-type", a == b == result, "requires the same element type for all operands and results"
    )
    if (shift := op["shift"]).constant is not None:
        yield is_dense(op, shift)
        yield check(op, "no-float-shift", as_dense(shift.constant).value == 0, "require shift to be 0 for float type")


@verifier("tosa.mul")
def verify_mul_shapes(op: Op) -> Rule:
    """a and b broadcast to the result."""
    a, b = types_of(op.operands[:2])
    assert isinstance(a, TensorType) and isinstance(b, TensorType)
    if a.has_rank and b.has_rank:
        yield check(
            op, "same-rank", a.rank == b.rank, f"a and b operands don't have matching ranks, got {a.rank} and {b.rank}"
        )
        can_broadcast = broadcast_shapes(a.shape, b.shape) is not None
        yield check(
            op,
            "broadcastable",
            can_broadcast,
            f"a and b operands don't have broadcast-compatible shapes, got '{a}' and '{b}'",
        )
    if not op.type.has_rank:
        return
    for name, operand in ("a", a), ("b", b):
        if operand.has_rank:
            message = f"result type has different rank than {name}, got {op.type.rank} vs {operand.rank}"
            yield check(op, "same-rank", operand.rank == op.type.rank, message)
    product = broadcast_shapes(*(type.shape if type.has_rank else [DYNAMIC] * op.type.rank for type in (a, b)))
    fits = product is not None and all(map(compatible_sizes, product, op.type.shape))
    yield check(op, "product-shape", fits, f"result type '{op.type}' is not what '{a}' and '{b}' broadcast to")


@verifier("tosa.negate")
def verify_negate(op: Op) -> Rule:
    """The type stays, and the zero points suit it."""
    input = op["input"].type
    yield same_element_types(op, input, op.type)
    yield check(op, "same-shape", compatible_shapes(input, op.type), "requires the same shape for input1 and output")
    yield from zero_points(op, ("input1", input, op["input_zp"]), ("output", op.type, op["output_zp"]))


@verifier("tosa.clamp")
def verify_clamp(op: Op) -> Rule:
    """The bounds are numbers of the element type, in order."""
    low, high, element = op.properties["min_val"], op.properties["max_val"], storage_type(op.type.element_type)
    yield check(
        op,
        "same-element-type",
        low.type == high.type == element,
        "min/max attributes types are incompatible with input/output element types.",
    )
    got = f"got min_val={low}, max_val={high}"
    if isinstance(element, FloatType):
        are_numbers = low.value == low.value and high.value == high.value
        yield check(op, "ordered-bounds", are_numbers, f"min/max attributes should not be 'NaN', {got}")
    yield check(op, "ordered-bounds", low.value <= high.value, f"expected min_val <= max_val, {got}")
