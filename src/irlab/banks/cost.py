"""What one warp instruction costs in shared memory.

Memory is dealt out to the banks, one 4-byte word at a time. In one wavefront each bank serves one
word. The warp is served in groups of lanes, and a group takes as many wavefronts as its busiest
bank has words. docs/hardware.md gives the evidence for each part of this rule.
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
Bools = NDArray[np.bool_]
Addresses = Sequence[int | None]  # of one warp
AddressArray = NDArray[np.generic]  # of any number of warps, with the lanes on the last axis


@overload
def wavefronts(
    addresses: Addresses, bytes_per_lane: int, op: str = "load", arch: Arch = "nvidia"
) -> int: ...
@overload
def wavefronts(
    addresses: AddressArray, bytes_per_lane: int, op: str = "load", arch: Arch = "nvidia"
) -> Any: ...
def wavefronts(
    addresses: Addresses | AddressArray,
    bytes_per_lane: int,
    op: str = "load",
    arch: Arch = "nvidia",
) -> Any:
    """The number of wavefronts that one warp instruction takes.

    `addresses` holds the byte address of each of 32 lanes, None (or masked) where a lane is
    inactive. An array of shape (..., 32) gives an array of costs. `op` is load, store, ldmatrix,
    stmatrix or cp.async; for cp.async the result is a lower bound. `arch` is nvidia, or AMD's
    cdna3, cdna4, rdna3 or rdna4; CDNA has 64 lanes.

    >>> wavefronts([128 * lane for lane in range(32)], 4)
    32
    """
    return Warps.of(addresses, bytes_per_lane, op, arch).wavefronts()


def ideal_wavefronts(
    addresses: Addresses | AddressArray,
    bytes_per_lane: int,
    op: str = "load",
    arch: Arch = "nvidia",
) -> Any:
    """The cost with no bank conflict: one wavefront for each lane group that has an active lane."""
    return Warps.of(addresses, bytes_per_lane, op, arch).ideal()


def group_size(
    addresses: Addresses, bytes_per_lane: int, op: str = "load", arch: Arch = "nvidia"
) -> int:
    """How many lanes of one warp are served together."""
    group_of_lane = Warps.of(addresses, bytes_per_lane, op, arch).groups[0]
    return int((group_of_lane == 0).sum())


def schedule(
    addresses: Addresses | AddressArray,
    bytes_per_lane: int,
    op: str = "load",
    arch: Arch = "nvidia",
) -> list[tuple[int, ...]]:
    """The lanes that each wavefront serves.

    The number of wavefronts is the hardware's. To serve the lowest lane first is irlab's choice.

    >>> schedule([0, 128, 4, 0] + [None] * 28, 4)
    [(0, 2, 3), (1,)]
    """
    warp = Warps.of(addresses, bytes_per_lane, op, arch)
    if warp.batch_shape:
        raise AccessError("a schedule is for one warp: give an address for each lane")
    units = warp.units[0].tolist()
    groups = warp.groups[0].tolist()
    queues: dict[tuple[int, int], list[int]] = {}  # the units that wait, by group and slot
    served: dict[tuple[int, int], list[int]] = {}  # the lanes, by group and place in the queue
    for lane, (unit, group) in enumerate(zip(units, groups, strict=True)):
        if unit == INACTIVE:
            continue
        queue = queues.setdefault((group, unit % warp.slots), [])
        if unit not in queue:
            queue.append(unit)
        served.setdefault((group, queue.index(unit)), []).append(lane)
    return [tuple(served[wavefront]) for wavefront in sorted(served)]


@dataclass(frozen=True)
class Warps:
    """A batch of warp accesses, one to a row.

    An aligned access covers whole, neighbouring banks, so memory is counted in *units* of one
    access (one word at least). The banks then form *slots*, each as wide as a unit, and two units
    collide either completely or not at all.
    """

    units: Ints  # [warp, lane]: the number of the unit that the lane asks for, or -1
    groups: Ints  # [warp, lane]: the group in which the lane is served
    unit_bytes: int
    slots: int
    group_count: int
    batch_shape: tuple[int, ...]  # of the addresses as they were given, without the lanes' axis

    @classmethod
    def of(
        cls,
        addresses: Addresses | AddressArray,
        bytes_per_lane: int,
        op: str,
        arch: Arch = "nvidia",
    ) -> "Warps":
        checked = checked_addresses(addresses, bytes_per_lane, op, arch)
        service = architecture(arch).service(op, bytes_per_lane)
        unit_bytes = max(int(bytes_per_lane), WORD_BYTES)
        units = checked.reshape(-1, checked.shape[-1]) // unit_bytes  # -1 stays -1
        groups = np.broadcast_to(service.group_of_lane, units.shape)
        if service.merges_pairs:
            merges = _paired(units, 1) | _paired(units, 2)
            groups = groups >> merges[:, None]  # in such a warp, groups 2n and 2n + 1 become n
        slots = service.banks * WORD_BYTES // unit_bytes
        group_count = max(service.group_of_lane) + 1
        return cls(units, groups, unit_bytes, slots, group_count, checked.shape[:-1])

    @cached_property
    def group_costs(self) -> Ints:
        """The most different units that each group asks of one slot, indexed [warp, group]."""
        warp_count = len(self.units)
        # A request is a unit's number with the group in its low bits. Groups and slots both come
        # in powers of two, so a mask, which is faster than a remainder, leaves slot and group.
        group_bits = self.group_count.bit_length() - 1
        queues_per_warp = self.slots * self.group_count
        requests = np.sort((self.units << group_bits) | self.groups, axis=1)

        # Inactive lanes do not wait, and lanes that share a unit are served together.
        waits = requests >= 0
        waits[:, 1:] &= requests[:, 1:] != requests[:, :-1]

        queue = (requests & (queues_per_warp - 1)) * warp_count + np.arange(warp_count)[:, None]
        lengths = np.bincount(queue[waits], minlength=queues_per_warp * warp_count)
        costs: Ints = lengths.reshape(self.slots, self.group_count, warp_count).max(axis=0).T
        return costs

    def wavefronts(self) -> Any:
        """The cost of each warp: an int for a lone warp, and an array for a batch."""
        return self._total(self.group_costs)

    def ideal(self) -> Any:
        """What `wavefronts` would give if there were no conflict."""
        return self._total(self.group_costs > 0)

    def _total(self, per_group: Ints | Bools) -> int | Ints:
        totals: Ints = per_group.sum(axis=1).reshape(self.batch_shape)
        return totals if self.batch_shape else int(totals)


def _paired(units: Ints, distance: int) -> Bools:
    """For each warp: does every lane want the same data as lane ^ distance?

    An inactive lane matches anything.
    """
    partners = units[:, np.arange(units.shape[1]) ^ distance]
    matches = (units == partners) | (units == INACTIVE) | (partners == INACTIVE)
    all_match: Bools = matches.all(axis=1)
    return all_match


def checked_addresses(
    addresses: Addresses | AddressArray | Iterator[int | None],
    bytes_per_lane: int,
    op: str,
    arch: Arch = "nvidia",
) -> Ints:
    """The addresses as integers, -1 for an inactive lane. Raises AccessError if impossible."""
    _require_instruction(bytes_per_lane, op, arch)
    given, active = _as_array(addresses, architecture(arch).lanes)

    def refuse(is_wrong: Bools, why: str) -> None:
        culprits = is_wrong & active
        if culprits.any():
            first = tuple(np.argwhere(culprits)[0].tolist())
            *warp, lane = first
            of_warp = f" of warp {', '.join(map(str, warp))}" if warp else ""
            raise AccessError(f"lane {lane}{of_warp}: address {given[first]} {why}")

    if given.dtype.kind not in "iu":
        given = given.astype(object)
        active &= np.not_equal(given, np.array(None))
        are_whole = np.vectorize(_is_whole, otypes=[bool])
        refuse(~are_whole(given), "is not an integer")
        given = np.where(active, given, 0)
    refuse(given < 0, "is negative; None marks an inactive lane")
    refuse(given >= ADDRESS_LIMIT, "is too large")
    values = given.astype(np.int64)
    is_misaligned = (values & (bytes_per_lane - 1)) != 0
    refuse(is_misaligned, f"is misaligned: a {bytes_per_lane}-byte access needs a multiple of that")
    return np.where(active, values, INACTIVE)


def _is_whole(number: object) -> bool:
    return isinstance(number, int | np.integer)


def _require_instruction(bytes_per_lane: int, op: str, arch: Arch) -> None:
    """Refuses an instruction that does not exist, or whose cost on this GPU is not known."""
    if op not in WIDTHS:
        raise AccessError(f"unknown op {op!r}: choose from {', '.join(WIDTHS)}")
    if not _is_whole(bytes_per_lane) or bytes_per_lane not in WIDTHS[op]:
        allowed = " or ".join(map(str, WIDTHS[op]))
        raise AccessError(f"{op} moves {allowed} bytes per lane, not {bytes_per_lane!r}")
    architecture(arch).service(op, bytes_per_lane)


def _as_array(
    addresses: Addresses | AddressArray | Iterator[int | None], lanes: int
) -> tuple[NDArray[Any], Bools]:
    """The addresses as a plain array, whatever they hold, and which of them are not masked."""
    if isinstance(addresses, Iterator):
        addresses = list(addresses)
    if isinstance(addresses, np.ndarray):
        given = np.asarray(addresses)
    else:
        given = np.array(addresses, dtype=object)
    if given.shape[-1:] != (lanes,):
        raise AccessError(
            f"a warp has {lanes} lanes, but the addresses have shape {given.shape}; "
            "None fills a gap"
        )
    if isinstance(addresses, np.ma.MaskedArray):
        return given, ~np.ma.getmaskarray(addresses)
    return given, np.ones(given.shape, bool)
