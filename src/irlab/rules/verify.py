"""Verifying a module: each op against its signature and its verifier rules, then the structure of the whole."""

from collections.abc import Iterable, Iterator

from irlab.ir import Diagnostic, Op
from irlab.ir.signatures import outline, signature_fault
from irlab.ir.structure import dominance_errors, structure_errors
from irlab.rules.engine import Mode, run_rule
from irlab.rules.rule import RuleDefinition, by_op
from irlab.rules.trace import PASSED, Step, diagnostic_for


class Verifier:
    def __init__(self, rules: Iterable[RuleDefinition], mode: Mode, remembers: bool = False) -> None:
        """If it `remembers`, an op is not checked again when one just like it has passed."""
        self.rules = by_op(rules)
        self.mode = mode
        self._passed: dict[object, list[Step]] | None = {} if remembers else None

    def op_error(self, op: Op, steps: list[Step] | None = None) -> Diagnostic | None:
        """What is wrong with this op itself. The rules that ran are added to `steps`."""
        steps, alike = [] if steps is None else steps, self._passed is not None and outline(op)
        if not alike or self._passed is None:
            return self._signature_error(op) or next(structure_errors(op), None) or self._rule_error(op, steps)
        key = alike, *[operand.constant or (operand.op and operand.op.name) for operand in op.operands]
        if key in self._passed:
            steps += [Step(s.rule, s.summary, s.op, op.location, s.guards, PASSED) for s in self._passed[key]]
            return None
        before = len(steps)
        error = self._signature_error(op) or self._rule_error(op, steps)
        if not error:
            self._passed[key] = steps[before:]
        return error

    def errors(self, root: Op, steps: list[Step]) -> list[Diagnostic]:
        """The first error, or that of each function, since they do not depend on each other."""
        return list(self._errors(root, steps)) or dominance_errors(root)[:1]

    def _errors(self, op: Op, steps: list[Step]) -> Iterator[Diagnostic]:
        if error := self.op_error(op, steps):
            yield error
            return
        for child in op.children():
            if child.regions:
                errors = list(self._errors(child, steps))
            else:
                errors = [error] if (error := self.op_error(child, steps)) else []
            yield from errors
            if errors and not child.has("isolated"):
                return

    def _signature_error(self, op: Op) -> Diagnostic | None:
        fault = signature_fault(op)
        return Diagnostic("error", op.location, f"'{op.name}' op {fault}") if fault else None

    def _rule_error(self, op: Op, steps: list[Step]) -> Diagnostic | None:
        for rule in self.rules.get(op.name, ()):
            step, _ = run_rule(rule, op, self.mode)
            if step.guards or step.outcome != PASSED:
                steps.append(step)
            if step.outcome != PASSED:
                return diagnostic_for(step)
        return None
