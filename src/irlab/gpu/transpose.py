"""Matrix transposes through a shared tile of any layout, beside a plain copy and CuPy's own."""

import math
from collections.abc import Callable, Mapping

import numpy as np
from numpy.typing import NDArray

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
    tile = TILE if layout is None else layout
    if tile.element_bytes not in _ELEMENTS:
        raise LayoutError(
            f"the transpose moves elements of 1, 2, 4 or 8 bytes, not {tile.element_bytes}"
        )
    definitions = f"using Element = {_ELEMENTS[tile.element_bytes]};\n"
    definitions += constants(THREADS=THREADS) + layout_definitions(tile)
    if not layout:
        return Kernel("naive transpose", "transpose.cu", "transpose_naive", definitions)
    return Kernel(f"{layout.name} transpose", "transpose.cu", "transpose_shared", definitions)


def tile_count(layout: Layout, height: int, width: int) -> int:
    """How many tiles it takes to cover a matrix."""
    return math.ceil(height / layout.rows) * math.ceil(width / layout.columns)


def time_transposes(
    height: int = 8192, width: int = 8192, layouts: Mapping[str, Layout] | None = None
) -> list[Timing]:
    """Check, then time a copy, CuPy's transpose-copy, the naive kernel and each layout's kernel.

    The naive kernel runs only for 4-byte elements.
    """
    if not layouts:
        layouts = LAYOUTS
    size = f"{height} x {width}"
    if min(height, width) < 1:
        raise ValueError(f"a matrix needs at least one row and one column, not {size}")
    element_sizes = {layout.element_bytes for layout in layouts.values()}
    if len(element_sizes) > 1:
        raise LayoutError("layouts that are compared must have the same element size")
    element_bytes = element_sizes.pop()
    kernels = {name: transpose_kernel(layout) for name, layout in layouts.items()}
    device = find_device()

    with plain_errors() as cupy:
        dtype = np.dtype(f"u{element_bytes}")  # a transpose only moves bits
        unwritten = np.iinfo(dtype).max  # a value that the input never holds
        output = cupy.empty((width, height), dtype)
        on_host = np.random.default_rng().integers(unwritten, size=(height, width), dtype=dtype)
        matrix = cupy.asarray(on_host)
        transposed = cupy.asarray(np.ascontiguousarray(on_host.T))
        bytes_moved = 2 * matrix.nbytes

        def timed(
            name: str,
            run: Callable[[], object],
            expected: NDArray[np.unsignedinteger],
            predicted: int | None = None,
        ) -> Timing:
            output.fill(unwritten)
            run()
            if not cupy.array_equal(output.ravel(), expected.ravel()):
                raise WrongResult(f"The {name} transpose gave a wrong result for {size}.")
            return Timing(name, device.name, size, bytes_moved, "GB/s", time_runs(run), predicted)

        def run_of(kernel: Kernel, tile: Layout, shared_bytes: int) -> Callable[[], None]:
            launch = kernel.launcher((tile_count(tile, height, width),), THREADS, shared_bytes)
            return lambda: launch(matrix, output, np.uint32(height), np.uint32(width))

        copy_blocks = math.ceil(matrix.nbytes / COPY_BYTES_PER_THREAD / THREADS)
        copy = COPY_KERNEL.launcher((copy_blocks,), THREADS)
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
