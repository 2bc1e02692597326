"""The modules of `irlab.ir` import one another in one direction only, and with no side effect."""

import ast
import subprocess
import sys
from graphlib import CycleError, TopologicalSorter
from importlib.util import resolve_name

import needs
import pytest


def modules_in(folder, package):
    """The file of each module in a package, by its dotted name."""
    modules = {}
    for path in folder.rglob("*.py"):
        parts = path.relative_to(folder).with_suffix("").parts
        modules[".".join([package, *parts]).removesuffix(".__init__")] = path
    return modules


def imported_by(name, path):
    """Every name that a module imports, in a function or under TYPE_CHECKING too.

    `from package import module` counts for both, since it asks the package for the name.
    """
    package = name if path.name == "__init__.py" else name.rpartition(".")[0]
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            origin = resolve_name("." * node.level + (node.module or ""), package)
            yield origin
            yield from (f"{origin}.{alias.name}" for alias in node.names)


def import_circle(folder, package):
    """The modules on one circle of imports; none if there is no circle."""
    modules = modules_in(folder, package)
    graph = {name: set(imported_by(name, path)) & set(modules) for name, path in modules.items()}
    try:
        TopologicalSorter(graph).prepare()
    except CycleError as error:
        return set(error.args[1])
    return set()


def test_ir_has_no_import_circle():
    folder = needs.ROOT / "src/irlab/ir"
    assert "irlab.ir.syntax.parser" in modules_in(folder, "irlab.ir")
    assert import_circle(folder, "irlab.ir") == set()


@pytest.mark.parametrize(
    ("way_back", "circle"),
    [
        ("import math", set()),
        ("import kit.a", {"kit.a", "kit.b"}),
        ("from .a import thing", {"kit.a", "kit.b"}),
        ("def late():\n    from kit.a import thing", {"kit.a", "kit.b"}),
        ("if TYPE_CHECKING:\n    from kit.a import Thing", {"kit.a", "kit.b"}),
        ("from kit import thing", {"kit", "kit.a", "kit.b"}),
    ],
)
def test_each_kind_of_circle_is_found(tmp_path, way_back, circle):
    (tmp_path / "__init__.py").write_text("from kit.a import thing")
    (tmp_path / "a.py").write_text("import kit.b")
    (tmp_path / "b.py").write_text(way_back)
    assert import_circle(tmp_path, "kit") == circle


def test_an_op_can_be_read_and_printed_with_no_dialect_imported():
    program = """
import sys
from irlab.ir.definitions import DEFINITIONS, OpDefinition
from irlab.ir.source import Source
from irlab.ir.syntax.parser import Parser

syntax = "$value attrs : type(result)"
DEFINITIONS["toy.number"] = OpDefinition("toy.number", "$value: i64 -> result", syntax)
print(Parser(Source("%n = toy.number 7 {odd} : i8")).module().text(wrapped=False), end="")
assert "irlab.dialects" not in sys.modules
"""
    printed = subprocess.check_output([sys.executable, "-c", program], text=True)
    assert printed == "%n = toy.number 7 {odd} : i8\n"
