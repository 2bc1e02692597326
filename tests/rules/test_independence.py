"""TOSA's folds and the evaluator that judges them share no arithmetic.

If they did, a fault in it would be on both sides, and the hunter could not see it.
"""

import ast
import importlib.util
import pkgutil

import pytest

from irlab.dialects import tosa

MODULES = [f"{tosa.__name__}.{module.name}" for module in pkgutil.iter_modules(tosa.__path__)]
FOLDS = [name for name in MODULES if ".fold_" in name]
SEMANTICS = [name for name in MODULES if ".semantics" in name]
EVALUATOR = {*SEMANTICS, "irlab.dialects.tosa.dtypes", "irlab.hunter.evaluator", "irlab.ir.arrays"}


def imported_by(module):
    """The dotted name of all that the module's text imports, inside functions too."""
    source = importlib.util.find_spec(module).loader.get_source(module)
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0, f"{module} has a relative import"
            yield node.module
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def reached_from(module):
    """What the module imports, itself or through other modules of TOSA."""
    reached = set()
    waiting = [module]
    while waiting:
        new = set(imported_by(waiting.pop())) - reached
        reached |= new
        waiting += new.intersection(MODULES)
    return reached


@pytest.mark.parametrize("module", FOLDS)
def test_a_fold_imports_neither_the_evaluator_nor_its_arithmetic(module):
    assert not reached_from(module) & EVALUATOR


@pytest.mark.parametrize("module", SEMANTICS)
def test_the_evaluator_imports_neither_a_fold_nor_its_primitives(module):
    assert not reached_from(module) & {*FOLDS, "irlab.rules", "irlab.rules.primitives"}


def test_the_search_finds_an_import_that_is_there():
    assert "irlab.dialects.tosa.fold_arithmetic" in FOLDS
    assert "irlab.ir.arrays" in reached_from("irlab.dialects.tosa.semantics")
    assert "numpy" in reached_from("irlab.dialects.tosa.fold_layerwise")  # inside a function
    assert "irlab.dialects.tosa.ops" in reached_from("irlab.dialects.tosa.fold_cast")  # indirectly
