"""A shared buffer with everything that uses it."""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

from irlab.banks import Layout
from irlab.dialects.gpu import WORKGROUP_COUNT
from irlab.dialects.memref import kept_dimensions, mixed_entries
from irlab.ir import MemRefType, Op, Value
from irlab.ir.arrays import byte_size
from irlab.ir.structure import find_symbol
from irlab.passes.alignment import UNKNOWN, Multiple, multiple_of
from irlab.simulator.mlir.sites import KERNELS, is_shared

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
ALLOCATIONS = ("memref.alloc", "memref.alloca", "gpu.dynamic_shared_memory")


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
        for subview in self.subviews:
            last_dimension = subview["source"].type.rank - 1
            if last_dimension not in kept_dimensions(subview):
                return False
            if mixed_entries(subview, "strides")[-1] != 1:
                return False
        return True

    def column_multiple(self) -> Multiple:
        """What is known of the buffer's column at which the access starts.

        The access must run along rows.
        """
        indices = [multiple_of(index) for index in self.op.group("indices")]
        affine_map = self.op.properties.get("map")
        if affine_map:
            try:
                indices = affine_map.apply(indices)
            except (TypeError, ZeroDivisionError):  # a number divided by a symbol, or by 0
                return UNKNOWN
        column = Multiple(0) + indices[-1]  # which a map may give as a plain number
        for subview in self.subviews:
            offset = mixed_entries(subview, "offsets")[-1]
            column += multiple_of(offset) if isinstance(offset, Value) else offset
        return column


@dataclass
class SharedBuffer:
    origin: Op  # its allocation, its global, or the kernel that has it as an attribution
    type: MemRefType
    names: list[Value]  # the values that stand for the whole buffer
    uses: list[Use] = field(default_factory=list)
    subviews: list[Op] = field(default_factory=list)
    others: list[Op] = field(default_factory=list)  # users that cannot be rewritten
    is_measured: bool = False  # by a memref.dim, whose answer padding would change

    def follow(self, view: Value, subviews: tuple[Op, ...], root: Value) -> None:
        """Sort the users of a view, which is made from the name `root` through `subviews`."""
        for user in sorted(view.users, key=lambda user: user.location.offset):
            if _is_access_to(user, view):
                self.uses.append(Use(user, subviews, root))
            elif user.name == "memref.subview":
                self.subviews.append(user)
                self.follow(user.result, (user, *subviews), root)
            elif user.name == "memref.assume_alignment" and not subviews:
                self.names.append(user.result)  # and so it will be followed too
            elif user.name == "memref.dim" and not subviews:
                self.is_measured = True
            elif user.name != "memref.dealloc" or subviews:
                self.others.append(user)

    @property
    def size_bytes(self) -> int:
        """The buffer's size, or 0 if that is not known when compiling."""
        if not self.type.has_static_shape:
            return 0
        element_bytes = byte_size(self.type.element_type) or 1
        return self.type.num_elements * element_bytes

    @cached_property
    def kernels(self) -> set[Op]:
        """The kernels that use the buffer."""
        users = [use.op for use in self.uses] + self.others
        kernels: set[Op] = set()
        for user in users:
            kernels.update(op for op in user.ancestors() if op.name in KERNELS)
        return kernels

    def tile(self, element_bytes: int) -> Layout:
        """The buffer as a row-major tile. All dimensions but the last count as rows."""
        *leading, columns = self.type.shape or [1]
        return Layout(math.prod(leading), columns, element_bytes)


def _is_access_to(user: Op, view: Value) -> bool:
    """Whether an op reads or writes the view, and has no other use for it."""
    if user.name not in ACCESSES:
        return False
    accessed = "source" if "transfer" in user.name else "memref"
    return user[accessed] is view and user.operands.count(view) == 1


def shared_buffers(root: Op) -> Iterator[SharedBuffer]:
    """The shared buffers that are used, in the order of the text.

    A function's own shared argument is one too, though it is the caller's to lay out.
    """
    for buffer in _declared_buffers(root):
        for name in buffer.names:
            buffer.follow(name, (), name)
        # This also caches the kernels, before any use is replaced.
        if buffer.kernels or buffer.uses or buffer.others:
            yield buffer


def _declared_buffers(root: Op) -> list[SharedBuffer]:
    found = []
    # A global shares its list with its buffer, since a get_global may come before or after it.
    names_of: defaultdict[Op | None, list[Value]] = defaultdict(list)
    for op in root.walk():
        if op.name == "memref.get_global":
            declaration = find_symbol(op, op.properties["name"].path)
            names_of[declaration].append(op.result)
        elif op.name == "memref.global":
            type = op.properties["type"].value
            if isinstance(type, MemRefType) and type.is_shared:
                found.append(SharedBuffer(op, type, names_of[op]))
        elif op.name in ALLOCATIONS and is_shared(op.result):
            found.append(SharedBuffer(op, op.type, [op.result]))
        elif op.name in (*KERNELS, "func.func") and op.regions[0].blocks:
            for argument in op.regions[0].entry.arguments:
                if is_shared(argument):
                    found.append(SharedBuffer(op, argument.type, [argument]))
    return found


def is_attribution(buffer: SharedBuffer) -> bool:
    """Whether a kernel declares the buffer in its `workgroup(...)` list, after its parameters."""
    kernel = buffer.origin
    if WORKGROUP_COUNT not in kernel.attributes:
        return False
    parameter_count = 0
    if "function_type" in kernel.properties:
        parameter_count = len(kernel.properties["function_type"].value.inputs)
    return buffer.names[0] in kernel.regions[0].entry.arguments[parameter_count:]
