"""Ops on numbers, with seeded operands, and two ways to ask LLVM what they give.

Every number here is its bits, as an unsigned integer.
"""

import itertools
import math
import random
import re
import subprocess
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import needs
import numpy as np

import irlab
from irlab.dialects.semantics import SEMANTICS
from irlab.ir import FloatType
from irlab.ir.arrays import DTYPES
from irlab.ir.types import as_signed

LOWERING = [
    "--affine-expand-index-ops",
    "--lower-affine",
    "--arith-expand",
    "--convert-vector-to-llvm",
    "--convert-to-llvm",
    "--reconcile-unrealized-casts",
]


@dataclass(frozen=True)
class Sample:
    """An op's text after the `=`, in which the operands are %a, %b and %c."""

    text: str
    operand_types: tuple
    result_types: tuple
    rows: tuple = ()  # the operands to try, if seeded ones will not do

    def op(self):
        pairs = zip("abc", self.operand_types, strict=False)
        arguments = ", ".join(f"%{name}: {type}" for name, type in pairs)
        body = f"%r:{len(self.result_types)} = {self.text}"
        module = irlab.parse(f"func.func @f({arguments}) {{\n{body}\nreturn\n}}")
        return next(op for op in module.walk() if op.name in SEMANTICS)


@cache
def is_float(type):
    return isinstance(irlab.parse_type(type), FloatType)


@cache
def width_of(type):
    return irlab.parse_type(type).width


def as_array(bits, type):
    width = width_of(type)
    if is_float(type):
        return np.array(bits, f"u{width // 8}").view(DTYPES[type])
    return np.array([as_signed(each, width) for each in bits], np.int64)


def as_bits(array, type):
    """Checks that the array is in the form that the simulator relies on. Any NaN becomes "nan"."""
    width = width_of(type)
    if is_float(type):
        assert array.dtype == np.dtype(DTYPES[type])
        bits = array.view(f"u{width // 8}").tolist()
        return ["nan" if nan else each for each, nan in zip(bits, np.isnan(array), strict=True)]
    assert array.dtype == np.int64
    assert array.tolist() == [as_signed(number, width) for number in array.tolist()]
    return [number % 2**width for number in array.tolist()]


def float_bits(numbers, type):
    floats = np.array(numbers, np.float64).astype(DTYPES[type])
    return floats.view(f"u{floats.itemsize}").tolist()


def edges(type):
    """The few values whose every pair is tried."""
    width = width_of(type)
    if is_float(type):
        return float_bits([0.0, -0.0, -1.5, math.inf, math.nan], type)
    lowest = 2 ** (width - 1)
    return sorted({number % 2**width for number in (0, 1, -1, lowest, lowest - 1)})


def random_bits(type, draw):
    width = width_of(type)
    if draw.random() < 0.3:
        return draw.getrandbits(width)
    if is_float(type):
        return float_bits([draw.uniform(-8, 8) * draw.choice([1, 1, 16, 2**28, 2**60])], type)[0]
    return draw.choice([draw.randrange(width + 1), draw.randint(-200, 200)]) % 2**width


def operand_rows(sample):
    if sample.rows:
        return [tuple(number % 2**64 for number in row) for row in sample.rows]
    draw = random.Random(sample.text)
    types = sample.operand_types
    rows = list(itertools.product(*map(edges, types)))
    rows = draw.sample(rows, min(len(rows), 25))
    rows += [tuple(random_bits(type, draw) for type in types) for _ in range(16)]
    rows = sorted(set(rows))
    return [row for row in rows if not any(map(is_signalling_nan, row, types))]


def is_signalling_nan(bits, type):
    """LLVM leaves open what most ops do with one."""
    if not is_float(type) or not np.isnan(as_array([bits], type)[0]):
        return False
    quiet = float_bits([math.nan], type)[0]
    return bits & quiet != quiet


