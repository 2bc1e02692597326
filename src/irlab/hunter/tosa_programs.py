"""Small TOSA programs, made from the ops' signatures and a few awkward values of each kind.

Each op is run on sample data as it is built. That gives its result's true shape, which the type may then blur into `?`.
"""

import functools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import permutations
from typing import Any

import numpy as np

from irlab.dialects.tosa.build import INFERRED, constant, constant_shape
from irlab.dialects.tosa.dtypes import dtype_of
from irlab.dialects.tosa.legacy import OLD_PAD
from irlab.dialects.tosa.ops import storage_type
from irlab.dialects.tosa.semantics import MEANINGS
from irlab.hunter.choices import Choices
from irlab.hunter.evaluator import array_of, meaning_of
from irlab.ir import (
    DYNAMIC,
    Block,
    DenseArrayAttr,
    DenseElements,
    DenseResource,
    FloatAttr,
    FloatType,
    IntegerAttr,
    Module,
    Op,
    Region,
    TensorType,
    Type,
    Value,
)
from irlab.ir.arrays import Array
from irlab.ir.attributes import OpaqueAttr, StringAttr, TypeAttr
from irlab.ir.constraints import ATTRIBUTES, TYPES
from irlab.ir.definitions import DEFINITIONS, Entry, OpDefinition
from irlab.ir.ops import new_inputs
from irlab.ir.signatures import types_of
from irlab.ir.syntax.parser import parse_type
from irlab.ir.types import F32, I32, FunctionType, IntegerType


def _computes(definition: OpDefinition) -> bool:
    return not any(entry.constraint == "shape" or entry.count for entry in definition.operands.values())


# Ops that only move data come first, since it is mostly those that other ops merge with.
OPS = [*sorted((DEFINITIONS[name] for name in MEANINGS if name != "tosa.add_shape"), key=_computes), OLD_PAD]
ELEMENTS = tuple(
    map(
        parse_type,
        [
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
        ],
    )
)
SOURCES = "argument", "splat", "splat", "dense"
OPAQUE_SOURCES = "resource", "elided"
PARAMETER_SOURCES = "splat", *SOURCES, *OPAQUE_SOURCES  # a shift or a zero point is nearly always a constant
SIZES = 1, 2, 3, 4
NUMBERS = 0, 1, 2, INFERRED, 3
SHIFTS = 0, 1, 2, 31, 63
CONVERTS = {"tosa.cast": 0.9, "tosa.mul": 0.3}  # how often to try a result of another element type
DEEPEST = 2


@functools.cache
def awkward_bits(element: Any) -> tuple[int, ...]:
    """Zero first, and the lowest number last."""
    if isinstance(element, FloatType):
        largest = element.decode(element.format.largest)
        return tuple(
            map(element.encode, (0.0, 1.0, -0.0, -math.inf, math.inf, math.nan, -3.0, 2.5, largest, 0.1, -largest))
        )
    lowest, highest = element.bounds
    return tuple(dict.fromkeys(map(element.encode, (0, 1, 2, -1, -2, 3, highest, 100, -7, lowest))))


def awkward_constant(element: Type, shape: Sequence[int], first: int, step: int) -> DenseElements:
    """Every `step`-th awkward value, so a step of 0 gives a splat."""
    stored = storage_type(element)
    pool = awkward_bits(stored)
    count = math.prod(shape) if step else 1
    return DenseElements.from_bits(
        TensorType(tuple(shape), stored), (pool[(first + step * i) % len(pool)] for i in range(count))
    )


@functools.cache
def _allowed(constraint: str) -> tuple[list[Type], list[int]]:
    """The element types and the ranks that a constraint takes."""
    accepts = TYPES[constraint].accepts
    elements = [element for element in ELEMENTS if accepts(TensorType(None, element))]
    return elements, [rank for rank in (1, 2, 3, 0, 4) if accepts(TensorType((1,) * rank, elements[0]))]


@dataclass
class Sample:
    """A value, and what it holds when the function runs on the sample inputs."""

    value: Value
    data: Array

    @property
    def element(self) -> Type:
        element: Type = self.value.type.element_type
        return element


