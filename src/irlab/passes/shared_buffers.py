"""A shared buffer with everything that uses it."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

from irlab.banks import Layout
from irlab.dialects.gpu import WORKGROUP_COUNT
from irlab.dialects.memref import kept_dimensions, mixed_entries
from irlab.ir import MemRefType, Op, Value
from irlab.ir.structure import find_symbol
from irlab.passes.alignment import Multiple, multiple_of
from irlab.simulator.mlir.machine import is_shared
from irlab.simulator.mlir.values import byte_size

# An affine op's indices must stay affine, and XOR is not. So each becomes its plain twin.
PLAIN_TWIN = {
    "affine.load": "memref.load",
    "affine.store": "memref.store",
    "affine.vector_load": "vector.load",
    "affine.vector_store": "vector.store",
}
ACCESSES = {
    *PLAIN_TWIN,
    *PLAIN_TWIN.values(),
    "vector.transfer_read",
    "vector.transfer_write",
    "nvgpu.ldmatrix",
    "nvgpu.device_async_copy",
}


@dataclass(frozen=True)
class Use:
    """An access, and the subviews through which it reaches the buffer, from the nearest."""

    op: Op
    subviews: tuple[Op, ...]
    buffer: Value

    def dimension_of(self, dim: int) -> int:
        """The buffer's dimension under one of the accessed view's."""
        for subview in self.subviews:
            dim = kept_dimensions(subview)[dim]
        return dim

    @property
    def runs_along_rows(self) -> bool:
        """Are neighbours in the view's last dimension neighbours in the buffer's?"""
        return all(
            kept_dimensions(each)[-1:] == [each["source"].type.rank - 1] and mixed_entries(each, "strides")[-1] == 1
            for each in self.subviews
        )

    def column_multiple(self) -> Multiple:
        """Only for an access that runs along rows."""
        indices, map = [multiple_of(index) for index in self.op.group("indices")], self.op.properties.get("map")
        try:
            column = Multiple(0) + (map.apply(indices) if map else indices)[-1]
        except (TypeError, ZeroDivisionError):
            return Multiple(1)
        for offset in (mixed_entries(subview, "offsets")[-1] for subview in self.subviews):
            column += multiple_of(offset) if isinstance(offset, Value) else offset
        return column


@dataclass
class SharedBuffer:
    origin: Op  # its allocation, its global, or the kernel that has it as an attribution
    type: MemRefType
    names: list[Value]
    uses: list[Use] = field(default_factory=list)
    subviews: list[Op] = field(default_factory=list)
    others: list[Op] = field(default_factory=list)  # users that cannot be rewritten
    is_measured: bool = False  # by a memref.dim, whose answer padding would change

    def follow(self, view: Value, subviews: tuple[Op, ...], root: Value) -> None:
        for user in sorted(view.users, key=lambda user: user.location.offset):
            accessed = "source" if "transfer" in user.name else "memref"
            if user.name in ACCESSES and user[accessed] is view and user.operands.count(view) == 1:
                self.uses.append(Use(user, subviews, root))
            elif user.name == "memref.subview":
                self.subviews.append(user)
                self.follow(user.result, (user, *subviews), root)
            elif user.name == "memref.assume_alignment" and not subviews:
                self.names.append(user.result)  # and so is followed in its turn
            elif user.name == "memref.dim" and not subviews:
                self.is_measured = True
            elif user.name != "memref.dealloc" or subviews:
                self.others.append(user)

    @property
    def size_bytes(self) -> int:
        return self.type.num_elements * (byte_size(self.type.element_type) or 1) if self.type.has_static_shape else 0

    @cached_property
    def kernels(self) -> set[Op]:
        users = (*(use.op for use in self.uses), *self.others)
        return {each for user in users for each in user.ancestors() if each.name in ("gpu.launch", "gpu.func")}

    def tile(self, element_bytes: int) -> Layout:
        """All dimensions but the last count as rows."""
        *leading, columns = self.type.shape or [1]
        return Layout(math.prod(leading), columns, element_bytes)


def shared_buffers(root: Op) -> Iterator[SharedBuffer]:
    """In the order of the text. A function's own shared argument is one too, though it is the caller's to lay out."""
    found: list[SharedBuffer] = []
    names_of: dict[Op | None, list[Value]] = {}
    for op in root.walk():
        if op.name == "memref.get_global":
            names_of.setdefault(find_symbol(op, op.properties["name"].path), []).append(op.result)
        elif op.name == "memref.global" and getattr(type := op.properties["type"].value, "is_shared", False):
            found.append(SharedBuffer(op, type, names_of.setdefault(op, [])))
        elif op.name in ("memref.alloc", "memref.alloca", "gpu.dynamic_shared_memory") and is_shared(op.result):
            found.append(SharedBuffer(op, op.type, [op.result]))
        elif op.name in ("gpu.func", "gpu.launch", "func.func") and op.regions[0].blocks:
            found += [SharedBuffer(op, each.type, [each]) for each in op.regions[0].entry.arguments if is_shared(each)]
    for buffer in found:
        for name in buffer.names:
            buffer.follow(name, (), name)
        if buffer.kernels or buffer.uses or buffer.others:  # the kernels are noted now, before any use is replaced
            yield buffer


def is_attribution(buffer: SharedBuffer) -> bool:
    kernel = buffer.origin
    parameters = len(kernel.properties["function_type"].value.inputs) if "function_type" in kernel.properties else 0
    return WORKGROUP_COUNT in kernel.attributes and buffer.names[0] in kernel.regions[0].entry.arguments[parameters:]
