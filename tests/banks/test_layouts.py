import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from irlab.banks import Layout, LayoutError, Swizzle, tile_access
from irlab.passes.swizzle import XorSwizzle


@given(
    st.integers(1, 40),
    st.integers(1, 96),
    st.sampled_from([1, 2, 4, 8]),
    st.integers(0, 5),
    st.sampled_from([4, 8, 16]),
)
def test_a_swizzle_permutes_each_row(rows, columns, element_bytes, padding, access_bytes):
    assume(columns * element_bytes % max(access_bytes, element_bytes) == 0)
    layout = Layout(rows, columns, element_bytes, padding).swizzled(access_bytes)
    row, column = np.indices((rows, columns))
    assert (np.sort(layout.offset(row, column)) == row * layout.pitch + column).all()


@pytest.mark.parametrize("width", [4, 8, 16])
@pytest.mark.parametrize("row_bytes", [16, 32, 48, 64, 96, 128, 192, 256, 1024])
def test_the_fitted_swizzle_frees_a_column(row_bytes, width):
    access = tile_access(Layout(32, row_bytes // 2, 2).swizzled(width), "column", width, op="store")
    assert access.wavefronts == access.ideal


@pytest.mark.parametrize("element_bytes", [1, 2, 4, 8])
@pytest.mark.parametrize("row_bytes", [32, 64, 128, 256, 512, 1024])
def test_mlirs_swizzle_is_the_one_that_the_pass_writes_and_frees_ldmatrix(row_bytes, element_bytes):
    layout = Layout(64, row_bytes // element_bytes, element_bytes).swizzled_like_mlir()
    from_pass = XorSwizzle.of(layout.columns, 8 * element_bytes)
    assert [layout.swizzle.column(row, 0) for row in range(64)] == [
        from_pass.flip(row) for row in range(64)
    ]
    assert tile_access(layout, "ldmatrix").wavefronts == 4


def test_layouts_and_accesses_that_cannot_work_are_refused():
    with pytest.raises(LayoutError, match="out of a row of 24"):
        Layout(8, 24).swizzled_like_mlir()
    with pytest.raises(LayoutError, match="out of a row of 24"):
        Layout(8, 24, swizzle=Swizzle(4, 1, 4))
    with pytest.raises(IndexError, match="outside the 8 x 24 tile"):
        Layout(8, 24).address(0, 24)
    with pytest.raises(LayoutError, match="splits a 16-byte access"):
        tile_access(Layout(32, 32).swizzled(4), "row", 16)
    with pytest.raises(ValueError, match="lane 1: address 132 is misaligned"):
        tile_access(Layout(32, 32).padded(1), "column", 16)


@pytest.mark.parametrize(
    ("rows", "columns", "lanes"), [(8, 8, 8), (16, 8, 16), (24, 8, 16), (8, 32, 32), (32, 8, 32)]
)
def test_ldmatrix_takes_as_many_matrices_as_fit(rows, columns, lanes):
    cells = tile_access(Layout(rows, columns, 2), "ldmatrix").cells
    assert len(set(cells[:lanes]) - {None}) == lanes and not any(cells[lanes:])
