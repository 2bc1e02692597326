"""Fixed-point rounding on a number line. The answer that is drawn is what the fold of tosa.mul makes."""

import math

from irlab import passes
from irlab.views.controls import row, slider
from irlab.views.sheets import Part, SheetExplorer, number_line, sentence

ALL_DIGITS = 17  # a quotient by a power of two has few, and none may be rounded away


def folded_product(a: int, b: int, shift: int) -> int:
    constants = "\n".join(
        f'%{name} = "tosa.const"() <{{values = dense<{value}> : tensor<1x{type}>}}> : () -> tensor<1x{type}>'
        for name, value, type in (("a", a, "i32"), ("b", b, "i32"), ("shift", shift, "i8"))
    )
    module = passes.canonicalize(f"""func.func @f() -> tensor<1xi32> {{ {constants}
      %c = tosa.mul %a, %b, %shift : (tensor<1xi32>, tensor<1xi32>, tensor<1xi8>) -> tensor<1xi32>
      return %c : tensor<1xi32> }}""").module
    return int(next(op for op in module.walk() if op.name == "func.return").constants[0].value)


class RoundingExplorer(SheetExplorer):
    """tosa.mul(a, b, shift) is a * b / 2**shift, as a whole number."""

    def __init__(self, a: int = 5, b: int = 3, shift: int = 2) -> None:
        controls = {"a": slider("a", a, -20, 20), "b": slider("b", b, -20, 20), "shift": slider("shift", shift, 0, 6)}
        super().__init__(controls, [row(*controls.values())])

    def parts(self) -> list[Part]:
        a, b, shift = self["a"], self["b"], self["shift"]
        exact, folded, chopped = a * b / 2**shift, folded_product(a, b, shift), a * b >> shift
        marks = [
            (exact, f"exact: {exact:.{ALL_DIGITS}g}", ""),
            (folded, f"tosa.mul: {folded}", "blue"),
            (chopped, f"only shifted: {chopped}", "orange"),
        ]
        how = {0: "That is a whole number already", 0.5: "That is a tie, and a tie goes up"}.get(
            exact % 1, "The nearest whole number wins"
        )
        steps = f"({a * b} + {2 ** (shift - 1)}) >> {shift}" if shift else f"{a} * {b}"
        return [
            number_line("Where does the product land?", range(math.floor(exact) - 2, math.floor(exact) + 4), marks),
            sentence(f"{a} × {b} / {2**shift} is {exact:.{ALL_DIGITS}g}. {how}: {steps} = {folded}."),
        ]
