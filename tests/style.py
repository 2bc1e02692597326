"""The house style that ruff has no rule for. test_style.py holds the code to it.

`python tests/style.py PATH ...` lists what breaks it, and suspects that only a reader can judge.
"""

import ast
import re
import sys
from pathlib import Path

MOST_LINES = 450
MOST_ANY_IN_1000_LINES = 8
TRUTH_FUNCTIONS = {
    "bool",
    "any",
    "all",
    "isinstance",
    "callable",
    "hasattr",
    "startswith",
    "endswith",
}
SEQUENCES = ast.List | ast.Tuple | ast.JoinedStr | ast.ListComp


def name_of(node):
    """The last name in `x` or `thing.x`, and "" for any other expression."""
    if isinstance(node, ast.Name):
        return node.id
    if isinstance(node, ast.Attribute):
        return node.attr
    return ""


def is_condition(node):
    if isinstance(node, ast.UnaryOp):
        return isinstance(node.op, ast.Not)
    if isinstance(node, ast.Call):
        return name_of(node.func) in TRUTH_FUNCTIONS or is_condition(node.func)
    if isinstance(node, ast.Compare | ast.BoolOp):
        return True
    return name_of(node).startswith(("is_", "has_"))


def is_sequence(node):
    if isinstance(node, ast.Constant):
        return isinstance(node.value, str | bytes)
    return isinstance(node, SEQUENCES)


def flags_in(tree):
    """The names that are annotated `bool`, or are given a condition, anywhere in a file."""
    for node in ast.walk(tree):
        if isinstance(node, ast.arg) and name_of(node.annotation) == "bool":
            yield node.arg
        elif isinstance(node, ast.AnnAssign) and name_of(node.annotation) == "bool":
            yield name_of(node.target)
        elif isinstance(node, ast.Assign) and is_condition(node.value):
            yield from map(name_of, node.targets)


def products(tree):
    """The line and the two factors of each `*` and `*=`, once in either order."""
    for node in ast.walk(tree):
        if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Mult):
            yield node.lineno, node.left, node.right
            yield node.lineno, node.right, node.left
        elif isinstance(node, ast.AugAssign) and isinstance(node.op, ast.Mult):
            yield node.lineno, node.target, node.value


def faults(tree):
    """Each line that multiplies by a condition, or nests conditional expressions."""
    flags = set(flags_in(tree)) - {""}
    for line, factor, multiplier in products(tree):
        repeats_by_a_flag = is_sequence(factor) and name_of(multiplier) in flags
        if repeats_by_a_flag or is_condition(multiplier):
            yield line, "multiplies by a condition"
    for node in ast.walk(tree):
        if isinstance(node, ast.IfExp):
            conditionals = [each for each in ast.walk(node) if isinstance(each, ast.IfExp)]
            if len(conditionals) > 1:
                yield node.lineno, "nests conditional expressions"


def repeated_sequences(tree):
    """Each line that repeats a sequence. Only a reader can tell whether the count is a flag."""
    for line, factor, multiplier in products(tree):
        if is_sequence(factor):
            yield line, f"repeats a sequence: is `{ast.unparse(multiplier)}` a count?"


def line_count(text):
    return len(text.splitlines())


def is_too_long(text):
    return line_count(text) > MOST_LINES


def uses_of_any(text):
    """How often the word occurs, in imports, quoted annotations and comments too."""
    return len(re.findall(r"\bAny\b", text))


def has_too_much_any(text):
    return 1000 * uses_of_any(text) > MOST_ANY_IN_1000_LINES * line_count(text)


def read_sources(*paths):
    """The text of each Python file that is one of the paths, or lies under one."""
    files = []
    for path in paths:
        files += path.rglob("*.py") if path.is_dir() else [path]
    return {file: file.read_text(encoding="utf-8") for file in sorted(files)}


if __name__ == "__main__":
    sources = read_sources(*map(Path, sys.argv[1:]))
    for file, text in sources.items():
        tree = ast.parse(text)
        for line, what in sorted([*faults(tree), *repeated_sequences(tree)]):
            print(f"{file}:{line}: {what}")
        if is_too_long(text):
            print(f"{file}: is over {MOST_LINES} lines")
    everything = "".join(sources.values())
    print(f"{uses_of_any(everything)} uses of Any in {line_count(everything)} lines")
