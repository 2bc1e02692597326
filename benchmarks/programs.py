"""TOSA programs of any length, in the ops that xDSL reads too."""

import random

INTEGERS = "tensor<4x8xi32>"
FLOATS = "tensor<4xf32>"
SHIFT = "tensor<1xi8>"


def constant(name, value, type):
    return f'{name} = "tosa.const"() <{{values = dense<{value}> : {type}}}> : () -> {type}'


def integer_op(kind, left, right, draw):
    if kind == "mul":
        return f"tosa.mul {left}, {right}, %shift : ({INTEGERS}, {INTEGERS}, {SHIFT}) -> {INTEGERS}"
    if kind == "clamp":
        bounds = f"max_val = {draw.randrange(1, 99)} : i32, min_val = 0 : i32"
        return f"tosa.clamp {left} {{{bounds}}} : ({INTEGERS}) -> {INTEGERS}"
    return f"tosa.{kind} {left}, {right} : ({INTEGERS}, {INTEGERS}) -> {INTEGERS}"


def tosa_program(ops):
    """A chain that uses every result. One op in five is a constant; half of those are 0."""
    draw = random.Random(0)
    lines = [constant("%shift", 0, SHIFT)]
    last = "%x"
    while len(lines) < ops:
        name = f"%v{len(lines)}"
        other = draw.choice(["%x", "%y"])
        kinds = ["add", "add", "sub", "mul", "clamp"]
        if draw.random() < 0.25 and len(lines) < ops - 1:
            other = f"%c{len(lines)}"
            kinds = ["add", "sub"]
            value = draw.choice([0, 0, 0, 1, draw.randrange(10**6), draw.randrange(10**6)])
            lines.append(constant(other, value, INTEGERS))
        kind = draw.choice(kinds)
        lines.append(f"{name} = {integer_op(kind, last, other, draw)}")
        last = name
    lines.append(f"func.return {last} : {INTEGERS}")
    body = "\n".join(f"  {line}" for line in lines)
    return f"func.func @f(%x: {INTEGERS}, %y: {INTEGERS}) -> {INTEGERS} {{\n{body}\n}}\n"


def constant_program(ops):
    """The hardest case: every float is different, and every op folds."""
    steps = ops // 2
    signature = f"({FLOATS}, {FLOATS}) -> {FLOATS}"
    lines = [f"func.func @f() -> {FLOATS} {{", constant("%v0", 1.5, FLOATS)]
    for step in range(steps):
        lines.append(constant(f"%c{step}", f"{step}.25", FLOATS))
        lines.append(f"%v{step + 1} = tosa.add %v{step}, %c{step} : {signature}")
    lines += [f"func.return %v{steps} : {FLOATS}", "}"]
    return "\n".join(lines)
