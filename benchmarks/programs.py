"""TOSA programs of any length, in the ops that xDSL reads too."""

import random


def tosa_program(ops):
    """A chain in which every result is used. One op in five is a constant, and half of those are 0 and fold."""
    draw, type = random.Random(0), "tensor<4x8xi32>"
    lines, last = ['%shift = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>'], "%x"
    while len(lines) < ops:
        name, other = f"%v{len(lines)}", draw.choice(["%x", "%y"])
        if draw.random() < 0.25 and len(lines) < ops - 1:
            other, value = f"%c{len(lines)}", draw.choice([0, 0, 0, 1, draw.randrange(10**6), draw.randrange(10**6)])
            lines.append(f'{other} = "tosa.const"() <{{values = dense<{value}> : {type}}}> : () -> {type}')
        kind = draw.choice(["add", "add", "sub", "mul", "clamp"] if other in ("%x", "%y") else ["add", "sub"])
        if kind == "mul":
            lines.append(f"{name} = tosa.mul {last}, {other}, %shift : ({type}, {type}, tensor<1xi8>) -> {type}")
        elif kind == "clamp":
            bounds = f"max_val = {draw.randrange(1, 99)} : i32, min_val = 0 : i32"
            lines.append(f"{name} = tosa.clamp {last} {{{bounds}}} : ({type}) -> {type}")
        else:
            lines.append(f"{name} = tosa.{kind} {last}, {other} : ({type}, {type}) -> {type}")
        last = name
    body = "\n".join(f"  {line}" for line in [*lines, f"func.return {last} : {type}"])
    return f"func.func @f(%x: {type}, %y: {type}) -> {type} {{\n{body}\n}}\n"


def constant_program(ops):
    """The hardest case: every float is different, and every op folds."""
    type = "tensor<4xf32>"
    lines = [f'%v0 = "tosa.const"() <{{values = dense<1.5> : {type}}}> : () -> {type}']
    for step in range(ops // 2):
        lines.append(f'%c{step} = "tosa.const"() <{{values = dense<{step}.25> : {type}}}> : () -> {type}')
        lines.append(f"%v{step + 1} = tosa.add %v{step}, %c{step} : ({type}, {type}) -> {type}")
    return "\n".join([f"func.func @f() -> {type} {{", *lines, f"func.return %v{ops // 2} : {type}", "}"])
