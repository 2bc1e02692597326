"""The signatures of TOSA's ops. Nearly all share one syntax."""

import re
from collections.abc import Callable
from typing import Any

from irlab.ir import (
    DenseElements,
    DenseResource,
    FloatAttr,
    FloatType,
    IndexType,
    IntegerAttr,
    IntegerType,
    TensorType,
    Type,
)
from irlab.ir.attributes import OpaqueAttr, TypeAttr
from irlab.ir.constraints import ATTRIBUTES, TYPES, AttributeKind, TypeConstraint, integers, keywords
from irlab.ir.definitions import alias, define
from irlab.ir.types import I1, I8, I32, I64, OpaqueType

SYNTAX = "%operands attrs : function_type()"
REDUCTIONS = tuple(f"tosa.reduce_{name}" for name in ("all", "any", "max", "min", "product", "sum"))


def shape_type(rank: int) -> Type:
    return OpaqueType("!tosa.shape", str(rank))


def shape_rank(type: Type) -> int | None:
    """The 2 of `!tosa.shape<2>`; None for any other type."""
    digits = (
        isinstance(type, OpaqueType)
        and type.name == "!tosa.shape"
        and re.fullmatch(r"\s*([0-9]{1,9})\s*", type.body or "")
    )
    return int(digits[1]) if digits else None


def is_quantized(element: Type) -> bool:
    return isinstance(element, OpaqueType) and element.name.startswith("!quant.")


def storage_type(element: Type) -> Type:
    """What a quantized type is stored as; any other type is its own."""
    stored = (
        isinstance(element, OpaqueType)
        and is_quantized(element)
        and re.match(r"\s*([iu])([0-9]{1,2})", element.body or "")
    )
    return IntegerType(int(stored[2]), "u" * (stored[1] == "u")) if stored else element


def _is_plain_number(element: Type) -> bool:
    return isinstance(element, FloatType) or (isinstance(element, IntegerType) and element.signedness != "s")


def _is_number(element: Type) -> bool:
    return _is_plain_number(element) or is_quantized(element) or element == OpaqueType("!tosa.mxint8")


def _tensor(
    summary: str, element: Callable[[Type], bool] = _is_number, dims: Callable[[tuple[int, ...]], bool] = lambda _: True
) -> TypeConstraint:
    """An unranked tensor always conforms, and a size of 0 never does."""

    def accepts(type: Type) -> bool:
        return (
            isinstance(type, TensorType)
            and element(type.element_type)
            and (type.dims is None or (0 not in type.dims and dims(type.dims)))
        )

    return TypeConstraint(summary, accepts)


def _of_rank(rank: int) -> TypeConstraint:
    return _tensor(f"{rank}-d tosa-conformant tensor", dims=lambda dims: len(dims) == rank)


def _scalar(unranked: str, ranked: str, element: Callable[[Type], bool]) -> TypeConstraint:
    summary = (
        f"tosa-conformant unranked tensor of {unranked} values or tosa-conformant scalar tensor of {ranked} values"
    )
    return _tensor(summary, element, lambda dims: dims == (1,))


def _shape(summary: str, accepts: Callable[[int], bool]) -> TypeConstraint:
    return TypeConstraint(summary, lambda type: (rank := shape_rank(type)) is not None and accepts(rank))


def _enum(name: str, summary: str, words: str) -> AttributeKind:
    return keywords(summary, words, lambda _, word: OpaqueAttr(f"#tosa.{name}", word))


def _is_elements(attribute: Any) -> bool:
    return isinstance(attribute, DenseElements | DenseResource) or getattr(attribute, "name", "") in ("dense", "sparse")


