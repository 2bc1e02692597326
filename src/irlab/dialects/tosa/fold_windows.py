"""Folds of the ops that combine many elements into one: reductions, convolutions, pooling and resize."""

from irlab.dialects.tosa import conditions as need
from irlab.dialects.tosa.build import revised
from irlab.dialects.tosa.conditions import describe, is_float, producer
from irlab.dialects.tosa.fold_arithmetic import keeps_zero_sign
from irlab.dialects.tosa.fold_layout import axis_has_one_element
from irlab.dialects.tosa.fold_slice import known_sizes
from irlab.dialects.tosa.ops import REDUCTIONS
from irlab.dialects.tosa.verify_windows import CONVOLUTIONS
from irlab.ir import DenseArrayAttr, FloatType, Op
from irlab.ir.types import Number, as_signed
from irlab.rules import Guard, Rule, as_dense, fold, is_splat, shape_of, splat

LARGEST_PADDING = 8192  # TOSA's "8K" level


@fold(*REDUCTIONS)
def reduce_one_element(op: Op) -> Rule:
    """Reducing along an axis of size 1 changes nothing."""
    yield from axis_has_one_element(op)
    yield need.type_unchanged(op, op["input"])
    if op.name == "tosa.reduce_sum":
        yield keeps_zero_sign(op["input"], adds_positive_zero=True)  # a sum starts from 0.0
    return op["input"]


@fold("tosa.argmax")
def argmax_of_one_element(op: Op) -> Rule:
    """Along an axis of size 1, the largest element is at position 0."""
    yield need.all_static(op["input"], op.result)
    yield from axis_has_one_element(op)
    return splat(op.type, 0)


def _absorb_pad(op: Op) -> Rule:
    """The guards that convolution and pooling share. Returns the pad op, and the padding of both together."""
    yield need.produced_by(op["input"], "tosa.pad")
    pad = producer(op["input"])
    yield need.constant_shapes(pad["padding"])
    padding = known_sizes(pad["padding"])
    yield Guard(
        "pads-height-and-width", len(padding) == 8 and not any(padding[:2] + padding[6:]), f"the padding is {padding}"
    )
    total = [own + added for own, added in zip(op.properties["pad"].values, padding[2:6], strict=True)]
    yield Guard("padding-within-level", max(total) <= LARGEST_PADDING, f"together the padding is {total}")
    yield Guard(
        "constant-input",
        pad.group("pad_const") and is_splat(pad["pad_const"].constant),
        "the value that pad fills in must be a dense constant",
    )
    return pad, total


def _padded(op: Op, pad: Op, total: list[int]) -> Rule:
    yield need.size_known(known_sizes(pad["padding"]))
    new = revised(op, pad["input"], *op.operands[1:], pad=DenseArrayAttr.of(total))
    new.attributes = {}
    return new


def _fill(pad: Op) -> Number:
    return as_dense(pad["pad_const"].constant).value


@fold(*CONVOLUTIONS)
def convolution_absorbs_pad(op: Op) -> Rule:
    """A convolution can add zeros around its input by itself."""
    pad, total = yield from _absorb_pad(op)
    zero_point = op["input_zp"].constant
    if is_float(pad["pad_const"]):
        is_zero = _fill(pad) == 0
    else:
        fill = as_dense(pad["pad_const"].constant)
        is_zero = is_splat(zero_point) and as_signed(zero_point.bits, zero_point.element_type.width) == as_signed(
            fill.bits, fill.element_type.width
        )
    yield Guard("neutral-fill", is_zero, f"the fill must be the input's zero; {describe(pad['pad_const'])}")
    return (yield from _padded(op, pad, total))


@fold("tosa.max_pool2d")
def pool_of_one_pixel(op: Op) -> Rule:
    """The largest of one pixel is that pixel."""
    yield need.all_static(op["input"], op.result)
    yield Guard(
        "one-pixel",
        shape_of(op["input"].type)[1:3] == shape_of(op.type)[1:3] == [1, 1],
        f"the input is {op['input'].type}, and the result {op.type}",
    )
    return op["input"]


@fold("tosa.max_pool2d")
def pool_absorbs_pad(op: Op) -> Rule:
    """Max pooling can ignore a border by itself."""
    pad, total = yield from _absorb_pad(op)
    height, width = op.properties["kernel"].values
    yield Guard(
        "window-touches-image",
        max(total[:2]) < height and max(total[2:]) < width,
        f"the padding {total} must be less than the kernel",
    )
    element = as_dense(pad["pad_const"].constant).element_type
    lowest = -element.decode(element.format.largest) if isinstance(element, FloatType) else element.bounds[0]  # type: ignore[attr-defined]
    yield Guard(
        "neutral-fill", _fill(pad) == lowest, f"the fill must be the lowest {element}; {describe(pad['pad_const'])}"
    )
    yield Guard("fill-never-wins", not isinstance(element, FloatType), "the lowest finite float still wins over -inf")
    return (yield from _padded(op, pad, total))


@fold("tosa.resize")
def resize_to_same_size(op: Op) -> Rule:
    """Resizing by a factor of 1 changes nothing."""
    yield need.constant_shapes(*op.operands[1:])
    scale, offset, border = map(known_sizes, op.operands[1:])
    is_identity = scale[0] == scale[1] and scale[2] == scale[3] and not any(offset + border)
    yield Guard("scale-is-one", is_identity, f"the scale is {scale}, the offset {offset} and the border {border}")
    yield need.type_unchanged(op, op["input"])
    is_exact = op.properties["mode"].body == "NEAREST_NEIGHBOR" or not is_float(op["input"])
    yield Guard(
        "exact-interpolation", is_exact, "bilinear adds 0 times each neighbour, which is NaN beside an infinity"
    )
    return op["input"]
