import re
import subprocess
import sys

import needs
import pytest

import irlab
from irlab.hunter import hunt
from irlab.rules import GUARDS, Guard, fold, splat
from irlab.rules.guards import CRASH, OWN, WRONG

PROTECTING = [
    name
    for name, guard in GUARDS.items()
    if guard.protects_against in (CRASH, WRONG) and guard.upstream != OWN
]
PROGRAMS = 3500  # benchmarks/hunt.py has the seconds that this takes


@pytest.mark.parametrize("guard", PROTECTING)
def test_finds_what_each_guard_protects_against(guard):
    finding = hunt(without=guard, programs=PROGRAMS).finding
    assert finding
    code, _, _resource_blobs = finding.program.partition("{-#")
    assert code.count("\n") <= 12
    assert not irlab.passes.run(finding.program, finding.case.pass_name).crash


def test_with_every_guard_on_it_finds_nothing(irlab_cli):
    done = irlab_cli("hunt")
    assert done.returncode == 0, done.stdout
    tried, valid = map(int, re.findall(r"\d+", done.stdout))
    assert tried == 20_000 and valid > tried / 3 and "[###" in done.stderr


@fold("tosa.sub")
def minus_itself(op):
    yield Guard("same-operands", op.operands[0] is op.operands[1])
    yield Guard("static-result", op.type.has_static_shape)
    yield Guard(
        "plain", isinstance(op.type.element_type, irlab.ir.IntegerType | irlab.ir.FloatType)
    )
    yield Guard("integers", isinstance(op.type.element_type, irlab.ir.IntegerType))
    return splat(op.type, 0)


def test_judges_a_learners_rule_and_gives_expected_and_actual():
    assert not hunt(minus_itself, programs=1500).finding
    finding = hunt(minus_itself, without="integers").finding
    assert (finding.kind, finding.expected, finding.actual) == ("wrong result", "[nan]", "[0.0]")
    assert finding.program.count("tosa.") <= 2


def test_an_interrupt_returns_what_was_done():
    def interrupt(count):
        raise KeyboardInterrupt

    outcome = hunt(progress=interrupt)
    assert outcome.interrupted and outcome.tried == 100 and "Interrupted" in repr(outcome)


def test_an_op_that_it_cannot_judge_is_refused_by_name():
    with pytest.raises(ValueError, match=r"cannot make or judge a tosa\.fft2d"):
        hunt(fold("tosa.fft2d")(minus_itself.function))


@pytest.mark.parametrize(
    ("guard", "replayed"),
    [
        ("static-result", "turns it into invalid IR too"),
        ("row-size-known", "crashes on it too"),
        ("widening-is-exact", "gets it wrong too"),
        ("stays-in-row", "gets it wrong too"),
        ("tile-count", "accepts it too"),
        ("axis-has-size-one", "gets it right"),
    ],
)
def test_the_exported_test_passes_on_irlab_and_fails_on_a_compiler_with_the_bug(
    irlab_cli, tmp_path, guard, replayed
):
    file_check = needs.program("FileCheck-22", "llvm-22-tools")
    needs.program("mlir-opt-22", "mlir-22-tools")
    done = irlab_cli("hunt", f"--without={guard}")
    assert done.returncode == 1 and replayed in done.stderr
    (tmp_path / "find.mlir").write_text(done.stdout)
    command = (
        re.match("// RUN: (.*)", done.stdout)[1]
        .replace("%s", "find.mlir")
        .replace("FileCheck", file_check)
    )

    def passes(compiler):
        return not subprocess.run(
            ["bash", "-o", "pipefail", "-c", command.replace("mlir-opt", compiler)],
            cwd=tmp_path,
            capture_output=True,
        ).returncode

    irlab_opt = f"{sys.executable} -m irlab opt"
    assert passes(irlab_opt) and not passes(f"{irlab_opt} --without={guard}")
    assert passes("mlir-opt-22") == GUARDS[guard].in_llvm_22
