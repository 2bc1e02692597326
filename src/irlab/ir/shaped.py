"""Shaped types: tensor, memref and vector. Their queries have the names of MLIR's Python bindings.

A size is either static, a number known when compiling, or dynamic, written `?`.
MLIR stores a dynamic size as the most negative 64-bit integer, so every other number is static: 0 too.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import zip_longest
from typing import ClassVar, Self

from irlab.ir import limits
from irlab.ir.affine import AffineMap, is_linear
from irlab.ir.attributes import DictAttr, IntegerAttr, OpaqueAttr, StringAttr, spell_without_i64
from irlab.ir.types import Attribute, ComplexType, InvalidType, OpaqueType, ScalarType, Spelled, Type, commas

DYNAMIC = -(2**63)
SHARED_MEMORY_SPACE = 3
# The few dialect types that say they may be elements. A tensor takes any.
VECTOR_ELEMENTS = ("!llvm.ptr", "!llvm.ppc_fp128", "!ptr.ptr")
MEMREF_ELEMENTS = ("!llvm.ppc_fp128", "!ptr.ptr", "!test.memref_element")
WORKGROUP = OpaqueAttr("#gpu.address_space", "workgroup")


def spell_size(size: int) -> str:
    return "?" if size == DYNAMIC else str(size)


def _is_one_of(type: Type, names: tuple[str, ...]) -> bool:
    return isinstance(type, OpaqueType) and type.name in names


def _is_memory_space(space: Attribute) -> bool:
    """Of the builtin attributes, only a number, a string or a dictionary is."""
    if isinstance(space, OpaqueAttr):
        return space.name.startswith("#")
    return isinstance(space, IntegerAttr | StringAttr | DictAttr)


@dataclass(frozen=True, eq=False, repr=False)
class ShapedType(Type):
    dims: tuple[int, ...] | None  # None when unranked
    element_type: Type

    kind: ClassVar[str]

    def __post_init__(self) -> None:
        if self.dims is not None:
            object.__setattr__(self, "dims", tuple(self.dims))
            if len(self.dims) > limits.RANK:
                raise InvalidType(f"the rank is over irlab's limit of {limits.RANK}")
            if not all(size is not None and (size == DYNAMIC or 0 <= size < 2**63) for size in self.dims):
                raise InvalidType(f"invalid {self.kind} dimension size: a size is 0 or more, or ? (get_dynamic_size())")

    @staticmethod
    def get_dynamic_size() -> int:
        return DYNAMIC

    @staticmethod
    def is_dynamic_size(dim_size: int) -> bool:
        return dim_size == DYNAMIC

    @staticmethod
    def is_static_size(dim_size: int) -> bool:
        return dim_size != DYNAMIC

    @staticmethod
    def is_dynamic_shape(shape: Iterable[int]) -> bool:
        return DYNAMIC in shape

    @staticmethod
    def is_static_shape(shape: Iterable[int]) -> bool:
        return DYNAMIC not in shape

    # Strides and offsets use the same sentinel as sizes.
    get_dynamic_stride_or_offset = get_dynamic_size
    is_dynamic_stride_or_offset = is_dynamic_size
    is_static_stride_or_offset = is_static_size

    @property
    def has_rank(self) -> bool:
        return self.dims is not None

    @property
    def shape(self) -> list[int]:
        if self.dims is None:
            raise UnrankedError(f"{self} is unranked, and calling this method requires that the type has a rank")
        return list(self.dims)

    @property
    def rank(self) -> int:
        return len(self.shape)

    @property
    def has_static_shape(self) -> bool:
        return self.dims is not None and self.is_static_shape(self.dims)

    def get_dim_size(self, dim: int) -> int:
        if not 0 <= dim < self.rank:
            raise DimensionError(f"{self} has rank {self.rank}, so it has no dimension {dim}")
        return self.shape[dim]

    def is_dynamic_dim(self, dim: int) -> bool:
        return self.is_dynamic_size(self.get_dim_size(dim))

    def is_static_dim(self, dim: int) -> bool:
        return self.is_static_size(self.get_dim_size(dim))

    @property
    def num_dynamic_dims(self) -> int:
        return self.shape.count(DYNAMIC)

    @property
    def num_elements(self) -> int:
        """For a scalable vector, the count when vscale is 1."""
        if not self.has_static_shape:
            raise NotStaticError(f"{self} has no static shape, so its element count is unknown")
        return math.prod(self.shape)

    def with_shape(self, shape: Sequence[int] | None) -> Self:
        return replace(self, dims=None if shape is None else tuple(shape))

    def with_element_type(self, element_type: Type) -> Self:
        return replace(self, element_type=element_type)

    def spell(self) -> str:
        sizes = ["*"] if self.dims is None else self._spell_sizes()
        spell_extra = spell_without_i64 if self.kind == "memref" else str
        extras = (spell_extra(part) for part in self.parts()[1:] if isinstance(part, Attribute))
        return f"{self.kind}<{commas(['x'.join([*sizes, self.element_type.text]), *extras])}>"

    def _spell_sizes(self) -> list[str]:
        return [spell_size(size) for size in self.shape]

    def parts(self) -> tuple[Spelled | None, ...]:
        return (self.element_type,)


class UnrankedError(ValueError):
    """A question about dimensions, put to a type that has no rank."""


class NotStaticError(ValueError):
    """A question that only a static shape can answer."""


class DimensionError(IndexError):
    """A dimension beyond the rank."""


@dataclass(frozen=True, eq=False, repr=False)
class VectorType(ShapedType):
    scalable_at: frozenset[int] = frozenset()  # `[4]` is 4 times a number that only the hardware knows

    kind = "vector"

    def __post_init__(self) -> None:
        if self.dims is None or not all(size > 0 for size in self.dims):
            got = "no rank" if self.dims is None else commas(map(spell_size, self.dims))
            raise InvalidType(f"vector types must have positive constant sizes but got {got}")
        super().__post_init__()
        if not isinstance(self.element_type, ScalarType) and not _is_one_of(self.element_type, VECTOR_ELEMENTS):
            raise InvalidType(
                "failed to verify 'elementType': VectorElementTypeInterface instance; "
                f"vector elements must be int/index/float type but got '{self.element_type}'"
            )

    @property
    def scalable(self) -> bool:
        return bool(self.scalable_at)

    @property
    def scalable_dims(self) -> list[bool]:
        return [dim in self.scalable_at for dim in range(self.rank)]

    def _spell_sizes(self) -> list[str]:
        return [f"[{size}]" if dim in self.scalable_at else str(size) for dim, size in enumerate(self.shape)]


@dataclass(frozen=True, eq=False, repr=False)
class TensorType(ShapedType):
    encoding: Attribute | None = None

    kind = "tensor"

    def __post_init__(self) -> None:
        super().__post_init__()
        if not isinstance(self.element_type, ScalarType | ComplexType | VectorType | OpaqueType):
            raise InvalidType("invalid tensor element type")
        if isinstance(self.encoding, StridedLayout):
            raise InvalidType("a tensor has no layout: only a memref takes strides")
        if self.encoding and not self.has_rank:
            raise InvalidType("cannot apply encoding to unranked tensor")

    def parts(self) -> tuple[Spelled | None, ...]:
        return self.element_type, self.encoding


@dataclass(frozen=True, eq=False, repr=False)
class StridedLayout(Attribute):
    """Element [i, j] is at offset + i * strides[0] + j * strides[1]."""

    strides: tuple[int, ...]
    offset: int = 0

    def spell(self) -> str:
        offset = f", offset: {spell_size(self.offset)}" if self.offset else ""
        return f"strided<[{commas(map(spell_size, self.strides))}]{offset}>"


@dataclass(frozen=True, eq=False, repr=False)
class MemRefType(ShapedType):
    layout: StridedLayout | AffineMap | None = None
    memory_space: Attribute | None = None

    kind = "memref"

    def __post_init__(self) -> None:
        super().__post_init__()
        layout, space = self.layout, self.memory_space
        is_builtin_element = isinstance(self.element_type, ScalarType | ComplexType | VectorType | MemRefType)
        if not is_builtin_element and not _is_one_of(self.element_type, MEMREF_ELEMENTS):
            raise InvalidType("invalid memref element type")
        if layout and not self.has_rank:
            raise InvalidType("cannot have affine map for unranked memref type")
        if isinstance(layout, StridedLayout) and len(layout.strides) != self.rank:
            raise InvalidType("expected the number of strides to match the rank")
        if isinstance(layout, AffineMap) and layout.dimensions != self.rank:
            raise InvalidType(f"memref layout mismatch between rank and affine map: {self.rank} != {layout.dimensions}")
        if space and not _is_memory_space(space):
            raise InvalidType("unsupported memory space Attribute")
        # The defaults have one spelling: none.
        if isinstance(layout, AffineMap) and layout.is_identity:
            object.__setattr__(self, "layout", None)
        if isinstance(space, IntegerAttr) and space.value == 0:
            object.__setattr__(self, "memory_space", None)

    def parts(self) -> tuple[Spelled | None, ...]:
        return self.element_type, self.layout, self.memory_space

    @cached_property
    def is_shared(self) -> bool:
        """Is it in GPU shared memory, under either spelling?"""
        space = self.memory_space
        return space == WORKGROUP or (isinstance(space, IntegerAttr) and space.value == SHARED_MEMORY_SPACE)

    @property
    def is_strided(self) -> bool:
        layout = self.layout
        return not isinstance(layout, AffineMap) or (len(layout.results) == 1 and is_linear(layout.results[0]))

    def get_strides_and_offset(self) -> tuple[list[int], int]:
        shape, layout = self.shape, self.layout
        if isinstance(layout, StridedLayout):
            return list(layout.strides), layout.offset
        if layout is None:
            inner_shapes = [shape[dim + 1 :] for dim in range(self.rank)]
            # MLIR takes a size of 0 as unknown here, too.
            return [DYNAMIC if DYNAMIC in inner or 0 in inner else math.prod(inner) for inner in inner_shapes], 0
        if not self.is_strided:
            raise ValueError(f"the layout of {self} has no strides")

        def coefficients(symbol: int) -> list[int]:
            """Each stride, then the offset, when the symbols are `symbol` and its powers."""
            symbols = [symbol**power for power in range(1, layout.symbols + 1)]
            *steps, offset = (
                layout.apply([int(d == dim) for d in range(self.rank)] + symbols)[0] for dim in range(self.rank + 1)
            )
            return [*(step - offset for step in steps), offset]

        *strides, offset = (a if a == b else DYNAMIC for a, b in zip(coefficients(0), coefficients(2**64), strict=True))
        return strides, offset


def compatible_sizes(a: int, b: int) -> bool:
    return a == b or DYNAMIC in (a, b)


def compatible_shapes(*types: ShapedType) -> bool:
    """Could these have the same shape when the program runs?"""
    shapes = [type.dims for type in types if type.dims is not None]
    same_rank = len(set(map(len, shapes))) <= 1
    return same_rank and all(len(set(sizes) - {DYNAMIC}) <= 1 for sizes in zip(*shapes, strict=True))


def broadcast_shapes(a: Sequence[int], b: Sequence[int]) -> list[int] | None:
    """The shape of an elementwise result, or None if there is none. As in numpy, sizes pair up from the right.

    A `?` beside a 4 can only be 4 or 1, so the result is 4. Beside a 1 it stays unknown.
    """
    shape = []
    for pair in zip_longest(reversed(a), reversed(b), fillvalue=1):
        deciding = set(pair) - {1, DYNAMIC}
        if len(deciding) > 1:
            return None
        size = deciding.pop() if deciding else min(pair)
        shape.append(DYNAMIC if size == 0 and DYNAMIC in pair else size)
    return shape[::-1]
