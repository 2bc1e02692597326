"""Folds of the ops that only move data: pad, reshape, reverse, tile, transpose and concat."""

from irlab.dialects.tosa import conditions as need
from irlab.dialects.tosa.build import INFERRED, axis_of, constant_shape, revised, sizes_of
from irlab.dialects.tosa.conditions import describe, producer
from irlab.ir import DYNAMIC, DenseArrayAttr, DenseElements, Op, limits
from irlab.ir.types import I32
from irlab.rules import Guard, Rule, as_dense, dim_size, fold, shape_of
from irlab.rules.primitives import splat_of_bits
from irlab.words import counted


@fold("tosa.pad")
def pad_by_nothing(op: Op) -> Rule:
    """Padding with no elements changes nothing."""
    input, padding = op["input"], op["padding"]
    yield need.constant_input(padding)
    yield need.type_unchanged(op, input)
    yield Guard(
        "dense-padding",
        isinstance(padding.constant, DenseElements),
        f"the padding's elements must be at hand; {describe(padding)}",
    )
    amounts = as_dense(padding.constant)
    yield Guard("is-zero", amounts.is_splat and amounts.value == 0, describe(padding))
    return input


@fold("tosa.reshape")
def reshape_to_same_type(op: Op) -> Rule:
    """A reshape to the type that x has is x."""
    input = op["input"]
    yield need.all_ranked(input, op.result)
    yield need.type_unchanged(op, input)
    yield Guard("one-unknown-size", op.type.num_dynamic_dims < 2, "with two ? in a type, 2x3 and 3x2 look alike")
    return input


@fold("tosa.reshape")
def reshape_twice(op: Op) -> Rule:
    """Only the last of two reshapes matters."""
    yield need.all_ranked(op["input"], op.result)
    yield need.produced_by(op["input"], "tosa.reshape")
    return revised(op, producer(op["input"]).operands[0], op["shape"])


@fold("tosa.reshape")
def reshape_constant(op: Op) -> Rule:
    """A reshaped constant is a constant with the same elements."""
    input = op["input"]
    yield need.all_ranked(input, op.result)
    yield need.plain_elements(input)
    yield Guard("constant-input", isinstance(input.constant, DenseElements), describe(input))
    yield need.all_static(op.result)
    constant = as_dense(input.constant)
    if constant.is_splat:
        return splat_of_bits(op.type, constant.bits)
    yield need.one_use(input)
    yield need.constant_shapes(op["shape"])
    sizes = sizes_of(op["shape"])
    assert sizes is not None
    yield need.size_known(sizes)
    return DenseElements(constant.type.with_shape(sizes), constant.data)


@fold("tosa.reverse")
def reverse_splat(op: Op) -> Rule:
    """A splat reads the same backwards."""
    yield need.splat_input(op["input"])
    return as_dense(op["input"].constant)


def axis_has_one_element(op: Op) -> Rule:
    yield need.all_ranked(op["input"])
    input, axis = op["input"].type, axis_of(op)
    yield Guard("axis-has-size-one", dim_size(input, axis) == 1, f"the axis is dimension {axis} of {input}")


@fold("tosa.reverse")
def reverse_one_element(op: Op) -> Rule:
    """Reversing along an axis of size 1 changes nothing."""
    yield from axis_has_one_element(op)
    return op["input"]


@fold("tosa.tile")
def tile_once(op: Op) -> Rule:
    """One copy in every direction is x."""
    yield need.type_unchanged(op, op["input"])
    yield need.constant_shapes(op["multiples"])
    yield Guard("is-one", set(as_dense(op["multiples"].constant).stored_values()) <= {1}, describe(op["multiples"]))
    return op["input"]


def _perms(op: Op) -> list[int]:
    return list(op.properties["perms"].values)


@fold("tosa.transpose")
def transpose_splat(op: Op) -> Rule:
    """A transposed splat is a splat of the new shape."""
    constant = op["input"].constant
    yield need.splat_input(op["input"])
    yield need.all_static(op.result)
    yield need.plain_elements(op.result)
    return splat_of_bits(op.type, as_dense(constant).bits)


@fold("tosa.transpose")
def transpose_in_order(op: Op) -> Rule:
    """A transpose that keeps every dimension in its place is x."""
    yield Guard("keeps-order", _perms(op) == sorted(_perms(op)), f"perms is {_perms(op)}")
    return op["input"]


@fold("tosa.transpose")
def transpose_twice(op: Op) -> Rule:
    """Two transposes become one."""
    yield need.produced_by(op["input"], "tosa.transpose")
    inner = producer(op["input"])
    first, second = _perms(inner), _perms(op)
    yield Guard("same-length", len(first) == len(second) > 0, f"the permutations are {first} and {second}")
    return Op(op.name, inner.operands, [op.type], {"perms": DenseArrayAttr.of([first[dim] for dim in second], I32)})


@fold("tosa.transpose")
def transpose_is_reshape(op: Op) -> Rule:
    """A transpose that only moves dimensions of size 1 moves no data, so it becomes a reshape."""
    input, perms = op["input"], _perms(op)
    neighbours = [input.op, *op.result.users]
    yield Guard(
        "no-transpose-nearby",
        not any(other and other.name == op.name for other in neighbours),
        "two transposes in a row are better merged",
    )
    yield need.all_ranked(input)
    shape = shape_of(input.type)
    yield Guard("one-unknown-size", shape.count(DYNAMIC) < 2, "a reshape can work out one size, and no more")
    moved = [dim for dim in perms if shape[dim] != 1]
    yield Guard("keeps-order", moved == sorted(moved), f"the dimensions longer than 1 come in the order {moved}")
    sizes = [INFERRED if shape[dim] == DYNAMIC else shape[dim] for dim in perms]
    return Op("tosa.reshape", [input, constant_shape(sizes)], [op.type])


@fold("tosa.concat")
def concat_of_concat(op: Op) -> Rule:
    """Inner concats along the same axis are spliced in."""
    inner = [operand.made_by(op.name) for operand in op.operands]
    yield Guard("producer", any(inner), "an input must come from another tosa.concat")
    inner = [other if other and axis_of(other) == axis_of(op) else None for other in inner]
    yield Guard("same-axis", any(inner), f"an inner concat must be along axis {axis_of(op)} too")
    count = sum(len(other.operands) if other else 1 for other in inner)
    yield Guard(
        "within-limits",
        count <= limits.SPLICED_OPERANDS,
        f"irlab splices up to {limits.SPLICED_OPERANDS} inputs; this has {count}",
    )
    pieces = (other.operands if other else [operand] for operand, other in zip(op.operands, inner, strict=True))
    return revised(op, *(operand for piece in pieces for operand in piece))


@fold("tosa.concat")
def concat_of_one(op: Op) -> Rule:
    """A concat of one input is that input, cast if its type differs."""
    yield Guard("one-input", len(op.operands) == 1, f"it has {counted(len(op.operands), 'input')}")
    input = op.operands[0]
    return input if input.type == op.type else Op("tensor.cast", [input], [op.type])
