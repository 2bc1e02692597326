"""The house style that ruff has no rule for: `python tests/style.py PATH ...` lists what breaks it."""

import ast
import sys
from pathlib import Path

MOST_LINES = 450
TRUTH_FUNCTIONS = {"bool", "any", "all", "isinstance", "callable", "hasattr", "startswith", "endswith"}
SEQUENCES = ast.List | ast.Tuple | ast.JoinedStr | ast.ListComp


def name_of(node):
    return getattr(node, "id", None) or getattr(node, "attr", "")


def is_condition(node):
    if isinstance(node, ast.UnaryOp):
        return isinstance(node.op, ast.Not)
    if isinstance(node, ast.Call):
        return name_of(node.func) in TRUTH_FUNCTIONS or is_condition(node.func)
    return isinstance(node, ast.Compare | ast.BoolOp) or name_of(node).startswith(("is_", "has_"))


def faults(tree):
    """Each line that multiplies by a condition, or nests conditional expressions."""
    for node in ast.walk(tree):
        is_product = isinstance(node, ast.BinOp) and isinstance(node.op, ast.Mult)
        if is_product and (is_condition(node.left) or is_condition(node.right)):
            yield node.lineno, "multiplies by a condition"
        if isinstance(node, ast.IfExp):
            conditionals = [each for each in ast.walk(node) if isinstance(each, ast.IfExp)]
            if len(conditionals) > 1:
                yield node.lineno, "nests conditional expressions"


def repeated_sequences(tree):
    """Each line that repeats a sequence. Only a reader can tell whether the count is a flag."""
    for node in ast.walk(tree):
        if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Mult):
            is_text = isinstance(getattr(node.left, "value", None), str)
            if isinstance(node.left, SEQUENCES) or is_text:
                yield node.lineno, f"repeats a sequence: is `{ast.unparse(node.right)}` a count?"


def uses_of_any(tree):
    return sum(isinstance(node, ast.Name) and node.id == "Any" for node in ast.walk(tree))


if __name__ == "__main__":
    paths = [Path(argument) for argument in sys.argv[1:]]
    files = [file for path in paths for file in (path.rglob("*.py") if path.is_dir() else [path])]
    total_lines = total_any = 0
    for file in sorted(files):
        text = file.read_text(encoding="utf-8")
        tree = ast.parse(text)
        for line, what in sorted([*faults(tree), *repeated_sequences(tree)]):
            print(f"{file}:{line}: {what}")
        if text.count("\n") > MOST_LINES:
            print(f"{file}: is over {MOST_LINES} lines")
        total_lines += text.count("\n")
        total_any += uses_of_any(tree)
    print(f"{total_any} uses of Any in {total_lines} lines")
