"""Taking a find to LLVM: as a test for its runner, lit, and as a run of the real mlir-opt."""

import os
import shutil
import subprocess
from pathlib import Path

from irlab.hunter.judge import Finding, changed_result
from irlab.ir import IRError
from irlab.passes import parse, run

SECONDS = 30


def _flags(finding: Finding) -> list[str]:
    return [f"--{finding.case.pass_name}"] if finding.case.pass_name else []


def lit_test(finding: Finding) -> str:
    """The checks describe what irlab makes of the program with every guard on."""
    right = run(finding.program, finding.case.pass_name)
    lines, heading = finding.program.splitlines(), [f"// {line}" for line in finding.explanation()]
    if not right.ok:
        error = right.errors[0]
        lines.insert(
            error.location.line - 1, f"  // expected-error @below {{{{{error.message.partition(' (LLVM 22')[0]}}}}}"
        )
        return "\n".join(["// RUN: mlir-opt %s --verify-diagnostics", *heading, *lines, ""])

    ops = list(next(right.module.op.children()).children())
    constants = [op.result.constant for op in ops if op.name.startswith("tosa.const")]
    checks = ["// CHECK-LABEL: func.func @f", *(f"// CHECK-DAG{{LITERAL}}: {value}" for value in constants)]
    checks += [f"// CHECK: {op.name.removeprefix('func.')}" for op in ops if not op.name.startswith("tosa.const")]
    unswizzled = " --implicit-check-not=arith.xori" * (
        not finding.case.inputs and not any(op.name == "arith.xori" for op in ops)
    )
    command = f"// RUN: mlir-opt %s {' '.join(_flags(finding))} | mlir-opt | FileCheck %s{unswizzled}"
    return "\n".join([command, *heading, *checks, *lines, ""])


def replay(finding: Finding) -> str:
    mlir_opt = shutil.which("mlir-opt-22") or shutil.which("mlir-opt")
    if not mlir_opt:
        return "mlir-opt is not installed, so the find was not replayed."

    def start(text: str, *flags: str) -> subprocess.CompletedProcess[str]:
        environment = os.environ | {"LLVM_DISABLE_SYMBOLIZATION": "1"}
        return subprocess.run(
            [mlir_opt, *flags],
            input=text,
            capture_output=True,
            text=True,
            errors="replace",
            env=environment,
            timeout=SECONDS,
        )

    name = Path(mlir_opt).name
    try:
        read, done = start(finding.program), start(finding.program, *_flags(finding))
    except subprocess.TimeoutExpired:
        return f"{name} hangs on it."
    message = done.stderr.partition("error: ")[2].partition("\n")[0]
    if done.returncode not in (0, 1):
        return f"{name} crashes on it too."
    if read.returncode:
        return f"{name} rejects the program: {message}"
    if done.returncode or start(done.stdout).returncode:
        return f"{name} turns it into invalid IR too."
    if not run(finding.program).ok:
        return f"{name} accepts it too."
    try:
        wrong = changed_result(finding.case, parse(done.stdout, verify=False))
    except IRError as error:
        return f"irlab cannot read what {name} makes of it: {error.diagnostic.message}"
    return f"{name} gets it wrong too: {wrong.actual}" if wrong else f"{name} gets it right."
