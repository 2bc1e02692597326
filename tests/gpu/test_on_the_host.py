"""The kernels' own source, compiled for the CPU behind host.h."""

import ctypes
import subprocess
from pathlib import Path

import needs
import numpy as np
import pytest

from irlab.banks import Layout, Swizzle, fragment_map, tile_access
from irlab.gpu import fragments, matmul, transpose
from irlab.gpu.kernel import layout_definitions

RANDOM = np.random.default_rng(0)
SMALL_TILE = Layout(32, 32, 2).swizzled_like_mlir()


@pytest.fixture
def compiled(tmp_path):
    def build(source):
        (tmp_path / "kernel.cpp").write_text(
            f'#include "{Path(__file__).with_name("host.h")}"\n{source}'
        )
        flags = "-std=c++20", "-O1", "-fno-strict-aliasing", "-shared", "-fPIC", "-pthread"
        subprocess.run(
            [needs.program("g++", "g++"), *flags, "kernel.cpp", "-o", "kernel.so"],
            cwd=tmp_path,
            check=True,
        )
        run = ctypes.CDLL(str(tmp_path / "kernel.so")).run
        return lambda *arguments: run(
            *(np.ctypeslib.as_ctypes(a) if isinstance(a, np.ndarray) else a for a in arguments)
        )

    return build


def launcher(kernel, parameters):
    names = ", ".join(parameter.split()[-1] for parameter in parameters.split(","))
    start = f"launch(x, y, threads, shared, [=] {{ {kernel.entry}({names}); }});"
    signature = f'extern "C" void run(int x, int y, int threads, int shared, {parameters})'
    return f"{kernel.body}\n{signature} {{ {start} }}"


def test_c_expressions_equal_the_python_layouts(compiled):
    plain = [
        Layout(rows, columns, size)
        for rows, columns in [(40, 32), (9, 48), (33, 128)]
        for size in (1, 2, 4, 8)
    ]
    layouts = [
        *plain,
        *(tile.padded(3) for tile in plain),
        *(tile.padded(1).swizzled(width) for tile in plain for width in (4, 16)),
    ]
    layouts += [Layout(64, 64, 2).swizzled_like_mlir(), Layout(20, 16, swizzle=Swizzle(2, 4, 8))]
    functions = "".join(
        f"namespace n{i} {{ {layout_definitions(layout)} }}\n" for i, layout in enumerate(layouts)
    )
    loops = "".join(
        f"for (unsigned i = 0; i < n{i}::ROWS * n{i}::COLUMNS; i++)"
        f"*out++ = n{i}::tile_offset(i / n{i}::COLUMNS, i % n{i}::COLUMNS);"
        for i in range(len(layouts))
    )
    expected = np.concatenate(
        [layout.offset(*np.indices((layout.rows, layout.columns))).ravel() for layout in layouts]
    )
    offsets = np.zeros(expected.shape, np.uint32)
    compiled(f'{functions} extern "C" void run(unsigned* out) {{ {loops} }}')(offsets)
    assert (offsets == expected).all()


@pytest.mark.parametrize(
    "layout", [None, *transpose.LAYOUTS.values(), Layout(7, 24, 2, padding=3).swizzled()], ids=str
)
def test_transpose(compiled, layout):
    tile, kernel = layout or transpose.TILE, transpose.transpose_kernel(layout)
    run = compiled(launcher(kernel, "Element* in, Element* out, int height, int width"))
    for height, width in (1, 1), (32, 64), (45, 70):
        matrix = RANDOM.integers(1, 2**16, (height, width)).astype(f"u{tile.element_bytes}")
        result = np.zeros((width, height), matrix.dtype)
        run(
            transpose.tile_count(tile, height, width),
            1,
            transpose.THREADS,
            tile.size_bytes,
            matrix,
            result,
            height,
            width,
        )
        assert (result == matrix.T).all()


@pytest.mark.parametrize(
    ("layout", "stages", "shape"),
    [
        *((layout, 3, (128, 128, 128)) for layout in matmul.LAYOUTS.values()),
        *((SMALL_TILE, stages, (64, 96, 160)) for stages in matmul.STAGES),
    ],
    ids=str,
)
def test_matmul(compiled, layout, stages, shape):
    m, n, k = shape
    a, b = (RANDOM.standard_normal((rows, k)).astype(np.float16) for rows in (m, n))
    product = np.full((m, n), np.nan, np.float16)
    run = compiled(
        launcher(matmul.matmul_kernel(layout, stages), "Half* a, Half* b, Half* c, int n, int k")
    )
    halves = (array.view(np.uint16) for array in (a, b, product))
    run(
        n // layout.rows,
        m // layout.rows,
        matmul.THREADS,
        matmul.shared_bytes(layout, stages),
        *halves,
        n,
        k,
    )
    reference = a.astype(float) @ b.astype(float).T
    assert matmul.is_close(product, reference) and not matmul.is_close(
        np.roll(product, 1, axis=0), reference
    )


@pytest.mark.parametrize("transposed", [False, True])
def test_ldmatrix_dump(compiled, transposed):
    layout = fragments.TILE
    tile = np.arange(layout.rows * layout.columns, dtype=np.uint16).reshape(layout.rows, -1)
    rows, columns = np.array(tile_access(layout, "ldmatrix").cells, np.int32).T.copy()
    registers = np.zeros((32, 4, 2), np.uint16)
    run = compiled(
        launcher(
            fragments.fragments_kernel(4, transposed),
            "Half* tile, int* rows, int* columns, unsigned* out",
        )
    )
    run(1, 1, 32, layout.size_bytes, tile, rows, columns, registers)
    lane, element = np.moveaxis(fragment_map(4, transposed), -1, 0)
    assert (registers == tile[rows[lane], columns[lane] + element]).all()
