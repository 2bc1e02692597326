"""Whole grids, on real data."""

import json

import needs
import numpy as np
import pytest

import irlab
from irlab.simulator import LaunchError

LAUNCHES = needs.DATA / "launches"
MATMUL = (LAUNCHES / "tiled_matmul.mlir").read_text()
TILED = (LAUNCHES / "tiled_transpose.mlir").read_text()
NAIVE = (LAUNCHES / "naive_transpose.mlir").read_text()


def kernel(body, parameters="%out: memref<?xindex>", threads=32):
    """A kernel with no grid of its own. It has %t, %b, %id, and %c0 to %c4."""
    constants = "\n".join(f"%c{n} = arith.constant {n} : index" for n in range(5))
    return f"""gpu.module @m {{ gpu.func @k({parameters}) kernel
      attributes {{known_block_size = array<i32: {threads}, 1, 1>}} {{
      %t = gpu.thread_id x
      %b = gpu.block_id x
      %id = gpu.global_id x
      {constants}
      {body}
      gpu.return }} }}"""


def output_of(text, grid, size, **options):
    result = irlab.profile(text, grid=grid, arguments={"out": np.zeros(size)}, **options)
    assert result.diagnostics == []
    return result.outputs["out"].tolist()


@pytest.mark.parametrize("path", sorted(LAUNCHES.glob("*.mlir")), ids=lambda path: path.stem)
def test_mlir_accepts_the_samples(path):
    assert needs.mlir_opt(path.read_text()).returncode == 0


@pytest.mark.parametrize(("m", "k", "n"), [(1, 1, 1), (64, 48, 32), (37, 50, 21), (150, 20, 170)])
def test_a_tiled_matmul_over_its_whole_grid_equals_numpy(m, k, n):
    draw = np.random.default_rng(0)
    a = draw.standard_normal((m, k), np.float32)
    b = draw.standard_normal((k, n), np.float32)
    c = np.zeros((m, n), np.float32)
    result = irlab.profile(MATMUL, grid="all", arguments={"a": a, "b": b, "c": c})
    assert result.diagnostics == [] and not np.ma.is_masked(result.outputs["c"])
    np.testing.assert_allclose(result.outputs["c"], a @ b, atol=1e-4)
    assert not c.any()  # the caller's array is left as it was


def test_a_grid_costs_what_its_blocks_cost_one_by_one():
    def counts(**options):
        arrays = {"a": np.ones((37, 50)), "b": np.ones((50, 21)), "c": np.zeros((37, 21))}
        result = irlab.profile(MATMUL, arguments=arrays, **options)
        divergent = sum(branch.divergent for branch in result.branches)
        return np.array([result.wavefronts, result.sectors, result.ideal_sectors, divergent])

    one_by_one = sum(counts(block_id=(x, y)) for x in range(2) for y in range(3))
    assert one_by_one.all() and counts(grid="all").tolist() == one_by_one.tolist()


def test_one_block_is_the_default_and_the_flag_runs_more(irlab_cli):
    def wavefronts(*flags):
        done = irlab_cli("profile", "--json", *flags, stdin=TILED)
        return [access["wavefronts"] for access in json.loads(done.stdout)["accesses"]]

    assert wavefronts() == [32, 1024]
    assert wavefronts("--grid=2") == [64, 2048]
    assert wavefronts("--grid", "all") == wavefronts("--grid=2x2") == [128, 4096]
    assert (
        "4 blocks of 32 x 8 x 1 threads" in irlab_cli("profile", "--grid=all", stdin=TILED).stdout
    )


@pytest.mark.parametrize("text", [NAIVE, TILED], ids=["naive", "tiled"])
def test_the_transposes_transpose(text):
    square = np.arange(64 * 64).reshape(64, 64)
    result = irlab.profile(text, grid="all", arguments={"in": square, "out": 0 * square})
    assert result.outputs["out"].tolist() == square.T.tolist()


@pytest.mark.parametrize("threads", [32, 40])
def test_each_block_has_its_own_shared_memory_and_each_thread_its_own_local(threads):
    body = """%shared = memref.alloc() : memref<3xindex, 3>
      %local = memref.alloca() : memref<1xindex>
      memref.store %b, %shared[%c2] : memref<3xindex, 3>
      memref.store %t, %local[%c0] : memref<1xindex>
      gpu.barrier
      %mine = memref.load %local[%c0] : memref<1xindex>
      %ours = memref.load %shared[%c2] : memref<3xindex, 3>
      %both = affine.apply affine_map<(b, t) -> (b * 100 + t)>(%ours, %mine)
      memref.store %both, %out[%id] : memref<?xindex>"""
    expected = [block * 100 + thread for block in range(600) for thread in range(threads)]
    assert output_of(kernel(body, threads=threads), 600, 600 * threads) == expected


def test_a_block_finds_nothing_of_an_earlier_one_in_shared_memory():
    body = """%shared = memref.alloc() : memref<1xindex, 3>
      %old = memref.load %shared[%c0] : memref<1xindex, 3>
      memref.store %b, %shared[%c0] : memref<1xindex, 3>
      memref.store %old, %out[%b] : memref<?xindex>"""
    assert output_of(kernel(body), 600, 600) == [None] * 600


