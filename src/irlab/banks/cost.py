"""What one warp instruction costs in shared memory.

Memory is dealt out to the banks, one 4-byte word at a time. In one wavefront each bank serves one word.
The warp is served in groups of lanes, and a group takes as many wavefronts as its busiest bank has words.
docs/hardware.md gives the evidence for each part of this rule.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, overload

import numpy as np
from numpy.typing import NDArray

from irlab.banks.architectures import WIDTHS, WORD_BYTES, AccessError, Arch, architecture

# NVIDIA's, from Volta on.
LANES = 32
BANKS = 32
WAVEFRONT_BYTES = BANKS * WORD_BYTES

ADDRESS_LIMIT = 2**48
INACTIVE = -1

Ints = NDArray[np.int64]
Addresses = Sequence[int | None]


@overload
def wavefronts(addresses: Addresses, bytes_per_lane: int, op: str = "load", arch: Arch = "nvidia") -> int: ...
@overload
def wavefronts(addresses: NDArray[Any], bytes_per_lane: int, op: str = "load", arch: Arch = "nvidia") -> Any: ...
def wavefronts(addresses: Any, bytes_per_lane: int, op: str = "load", arch: Arch = "nvidia") -> Any:
    """The number of wavefronts that one warp instruction takes.

    `addresses` holds the byte address of each of 32 lanes, None (or masked) where a lane is inactive.
    An array of shape (..., 32) gives an array of costs. `op` is load, store, ldmatrix, stmatrix or
    cp.async; for cp.async the result is a lower bound. `arch` is nvidia, or AMD's cdna3, cdna4, rdna3 or rdna4;
    CDNA has 64 lanes.

    >>> wavefronts([128 * lane for lane in range(32)], 4)
    32
    """
    return Warps.of(addresses, bytes_per_lane, op, arch).wavefronts()


def ideal_wavefronts(
    addresses: Addresses | NDArray[Any], bytes_per_lane: int, op: str = "load", arch: Arch = "nvidia"
) -> Any:
    """The cost with no bank conflict: one wavefront for each lane group that has an active lane."""
    return Warps.of(addresses, bytes_per_lane, op, arch).ideal()


def group_size(addresses: Addresses, bytes_per_lane: int, op: str = "load", arch: Arch = "nvidia") -> int:
    """How many lanes of one warp are served together."""
    return int((Warps.of(addresses, bytes_per_lane, op, arch).groups[0] == 0).sum())


def schedule(
    addresses: Addresses | NDArray[Any], bytes_per_lane: int, op: str = "load", arch: Arch = "nvidia"
) -> list[tuple[int, ...]]:
    """The lanes that each wavefront serves. The count is the hardware's; lowest lane first is our choice.

    >>> schedule([0, 128, 4, 0] + [None] * 28, 4)
    [(0, 2, 3), (1,)]
    """
    warp = Warps.of(addresses, bytes_per_lane, op, arch)
    if warp.batch_shape:
        raise AccessError("a schedule is for one warp: give an address for each lane")
    queues: dict[tuple[int, int], list[int]] = {}
    served: dict[tuple[int, int], list[int]] = {}
    for lane, (unit, group) in enumerate(zip(warp.units[0].tolist(), warp.groups[0].tolist(), strict=True)):
        if unit != INACTIVE:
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
    unit_bytes: int
    slots: int
    group_count: int
    batch_shape: tuple[int, ...]

    @classmethod
    def of(cls, addresses: Any, bytes_per_lane: int, op: str, arch: Arch = "nvidia") -> "Warps":
        checked = checked_addresses(addresses, bytes_per_lane, op, arch)
        service, unit_bytes = architecture(arch).service(op, bytes_per_lane), max(int(bytes_per_lane), WORD_BYTES)
        units = checked.reshape(-1, checked.shape[-1]) // unit_bytes  # -1 stays -1
        groups = np.broadcast_to(service.group_of_lane, units.shape)
        if service.merges_pairs:
            groups = groups >> (_paired(units, 1) | _paired(units, 2))[:, None]
        slots = service.banks * WORD_BYTES // unit_bytes
        return cls(units, groups, unit_bytes, slots, max(service.group_of_lane) + 1, checked.shape[:-1])

    @cached_property
    def group_costs(self) -> Ints:
        """The most different units that each group asks of one slot, indexed [warp, group]."""
        warps, groups, slots = len(self.units), self.group_count, self.slots
        # Both counts are powers of two, and masks are several times faster than remainders.
        group_bits = groups.bit_length() - 1
        requests = np.sort(self.units << group_bits | self.groups, axis=1)
        counts = requests >= 0
        counts[:, 1:] &= requests[:, 1:] != requests[:, :-1]  # lanes that share a unit are served together
        queue = (requests & groups * slots - 1) * warps + np.arange(warps)[:, None]
        lengths = np.bincount(queue[counts], minlength=slots * groups * warps).reshape(slots, groups, warps)
        costs: Ints = lengths.max(axis=0).T
        return costs

    def wavefronts(self) -> Any:
        return self._total(self.group_costs)

    def ideal(self) -> Any:
        return self._total(self.group_costs > 0)

    def _total(self, per_group: Any) -> Any:
        totals = per_group.sum(axis=1).reshape(self.batch_shape)
        return totals if self.batch_shape else int(totals)


def _paired(units: Ints, distance: int) -> Any:
    """For each warp: does every lane want the same data as lane ^ distance? An inactive lane matches anything."""
    partners = units[:, np.arange(units.shape[1]) ^ distance]
    return ((units == partners) | (units == INACTIVE) | (partners == INACTIVE)).all(axis=1)


def checked_addresses(addresses: Any, bytes_per_lane: int, op: str, arch: Arch = "nvidia") -> Ints:
    """The addresses as integers, with -1 for an inactive lane. Raises AccessError for an impossible access."""
    if op not in WIDTHS:
        raise AccessError(f"unknown op {op!r}: choose from {', '.join(WIDTHS)}")
    if not isinstance(bytes_per_lane, int | np.integer) or bytes_per_lane not in WIDTHS[op]:
        allowed = " or ".join(map(str, WIDTHS[op]))
        raise AccessError(f"{op} moves {allowed} bytes per lane, not {bytes_per_lane!r}")
    architecture(arch).service(op, bytes_per_lane)

    lanes = architecture(arch).lanes
    addresses = list(addresses) if isinstance(addresses, Iterator) else addresses
    given = np.asarray(addresses) if isinstance(addresses, np.ndarray) else np.array(addresses, dtype=object)
    if given.shape[-1:] != (lanes,):
        raise AccessError(f"a warp has {lanes} lanes, but the addresses have shape {given.shape}; None fills a gap")
    active = ~np.ma.getmaskarray(addresses) if np.ma.isMaskedArray(addresses) else np.ones(given.shape, bool)

    def refuse(wrong: Any, why: str) -> None:
        if (wrong := wrong & active).any():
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
    refuse(values & bytes_per_lane - 1 != 0, f"is misaligned: a {bytes_per_lane}-byte access needs a multiple of that")
    return np.where(active, values, INACTIVE)
