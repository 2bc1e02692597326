"""An f16 tensor-core matmul whose shared tiles have any layout, beside cuBLAS."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from irlab.banks import Layout, LayoutError, tile_access
from irlab.gpu.device import WrongResult, find_device, plain_errors
from irlab.gpu.kernel import Kernel, Timing, constants, layout_definitions, time_runs

ARCH = 80
THREADS = 128
STAGES = (3, 2)  # the first whose tiles fit in the GPU's shared memory
TILE = Layout(128, 64, element_bytes=2)
LAYOUTS = {"plain": TILE, "padded": TILE.padded(8), "swizzled": TILE.swizzled_like_mlir()}


def matmul_kernel(layout: Layout, stages: int = STAGES[0]) -> Kernel:
    if layout.element_bytes != 2 or layout.rows not in (32, 64, 128) or layout.columns not in (32, 64, 128):
        raise LayoutError("a matmul tile has 2-byte elements, and 32, 64 or 128 rows and columns")
    tile_access(layout, "ldmatrix")  # refuses a padding or swizzle that breaks 16-byte rows
    definitions = constants(THREADS=THREADS, STAGES=stages) + layout_definitions(layout)
    return Kernel(f"{layout.name} matmul, {stages} stages", "matmul.cu", "matmul", definitions, ARCH)


def shared_bytes(layout: Layout, stages: int) -> int:
    return stages * 2 * layout.size_bytes


def is_close(product: Any, reference: Any) -> bool:
    """Is every element within f16 rounding of the reference? NaN never is."""
    return bool((abs(product - reference) <= 2e-3 * (abs(reference) + abs(reference).mean())).all())


def time_matmuls(
    m: int = 4096, n: int = 4096, k: int = 4096, layouts: Mapping[str, Layout] | None = None
) -> list[Timing]:
    """Check, then time an (m x k) by (k x n) product through cuBLAS and each layout. Timings name the size that ran."""
    layouts = layouts or LAYOUTS
    if min(m, n, k) < 1:
        raise ValueError(f"a product needs sizes of at least 1, not {m} x {n} x {k}")
    for layout in layouts.values():
        matmul_kernel(layout)  # refuses a bad layout, whether or not there is a GPU
    # Sizes are rounded up to whole tiles, for cuBLAS too.
    rows, columns = (max(getattr(layout, side) for layout in layouts.values()) for side in ("rows", "columns"))
    m, n, k = m + -m % rows, n + -n % rows, k + -k % columns
    device = find_device()
    device.require(ARCH, "the tensor-core matmul")
    largest = max(layouts.values(), key=lambda layout: layout.size_bytes)
    stages = next((s for s in STAGES if shared_bytes(largest, s) <= device.shared_bytes_per_block), STAGES[-1])

    with plain_errors() as cupy:
        product = cupy.empty((m, n), np.float16)
        random = np.random.default_rng()
        a, b = (cupy.asarray(random.standard_normal((size, k), np.float32).astype(np.float16)) for size in (m, n))
        reference = a.astype(np.float64) @ b.astype(np.float64).T

        def timed(name: str, run: Callable[[], object], predicted: int | None = None) -> Timing:
            product.fill(np.nan)
            run()
            if not is_close(product, reference):
                raise WrongResult(f"The {name} matmul gave a wrong result for {m} x {n} x {k}.")
            return Timing(name, device.name, f"{m} x {n} x {k}", 2 * m * n * k, "TFLOP/s", time_runs(run), predicted)

        def run_of(layout: Layout) -> Callable[[], None]:
            grid = (n // layout.rows, m // layout.rows)
            launch = matmul_kernel(layout, stages).launcher(grid, THREADS, shared_bytes(layout, stages))
            return lambda: launch(a, b, product, np.uint32(n), np.uint32(k))

        return [
            timed("cuBLAS", lambda: cupy.matmul(a, b.T, out=product)),
            *(timed(name, run_of(tile), tile_access(tile, "ldmatrix").wavefronts) for name, tile in layouts.items()),
        ]
