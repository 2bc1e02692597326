"""Shaped types: tensor, memref and vector. Their queries have the names of MLIR's Python bindings.

A size is either static, a number known when compiling, or dynamic, written `?`. MLIR stores a
dynamic size as the most negative 64-bit integer, so every other number is static: 0 too.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import zip_longest
from typing import ClassVar, Self

import irlab.ir.limits as limits
from irlab.ir.affine import AffineMap, is_linear
from irlab.ir.attributes import DictAttr, IntegerAttr, OpaqueAttr, StringAttr, spell_without_i64
from irlab.ir.types import (
    Attribute,
    ComplexType,
    InvalidType,
    OpaqueType,
    ScalarType,
    Spelled,
    Type,
    commas,
)

DYNAMIC = -(2**63)
SHARED_MEMORY_SPACE = 3
# The few dialect types that say they may be elements. A tensor takes any.
VECTOR_ELEMENTS = ("!llvm.ptr", "!llvm.ppc_fp128", "!ptr.ptr")
MEMREF_ELEMENTS = ("!llvm.ppc_fp128", "!ptr.ptr", "!test.memref_element")
WORKGROUP = OpaqueAttr("#gpu.address_space", "workgroup")


def spell_size(size: int) -> str:
    return "?" if size == DYNAMIC else str(size)


def _is_size(size: int | None) -> bool:
    if size is None:
        return False
    return size == DYNAMIC or 0 <= size < 2**63


def _is_one_of(type: Type, names: tuple[str, ...]) -> bool:
    return isinstance(type, OpaqueType) and type.name in names


def _is_memory_space(space: Attribute) -> bool:
    """A memory space is a dialect's attribute, a number, a string or a dictionary."""
    if isinstance(space, OpaqueAttr):
        return space.name.startswith("#")
    return isinstance(space, IntegerAttr | StringAttr | DictAttr)


@dataclass(frozen=True, eq=False, repr=False)
class ShapedType(Type):
    dims: tuple[int, ...] | None  # None when unranked
    element_type: Type

    kind: ClassVar[str]

    def __post_init__(self) -> None:
        if self.dims is None:
            return
        object.__setattr__(self, "dims", tuple(self.dims))  # the only way to set a frozen field
        if len(self.dims) > limits.RANK:
            raise InvalidType(f"the rank is over irlab's limit of {limits.RANK}")
        if not all(map(_is_size, self.dims)):
            advice = "a size is 0 or more, or ? (get_dynamic_size())"
            raise InvalidType(f"invalid {self.kind} dimension size: {advice}")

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
            rule = "calling this method requires that the type has a rank"
            raise UnrankedError(f"{self} is unranked, and {rule}")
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
        """The number of elements. For a scalable vector, it is the number when vscale is 1."""
        if not self.has_static_shape:
            raise NotStaticError(f"{self} has no static shape, so its element count is unknown")
        return math.prod(self.shape)

    def with_shape(self, shape: Sequence[int] | None) -> Self:
        return replace(self, dims=None if shape is None else tuple(shape))

    def with_element_type(self, element_type: Type) -> Self:
        return replace(self, element_type=element_type)

    def spell(self) -> str:
        sizes = ["*"] if self.dims is None else self._spell_sizes()
        pieces = ["x".join([*sizes, self.element_type.text])]
        for part in self.parts()[1:]:  # an encoding, a layout or a memory space
            if isinstance(part, Attribute):
                pieces.append(spell_without_i64(part) if self.kind == "memref" else part.text)
        return f"{self.kind}<{commas(pieces)}>"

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
    # The dimensions that are written like `[4]`: 4 times a number that only the hardware knows.
    scalable_at: frozenset[int] = frozenset()

    kind = "vector"

    def __post_init__(self) -> None:
        if self.dims is None or not all(size > 0 for size in self.dims):
            got = "no rank" if self.dims is None else commas(map(spell_size, self.dims))
            raise InvalidType(f"vector types must have positive constant sizes but got {got}")
        super().__post_init__()
        is_builtin_element = isinstance(self.element_type, ScalarType)
        if not is_builtin_element and not _is_one_of(self.element_type, VECTOR_ELEMENTS):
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
        sizes = []
        for dim, size in enumerate(self.shape):
            sizes.append(f"[{size}]" if dim in self.scalable_at else str(size))
        return sizes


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
        self._check_element_type()
        if self.layout:
            self._check_layout()
        if self.memory_space and not _is_memory_space(self.memory_space):
            raise InvalidType("unsupported memory space Attribute")
        # The default layout and the default space each have one spelling: none.
        if isinstance(self.layout, AffineMap) and self.layout.is_identity:
            object.__setattr__(self, "layout", None)
        if isinstance(self.memory_space, IntegerAttr) and self.memory_space.value == 0:
            object.__setattr__(self, "memory_space", None)

    def _check_element_type(self) -> None:
        if isinstance(self.element_type, ScalarType | ComplexType | VectorType | MemRefType):
            return
        if not _is_one_of(self.element_type, MEMREF_ELEMENTS):
            raise InvalidType("invalid memref element type")

    def _check_layout(self) -> None:
        layout = self.layout
        if not self.has_rank:
            raise InvalidType("cannot have affine map for unranked memref type")
        if isinstance(layout, StridedLayout) and len(layout.strides) != self.rank:
            raise InvalidType("expected the number of strides to match the rank")
        if isinstance(layout, AffineMap) and layout.dimensions != self.rank:
            ranks = f"{self.rank} != {layout.dimensions}"
            raise InvalidType(f"memref layout mismatch between rank and affine map: {ranks}")

    def parts(self) -> tuple[Spelled | None, ...]:
        return self.element_type, self.layout, self.memory_space

    @cached_property
    def is_shared(self) -> bool:
        """Is the memref in GPU shared memory, under either spelling?"""
        if isinstance(self.memory_space, IntegerAttr):
            return self.memory_space.value == SHARED_MEMORY_SPACE
        return self.memory_space == WORKGROUP

    @property
    def is_strided(self) -> bool:
        if not isinstance(self.layout, AffineMap):
            return True
        results = self.layout.results
        return len(results) == 1 and is_linear(results[0])

    def get_strides_and_offset(self) -> tuple[list[int], int]:
        shape = self.shape  # which an unranked memref refuses
        if self.layout is None:
            return _row_major_strides(shape), 0
        if isinstance(self.layout, StridedLayout):
            return list(self.layout.strides), self.layout.offset
        if not self.is_strided:
            raise ValueError(f"the layout of {self} has no strides")
        return _strides_and_offset_of(self.layout)


