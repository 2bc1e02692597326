"""Moving a shared buffer to another layout: a new type, and new indices at each access."""

import math
from dataclasses import replace

from irlab.banks import Layout
from irlab.banks.formulas import Formula, steps_of
from irlab.dialects.arith import index_constant, index_op
from irlab.dialects.memref import kept_dimensions, mixed_entries
from irlab.ir import DenseArrayAttr, IntegerAttr, Op, Value
from irlab.ir.affine import AffineMap, Variable
from irlab.ir.attributes import TypeAttr
from irlab.ir.definitions import SEGMENTS
from irlab.ir.ops import insert_with_inputs
from irlab.ir.types import I1, I32, INDEX, Attribute, Type
from irlab.passes.shared_buffers import PLAIN_TWIN, SharedBuffer, Use
from irlab.simulator.mlir.footprints import Footprint

ULT = IntegerAttr.of(6)  # the predicate "unsigned less than"

Term = Formula | int


def move_to(buffer: SharedBuffer, layout: Layout) -> None:
    for use in buffer.uses:
        _rewrite(use, layout, buffer.type.shape)
    for subview in reversed(buffer.subviews):
        subview.erase()
    padded = buffer.type.with_shape([*buffer.type.shape[:-1], layout.pitch])
    buffer.type = padded
    for name in buffer.names:
        name.type = padded
    if buffer.origin.name == "memref.global":
        buffer.origin.properties["type"] = TypeAttr(padded)


class _Builder:
    """Turns formulas into ops that stand before an access."""

    def __init__(self, access: Op) -> None:
        self.access = access
        self.values: dict[Term, Value] = {}

    def input(self, value: Value) -> Formula:
        """A formula that stands for a value which exists already."""
        formula = Formula(f"input{len(self.values)}")
        self.values[formula] = value
        return formula

    def term(self, entry: Value | int) -> Term:
        return entry if isinstance(entry, int) else self.input(entry)

    def value(self, formula: Term, name: str = "") -> Value:
        """Insert the ops that compute a formula, and return its value."""
        for step in steps_of(formula):
            if step in self.values:
                continue
            if isinstance(step, int):
                self.values[step] = index_constant(step)
            else:
                left, right = (self.values[operand] for operand in step.operands)
                step_name = name if step == formula else "bits"
                self.values[step] = index_op(step.name, left, right, step_name)
        return self.insert(self.values[formula])

    def op(
        self, name: str, operands: list[Value], type: Type, result: str, **properties: Attribute
    ) -> Value:
        """Insert one op, and return its value, which is named `result`."""
        value = Op(name, operands, [type], properties).result
        value.name = result
        return self.insert(value)

    def select(self, condition: Value, if_true: Value, if_false: int, result: str) -> Value:
        return self.op("arith.select", [condition, if_true, self.value(if_false)], INDEX, result)

    def insert(self, value: Value) -> Value:
        insert_with_inputs(value, self.access)
        return value


def _view_indices(access: Op, build: _Builder) -> list[Value]:
    """An access's indices into the memref that it names, with any affine map applied."""
    operands = access.group("indices")
    affine_map = access.properties.get("map")
    if not affine_map:
        return operands
    indices = []
    for result in affine_map.results:
        if isinstance(result, Variable):
            indices.append(operands[affine_map.input_position(result)])
        else:
            one_result = replace(affine_map, results=(result,))
            indices.append(build.op("affine.apply", operands, INDEX, "index", map=one_result))
    return indices


def _source_indices(subview: Op, indices: list[Term], build: _Builder) -> list[Term]:
    """The indices into a subview's source: offset + index * stride, in each dimension."""
    index_in = dict(zip(kept_dimensions(subview), indices, strict=True))
    outer = [build.term(offset) for offset in mixed_entries(subview, "offsets")]
    for dim, stride in enumerate(mixed_entries(subview, "strides")):
        if dim not in index_in:
            continue  # the subview drops this dimension
        if isinstance(stride, int):
            outer[dim] += index_in[dim] * stride
        else:
            outer[dim] += Formula("muli", (index_in[dim], build.input(stride)))
    return outer


def _buffer_indices(use: Use, build: _Builder) -> list[Formula]:
    """An access's indices into the buffer itself, in its old layout."""
    indices: list[Term] = [build.input(index) for index in _view_indices(use.op, build)]
    for subview in use.subviews:
        indices = _source_indices(subview, indices, build)
    return [build.input(build.value(index, "index")) for index in indices]


def _row_number(leading: list[Formula], shape: list[int]) -> Formula:
    """The row that all indices but the last name together."""
    if not leading:
        return Formula("no row")
    row = leading[0]
    for dim in range(1, len(leading)):
        row = row * shape[dim] + leading[dim]
    return row


def _leading_indices(row: Formula, shape: list[int]) -> list[Formula]:
    """The reverse of `_row_number`."""
    indices = []
    for dim in range(len(shape) - 1):
        index = row // math.prod(shape[dim + 1 : -1])
        if dim > 0:
            index = index % shape[dim]
        indices.append(index)
    return indices


def _rewrite(use: Use, layout: Layout, shape: list[int]) -> None:
    build = _Builder(use.op)
    footprint = Footprint.of(use.op)
    *leading, column = _buffer_indices(use, build)

    # A transfer that starts past the row's end must still do so afterwards.
    inside = None
    if footprint.may_overrun:
        given = build.value(column, "col")
        row_end = build.value(layout.columns)
        inside = build.op("arith.cmpi", [given, row_end], I1, "inside", predicate=ULT)
        column = build.input(build.select(inside, given, 0, "col"))

    row = _row_number(leading, shape)
    new_row, new_column = layout.position(row, column)
    if new_row != row:
        leading = _leading_indices(new_row, shape)
    indices = [build.value(index, "row") for index in leading]
    last_index = build.value(new_column, "swizzled")
    if inside:
        last_index = build.select(inside, last_index, layout.pitch, "swizzled")
    _repoint(use, footprint.memref, [*indices, last_index])


def _repoint(use: Use, memref: str, indices: list[Value]) -> None:
    """Replace an access by one to the buffer itself. `memref` names the operand that it is."""
    op = use.op
    assert op.definition and op.block
    groups = {name: op.group(name) for name in op.definition.operands}
    groups[memref] = [use.buffer]
    groups["indices"] = indices
    operands = [value for group in groups.values() for value in group]

    properties = dict(op.properties)
    properties.pop("map", None)
    properties.pop("alignment", None)
    if SEGMENTS in properties:
        properties[SEGMENTS] = DenseArrayAttr.of(map(len, groups.values()), I32)
    if "permutation_map" in properties:
        properties["permutation_map"] = _on_buffer(properties["permutation_map"], use, len(indices))

    name = PLAIN_TWIN.get(op.name, op.name)
    result_types = [result.type for result in op.results]
    twin = Op(name, operands, result_types, properties, op.location)
    twin.attributes = op.attributes
    op.block.insert(twin, op)
    for old, new in zip(op.results, twin.results, strict=True):
        new.name = old.name
        old.replace_with(new)
    op.erase()


def _on_buffer(permutation: AffineMap, use: Use, rank: int) -> AffineMap:
    """A transfer's permutation map, over the buffer's dimensions in place of the view's."""
    results = []
    for result in permutation.results:
        if isinstance(result, Variable):
            result = Variable("d", use.dimension_of(result.position))
        results.append(result)
    return AffineMap(rank, 0, tuple(results))