def test_blocks_may_choose_different_buffers():
    body = """%even = memref.alloc() : memref<1xindex, 3>
      %odd = memref.alloc() : memref<1xindex, 3>
      memref.store %c3, %even[%c0] : memref<1xindex, 3>
      memref.store %c4, %odd[%c0] : memref<1xindex, 3>
      %is_odd = arith.index_cast %b : index to i1
      %chosen = arith.select %is_odd, %odd, %even : memref<1xindex, 3>
      %v = memref.load %chosen[%c0] : memref<1xindex, 3>
      memref.store %v, %out[%b] : memref<?xindex>"""
    assert output_of(kernel(body), 4, 4) == [3, 4, 3, 4]


def test_the_launch_sets_the_grids_size_and_the_dynamic_shared_memory():
    space = "#gpu.address_space<workgroup>"
    body = f"""%bytes = gpu.dynamic_shared_memory : memref<?xi8, {space}>
      %words = memref.view %bytes[%c0][] : memref<?xi8, {space}> to memref<32xindex, {space}>
      %blocks = gpu.grid_dim x
      memref.store %blocks, %words[%t] : memref<32xindex, {space}>
      %v = memref.load %words[%t] : memref<32xindex, {space}>
      memref.store %v, %out[%id] : memref<?xindex>"""
    assert output_of(kernel(body), 3, 96, shared_mem=256) == [3] * 96
    (store, _) = irlab.profile(kernel(body), grid=3, shared_mem=128).diagnostics
    assert "out of bounds: lane 16 of warp 0 (thread 16, 0, 0) of block (0, 0, 0)" in store.message


def test_a_fault_in_a_later_block_names_it():
    body = "memref.store %t, %out[%id] : memref<?xindex>"
    result = irlab.profile(kernel(body), grid=600, arguments={"out": np.zeros(590 * 32 + 5)})
    assert "lane 5 of warp 0 (thread 5, 0, 0) of block (590, 0, 0)" in result.diagnostics[0].message
    assert result.ok and "out of bounds" in result.global_accesses[0].unknown


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"grid": "all"}, "does not give the size of @k's grid"),
        ({"grid": "4x0"}, "other than 'all' is one to three whole numbers"),
        ({"grid": (65535, 65535)}, "over irlab's limit"),
        ({"grid": 4, "block_id": 1}, "cannot have a block id"),
        ({"shared_mem": -1}, "a number of bytes"),
        ({"shared_mem": "lots"}, "a number of bytes"),
    ],
)
def test_a_launch_that_makes_no_sense_is_refused(options, message):
    with pytest.raises(LaunchError, match=message):
        irlab.profile(kernel(""), **options)


def test_the_solver_takes_the_arrays_and_the_grid_that_the_profiler_takes(irlab_cli):
    tile = "memref<32x32xf32, 3>"
    body = f"""%tile = memref.alloc() : {tile}
      %row = memref.load %rows[%id] : memref<?xindex>
      %v = memref.load %tile[%row, %c0] : {tile}"""
    text = kernel(body, "%rows: memref<?xindex>")
    assert "addresses-known" in irlab.solve_shared_memory(text).remarks[0].message

    arguments = {"rows": np.concatenate([np.zeros(32), np.arange(32)])}  # block 1 has a conflict
    assert not irlab.solve_shared_memory(text, arguments=arguments).applied
    solved = irlab.solve_shared_memory(text, arguments=arguments, grid=2).module
    assert irlab.profile(text, arguments=arguments, grid=2).wavefronts == 33
    assert irlab.profile(solved, arguments=arguments, grid=2).wavefronts == 2
    assert (
        "4224 wavefronts"
        in irlab_cli("opt", "--irlab-solve-shared-memory=grid=all", stdin=TILED).stderr
    )


def test_a_loop_is_replayed_only_while_it_would_do_the_same():
    """The inner loop sums a table: at first unknown, then written, then written again."""
    body = """%table = memref.alloc() : memref<4xindex, 3>
      scf.for %round = %c0 to %c4 step %c1 {
        %total = scf.for %i = %c0 to %c4 step %c1 iter_args(%sum = %c0) -> index {
          %v = memref.load %table[%i] : memref<4xindex, 3>
          %next = arith.addi %sum, %v : index
          scf.yield %next : index
        }
        memref.store %total, %out[%round] : memref<?xindex>
        %is_late = arith.cmpi uge, %round, %c1 : index
        scf.if %is_late { memref.store %round, %table[%t] : memref<4xindex, 3> }
      }"""
    assert output_of(kernel(body, threads=4), 1, 4) == [None, None, 4, 8]
    load, _ = irlab.profile(kernel(body, threads=4)).accesses
    numbers = [[each.number for each in run.iterations] for run in load.trace.executions]
    assert load.wavefronts == 16 and numbers == [[r, i] for r in range(4) for i in range(4)]
