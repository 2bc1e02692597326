"""Matrix transposes through a shared tile of any layout, beside a plain copy and CuPy's own."""

import math
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from irlab.banks import Layout, LayoutError, tile_access
from irlab.gpu.device import WrongResult, find_device, plain_errors
from irlab.gpu.kernel import Kernel, Timing, constants, layout_definitions, time_runs

THREADS = 256
COPY_BYTES_PER_THREAD = 16
TILE = Layout(32, 64, element_bytes=4)
LAYOUTS = {"shared": TILE, "padded": TILE.padded(1), "swizzled": TILE.swizzled()}

COPY_KERNEL = Kernel("copy", "copy.cu", "copy")
_ELEMENTS = {1: "unsigned char", 2: "unsigned short", 4: "unsigned", 8: "unsigned long long"}


def transpose_kernel(layout: Layout | None) -> Kernel:
    """The kernel that goes through a shared tile of this layout; with None, the naive one."""
    tile = layout or TILE
    if tile.element_bytes not in _ELEMENTS:
        raise LayoutError(f"the transpose moves elements of 1, 2, 4 or 8 bytes, not {tile.element_bytes}")
    definitions = f"using Element = {_ELEMENTS[tile.element_bytes]};\n{constants(THREADS=THREADS)}"
    label, entry = (
        (f"{layout.name} transpose", "transpose_shared") if layout else ("naive transpose", "transpose_naive")
    )
    return Kernel(label, "transpose.cu", entry, definitions + layout_definitions(tile))


def tile_count(layout: Layout, height: int, width: int) -> int:
    return math.ceil(height / layout.rows) * math.ceil(width / layout.columns)


def time_transposes(height: int = 8192, width: int = 8192, layouts: Mapping[str, Layout] | None = None) -> list[Timing]:
    """Check, then time: a copy, CuPy's transpose-copy, the naive kernel (4-byte elements only) and each layout."""
    layouts = layouts or LAYOUTS
    if min(height, width) < 1:
        raise ValueError(f"a matrix needs at least one row and one column, not {height} x {width}")
    element_bytes, *others = {layout.element_bytes for layout in layouts.values()}
    if others:
        raise LayoutError("layouts that are compared must have the same element size")
    kernels = {name: transpose_kernel(layout) for name, layout in layouts.items()}
    device = find_device()

    with plain_errors() as cupy:
        dtype = np.dtype(f"u{element_bytes}")  # a transpose only moves bits
        output = cupy.empty((width, height), dtype)
        on_host = np.random.default_rng().integers(np.iinfo(dtype).max, size=(height, width), dtype=dtype)
        matrix, transposed = cupy.asarray(on_host), cupy.asarray(np.ascontiguousarray(on_host.T))

        def timed(name: str, run: Callable[[], object], expected: Any, predicted: int | None = None) -> Timing:
            output.fill(np.iinfo(dtype).max)  # a value that the input never holds
            run()
            if not cupy.array_equal(output.ravel(), expected.ravel()):
                raise WrongResult(f"The {name} transpose gave a wrong result for {height} x {width}.")
            return Timing(
                name, device.name, f"{height} x {width}", 2 * matrix.nbytes, "GB/s", time_runs(run), predicted
            )

        def run_of(kernel: Kernel, tile: Layout, shared_bytes: int) -> Callable[[], None]:
            launch = kernel.launcher((tile_count(tile, height, width),), THREADS, shared_bytes)
            return lambda: launch(matrix, output, np.uint32(height), np.uint32(width))

        copy = COPY_KERNEL.launcher((math.ceil(matrix.nbytes / COPY_BYTES_PER_THREAD / THREADS),), THREADS)
        timings = [
            timed("copy", lambda: copy(matrix, output, np.uint64(matrix.nbytes)), matrix),
            timed("CuPy", lambda: cupy.copyto(output, matrix.T), transposed),
        ]
        if element_bytes == TILE.element_bytes:
            timings.append(timed("naive", run_of(transpose_kernel(None), TILE, 0), transposed))
        for name, layout in layouts.items():
            run = run_of(kernels[name], layout, layout.size_bytes)
            timings.append(timed(name, run, transposed, tile_access(layout, "column").wavefronts))
        return timings
