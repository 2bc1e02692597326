import itertools

import conform
import needs
import pytest

import irlab
from irlab.passes.swizzle import XorSwizzle


def kernel(type="8x32xf32", reads="%r = memref.load %m[%i, %j] : !m", name="f"):
    text = f"""func.func @{name}(%i: index, %j: index, %v: {type.rpartition("x")[2]}) {{
      %c2 = arith.constant 2 : index
      %c4 = arith.constant 4 : index
      %m = memref.alloc() : !m
      memref.store %v, %m[%i, %j] : !m
      {reads}
      return
    }}\n"""
    return text.replace("!m", f"memref<{type}, 3>")


def test_writes_mlirs_arithmetic_for_every_element_and_row_length():
    elements = "i1", "i4", "i8", "f16", "i24", "tf32", "f32", "f64", "f80", "i128"
    sizes = itertools.product(elements, [*range(1, 20), 24, 32, 48, 64, 100, 128, 256, 1024])
    text = "".join(
        kernel(f"4x8x{columns}x{element}", name=f"f{columns}{element}")
        for element, columns in sizes
    ).replace("[%i, %j]", "[%j, %i, %j]")
    pipeline = "builtin.module(func.func(nvgpu-optimize-shared-memory))"
    theirs = needs.mlir_opt(text, f"--pass-pipeline={pipeline}").stdout
    assert conform.graph(
        str(irlab.passes.run(text, pipeline, like="llvm-22").module)
    ) == conform.graph(theirs)


def test_stays_in_row_is_exactly_being_a_permutation():
    for bits, rows, columns in itertools.product(
        (8, 16, 32, 64), (1, 2, 3, 5, 8, 9, 40), range(17, 100)
    ):
        swizzle = XorSwizzle.of(columns, bits)
        permutes = all(
            column ^ swizzle.flip(row) < columns for row in range(rows) for column in range(columns)
        )
        assert swizzle.stays_in_row(rows, columns) == permutes


@pytest.mark.parametrize(
    ("before", "vector", "stopped_by", "is_assumed"),
    [
        ("%k = arith.addi %j, %j : index", "4", None, True),
        ("%k = arith.muli %j, %c4 : index", "4", None, False),
        ("%k = affine.apply affine_map<(j) -> ((j mod 4) * 8 + 4)>(%j)", "4", None, False),
        ("%k = affine.apply affine_map<(j) -> (j * 4 + 2)>(%j)", "4", "accesses-stay-whole", False),
        ("%k = arith.addi %c4, %c2 : index", "4", "accesses-stay-whole", False),
        ("%k = arith.addi %c4, %c2 : index", "2", None, False),
        ("%k = arith.muli %j, %c4 : index", "8", "accesses-stay-whole", False),
        ("%k = arith.muli %j, %c4 : index", "2x2", "accesses-stay-whole", False),
        ("%k = arith.muli %j, %c4 : index", "[4]", "accesses-stay-whole", False),
    ],
)
def test_a_vector_must_stay_inside_one_unit(before, vector, stopped_by, is_assumed):
    result = irlab.optimize_shared_memory(
        kernel(reads=f"{before}\n%r = vector.load %m[%i, %k] : !m, vector<{vector}xf32>")
    )
    (step,) = result.steps
    assert (step.stopped_by and step.stopped_by.name) == stopped_by
    assert any("assumes" in remark.message for remark in result.remarks) == is_assumed


def test_mlirs_own_refusal_ends_the_pass_but_ours_skips_one_buffer():
    narrow = irlab.optimize_shared_memory(kernel("8x4xf32") + kernel(name="g"))
    assert "xori" not in str(narrow.module) and "skips 1 later buffer" in narrow.remarks[0].message
    assert (
        str(irlab.optimize_shared_memory(kernel("8x24xf32") + kernel(name="g")).module).count(
            "xori"
        )
        == 2
    )
