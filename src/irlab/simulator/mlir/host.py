"""What the host has worked out by the time that it launches a kernel."""

import numpy as np

from irlab.ir import MemRefType, Op, Value
from irlab.simulator.launch import Batch, Dim3, Launch
from irlab.simulator.mlir.arguments import function_of, given_value, parameters_of, stand_in
from irlab.simulator.mlir.machine import Machine, Simulation
from irlab.simulator.mlir.values import RuntimeValue, Unknown, View


def host_values(launcher: Op, launch: Launch, simulation: Simulation) -> dict[Value, RuntimeValue]:
    """The values before the launching op. Arithmetic and views are followed, but not memory."""
    one_thread = Batch(Dim3(1, 1, 1), np.zeros((1, 3), np.int64), warp_size=1)
    host = Machine(simulation, one_thread, is_host=True)
    for parameter in parameters_of(function_of(launcher)):
        given = launch.arguments.get(parameter.name)
        if given is None:
            host.values[parameter] = stand_in(parameter, simulation.options.wording)
        else:
            host.values[parameter] = given_value(parameter, given)

    *path, _root = launcher, *launcher.ancestors()
    for enclosing in reversed(path):
        _follow_up_to(host, enclosing)
    return host.values


def _follow_up_to(host: Machine, stop: Op) -> None:
    """Follow the region that holds `stop`, without the ops from `stop` to the end of its block."""
    assert stop.block and stop.block.region
    for block in stop.block.region.blocks:
        for argument in block.arguments:
            host.values.setdefault(argument, Unknown(f"{argument}, which the host sets"))
        for op in block:
            if op is stop:
                break
            is_another_function = op.has("isolated") and not op.results
            if not is_another_function:
                _follow(host, op)


def _follow(host: Machine, op: Op) -> None:
    if _is_arithmetic(op) and all(operand in host.values for operand in op.operands):
        host.perform([host.simulation.plan(op)])
        return
    for inner in op.walk():
        if not inner.has("pure"):
            _forget_operands(host, inner)
    for result in op.results:
        if op.name == "gpu.alloc" and isinstance(result.type, MemRefType):
            host.values[result] = stand_in(result, host.simulation.options.wording)
        else:
            host.values[result] = Unknown.at(op, f"the host's {op.name}")


def _is_arithmetic(op: Op) -> bool:
    if not op.definition or op.regions or op.name.startswith(("gpu.", "nvvm.")):
        return False
    return op.has("pure") and not op.definition.reads


def _forget_operands(host: Machine, op: Op) -> None:
    for operand in op.operands:
        view = host.values.get(operand)
        if isinstance(view, View):
            view.buffer.forget()
