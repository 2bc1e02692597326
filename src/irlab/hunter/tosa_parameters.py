"""The parameters of an op in the hunter's TOSA programs: its shape operands and its attributes.

Each is made to suit `lead`, the operand that decides the op's element type and shape. `path` says
which part of the program is being made, and the names of that part's choices start with it.
"""

import math
from itertools import permutations

import numpy as np

from irlab.dialects.tosa.build import INFERRED, constant_shape
from irlab.dialects.tosa.ops import storage_type
from irlab.hunter.choices import Choices
from irlab.hunter.tosa_values import MOST_AWKWARD_VALUES, Sample, awkward_bits
from irlab.ir import DenseArrayAttr, FloatAttr, FloatType, IntegerAttr, Op
from irlab.ir.attributes import OpaqueAttr, TypeAttr
from irlab.ir.constraints import ATTRIBUTES
from irlab.ir.definitions import Entry
from irlab.ir.types import F32, I32, Attribute, IntegerType

NUMBERS = (0, 1, 2, INFERRED, 3, 1)  # 1 is there twice, since it is most often valid
POOL_PADDINGS = ([0, 0, 0, 0], [0, 1, 0, 1], [1, 1, 1, 1])


def _varied(choices: Choices, path: str, usual: list[int], changes: float) -> list[int]:
    """The usual numbers, of which about `changes` are drawn anew."""
    numbers = []
    for position, number in enumerate(usual):
        chance = min(0.8, 1.3 * changes / len(usual))
        numbers.append(choices.pick(f"{path}{position}", (number, *NUMBERS), chance))
    return numbers


# Shape operands


def shape_operand(choices: Choices, path: str, name: str, lead: Sample) -> Sample:
    """A `!tosa.shape` operand: numbers that would change little, with some of them replaced."""
    usual = _usual_shape(choices, path, name, lead)
    changes = 0.1 if name in ("shape", "offset", "border") else 0.9
    numbers = _varied(choices, path, usual, changes)
    if choices.flip(f"{path}too long", 0.01):
        shape = constant_shape([*numbers, 1])
    else:
        shape = constant_shape(numbers)
    if choices.flip(f"{path}computed", 0.02):
        zeros = constant_shape([0] * len(numbers))
        shape = Op("tosa.add_shape", [shape, zeros], [shape.type]).result
    return Sample(shape, np.array(numbers, np.int64))


def _usual_shape(choices: Choices, path: str, name: str, lead: Sample) -> list[int]:
    sizes = list(lead.data.shape)
    rank = lead.data.ndim
    if name == "shape":
        forms = (sizes, [lead.data.size], sizes[::-1], [*sizes, 1], [INFERRED, *sizes[1:]])
        return choices.pick(f"{path}form", forms)
    if name in ("offset", "border"):
        distance = choices.pick("moved by", (0, -1), 0.5)
        return [distance, distance]
    if name == "padding":
        padding = [0] * (2 * rank)
        # An image is mostly padded in height and width.
        if rank == 4 and choices.flip(f"{path}border", 0.4):
            side = choices.pick(f"{path}side", range(2, 6))
            padding[side] = 1
        return padding
    neutral = {"start": [0] * rank, "size": sizes, "multiples": [1] * rank, "scale": [1, 1, 1, 1]}
    return neutral[name]


# Attributes


def attribute_for(choices: Choices, path: str, entry: Entry, lead: Sample) -> Attribute | None:
    """A value for one attribute in an op's signature, or None to leave it out."""
    kind = entry.constraint
    is_optional = bool(entry.count)
    if is_optional and not choices.flip(f"{path} given", 0.4):
        return None
    keywords = ATTRIBUTES[kind].keywords
    if keywords:
        if is_optional:
            keywords = keywords[::-1]  # the first is the default, which tests nothing new
        return OpaqueAttr(f"#tosa.{kind}", choices.pick(path, keywords))
    if kind == "i32":
        return _axis(choices, path, lead.data.ndim)
    if kind == "i32s":
        return _permutation(choices, path, lead)
    if kind.startswith("i64x"):
        return _window(choices, path, entry.name)
    if kind == "number":
        return _clamp_bound(choices, path, entry.name, lead)
    if kind == "accumulator":
        is_float = isinstance(storage_type(lead.element), FloatType)
        types = (F32, I32) if is_float else (I32, F32)
        return TypeAttr(choices.pick(path, types, 0.05))
    return None


def _axis(choices: Choices, path: str, rank: int) -> IntegerAttr:
    if choices.flip(f"{path} outside", 0.02):
        axis = choices.pick(path, (rank, -1))
    else:
        axis = choices.pick(path, range(max(rank, 1)))
    return IntegerAttr.of(axis, I32)


def _permutation(choices: Choices, path: str, lead: Sample) -> DenseArrayAttr:
    length = min(lead.data.ndim, 5)
    chance_too_long = 0.02 if lead.value.type.has_rank else 0.5
    if choices.flip(f"{path} too long", chance_too_long):
        length += 1
    order = choices.pick(path, list(permutations(range(length))))
    return DenseArrayAttr.of(_varied(choices, f"{path}.", list(order), 0.03), I32)


def _window(choices: Choices, path: str, name: str) -> DenseArrayAttr:
    """The padding, kernel, stride or dilation of a pool or a convolution."""
    if name == "pad":
        usual = choices.pick(path, POOL_PADDINGS, 0.3)
    else:
        size = choices.pick(path, (1, 2), 0.9 if name == "kernel" else 0.2)
        usual = [size, size]
    return DenseArrayAttr.of(_varied(choices, f"{path}.", usual, 0.2))


def _clamp_bound(choices: Choices, path: str, name: str, lead: Sample) -> Attribute:
    """A clamp's `min_val` or `max_val`. The simplest is the one that clamps nothing."""
    element = storage_type(lead.element)
    assert isinstance(element, FloatType | IntegerType)
    lowest, highest = (-math.inf, math.inf) if isinstance(element, FloatType) else element.bounds
    no_bound = element.encode(highest if name == "max_val" else lowest)
    count = choices.pick("bounds among", (3, MOST_AWKWARD_VALUES), 0.6)
    bits = choices.pick(path, (no_bound, *awkward_bits(element)[:count]), 0.8)
    if isinstance(element, FloatType):
        return FloatAttr(bits, element)
    return IntegerAttr(bits, element)
