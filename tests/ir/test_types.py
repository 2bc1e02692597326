import itertools
import re

import needs
import pytest

import irlab
from irlab.ir import DYNAMIC, IRError, broadcast_shapes, compatible_shapes

SHAPES = [
    "",
    "4x",
    "0x",
    "?x",
    "*x",
    "[4]x",
    "2x[4]x",
    "0x?x",
    "-1x",
    "[0]x",
    "[?]x",
    "4x*x",
    "0x4x",
    "4",
    "99999999999999999999x",
]
ELEMENTS = [
    "f32",
    "i0",
    "ui7",
    "index",
    "complex<f32>",
    "complex<index>",
    "vector<2xf16>",
    "tensor<f32>",
    "memref<f32>",
    "none",
    "!tosa.shape<1>x",
    "f33",
]
EXTRAS = [
    "3",
    "0",
    "3 : i32",
    "1.5",
    '"here"',
    "strided<[1]>",
    "strided<[?, 1], offset: ?>",
    "strided<[1]>, 3",
    "3, strided<[1]>",
    "3, 4",
    "affine_map<(i) -> (i)>",
    "affine_map<(i, j) -> (j, i)>",
    "#gpu.address_space<workgroup>",
    "#gpu<address_space<workgroup>>",
    "[3]",
]
KINDS = "tensor", "memref", "vector"


def test_accepts_and_spells_the_types_that_mlir_does():
    types = [
        f"{kind}<{shape}{element}>"
        for kind, shape, element in itertools.product(KINDS, SHAPES, ELEMENTS)
    ]
    types += [
        f"{kind}<{shape}f32, {extra}>"
        for kind, shape, extra in itertools.product(KINDS, ["4x", "4x?x", "*x"], EXTRAS)
    ]
    text = "\n// -----\n".join(
        f"func.func private @f{number}({type})" for number, type in enumerate(types)
    )
    accepted = dict(
        re.findall(
            r"@f(\d+)\((.*)\)",
            needs.mlir_opt(text, "--split-input-file", "--mlir-print-local-scope").stdout,
        )
    )

    def ours(type):
        try:
            return str(irlab.parse_type(type))
        except IRError:
            return None

    assert len(accepted) > 100
    assert {type: ours(type) for type in types} == {
        type: accepted.get(str(number)) for number, type in enumerate(types)
    }


def test_static_and_dynamic_come_in_pairs():
    type = irlab.parse_type("tensor<?x0x4xf32>")
    assert type.shape == [type.get_dynamic_size(), 0, 4] and type.get_dynamic_size() == -(2**63)
    assert [type.is_static_dim(dim) for dim in range(3)] == [False, True, True]
    assert [type.is_dynamic_dim(dim) for dim in range(3)] == [True, False, False]
    for size in 0, -1, 7, DYNAMIC:
        assert (
            type.is_static_size(size) == type.is_static_stride_or_offset(size) == (size != DYNAMIC)
        )
        assert (
            type.is_dynamic_size(size)
            == type.is_dynamic_stride_or_offset(size)
            == (size == DYNAMIC)
        )
    assert type.is_static_shape([]) and type.is_dynamic_shape([1, DYNAMIC])


def test_a_question_with_no_answer_raises():
    unranked, dynamic = irlab.parse_type("tensor<*xf32>"), irlab.parse_type("tensor<?xf32>")
    assert not unranked.has_static_shape and not unranked.has_rank
    for question in (
        lambda: unranked.rank,
        lambda: unranked.is_static_dim(0),
        lambda: dynamic.num_elements,
    ):
        with pytest.raises(ValueError, match=r"unranked|no static shape"):
            question()
    for dim in -1, 1:
        with pytest.raises(IndexError, match="has rank 1"):
            dynamic.is_static_dim(dim)


@pytest.mark.parametrize(
    ("text", "strides", "offset"),
    [
        ("memref<2x3x4xf32>", [12, 4, 1], 0),
        ("memref<?x3x?xf32>", [DYNAMIC, DYNAMIC, 1], 0),
        ("memref<f32>", [], 0),
        ("memref<4x4xf32, strided<[?, -2], offset: 7>>", [DYNAMIC, -2], 7),
        ("memref<4x4xf32, affine_map<(i, j)[n, m] -> (i * n + j * 2 + m)>>", [DYNAMIC, 2], DYNAMIC),
    ],
)
def test_strides_and_offset(text, strides, offset):
    assert irlab.parse_type(text).get_strides_and_offset() == (strides, offset)


def test_both_spellings_of_shared_memory():
    spaces = {
        ", 3": True,
        ", #gpu.address_space< workgroup >": True,
        "": False,
        ", 1": False,
        ", #gpu.address_space<private>": False,
    }
    assert {
        space: irlab.parse_type(f"memref<4xf32{space}>").is_shared for space in spaces
    } == spaces


def test_compatibility_and_broadcasting():
    four, five, unknown, unranked = (irlab.parse_type(f"tensor<{size}xf32>") for size in "45?*")
    assert compatible_shapes(four, unknown, unranked) and not compatible_shapes(four, unknown, five)
    assert broadcast_shapes([3, 1, DYNAMIC, DYNAMIC], [5, 4, 1]) == [3, 5, 4, DYNAMIC]
    assert broadcast_shapes([2], [3]) is None
