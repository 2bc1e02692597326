"""What a person says about a launch that the file does not: the block, and the arguments."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from numbers import Integral, Real
from typing import Any

import numpy as np

from irlab.banks.architectures import Arch, architecture
from irlab.ir import MemRefType, Value, compatible_shapes, limits
from irlab.ir.types import ScalarType, WholeNumberType
from irlab.simulator.mlir.memory import new_view, storage_dtype
from irlab.simulator.mlir.values import has_numbers, shape_of, wrap


class SettingsError(ValueError):
    """A block size or an argument that does not fit the kernel."""


@dataclass(frozen=True)
class Wording:
    """How a message tells its reader to give a setting. Each way into the profiler has names of its own."""

    block: str
    argument: str  # with {name} for the argument's
    max_steps: str  # empty where the limit cannot be raised

    def ask_for_argument(self, name: str) -> str:
        return f"give it with {self.argument.replace('{name}', name)}"


IN_PYTHON = Wording("block=", 'arguments={"{name}": ...}', "max_steps=")
AS_FLAGS = Wording("--block", "--arg {name}=...", "--max-steps")
AS_PASS_OPTIONS = Wording("the pass's option block=", "the pass's option arguments={name}=...", "")


def _triple(given: int | str | Sequence[int], least: int, what: str) -> tuple[int, ...]:
    """From 32, (32, 8), "32x8" or "32,8"."""
    parts = re.split(r"\s*[x,×]\s*", given.strip()) if isinstance(given, str) else np.ravel(given).tolist()
    if not 1 <= len(parts) <= 3 or not all(re.fullmatch("[0-9]{1,9}", str(p)) and int(p) >= least for p in parts):
        raise SettingsError(f"a {what} is one to three whole numbers from {least} up, such as 32x8, not {given!r:.60}")
    return (*map(int, parts), *[least] * (3 - len(parts)))


@dataclass
class Settings:
    block: int | str | Sequence[int] | None = None  # takes the place of the file's own
    arguments: Mapping[str, Any] = field(default_factory=dict)  # by name: numbers, their text, or arrays for memrefs
    block_id: int | str | Sequence[int] = 0
    arch: Arch = "nvidia"
    max_steps: int = limits.STEPS
    wording: Wording = IN_PYTHON

    def __post_init__(self) -> None:
        self.block_size = None if self.block is None else _triple(self.block, 1, "block size")
        self.block_index = _triple(self.block_id, 0, "block id")
        self.lanes = architecture(self.arch).lanes
        self.arguments = {str(name).removeprefix("%"): value for name, value in self.arguments.items()}
        if self.block_size and math.prod(self.block_size) > limits.THREADS:
            raise SettingsError(f"a block has at most {limits.THREADS} threads, not {math.prod(self.block_size)}")


def named_arguments(texts: Sequence[str]) -> dict[str, str]:
    """From `n=64, m=3`. In a pass's options, where `=` is taken, `n:64` does too."""
    pairs = [re.split(r"\s*[=:]\s*", pair.strip()) for text in texts for pair in text.split(",") if pair.strip()]
    for pair in pairs:
        if len(pair) != 2:
            raise SettingsError(f"an argument is given as NAME=VALUE, not {'='.join(pair)!r:.60}")
    return dict(pairs)


def given_value(parameter: Value, given: Any) -> Any:
    type = parameter.type
    if isinstance(type, MemRefType) and isinstance(given, np.ndarray) and (dtype := storage_dtype(type.element_type)):
        shape, inner = given.shape[: given.ndim - len(shape_of(type.element_type))], shape_of(type.element_type)
        if type.layout or given.shape != shape + inner or not compatible_shapes(type, type.with_shape(shape)):
            raise SettingsError(f"{parameter} is a {type}, which an array of shape {given.shape} does not fit")
        view = new_view(parameter, type, list(shape))
        view.buffer.fill(given.astype(dtype))
        return view
    if not isinstance(type, ScalarType) or not has_numbers(type):
        raise SettingsError(f"{parameter} is a {type}: only a number can be given, or in Python an array for a memref")
    is_whole = isinstance(type, WholeNumberType)
    try:
        number: Any = given
        if isinstance(given, str):
            number = int({"true": "1", "false": "0"}.get(given, given), 0) if is_whole else float(given)
        is_number = isinstance(number, Integral if is_whole else Real)
        if not is_number or (is_whole and not -(2**type.width // 2) <= number < 2**type.width):
            raise ValueError
    except ValueError:
        raise SettingsError(f"{parameter} is an {type}, which cannot be {given!r:.60}") from None
    if is_whole:
        return wrap(np.array([int(number) % 2**64], np.uint64).view(np.int64), type.width)
    return np.array([number], storage_dtype(type))
