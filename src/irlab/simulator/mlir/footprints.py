"""What a load or store covers, as far as its text says: which elements, and by which instruction."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from irlab.banks.fragments import MATRIX_ROWS, ROW_BYTES
from irlab.ir import Op, VectorType, limits
from irlab.ir.affine import Variable
from irlab.ir.arrays import Array
from irlab.simulator.mlir.memory import element_bytes
from irlab.simulator.mlir.values import Unknown, shape_of

WIDEST = 16  # bytes that one instruction moves for a lane


@dataclass(frozen=True)
class Footprint:
    op: Op
    instruction: str  # load, store, ldmatrix or cp.async
    memref: str  # the names of the operand groups
    indices: str
    element_bytes: int
    extents: tuple[int, ...]  # how many elements it covers along each dimension of the memref
    may_overrun: frozenset[int] = frozenset()  # the dimensions in which a transfer stops at the edge by itself
    lanes: int | None = None  # how many lanes of each warp give an address, if not all
    vector_dims: tuple[int | None, ...] | None = None  # the memref's dimension under each of a transfer's vector

    @classmethod
    def of(cls, op: Op, source_side: bool = False) -> "Footprint":
        """Raises Unknown for a type that has no fixed size."""
        assert op.definition
        is_transfer = op.name.startswith("vector.transfer")
        memref = "source" if is_transfer or source_side else "memref"
        type = op[memref].type
        if type.kind != "memref":
            raise Unknown("a tensor")
        each, extents = element_bytes(type), [1] * type.rank
        instruction, details = "load" if op.definition.reads == memref else "store", dict[str, Any]()
        vector = op["vector"].type if "vector" in {*op.definition.operands, *op.definition.results} else None
        if isinstance(vector, VectorType) and (vector.scalable or vector.num_elements > limits.VECTOR_ELEMENTS):
            raise Unknown(f"the length of {vector}")

        if op.name == "nvgpu.ldmatrix":
            instruction, extents[-1:] = "ldmatrix", [ROW_BYTES // each]
            details["lanes"] = MATRIX_ROWS * op.properties["numTiles"].value
        elif op.name == "nvgpu.device_async_copy":
            instruction, extents[-1:] = "load" if source_side else "cp.async", [op.properties["dstElements"].value]
        elif is_transfer and vector:
            results = op.properties["permutation_map"].results
            dims = details["vector_dims"] = tuple(r.position if isinstance(r, Variable) else None for r in results)
            promises = op.properties["in_bounds"].items
            details["may_overrun"] = frozenset(
                d for d, p in zip(dims, promises, strict=True) if d is not None and not p.bits
            )
            for dim, size in zip(dims, vector.shape, strict=False):
                if dim is not None:
                    extents[dim] = size
        elif vector and vector != type.element_type and vector.rank:
            extents[-vector.rank :] = vector.shape
        if len(extents) != type.rank and math.prod(extents) > 1:
            raise Unknown("a vector that has more dimensions than its memref")
        return cls(
            op,
            instruction,
            memref,
            "source_indices" if source_side else "indices",
            each,
            tuple(extents[: type.rank]),
            **details,
        )

    @cached_property
    def steps(self) -> Array:
        """[element, dimension]: each element's index, from the first's, in the order of memory."""
        return np.array(list(np.ndindex(self.extents)), np.int64).reshape(math.prod(self.extents), len(self.extents))

    @property
    def total_bytes(self) -> int:
        return len(self.steps) * self.element_bytes

    def width(self, is_unit_stride: bool) -> int:
        """Bytes per instruction: neighbours in a row go together, as many as divide the row evenly."""
        run = self.element_bytes * (self.extents[-1] if self.extents and is_unit_stride else 1)
        return min(run & -run, WIDEST)

    def to_vector(self, elements: Array) -> Array:
        """[thread, numbers in the order of memory] as a value of the op's type."""
        shape = shape_of(self.op.type)
        if self.vector_dims is None:
            return elements.reshape(len(elements), *shape)
        per_element = elements.reshape(len(elements), len(self.steps), -1)
        return per_element[:, self._memory_places(shape)].reshape(len(elements), *shape)

    def from_vector(self, value: Array) -> Array:
        if self.vector_dims is None:
            return value.reshape(len(value), -1)
        order = np.argsort(self._memory_places(value.shape[1:]))
        return value.reshape(len(value), len(order), -1)[:, order].reshape(len(value), -1)

    def _memory_places(self, shape: tuple[int, ...]) -> Array:
        """For each element of a transfer's vector, which one of the footprint it is."""
        dims = self.vector_dims or ()
        weights = [0 if dim is None else math.prod(self.extents[dim + 1 :]) for dim in dims]
        return np.array([np.dot(index, weights) for index in np.ndindex(shape[: len(dims)])], np.int64)
