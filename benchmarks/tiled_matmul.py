"""One block of a tiled matmul with K = 4096, profiled by this irlab and by the first release."""

import io
import json
import os
import statistics
import subprocess
import sys
import tarfile
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
from timing import seconds

import irlab

ROOT = Path(__file__).parents[1]
RELEASE = "42ab818"
SIDE = 64
DEPTH = 4096
ROUNDS = 3


def kernel(tile):
    a = f"memref<{SIDE}x{DEPTH}xf32>"
    b = f"memref<{DEPTH}x{SIDE}xf32>"
    c = f"memref<{SIDE}x{SIDE}xf32>"
    shared = f"memref<{tile}x{tile}xf32, 3>"
    return f"""func.func @matmul(%a: {a}, %b: {b}, %c: {c}) {{
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %size = arith.constant {tile} : index
  %depth = arith.constant {DEPTH} : index
  %across = arith.constant {SIDE // tile} : index
  %down = arith.constant {SIDE // tile} : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %across, %gy = %down, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %size, %sy = %size, %sz = %c1) {{
    %a_tile = memref.alloc() : {shared}
    %b_tile = memref.alloc() : {shared}
    %zero = arith.constant 0.0 : f32
    %top = arith.muli %by, %size : index
    %row = arith.addi %top, %ty : index
    %left = arith.muli %bx, %size : index
    %col = arith.addi %left, %tx : index
    %total = scf.for %k0 = %c0 to %depth step %size iter_args(%so_far = %zero) -> f32 {{
      %a_col = arith.addi %k0, %tx : index
      %b_row = arith.addi %k0, %ty : index
      %x = memref.load %a[%row, %a_col] : {a}
      %y = memref.load %b[%b_row, %col] : {b}
      memref.store %x, %a_tile[%ty, %tx] : {shared}
      memref.store %y, %b_tile[%ty, %tx] : {shared}
      gpu.barrier
      %more = scf.for %k = %c0 to %size step %c1 iter_args(%sum = %so_far) -> f32 {{
        %p = memref.load %a_tile[%ty, %k] : {shared}
        %q = memref.load %b_tile[%k, %tx] : {shared}
        %product = arith.mulf %p, %q : f32
        %next = arith.addf %sum, %product : f32
        scf.yield %next : f32
      }}
      gpu.barrier
      scf.yield %more : f32
    }}
    memref.store %total, %c[%row, %col] : {c}
    gpu.terminator
  }}
  return
}}"""


def arrays():
    return {"a": np.ones((SIDE, DEPTH)), "b": np.ones((DEPTH, SIDE)), "c": np.zeros((SIDE, SIDE))}


def measure():
    """The seconds of each case, with the irlab that this process imported."""
    times = {}
    for tile in 16, 32:
        for data, arguments in ("no data", {}), ("real data", arrays()):
            work = partial(irlab.profile, kernel(tile), arguments=arguments)
            times[f"{tile} x {tile} tiles, {data}"] = seconds(work, runs=3)
    return times


def measure_in(source):
    environment = os.environ | {"PYTHONPATH": str(source)}
    output = subprocess.check_output([sys.executable, __file__, "--measure"], env=environment)
    return json.loads(output)


def compare():
    archive = subprocess.check_output(["git", "archive", RELEASE, "src"], cwd=ROOT)
    with tempfile.TemporaryDirectory() as folder:
        with tarfile.open(fileobj=io.BytesIO(archive)) as sources:
            sources.extractall(folder, filter="data")
        rounds = [
            (measure_in(ROOT / "src"), measure_in(Path(folder, "src"))) for _ in range(ROUNDS)
        ]
    for case in rounds[0][0]:
        now = statistics.median(ours[case] for ours, _ in rounds)
        then = statistics.median(released[case] for _, released in rounds)
        print(f"{case}: {now * 1000:.0f} ms; {RELEASE} takes {then / now:.1f}x as long")

    work = partial(irlab.profile, kernel(32), arguments=arrays())
    whole = seconds(partial(work, grid="all"), runs=3)
    print(f"all 4 blocks of 32 x 32, real data: {whole / seconds(work, runs=3):.1f}x one block")


if __name__ == "__main__":
    if "--measure" in sys.argv:
        print(json.dumps(measure()))
    else:
        compare()
