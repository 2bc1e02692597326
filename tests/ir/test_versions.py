"""One program as three generations of LLVM spell it."""

import conform
import needs
import pytest

import irlab

TEXTS = {
    version: (needs.DATA / f"versions/llvm{version}.mlir").read_text() for version in (19, 22, 24)
}


def test_the_old_sample_is_really_llvm_19s():
    done = needs.mlir_opt(TEXTS[19], version=19)
    assert done.returncode == 0, done.stderr
    assert conform.graph(str(irlab.parse(done.stdout))) == conform.graph(TEXTS[22])


@pytest.mark.parametrize("version", TEXTS)
def test_each_spelling_is_printed_for_llvm_22(version):
    needs.as_mlir_reads_it(TEXTS[22])
    assert conform.graph(str(irlab.parse(TEXTS[version]))) == conform.graph(TEXTS[22])


def test_a_pad_that_has_only_the_old_form_goes_back_to_llvm_19():
    kept = str(irlab.canonicalize((needs.DATA / "cases/legacy_pad.mlir").read_text()).module)
    assert "tosa.pad" in needs.mlir_opt(kept, version=19).stdout
    assert (
        "tosa.pad" not in needs.mlir_opt(kept, "--canonicalize", version=19).stdout
    )  # the bug that lesson 04 tells of
