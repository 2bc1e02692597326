"""Small changes to a solution, such as a learner might make by mistake.

Nothing here knows any one exercise.
"""

import ast
import copy
import re
import textwrap
from itertools import combinations

OPERATORS = {
    ast.Add: [ast.Sub, ast.Mult],
    ast.Sub: [ast.Add],
    ast.Mult: [ast.Add, ast.FloorDiv, ast.LShift],
    ast.Div: [ast.FloorDiv, ast.Mult],
    ast.FloorDiv: [ast.Div, ast.Mod, ast.Mult],
    ast.Mod: [ast.FloorDiv, ast.BitAnd],
    ast.Pow: [ast.Mult, ast.BitXor],
    ast.LShift: [ast.RShift, ast.Mult],
    ast.RShift: [ast.LShift, ast.FloorDiv],
    ast.BitAnd: [ast.BitOr, ast.BitXor],
    ast.BitOr: [ast.BitAnd, ast.BitXor],
    ast.BitXor: [ast.BitOr, ast.BitAnd, ast.Add],
    ast.And: [ast.Or],
    ast.Or: [ast.And],
}
ORDERS = [ast.Eq, ast.NotEq, ast.Lt, ast.LtE, ast.Gt, ast.GtE]
OPPOSITES = {ast.Is: [ast.IsNot], ast.IsNot: [ast.Is], ast.In: [ast.NotIn], ast.NotIn: [ast.In]}
FUNCTIONS = {
    "any": ["all", "sum", "max", "min"],
    "all": ["any"],
    "max": ["min", "sum"],
    "min": ["max"],
    "sum": ["max"],
}
MEMBERS = {"has_static_shape": "has_rank", "is_static_dim": "is_dynamic_dim", "prod": "fsum"}
IR_OPS = [
    ["tosa.add", "tosa.sub", "tosa.intdiv", "tosa.maximum"],
    ["tosa.equal", "tosa.greater", "tosa.greater_equal"],
    ["arith.addi", "arith.subi", "arith.muli", "arith.xori"],
]


def changed(node, **fields):
    new = copy.copy(node)
    vars(new).update(fields)
    return new


def swapped(items):
    for first, second in combinations(range(len(items)), 2):
        new = list(items)
        new[first], new[second] = new[second], new[first]
        yield new


def with_one_less(items):
    for dropped in range(len(items)):
        yield items[:dropped] + items[dropped + 1 :]


def variants(node, variables):
    """What might stand in the place of this one node."""
    match node:
        case ast.Constant(value=bool(truth)):
            yield ast.Constant(not truth)
        case ast.Constant(value=int(number) | float(number)):
            near = {number - 1, number + 1, number * 2, type(number)(number / 2)} - {number}
            yield from (ast.parse(repr(each), mode="eval").body for each in sorted(near))
        case ast.Constant(value=None):
            yield ast.Constant(0)
        case ast.Name(ctx=ast.Load()):
            others = variables - {node.id} if node.id in variables else FUNCTIONS.get(node.id, [])
            yield from (changed(node, id=other) for other in sorted(others))
        case ast.Attribute() if node.attr in MEMBERS:
            yield changed(node, attr=MEMBERS[node.attr])
        case ast.BinOp():
            yield from (node.left, node.right, changed(node, left=node.right, right=node.left))
            yield from (changed(node, op=other()) for other in OPERATORS[type(node.op)])
        case ast.AugAssign():
            yield ast.Assign([node.target], node.value, lineno=0)
        case ast.BoolOp():
            yield from node.values
            yield from (changed(node, op=other()) for other in OPERATORS[type(node.op)])
        case ast.Compare(ops=[order], comparators=[right]):
            yield changed(node, left=right, comparators=[node.left])
            yield from (
                changed(node, ops=[other()]) for other in OPPOSITES.get(type(order), ORDERS)
            )
        case ast.UnaryOp():
            yield node.operand
        case ast.IfExp():
            yield from (node.body, node.orelse, changed(node, body=node.orelse, orelse=node.body))
        case ast.SetComp():
            yield ast.ListComp(node.elt, node.generators)
        case ast.List(ctx=ast.Load()) | ast.Tuple(ctx=ast.Load()):
            yield from (
                changed(node, elts=each)
                for each in (*swapped(node.elts), *with_one_less(node.elts))
            )
        case ast.Call(func=ast.Name("Guard"), args=[name, condition, *rest]):
            yield changed(node, args=[name, ast.UnaryOp(ast.Not(), condition), *rest])
            yield changed(node, keywords=[])
        case ast.Call(func=ast.Name("isinstance"), args=[value, _]):
            yield ast.Compare(value, [ast.IsNot()], [ast.Constant(None)])
        case ast.Call():
            yield from node.args[:1]
            yield from (changed(node, args=each) for each in swapped(node.args))
    if isinstance(node, ast.FunctionDef | ast.For | ast.If):
        yield from (changed(node, body=each or [ast.Pass()]) for each in with_one_less(node.body))
        yield from (changed(node, body=each) for each in swapped(node.body))


