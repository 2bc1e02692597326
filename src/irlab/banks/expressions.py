"""An index as people type it, such as `tile[lane % 8][lane / 8 * 4]`. It is parsed here, and never run as code.

The arithmetic is C's, on 64-bit integers: `/` rounds toward zero. Python's `//` is read too.
"""

import operator
import re
from collections.abc import Callable, Mapping
from typing import NoReturn

from irlab.banks.architectures import AccessError

LONGEST = 1000
DEEPEST = 40

Names = Mapping[str, int]
Term = Callable[[Names], int]

_TOKEN = re.compile(r"(0[xX][0-9a-fA-F]+|[0-9]+)[uUlL]{0,3}|[A-Za-z_][A-Za-z_0-9.]*|<<|>>|//|&&|\|\||[<>=!]=|\S")


class ExpressionError(AccessError):
    """What is wrong, and a caret under the place."""

    def __init__(self, text: str, position: int, problem: str) -> None:
        start = max(0, position - 60)
        line = re.sub(r"\s", " ", text[start : position + 60])
        super().__init__(f"character {position + 1}: {problem}\n{line}\n{' ' * (position - start)}^")


def _divide(a: int, b: int) -> int:
    return abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)


def _shift(direction: Callable[[int, int], int]) -> Callable[[int, int], int]:
    def shift(a: int, bits: int) -> int:
        if not 0 <= bits < 64:
            raise OverflowError
        return direction(a, bits)

    return shift


# From the loosest to the tightest, as in C.
_LEVELS: list[dict[str, Callable[[int, int], int]]] = [
    {"||": lambda a, b: bool(a or b)},
    {"&&": lambda a, b: bool(a and b)},
    {"|": operator.or_},
    {"^": operator.xor},
    {"&": operator.and_},
    {"==": operator.eq, "!=": operator.ne},
    {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge},
    {"<<": _shift(operator.lshift), ">>": _shift(operator.rshift)},
    {"+": operator.add, "-": operator.sub},
    {"*": operator.mul, "/": _divide, "//": operator.floordiv, "%": lambda a, b: a - _divide(a, b) * b},
]
_BINARY = {symbol: (level, function) for level, row in enumerate(_LEVELS) for symbol, function in row.items()}
_UNARY: dict[str, Callable[[int], int]] = {"-": operator.neg, "+": int, "~": operator.invert, "!": operator.not_}


class IndexExpression:
    """One index or two: `lane * 2`, `lane, 0` or `tile[lane][0]`. After `if` comes the test for an active lane.

    >>> IndexExpression("[lane / 8][lane % 8] if lane < 16", ["lane"])(lane=9)
    (1, 1)
    """

    def __init__(self, text: str, names: list[str]) -> None:
        self.text, self.names = text, names
        if len(text) > LONGEST:
            raise ExpressionError(text, LONGEST, f"an expression has at most {LONGEST} characters")
        self._tokens = list(_TOKEN.finditer(text.rstrip().removesuffix(";")))
        self._next = self._depth = 0
        self.used_names: set[str] = set()
        self._indices = self._subscripts()
        self._is_active = self._choice() if self._accept("if") else lambda _: 1
        if self._peek():
            self._fail(f"expected an operator, not '{self._peek()}'")

    def __call__(self, **values: int) -> tuple[int, ...] | None:
        return tuple(int(index(values)) for index in self._indices) if self._is_active(values) else None

    def _peek(self, ahead: int = 0) -> str:
        return self._tokens[self._next + ahead][0] if self._next + ahead < len(self._tokens) else ""

    @property
    def _position(self) -> int:
        return self._tokens[self._next].start() if self._peek() else len(self.text.rstrip())

    def _fail(self, problem: str, position: int | None = None) -> NoReturn:
        raise ExpressionError(self.text, self._position if position is None else position, problem)

    def _where(self, values: Names) -> str:
        lane = f"lane {values.get('lane')}"
        return f"{lane} at step {values['step']}" if "step" in self.used_names else lane

    def _accept(self, token: str) -> bool:
        found = self._peek() == token
        self._next += found
        return found

    def _expect(self, token: str) -> None:
        if not self._accept(token):
            self._fail(f"expected '{token}'")

    def _subscripts(self) -> list[Term]:
        self._next += self._peek(1) == "[" and self._peek().isidentifier()  # the array's name
        indices = [] if self._peek() == "[" else self._list()
        while self._accept("["):
            indices += self._list()
            self._expect("]")
        if len(indices) > 2:
            self._fail("give one index, or a row and a column", 0)
        return indices

    def _list(self) -> list[Term]:
        terms = [self._choice()]
        while self._accept(","):
            terms.append(self._choice())
        return terms

    def _nested(self, parse: Callable[[], Term]) -> Term:
        self._depth += 1
        if self._depth > DEEPEST:
            self._fail(f"an expression is nested at most {DEEPEST} deep")
        term = parse()
        self._depth -= 1
        return term

    def _choice(self) -> Term:
        test = self._binary(0)
        if not self._accept("?"):
            return test
        yes = self._nested(self._choice)
        self._expect(":")
        no = self._nested(self._choice)
        return lambda values: yes(values) if test(values) else no(values)

    def _binary(self, loosest: int) -> Term:
        first, rest = self._atom(), []
        while self._peek() in _BINARY and _BINARY[self._peek()][0] >= loosest:
            symbol, position = self._peek(), self._position
            self._next += 1
            rest.append((symbol, position, self._nested(lambda: self._binary(_BINARY[self._peek(-1)][0] + 1))))

        def value(values: Names) -> int:
            total = first(values)
            for symbol, position, term in rest:
                if symbol == ("||" if total else "&&"):  # as in C, the right side is not looked at
                    total = bool(total)
                    continue
                try:
                    total = _BINARY[symbol][1](total, term(values))
                    if abs(total) >= 2**63:
                        raise OverflowError
                except ArithmeticError as error:
                    problem = "divides by zero" if isinstance(error, ZeroDivisionError) else "does not fit in 64 bits"
                    self._fail(f"for {self._where(values)} this {problem}", position)
            return total

        return value

    def _atom(self) -> Term:
        token, position = self._peek(), self._position
        self._next += 1
        if token in _UNARY:
            inner = self._nested(self._atom)
            return lambda values: _UNARY[token](int(inner(values)))
        if token == "(":
            inner = self._nested(self._choice)
            self._expect(")")
            return inner
        if token and (digits := self._tokens[self._next - 1][1]):
            number = int(digits, 16 if "x" in digits.lower() else 10)
            return (lambda _: number) if number < 2**63 else self._fail("this does not fit in 64 bits", position)
        if token in self.names:
            self.used_names.add(token)
            return lambda values: values[token]
        if token[:1].isalpha():
            self._fail(f"unknown name '{token[:40]}': use {', '.join(self.names)}", position)
        self._fail("expected a number, a name or '('", position)
