import re
import runpy

import needs
import pytest

from irlab.rules import fold
from irlab.rules.guards import MISSING_IN_LLVM_22

DEPARTURES = dict(
    re.findall(
        r"(?s)### (\S+)\n.*?```mlir\n(.*?)```",
        (needs.ROOT / "docs/departures.md").read_text(encoding="utf-8"),
    )
)


def test_the_table_of_rules_is_up_to_date():
    tool = runpy.run_path(str(needs.ROOT / "tools/write_rule_docs.py"))
    assert tool["PAGE"].read_text(encoding="utf-8") == tool["page"](), (
        "run tools/write_rule_docs.py"
    )


@pytest.mark.parametrize("guard", sorted(MISSING_IN_LLVM_22))
def test_each_departure_has_an_input_on_which_irlab_and_llvm_22_differ(irlab_cli, guard):
    text = DEPARTURES[guard]
    flags = re.findall(r"--[\w-]+", text.partition("\n")[0])
    ours = irlab_cli("opt", *flags, stdin=text)
    assert f"LLVM 22 lacks the guard '{guard}'" in ours.stderr
    theirs = needs.mlir_opt(text, *flags)
    if ours.returncode:
        assert theirs.returncode != 1
    else:
        assert (
            theirs.returncode
            or needs.mlir_opt(theirs.stdout).stdout != needs.mlir_opt(ours.stdout).stdout
        )


def test_a_rules_summary_is_the_first_paragraph_of_its_docstring():
    @fold("tosa.abs")
    def wrapped(op):
        """A summary that goes on
        in a second line.

        The details are no part of it.
        """

    assert wrapped.summary == "A summary that goes on in a second line."
    assert fold("tosa.abs")(lambda op: None).summary == ""
