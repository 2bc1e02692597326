"""What the TOSA ops that move or reduce data must satisfy, in MLIR's order and words."""

import math

from irlab.dialects.tosa.build import INFERRED, axis_of, sizes_of
from irlab.dialects.tosa.legacy import OLD_PAD
from irlab.dialects.tosa.ops import REDUCTIONS, shape_rank
from irlab.dialects.tosa.verify_elementwise import same_element_types
from irlab.ir import DYNAMIC, IntegerType, Op, TensorType, compatible_shapes
from irlab.ir.shaped import compatible_sizes
from irlab.ir.types import commas
from irlab.rules import Guard, Rule, verifier
from irlab.rules.rule import check


@verifier("tosa.pad")
def verify_pad(op: Op) -> Rule:
    """Each size grows by the padding before and after it."""
    input, output = op["input"].type, op.type
    for operand in op["input"], *op.group("pad_const"):
        yield same_element_types(op, operand.type, output)
    if not (input.has_rank and output.has_rank):
        return
    rank = input.rank
    yield check(
        op,
        "same-rank",
        rank == output.rank,
        f"expect same input and output tensor rank, but got inputRank: {rank}, outputRank: {output.rank}",
    )
    if op.definition is OLD_PAD:
        return
    padding = sizes_of(op["padding"])
    yield check(
        op, "shape-is-computed", padding is not None, "padding must be a constant (MLIR fails here without a message)"
    )
    assert padding is not None
    yield check(
        op,
        "shape-length",
        len(padding) == 2 * rank,
        f"padding tensor must have {rank} * 2 = {2 * rank} elements, but got {len(padding)}",
    )
    for dim, (size, before, after, got) in enumerate(
        zip(input.shape, padding[::2], padding[1::2], output.shape, strict=True)
    ):
        message = (
            f"invalid padding values at dimension {dim}: "
            f"values must be non-negative or -1 for dynamic padding, got [{before}, {after}]"
        )
        yield check(op, "sizes-in-range", min(before, after) >= INFERRED, message)
        if DYNAMIC not in (size, got):
            total = size + before + after
            message = (
                f"mismatch in output shape at dimension {dim}: "
                f"expected {size} + {before} + {after} = {total}, but got {got}"
            )
            yield check(op, "result-shape", got == total, message)


@verifier("tosa.reshape")
def verify_reshape(op: Op) -> Rule:
    """The new shape holds the same number of elements."""
    input, output, sizes = op["input"].type, op.type, sizes_of(op["shape"])
    yield same_element_types(op, input, output)
    if sizes is None:
        return
    yield check(op, "sizes-in-range", sizes.count(INFERRED) <= 1, "expected at most one target dimension to be -1")
    if not output.has_rank:
        return
    yield check(op, "shape-length", len(sizes) == output.rank, "new shape does not match result rank")
    for size, got in zip(sizes, output.shape, strict=True):
        yield check(
            op,
            "result-shape",
            size == INFERRED or compatible_sizes(size, got),
            "new shape is inconsistent with result shape",
        )
        yield check(
            op,
            "sizes-in-range",
            size >= INFERRED or size == DYNAMIC,
            f"new shape has invalid tensor dimension size {size}",
        )
    if input.has_static_shape:
        count, known = input.num_elements, math.prod(size for size in sizes if size > 0)
        if output.has_static_shape:
            yield check(
                op,
                "same-element-count",
                count == output.num_elements,
                f"cannot reshape {count} elements into {output.num_elements}",
            )
        fits = known == count if all(size > 0 for size in sizes) else known <= count
        yield check(op, "same-element-count", fits, f"cannot reshape {count} elements into {known}")


@verifier("tosa.slice")
def verify_slice(op: Op) -> Rule:
    """There is a start and a size for each dimension."""
    input, output = op["input"].type, op.type
    yield same_element_types(op, input, output)
    if input.has_rank:
        if output.has_rank:
            yield check(
                op,
                "same-rank",
                input.rank == output.rank,
                f"expect input1 and output to have the same ranks, got {input.rank} and {output.rank}",
            )
        for name in "start", "size":
            yield check(
                op,
                "shape-length",
                shape_rank(op[name].type) == input.rank,
                f"length of {name} is not equal to rank of input shape",
            )


