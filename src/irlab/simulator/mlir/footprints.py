"""What a load or store covers, as far as its text says: which elements, by which instruction."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from irlab.banks.fragments import MATRIX_ROWS, ROW_BYTES
from irlab.ir import Op, VectorType, limits
from irlab.ir.affine import Variable
from irlab.ir.arrays import Array, shape_of
from irlab.simulator.events import AccessKind
from irlab.simulator.mlir.allocation import element_bytes
from irlab.simulator.mlir.values import Unknown

WIDEST = 16  # bytes that one instruction moves for a lane


@dataclass(frozen=True)
class Footprint:
    op: Op
    instruction: AccessKind
    memref: str  # the name of that operand
    indices: str  # the name of those operands
    element_bytes: int
    extents: tuple[int, ...]  # how many elements it covers along each dimension of the memref
    may_overrun: frozenset[int] = frozenset()  # dimensions in which a transfer stops at the edge
    lanes: int | None = None  # how many lanes of each warp give an address, if not all
    vector_dims: tuple[int | None, ...] | None = None  # the memref's, under a transfer's vector

    @classmethod
    def of(cls, op: Op, source_side: bool = False) -> "Footprint":
        """An async copy also has a source side. Raises Unknown if the size is not fixed."""
        assert op.definition
        is_transfer = op.name.startswith("vector.transfer")
        memref = "source" if is_transfer or source_side else "memref"
        indices = "source_indices" if source_side else "indices"
        type = op[memref].type
        if type.kind != "memref":
            raise Unknown("a tensor")
        instruction: AccessKind = "load" if op.definition.reads == memref else "store"
        single = cls(op, instruction, memref, indices, element_bytes(type), (1,) * type.rank)

        if op.name == "nvgpu.ldmatrix":
            row = single._covering([ROW_BYTES // single.element_bytes])
            lanes = MATRIX_ROWS * op.properties["numTiles"].value
            return replace(row, instruction="ldmatrix", lanes=lanes)
        if op.name == "nvgpu.device_async_copy":
            run = single._covering([op.properties["dstElements"].value])
            return replace(run, instruction="load" if source_side else "cp.async")
        vector = _vector_of(op)
        if vector and is_transfer:
            return single._transferring(vector)
        if vector and vector != type.element_type:
            return single._covering(list(vector.shape))
        return single

    def _covering(self, innermost: list[int]) -> "Footprint":
        """The same footprint, with these extents in the last dimensions."""
        rank = len(self.extents)
        if len(innermost) > rank and math.prod(innermost) > 1:
            raise Unknown("a vector that has more dimensions than its memref")
        extents = (*self.extents, *innermost)
        return replace(self, extents=extents[len(extents) - rank :])

    def _transferring(self, vector: VectorType) -> "Footprint":
        results = self.op.properties["permutation_map"].results
        dims = tuple(each.position if isinstance(each, Variable) else None for each in results)
        in_bounds = self.op.properties["in_bounds"].items
        extents = list(self.extents)
        may_overrun = set()
        for dim, size, promise in zip(dims, vector.shape, in_bounds, strict=False):
            if dim is None:  # a broadcast
                continue
            extents[dim] = size
            if not promise.bits:
                may_overrun.add(dim)
        return replace(
            self, extents=tuple(extents), may_overrun=frozenset(may_overrun), vector_dims=dims
        )

    @cached_property
    def steps(self) -> Array:
        """[element, dimension]: each element's index from the first's, in the order of memory."""
        indices = np.array(list(np.ndindex(self.extents)), np.int64)
        return indices.reshape(math.prod(self.extents), len(self.extents))

    @cached_property
    def total_bytes(self) -> int:
        return len(self.steps) * self.element_bytes

    def width(self, is_unit_stride: bool) -> int:
        """The bytes of one instruction: as many neighbours in a row as divide the row evenly."""
        run = self.element_bytes
        if self.extents and is_unit_stride:
            run *= self.extents[-1]
        return math.gcd(run, WIDEST)

    @cached_property
    def _result_shape(self) -> tuple[int, ...]:
        return (-1, *shape_of(self.op.type))

    def to_vector(self, numbers: Array) -> Array:
        """[thread, number in the order of memory] as a value of the op's result type."""
        if self.vector_dims is not None:
            by_element = numbers.reshape(len(numbers), len(self.steps), -1)
            numbers = by_element[:, self._memory_places(self._result_shape[1:])]
        return numbers.reshape(self._result_shape)

    def from_vector(self, value: Array) -> Array:
        """A value that is stored, as [thread, number in the order of memory]."""
        if self.vector_dims is not None:
            order = np.argsort(self._memory_places(value.shape[1:]))
            value = value.reshape(len(value), len(order), -1)[:, order]
        return value.reshape(len(value), -1)

    def _memory_places(self, shape: tuple[int, ...]) -> Array:
        """For each element of a transfer's vector, which element of the footprint it is."""
        dims = self.vector_dims or ()
        weights = [0 if dim is None else math.prod(self.extents[dim + 1 :]) for dim in dims]
        places = [np.dot(index, weights) for index in np.ndindex(shape[: len(dims)])]
        return np.array(places, np.int64)


def _vector_of(op: Op) -> VectorType | None:
    """The type of the vector that the op moves, if it moves one."""
    assert op.definition
    if "vector" not in (*op.definition.operands, *op.definition.results):
        return None
    vector = op["vector"].type
    if not isinstance(vector, VectorType):
        return None
    if vector.scalable or vector.num_elements > limits.VECTOR_ELEMENTS:
        raise Unknown(f"the length of {vector}")
    return vector
