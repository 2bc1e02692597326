"""Random kernels whose lanes part, against the same code compiled by LLVM and run on the CPU.

Each kernel calls a function `@f(thread) -> i32`. On the CPU a loop calls it for every thread.
"""

import itertools
import random
import re
import subprocess
from pathlib import Path

import needs
import numpy as np
import pytest

import irlab

BLOCKS = 3
THREADS = 40
COUNT = BLOCKS * THREADS
OUT = f"memref<{COUNT}xi32>"
ARITHMETIC = ["addi", "subi", "muli", "xori", "ori", "maxsi", "minui"]
CONSTANTS = [f"%c{n} = arith.constant {n} : i32" for n in range(8)]


class Writer:
    """Writes random ops on i32. `values` are the names in scope."""

    def __init__(self, draw):
        self.draw = draw
        self.lines = []
        self.numbers = itertools.count()

    def name(self):
        return f"%v{next(self.numbers)}"

    def define(self, text):
        name = self.name()
        self.lines.append(f"{name} = {text}")
        return name

    def mix(self, values):
        left, right = self.draw.choice(values), self.draw.choice(values)
        mixed = self.define(f"arith.{self.draw.choice(ARITHMETIC)} {left}, {right} : i32")
        return self.define(f"arith.addi {mixed}, {values[-1]} : i32")

    def small(self, values):
        return self.define(f"arith.remui {self.mix(values)}, %c{self.draw.randint(3, 5)} : i32")

    def condition(self, values):
        return self.define(f"arith.cmpi ult, {self.small(values)}, %c2 : i32")

    def region(self, values, depth, ending="scf.yield {} : i32"):
        values = list(values)
        for _ in range(self.draw.randint(1, 2)):
            statement = self.draw.choice([self.branch, self.loop, self.while_loop, self.switch])
            values.append(statement(values, depth - 1) if depth else self.mix(values))
        self.lines.append(ending.format(self.mix(values)))

    def branch(self, values, depth):
        result = self.define(f"scf.if {self.condition(values)} -> i32 {{")
        self.region(values, depth)
        self.lines.append("} else {")
        self.region(values, depth)
        self.lines.append("}")
        return result

    def loop(self, values, depth):
        counter, carried = self.name(), self.name()
        bounds = f"{counter} = {self.small(values)} to {self.small(values)} step %c1"
        result = self.define(
            f"scf.for {bounds} iter_args({carried} = {values[-1]}) -> i32 : i32 {{"
        )
        self.region([*values, counter, carried], depth)
        self.lines.append("}")
        return result

    def while_loop(self, values, depth):
        left, carried, left_inside, carried_inside, result = (self.name() for _ in range(5))
        start = f"({left} = {self.small(values)}, {carried} = {values[-1]})"
        self.lines.append(f"{result}:2 = scf.while {start} : (i32, i32) -> (i32, i32) {{")
        goes_on = self.define(f"arith.cmpi sgt, {left}, %c0 : i32")
        self.lines.append(f"scf.condition({goes_on}) {left}, {carried} : i32, i32")
        self.lines.append(f"}} do {{ ^body({left_inside}: i32, {carried_inside}: i32):")
        fewer = self.define(f"arith.subi {left_inside}, %c1 : i32")
        self.region([*values, fewer, carried_inside], depth, f"scf.yield {fewer}, {{}} : i32, i32")
        self.lines.append("}")
        return f"{result}#1"

    def switch(self, values, depth):
        index = self.define(f"arith.index_cast {self.small(values)} : i32 to index")
        result = self.define(f"scf.index_switch {index} -> i32")
        for label in "case 0", "case 2", "default":
            self.lines.append(f"{label} {{")
            self.region(values, depth)
            self.lines.append("}")
        return result


def function(lines):
    return "\n".join(["func.func @f(%thread: i32) -> i32 {", *CONSTANTS, *lines, "}"])


def structured(draw):
    writer = Writer(draw)
    writer.region(["%c7", "%thread"], depth=3, ending="return {} : i32")
    return function(writer.lines)


def jumping(draw):
    """Blocks that jump anywhere, so loops overlap and have several entries. Each burns fuel."""
    writer = Writer(draw)
    count = draw.randint(2, 6)
    writer.lines.append("cf.br ^b0(%c7, %thread : i32, i32)")
    for block in draw.sample(range(count), count):
        fuel, carried = writer.name(), writer.name()
        writer.lines.append(f"^b{block}({fuel}: i32, {carried}: i32):")
        mixed = writer.mix(["%thread", fuel, carried])
        less = writer.define(f"arith.subi {fuel}, {writer.small(['%thread', mixed])} : i32")
        less = writer.define(f"arith.subi {less}, %c1 : i32")
        is_empty = writer.define(f"arith.cmpi slt, {less}, %c0 : i32")
        writer.lines.append(f"cf.cond_br {is_empty}, ^leave{block}, ^jump{block}")
        # These use values of another block, which has since run again for other threads.
        writer.lines += [f"^leave{block}:", f"return {mixed} : i32", f"^jump{block}:"]
        ways = [
            f"^b{draw.randrange(count)}({less}, {each} : i32, i32)" for each in (mixed, carried)
        ]
        condition = writer.condition(["%thread", mixed])
        writer.lines.append(f"cf.cond_br {condition}, {ways[0]}, {ways[1]}")
    return function(writer.lines)


