"""Sectors and divergence against counts worked by hand, and the events that a listener gets."""

import ast
import json
import re

import needs
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import irlab
from irlab.profiler.sectors import sectors_touched
from irlab.simulator import Listener
from irlab.views import ProfileExplorer

NAIVE = (needs.DATA / "launches/naive_transpose.mlir").read_text()
TILED = (needs.DATA / "launches/tiled_transpose.mlir").read_text()
TREE_SUM = (needs.DATA / "kernels/tree_sum.mlir").read_text()


def kernel(body, threads=64):
    """The body starts on line 3. It has %in, %n, %t, and %c0 to %c40."""
    constants = " ".join(f"%c{n} = arith.constant {n} : index" for n in range(41))
    size = f"known_block_size = array<i32: {threads}, 1, 1>"
    return f"""gpu.module @m {{ gpu.func @k(%in: memref<4096xf32>, %n: index) kernel
      attributes {{{size}}} {{ %t = gpu.thread_id x {constants}
      {body}
      gpu.return }} }}"""


def sectors(text, **options):
    costs = irlab.profile(text, **options).global_accesses
    return [(cost.requests, cost.sectors, cost.ideal) for cost in costs]


def test_the_transposes_sectors_equal_a_count_by_hand():
    # 64 x 64 floats are 128 requests of 32 lanes. Along a row, a request is 128 bytes: 4 sectors.
    # Down a column the lanes are 256 bytes apart, so each has a sector to itself.
    along_rows = 128, 128 * 4, 128 * 4
    down_columns = 128, 128 * 32, 128 * 4
    assert sectors(NAIVE, grid="all") == [along_rows, down_columns]
    assert sectors(TILED, grid="all") == [along_rows, along_rows]


@pytest.mark.parametrize(
    ("index", "loaded", "expected"),
    [
        ("0", "", (1, 1, 1)),
        ("t + 1", "", (1, 5, 4)),
        ("t * 2", "", (1, 8, 4)),
        ("31 - t", "", (1, 4, 4)),
        ("t * 4", "vector<4xf32>", (1, 16, 16)),
        ("t * 8", "vector<8xf32>", (2, 64, 32)),  # two instructions, each with half of every sector
    ],
)
def test_sectors_of_one_warp(index, loaded, expected):
    load = "memref.load %in[%i] : memref<4096xf32>"
    if loaded:
        load = f"vector.load %in[%i] : memref<4096xf32>, {loaded}"
    body = f"%i = affine.apply affine_map<(t) -> ({index})>(%t)\n %v = {load}"
    assert sectors(kernel(body, threads=32)) == [expected]


