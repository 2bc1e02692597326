"""Arithmetic on numbers and vectors. Only what has one exact result is here: `math.exp` gives Unknown."""

import operator
from collections.abc import Callable
from functools import reduce
from typing import Any

import numpy as np

from irlab.dialects.memref import mixed_entries
from irlab.ir import DenseElements, FloatAttr, IntegerAttr, Op
from irlab.ir.affine import AffineMap, Binary, Expression
from irlab.ir.arrays import DTYPES, Array
from irlab.simulator.mlir.machine import Action, Machine, meaning
from irlab.simulator.mlir.memory import from_storage, storage_dtype
from irlab.simulator.mlir.values import (
    Unknown,
    as_rows,
    first_unknown,
    merged,
    scalar_of,
    shape_of,
    truth,
    uniform,
    unsigned,
    wrap,
)

Operator = Callable[[Array, Array], Array]

SIGNED: dict[str, Operator] = {
    "addi": operator.add,
    "subi": operator.sub,
    "muli": operator.mul,
    "andi": operator.and_,
    "ori": operator.or_,
    "xori": operator.xor,
    "shli": operator.lshift,
    "shrsi": operator.rshift,
    "divsi": lambda a, b: (a - np.fmod(a, b)) // b,
    "remsi": np.fmod,
    "floordivsi": operator.floordiv,
    "ceildivsi": lambda a, b: -(-a // b),
    "minsi": np.minimum,
    "maxsi": np.maximum,
}
UNSIGNED: dict[str, Operator] = {
    "shrui": operator.rshift,
    "divui": operator.floordiv,
    "remui": operator.mod,
    "ceildivui": lambda a, b: a // b + (a % b != 0),
    "minui": np.minimum,
    "maxui": np.maximum,
}
FLOATING: dict[str, Callable[..., Array]] = {
    "addf": operator.add,
    "subf": operator.sub,
    "mulf": operator.mul,
    "divf": operator.truediv,
    "negf": operator.neg,
    "maximumf": np.maximum,
    "minimumf": np.minimum,
    "maxnumf": np.fmax,
    "minnumf": np.fmin,
}
EXACT_MATH: dict[str, Callable[[Array], Array]] = {
    "absi": np.abs,
    "ctpop": np.bitwise_count,
    "absf": np.abs,
    "floor": np.floor,
    "ceil": np.ceil,
    "sqrt": np.sqrt,
}
RELATIONS = [operator.lt, operator.le, operator.gt, operator.ge]
INTEGER_OPS = [*SIGNED, *UNSIGNED]


def any_active(machine: Machine, condition: Array) -> bool:
    return bool(condition.any()) and bool((condition & as_rows(machine.active, condition)).any())


def constant_value(attribute: Any, type: Any) -> Array:
    dtype = storage_dtype(scalar_of(type))
    if isinstance(attribute, IntegerAttr):
        return wrap(np.array([attribute.bits], np.uint64).view(np.int64), type.width)
    if dtype is None or not isinstance(attribute, FloatAttr | DenseElements):
        raise Unknown("a constant that irlab cannot read")
    data = attribute.data if isinstance(attribute, DenseElements) else attribute.bits.to_bytes(dtype.itemsize, "little")
    return np.resize(from_storage(np.frombuffer(data, dtype), type), (1, *shape_of(type)))


@meaning("arith.constant")
@meaning("index.constant")
def constant(op: Op) -> Action:
    value = constant_value(op.result.constant, op.type)
    return lambda _: value


@meaning(f"arith.{' '.join(INTEGER_OPS)}")
@meaning(f"index.{' '.join(name[:-1] for name in INTEGER_OPS)}")
def integer(op: Op) -> Action:
    dialect, _, name = op.name.partition(".")
    name, width = name + "i" * (dialect == "index"), scalar_of(op.type).width
    if name in SIGNED:
        compute = SIGNED[name]
    else:

        def compute(a: Array, b: Array) -> Array:
            return UNSIGNED[name](unsigned(a, width), unsigned(b, width)).view(np.int64)

    def is_undefined(b: Any) -> Any:
        return (b < 0) | (b >= width) if name.startswith("sh") else b == 0

    right = op.operands[1].constant
    is_total = not name.startswith(("sh", "div", "rem", "floor", "ceil"))
    if is_total or (isinstance(right, IntegerAttr) and not is_undefined(right.value)):
        return lambda _, a, b: wrap(compute(a, b), width)
    undefined = Unknown.at(op, "the shift by too much" if name.startswith("sh") else "the division by zero")
    return lambda machine, a, b: undefined if any_active(machine, is_undefined(b)) else wrap(compute(a, b), width)


@meaning(f"arith.{' '.join(FLOATING)}")
def floating(op: Op) -> Action:
    compute = FLOATING[op.name.removeprefix("arith.")]
    return lambda _, *operands: compute(*operands)


@meaning(f"math.{' '.join(EXACT_MATH)}")
def exact_math(op: Op) -> Action:
    name, width = op.name.removeprefix("math."), scalar_of(op.type).width
    if name in ("absi", "ctpop"):
        return lambda _, a: wrap(EXACT_MATH[name](unsigned(a, width) if name == "ctpop" else a).astype(np.int64), width)
    return lambda _, a: EXACT_MATH[name](a)


@meaning("arith.cmpi")
def compare_integers(op: Op) -> Action:
    predicate, width = op.properties["predicate"].value, scalar_of(op.operands[0].type).width
    relation = [operator.eq, operator.ne, *RELATIONS, *RELATIONS][predicate]
    if predicate < 6:
        return lambda _, a, b: truth(relation(a, b))
    return lambda _, a, b: truth(relation(unsigned(a, width), unsigned(b, width)))


@meaning("arith.cmpf")
def compare_floats(op: Op) -> Action:
    predicate = op.properties["predicate"].value  # from 8 up, a NaN makes it true
    outcomes = ["", "=", ">", ">=", "<", "<=", "<>", "<=>", "=", ">", ">=", "<", "<=", "<>", "", "<=>"][predicate]
    tests = {"<": operator.lt, "=": operator.eq, ">": operator.gt}
    return lambda _, a, b: truth(
        reduce(operator.or_, (tests[sign](a, b) for sign in outcomes), ((a != a) | (b != b)) & (predicate >= 8))
    )


@meaning("arith.select", sees_unknown=True)
def select(op: Op) -> Action:
    def action(machine: Machine, condition: Any, yes: Any, no: Any) -> Any:
        if isinstance(condition, Unknown):
            return yes if yes is no else condition
        chosen = condition != 0
        return (
            no if not any_active(machine, chosen) else merged(chosen, yes, no) if any_active(machine, ~chosen) else yes
        )

    return action


@meaning("arith.extsi extui trunci index_cast index_castui sitofp uitofp extf truncf fptosi fptoui")
@meaning("index.casts castu")
def cast(op: Op) -> Action:
    source, target = scalar_of(op.operands[0].type), scalar_of(op.type)
    if "roundingmode" in op.properties or "memref" in str(op.type):
        raise Unknown("a cast that irlab does not interpret")
    reads_unsigned = op.name in ("arith.extui", "arith.index_castui", "arith.uitofp", "index.castu")

    def action(machine: Machine, value: Array) -> Any:
        value = unsigned(value, source.width) if reads_unsigned else value
        if op.name.endswith(("f", "fp")):
            return value.astype(DTYPES[str(target)])
        if "fpto" in op.name:
            lowest = 0 if op.name.endswith("ui") else -(2 ** (target.width - 1))
            value = np.trunc(value.astype(np.float64))
            if any_active(machine, ~((value >= lowest) & (value < min(lowest + 2.0**target.width, 2.0**63)))):
                return Unknown.at(op, "a float that does not fit in the integer")
        return wrap(value.astype(np.int64), target.width)

    return action


def applied(machine: Machine, op: Op, map: AffineMap, inputs: Any) -> Any:
    """The map's results, or Unknown."""

    def divides_by_zero(expression: Expression) -> bool:
        if not isinstance(expression, Binary):
            return False
        if divides_by_zero(expression.left) or divides_by_zero(expression.right):
            return True
        if expression.operator in "+-*" or isinstance(expression.right, int):
            return expression.right == 0 and expression.operator not in "+-*"
        divisor = AffineMap(map.dimensions, map.symbols, (expression.right,)).apply(inputs)[0]
        return any_active(machine, np.atleast_1d(divisor) == 0)

    if unknown := first_unknown(inputs):
        return unknown
    if not map.has_safe_divisors and any(divides_by_zero(result) for result in map.results):
        return Unknown.at(op, "the division by zero")
    return [result if isinstance(result, np.ndarray) else uniform(result) for result in map.apply(inputs)]


@meaning("affine.apply min max")
def affine(op: Op) -> Action:
    map, pick = op.properties["map"], np.maximum if op.name == "affine.max" else np.minimum

    def action(machine: Machine, *inputs: Array) -> Any:
        results = applied(machine, op, map, inputs)
        return results if isinstance(results, Unknown) else reduce(pick, results)

    return action


@meaning("affine.delinearize_index")
def delinearize(op: Op) -> Action:
    def action(machine: Machine, *operands: Array) -> Any:
        rest, indices, basis = operands[0], [], mixed_entries(op, "basis", operands)
        for size in reversed(basis[len(basis) - len(op.results) + 1 :]):
            if any_active(machine, np.atleast_1d(size) <= 0):
                return Unknown.at(op, "the division by zero")
            rest, index = np.divmod(rest, size)
            indices.append(index)
        return [rest, *reversed(indices)]

    return action


@meaning("affine.linearize_index")
def linearize(op: Op) -> Action:
    count = len(op.group("indices"))

    def action(_: Machine, *operands: Array) -> Array:
        total, basis = operands[0], mixed_entries(op, "basis", operands)
        for index, size in zip(operands[1:count], basis[len(basis) - count + 1 :], strict=True):
            total = total * size + index
        return total

    return action
