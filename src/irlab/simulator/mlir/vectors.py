"""Building vectors and taking them apart. A vector's own dimensions follow the axis of threads."""

import numpy as np

from irlab.ir import DYNAMIC, Op
from irlab.ir.arrays import Array, shape_of, truth
from irlab.simulator.mlir.machine import Action, Machine
from irlab.simulator.mlir.meanings import Meanings
from irlab.simulator.mlir.values import Unknown, same_for_all

MEANINGS = Meanings()


def _position(op: Op) -> tuple[slice | int, ...]:
    """The op's position in the vector, as an index that takes all threads."""
    position = op.properties["static_position"].values
    if DYNAMIC in position or min(position, default=0) < 0:
        raise Unknown("a position that is not a constant")
    return (slice(None), *position)


@MEANINGS.of("vector.broadcast", "vector.splat")
def broadcast(op: Op) -> Action:
    shape = shape_of(op.type)
    source_shape = shape_of(op.operands[0].type)
    new_dimensions = [1] * (len(shape) - len(source_shape))

    def action(_: Machine, value: Array) -> Array:
        aligned = value.reshape(len(value), *new_dimensions, *source_shape)
        return np.broadcast_to(aligned, (len(value), *shape))

    return action


@MEANINGS.of("vector.shape_cast")
def shape_cast(op: Op) -> Action:
    shape = shape_of(op.type)
    return lambda _, value: value.reshape(len(value), *shape)


@MEANINGS.of("vector.transpose")
def transpose(op: Op) -> Action:
    axes = [axis + 1 for axis in op.properties["permutation"].values]
    return lambda _, value: value.transpose(0, *axes)


@MEANINGS.of("vector.extract")
def extract(op: Op) -> Action:
    position = _position(op)
    return lambda _, value: value[position]


@MEANINGS.of("vector.insert")
def insert(op: Op) -> Action:
    position = _position(op)

    def action(_: Machine, value: Array, into: Array) -> Array:
        rows = max(len(value), len(into))
        result = np.broadcast_to(into, (rows, *into.shape[1:])).copy()
        result[position] = value
        return result

    return action


@MEANINGS.of("vector.from_elements")
def from_elements(op: Op) -> Action:
    shape = shape_of(op.type)

    def action(_: Machine, *elements: Array) -> Array:
        side_by_side = np.stack(np.broadcast_arrays(*elements), axis=1)
        return side_by_side.reshape(-1, *shape)

    return action


@MEANINGS.of("vector.to_elements")
def to_elements(op: Op) -> Action:
    return lambda _, value: list(value.reshape(len(value), -1).T)


@MEANINGS.of("vector.step")
def step(op: Op) -> Action:
    numbers = np.arange(op.type.num_elements)[None]
    return lambda _: numbers


@MEANINGS.of("vector.create_mask", "vector.constant_mask")
def mask(op: Op) -> Action:
    """An element is on if each of its indices is below the size given for that dimension."""
    shape = shape_of(op.type) or (1,)
    indices = np.indices(shape)[None]  # [1, dimension, *shape]
    constant_sizes = []
    if op.name == "vector.constant_mask":
        constant_sizes = [same_for_all(size) for size in op.properties["mask_dim_sizes"].values]

    def action(_: Machine, *given_sizes: Array) -> Array:
        sizes = np.stack(np.broadcast_arrays(*given_sizes, *constant_sizes), axis=1)
        limits = np.expand_dims(sizes, tuple(range(2, indices.ndim)))
        return truth(np.asarray((indices < limits).all(axis=1)))

    return action
