"""The code keeps the house style, and the checker in style.py can tell when it does not."""

import ast

import needs
import pytest
import style

SOURCE = needs.ROOT / "src"


def faults_in(text):
    return sorted(style.faults(ast.parse(text)))


@pytest.mark.parametrize("place", ["src", "tests", "tools", "benchmarks", "conftest.py"])
def test_nothing_multiplies_by_a_condition_or_nests_conditional_expressions(place):
    sources = style.read_sources(needs.ROOT / place)
    assert sources
    found = []
    for path, text in sources.items():
        found += [f"{path}:{line}: {what}" for line, what in faults_in(text)]
    assert not found, "\n".join(found)


def test_no_source_file_is_too_long():
    sources = style.read_sources(SOURCE)
    assert [str(path) for path, text in sources.items() if style.is_too_long(text)] == []


def test_any_is_rare_in_the_source():
    everything = "".join(style.read_sources(SOURCE).values())
    is_common = style.has_too_much_any(everything)
    assert not is_common, f"{style.uses_of_any(everything)} in {style.line_count(everything)} lines"


@pytest.mark.parametrize(
    "text",
    [
        "'s' * (count != 1)",
        "(count > 1) * ['more']",
        "[note] * (not quiet)",
        "[note] * (loud and late)",
        "[note] * bool(notes)",
        "(op,) * isinstance(op, Op)",
        "'?' * dim.is_dynamic",
        "'?' * shape.has_unknown_size()",
        "size * (size > 0)",
        "notes *= count > 0",
        "def add(name, sees_unknown: bool): return [name] * sees_unknown",
        "signed: bool; f'{sign}' * self.signed",
        "plural = count != 1; 's' * plural",
    ],
)
def test_the_checker_finds_a_multiplication_by_a_condition(text):
    assert faults_in(f"pass\n{text}") == [(2, "multiplies by a condition")]


@pytest.mark.parametrize(
    "text",
    [
        "a if p else b if q else c",
        "(a if q else b) if p else c",
        "a if (p if q else r) else b",
        "f(a if q else b) if p else c",
    ],
)
def test_the_checker_finds_a_nested_conditional_expression(text):
    assert faults_in(f"pass\n{text}") == [(2, "nests conditional expressions")]


@pytest.mark.parametrize(
    "text",
    [
        "'-' * width",
        "[0] * len(shape)",
        "def pad(count: int): return ' ' * count",
        "rows[0] = a < b; [0] * (rows + 1)",
        "f(a if p else b, c if q else d)",
    ],
)
def test_the_checker_lets_plain_code_through(text):
    assert faults_in(text) == []


def test_the_checker_allows_450_lines_and_no_more():
    assert not style.is_too_long("pass\n" * 450)
    assert style.is_too_long("pass\n" * 450 + "pass")


def test_the_checker_allows_8_any_in_1000_lines_however_they_are_written():
    uses = "from typing import Any\nx: typing.Any\ny: 'dict[Any, Any]'\nz: AnyStr = any(Many)\n"
    assert style.uses_of_any(uses) == 4
    assert not style.has_too_much_any(uses * 2 + "pass\n" * 992)
    assert style.has_too_much_any(uses * 2 + "pass\n" * 991)
