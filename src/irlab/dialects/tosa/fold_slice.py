"""Folds of slice(x, start, size), which cuts a window out of x."""

from irlab.dialects.tosa import conditions as need
from irlab.dialects.tosa.build import INFERRED, axis_of, constant_shape, sizes_of
from irlab.dialects.tosa.conditions import producer
from irlab.dialects.tosa.fold_cast import looks_like_a_splat
from irlab.ir import DYNAMIC, Op, Value
from irlab.rules import Guard, Rule, as_dense, dim_size, fold, shape_of
from irlab.rules.primitives import splat_of_bits


def known_sizes(shape: Value) -> list[int]:
    """The numbers in a shape operand that has passed `constant_shapes`."""
    return [int(size) for size in as_dense(shape.constant).values]


def _slice(op: Op, input: Value, start: list[int]) -> Op:
    return Op(op.name, [input, constant_shape(start, "start"), op["size"]], [op.type])


@fold("tosa.slice")
def slice_of_everything(op: Op) -> Rule:
    """A window as large as x is x."""
    yield need.type_unchanged(op, op["input"])
    yield need.all_static(op["input"])
    return op["input"]


@fold("tosa.slice")
def slice_of_splat(op: Op) -> Rule:
    """Any window of a splat is a splat."""
    input = op["input"]
    yield need.all_ranked(input, op.result)
    yield looks_like_a_splat(input)
    yield need.plain_elements(input)
    yield need.all_static(op.result)
    yield need.dense_constant(input)
    return splat_of_bits(op.type, as_dense(input.constant).bits)


@fold("tosa.slice")
def slice_of_one_element(op: Op) -> Rule:
    """One element of a constant is a constant."""
    input = op["input"]
    yield need.constant_input(input)
    yield need.plain_elements(input)
    yield need.all_static(input, op.result)
    yield Guard("one-element", op.type.num_elements == 1, f"the result is {op.type}")
    yield need.constant_shapes(op["start"])
    yield need.dense_constant(input)
    start, shape, position = known_sizes(op["start"]), input.type.shape, 0
    yield Guard(
        "start-in-bounds",
        all(0 <= at < size for at, size in zip(start, shape, strict=True)),
        f"the start is {start} in {input.type}",
    )
    for at, size in zip(start, shape, strict=True):
        position = position * size + at
    if not 0 <= position < input.type.num_elements:
        raise IndexError(f"element {position} of {input.type} was read")
    return splat_of_bits(op.type, as_dense(input.constant).bits_at(position))


@fold("tosa.slice")
def slice_of_concat(op: Op) -> Rule:
    """A window inside one input of a concat is a window of that input."""
    yield need.produced_by(op["input"], "tosa.concat")
    concat = producer(op["input"])
    yield need.all_static(concat.result)
    yield need.constant_shapes(op["start"], op["size"])
    start, size, axis = known_sizes(op["start"]), known_sizes(op["size"]), axis_of(concat)
    for input in concat.operands:
        yield need.all_static(input)
        length = dim_size(input.type, axis)
        if is_inside := 0 <= start[axis] <= length - size[axis]:
            break
        start[axis] -= length
    yield Guard("inside-one-input", is_inside, "the window must not cross from one input into the next")
    yield need.size_known([size[axis]])
    return _slice(op, input, start)


@fold("tosa.slice")
def slice_of_pad(op: Op) -> Rule:
    """Padding that the window leaves out is never added."""
    yield need.produced_by(op["input"], "tosa.pad")
    pad = producer(op["input"])
    yield need.one_use(pad.result)
    yield need.all_ranked(pad["input"], pad.result)
    yield need.constant_shapes(pad["padding"], op["start"], op["size"])
    padding, start, size = (known_sizes(shape) for shape in (pad["padding"], op["start"], op["size"]))
    dims = list(zip(shape_of(pad["input"].type), padding[::2], padding[1::2], start, size, strict=True))
    whole = all((at, count) == (0, INFERRED) for length, _, _, at, count in dims if length == DYNAMIC)
    yield Guard("takes-unknown-sizes-whole", whole, "a dimension of unknown size must have start 0 and size -1")
    static = [dim for dim in dims if dim[0] != DYNAMIC]
    inside = all(at >= 0 and at + count <= before + length + after for length, before, after, at, count in static)
    yield Guard("window-in-bounds", inside, f"the window starts at {start} and has size {size}")

    new_padding, new_start, new_shape = [], [], []
    for length, before, after, at, count in dims:
        if length != DYNAMIC:
            before, after, at = max(before - at, 0), max(at + count - before - length, 0), max(at - before, 0)
        new_padding += [before, after]
        new_start.append(at)
        new_shape.append(length if length == DYNAMIC else before + length + after)
    yield Guard(
        "changes-something", (new_padding, new_start) != (padding, start), "the window must leave some padding out"
    )
    yield need.size_known([number for _, before, after, _, count in static for number in (before, after, count)])
    operands = [pad["input"], constant_shape(new_padding, "padding"), *pad.group("pad_const")]
    return _slice(op, Op(pad.name, operands, [pad["input"].type.with_shape(new_shape)]).result, new_start)


@fold("tosa.slice")
def slice_size_from_result(op: Op) -> Rule:
    """A size of -1 becomes the size that the result's type gives."""
    yield need.constant_shapes(op["size"])
    size = sizes_of(op["size"]) or []
    if INFERRED in size:
        yield need.rank_known(op.result)
    new_size = [
        dim_size(op.type, dim) if count == INFERRED and dim_size(op.type, dim) != DYNAMIC else count
        for dim, count in enumerate(size)
    ]
    yield Guard("changes-something", new_size != size, f"a -1 in {size} must be a static size of {op.type}")
    return Op(op.name, [op["input"], op["start"], constant_shape(new_size, "size")], [op.type])
