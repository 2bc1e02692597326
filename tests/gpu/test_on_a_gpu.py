"""Each kernel on real hardware. The runners check their own output, and raise WrongResult."""

import pytest

from irlab import Layout, gpu
from irlab.gpu.check import DUMPS
from irlab.gpu.probes import INSTRUCTIONS

pytestmark = pytest.mark.gpu


def skip_unless(arch):
    if gpu.find_device().arch < arch:
        pytest.skip(f"needs sm_{arch}")


@pytest.mark.parametrize("instruction", INSTRUCTIONS, ids=str)
def test_the_probe_sees_a_conflict(instruction):
    skip_unless(instruction.kernel.arch)
    lanes = 8 * instruction.matrices or 32
    column = [128 * lane if lane < lanes else None for lane in range(32)]
    measured = gpu.probe(
        column, instruction.bytes_per_lane, instruction.op, transpose=instruction.transpose
    )
    worst = gpu.probe([128 * lane for lane in range(32)], 4)
    assert round(32 * measured.cycles / worst.cycles) == measured.predicted == lanes


@pytest.mark.parametrize(("matrices", "transpose"), DUMPS)
def test_registers_get_what_the_fragment_map_says(matrices, transpose):
    assert gpu.dump_fragments(matrices, transpose).agrees
    assert gpu.dump_fragments(matrices, transpose, Layout(32, 8, 2).padded(8)).agrees


@pytest.mark.parametrize(("height", "width"), [(1, 1), (33, 1000), (1001, 67)])
@pytest.mark.parametrize(
    "tile",
    [Layout(32, 64), Layout(7, 24, 2), Layout(64, 128, 1), Layout(128, 128, 4), Layout(16, 16, 8)],
    ids=str,
)
def test_transposes_of_any_size_and_layout(height, width, tile):
    timings = gpu.time_transposes(
        height, width, {"plain": tile, "both": tile.swizzled().padded(0 if tile.rows == 128 else 3)}
    )
    assert [timing.name for timing in timings][-2:] == ["plain", "both"]


@pytest.mark.parametrize(("rows", "columns"), [(128, 64), (32, 32), (64, 128), (128, 32)])
def test_matmuls_of_any_size_and_layout(rows, columns):
    skip_unless(80)
    tile = Layout(rows, columns, 2)
    layouts = {"plain": tile, "padded": tile.padded(8), "swizzled": tile.swizzled_like_mlir()}
    for shape in (256, 384, 640), (100, 3, 70):
        assert [timing.name for timing in gpu.time_matmuls(*shape, layouts)] == ["cuBLAS", *layouts]


def test_too_little_memory_is_one_sentence():
    with pytest.raises(gpu.GpuUnavailable, match="too little free memory"):
        gpu.time_transposes(2**20, 2**20)
    with pytest.raises(gpu.GpuUnavailable, match="use a smaller tile"):
        gpu.probe([2**20] * 32, 4)
