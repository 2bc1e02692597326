"""Making a buffer for a memref type, and the view that covers all of it."""

from collections.abc import Sequence

from irlab.ir import DYNAMIC, MemRefType
from irlab.ir.arrays import byte_size
from irlab.simulator.launch import BATCH_THREADS
from irlab.simulator.memory import Buffer, Space
from irlab.simulator.mlir.values import Unknown, View, same_for_all

ADDRESS_LIMIT = 2**62  # so that sums of addresses fit in an int64


def element_bytes(type: MemRefType) -> int:
    size = byte_size(type.element_type)
    if not size:
        raise Unknown(f"how {type.element_type} is laid out in memory")
    return size


def packed_strides(sizes: Sequence[int | None], innermost: int) -> list[int]:
    """The strides in bytes of rows that follow each other with no gap."""
    strides = [innermost]
    for size in reversed(sizes[1:]):
        if size is None:
            raise Unknown("the size of a row that is not known")
        strides.insert(0, strides[0] * size)
    return strides[: len(sizes)]


def allocate(
    name: str, type: MemRefType, sizes: Sequence[int | None] = (), is_local: bool = False
) -> View:
    """A new buffer. `sizes` takes the place of the type's own, which may be dynamic."""
    if not type.has_rank or not type.is_strided:
        raise Unknown(f"the layout of {type}")
    each = element_bytes(type)
    if not sizes:
        sizes = [None if size == DYNAMIC else size for size in type.shape]
    strides, offset = _strides_and_offset(type, sizes, each)

    known_sizes = [size for size in sizes if size is not None]
    size = None
    shape = None
    if len(known_sizes) == len(sizes):
        size = _bytes_spanned(known_sizes, strides, offset, each)
        shape = None if type.layout else tuple(known_sizes)

    space = _space_of(type, is_local)
    most_copies = BATCH_THREADS if space == "local" else 1
    if max([size or 0, *strides]) * most_copies >= ADDRESS_LIMIT:
        raise Unknown(f"{type}, which is too large to address")
    buffer = Buffer(name, space, size, each, shape)
    start = same_for_all(offset)
    return View(buffer, type, same_for_all(0), start, list(sizes), strides, is_whole=True)


def _space_of(type: MemRefType, is_local: bool) -> Space:
    if type.is_shared:
        return "shared"
    return "local" if is_local else "global"


def _strides_and_offset(
    type: MemRefType, sizes: Sequence[int | None], each: int
) -> tuple[list[int], int]:
    """Both in bytes."""
    if not type.layout:
        return packed_strides(sizes, each), 0
    strides, offset = type.get_strides_and_offset()
    if min([*strides, offset]) < 0:  # as DYNAMIC is
        raise Unknown(f"the strides of {type}")
    return [stride * each for stride in strides], offset * each


def _bytes_spanned(sizes: list[int], strides: list[int], offset: int, each: int) -> int:
    if 0 in sizes:
        return 0
    last = sum((size - 1) * stride for size, stride in zip(sizes, strides, strict=True))
    return offset + last + each
