"""The rule explorer: edit some IR, see what a pass does to it and why, and switch its guards off."""

import difflib
import textwrap
from collections.abc import Iterable, Sequence
from typing import Any

from irlab import passes
from irlab.ir import Module
from irlab.ir.source import shorten
from irlab.rules import GUARDS, Result, RuleDefinition, Step
from irlab.rules.engine import LLVM_22, Mode
from irlab.rules.trace import CRASHED, REJECTED, STOPPED, detail_of, status_of
from irlab.views.explorer import Explorer, Scene, checkbox, code_box, menu, row
from irlab.views.picture import BLUE, GREEN, ORANGE, PAPER, RED, Picture, listing_figure

MOST_STEPS = 60
MOST_LINES = 400
LONGEST_LINE = 400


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
        text = textwrap.dedent(program.text(wrapped=False) if isinstance(program, Module) else program).strip("\n")
        choices = {"only verify": ""} | {name: name for name in (*passes.PASSES, pipeline) if name}
        controls = {
            "program": code_box(text),
            "pipeline": menu("run", pipeline, choices),
            "like": checkbox("like LLVM 22: switch off the guards that it lacks", bool(like)),
        }
        controls["pipeline"].layout.flex = "0 1 340px"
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

    def make_scene(self) -> Scene:
        before = passes.parse(self["program"], verify=False)
        result = self._run(before)
        diff = _diff(before, result.module, self.generic) if result.ok else []
        changed = any(mark != " " for mark, _ in diff)
        if not result.ok:
            verdict = "The compiler crashes." if result.crash else "The verifier rejects this IR."
        else:
            verdict = (
                "The IR changes." if changed else "The IR stays as it is." if self["pipeline"] else "The IR is valid."
            )
        if changed and not result.applied:
            verdict = "No rule applies. The IR changes only in that unused ops go, and equal constants merge."
        messages = [
            [d.severity, f"line {d.location.line}: {shorten(d.message, 1000)}"] for d in result.diagnostics[:MOST_STEPS]
        ]
        telling = _telling(result.steps)
        steps = [self._step(step, step in telling) for step in result.steps[:MOST_STEPS]]
        outcomes = [f"{step['title']}, {step['rule']}: {step['conclusion']}" for step in steps if step["open"]]
        return {
            "verdict": verdict,
            "failed": not result.ok,
            "messages": messages,
            "diff": diff if changed else [],
            "steps": steps,
            "switched_off": list(self.drawing.switched_off),
            "steps_left_out": max(0, len(result.steps) - MOST_STEPS),
            "summary": "\n".join([verdict, *outcomes, *(f"{severity}, {text}" for severity, text in messages)]),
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
            "conclusion": "CompilerCrash"
            if step.outcome == CRASHED
            else "rejected"
            if step.outcome == REJECTED
            else step.conclusion,
            "guards": [guard for position, guard in enumerate(guards) if guard not in guards[:position]][:MOST_STEPS],
            "open": is_open,
        }

    def make_picture(self, scene: Scene) -> Picture:
        def wrapped(text: str, colour: str) -> list[tuple[str, str]]:
            return [
                (line, colour) for line in textwrap.wrap(text, 122, subsequent_indent=" " * 10, drop_whitespace=False)
            ]

        listing = scene["diff"] or [(" ", line) for line in self["program"].splitlines()[:MOST_LINES]]
        lines = [
            piece
            for mark, text in listing
            for piece in wrapped(f"{mark} {shorten(text, LONGEST_LINE)}", {"+": GREEN, "-": RED}.get(mark, PAPER))
        ]
        for step in (step for step in scene["steps"] if step["open"]):
            lines += [("", PAPER), *wrapped(f"{step['title']}: {step['rule']}. => {step['conclusion']}", BLUE)]
            for guard in step["guards"]:
                lines += wrapped(
                    f"  {guard['status']:<8}{guard['name']}: {guard['detail']}",
                    PAPER if guard["status"] == "ok" else ORANGE,
                )
        for severity, text in scene["messages"]:
            lines += [("", PAPER), *wrapped(f"{severity}, {text}", RED if severity == "error" else PAPER)]
        return Picture(listing_figure(scene["verdict"], lines), self.summary)


def _upstream(name: str) -> str:
    """Nothing for the many guards that were always there."""
    guard = GUARDS.get(name)
    if not guard or not (guard.upstream.startswith("added") or not guard.in_llvm_22):
        return ""
    return ", ".join(
        [guard.upstream] * guard.upstream.startswith("added") + ["not in LLVM 22"] * (not guard.in_llvm_22)
    )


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
    return marked[:MOST_LINES] + [(" ", "...")] * (len(marked) > MOST_LINES)
