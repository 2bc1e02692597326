"""Loads and stores: where each lane points, whether it may, and what it moves."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from irlab.banks.fragments import fragment_map
from irlab.ir import Diagnostic, IRError, Op, limits
from irlab.ir.arrays import Array
from irlab.simulator.mlir.arithmetic import applied
from irlab.simulator.mlir.footprints import Footprint
from irlab.simulator.mlir.machine import Action, Machine, is_shared, meaning
from irlab.simulator.mlir.memory import View, from_storage, storage_dtype
from irlab.simulator.mlir.trace import Execution
from irlab.simulator.mlir.values import Unknown, first_unknown, has_numbers, shape_of
from irlab.words import counted

LARGEST_SHARED = 2**31 - 2**16  # bytes, so that a shared address fits in 32 bits


@dataclass(frozen=True)
class Reach:
    """Where one execution of an access goes."""

    view: View
    starts: Array  # [thread]: the byte address of the first element
    enabled: Array  # [thread, element], or [thread, 1] if a thread moves all or nothing

    def bytes_of(self, footprint: Footprint) -> tuple[Array, Array]:
        """[thread, byte]: the address of every byte, and whether it is moved."""
        within = (footprint.steps @ np.array(self.view.strides, np.int64))[:, None] + np.arange(footprint.element_bytes)
        enabled = np.repeat(self.enabled, footprint.total_bytes // self.enabled.shape[1], axis=1)
        return np.broadcast_to(self.starts[:, None] + within.ravel(), enabled.shape), enabled


class Access:
    """One side of an op that touches memory. An async copy has two."""

    def __init__(self, op: Op, source_side: bool = False) -> None:
        assert op.definition
        self.op, self.footprint = op, Footprint.of(op, source_side)
        self.memref, self.map = op[self.footprint.memref], op.properties.get("map")
        self.spans = {name: op.definition.span(op, name) for name in op.definition.operands}
        self.is_shared = is_shared(self.memref)
        self.from_memory = Unknown.at(op, "data that is loaded")

    def operand(self, operands: Any, *names: str) -> Any:
        """The first of these that the op has."""
        return next((value for name in names if name in self.spans for value in operands[self.spans[name]]), None)

    def reach(self, machine: Machine, operands: Any, mask: Any = None) -> Reach | Unknown:
        """Also records the access, if it is to shared memory."""
        footprint = self.footprint
        view, indices = operands[self.spans[footprint.memref].start], operands[self.spans[footprint.indices]]
        indices = applied(machine, self.op, self.map, indices) if self.map else indices
        is_shared = view.buffer.type.is_shared if isinstance(view, View) else self.is_shared or machine.hides_shared
        unknown = indices if isinstance(indices, Unknown) else first_unknown([view, *indices, mask])
        if not unknown and is_shared and any(view.sizes[dim] is None for dim in footprint.may_overrun):
            unknown = Unknown(f"the size of {self.memref}, at which the transfer stops")
        if machine.doubt or unknown:
            if is_shared and not (trace := machine.trace(self.op)).unknown:
                trace.unknown = (
                    f"{'how often it runs' if machine.doubt else 'its address'} depends on {machine.doubt or unknown}"
                )
            return machine.doubt or unknown or self.from_memory

        enabled = machine.active[:, None]
        if footprint.lanes:
            enabled = enabled & (machine.thread % machine.lanes < footprint.lanes)[:, None]
        if mask is not None:
            enabled = enabled & (mask.reshape(len(mask), -1) != 0)
        for dim in footprint.may_overrun:
            if view.sizes[dim] is not None:
                enabled = enabled & (
                    indices[dim][:, None] + footprint.steps[:, dim] < np.reshape(view.sizes[dim], (-1, 1))
                )
        starts = view.offset
        for index, stride in zip(indices, view.strides, strict=True):
            starts = starts + index * stride
        reach = Reach(view, starts, enabled)
        if self._is_outside(machine, reach, indices, is_shared):
            return Unknown.at(self.op, "the access out of bounds")
        if is_shared:
            self._record(machine, reach)
        return reach

    def _is_outside(self, machine: Machine, reach: Reach, indices: Any, is_shared: bool) -> bool:
        view, footprint = reach.view, self.footprint
        steps = footprint.steps if len(footprint.steps) > 1 else None
        outside: Any = False
        for dim, (index, size) in enumerate(zip(indices, view.sizes, strict=True)):
            index = index[:, None] if steps is None else index[:, None] + steps[:, dim]
            if isinstance(size, int):
                outside = outside | (index.view(np.uint64) >= max(size, 0))  # a negative index is huge this way
            else:
                outside = outside | (index < 0) | (False if size is None else index >= size[:, None])
        if not view.is_whole or view.buffer.size is None or view.buffer.size > LARGEST_SHARED:
            places = reach.starts[:, None] + footprint.steps @ np.array(view.strides, np.int64)
            end = min(2**62 if view.buffer.size is None else view.buffer.size, LARGEST_SHARED if is_shared else 2**62)
            outside = outside | (places < 0) | (places > end - footprint.element_bytes)
        outside = outside & reach.enabled
        if not outside.any():
            return False
        thread = int(outside.any(axis=1).argmax())
        index = ", ".join(str(each[min(thread, len(each) - 1)]) for each in indices)
        amount = "" if steps is None else f"{counted(len(footprint.steps), 'element')} from "
        inside = "" if view.is_whole else f", a view of {view.buffer.type}"
        self._report(
            machine, thread, f"out of bounds: {{}} asks for {amount}[{index}] of {self.memref.type}{inside}", is_shared
        )
        return True

    def _report(self, machine: Machine, thread: int, message: str, is_shared: bool) -> None:
        text = f"{self.op.name} is " + message.replace("{}", machine.whereabouts(thread), 1)
        if is_shared:
            trace = machine.trace(self.op)
            trace.fault = trace.fault or Diagnostic("error", self.op.location, text)
        else:
            machine.warnings.setdefault(self.op, Diagnostic("warning", self.op.location, text))

    def _record(self, machine: Machine, reach: Reach) -> None:
        footprint, view, trace = self.footprint, reach.view, machine.trace(self.op)
        width = footprint.width(view.strides[-1:] == [footprint.element_bytes])
        if trace.bytes_per_lane not in (0, width):
            trace.unknown = "its width differs from one call to the next"
        trace.instruction, trace.bytes_per_lane = footprint.instruction, width
        if footprint.total_bytes == width and reach.enabled.shape[1] == 1:
            pieces = [(reach.starts, reach.enabled[:, 0])]
        else:
            places, enabled = reach.bytes_of(footprint)
            enabled = enabled.reshape(len(enabled), -1, width)
            if (enabled != enabled[..., :1]).any():
                trace.unknown = "a lane moves only part of a vector, and how that is done is up to the lowering"
            pieces = list(zip(places[:, ::width].T, enabled[..., 0].T, strict=True))

        for starts, lanes in pieces:
            addresses = np.where(lanes, starts, -1).astype(np.int32)
            if not trace.record(Execution(machine.turns, view.buffer, addresses)):
                continue
            if (misaligned := lanes & (addresses & width - 1 != 0)).any():
                thread = int(misaligned.argmax())
                message = (
                    f"misaligned: {{}} moves {width} bytes at byte {addresses[thread]}, which is no multiple of {width}"
                )
                self._report(machine, thread, message, is_shared=True)
            machine.warps_left -= len(addresses) // machine.lanes
            if machine.warps_left < 0:
                raise IRError(
                    self.op.location, f"this is over irlab's limit of {limits.WARP_ACCESSES:,} different warp accesses"
                )

    def read(self, reach: Reach | Unknown) -> tuple[Array, Array] | Unknown:
        """[thread, byte]: the bytes, 0 where none is moved, and which are moved."""
        if isinstance(reach, Unknown) or reach.view.buffer.data is None:
            return self.from_memory
        places, enabled = reach.bytes_of(self.footprint)
        found, data = reach.view.buffer.read(places[enabled]), np.zeros(places.shape, np.uint8)
        if found is None:
            return self.from_memory
        data[enabled] = found
        return data, enabled

    def write(self, machine: Machine, operands: Any, reach: Reach | Unknown, data: Array | None) -> None:
        if isinstance(reach, Unknown):
            machine.forget(self.memref, self.operand(operands, self.footprint.memref))
        elif data is not None or reach.view.buffer.data is not None:
            places, enabled = reach.bytes_of(self.footprint)
            reach.view.buffer.write(
                places[enabled], None if data is None else np.broadcast_to(data, places.shape)[enabled]
            )


@meaning("memref.load", sees_unknown=True)
@meaning("affine.load vector_load", sees_unknown=True)
@meaning("vector.load maskedload transfer_read", sees_unknown=True)
def load(op: Op) -> Action:
    access, dtype = Access(op), storage_dtype(op.type) if has_numbers(op.type) else None
    has_mask = "mask" in access.spans

    def action(machine: Machine, *operands: Any) -> Any:
        found = access.read(access.reach(machine, operands, access.operand(operands, "mask") if has_mask else None))
        if isinstance(found, Unknown) or dtype is None:
            return access.from_memory
        value = access.footprint.to_vector(from_storage(found[0].view(dtype), op.type))
        moved = found[1][:, :: dtype.itemsize]
        if moved[machine.active].all():
            return value
        otherwise = access.operand(operands, "otherwise", "padding")
        if isinstance(otherwise, Unknown):
            return otherwise
        filling = otherwise.reshape(len(otherwise), *[1] * (value.ndim - otherwise.ndim), *otherwise.shape[1:])
        return np.where(access.footprint.to_vector(moved), value, filling)

    return action


@meaning("memref.store", sees_unknown=True)
@meaning("affine.store vector_store", sees_unknown=True)
@meaning("vector.store maskedstore transfer_write", sees_unknown=True)
def store(op: Op) -> Action:
    access = Access(op)
    stored, has_mask = access.spans["vector" if "vector" in access.spans else "value"].start, "mask" in access.spans
    dtype = storage_dtype(op.operands[stored].type)

    def action(machine: Machine, *operands: Any) -> None:
        value, data = operands[stored], None
        if isinstance(value, np.ndarray) and dtype is not None:
            data = np.ascontiguousarray(access.footprint.from_vector(value), dtype).view(np.uint8)
        reach = access.reach(machine, operands, access.operand(operands, "mask") if has_mask else None)
        access.write(machine, operands, reach, data)

    return action


@meaning("nvgpu.ldmatrix", sees_unknown=True)
def ldmatrix(op: Op) -> Action:
    access, dtype = Access(op), storage_dtype(op.type)
    sources = fragment_map(op.properties["numTiles"].value, bool(op.properties["transpose"].bits))

    def action(machine: Machine, *operands: Any) -> Any:
        found = access.read(access.reach(machine, operands))
        if isinstance(found, Unknown) or dtype is None or machine.lanes != len(sources):
            return access.from_memory
        rows = found[0].view(np.uint16).reshape(-1, machine.lanes, 8)
        registers = np.ascontiguousarray(rows[:, sources[..., 0], sources[..., 1]]).view(dtype)
        return from_storage(registers.reshape(-1, *shape_of(op.type)), op.type)

    return action


@meaning("nvgpu.device_async_copy", sees_unknown=True)
def async_copy(op: Op) -> Action:
    """Elements past `source_elements` are not read, and arrive as zeros."""
    source, target = Access(op, source_side=True), Access(op)
    token = Unknown("a token")

    def action(machine: Machine, *operands: Any) -> Unknown:
        mask = count = source.operand(operands, "source_elements")
        if isinstance(count, np.ndarray):
            mask = np.arange(len(source.footprint.steps)) < count[:, None]
        found = source.read(source.reach(machine, operands, mask)) if not source.is_shared else token
        target.write(
            machine, operands, target.reach(machine, operands), None if isinstance(found, Unknown) else found[0]
        )
        return token

    return action
