"""Making TOSA ops, and reading their constant operands. A new op is not in any block yet."""

from collections.abc import Sequence

from irlab.dialects.tosa.ops import shape_type
from irlab.ir import Attribute, DenseElements, Op, TensorType, Type, Value
from irlab.ir.attributes import OpaqueAttr
from irlab.ir.types import INDEX

IGNORE_NAN = OpaqueAttr("#tosa.nan_mode", "IGNORE")
INFERRED = -1  # in a shape operand: a size that is left for the compiler to work out


def constant(values: Attribute, type: Type) -> Value:
    return Op("tosa.const", [], [type], {"values": values}).result


def constant_shape(sizes: Sequence[int], name: str = "shape") -> Value:
    values = DenseElements.from_values(TensorType((len(sizes),), INDEX), sizes)
    shape = Op("tosa.const_shape", [], [shape_type(len(sizes))], {"values": values}).result
    shape.name = name
    return shape


def sizes_of(shape: Value) -> list[int] | None:
    """The numbers in a shape operand, if it is a constant."""
    constant = shape.constant
    if not isinstance(constant, DenseElements):
        return None
    return [int(size) for size in constant.values]


def revised(op: Op, *operands: Value, **properties: Attribute) -> Op:
    """The same op with other operands, and perhaps other properties."""
    new = Op(op.name, operands, [op.type], op.properties | properties)
    new.attributes = op.attributes
    return new


def axis_of(op: Op) -> int:
    return int(op.properties["axis"].value)


def ignores_nan(op: Op) -> bool:
    return op.properties.get("nan_mode") == IGNORE_NAN
