"""Every case in tests/data/cases, held against the real mlir-opt by tests/conform.py."""

import conform
import needs
import pytest

CASES = [
    case
    for path in sorted((needs.DATA / "cases").glob("*.mlir"))
    for case in conform.read_cases(path)
]


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_agrees_with_mlir_opt_or_says_why_not(case, irlab_cli, monkeypatch):
    needs.program("mlir-opt-22", "mlir-22-tools")
    start = conform.run

    def run_irlab_in_process(words, text):
        if words[0] == "irlab":
            return irlab_cli(*words[1:], stdin=text)
        return start(words, text)

    monkeypatch.setattr(conform, "run", run_irlab_in_process)
    assert conform.judge(case, ["irlab"]) is None
