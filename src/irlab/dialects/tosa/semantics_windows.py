"""What convolution, pooling and resize compute. Images are N x height x width x channels."""

from collections.abc import Iterator, Sequence
from functools import reduce
from typing import Any

import numpy as np

from irlab.dialects.tosa.build import ignores_nan
from irlab.dialects.tosa.dtypes import dtype_of
from irlab.dialects.tosa.semantics import larger, means, result
from irlab.ir import Op
from irlab.ir.arrays import Array, is_real, range_of, require, widen


def _taps(op: Op, image: Array, kernel: Sequence[int], fill: Any) -> Iterator[tuple[int, int, Array]]:
    """For each place in the kernel: the pixel that it covers, for every window at once."""
    pad, stride = op.properties["pad"].values, op.properties["stride"].values
    dilation = op.properties["dilation"].values if "dilation" in op.properties else [1, 1]
    require(
        image.ndim == 4 and min(pad) >= 0 and min(*stride, *dilation, *kernel) >= 1,
        "the window's sizes must be in range",
    )
    batch, height, width, channels = image.shape
    padded = np.full((batch, height + pad[0] + pad[1], width + pad[2] + pad[3], channels), fill, image.dtype)
    padded[:, pad[0] : pad[0] + height, pad[2] : pad[2] + width] = image
    travel = [padded.shape[1 + side] - (kernel[side] - 1) * dilation[side] - 1 for side in range(2)]
    require(
        all(distance >= 0 and distance % step == 0 for distance, step in zip(travel, stride, strict=True)),
        "the window must cross in whole steps",
    )
    for y, x in np.ndindex(*kernel):
        top, left = y * dilation[0], x * dilation[1]
        yield y, x, padded[:, top : top + travel[0] + 1 : stride[0], left : left + travel[1] + 1 : stride[1]]


@means("conv2d depthwise_conv2d")
def convolution(op: Op, image: Array, weight: Array, bias: Array, image_zero: Array, weight_zero: Array) -> Array:
    is_depthwise = op.name == "tosa.depthwise_conv2d"
    require(image.ndim == weight.ndim == 4 and bias.ndim == 1, "the ranks must be 4, 4 and 1")
    require(image.dtype == np.int8 or not (image_zero.any() or weight_zero.any()), "only i8 has a zero point")
    require(
        is_real(image.dtype) == is_real(bias.dtype) == is_real(dtype_of(op.type.element_type)),
        "floats and integers do not mix",
    )
    weights = widen(weight) - widen(weight_zero).flat[0]
    weights = weights if is_depthwise else weights.transpose(1, 2, 3, 0)  # height, width, in, out
    require(weights.shape[2] == image.shape[3], "the weights must have the image's channels")
    total: Any = 0
    for y, x, pixels in _taps(op, widen(image) - widen(image_zero).flat[0], weights.shape[:2], 0):
        products = pixels[..., None] * weights[y, x]
        total = total + (products.reshape(*pixels.shape[:3], -1) if is_depthwise else products.sum(axis=3))
    require(len(bias) in (1, total.shape[3]), "there must be one bias, or one for each channel")
    return result(op, total + widen(bias))


@means("max_pool2d")
def max_pool(op: Op, image: Array) -> Array:
    nothing = (np.nan if ignores_nan(op) else -np.inf) if is_real(image.dtype) else range_of(image.dtype)[0]
    taps = _taps(op, widen(image), op.properties["kernel"].values, nothing)
    return result(op, reduce(lambda a, b: larger(op, a, b), (pixels for _, _, pixels in taps)))


@means("resize")
def resize(op: Op, image: Array, scale: Array, offset: Array, border: Array) -> Array:
    is_bilinear = op.properties["mode"].body == "BILINEAR"
    require(
        image.ndim == len(scale) == 4 and len(offset) == len(border) == 2 and scale.min() > 0,
        "the scale must be 4 positive numbers",
    )
    require(is_real(image.dtype) or not is_bilinear, "bilinear integers widen, which no fold is concerned with")
    values = widen(image)
    for side in range(2):
        size, (up, down) = image.shape[1 + side], scale[2 * side : 2 * side + 2]
        steps, rest = divmod((size - 1) * up - offset[side] + border[side], down)
        require(
            steps >= 0 and not rest and -up <= offset[side] < 16 * up and -16 * up <= border[side] < up,
            "the samples must span the image",
        )
        whole, part = np.divmod(np.arange(steps + 1) * down + offset[side], up)
        near, far = (np.take(values, (whole + step).clip(0, size - 1), 1 + side) for step in (0, 1))
        fraction = (part / up).reshape(-1, *[1] * (2 - side))
        values = near * (1 - fraction) + far * fraction if is_bilinear else np.where(fraction >= 0.5, far, near)
    return result(op, values)
