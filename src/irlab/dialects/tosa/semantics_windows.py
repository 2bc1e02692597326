"""What convolution, pooling and resize compute. Images are N x height x width x channels."""

from collections.abc import Iterator, Sequence
from functools import partial, reduce

import numpy as np

from irlab.dialects.tosa.build import ignores_nan
from irlab.dialects.tosa.dtypes import dtype_of
from irlab.dialects.tosa.semantics import larger, means, result
from irlab.ir import Op
from irlab.ir.arrays import Array, is_real, range_of, require, widen
from irlab.ir.types import Number


def _taps(
    op: Op, image: Array, kernel: Sequence[int], fill: Number
) -> Iterator[tuple[int, int, Array]]:
    """Each tap of the kernel: its row, its column, and the pixel that it covers in every window."""
    pad = op.properties["pad"].values
    stride = op.properties["stride"].values
    dilation = op.properties["dilation"].values if "dilation" in op.properties else [1, 1]
    are_in_range = min(pad) >= 0 and min(*stride, *dilation, *kernel) >= 1
    require(image.ndim == 4 and are_in_range, "the window's sizes must be in range")

    batch, height, width, channels = image.shape
    top, bottom, left, right = pad
    padded_shape = (batch, top + height + bottom, left + width + right, channels)
    padded = np.full(padded_shape, fill, image.dtype)
    padded[:, top : top + height, left : left + width] = image

    travel = []  # how far the window moves down, and to the right
    for side in range(2):
        extent = (kernel[side] - 1) * dilation[side] + 1
        distance = padded_shape[1 + side] - extent
        is_whole = distance >= 0 and distance % stride[side] == 0
        require(is_whole, "the window must cross in whole steps")
        travel.append(distance)

    for y, x in np.ndindex(*kernel):
        first_row = y * dilation[0]
        first_column = x * dilation[1]
        rows = slice(first_row, first_row + travel[0] + 1, stride[0])
        columns = slice(first_column, first_column + travel[1] + 1, stride[1])
        yield y, x, padded[:, rows, columns]


@means("conv2d depthwise_conv2d")
def convolution(
    op: Op, image: Array, weight: Array, bias: Array, image_zero: Array, weight_zero: Array
) -> Array:
    is_depthwise = op.name == "tosa.depthwise_conv2d"
    require(image.ndim == weight.ndim == 4 and bias.ndim == 1, "the ranks must be 4, 4 and 1")
    has_zero_point = image_zero.any() or weight_zero.any()
    require(image.dtype == np.int8 or not has_zero_point, "only i8 has a zero point")
    result_dtype = dtype_of(op.type.element_type)
    are_one_kind = is_real(image.dtype) == is_real(bias.dtype) == is_real(result_dtype)
    require(are_one_kind, "floats and integers do not mix")

    weights = widen(weight) - widen(weight_zero).flat[0]
    if not is_depthwise:
        weights = weights.transpose(1, 2, 3, 0)  # to height, width, in and out, as a depthwise has
    require(weights.shape[2] == image.shape[3], "the weights must have the image's channels")
    centred = widen(image) - widen(image_zero).flat[0]
    total = np.zeros((), centred.dtype)
    for y, x, pixels in _taps(op, centred, weights.shape[:2], fill=0):
        products = pixels[..., None] * weights[y, x]
        if is_depthwise:  # each input channel has output channels of its own
            total = total + products.reshape(*pixels.shape[:3], -1)
        else:  # each output channel sums over the input channels
            total = total + products.sum(axis=3)
    require(len(bias) in (1, total.shape[3]), "there must be one bias, or one for each channel")
    return result(op, total + widen(bias))


def _never_largest(op: Op, image: Array) -> Number:
    """What a max pool pads its image with: a value that wins over no pixel."""
    if not is_real(image.dtype):
        lowest, _ = range_of(image.dtype)
        return lowest
    return np.nan if ignores_nan(op) else -np.inf


@means("max_pool2d")
def max_pool(op: Op, image: Array) -> Array:
    taps = _taps(op, widen(image), op.properties["kernel"].values, _never_largest(op, image))
    covered = (pixels for _, _, pixels in taps)
    return result(op, reduce(partial(larger, op), covered))


@means("resize")
def resize(op: Op, image: Array, scale: Array, offset: Array, border: Array) -> Array:
    is_bilinear = op.properties["mode"].body == "BILINEAR"
    lengths_fit = image.ndim == len(scale) == 4 and len(offset) == len(border) == 2
    require(lengths_fit and scale.min() > 0, "the scale must be 4 positive numbers")
    is_modelled = is_real(image.dtype) or not is_bilinear
    require(is_modelled, "bilinear integers widen, which no fold is concerned with")

    values = widen(image)
    for side in range(2):  # the height, and then the width
        axis = 1 + side
        size = image.shape[axis]
        up, down = scale[2 * side : 2 * side + 2]  # the image is scaled by up / down
        steps, rest = divmod((size - 1) * up - offset[side] + border[side], down)
        offset_fits = -up <= offset[side] < 16 * up
        border_fits = -16 * up <= border[side] < up
        is_spanned = steps >= 0 and rest == 0 and offset_fits and border_fits
        require(is_spanned, "the samples must span the image")

        # Each sample lies a fraction of the way from a near pixel to the next, the far one.
        positions = np.arange(steps + 1) * down + offset[side]
        pixel, remainder = np.divmod(positions, up)
        near = np.take(values, pixel.clip(0, size - 1), axis)
        far = np.take(values, (pixel + 1).clip(0, size - 1), axis)
        shape_along_axis = [1, 1, 1, 1]
        shape_along_axis[axis] = -1
        fraction = (remainder / up).reshape(shape_along_axis)
        if is_bilinear:
            values = near * (1 - fraction) + far * fraction
        else:
            values = np.where(fraction >= 0.5, far, near)
    return result(op, values)
