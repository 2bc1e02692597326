"""Building vectors and taking them apart. A vector's own dimensions follow the axis of the threads."""

from typing import Any

import numpy as np

from irlab.ir import DYNAMIC, Op
from irlab.ir.arrays import Array
from irlab.simulator.mlir.machine import Action, Machine, meaning
from irlab.simulator.mlir.values import Unknown, shape_of, truth, uniform


def _position(op: Op) -> tuple[Any, ...]:
    position = op.properties["static_position"].values
    if DYNAMIC in position or min(position, default=0) < 0:
        raise Unknown("a position that is not a constant")
    return (slice(None), *position)


@meaning("vector.broadcast splat")
def broadcast(op: Op) -> Action:
    shape, inner = shape_of(op.type), shape_of(op.operands[0].type)
    return lambda _, value: np.broadcast_to(
        value.reshape(-1, *[1] * (len(shape) - len(inner)), *inner), (len(value), *shape)
    )


@meaning("vector.shape_cast")
def shape_cast(op: Op) -> Action:
    return lambda _, value: value.reshape(len(value), *shape_of(op.type))


@meaning("vector.transpose")
def transpose(op: Op) -> Action:
    return lambda _, value: value.transpose(0, *(axis + 1 for axis in op.properties["permutation"].values))


@meaning("vector.extract")
def extract(op: Op) -> Action:
    position = _position(op)
    return lambda _, value: value[position]


@meaning("vector.insert")
def insert(op: Op) -> Action:
    position = _position(op)

    def action(_: Machine, value: Array, into: Array) -> Array:
        result = np.broadcast_to(into, (max(len(value), len(into)), *into.shape[1:])).copy()
        result[position] = value
        return result

    return action


@meaning("vector.from_elements")
def from_elements(op: Op) -> Action:
    return lambda _, *elements: np.stack(np.broadcast_arrays(*elements), axis=1).reshape(-1, *shape_of(op.type))


@meaning("vector.to_elements")
def to_elements(op: Op) -> Action:
    return lambda _, value: list(value.reshape(len(value), -1).T)


@meaning("vector.step")
def step(op: Op) -> Action:
    return lambda _: np.arange(op.type.num_elements)[None]


@meaning("vector.create_mask constant_mask")
def mask(op: Op) -> Action:
    shape = shape_of(op.type) or (1,)
    fixed = [uniform(size) for size in op.properties["mask_dim_sizes"].values] if op.properties else []

    def action(_: Machine, *given: Array) -> Array:
        sizes = np.stack(np.broadcast_arrays(*given, *fixed), axis=1)
        return truth(np.asarray((np.indices(shape)[None] < sizes.reshape(*sizes.shape, *[1] * len(shape))).all(axis=1)))

    return action
