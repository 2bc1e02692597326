"""What a kernel starts with: its arguments, and whatever the host has worked out before the launch."""

from typing import Any

from irlab.ir import MemRefType, Op, Value
from irlab.simulator.mlir.machine import Machine, plan
from irlab.simulator.mlir.memory import View, new_view
from irlab.simulator.mlir.settings import Settings, Wording, given_value
from irlab.simulator.mlir.values import Unknown

FUNCTIONS = ("func.func", "gpu.func")


def function_of(op: Op) -> Op | None:
    return next((each for each in (op, *op.ancestors()) if each.name in FUNCTIONS), None)


def sizes_asked_for(root: Op) -> list[Value]:
    """These can be given as arguments can, by the name of the result."""
    return [op.result for op in root.walk() if op.name in ("memref.dim", "gpu.grid_dim")]


def stated_sizes(op: Op, settings: Settings) -> dict[Value, Any]:
    sizes = sizes_asked_for([op, *op.ancestors()][-1]) if settings.arguments else []
    return {size: given_value(size, settings.arguments[size.name]) for size in sizes if size.name in settings.arguments}


def parameters_of(function: Op | None) -> list[Value]:
    return (
        function.regions[0].entry.arguments[: len(function.properties["function_type"].value.inputs)]
        if function
        else []
    )


def fresh(value: Value, wording: Wording, copies: int = 1) -> Any:
    """What is known of an argument that nobody gave: of a memref, its shape."""
    try:
        if isinstance(value.type, MemRefType):
            return new_view(value, value.type, copies=copies)
    except Unknown as unknown:
        return unknown
    return Unknown(f"the argument {value} ({wording.ask_for_argument(value.name)})")


def host_values(launch: Op, settings: Settings, named: dict[object, View]) -> dict[Value, Any]:
    """What the host has worked out before the launch. Only arithmetic and views are followed, and not memory."""
    host, function = Machine((1, 1, 1), 1, {}, settings), function_of(launch)
    host.given, host.named = stated_sizes(launch, settings), named
    for parameter in parameters_of(function):
        given = settings.arguments.get(parameter.name)
        host.values[parameter] = fresh(parameter, settings.wording) if given is None else given_value(parameter, given)
    for enclosing in reversed([launch, *launch.ancestors()][:-1]):
        assert enclosing.block and enclosing.block.region
        for block in enclosing.block.region.blocks:
            for argument in block.arguments:
                host.values.setdefault(argument, Unknown(f"{argument}, which the host sets"))
            for op in block:
                if op is enclosing:
                    break
                if op.results or not op.has("isolated"):  # but not through another function
                    _follow_on_host(host, op)
    return host.values


def _follow_on_host(host: Machine, op: Op) -> None:
    is_simple = op.has("pure") and not op.regions and not op.name.startswith(("gpu.", "nvvm."))
    if is_simple and op.definition and not op.definition.reads and all(each in host.values for each in op.operands):
        host.perform(*plan(op))
        return
    for inner in (each for each in op.walk() if not each.has("pure")):
        for view in map(host.values.get, inner.operands):
            if isinstance(view, View):
                view.buffer.forget()
    for result in op.results:
        is_buffer = isinstance(result.type, MemRefType)
        host.values[result] = (
            fresh(result, host.wording)
            if is_buffer and op.name == "gpu.alloc"
            else Unknown.at(op, f"the host's {op.name}")
        )
