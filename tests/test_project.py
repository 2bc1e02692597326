"""The manual's examples, the direction of imports, and the wheel."""

import ast
import doctest
import importlib
import os
import re
import shutil
import subprocess
import sys
import zipfile

import needs
import pytest

SOURCE = needs.ROOT / "src/irlab"
PAGES = [needs.ROOT / "README.md", *sorted((needs.ROOT / "docs").glob("*.md"))]
LAYERS = ["ir", "banks", "rules", "dialects", "lanes", "passes", "analysis", "gpu", "views", "course", "cli"]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_pages_links_lead_somewhere_and_its_examples_run(page, tmp_path):
    text = page.read_text(encoding="utf-8")
    assert all((page.parent / link).exists() for link in re.findall(r"\]\(([\w./]+\w)\)", text))
    (tmp_path / "examples.py").write_text("\n".join(re.findall(r"(?s)```python\n(.*?)```", text)), encoding="utf-8")
    done = subprocess.run([sys.executable, "examples.py"], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("module", ["cost", "layouts", "accesses", "fragments"])
def test_the_examples_in_docstrings(module):
    failed, attempted = doctest.testmod(importlib.import_module(f"irlab.banks.{module}"))
    assert attempted and not failed


@pytest.mark.parametrize("package", LAYERS)
def test_a_package_imports_only_those_above_it(package):
    nodes = [node for path in (SOURCE / package).rglob("*.py") for node in ast.walk(ast.parse(path.read_bytes()))]
    names = [
        f"{node.module}.{alias.name}" for node in nodes if isinstance(node, ast.ImportFrom) for alias in node.names
    ]
    used = {name.split(".")[1] for name in names if name.startswith("irlab.")} & set(LAYERS)
    assert used <= set([package] if package == "banks" else LAYERS[: LAYERS.index(package) + 1])


def test_the_wheel_carries_lessons_widgets_kernels_and_recordings(tmp_path):
    uv = os.environ.get("UV") or shutil.which("uv") or needs.missing("uv")
    subprocess.run([uv, "build", "--quiet", "--out-dir", tmp_path, needs.ROOT], check=True)
    zipfile.ZipFile(next(tmp_path.glob("*.whl"))).extractall(tmp_path / "site")
    script = """
from irlab import assets, gpu, views
assert "site" in assets.LESSONS.parts and (assets.LESSONS / "00_tour.ipynb").exists()
assert views.BankExplorer().summary and gpu.bundled_recordings() and gpu.transpose.COPY_KERNEL.source
"""
    done = subprocess.run([sys.executable, "-c", script], cwd=tmp_path / "site", capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
