"""Running a function of TOSA ops on numpy arrays."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from irlab.dialects.tosa import semantics_windows
from irlab.dialects.tosa.dtypes import dtype_of
from irlab.dialects.tosa.semantics import MEANINGS
from irlab.ir import DenseElements, DenseResource, Module, Op, TensorType, Value, compatible_shapes
from irlab.ir.arrays import Array, NotModelled, require
from irlab.passes import parse

# Importing semantics_windows adds its ops to MEANINGS.
__all__ = ["evaluate", "meaning_of", "run_function", "semantics_windows"]


def evaluate(program: Module | str, *arguments: ArrayLike) -> list[Array]:
    """The results of a program's first function. Raises Undefined where TOSA gives it no meaning.

    >>> program = "func.func @f(%x: tensor<?xi8>) -> tensor<?xi8> { return %x : tensor<?xi8> }"
    >>> evaluate(program, [1, 2])
    [array([1, 2], dtype=int8)]
    """
    module = program if isinstance(program, Module) else parse(program)
    function = _first_function(module)
    types = [parameter.type for parameter in function.regions[0].entry.arguments]
    are_tensors = all(isinstance(type, TensorType) for type in types)
    if len(arguments) != len(types) or not are_tensors:
        signature = ", ".join(map(str, types))
        raise NotModelled(f"the function takes ({signature}): give an array for each tensor")
    arrays = []
    for argument, type in zip(arguments, types, strict=True):
        arrays.append(np.asarray(argument, dtype_of(type.element_type)))
    return run_function(function, arrays)


def _first_function(module: Module) -> Op:
    for op in module.walk():
        if op.name == "func.func" and op.regions[0].blocks:
            return op
    raise NotModelled("there is no function to run")


def run_function(function: Op, arguments: Sequence[Array]) -> list[Array]:
    body = function.regions[0].entry
    values = {}
    for parameter, array in zip(body.arguments, arguments, strict=True):
        _check_shape(parameter, array)
        values[parameter] = array
    for op in body:
        operands = [values[operand] for operand in op.operands]
        if op.name == "func.return":
            return operands
        computed = meaning_of(op, operands)
        _check_shape(op.result, computed)
        values[op.result] = computed
    raise NotModelled("the function must be one block that ends in a return")


def meaning_of(op: Op, operands: Sequence[Array]) -> Array:
    """What one op computes from these operands."""
    if op.definition and op.definition.constant:
        return array_of(op.result.constant)
    if op.name in ("tensor.cast", "tosa.identity"):
        return operands[0]
    if op.name not in MEANINGS:
        raise NotModelled(f"the evaluator has no {op.name}")
    with np.errstate(all="ignore"):  # infinities and NaN are results like any other
        return np.asarray(MEANINGS[op.name](op, *operands))


def array_of(constant: object) -> Array:
    """The elements of a constant attribute."""
    dense = constant.load() if isinstance(constant, DenseResource) else constant
    if not isinstance(dense, DenseElements):
        raise NotModelled(f"the elements of {constant} are not at hand")
    elements = np.frombuffer(dense.data, dtype_of(dense.element_type))
    if dense.is_splat:
        return np.broadcast_to(elements[0], dense.type.shape)
    return elements.reshape(dense.type.shape)


def _check_shape(value: Value, array: Array) -> None:
    """Raise Undefined if the array's shape contradicts the value's type."""
    type = value.type
    if isinstance(type, TensorType) and type.dims != array.shape:
        fits = compatible_shapes(type, type.with_shape(array.shape))
        require(fits, f"{value} has shape {array.shape}, against its type {type}")
