"""Folds of slice(x, start, size), which cuts a window out of x."""

from typing import NamedTuple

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
    start = known_sizes(op["start"])
    shape = input.type.shape
    is_inside = all(0 <= index < size for index, size in zip(start, shape, strict=True))
    yield Guard("start-in-bounds", is_inside, f"the start is {start} in {input.type}")
    position = 0  # in row-major order
    for index, size in zip(start, shape, strict=True):
        position = position * size + index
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
    start = known_sizes(op["start"])
    size = known_sizes(op["size"])
    axis = axis_of(concat)
    for input in concat.operands:
        yield need.all_static(input)
        length = dim_size(input.type, axis)
        is_inside = 0 <= start[axis] <= length - size[axis]
        if is_inside:
            break
        start[axis] -= length  # now counted from the beginning of the next input
    detail = "the window must not cross from one input into the next"
    yield Guard("inside-one-input", is_inside, detail)
    yield need.size_known([size[axis]])
    return _slice(op, input, start)


class _PaddedDim(NamedTuple):
    """One dimension of a tensor that is padded, and then sliced."""

    length: int  # without the padding
    before: int
    after: int
    start: int  # of the window, counted from the beginning of the padding
    size: int

    @property
    def padded_length(self) -> int:
        if self.length == DYNAMIC:
            return DYNAMIC
        return self.before + self.length + self.after

    @property
    def holds_window(self) -> bool:
        return self.start >= 0 and self.start + self.size <= self.padded_length

    def trimmed(self) -> "_PaddedDim":
        """The same window, with only the padding that it covers."""
        if self.length == DYNAMIC:
            return self
        window_end = self.start + self.size
        data_end = self.before + self.length
        return self._replace(
            before=max(self.before - self.start, 0),
            after=max(window_end - data_end, 0),
            start=max(self.start - self.before, 0),
        )


@fold("tosa.slice")
def slice_of_pad(op: Op) -> Rule:
    """Padding that the window leaves out is never added."""
    yield need.produced_by(op["input"], "tosa.pad")
    pad = producer(op["input"])
    yield need.one_use(pad.result)
    yield need.all_ranked(pad["input"], pad.result)
    yield need.constant_shapes(pad["padding"], op["start"], op["size"])
    padding = known_sizes(pad["padding"])
    start = known_sizes(op["start"])
    size = known_sizes(op["size"])
    rows = zip(shape_of(pad["input"].type), padding[::2], padding[1::2], start, size, strict=True)
    dims = [_PaddedDim(*row) for row in rows]
    dynamic = [dim for dim in dims if dim.length == DYNAMIC]
    static = [dim for dim in dims if dim.length != DYNAMIC]

    takes_whole = all(dim.start == 0 and dim.size == INFERRED for dim in dynamic)
    detail = "a dimension of unknown size must have start 0 and size -1"
    yield Guard("takes-unknown-sizes-whole", takes_whole, detail)
    is_inside = all(dim.holds_window for dim in static)
    yield Guard("window-in-bounds", is_inside, f"the window starts at {start} and has size {size}")
    new_dims = [dim.trimmed() for dim in dims]
    yield Guard("changes-something", new_dims != dims, "the window must leave some padding out")
    numbers = [number for dim in static for number in (dim.before, dim.after, dim.size)]
    yield need.size_known(numbers)

    new_padding = [amount for dim in new_dims for amount in (dim.before, dim.after)]
    operands = [pad["input"], constant_shape(new_padding, "padding"), *pad.group("pad_const")]
    padded_type = pad["input"].type.with_shape([dim.padded_length for dim in new_dims])
    new_pad = Op(pad.name, operands, [padded_type])
    return _slice(op, new_pad.result, [dim.start for dim in new_dims])


@fold("tosa.slice")
def slice_size_from_result(op: Op) -> Rule:
    """A size of -1 becomes the size that the result's type gives."""
    yield need.constant_shapes(op["size"])
    size = sizes_of(op["size"]) or []
    if INFERRED in size:
        yield need.rank_known(op.result)
    new_size = list(size)
    for dim, count in enumerate(size):
        if count == INFERRED and dim_size(op.type, dim) != DYNAMIC:
            new_size[dim] = dim_size(op.type, dim)
    detail = f"a -1 in {size} must be a static size of {op.type}"
    yield Guard("changes-something", new_size != size, detail)
    return Op(op.name, [op["input"], op["start"], constant_shape(new_size, "size")], [op.type])