@verifier("tosa.tile")
def verify_tile(op: Op) -> Rule:
    """There is a positive multiple for each dimension."""
    input, output, length = op["input"].type, op.type, shape_rank(op["multiples"].type)
    yield same_element_types(op, input, output)
    if input.has_rank:
        yield check(
            op, "shape-length", length == input.rank, f"expect 'multiples' to have rank {input.rank} but got {length}."
        )
        yield check(
            op,
            "same-rank",
            not output.has_rank or output.rank == input.rank,
            "expect same input and output tensor rank.",
        )
    elif output.has_rank:
        yield check(
            op,
            "shape-length",
            length == output.rank,
            f"expect 'multiples' array to have length {output.rank} but got {length}.",
        )
    in_range = all(multiple > 0 or multiple == INFERRED for multiple in sizes_of(op["multiples"]) or ())
    yield check(op, "sizes-in-range", in_range, "expect element of 'multiples' to be positive integer or -1.")


@verifier("tosa.transpose")
def verify_transpose(op: Op) -> Rule:
    """perms names each dimension once, and the result's sizes follow it."""
    input, output, perms = op["input"].type, op.type, op.properties["perms"].values
    yield check(
        op,
        "same-element-type",
        input.element_type == output.element_type,
        "failed to verify that all of {input1, output} have same element type",
    )
    if input.has_rank:
        yield check(
            op,
            "shape-length",
            len(perms) == input.rank,
            f"expected perms attribute to have size {input.rank} (input rank) but got size {len(perms)}",
        )
        yield check(
            op,
            "same-rank",
            not output.has_rank or output.rank == input.rank,
            "expected input tensor rank to equal result tensor rank",
        )
    if output.has_rank:
        yield check(
            op,
            "shape-length",
            len(perms) == output.rank,
            f"expected perms attribute to have size {output.rank} (output rank) but got size {len(perms)}",
        )
    yield check(op, "is-permutation", sorted(perms) == list(range(len(perms))), "expected valid permutation indices")
    if input.has_static_shape and output.has_static_shape:
        message = (
            "expected input1 and output to have same numbers of elements, "
            f"got {input.num_elements} and {output.num_elements}"
        )
        yield check(op, "same-element-count", input.num_elements == output.num_elements, message)
    if input.has_rank and output.has_rank:
        for dim, (source, got) in enumerate(zip(perms, output.shape, strict=True)):
            size = input.shape[source]
            yield check(
                op,
                "result-shape",
                compatible_sizes(size, got),
                f"expected output tensor dim {dim} to match input dim {source} with value of {size}",
            )


@verifier("tosa.concat")
def verify_concat(op: Op) -> Rule:
    """The inputs differ only along the axis, where their sizes add up."""
    inputs, output, axis = [operand.type for operand in op.operands], op.type, axis_of(op)
    yield check(op, "has-inputs", inputs, "expect at least one input")
    for input in inputs:
        yield same_element_types(op, input, output)
    shapes = [input.shape for input in inputs if input.has_rank]
    if not shapes:
        return
    first = shapes[0]
    yield check(
        op,
        "axis-in-range",
        0 <= axis < len(first),
        f"expect axis to be within range 0 < axis < rank(input1[firstRankedTensorIdx]), got {axis}",
    )
    if len(shapes) == len(inputs):
        for number, shape in enumerate(shapes[1:], 1):
            operands = f"on operands 0 and {number}"
            yield check(
                op,
                "same-rank",
                len(shape) == len(first),
                f"expect all operands to have the same rank, but got {len(first)} vs {len(shape)} {operands}",
            )
            for dim, (a, b) in enumerate(zip(first, shape, strict=True)):
                message = (
                    "expect all operand shapes to have the same sizes on non-axis dimensions, "
                    f"but got {b} vs {a} at index {dim} {operands}"
                )
                yield check(op, "same-shape", dim == axis or compatible_sizes(a, b), message)
        if output.has_rank:
            yield check(
                op,
                "same-rank",
                output.rank == len(first),
                f"expect output rank to match inputs rank, got {output.rank} vs {len(first)}",
            )
            along, got = [shape[axis] for shape in shapes], output.shape[axis]
            message = (
                f"requires sum of axis dimensions of input1 equal to output axis dimension, got {sum(along)} and {got}"
            )
            yield check(op, "result-shape", DYNAMIC in (*along, got) or sum(along) == got, message)
    inferred = []
    for dim, sizes in enumerate(zip(*shapes, strict=False)):
        known = set(sizes) - {DYNAMIC}
        message = f"Cannot concat tensors with different sizes on the non-axis dimension {dim}"
        yield check(op, "same-shape", dim == axis or len(known) <= 1, message)
        is_summed = len(shapes) == len(inputs) and DYNAMIC not in sizes
        inferred.append((sum(sizes) if is_summed else DYNAMIC) if dim == axis else max(sizes))
    yield _matches_inferred(op, inputs[0].with_shape(inferred))


