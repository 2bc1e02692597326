"""The profiler on 100,000 warp accesses, and the solver on a 128 x 64 tile."""

import numpy as np
from timing import seconds

import irlab
from irlab.banks import Layout, solve, sweep


def kernel(turns):
    """Eight warps make two shared accesses a turn, at addresses that do not repeat for 4,096 turns."""
    return f"""func.func @k(%in: memref<256xf32>) {{
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c256 = arith.constant 256 : index
  %turns = arith.constant {turns} : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%t, %ty, %tz) in (%sx = %c256, %sy = %c1, %sz = %c1) {{
    %tile = memref.alloc() : memref<128x64xf32, 3>
    %v = memref.load %in[%t] : memref<256xf32>
    scf.for %i = %c0 to %turns step %c1 {{
      %row = affine.apply affine_map<(t, i) -> ((t + i) mod 128)>(%t, %i)
      %col = affine.apply affine_map<(t, i) -> ((t floordiv 32 + i floordiv 64) mod 64)>(%t, %i)
      memref.store %v, %tile[%row, %col] : memref<128x64xf32, 3>
      %w = memref.load %tile[%col, %col] : memref<128x64xf32, 3>
    }}
    gpu.terminator
  }}
  return
}}"""


if __name__ == "__main__":
    text, addresses = kernel(6250), np.random.default_rng(0).integers(8192, size=(100_000, 32)) * 4
    assert irlab.profile(text).ideal == 100_000
    whole, bare = seconds(lambda: irlab.profile(text)), seconds(lambda: irlab.wavefronts(addresses, 4))
    print(f"profile, 256 threads, 100,000 warp accesses: {whole:.2f} s, {whole / bare:.1f}x `wavefronts` on as many")

    halves, floats = Layout(128, 64, 2), Layout(128, 64, 4)
    problems = {
        "f16, 16-byte rows and ldmatrix": (halves, [("row", 16), ("ldmatrix", 16)]),
        "f32, rows and columns": (floats, [("row", 4), ("column", 4)]),
        "f32, 16-byte rows and 4-byte columns": (floats, [("row", 16), ("column", 4)]),
        "f32, rows, columns and 4 x 8 blocks": (floats, [("row", 4), ("column", 4), ("[lane / 8][lane % 8]", 4)]),
    }
    for name, (tile, patterns) in problems.items():
        time = seconds(lambda: solve(tile, [sweep(tile, *each) for each in patterns]))  # noqa: B023
        print(f"solve 128 x 64 {name}: {time * 1000:.0f} ms, {time * 60:.1f} frames at 60 Hz")
    times = [
        seconds(lambda: solve(tile, [sweep(tile, "row"), sweep(tile, "column")]), 1)  # noqa: B023
        for tile in (Layout(128, columns) for columns in range(1, 129))
    ]
    print(f"128 rows of 1 to 128 columns: median {np.median(times) * 1000:.0f} ms, most {max(times) * 1000:.0f} ms")