_PLAIN = "unsigned integer or signless integer or floating-point"
TYPES.update(
    numbers=_tensor("tosa-conformant tensor of number values"),
    reals=_tensor("tosa-conformant tensor of floating-point values", lambda e: isinstance(e, FloatType)),
    truths=_tensor("tosa-conformant tensor of 1-bit signless integer values", lambda e: e == I1),
    wide_ints=_tensor(
        "tosa-conformant tensor of 32-bit signless integer or 64-bit signless integer values", lambda e: e in (I32, I64)
    ),
    array=_tensor("tosa-conformant tensor of at least rank 1", dims=bool),
    scalar=_scalar(_PLAIN, "number", _is_number),
    zero_point=_scalar(_PLAIN, _PLAIN, _is_plain_number),
    shift=_scalar("8-bit signless integer", "8-bit signless integer", lambda e: e == I8),
    shape=_shape("Shape with static rank and Index element type", lambda _: True),
    shape2=_shape("Tosa shape type of rank 2", lambda rank: rank == 2),
    shape4=_shape("Tosa shape type of rank 4", lambda rank: rank == 4),
    **{f"rank{rank}": _of_rank(rank) for rank in range(1, 6)},
)
ATTRIBUTES.update(
    nan_mode=_enum("nan_mode", "Supported NaN propagation strategies", "PROPAGATE IGNORE"),
    resize_mode=_enum("resize_mode", "Supported resize/upsampling strategies", "NEAREST_NEIGHBOR BILINEAR"),
    rounding_mode=_enum("rounding_mode", "Supported rounding modes", "SINGLE_ROUND INEXACT_ROUND DOUBLE_ROUND"),
    block_size=_enum("block_size", "Block size for the block_scaled formats", "BLOCK_SIZE_32"),
    elements=AttributeKind("constant vector/tensor attribute", _is_elements),
    indices=AttributeKind(
        "index elements attribute", lambda a: isinstance(a, DenseElements) and isinstance(a.element_type, IndexType)
    ),
    number=AttributeKind(
        "arbitrary integer attribute or arbitrary float attribute", lambda a: isinstance(a, IntegerAttr | FloatAttr)
    ),
    accumulator=AttributeKind(
        "type attribute of 32-bit signless integer or 48-bit signless integer or 16-bit float or 32-bit float",
        lambda a: isinstance(a, TypeAttr) and str(a) in ("i32", "i48", "f16", "f32"),
    ),
    **{f"i64x{length}": integers(I64, length) for length in (2, 3, 4, 6)},
)


def tosa(names: str, signature: str, traits: str = "", **details: Any) -> None:
    define(f"tosa.{names}", signature, SYNTAX, f"pure self_contained {traits}", **details)


NAN_MODE = "$nan_mode?: nan_mode"

tosa("const", "$values: elements -> output: numbers", "prints_generic", constant="values")
tosa("const_shape", "$values: indices -> output: shape", constant="values")

tosa(
    "abs bitwise_not ceil clz erf exp floor log reciprocal rsqrt sigmoid tanh cast identity",
    "input: numbers -> output: numbers",
)
tosa("sin cos", "input: reals -> output: reals")
tosa("logical_not", "input: truths -> output: truths")
tosa("clamp", f"input: numbers, $min_val: number, $max_val: number, {NAN_MODE} -> output: numbers")
tosa("negate", "input: numbers, input_zp: zero_point, output_zp: zero_point -> output: numbers")
tosa("add bitwise_and bitwise_or bitwise_xor", "a: numbers, b: numbers -> output: numbers", "commutative")
tosa("maximum minimum", f"a: numbers, b: numbers, {NAN_MODE} -> output: numbers", "commutative")
tosa("logical_and logical_or logical_xor", "a: truths, b: truths -> output: truths", "commutative")
tosa("sub pow logical_left_shift logical_right_shift", "a: numbers, b: numbers -> output: numbers")
tosa("arithmetic_right_shift", "a: numbers, b: numbers, $round: bool -> output: numbers")
tosa("mul", "a: numbers, b: numbers, shift: shift -> output: numbers")
tosa("intdiv", "a: wide_ints, b: wide_ints -> output: wide_ints")
tosa("equal", "a: numbers, b: numbers -> output: truths", "commutative")
tosa("greater greater_equal", "a: numbers, b: numbers -> output: truths")
tosa("select", "condition: truths, a: numbers, b: numbers -> output: numbers")
tosa("table", "input: numbers, table: rank1 -> output: numbers")
alias("tosa.int_div", "tosa.intdiv")
alias("tosa.div", "tosa.intdiv")

