"""The reference evaluator against MLIR's own lowering, run by mlir-runner."""

import random
import subprocess
from pathlib import Path

import needs
import numpy as np
import pytest

import irlab
from irlab.dialects.tosa.legacy import OLD_PAD
from irlab.hunter import NotModelled, Undefined, evaluate
from irlab.hunter.choices import Choices
from irlab.hunter.tosa_programs import OPS, TosaProgram
from irlab.ir.arrays import are_identical

PER_OP = 16
ELEMENTS = "i1", "i8", "i16", "i32", "i64", "f32", "f64"  # the lowering has no unsigned arithmetic
LOWERING = (
    "builtin.module(func.func(tosa-to-linalg-named,tosa-to-linalg,tosa-to-arith{include-apply-rescale},tosa-to-tensor),"
    "one-shot-bufferize{bufferize-function-boundaries},convert-linalg-to-loops,expand-strided-metadata,lower-affine,"
    "convert-scf-to-cf,convert-to-llvm,reconcile-unrealized-casts)"
)


def lowering_departs(op, inputs):
    """Where MLIR's lowering is known not to be the specification."""
    elements = [str(value.type.element_type) for value in (op.operands[0], op.result)]
    made_for_booleans = ("tosa.logical", "tosa.select", "tosa.cast", "tosa.reduce_a")
    if elements[0] == "i1" and not op.name.startswith(made_for_booleans):
        return True  # it takes true for -1
    if op.name in ("tosa.reduce_max", "tosa.reduce_min", "tosa.max_pool2d", "tosa.argmax"):
        is_finite = np.isfinite(inputs[0].astype(float)).all()  # it starts from a finite number
        return not is_finite or bool(op.properties.get("nan_mode"))
    if op.name == "tosa.mul" and op["shift"].constant is not None and op["shift"].constant.value:
        return elements != ["i32", "i32"] or op["shift"].constant.value > 62
    if "conv" in op.name:
        return elements[0] != "f32"  # of the types made here, the only one that sums in itself
    if op.name == "tosa.resize" and op.properties["mode"].body == "BILINEAR":
        return 1 in inputs[0].shape[1:3]  # it skips an axis of one pixel
    return op.name == "tosa.negate" and elements[0] == "i64"  # it saturates only in a wider type


def can_be_lowered(op):
    values = (*op.operands, op.result)
    return all(str(getattr(value.type, "element_type", "i1")) in ELEMENTS for value in values)


def small_integers_like(array, source):
    numbers = source.choices(range(-9, 10), k=array.size)
    return np.array(numbers, array.dtype).reshape(array.shape)


def cases_of(definition):
    """Static programs of one op whose operands are all arguments, apart from its parameters."""
    source = random.Random(0)
    found = {}
    plain = {"types": 0, "result type": 0} | {
        f"{name}{n}.{choice}": 0
        for name in definition.operands
        for n in ("", ".0", ".1")
        for choice in ("source", "type", "computed", "opaque", "also returned")
    }
    for _ in range(1500):
        program = TosaProgram(definition, Choices(plain, source))
        op = program.body.last.previous
        if not can_be_lowered(op) or not irlab.verify(program.module).ok:
            continue
        inputs = program.other_inputs(source.choice([0, 3, 4]))
        if "conv" in op.name:
            # TOSA leaves the order and rounding of the sum open, so keep it exact.
            inputs = [small_integers_like(array, source) for array in inputs]
        try:
            (expected,) = evaluate(program.module, *inputs)
        except Undefined:
            continue
        # The lowering applies LLVM 22's folds on the way, so it repeats their faults.
        if not lowering_departs(op, inputs) and not irlab.canonicalize(program.module).remarks:
            text = program.module.text(wrapped=False)
            found[text, str(inputs)] = (op.type, program.inputs, inputs, expected)
        if len(found) == PER_OP:
            break
    return found


def as_constant(array, type):
    data = np.packbits(array, bitorder="little") if array.dtype.kind == "b" else array
    return f'arith.constant dense<"0x{data.tobytes().hex()}"> : {type}'


def printing_program(function, result_type, parameters, inputs):
    """Calls the function, and prints the bits of each element on a line."""
    types = [str(sample.value.type) for sample in parameters]
    lines = [
        f"%x{n} = {as_constant(array, type)}"
        for n, (array, type) in enumerate(zip(inputs, types, strict=True))
    ]
    arguments = ", ".join(f"%x{n}" for n in range(len(types)))
    lines.append(f"%r = call @f({arguments}) : ({', '.join(types)}) -> {result_type}")
    largest_size = max(result_type.shape, default=0)
    lines += [f"%c{n} = arith.constant {n} : index" for n in range(largest_size)]
    element = result_type.element_type
    for n, index in enumerate(np.ndindex(*result_type.shape)):
        indices = ", ".join(f"%c{i}" for i in index)
        lines.append(f"%e{n} = tensor.extract %r[{indices}] : {result_type}")
        lines += [
            f"%b{n} = arith.bitcast %e{n} : {element} to i{element.width}",
            f"vector.print %b{n} : i{element.width}",
        ]
    return function + "func.func @main() {\n" + "\n".join(lines) + "\nreturn\n}"


@pytest.mark.parametrize(
    "definition", [op for op in OPS if op is not OLD_PAD], ids=lambda op: op.name
)
def test_equals_the_lowered_program(definition):
    runner = Path(needs.program("mlir-runner-22", "mlir-22-tools")).resolve()
    library = next((runner.parents[1] / "lib").glob("libmlir_c_runner_utils.so*"))
    compared = 0
    for (function, _), (type, parameters, inputs, expected) in cases_of(definition).items():
        lowered = needs.mlir_opt(
            printing_program(function, type, parameters, inputs), f"--pass-pipeline={LOWERING}"
        )
        if lowered.returncode:
            continue  # the lowering takes fewer element types than the verifier does
        command = [runner, "--entry-point-result=void", f"--shared-libs={library}"]
        printed = subprocess.run(
            command, input=lowered.stdout, capture_output=True, text=True, check=True
        ).stdout
        actual = (
            np.array(printed.split(), np.int64).astype(f"i{expected.itemsize}").view(expected.dtype)
        )
        assert are_identical(expected, actual.reshape(expected.shape)), (
            f"{function}{inputs}: {expected} but {actual}"
        )
        compared += 1
    assert compared >= 4


def test_says_when_a_program_has_no_meaning_or_is_beyond_it():
    divide = """func.func @f(%a: tensor<?xi32>, %b: tensor<1xi32>) -> tensor<?xi32> {
      %c = tosa.intdiv %a, %b : (tensor<?xi32>, tensor<1xi32>) -> tensor<?xi32>
      return %c : tensor<?xi32>
    }"""
    assert evaluate(divide, [-7, 7], [2])[0].tolist() == [-3, 3]
    with pytest.raises(Undefined, match="divisor"):
        evaluate(divide, [1], [0])
    with pytest.raises(Undefined, match="against its type"):
        evaluate(divide, [1], [1, 2])
    with pytest.raises(NotModelled, match=r"no tosa\.pow"):
        evaluate(divide.replace("intdiv", "pow"), [1], [1])
