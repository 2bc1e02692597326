"""What happened, step by step: which rule met which op, how each guard came out, and what was done."""

from dataclasses import dataclass, field

from irlab.ir import Diagnostic, Module
from irlab.ir.source import NOWHERE, Location
from irlab.rules.guards import GUARDS
from irlab.rules.rule import Guard

APPLIED, STOPPED, PASSED, REJECTED, CRASHED = "applied", "stopped", "passed", "rejected", "crashed"


@dataclass(eq=False)
class Step:
    rule: str = ""
    summary: str = ""
    op: str = ""
    location: Location = NOWHERE
    guards: list[Guard] = field(default_factory=list)
    outcome: str = STOPPED
    effect: str = ""  # what was done, or the error
    in_llvm_22: str = ""  # what LLVM 22 does instead, if it lacks the guard that stopped the rule

    @property
    def stopped_by(self) -> Guard | None:
        last = self.guards[-1] if self.guards else None
        return last if last and not last.holds and not last.ignored else None

    @property
    def departure(self) -> str:
        """The sentence that says where and why irlab departs from LLVM 22, if it does here."""
        guard = self.stopped_by
        return f"LLVM 22 lacks the guard '{guard.name}', and {self.in_llvm_22}" if guard and self.in_llvm_22 else ""

    @property
    def conclusion(self) -> str:
        guard = self.stopped_by
        return (
            f"stopped by {guard.name}"
            if guard and self.outcome == STOPPED
            else f"{self.outcome}: {self.effect}".strip(": ")
        )

    def __str__(self) -> str:
        lines = [f"{self.op}, line {self.location.line}: {self.summary or self.rule}"]
        lines += [f"  {status_of(guard):<7} {guard.name}: {detail_of(guard)}".rstrip(": ") for guard in self.guards]
        return "\n".join([*lines, *(f"  => {line}" for line in (self.conclusion, self.departure) if line)])

    def __repr__(self) -> str:
        return f"<{self.rule} on {self.op}, {self.conclusion}>"


def status_of(guard: Guard) -> str:
    return "ok" if guard.holds else "IGNORED" if guard.ignored else "STOP"


def detail_of(guard: Guard) -> str:
    return guard.detail or (GUARDS[guard.name].meaning if guard.name in GUARDS else "")


class CompilerCrash(Step, Exception):
    """The compiler fails here. A primitive raises it, and it ends the trace as a step like any other."""

    def __init__(self, cause: str, release: str, carries_on_with: object = None) -> None:
        Step.__init__(self, outcome=CRASHED, effect=cause)
        self.release = release  # what a build without assertions does, starting with a verb
        self.carries_on_with = carries_on_with  # the bad value, if such a build goes on

    def at(self, step: Step) -> "CompilerCrash":
        """The same crash, blamed on the rule and op of `step`."""
        self.rule, self.summary, self.op, self.location, self.guards = (
            step.rule,
            step.summary,
            step.op,
            step.location,
            step.guards,
        )
        return self

    @property
    def conclusion(self) -> str:
        return f"CompilerCrash: {self.effect}. A release build {self.release}"


def diagnostic_for(step: Step) -> Diagnostic | None:
    """A step is worth a message if it fails, or departs from LLVM 22."""
    if isinstance(step, CompilerCrash):
        off = ", ".join(f"'{guard.name}'" for guard in step.guards if guard.ignored)
        context = f"with the guard {off} off, " if off else ""
        return Diagnostic(
            "error",
            step.location,
            f"CompilerCrash in {step.op}: {context}{step.effect}. A release build {step.release}",
        )
    if step.outcome == REJECTED:
        return Diagnostic("error", step.location, step.effect + (f" ({step.departure})" if step.departure else ""))
    if step.departure and step.stopped_by:
        return Diagnostic(
            "remark", step.location, f"{step.op} is left alone: {detail_of(step.stopped_by)}. {step.departure}"
        )
    if step.stopped_by and step.stopped_by.name == "within-limits":
        return Diagnostic("remark", step.location, f"{step.op} is left alone: {step.stopped_by.detail}")
    return None


@dataclass(eq=False)
class Result:
    """What a run made, and why. After an error or a crash, `module` is the input as it was."""

    module: Module
    steps: list[Step] = field(default_factory=list)
    diagnostics: list[Diagnostic] = field(default_factory=list)

    @property
    def crash(self) -> CompilerCrash | None:
        return next((step for step in self.steps if isinstance(step, CompilerCrash)), None)

    @property
    def applied(self) -> list[str]:
        """The names of the rules that changed something, in order."""
        return [step.rule for step in self.steps if step.outcome == APPLIED]

    @property
    def errors(self) -> list[Diagnostic]:
        return [diagnostic for diagnostic in self.diagnostics if diagnostic.severity == "error"]

    @property
    def remarks(self) -> list[Diagnostic]:
        return [diagnostic for diagnostic in self.diagnostics if diagnostic.severity == "remark"]

    @property
    def ok(self) -> bool:
        return not self.errors

    def explain(self) -> str:
        return "\n".join(map(str, self.steps)) or "No rule looked at any op."

    def __repr__(self) -> str:
        messages = [f"// {d.severity}, line {d.location.line}: {d.message}" for d in self.diagnostics]
        return "\n".join([*messages, self.module.text(wrapped=False) if self.ok else ""]).rstrip()
