"""What the bank, solver and swizzle explorers say where the model has to make a choice."""

import ast
import json

import needs
import pytest

from irlab.banks import ARCHITECTURES
from irlab.views import BankExplorer, SolverExplorer, SwizzleExplorer

EXPLORERS = {"BankExplorer": BankExplorer, "SolverExplorer": SolverExplorer}


def calls_in_the_lessons():
    for path in sorted((needs.ROOT / "notebooks").glob("*.ipynb")):
        for cell in json.loads(path.read_text(encoding="utf-8"))["cells"]:
            source = "".join(cell["source"])
            if cell["cell_type"] != "code" or not any(f"{name}(" in source for name in EXPLORERS):
                continue
            for node in ast.walk(ast.parse(source)):
                if isinstance(node, ast.Call) and getattr(node.func, "id", "") in EXPLORERS:
                    arguments = {each.arg: ast.literal_eval(each.value) for each in node.keywords}
                    yield pytest.param(node.func.id, arguments, id=path.name[:2])


@pytest.mark.parametrize(("name", "arguments"), list(calls_in_the_lessons()))
def test_on_every_gpu_a_lessons_explorer_gives_a_cost_or_says_that_none_is_published(
    name, arguments
):
    explorer = EXPLORERS[name](**arguments)
    for arch in ARCHITECTURES:
        explorer["arch"] = arch
        assert "wavefront" in explorer.summary or "has no figures for" in explorer.summary


def test_an_index_for_32_lanes_is_drawn_on_64():
    explorer = BankExplorer(rows=4, columns=64, access="[0][lane / 2 * 4]", width=16)
    explorer["arch"] = "cdna3"
    assert "4 wavefronts" in explorer.summary and "idle" in explorer.summary


def test_the_solver_counts_every_step():
    explorer = SolverExplorer(read="[lane * step % 32][0]")
    costs = {each.name: each.wavefronts for each in explorer.solution.ranking}
    assert (costs["row-major"], costs["best XOR"]) == (715, 64)
    assert "32 steps" in explorer.summary


def test_the_solver_pads_33_columns_to_36_for_wide_writes():
    explorer = SolverExplorer(write_width=16)
    explorer["columns"] = 33
    assert "row * 36 + col" in explorer.summary and "rows of 132 bytes misalign" in explorer.summary


def test_a_swizzle_keeps_its_name_on_a_short_tile():
    summary = SwizzleExplorer(rows=8, swizzle=(1, 1, 32)).summary
    assert "Swizzle<5,0,5>" in summary and "maxPhase = 32" in summary


def test_xor_on_33_columns_is_said_to_move_nothing():
    explorer = BankExplorer(columns=33, swizzle="xor")
    assert "moves nothing" in explorer.summary
    assert explorer.access.layout.c_expression() == "row * 33 + col"
