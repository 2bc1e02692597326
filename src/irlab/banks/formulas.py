"""Index arithmetic that is written down rather than carried out.

A layout computes a position with Python's operators. Given Formulas in place of numbers, the same code gives the steps.
Every index here is 0 or more, so division by a power of two becomes a shift, and a remainder a mask.
"""

from dataclasses import dataclass


def log2(number: int) -> int | None:
    """None unless the number is a power of two."""
    return int(number).bit_length() - 1 if number > 0 and int(number).bit_count() == 1 else None


@dataclass(frozen=True)
class Formula:
    """An op of MLIR's arith dialect on its operands or, with none, the name of an input."""

    name: str
    operands: tuple["Formula | int", ...] = ()

    def _then(self, name: str, other: "Formula | int", neutral: int | None = 0) -> "Formula":
        return self if other == neutral else Formula(name, (self, other))

    def __add__(self, other: "Formula | int") -> "Formula":
        return self._then("addi", other)

    def __xor__(self, other: "Formula | int") -> "Formula":
        return self._then("xori", other)

    def __and__(self, mask: int) -> "Formula":
        return self._then("andi", mask, neutral=None)

    def __lshift__(self, bits: int) -> "Formula":
        return self._then("shli", bits)

    def __rshift__(self, bits: int) -> "Formula":
        return self._then("shrui", bits)

    def __mul__(self, factor: int) -> "Formula":
        return Formula("muli", (self, factor)) if (bits := log2(factor)) is None else self << bits

    def __floordiv__(self, divisor: int) -> "Formula":
        return Formula("divui", (self, divisor)) if (bits := log2(divisor)) is None else self >> bits

    def __mod__(self, divisor: int) -> "Formula":
        return Formula("remui", (self, divisor)) if log2(divisor) is None else self & divisor - 1

    __radd__ = __add__


def steps_of(*results: Formula | int) -> list[Formula | int]:
    """The constants and ops that the results need, each once, and each after its operands."""
    steps: dict[Formula | int, None] = {}

    def visit(term: Formula | int) -> None:
        if term not in steps and not (isinstance(term, Formula) and not term.operands):
            for operand in term.operands if isinstance(term, Formula) else ():
                visit(operand)
            steps[term] = None

    for result in results:
        visit(result)
    return list(steps)


def as_mlir(**results: Formula) -> str:
    """Lines of MLIR that compute each result under its name."""
    names: dict[Formula | int, str] = {formula: name for name, formula in results.items() if formula.operands}
    lines = []
    for number, step in enumerate(steps_of(*results.values())):
        if isinstance(step, Formula):
            operands = (f"%{names.get(operand) or getattr(operand, 'name', '')}" for operand in step.operands)
            lines.append(
                f"%{names.setdefault(step, f'step{number}')} = arith.{step.name} {', '.join(operands)} : index"
            )
        else:
            lines.append(f"%{names.setdefault(step, f'c{step}')} = arith.constant {step} : index")
    lines += [f"// %{name} is %{formula.name}" for name, formula in results.items() if not formula.operands]
    return "\n".join(lines)
