"""The bytes that one execution of a load or store reaches, and moving them."""

import math
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from irlab.ir.arrays import Array
from irlab.simulator.events import Access
from irlab.simulator.launch import Batch
from irlab.simulator.memory import UNIT_DTYPES, WIDEST_UNIT, Places
from irlab.simulator.mlir.footprints import Footprint
from irlab.simulator.mlir.values import View


@dataclass(eq=False)
class Reach:
    batch: Batch
    footprint: Footprint
    view: View
    starts: Array  # [thread]: the byte address of the first element
    enabled: Array  # [thread, element], or [thread, 1] if a thread moves all or nothing
    events: list[Access] = field(default_factory=list)  # one for each instruction

    def element_offsets(self) -> Array:
        """The bytes from a thread's first element to each of its elements."""
        return self.footprint.steps @ np.array(self.view.strides, np.int64)

    def pieces(self, size: int) -> tuple[Array, Array]:
        """[thread, piece]: the address of each piece of this size, and whether it is moved."""
        footprint = self.footprint
        if footprint.total_bytes == size and self.enabled.shape[1] == 1:
            return self.starts[:, None], self.enabled
        byte_offsets = self.element_offsets()[:, None] + np.arange(footprint.element_bytes)
        addresses = self.starts[:, None] + byte_offsets.ravel()[::size]
        by_piece = self.enabled_bytes().reshape(len(self.enabled), -1, size)
        return addresses, np.asarray(by_piece.any(axis=2))

    def enabled_bytes(self) -> Array:
        """[thread, byte]: whether each byte of the footprint is moved."""
        repeats = self.footprint.total_bytes // self.enabled.shape[1]
        return np.repeat(self.enabled, repeats, axis=1)

    @cached_property
    def _places(self) -> tuple[Places, Array | None]:
        """Where the units lie, and which of [thread, unit] those are, or None for all of them."""
        low_bits = int(np.bitwise_or.reduce(self.starts))
        sizes = (self.footprint.element_bytes, low_bits, *self.view.strides)
        unit = math.gcd(WIDEST_UNIT, *sizes)
        addresses, is_moved = self.pieces(unit)
        indices = (addresses + self.view.buffer.own_copy(self.batch)) // unit
        if np.count_nonzero(is_moved) == is_moved.size:
            return Places(unit, indices), None
        return Places(unit, indices[is_moved]), is_moved

    def read(self) -> Array | None:
        """Each thread's row of bytes, with 0 for those not moved. None unless all are known."""
        places, is_moved = self._places
        found = self.view.buffer.read(places)
        if found is None or is_moved is None:
            return found
        units = np.zeros(is_moved.shape, found.dtype)
        units[is_moved] = found
        return units

    def write(self, rows: Array | None) -> None:
        """Store each thread's row of numbers. None stores numbers that are not known."""
        buffer = self.view.buffer
        if rows is None:
            if not buffer.is_blank:
                buffer.write_unknown(self._places[0])
            return
        if buffer.size is None:
            return
        places, is_moved = self._places
        units = rows.view(UNIT_DTYPES[places.unit])
        if is_moved is not None:
            units = np.broadcast_to(units, is_moved.shape)[is_moved]
        buffer.write(places, units)
