"""Fixed-point rounding on a number line. The answer that is drawn comes from tosa.mul's fold."""

import math

from irlab import passes
from irlab.views.controls import row, slider
from irlab.views.sheets import Part, SheetExplorer, number_line, sentence

ALL_DIGITS = 17  # a quotient by a power of two has few, and none may be rounded away


def _constant(name: str, value: int, element: str) -> str:
    type = f"tensor<1x{element}>"
    return f'%{name} = "tosa.const"() <{{values = dense<{value}> : {type}}}> : () -> {type}'


def folded_product(a: int, b: int, shift: int) -> int:
    """The constant that tosa.mul(a, b, shift) folds to."""
    program = f"""func.func @f() -> tensor<1xi32> {{
      {_constant("a", a, "i32")}
      {_constant("b", b, "i32")}
      {_constant("shift", shift, "i8")}
      %c = tosa.mul %a, %b, %shift : (tensor<1xi32>, tensor<1xi32>, tensor<1xi8>) -> tensor<1xi32>
      return %c : tensor<1xi32>
    }}"""
    module = passes.canonicalize(program).module
    return_op = next(op for op in module.walk() if op.name == "func.return")
    return int(return_op.constants[0].value)


def _how_it_rounds(exact: float) -> str:
    fraction = exact % 1
    if fraction == 0:
        return "That is a whole number already"
    if fraction == 0.5:
        return "That is a tie, and a tie goes up"
    return "The nearest whole number wins"


class RoundingExplorer(SheetExplorer):
    """tosa.mul(a, b, shift) is a * b / 2**shift, as a whole number."""

    def __init__(self, a: int = 5, b: int = 3, shift: int = 2) -> None:
        controls = {
            "a": slider("a", a, -20, 20),
            "b": slider("b", b, -20, 20),
            "shift": slider("shift", shift, 0, 6),
        }
        super().__init__(controls, [row(*controls.values())])

    def parts(self) -> list[Part]:
        a, b, shift = self["a"], self["b"], self["shift"]
        product = a * b
        exact = product / 2**shift
        exact_text = f"{exact:.{ALL_DIGITS}g}"
        folded = folded_product(a, b, shift)
        shifted = product >> shift

        marks = [
            (exact, f"exact: {exact_text}", ""),
            (folded, f"tosa.mul: {folded}", "blue"),
            (shifted, f"only shifted: {shifted}", "orange"),
        ]
        ticks = range(math.floor(exact) - 2, math.floor(exact) + 4)
        quotient = f"{a} × {b} / {2**shift} is {exact_text}"
        steps = f"({product} + {2 ** (shift - 1)}) >> {shift}" if shift else f"{a} * {b}"
        return [
            number_line("Where does the product land?", ticks, marks),
            sentence(f"{quotient}. {_how_it_rounds(exact)}: {steps} = {folded}."),
        ]
