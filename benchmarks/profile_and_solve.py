"""The profiler on 100,000 warp accesses, and the solver on a 128 x 64 tile."""

import numpy as np
from timing import seconds

import irlab
from irlab.banks import Layout, solve, sweep


def kernel(iterations):
    """Eight warps make two shared accesses an iteration. Addresses repeat only after 4,096."""
    return f"""func.func @k(%in: memref<256xf32>) {{
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c256 = arith.constant 256 : index
  %iterations = arith.constant {iterations} : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%t, %ty, %tz) in (%sx = %c256, %sy = %c1, %sz = %c1) {{
    %tile = memref.alloc() : memref<128x64xf32, 3>
    %v = memref.load %in[%t] : memref<256xf32>
    scf.for %i = %c0 to %iterations step %c1 {{
      %row = affine.apply affine_map<(t, i) -> ((t + i) mod 128)>(%t, %i)
      %col = affine.apply affine_map<(t, i) -> ((t floordiv 32 + i floordiv 64) mod 64)>(%t, %i)
      memref.store %v, %tile[%row, %col] : memref<128x64xf32, 3>
      %w = memref.load %tile[%col, %col] : memref<128x64xf32, 3>
    }}
    gpu.terminator
  }}
  return
}}"""


def time_the_profiler():
    text = kernel(6250)
    addresses = np.random.default_rng(0).integers(8192, size=(100_000, 32)) * 4
    assert irlab.profile(text).ideal == 100_000
    whole = seconds(lambda: irlab.profile(text))
    bare = seconds(lambda: irlab.wavefronts(addresses, 4))
    comparison = f"{whole / bare:.1f}x `wavefronts` on as many"
    print(f"profile, 256 threads, 100,000 warp accesses: {whole:.2f} s, {comparison}")


def seconds_to_solve(tile, patterns, runs=5):
    return seconds(lambda: solve(tile, [sweep(tile, *each) for each in patterns]), runs)


def time_the_solver():
    halves = Layout(128, 64, 2)
    floats = Layout(128, 64, 4)
    rows_and_columns = [("row", 4), ("column", 4)]
    blocks = ("[lane / 8][lane % 8]", 4)
    problems = {
        "f16, 16-byte rows and ldmatrix": (halves, [("row", 16), ("ldmatrix", 16)]),
        "f32, rows and columns": (floats, rows_and_columns),
        "f32, 16-byte rows and 4-byte columns": (floats, [("row", 16), ("column", 4)]),
        "f32, rows, columns and 4 x 8 blocks": (floats, [*rows_and_columns, blocks]),
    }
    for name, (tile, patterns) in problems.items():
        time = seconds_to_solve(tile, patterns)
        print(f"solve 128 x 64 {name}: {time * 1000:.0f} ms, {time * 60:.1f} frames at 60 Hz")

    tiles = [Layout(128, columns) for columns in range(1, 129)]
    times = [1000 * seconds_to_solve(tile, [("row",), ("column",)], runs=1) for tile in tiles]
    print(
        f"128 rows of 1 to 128 columns: median {np.median(times):.0f} ms, most {max(times):.0f} ms"
    )


if __name__ == "__main__":
    time_the_profiler()
    time_the_solver()
