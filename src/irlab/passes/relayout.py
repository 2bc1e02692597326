"""Moving a shared buffer to another layout: new index arithmetic at each access, and a new type."""

import math
from dataclasses import replace
from typing import Any

from irlab.banks import Layout
from irlab.banks.formulas import Formula, steps_of
from irlab.dialects.arith import index_constant, index_op
from irlab.dialects.memref import kept_dimensions, mixed_entries
from irlab.ir import DenseArrayAttr, IntegerAttr, Op, Value
from irlab.ir.affine import AffineMap, Variable
from irlab.ir.attributes import TypeAttr
from irlab.ir.definitions import SEGMENTS
from irlab.ir.ops import insert_with_inputs
from irlab.ir.types import I1, I32, INDEX
from irlab.passes.shared_buffers import PLAIN_TWIN, SharedBuffer, Use
from irlab.simulator.mlir.footprints import Footprint

ULT = IntegerAttr.of(6)  # the predicate "unsigned less than"


def move_to(buffer: SharedBuffer, layout: Layout) -> None:
    for use in buffer.uses:
        _rewrite(use, layout, buffer.type.shape)
    for subview in reversed(buffer.subviews):
        subview.erase()
    padded = buffer.type = buffer.type.with_shape([*buffer.type.shape[:-1], layout.pitch])
    for name in buffer.names:
        name.type = padded
    if buffer.origin.name == "memref.global":
        buffer.origin.properties["type"] = TypeAttr(padded)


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
        indices = [build.input(offset) for offset in mixed_entries(subview, "offsets")]
        for dim, stride in enumerate(mixed_entries(subview, "strides")):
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
