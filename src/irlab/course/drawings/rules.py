"""The picture of a rule on the program that it gets wrong: ops, guards and result."""

from dataclasses import dataclass

from irlab.course.drawings.parts import Drawn, Note, Table, marked_if, mistake_note, picture, plain
from irlab.course.exercise import Mistake
from irlab.ir import DenseElements, Module, Op
from irlab.ir.arrays import Array, are_identical
from irlab.rules import Step

MOST_ELEMENTS = 12


@dataclass(frozen=True)
class Difference:
    """A function's result before and after folding, and the arguments that show it."""

    arguments: dict[str, Array]
    before: Array
    after: Array


@dataclass(frozen=True)
class RuleFailure:
    program: Module
    step: Step | None  # of the learner's rule, if it ran
    what: str  # a sentence on what goes wrong
    difference: Difference | None = None


def _in_brief(op: Op) -> str:
    """An op with only its result's type, and a constant with only its value."""
    constant = op.result.constant
    if isinstance(constant, DenseElements):
        what = constant.literal
    elif constant is not None:
        what = "a resource, whose elements are not known"
    else:
        what = f"{op.name} {', '.join(map(str, op.operands))}"
    if tiles := op.properties.get("numTiles"):
        what += f" with {tiles.value} for numTiles"
    return f"{op.result} = {what} : {op.type}"


def _step_lines(op: Op, step: Step) -> list[Note]:
    """The op that the learner's rule ran on, and below it the guards that the rule yielded."""
    lines = [Note(f"> {_in_brief(op)}    <- your rule ran on this op", "blue", is_code=True)]
    for guard in step.guards:
        outcome = "holds" if guard.holds else "does not hold, so the rule stops"
        lines.append(Note(f"      guard '{guard.name}' {outcome}", is_code=True))
    if not step.guards:
        lines.append(Note("      it yielded no guard", is_code=True))
    return lines


def _listing(failure: RuleFailure) -> list[Note]:
    step = failure.step
    function = next(failure.program.op.children())
    body = function.regions[0].entry
    lines = []
    for value in body.arguments:
        if value.users:
            lines.append(Note(f"  {value} is an argument : {value.type}", is_code=True))
    for op in body:
        if len(op.results) != 1:
            continue
        if step and op.location.line == step.location.line:
            lines += _step_lines(op, step)
        else:
            lines.append(Note(f"  {_in_brief(op)}", is_code=True))
    return lines


def _results(difference: Difference) -> Table:
    before = difference.before.ravel()
    after = difference.after.ravel()

    def is_unchanged(at: int) -> bool:
        return are_identical(before[at : at + 1], after[at : at + 1])

    wrong = [at for at in range(len(before)) if not is_unchanged(at)]
    first = max(0, wrong[0] - MOST_ELEMENTS + 1)
    shown = range(first, min(len(before), first + MOST_ELEMENTS))
    rows = {}
    for name, array in difference.arguments.items():
        if array.shape == difference.before.shape:
            rows[name] = [plain(array.ravel()[at]) for at in shown]
    rows["the program gives"] = [plain(before[at]) for at in shown]
    rows["after your fold"] = [marked_if(at in wrong, after[at]) for at in shown]
    return Table.of_rows("Which elements does your fold change? (marked !)", shown, rows, "element")


def failing_program(_: object, mistake: Mistake | None) -> "Drawn | None":
    if not mistake or not isinstance(mistake.case, RuleFailure):
        return None
    failure = mistake.case
    parts: list[Note | Table] = [mistake_note(failure.what), *_listing(failure)]
    difference = failure.difference
    if difference and difference.before.shape == difference.after.shape:
        parts.append(_results(difference))
    return picture(*parts)
