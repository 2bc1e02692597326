"""What affine maps, and the ops of the affine dialect that give indices, compute."""

import operator
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import reduce
from typing import TypeGuard

import numpy as np

from irlab.dialects.computation import DIVISION_BY_ZERO, Computation, Meaning
from irlab.dialects.integers import Operator, divide_rounding_up
from irlab.dialects.memref import mixed_entries
from irlab.ir import Op
from irlab.ir.affine import OPERATORS, AffineMap, Binary, Expression, Variable, divisions_in
from irlab.ir.arrays import Array, NotModelled, uniform

# A function from an op's operands to one array.
Formula = Callable[[Sequence[Array]], Array]

ON_ARRAYS: dict[str, Operator] = {**OPERATORS, "ceildiv": divide_rounding_up}


def _constant(number: int) -> Formula:
    value = uniform(number)
    return lambda _: value


def _is_power_of_two(expression: Expression) -> TypeGuard[int]:
    return isinstance(expression, int) and expression > 0 and expression.bit_count() == 1


def _formula(expression: Expression, map: AffineMap) -> Formula:
    """Turn an expression into a function, so that its tree is taken apart only once."""
    if isinstance(expression, int):
        return _constant(expression)
    if isinstance(expression, Variable):
        return operator.itemgetter(map.input_position(expression))
    operate = ON_ARRAYS[expression.operator]
    left = _formula(expression.left, map)
    if expression.operator == "mod" and _is_power_of_two(expression.right):
        low_bits = uniform(expression.right - 1)  # a mask is far quicker than a division
        return lambda inputs: left(inputs) & low_bits
    right = _formula(expression.right, map)
    return lambda inputs: operate(left(inputs), right(inputs))


def _bad_divisor(division: Binary, map: AffineMap) -> Formula:
    """Marks the threads that divide by zero. A modulus may not be negative either."""
    divisor = _formula(division.right, map)
    is_bad = operator.le if division.operator == "mod" else operator.eq
    return lambda inputs: is_bad(divisor(inputs), 0)


def _dividing(compute: Callable[..., list[Array] | Array], checks: list[Formula]) -> Computation:
    """A computation that is undefined wherever one of the checks finds a bad divisor."""
    if not checks:
        return Computation(compute)

    def is_undefined(*inputs: Array) -> Array:
        return reduce(operator.or_, [check(inputs) for check in checks])

    return Computation(compute, is_undefined, DIVISION_BY_ZERO)


def _divisor_checks(map: AffineMap) -> list[Formula]:
    checks = []
    for result in map.results:
        for division in divisions_in(result):
            is_safe = isinstance(division.right, int) and division.right > 0
            if not is_safe:
                checks.append(_bad_divisor(division, map))
    return checks


def map_computation(map: AffineMap) -> Computation:
    """From a map's inputs, dimensions first, to a list with one array for each of its results."""
    formulas = [_formula(result, map) for result in map.results]

    def compute(*inputs: Array) -> list[Array]:
        return [formula(inputs) for formula in formulas]

    return _dividing(compute, _divisor_checks(map))


def apply(op: Op) -> Computation:
    map = op.properties["map"]
    formula = _formula(map.results[0], map)
    return _dividing(lambda *inputs: formula(inputs), _divisor_checks(map))


def extreme(choose: Operator) -> Meaning:
    """An op that gives the smallest or the largest of its map's results."""

    def meaning(op: Op) -> Computation:
        results = map_computation(op.properties["map"])
        return replace(results, compute=lambda *inputs: reduce(choose, results.compute(*inputs)))

    return meaning


def _inner_sizes(op: Op, indices: int) -> list[int | Formula]:
    """The size of each dimension but the outermost, which the op may leave out."""
    operands: list[Formula] = [operator.itemgetter(at) for at in range(len(op.operands))]
    basis = mixed_entries(op, "basis", operands)
    if len(basis) == indices:
        return basis[1:]
    if len(basis) == indices - 1:
        return basis
    raise NotModelled(f"{op.name} with {indices} indices and {len(basis)} sizes")


def _size_formula(size: int | Formula) -> Formula:
    return _constant(size) if isinstance(size, int) else size


def _not_positive(size: Formula) -> Formula:
    return lambda operands: size(operands) <= 0


def delinearize(op: Op) -> Computation:
    inner_sizes = _inner_sizes(op, len(op.results))
    sizes = [_size_formula(size) for size in inner_sizes]

    def compute(*operands: Array) -> Array | list[Array]:
        rest = operands[0]
        indices = []
        for size in reversed(sizes):
            rest, index = np.divmod(rest, size(operands))
            indices.append(index)
        if not indices:
            return rest
        return [rest, *reversed(indices)]

    checks = []
    for size in inner_sizes:
        is_safe = isinstance(size, int) and size > 0
        if not is_safe:
            checks.append(_not_positive(_size_formula(size)))
    return _dividing(compute, checks)


def linearize(op: Op) -> Computation:
    sizes = [_size_formula(size) for size in _inner_sizes(op, len(op.group("indices")))]

    def compute(*operands: Array) -> Array:
        linear = operands[0]
        for position, size in enumerate(sizes, start=1):
            linear = linear * size(operands) + operands[position]
        return linear

    return Computation(compute)


SEMANTICS: dict[str, Meaning] = {
    "affine.apply": apply,
    "affine.min": extreme(np.minimum),
    "affine.max": extreme(np.maximum),
    "affine.delinearize_index": delinearize,
    "affine.linearize_index": linearize,
}
