"""MLIR's types, attributes and ops as Python objects. The text form is in `irlab.ir.syntax`."""

from irlab.ir.attributes import DenseArrayAttr, FloatAttr, IntegerAttr
from irlab.ir.dense import DenseElements, DenseResource
from irlab.ir.module import Module
from irlab.ir.ops import Block, Op, Region, Value
from irlab.ir.shaped import (
    DYNAMIC,
    MemRefType,
    ShapedType,
    TensorType,
    VectorType,
    broadcast_shapes,
    compatible_shapes,
)
from irlab.ir.source import Diagnostic, IRError
from irlab.ir.types import Attribute, FloatType, IndexType, IntegerType, Type

__all__ = [
    "DYNAMIC",
    "Attribute",
    "Block",
    "DenseArrayAttr",
    "DenseElements",
    "DenseResource",
    "Diagnostic",
    "FloatAttr",
    "FloatType",
    "IRError",
    "IndexType",
    "IntegerAttr",
    "IntegerType",
    "MemRefType",
    "Module",
    "Op",
    "Region",
    "ShapedType",
    "TensorType",
    "Type",
    "Value",
    "VectorType",
    "broadcast_shapes",
    "compatible_shapes",
]
