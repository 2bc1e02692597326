"""Does the compiler get this program right? It must not crash, let invalid IR through, or change a result."""

import contextlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

from irlab.dialects import VERIFIERS
from irlab.hunter.buffers import first_difference, run_buffer
from irlab.hunter.evaluator import run_function
from irlab.ir import Module, Op
from irlab.ir.arrays import Array, NotModelled, Undefined, are_identical, widen
from irlab.passes.pipeline import Pass, run_in_place
from irlab.rules import RuleDefinition, Step
from irlab.rules.engine import Mode
from irlab.rules.trace import APPLIED
from irlab.rules.verify import Verifier

CRASH, INVALID, WRONG = "crash", "invalid IR", "wrong result"
INPUT_SETS = 5

STRICT = Verifier(VERIFIERS, Mode())


@dataclass(frozen=True)
class Case:
    module: Module
    pass_name: str  # "" to verify only
    inputs: Callable[[int], list[Array]] | None = None  # the n-th set of arguments; None for a buffer program


@dataclass(frozen=True, repr=False)
class Finding:
    kind: str  # "crash", "invalid IR" or "wrong result"
    case: Case
    cause: str
    expected: str = ""
    actual: str = ""

    @property
    def program(self) -> str:
        return self.case.module.text(wrapped=False)

    def explanation(self) -> list[str]:
        outcomes = [f"expected: {self.expected}", f"actual:   {self.actual}"] if self.kind == WRONG else []
        return [f"{self.kind.capitalize()} in {self.case.pass_name or 'the verifier'}: {self.cause}", *outcomes]

    def __repr__(self) -> str:
        return "\n".join([*(f"// {line}" for line in self.explanation()), self.program.rstrip()])


@dataclass
class Verdict:
    finding: Finding | None = None
    is_valid: bool = False
    steps: list[Step] = field(default_factory=list)
    sort: tuple[bool, ...] = ()  # has the program arguments, unknown sizes, floats? The hunter keeps some of each sort


def judge(case: Case, mode: Mode, rules: Sequence[RuleDefinition] = ()) -> Verdict:
    is_tampered = bool(mode.off or rules)
    result = run_in_place(case.module.clone(), [Pass.of(case.pass_name)] if case.pass_name else [], mode, rules)
    errors = STRICT.errors(case.module.op, []) if is_tampered else [] if result.crash else result.errors
    signature = str(next(case.module.op.children()).properties["function_type"])
    verdict = Verdict(
        None, not errors, result.steps, (not signature.startswith("()"), "?" in signature, "xf" in signature)
    )
    if result.crash:
        verdict.finding = Finding(CRASH, case, f"{result.crash.effect}. A release build {result.crash.release}")
    elif result.ok and errors:
        verdict.finding = Finding(INVALID, case, f"it accepts this, although {errors[0].message}")
    elif result.ok and any(step.outcome == APPLIED for step in result.steps):
        errors = STRICT.errors(result.module.op, []) if is_tampered else []
        verdict.finding = (
            Finding(INVALID, case, f"afterwards {errors[0].message}") if errors else changed_result(case, result.module)
        )
    return verdict


def changed_result(case: Case, after: Module) -> Finding | None:
    """How `after` computes something else than the case's program, if it does."""
    old, new = (next(module.op.children()) for module in (case.module, after))
    with contextlib.suppress(NotModelled):
        differences = _tensor_differences(old, new, case.inputs) if case.inputs else _buffer_differences(old, new)
        for difference in differences:
            return Finding(WRONG, case, *difference)
    return None


def _tensor_differences(old: Op, new: Op, inputs: Callable[[int], list[Array]]) -> Iterator[tuple[str, str, str]]:
    parameters = old.regions[0].entry.arguments
    for turn in range(INPUT_SETS if parameters else 1):
        arguments = inputs(turn)
        try:
            expected = run_function(old, arguments)
        except Undefined:
            continue
        try:
            actual = run_function(new, arguments)
            outcome = "" if all(map(are_identical, expected, actual)) else _spelled(actual)
        except Undefined as reason:
            outcome = f"undefined: {reason}"
        if outcome:
            given = ", ".join(
                f"{parameter} = {_spelled([a])}" for parameter, a in zip(parameters, arguments, strict=True)
            )
            yield f"the result changes{given and f' for {given}'}", _spelled(expected), outcome


def _buffer_differences(old: Op, new: Op) -> Iterator[tuple[str, str, str]]:
    for expected, actual in zip(run_buffer(old), run_buffer(new), strict=True):
        if (expected != actual).any():
            where, *contents = first_difference(expected, actual)
            yield f"once every element is stored, {where} changes", contents[0], contents[1]


def _spelled(arrays: list[Array]) -> str:
    return ", ".join(str((array if array.dtype.kind == "b" else widen(array)).tolist()) for array in arrays)
