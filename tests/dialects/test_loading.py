"""Dialects are tables until `load` is called, and each way into irlab calls it."""

import subprocess
import sys

import needs
import pytest

from irlab.dialects import DIALECTS, reading
from irlab.ir import IRError
from irlab.passes import run

FUNCTION = "func.func @f(%a: i32) { %0 = arith.addi %a, %a : i32 return }"
BUILD_AN_OP = """
from irlab.ir import IntegerAttr, IntegerType, Op
one = IntegerAttr.of(1, IntegerType(32))
assert Op("arith.constant", [], [one.type], {"value": one}).result.constant == one
"""


def in_a_fresh_process(code):
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def test_importing_the_dialects_registers_nothing():
    in_a_fresh_process("""
import importlib, pkgutil
import irlab.ir.syntax.directives, irlab.ir.syntax.parser
from irlab.ir.constraints import ATTRIBUTES, TYPES
from irlab.ir.definitions import DEFINITIONS
from irlab.ir.syntax.formats import DIRECTIVES

tables = [DEFINITIONS, TYPES, ATTRIBUTES, DIRECTIVES]
before = [dict(table) for table in tables]
import irlab.dialects
for module in pkgutil.walk_packages(irlab.dialects.__path__, "irlab.dialects."):
    importlib.import_module(module.name)
assert tables == before and not DEFINITIONS

irlab.dialects.load()
assert all(len(table) > len(old) for table, old in zip(tables, before))
""")


WAYS_IN = {
    "reading": f"from irlab.dialects.reading import parse; parse({FUNCTION!r})",
    "parse": f"import irlab; irlab.parse({FUNCTION!r})",
    "run": f"from irlab.passes import run; assert run({FUNCTION!r}, 'canonicalize').ok",
    "hunt": "from irlab.analysis import hunt",
    "profile": "from irlab import profile",
    "verify": "from irlab import verify",
}


@pytest.mark.parametrize("way", WAYS_IN)
def test_ops_are_known_after_each_way_in(way):
    in_a_fresh_process(WAYS_IN[way] + BUILD_AN_OP)


def test_a_fold_may_be_written_before_anything_is_loaded():
    in_a_fresh_process("""
from irlab.rules import fold

@fold("tosa.sub")
def keep_left(op):
    return op["a"]

import irlab
text = '''func.func @f(%a: tensor<i32>) -> tensor<i32> {
  %0 = tosa.sub %a, %a : (tensor<i32>, tensor<i32>) -> tensor<i32>
  return %0 : tensor<i32>
}'''
assert irlab.canonicalize(text, rules=[keep_left]).applied == ["keep_left"]
""")


def test_reading_text_does_not_load_numpy():
    in_a_fresh_process(WAYS_IN["run"] + "; import sys; assert 'numpy' not in sys.modules")


def test_no_two_dialects_give_one_word_two_meanings():
    for table in "types", "attributes", "directives":
        words = [word for dialect in DIALECTS for word in getattr(dialect, table)]
        assert len(words) == len(set(words))


def test_reading_raises_the_error_that_running_reports_first():
    text = """
    func.func @bad_signature(%a: f32) { %0 = "arith.addi"(%a, %a) : (f32, f32) -> f32 return }
    func.func @bad_return() -> i32 { return }
    """
    errors = run(text).errors
    assert len(errors) == 2
    with pytest.raises(IRError) as raised:
        reading.parse(text)
    assert str(raised.value) == str(IRError(errors[0].location, errors[0].message))
    assert reading.parse(text, verify=False)


def test_comparisons_of_indices_are_read_and_printed_as_mlir_does():
    text = """func.func @f(%a: index, %b: index) -> (i1, i1) {
      %0 = index.cmp ult(%a, %b)
      %1 = index.bool.constant true
      return %0, %1 : i1, i1
    }"""
    generic = needs.as_mlir_reads_it(text)
    for spelling in text, generic:
        result = run(spelling)
        assert result.diagnostics == []
        assert needs.as_mlir_reads_it(str(result.module)) == generic
