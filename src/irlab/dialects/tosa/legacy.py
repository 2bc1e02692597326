"""Reading TOSA as LLVM 19 to 21 wrote it. Each op is rewritten into today's form as soon as it is parsed.

The exception is a pad whose padding is a tensor that cannot be read, as in LLVM pull request 114921.
Today's form cannot say that, so it stays as it is.
"""

import re
from collections.abc import Callable
from dataclasses import replace

from irlab.dialects.tosa.build import constant, constant_shape
from irlab.dialects.tosa.ops import SYNTAX, storage_type
from irlab.ir import (
    Attribute,
    DenseArrayAttr,
    DenseElements,
    FloatAttr,
    FloatType,
    IntegerAttr,
    Op,
    TensorType,
    Type,
    Value,
)
from irlab.ir.attributes import OpaqueAttr, StringAttr, TypeAttr
from irlab.ir.constraints import element_of
from irlab.ir.definitions import DEFINITIONS, OpDefinition
from irlab.ir.ops import insert_with_inputs
from irlab.ir.types import F32, I1, I8, I32, IntegerType, Number, ScalarType, WholeNumberType

OLD_PAD = OpDefinition(
    "tosa.pad", "input: array, padding: wide_ints, pad_const?: numbers -> output: array", SYNTAX, frozenset(["pure"])
)
OLD_CONST = replace(DEFINITIONS["tosa.const"], signature="$value: elements -> output: numbers", constant="value")
LONGEST_SHAPE = 1000

Upgrade = Callable[[Op], None]


def upgrades(names: str) -> Callable[[Upgrade], Upgrade]:
    def register(upgrade: Upgrade) -> Upgrade:
        for name in names.split():
            definition = DEFINITIONS[f"tosa.{name}"]

            def both(op: Op, earlier: Upgrade | None = definition.upgrade) -> None:
                if op.results and isinstance(op.type, TensorType):  # anything else is for the verifier to refuse
                    upgrade(op)
                    if earlier:
                        earlier(op)

            DEFINITIONS[definition.name] = replace(definition, upgrade=both)
        return upgrade

    return register


def _take(op: Op, name: str) -> Attribute | None:
    return op.properties.pop(name, None) or op.attributes.pop(name, None)


def _peek(op: Op, name: str) -> Attribute | None:
    return op.properties.get(name) or op.attributes.get(name)


def _set_operands(op: Op, *operands: Value) -> None:
    old = op.operands
    for operand in operands:
        insert_with_inputs(operand, op)
    op.set_operands(operands)
    for operand in old:
        if not operand.users and (unused := operand.made_by("tosa.const")) and unused.block:
            unused.erase()


def _vector(values: list[Number], element: Type, name: str) -> Value:
    element = storage_type(element)
    type = TensorType((len(values),), element if isinstance(element, ScalarType) else F32)
    vector = constant(DenseElements.from_values(type, values), type)
    vector.name = name
    return vector


def _small_integers(operand: Value) -> list[int] | None:
    """The elements of a constant operand, which may itself still be in the old form."""
    source = operand.op
    values = (
        source and source.name.endswith((".const", ".constant")) and (_peek(source, "value") or _peek(source, "values"))
    )
    if (
        isinstance(values, DenseElements)
        and isinstance(values.element_type, WholeNumberType)
        and values.type.num_elements <= LONGEST_SHAPE
    ):
        return [int(value) for value in values.values]
    return None


def _zero_point(op: Op, field: str, of: Value) -> Value:
    """From `quantization_info = #tosa.conv_quant<input_zp = -128, ...>`; 0 if there is none."""
    info = _peek(op, "quantization_info")
    found = isinstance(info, OpaqueAttr) and re.search(rf"\b{field}\s*=\s*(-?[0-9]{{1,19}})", info.body or "")
    return _vector([int(found[1]) if found else 0], element_of(of.type), field)


@upgrades("const")
def value_became_values(op: Op) -> None:
    if _peek(op, "value") and not _peek(op, "values"):
        is_old_padding = op.result.users and all(user.definition is OLD_PAD for user in op.result.users)
        op.properties["value" if is_old_padding else "values"] = _take(op, "value")
        if is_old_padding:
            op.definition = OLD_CONST


@upgrades("mul")
def shift_became_an_operand(op: Op) -> None:
    if len(op.operands) == 2 and isinstance(shift := _peek(op, "shift"), IntegerAttr):
        _take(op, "shift")
        _set_operands(op, *op.operands, _vector([shift.value], I8, "shift"))


@upgrades("reshape slice tile resize")
def arrays_became_shape_operands(op: Op) -> None:
    names = {"reshape": "new_shape", "slice": "start size", "tile": "multiples", "resize": "scale offset border"}
    arrays = {name: _peek(op, name) for name in names[op.name.removeprefix("tosa.")].split()}
    if len(op.operands) == 1 and all(
        isinstance(a, DenseArrayAttr) and isinstance(a.element_type, WholeNumberType) for a in arrays.values()
    ):
        _set_operands(op, op.operands[0], *(constant_shape(_take(op, name).values, name) for name in arrays))  # type: ignore[union-attr]


