"""Does a rule behave as the solution does? Both are called on many ops, with no judge."""

import contextlib
import functools
from itertools import product

import irlab

NUMBERS = [-7, -1, 0, 1, 2, 9]
SHAPES = ["", "1x", "3x", "2x2x", "?x", "2x?x", "?x2x", "*x"]


def function(result, *lines, **arguments):
    parameters = ", ".join(f"%{name}: {type}" for name, type in arguments.items())
    return "\n".join(
        [f"func.func @f({parameters}) {{", *lines, f'"some.use"(%y) : ({result}) -> ()', "return }"]
    )


def operand(name, value, type):
    """A constant, or for None the result of an op that nothing is known of."""
    if value is None:
        return f'%{name} = "some.op"() : () -> {type}'
    attribute = value if isinstance(value, str) else f"dense<{value}>"
    return f'%{name} = "tosa.const"() <{{values = {attribute} : {type}}}> : () -> {type}'


def on_constants(op, all_pairs):
    values = [*NUMBERS, None, "dense_resource<w>", *map(list, product([-2, 0, 2], repeat=2))]
    pairs = product(values, repeat=2) if all_pairs else product([None], values)
    two, one = "tensor<2xi32>", "tensor<1xi32>"
    types = [
        (two, two, two),
        (two, two, "tensor<?xi32>"),
        (two, two, "tensor<*xi32>"),
        (one, two, two),
        (two, one, two),
    ]
    for (a, b), (of_a, of_b, result) in product(pairs, types if all_pairs else types[:1]):
        made = f"%y = {op} %a, %b : ({of_a}, {of_b}) -> {result}"
        yield function(result, operand("a", a, of_a), operand("b", b, of_b), made)


def pads():
    paddings = [None, "dense_resource<w>", *([list(pair)] for pair in product(range(3), repeat=2))]
    for padding, given, result in product(paddings, ["?x", "4x"], ["?x", "4x"]):
        made = (
            f"%y = tosa.pad %x, %p : (tensor<{given}f32>, tensor<1x2xi32>) -> tensor<{result}f32>"
        )
        yield function(
            f"tensor<{result}f32>",
            operand("p", padding, "tensor<1x2xi32>"),
            made,
            x=f"tensor<{given}f32>",
        )


def on_arguments(op):
    for shape, result, element, other in product(SHAPES, SHAPES, ["i8", "i32", "f16", "f32"], "xz"):
        type, result = f"tensor<{shape}{element}>", f"tensor<{result}{element}>"
        yield function(
            result, f"%y = {op} %x, %{other} : ({type}, {type}) -> {result}", x=type, z=type
        )


def negations():
    types = [f"tensor<{shape}i1>" for shape in SHAPES]
    for inner, first, middle, last in product(
        ["tosa.logical_not", "tosa.identity"], types, types, types
    ):
        lines = (
            f"%n = {inner} %x : ({first}) -> {middle}",
            f"%y = tosa.logical_not %n : ({middle}) -> {last}",
        )
        yield function(last, *lines, x=first)


def ldmatrices():
    shapes = [shape for rank in (1, 2, 3) for shape in product([1, 2, 3, 4, 8], repeat=rank)]
    for shape, element, tiles in product(shapes, ["i8", "f16", "f32"], [1, 2, 4]):
        tile, result = (
            f"memref<8x64x{element}, 3>",
            f"vector<{'x'.join(map(str, shape))}x{element}>",
        )
        attributes = f"{{numTiles = {tiles} : i32, transpose = false}}"
        made = f"%y = nvgpu.ldmatrix %t[%i, %i] {attributes} : {tile} -> {result}"
        yield function(result, made, t=tile, i="index")


PROGRAMS = {
    "guard-the-divide": lambda: on_constants("tosa.intdiv", all_pairs=True),
    "fold-the-difference": lambda: on_constants("tosa.sub", all_pairs=True),
    "guard-the-pad": pads,
    "fold-plus-zero": lambda: on_constants("tosa.add", all_pairs=False),
    "fold-minus-itself": lambda: on_arguments("tosa.sub"),
    "fold-maximum-itself": lambda: on_arguments("tosa.maximum"),
    "fold-not-not": negations,
    "verify-ldmatrix": ldmatrices,
}


@functools.cache
def ops_for(id, kind):
    """The op that makes %y in each program. A fold meets only valid ones."""
    modules = []
    for text in PROGRAMS[id]():
        with contextlib.suppress(irlab.IRError):
            modules.append(irlab.parse(text, verify=kind == "fold"))
    return [
        op for module in modules for op in module.walk() if op.results and op.result.name == "y"
    ]


def outcome(rule, op):
    """A fold's replacement, or whether a verifier rejects the op."""
    running = rule(op)
    try:
        while (guard := next(running)).holds:
            pass
    except StopIteration as end:
        return end.value
    return "rejected" if guard.error and rule.kind == "verifier" else None


def behaves_alike(id):
    def is_right(answer, solution):
        ops = ops_for(id, solution.kind)
        assert len({outcome(solution, op) is None for op in ops}) == 2
        return all(outcome(answer, op) == outcome(solution, op) for op in ops)

    return is_right


ORACLES = {id: behaves_alike(id) for id in PROGRAMS}
