"""Small TOSA programs, made from the ops' signatures and a few awkward values of each kind.

Each op is run on sample data as it is built. That gives its result's true shape, which the type may
then blur into `?`.
"""

from collections.abc import Sequence

import numpy as np

from irlab import dialects
from irlab.dialects.tosa.build import constant
from irlab.dialects.tosa.dtypes import dtype_of
from irlab.dialects.tosa.legacy import OLD_PAD
from irlab.dialects.tosa.ops import storage_type
from irlab.dialects.tosa.semantics import MEANINGS
from irlab.hunter.choices import Choices
from irlab.hunter.evaluator import array_of, meaning_of
from irlab.hunter.tosa_parameters import attribute_for, shape_operand
from irlab.hunter.tosa_values import (
    MOST_AWKWARD_VALUES,
    Sample,
    allowed_elements,
    allowed_ranks,
    awkward_constant,
)
from irlab.ir import (
    DYNAMIC,
    Block,
    DenseElements,
    DenseResource,
    FloatType,
    Module,
    Op,
    Region,
    TensorType,
    Type,
    Value,
)
from irlab.ir.arrays import Array
from irlab.ir.attributes import StringAttr, TypeAttr
from irlab.ir.constraints import TYPES
from irlab.ir.definitions import DEFINITIONS, Entry, OpDefinition
from irlab.ir.ops import new_inputs
from irlab.ir.signatures import types_of
from irlab.ir.types import I32, Attribute, FunctionType, IntegerType


def _computes(definition: OpDefinition) -> bool:
    """False for an op that only moves data: one that takes a shape, or any number of operands."""
    entries = definition.operands.values()
    return not any(entry.constraint == "shape" or entry.count for entry in entries)


dialects.load()

# Ops that only move data come first, since it is mostly those that other ops merge with.
_EVALUATED = [DEFINITIONS[name] for name in MEANINGS if name != "tosa.add_shape"]
OPS = [*sorted(_EVALUATED, key=_computes), OLD_PAD]

# Where an operand comes from. An entry that is there twice is twice as likely.
SOURCES = ("argument", "splat", "splat", "dense")
OPAQUE_SOURCES = ("resource", "elided")
PARAMETER_SOURCES = ("splat", *SOURCES, *OPAQUE_SOURCES)  # of a shift or a zero point

SIZES = (1, 2, 3, 4)
SHIFTS = (0, 1, 2, 31, 63)
SCALARS = (0, -1, -1, -1, 1, 2, 5)  # as positions among the awkward values
CONVERTS = {"tosa.cast": 0.9, "tosa.mul": 0.3}  # how often to try a result of another element type
DEEPEST = 2  # ops that feed each other, below the program's own op
I8 = IntegerType(8)

# The sets of inputs that differ from the samples in more than their values.
DYNAMIC_SIZES_OF_ONE = 1
DYNAMIC_SIZES_REVERSED = 2
SPLATS = 3


def _lead_entry(definition: OpDefinition) -> Entry:
    """The operand that decides an op's element type and shape: the first, except in a select."""
    if "a" in definition.operands:
        return definition.operands["a"]
    return next(iter(definition.operands.values()))


def _input_shape(sample: Sample, input_set: int) -> list[int]:
    """The shape of an argument in one set of inputs. Only a size that is `?` may vary."""
    sizes = sample.data.shape
    shape = list(sizes)
    dims = sample.value.type.dims or ()
    for dim in range(min(len(sizes), len(dims))):  # the type may be a wrong one
        if dims[dim] == DYNAMIC and input_set == DYNAMIC_SIZES_OF_ONE:
            shape[dim] = 1
        elif dims[dim] == DYNAMIC and input_set == DYNAMIC_SIZES_REVERSED:
            shape[dim] = sizes[-1 - dim]
    return shape


def _kernel_shape(name: str, lead: Sample, user: OpDefinition) -> list[int]:
    """The shape of a convolution's weight or bias, for a 1 x 1 kernel."""
    if name == "bias":
        return [1]
    channels = lead.data.shape[-1] if lead.data.ndim else 1
    if user.name == "tosa.depthwise_conv2d":
        return [1, 1, channels, 1]
    return [1, 1, 1, channels]


