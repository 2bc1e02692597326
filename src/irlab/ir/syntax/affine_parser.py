"""Reading affine expressions and maps."""

from collections.abc import Callable

from irlab.ir import limits
from irlab.ir.affine import OPERATORS, AffineMap, Binary, Expression, Variable
from irlab.ir.syntax.scanner import Scanner


def parse_expression(scanner: Scanner, variable: Callable[[], Variable]) -> Expression:
    """`variable` reads a name. A map declares its names, whereas `affine.load` uses SSA values."""
    terms = 0

    def combine(operators: tuple[str, ...], operand: Callable[[], Expression]) -> Expression:
        left = operand()
        while True:
            start = scanner.position
            operator = next(filter(scanner.accept, operators), None)
            if not operator:
                return left
            right = operand()
            if _has_dimension(right) and operator not in "+-" and (operator != "*" or _has_dimension(left)):
                scanner.fail(
                    f"non-affine expression: the right side of {operator} must be a constant or a symbol", start
                )
            if isinstance(left, int) and isinstance(right, int) and right > 0:
                left = OPERATORS[operator](left, right)
            else:
                left = Binary(operator, left, right)

    def total() -> Expression:
        return combine(("+", "-"), lambda: combine(("*", "mod", "floordiv", "ceildiv"), atom))

    def atom() -> Expression:
        nonlocal terms
        terms += 1
        if terms > limits.AFFINE_TERMS:
            scanner.fail(f"this expression is over irlab's limit of {limits.AFFINE_TERMS} terms")
        if scanner.accept("("):
            inner = scanner.nested(total)
            scanner.expect(")")
            return inner
        if scanner.accept("-"):
            inner = scanner.nested(atom)
            return -inner if isinstance(inner, int) else Binary("*", inner, -1)
        return scanner.int64() if scanner.at(tuple("0123456789")) else variable()

    return total()


def _has_dimension(expression: Expression) -> bool:
    if isinstance(expression, Binary):
        return _has_dimension(expression.left) or _has_dimension(expression.right)
    return isinstance(expression, Variable) and expression.kind == "d"


def _declared(scanner: Scanner) -> tuple[int, int, Callable[[], Expression]]:
    """`(i, j)[n]`: how many dimensions and symbols, and a reader of expressions in them."""
    start = scanner.position
    dimensions = scanner.listed("(", scanner.word, ")")
    symbols = scanner.listed("[", scanner.word, "]") if scanner.at("[") else []
    variables = {
        name: Variable(kind, i) for kind, names in (("d", dimensions), ("s", symbols)) for i, name in enumerate(names)
    }
    if len(variables) < len(dimensions) + len(symbols):
        scanner.fail("redefinition of identifier", start)

    def variable() -> Variable:
        position = scanner.position
        return variables.get(scanner.word("an affine expression")) or scanner.fail(
            "use of undeclared identifier", position
        )

    return len(dimensions), len(symbols), lambda: parse_expression(scanner, variable)


def parse_map(scanner: Scanner) -> AffineMap:
    """`(i, j)[n] -> (i * n + j)`"""
    dimensions, symbols, expression = _declared(scanner)
    scanner.expect("->")
    return AffineMap(dimensions, symbols, tuple(scanner.listed("(", expression, ")")))


def parse_set(scanner: Scanner) -> AffineMap:
    """`(i)[n] : (i >= 0, i == n)`, as a map whose results are all 0 or more inside the set."""
    dimensions, symbols, expression = _declared(scanner)

    def constraint() -> list[Binary]:
        left, relation = expression(), next(filter(scanner.accept, (">=", "<=", "==")), None)
        right = expression() if relation else scanner.fail("expected '>=', '<=' or '=='")
        return [Binary("-", left, right)] * (relation != "<=") + [Binary("-", right, left)] * (relation != ">=")

    scanner.expect(":")
    return AffineMap(dimensions, symbols, tuple(part for each in scanner.listed("(", constraint, ")") for part in each))
