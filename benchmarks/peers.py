"""irlab beside tensor-layouts, xDSL and mlir-opt."""

import shutil
import sys
import tempfile
from pathlib import Path

import tensor_layouts
from programs import constant_program, tosa_program
from tensor_layouts.analysis import per_group_bank_conflicts
from timing import in_turns, seconds

from irlab.banks import Layout, from_cute, sweep

IRLAB, XDSL = (Path(sys.executable).with_name(name) for name in ("irlab", "xdsl-opt"))


def our_conflicts():
    tile = Layout(128, 64, element_bytes=2)
    return sweep(tile, "ldmatrix").wavefronts_in(from_cute(tile, 3, 3, 3))


def their_conflicts():
    """Eight threads at a time each take 8 halves, going down the rows."""
    reads = tensor_layouts.compose(tensor_layouts.Swizzle(3, 3, 3), tensor_layouts.Layout(((128, 8), 8), ((64, 8), 1)))
    return sum(group["max_ways"] for group in per_group_bank_conflicts(reads, element_bytes=2, group_size=8)["groups"])


assert our_conflicts() == their_conflicts() == 128
ours, theirs = seconds(our_conflicts, 200), seconds(their_conflicts)
print(f"ldmatrix reads of 128 x 64: {ours * 1e3:.2f} ms; tensor-layouts {theirs * 1e3:.0f} ms; {theirs / ours:.0f}x")

with tempfile.TemporaryDirectory() as folder:
    for name, text, runs in (
        ("10,000 mixed ops", tosa_program(10_000), 3),
        ("10,000 ops that all fold", constant_program(10_000), 3),
        ("10 ops", tosa_program(10), 15),
    ):
        file = Path(folder, "program.mlir")
        file.write_text(text)
        real = [(path, "--canonicalize", file) for path in [shutil.which("mlir-opt-22")] if path]
        (ours, memory), (theirs, _), *others = in_turns(
            (IRLAB, "opt", "--canonicalize", file), (XDSL, file), *real, runs=runs
        )
        aside = "".join(f"; mlir-opt-22 {time:.2f} s" for time, _ in others)
        print(f"{name}: {ours:.2f} s, {memory:.0f} MB; xdsl-opt {theirs:.2f} s; {theirs / ours:.1f}x{aside}")
