"""Reading affine expressions, maps and sets."""

from collections.abc import Callable

import irlab.ir.limits as limits
from irlab.ir.affine import OPERATORS, AffineMap, Binary, Expression, Variable
from irlab.ir.syntax.scanner import Scanner

_DIGITS = tuple("0123456789")


def parse_expression(scanner: Scanner, variable: Callable[[], Variable]) -> Expression:
    """One affine expression.

    `variable` reads a name. A map declares its names, whereas `affine.load` uses SSA values.
    """
    return _ExpressionParser(scanner, variable).sum()


class _ExpressionParser:
    """Recursive descent: a sum is made of products, and a product of atoms."""

    def __init__(self, scanner: Scanner, variable: Callable[[], Variable]) -> None:
        self.scanner = scanner
        self.variable = variable
        self.terms = 0

    def sum(self) -> Expression:
        return self._chain(("+", "-"), self._product)

    def _product(self) -> Expression:
        return self._chain(("*", "mod", "floordiv", "ceildiv"), self._atom)

    def _chain(self, operators: tuple[str, ...], operand: Callable[[], Expression]) -> Expression:
        """Operands with these operators between them, grouped from the left."""
        left = operand()
        while True:
            start = self.scanner.position
            operator = self.scanner.accept_any(operators)
            if not operator:
                return left
            right = operand()
            if not _is_affine(operator, left, right):
                rule = f"the right side of {operator} must be a constant or a symbol"
                self.scanner.fail(f"non-affine expression: {rule}", start)
            if isinstance(left, int) and isinstance(right, int) and right > 0:
                left = OPERATORS[operator](left, right)
            else:
                left = Binary(operator, left, right)

    def _atom(self) -> Expression:
        scanner = self.scanner
        self.terms += 1
        if self.terms > limits.AFFINE_TERMS:
            scanner.fail(f"this expression is over irlab's limit of {limits.AFFINE_TERMS} terms")
        if scanner.accept("("):
            inner = scanner.nested(self.sum)
            scanner.expect(")")
            return inner
        if scanner.accept("-"):
            inner = scanner.nested(self._atom)
            return -inner if isinstance(inner, int) else Binary("*", inner, -1)
        if scanner.at(_DIGITS):
            return scanner.int64()
        return self.variable()


def _is_affine(operator: str, left: Expression, right: Expression) -> bool:
    """An affine expression never divides by a dimension, nor multiplies two of them."""
    if operator in ("+", "-") or not _has_dimension(right):
        return True
    return operator == "*" and not _has_dimension(left)


def _has_dimension(expression: Expression) -> bool:
    if isinstance(expression, Binary):
        return _has_dimension(expression.left) or _has_dimension(expression.right)
    return isinstance(expression, Variable) and expression.kind == "d"


class _Declarations:
    """Reads the `(i, j)[n]` that starts a map or a set, and then expressions in those names."""

    def __init__(self, scanner: Scanner) -> None:
        self.scanner = scanner
        start = scanner.position
        self.dimensions = scanner.listed("(", scanner.word, ")")
        self.symbols = scanner.listed("[", scanner.word, "]") if scanner.at("[") else []
        self.variables: dict[str, Variable] = {}
        for kind, names in ("d", self.dimensions), ("s", self.symbols):
            for position, name in enumerate(names):
                if name in self.variables:
                    scanner.fail("redefinition of identifier", start)
                self.variables[name] = Variable(kind, position)

    def expression(self) -> Expression:
        return parse_expression(self.scanner, self._variable)

    def _variable(self) -> Variable:
        start = self.scanner.position
        name = self.scanner.word("an affine expression")
        if name not in self.variables:
            self.scanner.fail("use of undeclared identifier", start)
        return self.variables[name]

    def map_to(self, results: list[Expression]) -> AffineMap:
        return AffineMap(len(self.dimensions), len(self.symbols), tuple(results))


def parse_map(scanner: Scanner) -> AffineMap:
    """An affine map, such as `(i, j)[n] -> (i * n + j)`."""
    declared = _Declarations(scanner)
    scanner.expect("->")
    return declared.map_to(scanner.listed("(", declared.expression, ")"))


def parse_set(scanner: Scanner) -> AffineMap:
    """A set such as `(i)[n] : (i >= 0, i == n)`, as a map with no negative result inside it."""
    declared = _Declarations(scanner)
    differences: list[Expression] = []

    def constraint() -> None:
        left = declared.expression()
        relation = scanner.accept_any((">=", "<=", "=="))
        if not relation:
            scanner.fail("expected '>=', '<=' or '=='")
        right = declared.expression()
        if relation in (">=", "=="):
            differences.append(Binary("-", left, right))
        if relation in ("<=", "=="):
            differences.append(Binary("-", right, left))

    scanner.expect(":")
    scanner.listed("(", constraint, ")")
    return declared.map_to(differences)
