"""The rule explorer: edit some IR, see what a pass does to it and why, and switch guards off."""

import difflib
from collections.abc import Iterable, Sequence

from irlab import passes
from irlab.ir import Module
from irlab.ir.source import shorten
from irlab.rules import GUARDS, Guard, Result, RuleDefinition, Step
from irlab.rules.engine import LLVM_22, Mode
from irlab.rules.trace import CRASHED, REJECTED, STOPPED, detail_of, status_of
from irlab.saving import Settings
from irlab.views.code_box import CodeBox
from irlab.views.controls import checkbox, menu, row
from irlab.views.explorer import Explorer
from irlab.views.messages import message_of
from irlab.views.scenes import GuardRow, MarkedLine, RuleScene, StepCard

MOST_STEPS = 60
MOST_LINES = 400
LONGEST_LINE = 400
ELLIPSIS = (" ", "...")  # stands for lines that are left out

# These outcomes get one word, since the message above the steps says the rest.
CONCLUSIONS = {CRASHED: "CompilerCrash", REJECTED: "rejected"}


class RuleExplorer(Explorer):
    """Some IR in an editor, and each rule that a pipeline tries on it.

    `pipeline` is one or more passes, or "" to verify only. The rest is as for `irlab.canonicalize`.
    """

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
        # A misspelt argument is an error now, not a puzzle later.
        Mode.of(without, like, own_guards=bool(rules))
        passes.parse_pipeline(pipeline)
        choices = {"only verify": ""} | {name: name for name in passes.PASSES}
        if pipeline:
            choices[pipeline] = pipeline
        controls = {
            "program": CodeBox(program, most_rows=10),
            "pipeline": menu("run", pipeline, choices),
            "like": checkbox("like LLVM 22, which lacks some guards", bool(like)),
        }
        controls["pipeline"].style.description_width = "initial"
        controls["pipeline"].layout.max_width = "300px"
        self.rules = rules
        self.generic = generic
        above = [controls["program"], row(controls["pipeline"], controls["like"])]
        super().__init__("rules", controls, above)
        self.drawing.switched_off = without
        self.drawing.observe(self.refresh, "switched_off")
        self.refresh()

    @property
    def result(self) -> Result:
        """What the pipeline gives for the text and switches as they are now."""
        return self._run(passes.parse(self["program"], verify=False))

    def _run(self, module: Module) -> Result:
        without = self.drawing.switched_off
        like = LLVM_22 if self["like"] else None
        return passes.run(module, self["pipeline"], without, like, rules=self.rules)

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
            clean_up = "The IR changes only in that unused ops go, and equal constants merge."
            return f"No rule applies. {clean_up}"
        return "The IR stays as it is." if self["pipeline"] else "The IR is valid."

    def make_scene(self) -> RuleScene:
        before = passes.parse(self["program"], verify=False)
        result = self._run(before)
        self._mark(result.diagnostics)
        diff = _diff(before, result.module, self.generic) if result.ok else []
        changed = any(mark != " " for mark, _ in diff)
        verdict = self._verdict(result, changed)
        messages = [message_of(diagnostic) for diagnostic in result.diagnostics[:MOST_STEPS]]
        shown_steps = result.steps[:MOST_STEPS]
        opened = _steps_to_open(shown_steps)
        cards = [self._card(step, step in opened) for step in shown_steps]
        lines = self["program"].splitlines()[:MOST_LINES]

        summary = [verdict]
        for card in cards:
            if card["open"]:
                summary.append(f"{card['title']}, {card['rule']}: {card['conclusion']}")
        summary += [f"{message['severity']}, {message['text']}" for message in messages]
        return RuleScene(
            verdict=verdict,
            failed=not result.ok,
            messages=messages,
            diff=diff if changed else [],
            listing=[(" ", shorten(line, LONGEST_LINE)) for line in lines],
            steps=cards,
            switched_off=list(self.drawing.switched_off),
            steps_left_out=len(result.steps) - len(shown_steps),
            summary="\n".join(summary),
        )

    def _card(self, step: Step, is_open: bool) -> StepCard:
        rows = []
        for guard in step.guards:
            guard_row = self._guard_row(guard)
            if guard_row not in rows:  # a rule may ask the same thing of many operands
                rows.append(guard_row)
        return StepCard(
            title=f"{step.op}, line {step.location.line}",
            rule=step.summary.rstrip(".") or step.rule,
            outcome=step.outcome,
            conclusion=CONCLUSIONS.get(step.outcome, step.conclusion),
            guards=rows[:MOST_STEPS],
            open=is_open,
        )

    def _guard_row(self, guard: Guard) -> GuardRow:
        llvm_22_lacks_it = guard.name in GUARDS and not GUARDS[guard.name].in_llvm_22
        return GuardRow(
            name=guard.name,
            status=status_of(guard),
            detail=shorten(detail_of(guard), LONGEST_LINE),
            upstream=_upstream(guard.name),
            locked=bool(self["like"]) and llvm_22_lacks_it,
        )


def _upstream(name: str) -> str:
    """Where LLVM stands on a guard, or "" for the many guards that were always there."""
    guard = GUARDS.get(name)
    notes = []
    if guard and guard.upstream.startswith("added"):
        notes.append(guard.upstream)
    if guard and not guard.in_llvm_22:
        notes.append("not in LLVM 22")
    return ", ".join(notes)


def _steps_to_open(steps: list[Step]) -> set[Step]:
    """For each op, the steps in which something happened, or else the one that got the furthest."""
    by_op: dict[object, list[Step]] = {}
    for step in steps:
        by_op.setdefault(step.location, []).append(step)
    opened = set()
    for tried in by_op.values():
        eventful = [step for step in tried if step.outcome != STOPPED or step.departure]
        if eventful:
            opened.update(eventful)
        else:
            latest_first = reversed(tried)  # so that a tie goes to the later step
            opened.add(max(latest_first, key=lambda step: len(step.guards)))
    return opened


def _diff(before: Module, after: Module, generic: bool) -> list[MarkedLine]:
    """The lines of both modules, marked. Of a long program, only those near a change."""
    old = before.text(generic=generic, wrapped=False).splitlines()
    new = after.text(generic=generic, wrapped=False).splitlines()
    lines = list(difflib.unified_diff(old, new, n=30, lineterm=""))
    marked = []
    for line in lines[3:]:  # after the two file names, and the heading of the first hunk
        if line.startswith("@@"):
            marked.append(ELLIPSIS)
        else:
            marked.append((line[0], shorten(line[1:], LONGEST_LINE)))
    if len(marked) > MOST_LINES:
        return [*marked[:MOST_LINES], ELLIPSIS]
    return marked
