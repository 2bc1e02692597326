"""Seeded random programs, valid and not, through irlab and through the real mlir-opt.

Set IRLAB_SEEDS=1-50 for a longer run.
"""

import os
import random
import re

import conform
import needs
import pytest

from irlab import IRError, passes
from irlab.dialects.tosa.legacy import OLD_PAD
from irlab.hunter.choices import Choices
from irlab.hunter.hunting import Hunter, case_of
from irlab.rules.engine import Mode

PROGRAMS = 3000
BATCH = 200
GENERIC = "--mlir-print-op-generic", "--mlir-print-local-scope"
SEPARATOR = "// -----\n"
FIRST, LAST = map(int, os.environ.get("IRLAB_SEEDS", "0-0").split("-"))


def programs(seed):
    """What the hunter would try, since it works its way deep into the rules."""
    hunter, cases = Hunter((), Mode(), random.Random(seed)), {}
    for recipe in hunter.recipes():
        choices = Choices(recipe[1], hunter.source)
        try:
            case = case_of(recipe[0], choices)
        except IRError:
            continue
        assert not hunter.attempt((recipe[0], choices.made)), hunter.finding
        if not any(op.definition is OLD_PAD for op in case.module.walk()):
            cases[case.module.text(wrapped=False)] = case.pass_name
        if len(cases) == PROGRAMS:
            return cases


def through_mlir_opt(texts, *flags):
    """For each text: its output, its first error, or None if mlir-opt dies. One process does many."""
    if len(texts) > BATCH:
        return through_mlir_opt(texts[:BATCH], *flags) + through_mlir_opt(texts[BATCH:], *flags)
    done = needs.mlir_opt(SEPARATOR.join(texts), "--split-input-file", *GENERIC, *flags)
    if done.returncode not in (0, 1):
        half = len(texts) // 2
        return through_mlir_opt(texts[:half], *flags) + through_mlir_opt(texts[half:], *flags) if half else [None]
    errors = [(int(line), message) for line, message in re.findall(r"(?m)^<stdin>:(\d+):\d+: error: (.*)", done.stderr)]
    outcomes, first_line = [], 1
    for text, output in zip(texts, done.stdout.split(SEPARATOR), strict=True):
        lines = range(first_line, first_line := first_line + text.count("\n") + 1)
        outcomes.append(
            output.strip().replace("local_bound = false, ", "")
            or ("error", next((message for line, message in errors if line in lines), ""))
        )
    return outcomes


def disagreements(texts, pass_name):
    ours = {text: passes.run(text, pass_name, like="llvm-22") for text in texts}
    flags = [f"--{pass_name}"] * bool(pass_name)
    calm = [text for text in texts if not ours[text].crash]
    printed = through_mlir_opt([str(ours[text].module) for text in calm if ours[text].ok])
    for text, theirs in zip(calm, through_mlir_opt(calm, *flags), strict=True):
        result = ours[text]
        output = printed.pop(0) if result.ok else None
        if theirs is None:
            if result.ok:
                yield "mlir-opt crashes", text
        elif result.ok != isinstance(theirs, str):
            yield f"irlab: {result.errors or 'accepts'}; mlir-opt: {theirs if result.ok else 'accepts'}", text
        elif result.ok and (
            not isinstance(output, str) or conform.graph_of_generic(output) != conform.graph_of_generic(theirs)
        ):
            yield f"irlab writes\n{result.module}mlir-opt writes\n{theirs}", text
        elif (
            not result.ok
            and re.search(r"nvgpu|tosa\.(mul|pad)'", result.errors[0].location.excerpt() + theirs[1])
            and theirs[1] not in result.errors[0].message
        ):
            yield f"irlab says {result.errors[0].message}; mlir-opt says {theirs[1]}", text

    for text in set(texts) - set(calm):
        theirs = needs.mlir_opt(text, *flags)
        if (
            theirs.returncode == 0
            and needs.mlir_opt(theirs.stdout).returncode == 0
            and not is_undefined(ours[text].crash)
        ):
            yield f"mlir-opt survives {ours[text].crash}\n{theirs.stdout}", text


def is_undefined(crash):
    """A read of stray memory may go either way."""
    return "undefined behaviour" in crash.release


@pytest.mark.parametrize("seed", range(FIRST, LAST + 1))
def test_like_llvm_22_is_mlir_opt(seed):
    needs.program("mlir-opt-22", "mlir-22-tools")
    cases = programs(seed)
    found = [
        f"--{name}: {why}\n{text}"
        for name in sorted(set(cases.values()))
        for why, text in disagreements([text for text in cases if cases[text] == name], name)
    ]
    assert not found, f"{len(found)} disagreements:\n" + "\n=====\n".join(sorted(found, key=len))
