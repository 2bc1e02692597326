import math
import random

import ml_dtypes
import needs
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import irlab
from irlab.ir.floats import FORMATS

NUMPY = {"f16": np.float16, "bf16": ml_dtypes.bfloat16} | {
    name: getattr(ml_dtypes, f"float{name[1]}_{name[2:].lower()}")
    for name in FORMATS
    if name[1] in "468" and "E" in name
}


def constant(literal, type):
    return next(
        irlab.parse(f"%c = arith.constant dense<{literal}> : {type}").op.children()
    ).result.constant


@pytest.mark.parametrize("name", NUMPY)
def test_every_bit_pattern_decodes_as_in_ml_dtypes_and_encodes_back(name):
    form = FORMATS[name]
    patterns = np.arange(
        0, 2**form.width, 1 if form.width <= 8 else 7, dtype=f"u{np.dtype(NUMPY[name]).itemsize}"
    )
    with np.errstate(invalid="ignore"):
        values = patterns.view(NUMPY[name]).astype(float)
    for bits, expected in zip(patterns.tolist(), values.tolist(), strict=True):
        assert repr(form.decode(bits)) == repr(expected)
        assert math.isnan(expected) or form.encode(expected) == bits


@given(st.floats(allow_nan=False))
def test_rounding_equals_numpys(value):
    with np.errstate(over="ignore"):
        for name, type, bits in (
            ("f16", np.float16, "u2"),
            ("f32", np.float32, "u4"),
            ("f64", np.float64, "u8"),
        ):
            assert FORMATS[name].encode(value) == type(value).view(bits)


def test_mlir_reads_back_the_same_bits_that_it_was_given():
    draw = random.Random(0)
    lines = []
    for name, form in FORMATS.items():
        leading_bit = 1 << 63 if name == "f80" else 0
        literals = [hex(draw.getrandbits(form.width) | leading_bit) for _ in range(40)]
        literals += [f"{draw.uniform(1, 2) * 2 ** draw.randint(-12, 2):.12e}" for _ in range(40)]
        lines.append(f"dense<[{', '.join(literals)}]> : tensor<80x{name}>")
    for width in 1, 3, 8, 33, 64, 200:
        for sign, low in ("", -(2 ** (width - 1))), ("s", -(2 ** (width - 1))), ("u", 0):
            for count in 5, 120:
                values = [low + draw.getrandbits(width) for _ in range(count)]
                lines.append(f"dense<{values}> : tensor<{count}x{sign}i{width}>")
    text = "\n".join(
        f"func.func private @f{number}() attributes {{a = {line}}}"
        for number, line in enumerate(lines)
    )
    assert needs.as_mlir_reads_it(str(irlab.parse(text))) == needs.as_mlir_reads_it(text)


def test_a_splat_is_one_element_however_it_is_written():
    assert len(constant("7", "tensor<1000000x1000000xi32>").data) == 4
    assert (
        constant("[7, 7]", "tensor<2xi32>")
        == constant("7", "tensor<2xi32>")
        == constant('"0x07000000"', "tensor<2xi32>")
    )
    assert not constant("[0.0, -0.0]", "tensor<2xf32>").is_splat
    assert constant("0xFF800000", "tensor<2xf32>").value == -math.inf


@pytest.mark.parametrize(
    ("literal", "type"),
    [("256", "i8"), ("-129", "i8"), ("128", "si8"), ("-1", "ui8"), ("1", "f32"),
     ("1.0", "i8"), ("0x1FFFF", "f16"), ("[1, 2, 3]", "i8"), ("[[1], 2]", "i8"), ("true", "i8"),
     ('"0x010203"', "i8"), ("", "i8"), ("-0x1", "f32")],
)  # fmt: skip
def test_refuses_the_literals_that_mlir_does(literal, type):
    text = f"func.func private @f() attributes {{a = dense<{literal}> : tensor<2x{type}>}}"
    with pytest.raises(irlab.IRError):
        irlab.parse(text)
    assert needs.mlir_opt(text).returncode == 1
