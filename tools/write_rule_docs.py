"""Write docs/rules.md from the code: `uv run python tools/write_rule_docs.py`."""

from pathlib import Path

from irlab.dialects import FOLDS, LAYERWISE_FOLDS, VERIFIERS
from irlab.passes.solve import solver_rule
from irlab.passes.swizzle import swizzle_rule
from irlab.rules import GUARDS, RuleDefinition
from irlab.rules.inspection import guards_of

PAGE = Path(__file__).parents[1] / "docs/rules.md"
MOST_OPS = 6

INTRODUCTION = """\
# Rules and guards

Generated from the code by `tools/write_rule_docs.py`. A guard in **bold** is one that [LLVM 22 lacks](departures.md).
Of an op's folds, the first that applies wins, and each ends in the guards **same-type** and **stays-valid**."""


def guard_name(name: str) -> str:
    return name if GUARDS[name].in_llvm_22 else f"**{name}**"


def rule_table(rules: list[RuleDefinition]) -> str:
    lines = ["| Ops | Rule | Guards |", "|---|---|---|"]
    for rule in rules:
        ops = ", ".join(name.removeprefix("tosa.") for name in rule.op_names[:MOST_OPS])
        ops += f" and {len(rule.op_names) - MOST_OPS} more" * (len(rule.op_names) > MOST_OPS)
        summary = rule.summary.replace("*", r"\*")
        lines.append(f"| {ops} | {summary} | {', '.join(map(guard_name, guards_of(rule)))} |")
    return "\n".join(lines)


def guard_table() -> str:
    lines = ["| Guard | Holds when | Protects against | Upstream |", "|---|---|---|---|"]
    lines += [
        f"| {guard_name(name)} | {g.meaning} | {g.protects_against} | {g.upstream} |"
        for name, g in sorted(GUARDS.items())
    ]
    return "\n".join(lines)


def page() -> str:
    sections = {
        "--canonicalize": rule_table(FOLDS),
        "Added by --tosa-layerwise-constant-fold": rule_table(LAYERWISE_FOLDS),
        "--nvgpu-optimize-shared-memory": rule_table([swizzle_rule([])]),
        "--irlab-solve-shared-memory": rule_table([solver_rule(None, None, None)]),
        "Verifiers": rule_table(VERIFIERS),
        "Guards": "A guard that protects against nothing avoids needless work, or is covered by another.\n\n"
        + guard_table(),
    }
    return "\n\n".join([INTRODUCTION, *(f"## {title}\n\n{body}" for title, body in sections.items())]) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
