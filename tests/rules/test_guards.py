import random
import re

import conform
import needs
import pytest

import irlab
from irlab.rules import GUARDS, Guard, UnknownGuard, fold, is_splat, splat

CORE = {case.name: case for case in conform.read_cases(needs.DATA / "cases/core.mlir")}
LEGACY_PAD = (needs.DATA / "cases/legacy_pad.mlir").read_text()
SWIZZLE = "--nvgpu-optimize-shared-memory"


@pytest.mark.parametrize(
    ("guard", "flag", "text", "failure"),
    [
        (
            "static-result",
            "--canonicalize",
            CORE["mul_dynamic_result"].text,
            "must have a static shape.*cannot read that back",
        ),
        (
            "static-result",
            "--canonicalize",
            CORE["intdiv_dynamic_result"].text,
            r"writes dense<3> : tensor<\?xi32>",
        ),
        ("dense-padding", "--canonicalize", LEGACY_PAD, "was cast to a dense constant"),
        (
            "result-is-2d",
            "--explain",
            CORE["ldmatrix_1d_result"].text,
            r"shape\[1\] of vector<4xf32>",
        ),
        ("row-size-known", SWIZZLE, CORE["zero_and_dynamic_rows"].text, "divided by zero.*SIGFPE"),
        ("row-size-known", SWIZZLE, CORE["dynamic_row_used"].text, "divided by zero.*SIGFPE"),
    ],
    ids=lambda value: value[:16],
)
def test_each_upstream_bug_comes_back_without_its_guard(irlab_cli, guard, flag, text, failure):
    assert "CompilerCrash" not in irlab_cli("opt", flag, stdin=text).stderr
    done = irlab_cli("opt", flag, f"--without={guard}", stdin=text)
    assert (done.returncode, done.stdout) == (1, "")
    assert re.search(rf"<stdin>:\d+:\d+: error: CompilerCrash.*'{guard}'.*{failure}", done.stderr)


def test_the_old_pad_is_kept_only_when_its_padding_is_opaque():
    opaque, zero = str(irlab.canonicalize(LEGACY_PAD).module).split("@zero_padding")
    assert "tosa.pad" in opaque and "tosa." not in zero


def test_the_input_is_left_alone_and_the_trace_names_each_guard():
    module = irlab.parse(CORE["div_neg"].text)
    before = str(module)
    result = irlab.canonicalize(module)
    assert str(module) == before and "dense<-3>" in str(result.module)
    assert [(step.rule, step.outcome) for step in result.steps] == [
        ("divide_zero", "stopped"),
        ("divide_by_one", "stopped"),
        ("divide_splats", "applied"),
    ]
    assert "ok      nonzero-divisor: the divisor is 2" in result.explain()


def test_a_departure_is_reported_only_where_llvm_22_would_go_on():
    dynamic = CORE["intdiv_dynamic_result"].text
    (remark,) = irlab.canonicalize(dynamic).remarks
    assert "LLVM 22" in remark.message and "static-result" in remark.message
    assert not irlab.canonicalize(dynamic.replace("dense<2>", "dense<0>")).remarks


def test_a_learners_rule_meets_the_same_crash_and_cannot_kill_the_kernel():
    @fold("tosa.intdiv")
    def careless(op):
        yield Guard("mine", is_splat(op.constants[0]))
        return splat(op.type, 1)

    @fold("tosa.intdiv")
    def mistaken(op):
        yield Guard("mine", op.no_such_thing)

    @fold("tosa.intdiv")
    def endless(op):
        yield Guard("mine", True)
        return irlab.ir.Op(op.name, op.operands, [op.type])

    for rule, cause in (
        (careless, "static shape"),
        (mistaken, "no_such_thing"),
        (endless, "never stop"),
    ):
        result = irlab.canonicalize(CORE["intdiv_dynamic_result"].text, rules=[rule])
        assert isinstance(result.steps[-1], irlab.CompilerCrash) and cause in result.crash.effect
        assert "tosa.intdiv" in str(result.module)


def test_a_rule_may_have_no_guard_and_a_miswritten_one_is_the_authors_error():
    text = CORE["div_basic"].text
    assert "dense<9>" in str(
        irlab.canonicalize(text, rules=fold("tosa.intdiv")(lambda op: splat(op.type, 9))).module
    )
    for action, message in (
        (lambda op: 0, "must return a constant"),
        (lambda op: splat(op.type, 0.5), "round it first"),
    ):
        with pytest.raises(TypeError, match=message):
            irlab.canonicalize(text, rules=[fold("tosa.intdiv")(action)])
    with pytest.raises(ValueError, match=r"Did you mean 'tosa\.intdiv'"):
        irlab.canonicalize(text, rules=[fold("tosa.intdivv")(lambda op: None)])


def test_a_misspelt_guard_or_version_is_refused():
    with pytest.raises(UnknownGuard, match="did you mean 'static-result'"):
        irlab.canonicalize("", without=["static_result"])
    with pytest.raises(ValueError, match="llvm-22"):
        irlab.canonicalize("", like="llvm-21")


@pytest.mark.parametrize(("value", "negates"), [(5, 0), (-128, 2)])
def test_a_quantized_constant_is_negated_twice_as_its_storage_is(value, negates):
    text = f"""!q = tensor<1x!quant.uniform<i8:f32, 0.5>>
    func.func @f() -> !q {{
      %x = "tosa.const"() <{{values = dense<{value}> : tensor<1xi8>}}> : () -> !q
      %z = "tosa.const"() <{{values = dense<0> : tensor<1xi8>}}> : () -> tensor<1xi8>
      %a = tosa.negate %x, %z, %z : (!q, tensor<1xi8>, tensor<1xi8>) -> !q
      %b = tosa.negate %a, %z, %z : (!q, tensor<1xi8>, tensor<1xi8>) -> !q
      return %b : !q
    }}"""
    result = irlab.canonicalize(text)
    assert result.ok and str(result.module).count("tosa.negate") == negates


def test_no_set_of_guards_off_gives_a_python_error():
    draw = random.Random(0)
    cases = [
        case
        for path in sorted((needs.DATA / "cases").glob("*.mlir"))
        for case in conform.read_cases(path)
    ]
    crashes = 0
    for case in cases:
        for count in 10, 60, len(GUARDS):
            off = set(draw.sample(sorted(GUARDS), count)) - {"within-limits"}
            result = irlab.passes.run(
                case.text, "tosa-layerwise-constant-fold,nvgpu-optimize-shared-memory", off
            )
            assert str(result.module) and result.explain() and all(map(str, result.diagnostics))
            crashes += bool(result.crash)
    assert crashes > 100  # or the guards were hardly needed


def test_a_huge_splat_folds_without_being_written_out():
    text = CORE["mul_basic"].text.replace("tensor<4x", "tensor<1000000x1000000x")
    assert "dense<42> : tensor<1000000x1000000xi32>" in str(irlab.canonicalize(text).module)


def test_the_table_has_exactly_the_guards_that_rules_yield():
    source = "".join(
        path.read_text(encoding="utf-8") for path in (needs.ROOT / "src").rglob("*.py")
    )
    yielded = set(re.findall(r'(?:Guard\(|_can_rewrite\(|check\(\s*op,)\s*"([\w-]+)"', source))
    assert yielded == GUARDS.keys()
