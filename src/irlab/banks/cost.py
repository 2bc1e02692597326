"""What one warp instruction costs in shared memory, on NVIDIA GPUs from Volta on.

Memory is dealt out to 32 banks, one 4-byte word at a time. In one wavefront each bank serves one word.
The warp is served in groups of lanes, and a group takes as many wavefronts as its busiest bank has words.
docs/hardware.md gives the evidence for each part of this rule.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, overload

import numpy as np
from numpy.typing import NDArray

LANES = 32
BANKS = 32
WORD_BYTES = 4
WAVEFRONT_BYTES = BANKS * WORD_BYTES
ADDRESS_LIMIT = 2**48

WIDTHS = {
    "load": (1, 2, 4, 8, 16),
    "store": (1, 2, 4, 8, 16),
    "ldmatrix": (16,),
    "stmatrix": (16,),
    "cp.async": (4, 8, 16),
}

Ints = NDArray[np.int64]
Addresses = Sequence[int | None]

_LANE = np.arange(LANES)
_INACTIVE = -1


class AccessError(ValueError):
    """An access that the hardware cannot make."""


@overload
def wavefronts(addresses: Addresses, bytes_per_lane: int, op: str = "load") -> int: ...
@overload
def wavefronts(addresses: NDArray[Any], bytes_per_lane: int, op: str = "load") -> Any: ...
def wavefronts(addresses: Any, bytes_per_lane: int, op: str = "load") -> Any:
    """The number of wavefronts that one warp instruction takes.

    `addresses` holds the byte address of each of 32 lanes, None (or masked) where a lane is inactive.
    An array of shape (..., 32) gives an array of costs. `op` is load, store, ldmatrix, stmatrix or
    cp.async; for cp.async the result is a lower bound.

    >>> wavefronts([128 * lane for lane in range(32)], 4)
    32
    """
    warps = Warps.of(addresses, bytes_per_lane, op)
    return warps.total(warps.queue_lengths().max(axis=2))


def ideal_wavefronts(addresses: Addresses | NDArray[Any], bytes_per_lane: int, op: str = "load") -> Any:
    """The cost with no bank conflict: one wavefront for each lane group that has an active lane."""
    warps = Warps.of(addresses, bytes_per_lane, op)
    return warps.total(warps.queue_lengths().any(axis=2))


def group_size(addresses: Addresses, bytes_per_lane: int, op: str = "load") -> int:
    """How many consecutive lanes of one warp are served together: 32, 16 or 8."""
    return int((Warps.of(addresses, bytes_per_lane, op).groups[0] == 0).sum())


def schedule(addresses: Addresses | NDArray[Any], bytes_per_lane: int, op: str = "load") -> list[tuple[int, ...]]:
    """The lanes that each wavefront serves. The count is the hardware's; lowest lane first is our choice.

    >>> schedule([0, 128, 4, 0] + [None] * 28, 4)
    [(0, 2, 3), (1,)]
    """
    warp = Warps.of(addresses, bytes_per_lane, op)
    if warp.batch_shape:
        raise AccessError("a schedule is for one warp: give 32 addresses")
    queues: dict[tuple[int, int], list[int]] = {}
    served: dict[tuple[int, int], list[int]] = {}
    for lane, (unit, group) in enumerate(zip(warp.units[0].tolist(), warp.groups[0].tolist(), strict=True)):
        if unit != _INACTIVE:
            queue = queues.setdefault((group, unit % warp.slots), [])
            if unit not in queue:
                queue.append(unit)
            served.setdefault((group, queue.index(unit)), []).append(lane)
    return [tuple(served[turn]) for turn in sorted(served)]


@dataclass(frozen=True)
class Warps:
    """A batch of warp accesses, one to a row.

    An aligned access covers whole, neighbouring banks, so we count in units of one access (one word at least).
    The banks then form `slots` sets that either collide completely or not at all.
    """

    units: Ints
    groups: Ints
    slots: int
    batch_shape: tuple[int, ...]

    @classmethod
    def of(cls, addresses: Any, bytes_per_lane: int, op: str) -> "Warps":
        checked = checked_addresses(addresses, bytes_per_lane, op)
        unit_bytes = max(bytes_per_lane, WORD_BYTES)
        units = checked.reshape(-1, LANES) // unit_bytes  # -1 stays -1
        slots = WAVEFRONT_BYTES // unit_bytes
        size = np.full((len(units), 1), slots)
        if op == "load" and bytes_per_lane > WORD_BYTES:
            size[_paired(units, 1) | _paired(units, 2)] *= 2
        return cls(units, _LANE // size, slots, checked.shape[:-1])

    def queue_lengths(self) -> Ints:
        """How many different units each group asks of each slot, indexed [warp, group, slot]."""
        warps, most_groups = len(self.units), LANES // self.slots
        requests = np.sort(self.units * most_groups + self.groups, axis=1)
        counts = requests >= 0
        counts[:, 1:] &= requests[:, 1:] != requests[:, :-1]  # lanes that share a unit are served together
        unit, group = np.divmod(requests, most_groups)
        queue = (np.arange(warps)[:, None] * most_groups + group) * self.slots + unit % self.slots
        return np.bincount(queue[counts], minlength=warps * LANES).reshape(warps, most_groups, self.slots)

    def total(self, per_group: Any) -> Any:
        totals = per_group.sum(axis=1).reshape(self.batch_shape)
        return totals if self.batch_shape else int(totals)


def _paired(units: Ints, distance: int) -> Any:
    """For each warp: does every lane want the same data as lane ^ distance? An inactive lane matches anything."""
    partners = units[:, _LANE ^ distance]
    return ((units == partners) | (units == _INACTIVE) | (partners == _INACTIVE)).all(axis=1)


def checked_addresses(addresses: Any, bytes_per_lane: int, op: str) -> Ints:
    """The addresses as integers, with -1 for an inactive lane. Raises AccessError for an impossible access."""
    if op not in WIDTHS:
        raise AccessError(f"unknown op {op!r}: choose from {', '.join(WIDTHS)}")
    if not isinstance(bytes_per_lane, int | np.integer) or bytes_per_lane not in WIDTHS[op]:
        allowed = " or ".join(map(str, WIDTHS[op]))
        raise AccessError(f"{op} moves {allowed} bytes per lane, not {bytes_per_lane!r}")

    addresses = list(addresses) if isinstance(addresses, Iterator) else addresses
    given = np.asarray(addresses) if isinstance(addresses, np.ndarray) else np.array(addresses, dtype=object)
    if given.shape[-1:] != (LANES,):
        raise AccessError(f"a warp has {LANES} lanes, but the addresses have shape {given.shape}; None fills a gap")
    active = ~np.ma.getmaskarray(addresses) if np.ma.isMaskedArray(addresses) else np.ones(given.shape, bool)

    def refuse(wrong: Any, why: str) -> None:
        if np.any(wrong := wrong & active):
            *warp, lane = where = tuple(np.argwhere(wrong)[0].tolist())
            of_warp = f" of warp {', '.join(map(str, warp))}" if warp else ""
            raise AccessError(f"lane {lane}{of_warp}: address {given[where]} {why}")

    if given.dtype.kind not in "iu":
        given = given.astype(object)
        active &= np.not_equal(given, np.array(None))
        is_whole = np.vectorize(lambda address: isinstance(address, int | np.integer), otypes=[bool])
        refuse(~is_whole(given), "is not an integer")
        given = np.where(active, given, 0)
    refuse(given < 0, "is negative; None marks an inactive lane")
    refuse(given >= ADDRESS_LIMIT, "is too large")
    values = given.astype(np.int64)
    refuse(values % bytes_per_lane != 0, f"is misaligned: a {bytes_per_lane}-byte access needs a multiple of that")
    return np.where(active, values, _INACTIVE)
