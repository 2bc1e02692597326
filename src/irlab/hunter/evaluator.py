"""Running a function of TOSA ops on numpy arrays."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from irlab.dialects.tosa import semantics_windows
from irlab.dialects.tosa.dtypes import dtype_of
from irlab.dialects.tosa.semantics import MEANINGS
from irlab.ir import DenseElements, DenseResource, Module, Op, TensorType, Value, compatible_shapes
from irlab.ir.arrays import Array, NotModelled, require
from irlab.passes import parse

__all__ = ["evaluate", "meaning_of", "run_function", "semantics_windows"]  # importing the last adds its meanings


def evaluate(program: Module | str, *arguments: Any) -> list[Array]:
    """The results of the program's first function. Raises Undefined where TOSA gives it no meaning.

    >>> evaluate("func.func @f(%x: tensor<?xi8>) -> tensor<?xi8> { return %x : tensor<?xi8> }", [1, 2])
    [array([1, 2], dtype=int8)]
    """
    module = program if isinstance(program, Module) else parse(program)
    function = next((op for op in module.walk() if op.name == "func.func" and op.regions[0].blocks), None)
    if not function:
        raise NotModelled("there is no function to run")
    parameters = function.regions[0].entry.arguments
    if len(arguments) != len(parameters) or not all(isinstance(p.type, TensorType) for p in parameters):
        raise NotModelled(
            f"the function takes ({', '.join(str(p.type) for p in parameters)}): give an array for each tensor"
        )
    return run_function(
        function, [np.asarray(a, dtype_of(p.type.element_type)) for a, p in zip(arguments, parameters, strict=True)]
    )


def run_function(function: Op, arguments: Sequence[Array]) -> list[Array]:
    body = function.regions[0].entry
    values = {parameter: _fitting(parameter, array) for parameter, array in zip(body.arguments, arguments, strict=True)}
    for op in body:
        operands = [values[operand] for operand in op.operands]
        if op.name == "func.return":
            return operands
        computed = meaning_of(op, operands)
        values[op.result] = _fitting(op.result, computed)
    raise NotModelled("the function must be one block that ends in a return")


def meaning_of(op: Op, operands: Sequence[Array]) -> Array:
    if op.definition and op.definition.constant:
        return array_of(op.result.constant)
    if op.name in ("tensor.cast", "tosa.identity"):
        return operands[0]
    if op.name not in MEANINGS:
        raise NotModelled(f"the evaluator has no {op.name}")
    with np.errstate(all="ignore"):  # infinities and NaN are results like any other
        return np.asarray(MEANINGS[op.name](op, *operands))


def array_of(constant: Any) -> Array:
    dense = constant.load() if isinstance(constant, DenseResource) else constant
    if not isinstance(dense, DenseElements):
        raise NotModelled(f"the elements of {constant} are not at hand")
    elements = np.frombuffer(dense.data, dtype_of(dense.element_type))
    return np.broadcast_to(elements[0], dense.type.shape) if dense.is_splat else elements.reshape(dense.type.shape)


def _fitting(value: Value, array: Array) -> Array:
    type = value.type
    if isinstance(type, TensorType) and type.dims != array.shape:
        require(
            compatible_shapes(type, type.with_shape(array.shape)),
            f"{value} has shape {array.shape}, against its type {type}",
        )
    return array
