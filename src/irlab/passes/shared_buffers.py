"""A shared buffer with everything that uses it, and how to move all those uses to another layout."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from irlab.banks import Layout
from irlab.banks.formulas import Formula, steps_of
from irlab.dialects.arith import index_constant, index_op
from irlab.dialects.gpu import WORKGROUP_COUNT
from irlab.dialects.memref import kept_dimensions
from irlab.ir import DYNAMIC, DenseArrayAttr, IntegerAttr, MemRefType, Op, Value
from irlab.ir.affine import AffineMap, Variable
from irlab.ir.attributes import TypeAttr
from irlab.ir.definitions import SEGMENTS
from irlab.ir.ops import insert_with_inputs
from irlab.ir.structure import find_symbol
from irlab.ir.types import I1, I32, INDEX
from irlab.lanes.footprints import Footprint
from irlab.lanes.machine import is_shared
from irlab.lanes.values import byte_size
from irlab.passes.alignment import Multiple, multiple_of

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
ULT = IntegerAttr.of(6)


def _entries(subview: Op, name: str) -> list[Value | int]:
    dynamic = iter(subview.group(name))
    return [next(dynamic) if entry == DYNAMIC else entry for entry in subview.properties[f"static_{name}"].values]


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
            kept_dimensions(each)[-1:] == [each["source"].type.rank - 1] and _entries(each, "strides")[-1] == 1
            for each in self.subviews
        )

    def column_multiple(self) -> Multiple:
        """Only for an access that runs along rows."""
        indices, map = [multiple_of(index) for index in self.op.group("indices")], self.op.properties.get("map")
        try:
            column = Multiple(0) + (map.apply(indices) if map else indices)[-1]
        except (TypeError, ZeroDivisionError):
            return Multiple(1)
        for offset in (_entries(subview, "offsets")[-1] for subview in self.subviews):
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

    def move_to(self, layout: Layout) -> None:
        for use in self.uses:
            _rewrite(use, layout, self.type.shape)
        for subview in reversed(self.subviews):
            subview.erase()
        padded = self.type.with_shape([*self.type.shape[:-1], layout.pitch])
        for name in self.names:
            name.type = padded
        if self.origin.name == "memref.global":
            self.origin.properties["type"] = TypeAttr(padded)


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


class _Builder:
    """Turns formulas into ops that stand before an access."""

    def __init__(self, access: Op) -> None:
        self.access = access
        self.values: dict[Formula | int, Value] = {}

    def input(self, value: Value | int) -> Formula | int:
        if isinstance(value, int):
            return value
        formula = Formula(f"input{len(self.values)}")
        self.values[formula] = value
        return formula

    def value(self, formula: Formula | int, name: str) -> Value:
        for step in (step for step in steps_of(formula) if step not in self.values):
            if isinstance(step, int):
                self.values[step] = index_constant(step)
            else:
                left, right = (self.values[operand] for operand in step.operands)
                self.values[step] = index_op(step.name, left, right, name if step == formula else "bits")
        return self.insert(self.values[formula])

    def op(self, name: str, operands: list[Value], type: Any, result: str, **properties: Any) -> Value:
        value = Op(name, operands, [type], properties).result
        value.name = result
        return self.insert(value)

    def insert(self, value: Value) -> Value:
        insert_with_inputs(value, self.access)
        return value


def _buffer_indices(use: Use, build: _Builder) -> list[Any]:
    op, given = use.op, use.op.group("indices")
    if map := op.properties.get("map"):
        given = [
            given[map.input_position(result)]
            if isinstance(result, Variable)
            else build.op("affine.apply", given, INDEX, "index", map=replace(map, results=(result,)))
            for result in map.results
        ]
    indices: list[Any] = [build.input(index) for index in given]
    for subview in use.subviews:
        inner = dict(zip(kept_dimensions(subview), indices, strict=True))
        indices = [build.input(offset) for offset in _entries(subview, "offsets")]
        for dim, stride in enumerate(_entries(subview, "strides")):
            if dim in inner:
                step = build.input(stride)
                indices[dim] += inner[dim] * step if isinstance(step, int) else Formula("muli", (inner[dim], step))
    return indices


def _rewrite(use: Use, layout: Layout, shape: list[int]) -> None:
    build, footprint = _Builder(use.op), Footprint.of(use.op)
    *leading, column = (build.input(build.value(index, "index")) for index in _buffer_indices(use, build))
    inside = None
    if footprint.may_overrun:  # a transfer that starts past the row's end must still do so afterwards
        given = build.value(column, "col")
        inside = build.op("arith.cmpi", [given, build.value(layout.columns, "")], I1, "inside", predicate=ULT)
        column = build.input(build.op("arith.select", [inside, given, build.value(0, "")], INDEX, "col"))

    row: Any = leading[0] if leading else Formula("no row")
    for index, size in zip(leading[1:], shape[1:], strict=False):
        row = row * size + index
    assert isinstance(column, Formula)
    new_row, new_column = layout.position(row, column)
    if new_row != row:
        leading = [new_row // math.prod(shape[dim + 1 : -1]) for dim in range(len(leading))]
        leading[1:] = [index % size for index, size in zip(leading[1:], shape[1:], strict=False)]
    indices = [*(build.value(index, "row") for index in leading), build.value(new_column, "swizzled")]
    if inside:
        indices[-1] = build.op("arith.select", [inside, indices[-1], build.value(layout.pitch, "")], INDEX, "swizzled")
    _repoint(use, footprint.memref, indices)


def _repoint(use: Use, memref: str, indices: list[Value]) -> None:
    op = use.op
    assert op.definition and op.block
    groups = {name: op.group(name) for name in op.definition.operands} | {memref: [use.buffer], "indices": indices}
    properties = {name: value for name, value in op.properties.items() if name not in ("map", "alignment")}
    if SEGMENTS in properties:
        properties[SEGMENTS] = DenseArrayAttr.of(map(len, groups.values()), I32)
    if map_ := properties.get("permutation_map"):
        results = (Variable("d", use.dimension_of(r.position)) if isinstance(r, Variable) else r for r in map_.results)
        properties["permutation_map"] = AffineMap(len(indices), 0, tuple(results))
    operands = [value for group in groups.values() for value in group]
    twin = Op(
        PLAIN_TWIN.get(op.name, op.name), operands, (result.type for result in op.results), properties, op.location
    )
    twin.attributes = op.attributes
    op.block.insert(twin, op)
    for old, new in zip(op.results, twin.results, strict=True):
        new.name = old.name
        old.replace_with(new)
    op.erase()
