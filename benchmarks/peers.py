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

IRLAB = Path(sys.executable).with_name("irlab")
XDSL = Path(sys.executable).with_name("xdsl-opt")
MLIR_OPT = shutil.which("mlir-opt-22")


def our_conflicts():
    tile = Layout(128, 64, element_bytes=2)
    return sweep(tile, "ldmatrix").wavefronts_in(from_cute(tile, 3, 3, 3))


def their_conflicts():
    """Eight threads at a time each take 8 halves, going down the rows."""
    down_the_rows = tensor_layouts.Layout(((128, 8), 8), ((64, 8), 1))
    reads = tensor_layouts.compose(tensor_layouts.Swizzle(3, 3, 3), down_the_rows)
    conflicts = per_group_bank_conflicts(reads, element_bytes=2, group_size=8)
    return sum(group["max_ways"] for group in conflicts["groups"])


def compare_conflicts():
    assert our_conflicts() == their_conflicts() == 128
    ours = seconds(our_conflicts, 200)
    theirs = seconds(their_conflicts)
    comparison = f"tensor-layouts {theirs * 1e3:.0f} ms; {theirs / ours:.0f}x"
    print(f"ldmatrix reads of 128 x 64: {ours * 1e3:.2f} ms; {comparison}")


def compare_folding(name, text, runs):
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "program.mlir")
        file.write_text(text)
        commands = [(IRLAB, "opt", "--canonicalize", file), (XDSL, file)]
        if MLIR_OPT:
            commands.append((MLIR_OPT, "--canonicalize", file))
        costs = in_turns(*commands, runs=runs)
    ours, megabytes = costs[0]
    theirs, _ = costs[1]
    comparison = f"xdsl-opt {theirs:.2f} s; {theirs / ours:.1f}x"
    if MLIR_OPT:
        real, _ = costs[2]
        comparison += f"; mlir-opt-22 {real:.2f} s"
    print(f"{name}: {ours:.2f} s, {megabytes:.0f} MB; {comparison}")


compare_conflicts()
compare_folding("10,000 mixed ops", tosa_program(10_000), runs=3)
compare_folding("10,000 ops that all fold", constant_program(10_000), runs=3)
compare_folding("10 ops", tosa_program(10), runs=15)