class TosaProgram:
    """One function, which returns the result of one op."""

    def __init__(self, definition: OpDefinition, choices: Choices) -> None:
        self.pick, self.flip = choices.pick, choices.flip
        self.body = Block()
        self.inputs: list[Sample] = []
        self.blobs: dict[str, str] = {}
        self.spares: list[Value] = []

        elements, ranks = _allowed(self._lead(definition).constraint)
        element = (
            self.pick("element", elements[:2]) if not self.flip("odd element", 0.45) else self.pick("element", elements)
        )
        shape = [self.pick(f"size{dim}", SIZES, 0.7) for dim in range(self.pick("rank", ranks[:4], 0.7))]
        returned = [self._op(definition, "", element, shape, 0).value, *self.spares]
        for op in dict.fromkeys(op for value in returned for op in new_inputs(value)):
            self.body.append(op)
        self.body.append(Op("func.return", returned))
        for number, value in enumerate(op.result for op in self.body if op.results):
            value.name = str(number)

        type = FunctionType(tuple(types_of(self.body.arguments)), tuple(types_of(returned)))
        function = Op("func.func", properties={"sym_name": StringAttr("f"), "function_type": TypeAttr(type)})
        function.add_region(Region([self.body]))
        self.module = Module(Op("builtin.module"), {"dialect_resources": {"builtin": self.blobs}} if self.blobs else {})
        self.module.op.add_region(Region([Block()]))
        self.module.op.regions[0].entry.append(function)

    def other_inputs(self, turn: int) -> list[Array]:
        """The sample inputs on turn 0, and then others. On turns 1 and 2 each `?` is resized; 3 has splats."""
        if not turn:
            return [sample.data for sample in self.inputs]

        def input(number: int, sample: Sample) -> Array:
            sizes, dims = sample.data.shape, sample.value.type.dims or ()
            others = {1: [1] * len(sizes), 2: sizes[::-1]}.get(turn, sizes)
            shape = [others[dim] if dims[dim : dim + 1] == (DYNAMIC,) else size for dim, size in enumerate(sizes)]
            return array_of(awkward_constant(sample.element, shape, turn * (1 + number), step=turn != 3))

        return [input(number, sample) for number, sample in enumerate(self.inputs)]

    @staticmethod
    def _lead(definition: OpDefinition) -> Entry:
        """The operand that decides the element type and shape. It is the first, except in a select."""
        return definition.operands.get("a") or next(iter(definition.operands.values()))

    def _op(self, definition: OpDefinition, at: str, element: Type, shape: list[int], depth: int) -> Sample:
        lead_entry = self._lead(definition)
        lead = self._tensor(f"{at}{lead_entry.name}.", lead_entry.constraint, element, shape, depth, definition)
        operands = []
        for entry in definition.operands.values():
            here = f"{at}{entry.name}."
            if entry is lead_entry:
                more = self.pick(f"{here}more", (1, 0, 2), 0.6) if entry.count == "*" else 0
                operands += [lead, *(self._operand(f"{here}{n}.", entry, lead, depth, definition) for n in range(more))]
            elif not entry.count:
                operands.append(self._operand(here, entry, lead, depth, definition))

        properties = {
            name: self._attribute(f"{at}{name}", entry, lead) for name, entry in definition.properties.items()
        }
        elements = _allowed(definition.results["output"].constraint)[0]
        usual = lead.element if lead.element in elements else elements[0]
        usual = I32 if definition.name == "tosa.argmax" else usual
        element = self.pick(f"{at}result element", [usual, *elements], CONVERTS.get(definition.name, 0.02))
        op = Op(
            definition.name,
            [s.value for s in operands],
            [TensorType(None, element)],
            {k: v for k, v in properties.items() if v},
        )
        op.definition = definition
        try:
            data = meaning_of(op, [sample.data for sample in operands])
        except (
            ValueError,
            TypeError,
            ArithmeticError,
            LookupError,
        ):  # it has no meaning, or is not even valid; the compiler must still not crash
            data = np.zeros([1] * lead.data.ndim if self.flip(f"{at}tiny", 0.5) else lead.data.shape, dtype_of(element))
        op.result.type = self._blurred(f"{at}result ", element, data.shape)
        return Sample(op.result, data)

    def _operand(self, at: str, entry: Entry, lead: Sample, depth: int, user: OpDefinition) -> Sample:
        if entry.constraint.startswith("shape"):
            return self._shape(at, entry.name, lead)
        if entry.constraint in ("shift", "zero_point") and depth < DEEPEST and self.flip(f"{at}computed", 0.15):
            element = IntegerType(8) if entry.constraint == "shift" else storage_type(lead.element)
            return self._op(DEFINITIONS["tosa.add"], at, element, [1], DEEPEST)
        if entry.constraint == "shift":
            places = self.pick(f"{at}places", SHIFTS, 0.05 if isinstance(lead.element, FloatType) else 0.5)
            return self._leaf(
                at,
                IntegerType(8),
                DenseElements.from_values(TensorType((1,), IntegerType(8)), [places]),
                self.pick(f"{at}source", PARAMETER_SOURCES, 0.08),
            )
        if entry.constraint in ("zero_point", "scalar"):
            first = self.pick(f"{at}value", (0, -1, -1, -1, 1, 2, 5), 0.15 if entry.constraint == "zero_point" else 0.6)
            element = storage_type(lead.element) if entry.constraint == "zero_point" else lead.element
            return self._leaf(
                at, element, awkward_constant(element, [1], first, 0), self.pick(f"{at}source", PARAMETER_SOURCES, 0.08)
            )
        if user is OLD_PAD:
            return self._leaf(at, I32, awkward_constant(I32, [lead.data.ndim, 2], 0, 0), "elided")
        if TYPES[entry.constraint].accepts(lead.value.type) and self.flip(f"{at}same", 0.15):
            return lead
        if entry.name in ("weight", "bias"):  # for a 1 x 1 kernel
            channels = lead.data.shape[-1] if lead.data.ndim else 1
            weight = [1, 1, channels, 1] if user.name == "tosa.depthwise_conv2d" else [1, 1, 1, channels]
            shape = weight if entry.name == "weight" else [1]
        else:
            shape = [self.pick(f"{at}size{dim}", (size, 1, 2), 0.25) for dim, size in enumerate(lead.data.shape)]
        return self._tensor(at, entry.constraint, lead.element, shape, depth, user)

    def _tensor(
        self, at: str, constraint: str, element: Type, shape: list[int], depth: int, user: OpDefinition
    ) -> Sample:
        elements = _allowed(constraint)[0]
        element = self.pick(f"{at}element", [element if element in elements else elements[0], *elements], 0.01)
        if depth < DEEPEST and self.flip(f"{at}computed", 0.2 / (1 + 3 * depth)):
            sample = self._op(self.pick(f"{at}by", [user, *OPS], 0.6), at, element, shape, depth + 1)
        else:
            first = self.pick(f"{at}value", range(11), 0.8)
            source = self.pick(f"{at}source", OPAQUE_SOURCES if self.flip(f"{at}opaque", 0.08) else SOURCES)
            sample = self._leaf(at, element, awkward_constant(element, shape, first, 1), source)
        if self.flip(f"{at}also returned", 0.04):
            self.spares.append(sample.value)
        return sample

    def _leaf(self, at: str, element: Type, values: DenseElements, source: str) -> Sample:
        if source == "splat":
            values = DenseElements(values.type, values.data[: values.element_bytes])
        data, shape = array_of(values), values.type.shape
        if source == "argument":
            argument = self.body.add_argument(self._blurred(at, element, shape), f"x{len(self.inputs)}")
            self.inputs.append(Sample(argument, data))
            return self.inputs[-1]
        attribute: Any = values
        if source in OPAQUE_SOURCES:
            attribute = DenseResource(
                values.type, f"blob{len(self.blobs)}" if source == "resource" else "__elided__", self.blobs
            )
            if source == "resource":
                self.blobs[attribute.name] = f"0x08000000{data.tobytes().hex().upper()}"
        return Sample(constant(attribute, TensorType(tuple(shape), element)), data)

    def _blurred(self, at: str, element: Type, shape: Sequence[int]) -> TensorType:
        """A type for data of this shape. Now and then it is a wrong one, for the verifier to catch."""
        usual = self.pick(
            "types", ("static", "dynamic", "dynamic", "unranked"), 0.33
        )  # a `?` tends to run through a whole program
        knowledge = self.pick(f"{at}type", (usual, "static", "dynamic", "dynamic", "unranked", "wrong"), 0.25)
        dims = list(shape)
        if knowledge == "dynamic":
            dims = [size if self.flip(f"keeps{dim}", 0.3) else DYNAMIC for dim, size in enumerate(dims)]
        if knowledge == "wrong":
            dims = self.pick(f"{at}lie", ([*dims[:-1], 5], [*dims, 1], dims[1:], [0, *dims[1:]], dims[::-1]))
        return TensorType(None if knowledge == "unranked" else tuple(dims), element)

    def _shape(self, at: str, name: str, lead: Sample) -> Sample:
        """The numbers that would change nothing, with some replaced."""
        sizes, rank = list(lead.data.shape), lead.data.ndim
        if name == "shape":
            usual = self.pick(f"{at}form", (sizes, [lead.data.size], sizes[::-1], [*sizes, 1], [INFERRED, *sizes[1:]]))
        elif name in ("offset", "border"):
            usual = [self.pick("moved by", (0, -1), 0.5)] * 2
        else:
            usual = {
                "padding": [0] * 2 * rank,
                "start": [0] * rank,
                "size": sizes,
                "multiples": [1] * rank,
                "scale": [1] * 4,
            }[name]
        if name == "padding" and rank == 4 and self.flip(f"{at}border", 0.4):
            usual[self.pick(f"{at}side", range(2, 6))] = 1  # an image is mostly padded in height and width
        numbers = self._varied(at, usual, 0.1 if name in ("shape", "offset", "border") else 0.9)
        shape = constant_shape(numbers + [1] * self.flip(f"{at}too long", 0.01))
        data = np.array(numbers, np.int64)
        if self.flip(f"{at}computed", 0.02):
            shape = Op("tosa.add_shape", [shape, constant_shape([0] * len(numbers))], [shape.type]).result
        return Sample(shape, data)

    def _varied(self, at: str, usual: list[int], changes: float) -> list[int]:
        """`changes` is how many entries to expect to be drawn anew."""
        return [
            self.pick(f"{at}{i}", (number, *NUMBERS, 1), min(0.8, 1.3 * changes / len(usual)))
            for i, number in enumerate(usual)
        ]

    def _attribute(self, at: str, entry: Entry, lead: Sample) -> Any:
        kind, rank, element = entry.constraint, lead.data.ndim, storage_type(lead.element)
        if entry.count and not self.flip(f"{at} given", 0.4):
            return None
        if words := ATTRIBUTES[kind].keywords:
            return OpaqueAttr(f"#tosa.{kind}", self.pick(at, words[::-1] if entry.count else words))
        if kind == "i32":
            return IntegerAttr.of(
                self.pick(at, (rank, -1)) if self.flip(f"{at} outside", 0.02) else self.pick(at, range(max(rank, 1))),
                I32,
            )
        if kind == "i32s":
            perms = self.pick(
                at,
                list(
                    permutations(
                        range(min(rank, 5) + self.flip(f"{at} too long", 0.02 if lead.value.type.has_rank else 0.5))
                    )
                ),
            )
            return DenseArrayAttr.of(self._varied(f"{at}.", list(perms), 0.03), I32)
        if kind.startswith("i64x"):
            usual = (
                self.pick(at, ([0] * 4, [0, 1, 0, 1], [1] * 4), 0.3)
                if entry.name == "pad"
                else [self.pick(at, (1, 2), 0.9 if entry.name == "kernel" else 0.2)] * 2
            )
            return DenseArrayAttr.of(self._varied(f"{at}.", usual, 0.2))
        if kind == "number":
            assert isinstance(element, FloatType | IntegerType)
            ends = (-math.inf, math.inf) if isinstance(element, FloatType) else element.bounds
            pool = awkward_bits(element)[: self.pick("bounds among", (3, 11), 0.6)]
            bits = self.pick(at, (element.encode(ends[entry.name == "max_val"]), *pool), 0.8)
            return FloatAttr(bits, element) if isinstance(element, FloatType) else IntegerAttr(bits, element)
        if kind == "accumulator":
            return TypeAttr(self.pick(at, (F32, I32) if isinstance(element, FloatType) else (I32, F32), 0.05))
        return None
