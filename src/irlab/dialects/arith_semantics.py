"""What each op of the arith dialect computes.

Flags such as `overflow<nsw>`, `exact` and `fastmath` are ignored. They only allow more results,
and the plain one is among them.
"""

import operator

import numpy as np

from irlab.dialects import integers
from irlab.dialects.arith import FLOAT_PREDICATES, INTEGER_PREDICATES
from irlab.dialects.computation import Computation, Meaning, always
from irlab.dialects.integers import (
    RELATIONS,
    Operator,
    on_unsigned,
    shift,
    signed_division,
    unsigned_division,
    width_of,
    wrapping,
)
from irlab.dialects.rounding import round_floats, round_integers
from irlab.ir import DenseElements, FloatAttr, IntegerAttr, Op
from irlab.ir.arrays import (
    DTYPES,
    Array,
    NotModelled,
    from_storage,
    scalar_of,
    shape_of,
    storage_dtype,
    truth,
    uniform,
    unsigned,
    wrap,
)
from irlab.ir.types import WholeNumberType, as_signed


def constant(op: Op) -> Computation:
    value = _constant_array(op)
    return Computation(lambda: value)


def _constant_array(op: Op) -> Array:
    attribute = op.result.constant
    if isinstance(attribute, IntegerAttr):
        return uniform(as_signed(attribute.bits, width_of(op.result)))
    dtype = storage_dtype(scalar_of(op.type))
    if dtype is None or not isinstance(attribute, FloatAttr | DenseElements):
        raise NotModelled("a constant that irlab cannot read")
    if isinstance(attribute, FloatAttr):
        data = attribute.bits.to_bytes(dtype.itemsize, "little")
    else:
        data = attribute.data
    numbers = from_storage(np.frombuffer(data, dtype), op.type)
    return np.resize(numbers, (1, *shape_of(op.type)))  # which repeats a splat


def select(op: Op) -> Computation:
    # One condition may choose between whole vectors.
    missing_axes = len(shape_of(op.type)) - len(shape_of(op["condition"].type))
    padding = (1,) * missing_axes

    def compute(condition: Array, if_true: Array, if_false: Array) -> Array:
        return np.where(condition.reshape(condition.shape + padding), if_true, if_false)

    return Computation(compute)


def compare_integers(op: Op) -> Computation:
    predicate = INTEGER_PREDICATES.split()[op.properties["predicate"].value]
    return integers.comparison(predicate, width_of(op["lhs"]))


def _neither_is_nan(a: Array, b: Array) -> Array:
    return ~(np.isnan(a) | np.isnan(b))


# Each of these is false if an operand is a NaN.
ORDERED: dict[str, Operator] = {
    **{f"o{name}": RELATIONS[name] for name in ("eq", "lt", "le", "gt", "ge")},
    "one": lambda a, b: (a < b) | (a > b),
    "ord": _neither_is_nan,
    "false": lambda a, b: np.zeros(np.broadcast_shapes(a.shape, b.shape), bool),
}
# Each of the other predicates is true just where one of those is false.
OPPOSITES = {
    "ueq": "one",
    "une": "oeq",
    "ult": "oge",
    "ule": "ogt",
    "ugt": "ole",
    "uge": "olt",
    "uno": "ord",
    "true": "false",
}


def compare_floats(op: Op) -> Computation:
    predicate = FLOAT_PREDICATES.split()[op.properties["predicate"].value]
    if predicate in ORDERED:
        holds = ORDERED[predicate]
        return Computation(lambda a, b: truth(holds(a, b)))
    fails = ORDERED[OPPOSITES[predicate]]
    return Computation(lambda a, b: truth(~fails(a, b)))


def maximum(a: Array, b: Array) -> Array:
    """The larger float, or a NaN if either is one. Unlike numpy, MLIR puts -0.0 below 0.0."""
    wins_tie = (a == b) & np.signbit(b)
    return np.where((a > b) | wins_tie | np.isnan(a), a, b)


def minimum(a: Array, b: Array) -> Array:
    return -maximum(-a, -b)


def ignoring_nan(choose: Operator) -> Operator:
    """Like `choose`, except that a number always wins over a NaN."""

    def chosen(a: Array, b: Array) -> Array:
        return choose(np.where(np.isnan(a), b, a), np.where(np.isnan(b), a, b))

    return chosen


def _result_dtype(op: Op) -> np.dtype:
    return np.dtype(DTYPES[str(scalar_of(op.type))])


def float_to_float(op: Op) -> Computation:
    if "roundingmode" in op.properties:
        raise NotModelled("a cast with a rounding mode")
    dtype = _result_dtype(op)
    return Computation(lambda a: round_floats(a, dtype))