def by_irlab(sample):
    """Each row of operands, with its results, or None where they are undefined."""
    op = sample.op()
    computation = SEMANTICS[op.name](op)
    rows = operand_rows(sample)
    columns = zip(*rows, strict=True)
    arrays = dict(zip("abc", map(as_array, columns, sample.operand_types), strict=False))
    operands = [arrays[value.name] for value in op.operands]
    for operand in operands:
        operand.flags.writeable = False
    results = computation.compute(*operands)
    assert isinstance(results, list) == (len(sample.result_types) > 1)
    if not isinstance(results, list):
        results = [results]
    results = [np.broadcast_to(result, len(rows)) for result in results]
    outcomes = list(zip(*map(as_bits, results, sample.result_types), strict=True))
    if computation.is_undefined:
        undefined = np.broadcast_to(computation.is_undefined(*operands), len(rows))
        for position in np.flatnonzero(undefined):
            outcomes[position] = None
    return dict(zip(rows, outcomes, strict=True))


def instance(sample, row, tag):
    """The op on constants, with its results as the i64s %r<tag>_0, %r<tag>_1 and so on."""
    lines = []
    for name, bits, type in zip("abc", row, sample.operand_types, strict=False):
        literal = f"0x{bits:X}" if is_float(type) else as_signed(bits, width_of(type))
        lines.append(f"%{name}{tag} = arith.constant {literal} : {type}")
    text = re.sub(r"%([abc])\b", rf"%\g<1>{tag}", sample.text)
    lines.append(f"%op{tag}:{len(sample.result_types)} = {text}")
    for position, type in enumerate(sample.result_types):
        value = f"%op{tag}#{position}"
        width = width_of(type)
        if is_float(type):
            lines.append(f"%bits{tag}_{position} = arith.bitcast {value} : {type} to i{width}")
            value = f"%bits{tag}_{position}"
        if type == "index":
            widened = f"arith.index_cast {value} : index to i64"
        elif width == 64:
            widened = f"arith.bitcast {value} : i64 to i64"
        else:
            widened = f"arith.extui {value} : i{width} to i64"
        lines.append(f"%r{tag}_{position} = {widened}")
    return lines


def outcome_of(numbers, types):
    """The next results in a stream of i64s, in the form that `by_irlab` gives."""
    return tuple(as_bits(as_array([next(numbers) % 2**64], type), type)[0] for type in types)


def on_the_cpu(cases):
    """What each (sample, row) gives once LLVM has compiled it."""
    lines = []
    for tag, (sample, row) in enumerate(cases):
        lines += instance(sample, row, tag)
        lines += [f"vector.print %r{tag}_{at} : i64" for at in range(len(sample.result_types))]
    lowered = needs.mlir_opt("\n".join(["func.func @main() {", *lines, "return }"]), *LOWERING)
    assert lowered.returncode == 0, lowered.stderr[:2000]
    runner = Path(needs.program("mlir-runner-22", "mlir-22-tools")).resolve()
    library = next(runner.parents[1].glob("lib/libmlir_c_runner_utils.so*"))
    command = [runner, "--entry-point-result=void", f"--shared-libs={library}"]
    done = subprocess.run(command, input=lowered.stdout, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[:2000]
    numbers = map(int, done.stdout.split())
    return [outcome_of(numbers, sample.result_types) for sample, _ in cases]


def by_the_folder(cases):
    """What `--canonicalize` makes of each (sample, row) with one result, or None if no number."""
    functions = []
    for sample, row in cases:
        body = "\n".join(instance(sample, row, 0))
        functions.append(f"func.func @f{len(functions)}() -> i64 {{\n{body}\nreturn %r0_0 : i64 }}")
    folded = needs.mlir_opt("\n".join(functions), "--canonicalize")
    assert folded.returncode == 0, folded.stderr[:2000]
    outcomes = []
    for (sample, _), text in zip(cases, folded.stdout.split("func.func")[1:], strict=True):
        constant = re.search(r"\{\s*%\S+ = arith.constant (-?\d+) : i64\s*return", text)
        if constant:
            outcomes.append(outcome_of(iter([int(constant[1])]), sample.result_types))
        else:
            outcomes.append(None)
    return outcomes
