"""What a pass is given, and where it reports."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from irlab.ir import Diagnostic, Op
from irlab.rules import Result, RuleDefinition, Step
from irlab.rules.engine import Mode
from irlab.rules.trace import diagnostic_for
from irlab.rules.verify import Verifier


@dataclass
class Context:
    result: Result
    mode: Mode
    verifier: Verifier
    own_rules: Sequence[RuleDefinition] = ()
    _said: set[object] = field(default_factory=set)

    def record(self, steps: Sequence[Step]) -> None:
        self.result.steps += steps
        for diagnostic in filter(None, map(diagnostic_for, steps)):
            self.report(diagnostic, once_for=diagnostic)

    def remark(self, op: Op, message: str, once_for: object = None) -> None:
        self.report(Diagnostic("remark", op.location, message), once_for)

    def report(self, diagnostic: Diagnostic, once_for: object = None) -> None:
        if once_for is None or once_for not in self._said:
            self._said.add(once_for)
            self.result.diagnostics.append(diagnostic)
