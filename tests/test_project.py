"""The manual's examples, and the direction of imports."""

import ast
import doctest
import importlib
import re
import shlex
import subprocess
import sys

import needs
import pytest

SOURCE = needs.ROOT / "src/irlab"
PAGES = [needs.ROOT / "README.md", *sorted((needs.ROOT / "docs").glob("*.md"))]
LAYERS = [
    "ir",
    "banks",
    "rules",
    "dialects",
    "simulator",
    "profiler",
    "passes",
    "hunter",
    "analysis",
    "gpu",
    "views",
    "course",
    "cli",
]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_pages_links_lead_somewhere_and_its_examples_run(page, tmp_path):
    text = page.read_text(encoding="utf-8")
    assert all((page.parent / link).exists() for link in re.findall(r"\]\(([\w./]+\w)\)", text))
    (tmp_path / "examples.py").write_text("\n".join(re.findall(r"(?s)```python\n(.*?)```", text)), encoding="utf-8")
    done = subprocess.run([sys.executable, "examples.py"], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_pages_commands_print_what_it_shows(page, irlab_cli, monkeypatch):
    monkeypatch.chdir(needs.ROOT)
    for command, shown in re.findall(r"(?s)```console\n\$ irlab (.*?)\n(.*?)```", page.read_text(encoding="utf-8")):
        done = irlab_cli(*shlex.split(command))
        assert done.stderr + done.stdout == shown


@pytest.mark.parametrize("module", ["cost", "layouts", "accesses", "fragments", "swizzles", "expressions", "solver"])
def test_the_examples_in_docstrings(module):
    failed, attempted = doctest.testmod(importlib.import_module(f"irlab.banks.{module}"))
    assert attempted and not failed


@pytest.mark.parametrize("package", LAYERS)
def test_a_package_imports_only_those_above_it(package):
    nodes = [node for path in (SOURCE / package).rglob("*.py") for node in ast.walk(ast.parse(path.read_bytes()))]
    names = [
        f"{getattr(node, 'module', None) or ''}.{alias.name}".lstrip(".")
        for node in nodes
        if isinstance(node, ast.Import | ast.ImportFrom)
        for alias in node.names
    ]
    assert not any(node.level for node in nodes if isinstance(node, ast.ImportFrom))  # which this could not follow
    used = {name.split(".")[1] for name in names if name.startswith("irlab.")} & set(LAYERS)
    assert used <= set([package] if package == "banks" else LAYERS[: LAYERS.index(package) + 1])


def test_no_package_is_outside_the_order():
    assert {path.parent.name for path in SOURCE.glob("*/__init__.py")} == set(LAYERS)
