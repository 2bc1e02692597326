"""The element types and the awkward values that the hunter's TOSA programs are made from."""

import functools
import math
from collections.abc import Sequence
from dataclasses import dataclass

from irlab.dialects.tosa.ops import storage_type
from irlab.ir import DenseElements, FloatType, TensorType, Type, Value
from irlab.ir.arrays import Array
from irlab.ir.constraints import TYPES
from irlab.ir.syntax.parser import parse_type
from irlab.ir.types import IntegerType

# In both lists, the hunter takes the earlier entries for the simpler.
_ELEMENT_NAMES = (
    "i32",
    "f32",
    "i8",
    "i1",
    "ui8",
    "f16",
    "i16",
    "i64",
    "ui32",
    "ui64",
    "bf16",
    "f64",
    "!quant.uniform<i8:f32, 5.000000e-01>",
)
RANKS = (1, 2, 3, 0, 4)

ELEMENTS: list[Type] = [parse_type(name) for name in _ELEMENT_NAMES]
MOST_AWKWARD_VALUES = 11  # that any element type has


@dataclass
class Sample:
    """A value, and what it holds when the function runs on the sample inputs."""

    value: Value
    data: Array

    @property
    def element(self) -> Type:
        element: Type = self.value.type.element_type
        return element


@functools.cache
def awkward_bits(element: Type) -> tuple[int, ...]:
    """The bits of the values that a fold is most likely to get wrong, from zero to the lowest."""
    if isinstance(element, FloatType):
        largest = element.decode(element.format.largest)
        floats = (0.0, 1.0, -0.0, -math.inf, math.inf, math.nan, -3.0, 2.5, largest, 0.1, -largest)
        return tuple(element.encode(number) for number in floats)
    assert isinstance(element, IntegerType)
    lowest, highest = element.bounds
    integers = (0, 1, 2, -1, -2, 3, highest, 100, -7, lowest)
    bits = [element.encode(number) for number in integers]
    return tuple(dict.fromkeys(bits))  # in a narrow type, some of them are equal


def awkward_constant(element: Type, shape: Sequence[int], first: int, step: int) -> DenseElements:
    """A constant of every `step`-th awkward value, from the `first`. A step of 0 gives a splat."""
    stored = storage_type(element)
    pool = awkward_bits(stored)
    count = math.prod(shape) if step else 1
    bits = [pool[(first + step * i) % len(pool)] for i in range(count)]
    return DenseElements.from_bits(TensorType(tuple(shape), stored), bits)


@functools.cache
def allowed_elements(constraint: str) -> list[Type]:
    """The element types that a constraint in an op's signature takes."""
    accepts = TYPES[constraint].accepts
    return [element for element in ELEMENTS if accepts(TensorType(None, element))]


@functools.cache
def allowed_ranks(constraint: str) -> list[int]:
    """The ranks that a constraint in an op's signature takes."""
    accepts = TYPES[constraint].accepts
    element = allowed_elements(constraint)[0]
    return [rank for rank in RANKS if accepts(TensorType((1,) * rank, element))]