@given(
    st.lists(st.just(-1) | st.integers(0, 300), min_size=32, max_size=32),
    st.sampled_from([1, 2, 4, 8, 16]),
)
def test_sectors_equal_a_count_of_sets(addresses, width):
    touched = {start + byte for start in addresses if start >= 0 for byte in range(width)}
    actual, ideal = sectors_touched(np.array([addresses]), width)
    assert actual[0] == len({byte // 32 for byte in touched})
    assert ideal[0] == -(-len(touched) // 32)


def test_local_memory_and_amd_have_no_sectors_and_an_unknown_address_says_why():
    local = "%own = memref.alloca() : memref<1xf32>\n %v = memref.load %own[%c0] : memref<1xf32>"
    assert sectors(kernel(local)) == sectors(NAIVE, arch="cdna3") == []
    (cost,) = irlab.profile(kernel("%v = memref.load %in[%n] : memref<4096xf32>")).global_accesses
    assert cost.sectors is None and "depends on the argument %n" in cost.unknown


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("%p = arith.cmpi ult, %t, %c32 : index\n scf.if %p { }", [(2, 0)]),
        ("%p = arith.cmpi ult, %t, %c40 : index\n scf.if %p { }", [(2, 1)]),
        ("%p = arith.cmpi ult, %t, %c5 : index\n scf.if %p { scf.if %p { } }", [(2, 1), (1, 0)]),
        ("affine.if affine_set<(d) : (d mod 2 == 0)>(%t) { }", [(2, 2)]),
        ("scf.index_switch %t case 40 { scf.yield } default { scf.yield }", [(2, 1)]),
        ("scf.for %i = %c0 to %c4 step %c1 { }", [(10, 0)]),
        # Warp 0 tests 3 times, and lanes 8 up leave at the second. Lanes 40 up never enter.
        ("scf.for %i = %t to %c40 step %c32 { }", [(3 + 2, 2)]),
        ("scf.for %i = %c0 to %n step %c1 { }", [(None, None)]),
    ],
)
def test_divergence_counted_by_hand(body, expected):
    branches = irlab.profile(kernel(body)).branches
    assert [(branch.executions, branch.divergent) for branch in branches] == expected


def test_the_table_the_json_and_the_explorer_show_all_three(irlab_cli):
    report = json.loads(irlab_cli("profile", "--json", stdin=TREE_SUM).stdout)
    assert report["global_accesses"][0].items() >= {"sectors": 32, "ideal": 32}.items()
    # In the last five of its eight levels, the sum has fewer than 32 threads at work.
    assert report["branches"][1] == {"line": 20, "op": "scf.if", "executions": 64, "divergent": 5}
    assert "splits a warp in 5 of 64 executions" in irlab.profile(TREE_SUM).table()
    assert re.search(r"memref.store +256 +32  8x the ideal", irlab.profile(NAIVE).table())

    texts = [cost["text"] for cost in ProfileExplorer(TREE_SUM).drawing.scene["other_costs"]]
    assert texts == ["32 / 32 sectors", "no divergence", "5 of 64 diverge"]
    explorer = ProfileExplorer(NAIVE, grid="all")
    assert "4608 sectors" in explorer.drawing.scene["sectors_total"] and explorer.picture().png()


def test_the_manual_adds_an_analysis_in_under_30_lines(tmp_path, monkeypatch):
    page = (needs.ROOT / "docs/architecture.md").read_text(encoding="utf-8")
    example = re.search(r"(?s)## Add an analysis.*?```python\n(.*?)```", page)[1]
    assert len(example.splitlines()) < 30
    names = {}
    exec(example, names)
    traffic = names["Traffic"]()
    irlab.profile(TILED, grid="all", listeners=[traffic])
    assert traffic.bytes_by_line == dict.fromkeys([13, 14, 20, 21], 64 * 64 * 4)


class Log(Listener):
    def __init__(self):
        self.events = []

    def on_access(self, access):
        self.events.append((access.kind, access.space, access.buffer.name, access.width))

    def on_barrier(self, barrier):
        self.events.append(("barrier", int(barrier.active.sum()), int(barrier.live.sum())))

    def on_async_copies(self, copies):
        self.events.append((copies.action, copies.groups_left_pending))


def test_the_events_say_what_orders_the_accesses():
    body = """%tile = memref.alloc() : memref<64xf32, 3>
      %few = arith.cmpi ult, %t, %c40 : index
      cf.cond_br %few, ^work, ^leave
    ^work:
      %copy = nvgpu.device_async_copy %in[%t], %tile[%t], 1 : memref<4096xf32> to memref<64xf32, 3>
      %group = nvgpu.device_async_create_group %copy
      nvgpu.device_async_wait %group {numGroups = 1 : i32}
      gpu.barrier
      cf.br ^leave
    ^leave:"""
    log = Log()
    irlab.profile(kernel(body), listeners=[log])
    assert log.events == [
        ("load", "global", "%in", 4),
        ("cp.async", "shared", "%tile", 4),
        ("commit", 0),
        ("wait", 1),
        ("barrier", 40, 40),
    ]


@pytest.mark.parametrize(
    "module",
    [
        *(
            f"profiler/{name}"
            for name in ("bulk", "wavefronts", "sectors", "divergence", "patterns")
        ),
        *(f"simulator/{name}" for name in ("events", "launch", "memory", "reconvergence")),
    ],
)
def test_listeners_and_events_know_no_language(module):
    tree = ast.parse((needs.ROOT / f"src/irlab/{module}.py").read_bytes())
    imports = [node for node in ast.walk(tree) if isinstance(node, ast.ImportFrom)]
    assert not any("mlir" in node.module or "dialects" in node.module for node in imports)
    assert "Op" not in {alias.name for node in imports for alias in node.names}


def test_a_listeners_mistake_is_its_own_and_cannot_change_the_report():
    class Misspelt(Listener):
        def on_barrier(self, barrier):
            return barrier.line

    class Overwriting(Listener):
        def on_access(self, access):
            access.addresses //= 4

    with pytest.raises(AttributeError, match="line"):
        irlab.profile(TILED, listeners=[Misspelt()])
    with pytest.raises(ValueError, match="read-only"):
        irlab.profile(TILED, listeners=[Overwriting()])