def each_change(node, variables):
    """The tree with one of its nodes changed, in every way."""
    yield from variants(node, variables)
    for field, value in ast.iter_fields(node):
        if isinstance(value, ast.AST):
            yield from (changed(node, **{field: new}) for new in each_change(value, variables))
        elif isinstance(value, list):
            for at, child in enumerate(value):
                for new in each_change(child, variables) if isinstance(child, ast.AST) else ():
                    yield changed(node, **{field: [*value[:at], new, *value[at + 1 :]]})


def variables_in(cell):
    nodes = list(ast.walk(ast.parse(cell)))
    stored = {
        node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)
    }
    return stored | {node.arg for node in nodes if isinstance(node, ast.arg)}


def of_python(solution, cell):
    """Other code for the place of `solution`, which is a part of `cell`."""
    wrapper = ast.parse("def f():\n" + textwrap.indent(textwrap.dedent(solution), "    ")).body[0]

    def text_of(function):
        return "\n".join(map(ast.unparse, function.body)) + "\n"

    texts = dict.fromkeys(map(text_of, each_change(wrapper, variables_in(cell))))
    return [text for text in texts if text != text_of(wrapper)]


def _line_changes(line):
    for number in re.finditer(r"(?<=[<x ])-?\d+(\.\d+)?(?=[x> ])", line):
        value = float(number[0]) if number[1] else int(number[0])
        for other in value - 1, value + 1, -value:
            yield f"{line[: number.start()]}{other}{line[number.end() :]}"
    for pair in re.finditer(r"(%\w+), (%\w+)", line):
        for first, second in (pair[2], pair[1]), (pair[1], pair[1]), (pair[2], pair[2]):
            yield f"{line[: pair.start()]}{first}, {second}{line[pair.end() :]}"
    for family in IR_OPS:
        for name in family:
            yield from (line.replace(f"{name} ", f"{other} ") for other in family)


def _ir_changes(text):
    lines = text.splitlines()
    results = re.findall(r"(?m)^ *(%\w+) =", text) + re.findall(r"(%\w+):", text)
    for at, line in enumerate(lines):
        before, after = lines[:at], lines[at + 1 :]
        others = before + after
        yield others
        yield from ([*before, new, *after] for new in _line_changes(line))
        if "barrier" in line:
            yield from ([*others[:place], line, *others[place:]] for place in range(len(lines)))
        if line.strip().startswith("return %"):
            yield from ([*before, re.sub(r"%\w+", name, line), *after] for name in results)
        if made := re.match(
            r" *(%\w+) = \S+ (%\w+)", line
        ):  # the op is skipped: its users get its operand
            yield [*before, line, *(re.sub(rf"{made[1]}\b", made[2], each) for each in after)]
    for type in sorted(
        set(re.findall(r"\w+<[^<>]*x[^<>]*>", text))
    ):  # a type is changed wherever it stands
        for other in (
            *_line_changes(type),
            type.replace("?", "*"),
            type.replace("?", "4"),
            type.replace("f32", "i32"),
        ):
            yield text.replace(type, other).splitlines()


def of_ir(text):
    """Other texts, of which many are not valid IR."""
    texts = dict.fromkeys("\n".join(lines) for lines in _ir_changes(text))
    return [each for each in texts if each != text.rstrip("\n")]