def signed_to_float(op: Op) -> Computation:
    dtype = _result_dtype(op)
    return Computation(lambda a: round_integers(a, dtype))


def unsigned_to_float(op: Op) -> Computation:
    dtype = _result_dtype(op)
    width = width_of(op.operands[0])
    return Computation(lambda a: round_integers(unsigned(a, width), dtype))


def float_to_integer(is_signed: bool) -> Meaning:
    """A cast that drops the fraction, and is undefined if the rest does not fit."""

    def meaning(op: Op) -> Computation:
        width = width_of(op.result)
        dtype = np.int64 if is_signed else np.uint64
        lowest = -(2.0 ** (width - 1)) if is_signed else 0.0
        too_large = lowest + 2.0**width

        def compute(a: Array) -> Array:
            whole = a.astype(np.float64).astype(dtype)
            return wrap(whole.view(np.int64), width)

        def is_undefined(a: Array) -> Array:
            whole = np.trunc(a.astype(np.float64))
            fits: Array = (whole >= lowest) & (whole < too_large)
            return ~fits

        return Computation(compute, is_undefined, "a float that does not fit in the integer")

    return meaning


def bitcast(op: Op) -> Computation:
    source = scalar_of(op.operands[0].type)
    target = scalar_of(op.type)
    if source.width != target.width:
        raise NotModelled("a bitcast to another width")
    if isinstance(source, WholeNumberType) and isinstance(target, WholeNumberType):
        return Computation(lambda a: a)
    source_dtype = storage_dtype(source)
    target_dtype = storage_dtype(target)
    assert target_dtype is not None  # it is as wide as a float, and so fills whole bytes

    def compute(a: Array) -> Array:
        stored = a.astype(source_dtype, copy=False)
        return from_storage(stored.view(target_dtype), target)

    return Computation(compute)


SEMANTICS: dict[str, Meaning] = {
    "arith.constant": constant,
    "arith.select": select,
    # Integers
    "arith.addi": wrapping(operator.add),
    "arith.subi": wrapping(operator.sub),
    "arith.muli": wrapping(operator.mul),
    "arith.andi": always(operator.and_),
    "arith.ori": always(operator.or_),
    "arith.xori": always(operator.xor),
    "arith.minsi": always(np.minimum),
    "arith.maxsi": always(np.maximum),
    "arith.minui": on_unsigned(np.minimum),
    "arith.maxui": on_unsigned(np.maximum),
    "arith.shli": shift(wrapping(operator.lshift)),
    "arith.shrsi": shift(always(operator.rshift)),
    "arith.shrui": shift(on_unsigned(operator.rshift)),
    "arith.divsi": signed_division(integers.divide_toward_zero),
    "arith.floordivsi": signed_division(operator.floordiv),
    "arith.ceildivsi": signed_division(integers.divide_rounding_up),
    "arith.remsi": signed_division(np.fmod),
    "arith.divui": unsigned_division(operator.floordiv),
    "arith.ceildivui": unsigned_division(integers.divide_rounding_up),
    "arith.remui": unsigned_division(operator.mod),
    "arith.addui_extended": integers.add_with_carry,
    "arith.mulsi_extended": integers.extended_product(is_signed=True),
    "arith.mului_extended": integers.extended_product(is_signed=False),
    "arith.cmpi": compare_integers,
    # Floats
    "arith.addf": always(operator.add),
    "arith.subf": always(operator.sub),
    "arith.mulf": always(operator.mul),
    "arith.divf": always(operator.truediv),
    "arith.remf": always(np.fmod),
    "arith.negf": always(operator.neg),
    "arith.maximumf": always(maximum),
    "arith.minimumf": always(minimum),
    "arith.maxnumf": always(ignoring_nan(maximum)),
    "arith.minnumf": always(ignoring_nan(minimum)),
    "arith.cmpf": compare_floats,
    # Casts
    "arith.extsi": integers.signed_cast,
    "arith.trunci": integers.signed_cast,
    "arith.index_cast": integers.signed_cast,
    "arith.extui": integers.unsigned_cast,
    "arith.index_castui": integers.unsigned_cast,
    "arith.extf": float_to_float,
    "arith.truncf": float_to_float,
    "arith.sitofp": signed_to_float,
    "arith.uitofp": unsigned_to_float,
    "arith.fptosi": float_to_integer(is_signed=True),
    "arith.fptoui": float_to_integer(is_signed=False),
    "arith.bitcast": bitcast,
}