@upgrades("transpose")
def perms_became_an_attribute(op: Op) -> None:
    if len(op.operands) == 2 and (perms := _small_integers(op.operands[1])) is not None:
        op.properties["perms"] = DenseArrayAttr.of(perms, I32)
        _set_operands(op, op.operands[0])


@upgrades("pad")
def padding_became_a_shape(op: Op) -> None:
    if len(op.operands) not in (2, 3) or not isinstance(op.operands[1].type, TensorType):
        return
    input, padding, *given = op.operands
    sizes = _small_integers(padding)
    if sizes is None:
        op.definition = OLD_PAD
        return
    fill = given[0] if given else _zero_point(op, "input_zp", input)
    if isinstance(fill.type, TensorType) and fill.type.dims == ():  # it was 0-D, and is now 1-D
        fill = Op("tosa.reshape", [fill, constant_shape([1])], [fill.type.with_shape([1])]).result
    _take(op, "quantization_info")
    _set_operands(op, input, constant_shape(sizes, padding.name), fill)


@upgrades("negate avg_pool2d matmul conv2d conv3d depthwise_conv2d transpose_conv2d")
def zero_points_became_operands(op: Op) -> None:
    assert op.definition
    names = [name for name in op.definition.operands if name.endswith("_zp")]
    if len(op.operands) != len(op.definition.operands) - len(names):
        return
    first, second = [*op.operands, op.result][:2]
    _set_operands(op, *op.operands, _zero_point(op, names[0], first), _zero_point(op, names[1], second))
    _take(op, "quantization_info")
    _take(op, "out_shape")
    if "acc_type" in op.definition.properties:
        element = storage_type(element_of(first.type))
        wider = F32 if isinstance(element, FloatType) else IntegerType(48) if element == IntegerType(16) else I32
        op.properties.setdefault("acc_type", TypeAttr(wider))


@upgrades("clamp")
def bounds_took_the_element_type(op: Op) -> None:
    element = storage_type(op.type.element_type)
    for side in "min", "max":
        whole, real = _peek(op, f"{side}_int"), _peek(op, f"{side}_fp")
        if isinstance(element, FloatType) and isinstance(real, FloatAttr):
            op.properties[f"{side}_val"] = FloatAttr(element.encode(real.value), element)
        elif isinstance(element, WholeNumberType) and isinstance(whole, IntegerAttr):
            lowest, highest = element.bounds
            op.properties[f"{side}_val"] = IntegerAttr.of(min(max(whole.value, lowest), highest), element)
        else:
            continue
        _take(op, f"{side}_int")
        _take(op, f"{side}_fp")


@upgrades("rescale apply_scale")
def scales_became_operands(op: Op) -> None:
    if isinstance(twice := _peek(op, "double_round"), IntegerAttr):
        _take(op, "double_round")
        op.properties["rounding_mode"] = OpaqueAttr(
            "#tosa.rounding_mode", "DOUBLE_ROUND" if twice.value else "SINGLE_ROUND"
        )
    multiplier, shift, input_zp, output_zp = (
        _peek(op, name) for name in ("multiplier", "shift", "input_zp", "output_zp")
    )
    are_arrays = isinstance(multiplier, DenseArrayAttr) and isinstance(shift, DenseArrayAttr)
    if len(op.operands) != 1 or not (
        are_arrays and isinstance(input_zp, IntegerAttr) and isinstance(output_zp, IntegerAttr)
    ):
        return
    wide = I32 if _peek(op, "scale32") == IntegerAttr(1, I1) else IntegerType(16)
    (input,), vectors = op.operands, []
    for name, element in (
        ("multiplier", wide),
        ("shift", I8),
        ("input_zp", element_of(input.type)),
        ("output_zp", op.type.element_type),
    ):
        old = _take(op, name)
        vectors.append(
            _vector(list(old.values) if isinstance(old, DenseArrayAttr) else [getattr(old, "value", 0)], element, name)
        )
    _set_operands(op, input, *vectors)
    for name, value in ("input_unsigned", input), ("output_unsigned", op.result):
        is_unsigned = getattr(storage_type(element_of(value.type)), "is_unsigned", False)
        op.properties.setdefault(name, IntegerAttr(is_unsigned, I1))


@upgrades("argmax clamp max_pool2d maximum minimum reduce_max reduce_min rescale resize")
def strings_became_enums(op: Op) -> None:
    for key, enum in ("nan_mode", "nan_mode"), ("mode", "resize_mode"), ("rounding_mode", "rounding_mode"):
        if isinstance(word := op.properties.get(key), StringAttr):
            op.properties[key] = OpaqueAttr(f"#tosa.{enum}", word.value)