class TosaProgram:
    """One function, which returns the result of one op.

    In the methods, `path` says which part of the program is being made, such as "input1.", and the
    names of that part's choices start with it. `depth` counts the ops between it and the result.
    """

    def __init__(self, definition: OpDefinition, choices: Choices) -> None:
        self.choices = choices
        self.pick = choices.pick
        self.flip = choices.flip
        self.body = Block()
        self.inputs: list[Sample] = []
        self.blobs: dict[str, str] = {}
        self.also_returned: list[Value] = []  # which gives those values a second use

        constraint = _lead_entry(definition).constraint
        elements = allowed_elements(constraint)
        if not self.flip("odd element", 0.45):
            elements = elements[:2]
        element = self.pick("element", elements)
        rank = self.pick("rank", allowed_ranks(constraint)[:4], 0.7)
        shape = [self.pick(f"size{dim}", SIZES, 0.7) for dim in range(rank)]
        result = self._op(definition, "", element, shape, depth=0)
        self.module = self._module_returning([result.value, *self.also_returned])

    def _module_returning(self, returned: list[Value]) -> Module:
        for value in returned:
            for op in new_inputs(value):
                self.body.append(op)
        for number, op in enumerate(self.body):
            op.result.name = str(number)
        self.body.append(Op("func.return", returned))

        type = FunctionType(tuple(types_of(self.body.arguments)), tuple(types_of(returned)))
        properties = {"sym_name": StringAttr("f"), "function_type": TypeAttr(type)}
        function = Op("func.func", properties=properties)
        function.add_region(Region([self.body]))

        module = Module(Op("builtin.module"))
        if self.blobs:
            module.resources["dialect_resources"] = {"builtin": self.blobs}
        module.op.add_region(Region([Block()]))
        module.op.regions[0].entry.append(function)
        return module

    def other_inputs(self, input_set: int) -> list[Array]:
        """The n-th set of arguments for the function. Set 0 is the samples that it was built on."""
        if input_set == 0:
            return [sample.data for sample in self.inputs]
        step = 0 if input_set == SPLATS else 1
        arrays = []
        for number, sample in enumerate(self.inputs, 1):
            shape = _input_shape(sample, input_set)
            values = awkward_constant(sample.element, shape, input_set * number, step)
            arrays.append(array_of(values))
        return arrays

    # Ops

    def _op(
        self, definition: OpDefinition, path: str, element: Type, shape: list[int], depth: int
    ) -> Sample:
        """An op, with all that feeds it. Its lead operand has this element type and shape."""
        entry = _lead_entry(definition)
        lead = self._tensor(f"{path}{entry.name}.", entry, element, shape, depth, definition)
        operands = self._operands(definition, path, lead, depth)
        properties = self._properties(definition, path, lead)
        result_element = self._result_element(definition, path, lead)

        values = [sample.value for sample in operands]
        op = Op(definition.name, values, [TensorType(None, result_element)], properties)
        op.definition = definition
        try:
            data = meaning_of(op, [sample.data for sample in operands])
        except (ValueError, TypeError, ArithmeticError, LookupError):
            # The op has no meaning, or is not even valid. The compiler must still not crash on it.
            is_tiny = self.flip(f"{path}tiny", 0.5)
            result_shape = (1,) * lead.data.ndim if is_tiny else lead.data.shape
            data = np.zeros(result_shape, dtype_of(result_element))
        op.result.type = self._blurred(f"{path}result ", result_element, data.shape)
        return Sample(op.result, data)

    def _operands(
        self, definition: OpDefinition, path: str, lead: Sample, depth: int
    ) -> list[Sample]:
        lead_entry = _lead_entry(definition)
        operands = []
        for entry in definition.operands.values():
            here = f"{path}{entry.name}."
            if entry is lead_entry:
                operands.append(lead)
                more = self.pick(f"{here}more", (1, 0, 2), 0.6) if entry.count == "*" else 0
                for n in range(more):
                    operands.append(self._operand(f"{here}{n}.", entry, lead, depth, definition))
            elif not entry.count:  # an optional operand is left out
                operands.append(self._operand(here, entry, lead, depth, definition))
        return operands

    def _properties(
        self, definition: OpDefinition, path: str, lead: Sample
    ) -> dict[str, Attribute]:
        properties = {}
        for name, entry in definition.properties.items():
            attribute = attribute_for(self.choices, f"{path}{name}", entry, lead)
            if attribute:
                properties[name] = attribute
        return properties

    def _result_element(self, definition: OpDefinition, path: str, lead: Sample) -> Type:
        elements = allowed_elements(definition.results["output"].constraint)
        usual = lead.element if lead.element in elements else elements[0]
        if definition.name == "tosa.argmax":
            usual = I32
        chance = CONVERTS.get(definition.name, 0.02)
        return self.pick(f"{path}result element", [usual, *elements], chance)

    # Operands

    def _operand(
        self, path: str, entry: Entry, lead: Sample, depth: int, user: OpDefinition
    ) -> Sample:
        """An operand of `user` that suits its lead operand."""
        if entry.constraint.startswith("shape"):
            return shape_operand(self.choices, path, entry.name, lead)
        if entry.constraint in ("shift", "zero_point", "scalar"):
            return self._single_number(path, entry.constraint, lead, depth)
        if user is OLD_PAD:
            padding = awkward_constant(I32, [lead.data.ndim, 2], first=0, step=0)
            return self._leaf(path, I32, padding, "elided")
        if TYPES[entry.constraint].accepts(lead.value.type) and self.flip(f"{path}same", 0.15):
            return lead
        if entry.name in ("weight", "bias"):
            shape = _kernel_shape(entry.name, lead, user)
        else:
            shape = []
            for dim, size in enumerate(lead.data.shape):
                shape.append(self.pick(f"{path}size{dim}", (size, 1, 2), 0.25))
        return self._tensor(path, entry, lead.element, shape, depth, user)

    def _single_number(self, path: str, kind: str, lead: Sample, depth: int) -> Sample:
        """A shift, a zero point or a scalar: a tensor of one element, and mostly a constant."""
        element = lead.element
        if kind == "shift":
            element = I8
        elif kind == "zero_point":
            element = storage_type(lead.element)

        if kind != "scalar" and depth < DEEPEST and self.flip(f"{path}computed", 0.15):
            return self._op(DEFINITIONS["tosa.add"], path, element, [1], DEEPEST)

        if kind == "shift":
            chance = 0.05 if isinstance(lead.element, FloatType) else 0.5
            places = self.pick(f"{path}places", SHIFTS, chance)
            values = DenseElements.from_values(TensorType((1,), I8), [places])
        else:
            chance = 0.15 if kind == "zero_point" else 0.6
            first = self.pick(f"{path}value", SCALARS, chance)
            values = awkward_constant(element, [1], first, step=0)
        source = self.pick(f"{path}source", PARAMETER_SOURCES, 0.08)
        return self._leaf(path, element, values, source)

    def _tensor(
        self,
        path: str,
        entry: Entry,
        element: Type,
        shape: list[int],
        depth: int,
        user: OpDefinition,
    ) -> Sample:
        """A tensor operand of `user`: a leaf, or now and then the result of another op."""
        elements = allowed_elements(entry.constraint)
        usual = element if element in elements else elements[0]
        element = self.pick(f"{path}element", [usual, *elements], 0.01)
        if depth < DEEPEST and self.flip(f"{path}computed", 0.2 / (1 + 3 * depth)):
            producer = self.pick(f"{path}by", [user, *OPS], 0.6)
            sample = self._op(producer, path, element, shape, depth + 1)
        else:
            first = self.pick(f"{path}value", range(MOST_AWKWARD_VALUES), 0.8)
            sources = OPAQUE_SOURCES if self.flip(f"{path}opaque", 0.08) else SOURCES
            source = self.pick(f"{path}source", sources)
            values = awkward_constant(element, shape, first, step=1)
            sample = self._leaf(path, element, values, source)
        if self.flip(f"{path}also returned", 0.04):
            self.also_returned.append(sample.value)
        return sample

    def _leaf(self, path: str, element: Type, values: DenseElements, source: str) -> Sample:
        """An argument or a constant that holds these values. A splat holds only the first."""
        if source == "splat":
            values = DenseElements(values.type, values.data[: values.element_bytes])
        data = array_of(values)
        shape = values.type.shape
        if source == "argument":
            type = self._blurred(path, element, shape)
            argument = self.body.add_argument(type, f"x{len(self.inputs)}")
            sample = Sample(argument, data)
            self.inputs.append(sample)
            return sample

        attribute: Attribute = values
        if source == "resource":
            name = f"blob{len(self.blobs)}"
            self.blobs[name] = f"0x08000000{data.tobytes().hex().upper()}"  # aligned to 8 bytes
            attribute = DenseResource(values.type, name, self.blobs)
        elif source == "elided":
            attribute = DenseResource(values.type, "__elided__", self.blobs)
        return Sample(constant(attribute, TensorType(tuple(shape), element)), data)

    def _blurred(self, path: str, element: Type, shape: Sequence[int]) -> TensorType:
        """A type for data of this shape. Now and then it is wrong, for the verifier to catch."""
        # One choice holds for the whole program, since a `?` tends to run through all of it.
        usual = self.pick("types", ("static", "dynamic", "dynamic", "unranked"), 0.33)
        kinds = (usual, "static", "dynamic", "dynamic", "unranked", "wrong")
        kind = self.pick(f"{path}type", kinds, 0.25)
        if kind == "unranked":
            return TensorType(None, element)
        dims = list(shape)
        if kind == "dynamic":
            for dim in range(len(dims)):
                if not self.flip(f"keeps{dim}", 0.3):
                    dims[dim] = DYNAMIC
        elif kind == "wrong":
            wrong_shapes = ([*dims[:-1], 5], [*dims, 1], dims[1:], [0, *dims[1:]], dims[::-1])
            dims = self.pick(f"{path}lie", wrong_shapes)
        return TensorType(tuple(dims), element)
