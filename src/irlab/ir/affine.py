"""Affine expressions and maps, such as `(d0, d1)[s0] -> (d0 * 32 + d1 + s0)`."""

import operator
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from irlab.ir.types import Attribute, commas


@dataclass(frozen=True)
class Variable:
    """One input of a map."""

    kind: str  # "d" for a dimension, "s" for a symbol
    position: int

    def __str__(self) -> str:
        return f"{self.kind}{self.position}"


@dataclass(frozen=True)
class Binary:
    """Two expressions, joined by one of OPERATORS."""

    operator: str
    left: "Expression"
    right: "Expression"


Expression = int | Variable | Binary

# What each operator means, on whatever has Python's arithmetic. Python's own `//` and `%` round
# down, as affine's do.
OPERATORS: dict[str, Callable[..., Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "mod": operator.mod,
    "floordiv": operator.floordiv,
    "ceildiv": lambda a, b: -((-a) // b),
}
SUMS = ("+", "-")
DIVISIONS = ("floordiv", "ceildiv", "mod")


def divisions_in(expression: Expression) -> Iterator[Binary]:
    """Each `floordiv`, `ceildiv` and `mod` in an expression."""
    if isinstance(expression, Binary):
        yield from divisions_in(expression.left)
        yield from divisions_in(expression.right)
        if expression.operator in DIVISIONS:
            yield expression


def is_linear(expression: Expression) -> bool:
    """Is the expression made of sums and products alone?"""
    if not isinstance(expression, Binary):
        return True
    if expression.operator in DIVISIONS:
        return False
    return is_linear(expression.left) and is_linear(expression.right)


def spell_expression(
    expression: Expression, name_of: Callable[[Variable], str] = str, nested: bool = False
) -> str:
    """An expression as MLIR text. If it is `nested` and has an operator, it gets parentheses."""
    if isinstance(expression, Variable):
        return name_of(expression)
    if not isinstance(expression, Binary):
        return str(expression)
    is_sum = expression.operator in SUMS
    right_is_sum = isinstance(expression.right, Binary) and expression.right.operator in SUMS
    left = spell_expression(expression.left, name_of, nested=not is_sum)
    right = spell_expression(expression.right, name_of, nested=right_is_sum or not is_sum)
    text = f"{left} {expression.operator} {right}"
    return f"({text})" if nested else text


@dataclass(frozen=True, eq=False, repr=False)
class AffineMap(Attribute):
    """A function from some dimensions and symbols to a list of indices."""

    dimensions: int
    symbols: int
    results: tuple[Expression, ...]

    @classmethod
    def minor_identity(cls, dimensions: int, kept: int) -> "AffineMap":
        """The map that keeps the last `kept` dimensions, in order."""
        positions = range(dimensions - kept, dimensions)
        return cls(dimensions, 0, tuple(Variable("d", position) for position in positions))

    @property
    def is_identity(self) -> bool:
        return self.results == self.minor_identity(self.dimensions, self.dimensions).results

    def input_position(self, variable: Variable) -> int:
        """A variable's place among the inputs. Ops pass the dimensions first, then the symbols."""
        if variable.kind == "s":
            return self.dimensions + variable.position
        return variable.position

    def apply(self, inputs: Sequence[object]) -> list[Any]:
        """The map's results. An input is a number, or anything else that has arithmetic."""
        return [self._evaluate(result, inputs) for result in self.results]

    def _evaluate(self, expression: Expression, inputs: Sequence[object]) -> object:
        if isinstance(expression, Variable):
            return inputs[self.input_position(expression)]
        if not isinstance(expression, Binary):
            return expression
        left = self._evaluate(expression.left, inputs)
        right = self._evaluate(expression.right, inputs)
        return OPERATORS[expression.operator](left, right)

    @property
    def bare_text(self) -> str:
        """The map without `affine_map<>` around it."""
        dimensions = commas(Variable("d", position) for position in range(self.dimensions))
        symbols = commas(Variable("s", position) for position in range(self.symbols))
        results = commas(spell_expression(result) for result in self.results)
        if symbols:
            return f"({dimensions})[{symbols}] -> ({results})"
        return f"({dimensions}) -> ({results})"

    def spell(self) -> str:
        return f"affine_map<{self.bare_text}>"