def _matches_inferred(op: Op, inferred: TensorType) -> Guard:
    fits = inferred.element_type == op.type.element_type and compatible_shapes(inferred, op.type)
    message = f"inferred type(s) '{inferred}' are incompatible with return type(s) of operation '{op.type}'"
    return check(op, "result-shape", fits, message)


def _axis_and_ranks(op: Op, kind: str) -> Rule:
    input, output, axis = op["input"].type, op.type, axis_of(op)
    yield check(
        op,
        "axis-in-range",
        axis >= 0,
        "expected non-negative reverse axis" if kind == "reverse" else "reduce axis must not be negative",
    )
    if input.has_rank:
        yield check(
            op,
            "axis-in-range",
            axis < input.rank,
            f"expect input tensor rank ({input.rank}) to be larger than {kind} axis ({axis})",
        )
    if output.has_rank:
        yield check(
            op,
            "same-rank",
            not input.has_rank or input.rank == output.rank,
            "expect output tensor rank to be equal to input tensor rank",
        )
        yield check(
            op,
            "axis-in-range",
            axis < output.rank,
            f"expect output tensor rank ({output.rank}) to be larger than {kind} axis ({axis})",
        )


@verifier("tosa.reverse")
def verify_reverse(op: Op) -> Rule:
    """The axis exists, and the rank stays."""
    yield same_element_types(op, op["input"].type, op.type)
    yield from _axis_and_ranks(op, "reverse")


@verifier(*REDUCTIONS)
def verify_reduction(op: Op) -> Rule:
    """The result is the input with a size of 1 along the axis."""
    input, output, axis = op["input"].type, op.type, axis_of(op)
    yield from _axis_and_ranks(op, "reduce")
    if output.has_rank:
        yield check(
            op,
            "result-shape",
            output.shape[axis] in (1, DYNAMIC),
            f"expect reduced dimension size to be 1, got {output.shape[axis]}",
        )
    inferred = input.with_shape([*input.shape[:axis], 1, *input.shape[axis + 1 :]]) if input.has_rank else input
    yield _matches_inferred(op, inferred)


@verifier("tosa.argmax")
def verify_argmax(op: Op) -> Rule:
    """The result holds positions, and has lost the axis."""
    input, output, axis = op["input"].type, op.type, axis_of(op)
    yield check(
        op, "same-element-type", isinstance(output.element_type, IntegerType), "result tensor is not of integer type"
    )
    if input.has_rank:
        yield check(op, "axis-in-range", 0 <= axis < input.rank, "specified axis is outside the rank of the tensor")
        if output.has_rank:
            expected = input.with_shape(input.shape[:axis] + input.shape[axis + 1 :])
            yield check(
                op,
                "result-shape",
                compatible_shapes(expected, output),
                f"expected output shape '{commas(expected.shape)}', got '{commas(output.shape)}'",
            )
