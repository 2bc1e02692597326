"""What the profiler and the passes say of missing settings, lower bounds and counts of one."""

import pytest

import irlab
from irlab.simulator.options import Wording

TILE = "memref<32x32xf32, 3>"
NO_BLOCK = f"""
gpu.module @m {{ gpu.func @k(%n: index) workgroup(%tile: {TILE}) kernel {{
  %t = gpu.thread_id x
  %v = memref.load %tile[%n, %t] : {TILE}
  gpu.return
}} }}"""
ONE_ADDRESS = f"""
gpu.module @m {{ gpu.func @k(%in: memref<32xf32>) workgroup(%tile: {TILE}) kernel {{
  %c0 = arith.constant 0 : index
  %t = gpu.thread_id x
  %token = nvgpu.device_async_copy %in[%t], %tile[%c0, %c0], 1 : memref<32xf32> to {TILE}
  gpu.return
}} }}"""


def test_each_way_in_names_its_own_settings(irlab_cli):
    assert "(give it with block=)" in irlab.profile(NO_BLOCK).table()
    assert '(give it with arguments={"n": ...})' in irlab.profile(NO_BLOCK, block=32).table()
    assert "(give it with --block)" in irlab_cli("profile", stdin=NO_BLOCK).stdout
    assert "(give it with --arg n=...)" in irlab_cli("profile", "--block=32", stdin=NO_BLOCK).stdout
    assert "the pass's option block=" in irlab.solve_shared_memory(NO_BLOCK).remarks[0].message
    fields = Wording("the field 'block size'", "{name}=... in the field 'arguments'", "")
    assert "with the field 'block size'" in irlab.profile(NO_BLOCK, wording=fields).table()
    assert (
        "with n=... in the field 'arguments'"
        in irlab.profile(NO_BLOCK, block=32, wording=fields).table()
    )


def test_the_step_limit_names_its_own_setting(irlab_cli):
    with pytest.raises(irlab.IRError, match="raise the limit with max_steps="):
        irlab.profile(NO_BLOCK, block=32, max_steps=1)
    assert (
        "raise the limit with --max-steps"
        in irlab_cli("profile", "--max-steps=1", stdin=NO_BLOCK).stderr
    )


def test_an_async_copy_is_a_lower_bound_and_never_free_of_conflicts():
    result = irlab.profile(ONE_ADDRESS, block=32)
    assert result.is_lower_bound and result.accesses[0].is_lower_bound
    assert (
        "at least 1 wavefront (a lower bound" in result.total
        and "no conflict" not in result.table()
    )
    assert "lower bound" in irlab.solve_shared_memory(ONE_ADDRESS, block="32").remarks[0].message


def test_one_wavefront_is_singular():
    result = irlab.profile(NO_BLOCK, block=32, arguments={"n": 0})
    assert (
        not result.is_lower_bound
        and result.total == "Predicted for nvidia: 1 wavefront, where the ideal is 1."
    )


@pytest.mark.parametrize("like", [None, "llvm-22"])
@pytest.mark.parametrize("columns", [2, 6, 32])
def test_the_swizzle_of_an_element_wider_than_a_unit_is_put_in_words(columns, like):
    tile = f"memref<16x{columns}xi256, 3>"
    program = f"""func.func @f(%i: index, %value: i256) {{
      %tile = memref.alloc() : {tile}
      memref.store %value, %tile[%i, %i] : {tile}
      %loaded = memref.load %tile[%i, %i] : {tile}
      return
    }}"""
    explained = irlab.optimize_shared_memory(program, like=like).explain()
    assert "wider than its 16-byte unit" in explained and "42949672" not in explained
