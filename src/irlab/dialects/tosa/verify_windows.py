"""What the TOSA ops that slide a window over an image must satisfy. Images are N x height x width x channels."""

from irlab.dialects.tosa.build import sizes_of
from irlab.dialects.tosa.ops import storage_type
from irlab.dialects.tosa.verify_elementwise import same_element_types, zero_points
from irlab.ir import DYNAMIC, FloatType, Op
from irlab.ir.shaped import compatible_sizes
from irlab.ir.types import commas
from irlab.rules import Rule, divide_toward_zero, verifier
from irlab.rules.rule import check

CONVOLUTIONS = ("tosa.conv2d", "tosa.depthwise_conv2d")
SIDES = ("height", "width")
ACCUMULATORS = {
    "i8": ["i32"],
    "ui8": ["i32"],
    "i16": ["i48"],
    "ui16": ["i48"],
    "f8E5M2": ["f16"],
    "f8E4M3FN": ["f16"],
    "f16": ["f16", "f32"],
    "bf16": ["f32"],
    "f32": ["f32"],
}


def _at_least(op: Op, **least: int) -> Rule:
    for name, bound in least.items():
        values = op.properties[name].values
        yield check(
            op,
            "sizes-in-range",
            min(values) >= bound,
            f"expect all {name.replace('pad', 'padding')} values to be >= {bound}, got {commas(values)}",
        )


def _steps_fit(op: Op, side: int, distance: int, step: int) -> Rule:
    """The window moves `distance` in whole steps, and the result has one element for each place."""
    name, got = SIDES[side], op.type.shape[1 + side]
    steps = divide_toward_zero(distance, step)
    yield check(
        op,
        "whole-steps",
        steps * step == distance,
        f"expected the {name} covered, {distance}, to be wholly divisible by the step, {step}",
    )
    yield check(
        op,
        "result-shape",
        compatible_sizes(steps + 1, got),
        f"calculated output {name} did not match expected: calculated={steps + 1}, expected={got}",
    )


def _windows_fit(op: Op, extents: list[int]) -> Rule:
    pad, stride = op.properties["pad"].values, op.properties["stride"].values
    for side, (size, extent) in enumerate(zip(op["input"].type.shape[1:3], extents, strict=True)):
        if DYNAMIC not in (size, extent):
            yield from _steps_fit(op, side, size + pad[2 * side] + pad[2 * side + 1] - extent, stride[side])


def kernel_size(op: Op) -> list[int]:
    """The height and width of a convolution's weights."""
    weight: list[int] = op["weight"].type.shape
    return weight[1:3] if op.name == "tosa.conv2d" else weight[:2]


@verifier(*CONVOLUTIONS)
def verify_convolution_elements(op: Op) -> Rule:
    """Input and weights are both floats or both integers, and are summed in a type that suits them."""
    input, weight, bias, output = (
        storage_type(op[name].type.element_type) for name in ("input", "weight", "bias", "output")
    )
    if all(isinstance(op[name].type.element_type, FloatType) for name in ("bias", "output")):
        yield check(
            op,
            "same-element-type",
            bias == output,
            f"expect both bias and result to have same element type, got '{bias}' and '{output}'",
        )
    if {str(input), str(weight)} & {"f8E5M2", "f8E4M3FN"}:
        yield check(
            op,
            "same-element-type",
            input == weight,
            f"expect both input and weight to have same element type, got '{input}' and '{weight}'",
        )
    same_kind = isinstance(input, FloatType) == isinstance(weight, FloatType)
    yield check(
        op,
        "same-element-type",
        same_kind,
        f"expect both input and weight to be float or not together, got '{input}' and '{weight}'",
    )
    allowed = ACCUMULATORS.get(str(input), [str(op.properties["acc_type"])])
    yield check(
        op,
        "same-element-type",
        str(op.properties["acc_type"]) in allowed,
        f"accumulator type for {input} tensor is not {'/'.join(allowed)}",
    )
    yield from zero_points(
        op, ("input", op["input"].type, op["input_zp"]), ("weight", op["weight"].type, op["weight_zp"])
    )


@verifier(*CONVOLUTIONS)
def verify_convolution_shapes(op: Op) -> Rule:
    """The result has one element for each place of the dilated kernel."""
    yield from _at_least(op, pad=0, stride=1, dilation=1)
    if not op.type.has_rank:
        return
    if op["input"].type.has_rank and op["weight"].type.has_rank:
        spans = zip(kernel_size(op), op.properties["dilation"].values, strict=True)
        yield from _windows_fit(
            op, [size if size == DYNAMIC else (size - 1) * dilation + 1 for size, dilation in spans]
        )
    if op["bias"].type.has_rank:
        (biases,), channels = op["bias"].type.shape, op.type.shape[-1]
        message = f"bias channels expected to be equal to output channels ({channels}) or 1, got {biases}"
        yield check(op, "result-shape", biases == 1 or compatible_sizes(biases, channels), message)


@verifier("tosa.max_pool2d")
def verify_max_pool(op: Op) -> Rule:
    """Every window touches the image, and the result has one element for each."""
    yield same_element_types(op, op["input"].type, op.type)
    yield from _at_least(op, kernel=1, stride=1, pad=0)
    kernel, pad = op.properties["kernel"].values, op.properties["pad"].values
    for side, name in enumerate(SIDES):
        message = f"expected the padding to be less than the {name} of the kernel, {kernel[side]}"
        yield check(op, "sizes-in-range", max(pad[2 * side : 2 * side + 2]) < kernel[side], message)
    if op["input"].type.has_rank and op.type.has_rank:
        yield from _windows_fit(op, kernel)


@verifier("tosa.resize")
def verify_resize(op: Op) -> Rule:
    """The result's size follows from the scale, offset and border."""
    scale, offset, border = (sizes_of(operand) for operand in op.operands[1:])
    if scale is None or offset is None or border is None:
        return
    yield check(op, "sizes-in-range", min(scale) > 0, f"expect all scale values to be > 0, got {commas(scale)}")
    if op["input"].type.has_rank and op.type.has_rank:
        for side, size in enumerate(op["input"].type.shape[1:3]):
            if size not in (1, DYNAMIC):
                yield from _steps_fit(
                    op, side, (size - 1) * scale[2 * side] - offset[side] + border[side], scale[2 * side + 1]
                )
