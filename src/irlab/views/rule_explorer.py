"""The rule explorer: edit some IR, see what a pass does to it and why, and switch its guards off."""

import difflib
from collections.abc import Iterable, Sequence
from typing import Any

from irlab import passes
from irlab.ir import Module
from irlab.ir.source import shorten
from irlab.rules import GUARDS, Result, RuleDefinition, Step
from irlab.rules.engine import LLVM_22, Mode
from irlab.rules.trace import CRASHED, REJECTED, STOPPED, detail_of, status_of
from irlab.saving import Settings
from irlab.views.code_box import CodeBox
from irlab.views.controls import checkbox, menu, row
from irlab.views.explorer import Explorer, Scene
from irlab.views.messages import message_of

MOST_STEPS = 60
MOST_LINES = 400
LONGEST_LINE = 400
CONCLUSIONS = {CRASHED: "CompilerCrash", REJECTED: "rejected"}  # the message above the steps says the rest


class RuleExplorer(Explorer):
    """`pipeline` is one or more passes, or "" to verify only. The rest is as for `irlab.canonicalize`."""

    def __init__(
        self,
        program: str | Module,
        pipeline: str = "canonicalize",
        without: str | Iterable[str] = (),
        like: str | None = None,
        *,
        rules: Sequence[RuleDefinition] = (),
        generic: bool = False,
    ) -> None:
        without = [without] if isinstance(without, str) else list(without)
        Mode.of(without, like, own_guards=bool(rules))  # a misspelt argument is an error now, not a puzzle later
        passes.parse_pipeline(pipeline)
        choices = {"only verify": ""} | {name: name for name in (*passes.PASSES, pipeline) if name}
        controls = {
            "program": CodeBox(program, most_rows=10),
            "pipeline": menu("run", pipeline, choices),
            "like": checkbox("like LLVM 22, which lacks some guards", bool(like)),
        }
        controls["pipeline"].style.description_width = "initial"
        controls["pipeline"].layout.max_width = "300px"
        self.rules, self.generic = rules, generic
        super().__init__(
            "rules",
            controls,
            [controls["program"], row(controls["pipeline"], controls["like"])],
        )
        self.drawing.switched_off = without
        self.drawing.observe(self.refresh, "switched_off")
        self.refresh()

    @property
    def result(self) -> Result:
        """What the pipeline gives for the text and switches as they are now."""
        return self._run(passes.parse(self["program"], verify=False))

    def _run(self, module: Module) -> Result:
        return passes.run(
            module, self["pipeline"], self.drawing.switched_off, LLVM_22 if self["like"] else None, rules=self.rules
        )

    def _settings(self) -> Settings:
        return super()._settings() | {"without": list(self.drawing.switched_off)}

    def _set(self, name: str, value: object) -> None:
        if name == "without":
            self.drawing.set_trait("switched_off", value)
        else:
            super()._set(name, value)

    def _verdict(self, result: Result, changed: bool) -> str:
        if result.crash:
            return "The compiler crashes."
        if not result.ok:
            return "The verifier rejects this IR."
        if changed and result.applied:
            return "The IR changes."
        if changed:
            return "No rule applies. The IR changes only in that unused ops go, and equal constants merge."
        return "The IR stays as it is." if self["pipeline"] else "The IR is valid."

    def make_scene(self) -> Scene:
        before = passes.parse(self["program"], verify=False)
        result = self._run(before)
        self._mark(result.diagnostics)
        diff = _diff(before, result.module, self.generic) if result.ok else []
        changed = any(mark != " " for mark, _ in diff)
        verdict = self._verdict(result, changed)
        messages = [message_of(diagnostic) for diagnostic in result.diagnostics[:MOST_STEPS]]
        telling = _telling(result.steps)
        steps = [self._step(step, step in telling) for step in result.steps[:MOST_STEPS]]
        outcomes = [f"{step['title']}, {step['rule']}: {step['conclusion']}" for step in steps if step["open"]]
        return {
            "verdict": verdict,
            "failed": not result.ok,
            "messages": messages,
            "diff": diff if changed else [],
            "listing": [(" ", shorten(line, LONGEST_LINE)) for line in self["program"].splitlines()[:MOST_LINES]],
            "steps": steps,
            "switched_off": list(self.drawing.switched_off),
            "steps_left_out": max(0, len(result.steps) - MOST_STEPS),
            "summary": "\n".join([verdict, *outcomes, *(f"{each['severity']}, {each['text']}" for each in messages)]),
        }

    def _step(self, step: Step, is_open: bool) -> dict[str, Any]:
        guards = [
            {
                "name": guard.name,
                "status": status_of(guard),
                "detail": shorten(detail_of(guard), LONGEST_LINE),
                "upstream": _upstream(guard.name),
                "locked": bool(self["like"]) and guard.name in GUARDS and not GUARDS[guard.name].in_llvm_22,
            }
            for guard in step.guards
        ]
        return {
            "title": f"{step.op}, line {step.location.line}",
            "rule": step.summary.rstrip(".") or step.rule,
            "outcome": step.outcome,
            "conclusion": CONCLUSIONS.get(step.outcome) or step.conclusion,
            "guards": [guard for position, guard in enumerate(guards) if guard not in guards[:position]][:MOST_STEPS],
            "open": is_open,
        }


def _upstream(name: str) -> str:
    """Nothing for the many guards that were always there."""
    guard = GUARDS.get(name)
    notes = []
    if guard and guard.upstream.startswith("added"):
        notes.append(guard.upstream)
    if guard and not guard.in_llvm_22:
        notes.append("not in LLVM 22")
    return ", ".join(notes)


def _telling(steps: list[Step]) -> set[Step]:
    """The steps to show opened: those where something happened, or else an op's rule that got the furthest."""
    by_op: dict[object, list[Step]] = {}
    for step in steps[:MOST_STEPS]:
        by_op.setdefault(step.location, []).append(step)
    telling = set()
    for tried in by_op.values():
        eventful = [step for step in tried if step.outcome != STOPPED or step.departure]
        telling.update(eventful or [max(reversed(tried), key=lambda step: len(step.guards))])
    return telling


def _diff(before: Module, after: Module, generic: bool) -> list[tuple[str, str]]:
    """Lines marked with a space, + or -. In a long program, only those near a change."""
    old, new = (module.text(generic=generic, wrapped=False).splitlines() for module in (before, after))
    lines = list(difflib.unified_diff(old, new, n=30, lineterm=""))[2:]
    marked = [
        (" ", "...") if line.startswith("@@") else (line[0], shorten(line[1:], LONGEST_LINE)) for line in lines[1:]
    ]
    if len(marked) > MOST_LINES:
        return [*marked[:MOST_LINES], (" ", "...")]
    return marked