tosa("reduce_all reduce_any reduce_product reduce_sum reverse", "input: array, $axis: i32 -> output: array")
tosa("reduce_max reduce_min", f"input: array, $axis: i32, {NAN_MODE} -> output: array")
tosa("argmax", f"input: array, $axis: i32, {NAN_MODE} -> output: numbers")

tosa("concat", "inputs*: array, $axis: i32 -> output: array")
tosa("pad", "input: array, padding: shape, pad_const: scalar -> output: array")
tosa("reshape", "input: numbers, shape: shape -> output: numbers")
tosa("slice", "input: array, start: shape, size: shape -> output: array")
tosa("tile", "input: array, multiples: shape -> output: array")
tosa("transpose", "input: array, $perms: i32s -> output: array")
tosa("gather", "values: rank3, indices: rank2 -> output: rank3")
tosa("scatter", "values: rank3, indices: rank2, input: rank3 -> output: rank3")
tosa("resize", "input: rank4, scale: shape4, offset: shape2, border: shape2, $mode: resize_mode -> output: rank4")

CONVOLUTION = (
    "input: {0}, weight: {0}, bias: rank1, input_zp: zero_point, weight_zp: zero_point, {1}, $acc_type: "
    "accumulator, $local_bound?: bool -> output: {0}"
)
WINDOW = "$kernel: i64x2, $stride: i64x2, $pad: i64x4"
tosa("conv2d depthwise_conv2d", CONVOLUTION.format("rank4", "$pad: i64x4, $stride: i64x2, $dilation: i64x2"))
tosa("conv3d", CONVOLUTION.format("rank5", "$pad: i64x6, $stride: i64x3, $dilation: i64x3"))
tosa("transpose_conv2d", CONVOLUTION.format("rank4", "$out_pad: i64x4, $stride: i64x2"))
tosa("max_pool2d", f"input: rank4, {WINDOW}, {NAN_MODE} -> output: rank4")
tosa(
    "avg_pool2d",
    f"input: rank4, input_zp: zero_point, output_zp: zero_point, {WINDOW}, $acc_type: accumulator -> output: rank4",
)
tosa("matmul", "a: rank3, b: rank3, a_zp: zero_point, b_zp: zero_point -> output: rank3")
tosa(
    "fft2d",
    "real: rank3, imaginary: rank3, $inverse: bool, $local_bound?: bool -> output_real: rank3, output_imaginary: rank3",
)
tosa("rfft2d", "real: rank3, $local_bound?: bool -> output_real: rank3, output_imaginary: rank3")

tosa(
    "rescale",
    "input: numbers, multiplier: rank1, shift: rank1, input_zp: zero_point, output_zp: zero_point, $scale32: bool, "
    "$rounding_mode: rounding_mode, $per_channel: bool, $input_unsigned: bool, $output_unsigned: "
    "bool -> output: numbers",
)
tosa("apply_scale", "value: ints, multiplier: ints, shift: ints, $rounding_mode: rounding_mode -> output: ints")
tosa("cast_from_block_scaled", "data: array, scale: array, $block_size: block_size -> output: array")
tosa("cast_to_block_scaled", "input: array, $block_size: block_size -> data: array, scale: array")
tosa(
    "matmul_t_block_scaled",
    "a: rank3, a_scale: rank3, b: rank3, b_scale: rank3, $block_size: block_size -> output: rank3",
)
define(
    "tosa.custom",
    "$operator_name: string, $domain_name: string, $implementation_attrs: string, inputs*: "
    "numbers -> outputs*: numbers",
    SYNTAX,
)

tosa(
    "add_shape sub_shape mul_shape div_ceil_shape div_floor_shape mod_shape max_shape min_shape",
    "a: shape, b: shape -> output: shape",
)
tosa("exp2_shape log2_ceil_shape log2_floor_shape", "input: shape -> output: shape")
tosa("concat_shape", "inputs*: shape -> output: shape")
tosa("slice_shape", "input: shape, start: scalar, size: scalar -> output: shape")
tosa("dim", "input: array, $axis: i32 -> output: shape")

# Gone from LLVM 22, and printed as they came.
tosa("fully_connected", "input: rank2, weight: rank2, bias: rank1 -> output: rank2")
