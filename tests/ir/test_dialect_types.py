"""Dialects' own types and attributes inside shaped types, against mlir-opt."""

import re

import needs
import pytest

import irlab
from irlab.ir.syntax import dialect_names

ELEMENTS = """
    !foo.bar !foo<bar> !llvm.ptr !llvm.ptr<3> !llvm.void !llvm.ppc_fp128
    !ptr.ptr<#ptr.generic_space>
    !async.token !gpu.async.token !gpu.bogus !nvgpu.device.async.token !nvgpu.bogus
    !tosa.shape<2> !tosa.mxint8 !tosa.shap !arith.x !builtin.x f8 float none complex<f32>
    tuple<i8>""".split()  # noqa: SIM905
EXTRAS = [
    *(
        f"#gpu.address_space<{word}>"
        for word in ("global", '"workgroup"', " private ", "bogus", "constant", "3", "")
    ),
    *(
        f"#{name}<bogus>"
        for name in ("amdgpu.address_space", "nvvm.memory_space", "gpu.adress_space", "memref.x")
    ),
    "#gpu.address_space",
    "#gpu.address_space<global, 1>",
    "#gpu<address_space workgroup>",
    "#gpu<dim x>",
    "#gpu.thread<x>",
    "#amdgpu.address_space<fat_raw_buffer>",
    "#nvvm.memory_space<shared>",
    "#spirv.storage_class<Workgroup>",
    "#foo.bar",
    "loc(unknown)",
    "affine_set<(d0) : (d0 >= 0)>",
    "distinct[0]<1>",
    "array<i8: 1>",
    "strided<[1]>",
]


def verdicts_of_mlir(types):
    """For each type, how it is printed or the first error."""
    text = "\n// -----\n".join(
        f"func.func private @f{number}({type})" for number, type in enumerate(types)
    )
    done = needs.mlir_opt(
        text, "--split-input-file", "--mlir-print-local-scope", "--allow-unregistered-dialect"
    )
    verdicts = {int(number): type for number, type in re.findall(r"@f(\d+)\((.*)\)", done.stdout)}
    for line, message in re.findall(r"(?m)^<stdin>:(\d+):\d+: error: (.*)", done.stderr):
        verdicts.setdefault(int(line) // 2, f"error: {message}")
    return [verdicts[number] for number in range(len(types))]


def test_a_type_is_accepted_or_refused_as_by_mlir_and_in_its_words():
    types = [
        f"{kind}<4x{element}>" for kind in ("tensor", "memref", "vector") for element in ELEMENTS
    ]
    types += [f"{kind}<4xf32, {extra}>" for kind in ("tensor", "memref") for extra in EXTRAS]
    types += ["tensor<4xf32,>", "memref<*x!foo.bar>", "vector<4xf32, 3>", "tensor<4x>"]
    for type, verdict in zip(types, verdicts_of_mlir(types), strict=True):
        if verdict.startswith("error: "):
            with pytest.raises(irlab.IRError, match=re.escape(verdict)):
                irlab.parse_type(type)
        elif "!foo<" not in type:  # which MLIR prints as it was written
            assert str(irlab.parse_type(type)) == verdict


def test_every_name_in_the_tables_is_one_that_mlir_knows():
    types = [
        f"!{dialect}.{name}" for dialect, names in dialect_names.TYPES.items() for name in names
    ]
    types += [
        f"tensor<f32, #{dialect}.{name}>"
        for dialect, names in dialect_names.ATTRIBUTES.items()
        for name in names
    ]
    assert not [
        verdict
        for verdict in verdicts_of_mlir(types)
        if re.match("error: (unknown|dialect)", verdict)
    ]
    types = [f"!{dialect}.x" for dialect in dialect_names.WITHOUT_TYPES]
    types += [f"tensor<f32, #{dialect}.x>" for dialect in dialect_names.WITHOUT_ATTRIBUTES]
    assert all("parsing hook" in verdict for verdict in verdicts_of_mlir(types))


@pytest.mark.parametrize(
    "space", ["#gpu.address_space<constant>", "#hal.descriptor_type<storage_buffer>"]
)
def test_a_file_may_use_a_memory_space_of_a_later_llvm_or_another_compiler(space):
    assert space in str(irlab.parse(f"func.func private @f(memref<4xf32, {space}>)"))


@pytest.mark.parametrize(
    ("type", "message"),
    [
        ("memref<4x!foo.bar>", "invalid memref element type"),
        ("memref<4xf32, #gpu.address_space<bogus>>", "one of: global, workgroup, private"),
    ],
)
def test_a_file_is_refused_too(type, message):
    with pytest.raises(irlab.IRError, match=message):
        irlab.parse(f"func.func private @f({type})")


def test_a_quoted_workgroup_is_shared_memory():
    assert irlab.parse_type('memref<4xf32, #gpu.address_space<"workgroup">>').is_shared
