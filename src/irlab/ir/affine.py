"""Affine expressions and maps, such as `(d0, d1)[s0] -> (d0 * 32 + d1 + s0)`."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from irlab.ir.types import Attribute, commas


@dataclass(frozen=True)
class Variable:
    kind: str  # "d" for a dimension, "s" for a symbol
    position: int

    def __str__(self) -> str:
        return f"{self.kind}{self.position}"


@dataclass(frozen=True)
class Binary:
    operator: str
    left: "Expression"
    right: "Expression"


Expression = int | Variable | Binary

OPERATORS: dict[str, Callable[[Any, Any], Any]] = {
    "+": lambda a, b: a + b,
    "-": lambda a, b: a - b,
    "*": lambda a, b: a * b,
    "mod": lambda a, b: a % b,
    "floordiv": lambda a, b: a // b,
    "ceildiv": lambda a, b: -(-a // b),
}


def evaluate(expression: Expression, value_of: Callable[[Variable], Any]) -> Any:
    """Works on anything that has arithmetic: numbers, arrays, or a description of what is known."""
    if isinstance(expression, Binary):
        return OPERATORS[expression.operator](evaluate(expression.left, value_of), evaluate(expression.right, value_of))
    return value_of(expression) if isinstance(expression, Variable) else expression


def divisions_in(expression: Expression) -> Iterator[Binary]:
    """Each `floordiv`, `ceildiv` and `mod` in an expression."""
    if isinstance(expression, Binary):
        yield from divisions_in(expression.left)
        yield from divisions_in(expression.right)
        if expression.operator in ("floordiv", "ceildiv", "mod"):
            yield expression


def is_linear(expression: Expression) -> bool:
    if not isinstance(expression, Binary):
        return True
    return expression.operator in "+-*" and is_linear(expression.left) and is_linear(expression.right)


def spell_expression(expression: Expression, name_of: Callable[[Variable], str] = str, nested: bool = False) -> str:
    if not isinstance(expression, Binary):
        return name_of(expression) if isinstance(expression, Variable) else str(expression)
    is_sum = expression.operator in "+-"
    right_is_sum = isinstance(expression.right, Binary) and expression.right.operator in "+-"
    left = spell_expression(expression.left, name_of, nested=not is_sum)
    right = spell_expression(expression.right, name_of, nested=not is_sum or right_is_sum)
    text = f"{left} {expression.operator} {right}"
    return f"({text})" if nested else text


@dataclass(frozen=True, eq=False, repr=False)
class AffineMap(Attribute):
    dimensions: int
    symbols: int
    results: tuple[Expression, ...]

    @classmethod
    def minor_identity(cls, dimensions: int, kept: int) -> "AffineMap":
        """Keeps the last dimensions, in order."""
        return cls(dimensions, 0, tuple(Variable("d", d) for d in range(dimensions - kept, dimensions)))

    @property
    def is_identity(self) -> bool:
        return self.results == self.minor_identity(self.dimensions, self.dimensions).results

    @cached_property
    def has_safe_divisors(self) -> bool:
        """Does it divide by constants other than 0 alone?"""

        def is_safe(part: Expression) -> bool:
            if not isinstance(part, Binary):
                return True
            divides_safely = part.operator in "+-*" or (isinstance(part.right, int) and part.right != 0)
            return divides_safely and is_safe(part.left) and is_safe(part.right)

        return all(map(is_safe, self.results))

    def input_position(self, variable: Variable) -> int:
        """Ops pass the dimensions first, then the symbols."""
        return variable.position + self.dimensions * (variable.kind == "s")

    def apply(self, inputs: Sequence[Any]) -> list[Any]:
        return [evaluate(result, lambda variable: inputs[self.input_position(variable)]) for result in self.results]

    @property
    def bare_text(self) -> str:
        symbols = f"[{commas(Variable('s', s) for s in range(self.symbols))}]" if self.symbols else ""
        dimensions = commas(Variable("d", d) for d in range(self.dimensions))
        return f"({dimensions}){symbols} -> ({commas(map(spell_expression, self.results))})"

    def spell(self) -> str:
        return f"affine_map<{self.bare_text}>"
