"""Folds of the ops that combine many elements into one: reductions, convolutions, pools, resize."""

from collections.abc import Generator

from irlab.dialects.tosa import conditions as need
from irlab.dialects.tosa.build import revised
from irlab.dialects.tosa.conditions import describe, is_float, producer
from irlab.dialects.tosa.fold_arithmetic import keeps_zero_sign
from irlab.dialects.tosa.fold_layout import axis_has_one_element
from irlab.dialects.tosa.fold_slice import known_sizes
from irlab.dialects.tosa.ops import REDUCTIONS
from irlab.dialects.tosa.verify_windows import CONVOLUTIONS
from irlab.ir import DenseArrayAttr, DenseElements, FloatType, Op
from irlab.ir.types import Number, ScalarType, WholeNumberType, as_signed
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


def _absorb_pad(op: Op) -> Generator[Guard, None, tuple[Op, list[int]]]:
    """The guards that convolution and pooling share, to take over the work of a pad.

    Returns the pad op, and the padding of both ops together: top, bottom, left and right.
    """
    yield need.produced_by(op["input"], "tosa.pad")
    pad = producer(op["input"])
    yield need.constant_shapes(pad["padding"])
    padding = known_sizes(pad["padding"])  # two amounts each: batch, height, width and channels
    batch_and_channels = padding[:2] + padding[6:]
    pads_only_image = len(padding) == 8 and not any(batch_and_channels)
    yield Guard("pads-height-and-width", pads_only_image, f"the padding is {padding}")
    own_padding = op.properties["pad"].values
    total = [own + added for own, added in zip(own_padding, padding[2:6], strict=True)]
    detail = f"together the padding is {total}"
    yield Guard("padding-within-level", max(total) <= LARGEST_PADDING, detail)
    has_fill = pad.group("pad_const") and is_splat(pad["pad_const"].constant)
    yield Guard("constant-input", has_fill, "the value that pad fills in must be a dense constant")
    return pad, total


def _padded(op: Op, pad: Op, total: list[int]) -> Rule:
    """The op on the pad's own input, with the total padding."""
    yield need.size_known(known_sizes(pad["padding"]))
    new = revised(op, pad["input"], *op.operands[1:], pad=DenseArrayAttr.of(total))
    new.attributes = {}
    return new


def _fill(pad: Op) -> DenseElements:
    return as_dense(pad["pad_const"].constant)


def _signed(constant: DenseElements) -> int:
    return as_signed(constant.bits, constant.element_type.width)


@fold(*CONVOLUTIONS)
def convolution_absorbs_pad(op: Op) -> Rule:
    """A convolution can add zeros around its input by itself."""
    pad, total = yield from _absorb_pad(op)
    zero_point = op["input_zp"].constant
    fill = _fill(pad)
    if is_float(pad["pad_const"]):
        is_zero = fill.value == 0
    else:
        is_zero = is_splat(zero_point) and _signed(zero_point) == _signed(fill)
    detail = f"the fill must be the input's zero; {describe(pad['pad_const'])}"
    yield Guard("neutral-fill", is_zero, detail)
    return (yield from _padded(op, pad, total))


@fold("tosa.max_pool2d")
def pool_of_one_pixel(op: Op) -> Rule:
    """The largest of one pixel is that pixel."""
    input = op["input"]
    yield need.all_static(input, op.result)
    image_size = shape_of(input.type)[1:3]
    result_size = shape_of(op.type)[1:3]
    detail = f"the input is {input.type}, and the result {op.type}"
    yield Guard("one-pixel", image_size == result_size == [1, 1], detail)
    return input


def _lowest_finite(element: ScalarType) -> Number:
    if isinstance(element, FloatType):
        return -element.decode(element.format.largest)
    assert isinstance(element, WholeNumberType)
    lowest, _ = element.bounds
    return lowest


@fold("tosa.max_pool2d")
def pool_absorbs_pad(op: Op) -> Rule:
    """Max pooling can ignore a border by itself."""
    pad, total = yield from _absorb_pad(op)
    top, bottom, left, right = total
    height, width = op.properties["kernel"].values
    touches_image = max(top, bottom) < height and max(left, right) < width
    detail = f"the padding {total} must be less than the kernel"
    yield Guard("window-touches-image", touches_image, detail)
    fill = _fill(pad)
    element = fill.element_type
    detail = f"the fill must be the lowest {element}; {describe(pad['pad_const'])}"
    yield Guard("neutral-fill", fill.value == _lowest_finite(element), detail)
    detail = "the lowest finite float still wins over -inf"
    yield Guard("fill-never-wins", not isinstance(element, FloatType), detail)
    return (yield from _padded(op, pad, total))


@fold("tosa.resize")
def resize_to_same_size(op: Op) -> Rule:
    """Resizing by a factor of 1 changes nothing."""
    yield need.constant_shapes(*op.operands[1:])
    scale, offset, border = map(known_sizes, op.operands[1:])
    is_unscaled = scale[0] == scale[1] and scale[2] == scale[3]  # each side's scale is a fraction
    detail = f"the scale is {scale}, the offset {offset} and the border {border}"
    yield Guard("scale-is-one", is_unscaled and not any(offset + border), detail)
    yield need.type_unchanged(op, op["input"])
    is_exact = op.properties["mode"].body == "NEAREST_NEIGHBOR" or not is_float(op["input"])
    detail = "bilinear adds 0 times each neighbour, which is NaN beside an infinity"
    yield Guard("exact-interpolation", is_exact, detail)
    return op["input"]