def as_blocks(text):
    """The same function with `cf` branches, as LLVM lowers it."""
    return needs.mlir_opt(text, "--convert-scf-to-cf").stdout.strip().removeprefix("module {")[:-1]


def simulated(text):
    launch = f"""func.func @k(%out: {OUT}) {{
      %one = arith.constant 1 : index
      gpu.launch blocks(%x, %y, %z) in (%gx = %one, %gy = %one, %gz = %one)
                 threads(%t, %u, %v) in (%sx = %one, %sy = %one, %sz = %one) {{
        %id = gpu.global_id x
        %thread = arith.index_cast %id : index to i32
        %result = func.call @f(%thread) : (i32) -> i32
        memref.store %result, %out[%id] : {OUT}
        gpu.terminator
      }}
      return
    }}"""
    arguments = {"out": np.zeros(COUNT)}
    return irlab.profile(text + launch, grid=BLOCKS, block=THREADS, arguments=arguments)


def compiled(functions):
    """Each function's results for all threads."""
    named = [text.replace("@f(", f"@f{number}(") for number, text in enumerate(functions)]
    calls = [
        f"""scf.for %t = %first to %count step %step : i32 {{
          %result = func.call @f{number}(%t) : (i32) -> i32
          vector.print %result : i32 }}"""
        for number in range(len(functions))
    ]
    bounds = {"first": 0, "count": COUNT, "step": 1}
    constants = [f"%{name} = arith.constant {value} : i32" for name, value in bounds.items()]
    program = "\n".join([*named, "func.func @main() {", *constants, *calls, "return }"])
    flags = "--convert-scf-to-cf --convert-vector-to-llvm --convert-to-llvm"
    lowered = needs.mlir_opt(program, *flags.split(), "--reconcile-unrealized-casts")
    assert lowered.returncode == 0, lowered.stderr
    runner = Path(needs.program("mlir-runner-22", "mlir-22-tools")).resolve()
    library = next(runner.parents[1].glob("lib/libmlir_c_runner_utils.so*"))
    command = [runner, "--entry-point-result=void", f"--shared-libs={library}"]
    done = subprocess.run(command, input=lowered.stdout, capture_output=True, text=True, check=True)
    return np.array(done.stdout.split(), np.int64).reshape(-1, COUNT).tolist()


@pytest.mark.parametrize("write", [structured, jumping])
def test_random_divergent_kernels_equal_llvms_results(write):
    draw = random.Random(0)
    functions = [write(draw) for _ in range(25)]
    profiles = [simulated(text) for text in functions]
    assert [each.outputs["out"].tolist() for each in profiles] == compiled(functions)
    assert sum(any(branch.divergent for branch in each.branches) for each in profiles) > 20


def test_lowered_to_blocks_a_kernel_gives_the_same_and_diverges_as_often():
    draw = random.Random(1)
    functions = (structured(draw) for _ in itertools.count())
    for text in itertools.islice((each for each in functions if "switch" not in each), 12):
        before, after = simulated(text), simulated(as_blocks(text))
        assert after.outputs["out"].tolist() == before.outputs["out"].tolist()
        assert {branch.op for branch in after.branches} == {"cf.cond_br"}
        counts = [sorted((b.executions, b.divergent) for b in p.branches) for p in (before, after)]
        assert counts[0] == counts[1]


@pytest.mark.parametrize("order", list(itertools.permutations(range(4))), ids=str)
def test_lanes_meet_again_however_the_blocks_are_laid_out(order):
    """Lane t goes round t mod 4 times, skipping the body's end on odd rounds."""
    load = "memref.load %tile[%t] : memref<32xf32, 3>"
    blocks = [
        f"""^head(%i: index):
          %a = {load}
          %more = arith.cmpi ult, %i, %rounds : index
          cf.cond_br %more, ^body, ^end""",
        """^body:
          %next = arith.addi %i, %c1 : index
          %sum = arith.addi %i, %t : index
          %odd = arith.index_cast %sum : index to i1
          cf.cond_br %odd, ^head(%next : index), ^rest""",
        "^rest:\n cf.br ^head(%next : index)",
        f"^end:\n %b = {load}\n gpu.return",
    ]
    text = """gpu.module @m { gpu.func @k(%tile: memref<32xf32, 3>) kernel {
      %t = gpu.thread_id x
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %rounds = affine.apply affine_map<(t) -> (t mod 4)>(%t)
      cf.br ^head(%c0 : index)\n"""
    text += "\n".join(blocks[at] for at in order) + "} }"
    lines = text.splitlines()
    costs = {
        re.search(r"%\w", lines[access.line - 1])[0]: access.wavefronts
        for access in irlab.profile(text, block=32).accesses
    }
    assert costs == {"%a": 4, "%b": 1}
