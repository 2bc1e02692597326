"""Ops that make a buffer, or another view of one."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from irlab.dialects.memref import kept_dimensions, mixed_entries
from irlab.ir import DYNAMIC, DenseElements, Op
from irlab.ir.arrays import Array
from irlab.ir.structure import find_symbol
from irlab.simulator.mlir.machine import Action, Machine, meaning
from irlab.simulator.mlir.memory import LARGEST_TRACKED, View, element_bytes, new_view, packed_strides
from irlab.simulator.mlir.values import Unknown, the_same_number, uniform


def _number(value: Any, op: Op) -> int:
    number = value if isinstance(value, int) else the_same_number(value)
    if number is None:
        raise Unknown.at(op, "a size or stride that is unknown or differs between threads")
    return number


def _sizes(op: Op, dynamic: Any) -> list[Any]:
    given = iter(dynamic)
    return [_number(next(given), op) if size == DYNAMIC else size for size in op.type.shape]


@meaning("memref.alloc alloca")
def allocate(op: Op) -> Action:
    """The block has one shared buffer between them. Any other is each thread's own."""

    def action(machine: Machine, *sizes: Array) -> View:
        shape = _sizes(op, sizes)
        if not op.type.is_shared:
            return machine.adopt(new_view(op.result, op.type, shape, copies=len(machine.thread)))
        key = (op, *shape)
        if key not in machine.named:
            machine.named[key] = machine.adopt(new_view(op.result, op.type, shape))
        return machine.named[key]

    return action


@meaning("memref.get_global")
def get_global(op: Op) -> Action:
    symbol = find_symbol(op, op.properties["name"].path)
    if not symbol or symbol.name != "memref.global":
        raise Unknown("a global that is not there")

    def action(machine: Machine) -> View:
        if symbol not in machine.named:
            view = machine.named[symbol] = machine.adopt(new_view(symbol, op.type))
            contents, size = symbol.properties.get("initial_value"), view.buffer.size or 0
            if "constant" in symbol.properties and isinstance(contents, DenseElements) and size <= LARGEST_TRACKED:
                view.buffer.fill(np.resize(np.frombuffer(contents.data, np.uint8), size))
        return machine.named[symbol]

    return action


@meaning("gpu.dynamic_shared_memory")
def dynamic_shared_memory(op: Op) -> Action:
    def action(machine: Machine) -> View:
        if op.name not in machine.named:
            size = the_same_number(machine.ids["shared_bytes"][0])
            machine.named[op.name] = machine.adopt(new_view(op.result, op.type, [size]))
        return machine.named[op.name]

    return action


@meaning("memref.cast memory_space_cast assume_alignment")
def same_view(op: Op) -> Action:
    return lambda _, view: view


@meaning("memref.dim")
def dim(op: Op) -> Action:
    def action(machine: Machine, view: View, index: Array) -> Any:
        size = view.sizes[_number(index, op)]
        return (
            Unknown(f"the size {op.result} ({machine.wording.ask_for_argument(op.result.name)})")
            if size is None
            else uniform(0) + size
        )

    return action


@meaning("memref.subview")
def subview(op: Op) -> Action:
    kept = kept_dimensions(op)

    def action(_: Machine, *operands: Any) -> View:
        view, (offsets, sizes, steps) = (
            operands[0],
            (mixed_entries(op, name, operands) for name in ("offsets", "sizes", "strides")),
        )
        offset = view.offset + sum(index * stride for index, stride in zip(offsets, view.strides, strict=True))
        strides = [view.strides[dim] * _number(steps[dim], op) for dim in kept]
        return View(view.buffer, view.base, offset, [sizes[dim] for dim in kept], strides)

    return action


@meaning("memref.reinterpret_cast")
def reinterpret(op: Op) -> Action:
    each = element_bytes(op.type)

    def action(_: Machine, *operands: Any) -> View:
        (offset,), sizes, steps = (mixed_entries(op, name, operands) for name in ("offsets", "sizes", "strides"))
        view, strides = operands[0], [_number(step, op) * each for step in steps]
        return View(view.buffer, view.base, view.base + offset * each, sizes, strides)

    return action


@meaning("memref.view")
def typed_view(op: Op) -> Action:
    def action(_: Machine, view: View, shift: Array, *dynamic: Array) -> View:
        sizes, start = _sizes(op, dynamic), view.offset + shift
        return View(view.buffer, start, start, sizes, packed_strides(sizes, element_bytes(op.type)))

    return action


@meaning("memref.transpose")
def transpose(op: Op) -> Action:
    order = op.properties["permutation"].apply
    return lambda _, view: replace(view, sizes=order(view.sizes), strides=order(view.strides))


@meaning("memref.collapse_shape expand_shape")
def reshape(op: Op) -> Action:
    groups = [[dim.value for dim in group.items] for group in op.properties["reassociation"].items]

    def collapse(_: Machine, view: View) -> View:
        sizes = [_number(size, op) for size in view.sizes]
        innermost = [max((dim for dim in group if sizes[dim] != 1), default=group[-1]) for group in groups]
        products = [math.prod(sizes[dim] for dim in group) for group in groups]
        return replace(view, sizes=products, strides=[view.strides[dim] for dim in innermost])

    def expand(_: Machine, *operands: Any) -> View:
        view: View = operands[0]
        sizes = [_number(size, op) for size in mixed_entries(op, "output_shape", operands)]
        parts = (
            packed_strides([sizes[dim] for dim in group], step)
            for group, step in zip(groups, view.strides, strict=True)
        )
        return replace(view, sizes=sizes, strides=[stride for part in parts for stride in part] or [0] * len(sizes))

    return collapse if op.name == "memref.collapse_shape" else expand