def _row_major_strides(shape: list[int]) -> list[int]:
    strides = []
    for dim in range(len(shape)):
        inner_sizes = shape[dim + 1 :]
        if DYNAMIC in inner_sizes or 0 in inner_sizes:  # MLIR takes 0 as unknown here, too
            strides.append(DYNAMIC)
        else:
            strides.append(math.prod(inner_sizes))
    return strides


def _strides_and_offset_of(layout: AffineMap) -> tuple[list[int], int]:
    """The strides and the offset of a linear map. One that changes with the symbols is dynamic."""
    zeros = [0] * layout.symbols
    # Each is so much larger than the one before that no two can cancel out.
    huge = [2 ** (64 * power) for power in range(1, layout.symbols + 1)]
    pairs = zip(_coefficients(layout, zeros), _coefficients(layout, huge), strict=True)
    *strides, offset = [first if first == second else DYNAMIC for first, second in pairs]
    return strides, offset


def _coefficients(layout: AffineMap, symbols: list[int]) -> list[int]:
    """Each stride of a linear map, then its offset, when its symbols have these values."""
    origin = [0] * layout.dimensions
    (offset,) = layout.apply(origin + symbols)
    strides = []
    for dim in range(layout.dimensions):
        one_step = origin.copy()
        one_step[dim] = 1
        (position,) = layout.apply(one_step + symbols)
        strides.append(position - offset)
    return [*strides, offset]


def compatible_sizes(a: int, b: int) -> bool:
    return a == b or DYNAMIC in (a, b)


def compatible_shapes(*types: ShapedType) -> bool:
    """Could these types have the same shape when the program runs?"""
    shapes = [type.dims for type in types if type.dims is not None]
    ranks = set(map(len, shapes))
    if len(ranks) > 1:
        return False
    for sizes in zip(*shapes, strict=True):
        static_sizes = set(sizes) - {DYNAMIC}
        if len(static_sizes) > 1:
            return False
    return True


def broadcast_shapes(a: Sequence[int], b: Sequence[int]) -> list[int] | None:
    """The shape of an elementwise result, or None if there is none.

    As in numpy, sizes pair up from the right. A `?` beside a 4 can only be 4 or 1, so the result
    is 4. Beside a 1 it stays unknown.
    """
    shape = []
    for pair in zip_longest(reversed(a), reversed(b), fillvalue=1):
        deciding = set(pair) - {1, DYNAMIC}
        if len(deciding) > 1:
            return None
        if DYNAMIC in pair and deciding <= {0}:  # MLIR lets a 0 decide nothing about a `?`
            shape.append(DYNAMIC)
        elif deciding:
            shape.append(deciding.pop())
        else:
            shape.append(1)
    return shape[::-1]
