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
    if elements[0] == "i1" and not op.name.startswith(("tosa.logical", "tosa.select", "tosa.cast", "tosa.reduce_a")):
        return True  # it takes true for -1
    if op.name in ("tosa.reduce_max", "tosa.reduce_min", "tosa.max_pool2d", "tosa.argmax"):
        return not np.isfinite(inputs[0].astype(float)).all() or bool(
            op.properties.get("nan_mode")
        )  # it starts from a finite number
    if op.name == "tosa.mul" and op["shift"].constant is not None and op["shift"].constant.value:
        return elements != ["i32", "i32"] or op["shift"].constant.value > 62
    if "conv" in op.name:
        return elements[0] != "f32"  # of the types that are made here, the only one that sums in itself
    if op.name == "tosa.resize" and op.properties["mode"].body == "BILINEAR":
        return 1 in inputs[0].shape[1:3]  # it skips an axis of one pixel
    return op.name == "tosa.negate" and elements[0] == "i64"  # it saturates only in a wider type


def cases_of(definition):
    """Static programs of one op whose operands are all arguments, apart from its parameters."""
    source, found = random.Random(0), {}
    plain = {"types": 0, "result type": 0} | {
        f"{name}{n}.{choice}": 0
        for name in definition.operands
        for n in ("", ".0", ".1")
        for choice in ("source", "type", "computed", "opaque", "also returned")
    }
    for _ in range(1500):
        program = TosaProgram(definition, Choices(plain, source))
        op = program.body.last.previous
        if (
            all(str(getattr(value.type, "element_type", "i1")) in ELEMENTS for value in (*op.operands, op.result))
            and irlab.verify(program.module).ok
        ):
            inputs = program.other_inputs(source.choice([0, 3, 4]))
            if "conv" in op.name:  # TOSA leaves the order and rounding of the sum open, so keep it exact
                inputs = [np.array(source.choices(range(-9, 10), k=x.size), x.dtype).reshape(x.shape) for x in inputs]
            try:
                (expected,) = evaluate(program.module, *inputs)
            except Undefined:
                continue
            # The lowering applies LLVM 22's folds on the way, so it repeats their faults.
            if not lowering_departs(op, inputs) and not irlab.canonicalize(program.module).remarks:
                found[program.module.text(wrapped=False), str(inputs)] = op.type, program.inputs, inputs, expected
        if len(found) == PER_OP:
            break
    return found


def as_constant(array, type):
    data = np.packbits(array, bitorder="little") if array.dtype.kind == "b" else array
    return f'arith.constant dense<"0x{data.tobytes().hex()}"> : {type}'


def printing_program(function, result_type, parameters, inputs):
    """Calls the function, and prints the bits of each element on a line."""
    types = [str(sample.value.type) for sample in parameters]
    lines = [f"%x{n} = {as_constant(array, type)}" for n, (array, type) in enumerate(zip(inputs, types, strict=True))]
    lines.append(
        f"%r = call @f({', '.join(f'%x{n}' for n in range(len(types)))}) : ({', '.join(types)}) -> {result_type}"
    )
    lines += [f"%c{n} = arith.constant {n} : index" for n in range(max(result_type.shape, default=0))]
    element = result_type.element_type
    for n, index in enumerate(np.ndindex(*result_type.shape)):
        lines.append(f"%e{n} = tensor.extract %r[{', '.join(f'%c{i}' for i in index)}] : {result_type}")
        lines += [
            f"%b{n} = arith.bitcast %e{n} : {element} to i{element.width}",
            f"vector.print %b{n} : i{element.width}",
        ]
    return function + "func.func @main() {\n" + "\n".join(lines) + "\nreturn\n}"


@pytest.mark.parametrize("definition", [op for op in OPS if op is not OLD_PAD], ids=lambda op: op.name)
def test_equals_the_lowered_program(definition):
    runner = Path(needs.program("mlir-runner-22", "mlir-22-tools")).resolve()
    library = next((runner.parents[1] / "lib").glob("libmlir_c_runner_utils.so*"))
    compared = 0
    for (function, _), (type, parameters, inputs, expected) in cases_of(definition).items():
        lowered = needs.mlir_opt(printing_program(function, type, parameters, inputs), f"--pass-pipeline={LOWERING}")
        if lowered.returncode:
            continue  # the lowering takes fewer element types than the verifier does
        command = [runner, "--entry-point-result=void", f"--shared-libs={library}"]
        printed = subprocess.run(command, input=lowered.stdout, capture_output=True, text=True, check=True).stdout
        actual = np.array(printed.split(), np.int64).astype(f"i{expected.itemsize}").view(expected.dtype)
        assert are_identical(expected, actual.reshape(expected.shape)), f"{function}{inputs}: {expected} but {actual}"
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
