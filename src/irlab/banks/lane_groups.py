"""Accesses as the solver sees them: each distinct set of addresses that are served together.

An address is split at the *unit*, the widest access, which every layout must keep whole. The
unit's number is the address's *outer* part, which a layout sends to a *slot*, one of the equal
shares of the banks. The rest of the address, *inner*, stays as it is.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from irlab.banks.cost import Bools, Ints, Warps
from irlab.banks.gf2 import Basis

_ABSENT = 2**62  # stands for no address, and sorts after every real one
_INNER_LIMIT = 4  # a unit has at most 16 bytes, so the `inner` of a real address is below this


def distinct_rows(rows: Ints, weights: Ints) -> tuple[Ints, Ints]:
    """Each different row once, and for each the sum of its weights."""
    # Rows are compared as bytes, since np.unique along an axis is slow.
    row_bytes = rows.shape[1] * rows.itemsize
    keys = np.ascontiguousarray(rows).view(f"V{row_bytes}").ravel()
    _, first, inverse = np.unique(keys, return_index=True, return_inverse=True)
    return rows[first], np.bincount(inverse, weights, len(first)).astype(np.int64)


def longest_runs(keys: Ints) -> Ints:
    """How often the commonest key occurs, along the last axis."""
    keys = np.sort(keys)
    place = np.arange(1, keys.shape[-1])
    starts_run = keys[..., 1:] != keys[..., :-1]
    # The product is the place where a run starts, and 0 elsewhere. np.where would do too, but
    # this is the search's inner loop, and that makes the search a tenth slower.
    run_start = np.maximum.accumulate(starts_run * place, axis=-1)
    longest: Ints = (place - run_start).max(axis=-1, initial=0) + 1
    return longest


def _distinct_groups(warps: Warps, counts: Ints) -> tuple[Ints, Ints]:
    """A sorted row of addresses for each different lane group, and how often that group occurs."""
    lanes = warps.units.shape[1]
    units = warps.units[:, None]  # [warp, group, lane], as are the next two
    in_group = warps.groups[:, None] == np.arange(warps.group_count)[:, None]
    rows = np.where(in_group & (units >= 0), units, _ABSENT).reshape(-1, lanes)

    # XOR with one constant changes no conflict, and makes most groups of a regular access equal.
    lowest = rows.min(axis=1, keepdims=True)
    rows = np.sort(np.where(rows == _ABSENT, _ABSENT, rows ^ lowest))

    # Lanes that share an address are served together, so one of them stands for all.
    repeats = rows[:, 1:] == rows[:, :-1]
    rows[:, 1:][repeats] = _ABSENT

    rows, weights = distinct_rows(np.sort(rows), np.repeat(counts, warps.group_count))
    has_addresses = rows[:, 0] != _ABSENT
    return rows[has_addresses], weights[has_addresses]


@dataclass(frozen=True)
class LaneGroups:
    """Lane groups, one to a row and the most frequent first.

    A place in a row that holds no address has an `inner` of its own, so that it meets no other.
    """

    outer: Ints
    inner: Ints
    slots: Ints  # a column: how many slots the group's instruction has
    weights: Ints  # how often the group occurs
    access: Ints  # which access the group belongs to

    @classmethod
    def of(cls, accesses: Sequence[tuple[Warps, Ints]], unit_bytes: int) -> "LaneGroups":
        """The groups of all the accesses. Each access comes with how often each warp occurs."""
        parts = []
        for number, (warps, counts) in enumerate(accesses):
            rows, weights = _distinct_groups(warps, counts)
            per_unit = unit_bytes // warps.unit_bytes
            is_absent = rows == _ABSENT
            own_inner = _INNER_LIMIT + np.arange(rows.shape[1])
            outer = np.where(is_absent, 0, rows // per_unit)
            inner = np.where(is_absent, own_inner, rows % per_unit)
            slots = np.full((len(rows), 1), warps.slots // per_unit)
            parts.append((outer, inner, slots, weights, np.full(len(rows), number)))
        outer, inner, slots, weights, access = map(np.concatenate, zip(*parts, strict=True))
        widest = int((inner < _INNER_LIMIT).sum(axis=1).max(initial=1))
        groups = cls(outer[:, :widest], inner[:, :widest], slots, weights, access)
        return groups[np.argsort(-weights, kind="stable")]

    def __getitem__(self, rows: slice | Ints | Bools) -> "LaneGroups":
        arrays = (self.outer, self.inner, self.slots, self.weights, self.access)
        return LaneGroups(*(array[rows] for array in arrays))

    def __len__(self) -> int:
        return len(self.weights)

    @cached_property
    def slot_bits(self) -> int:
        return int(self.slots.max(initial=1)).bit_length() - 1

    @cached_property
    def floors(self) -> Ints:
        """What each group costs at least, in any layout.

        Addresses with the same `inner` have only the slots to spread over.
        """
        slots = self.slots[:, 0]
        return (longest_runs(self.inner) + slots - 1) // slots  # rounded up

    @cached_property
    def floor(self) -> int:
        """What all the groups together cost at least."""
        return int(self.floors @ self.weights)

    @cached_property
    def spans(self) -> list[Basis]:
        """For each group, the differences between addresses that could meet in a bank."""
        spans = []
        for outer, inner in zip(self.outer.tolist(), self.inner.tolist(), strict=True):
            origin = dict(zip(inner, outer, strict=True))  # one unit for each place within a unit
            differences = [unit ^ origin[place] for unit, place in zip(outer, inner, strict=True)]
            spans.append(Basis(sorted(differences)))
        return spans

    def cost(self, slots: Ints, apart: Ints | int = 0) -> Ints:
        """The wavefronts if the addresses go to these slots, which are [..., group, lane].

        Addresses whose `apart` differs are taken never to meet.
        """
        # Two addresses collide if they agree in `apart`, `inner` and slot: pack those in one key.
        slot = slots & (self.slots - 1)
        keys = (apart << 16) | (self.inner << 8) | slot
        costs: Ints = np.maximum(longest_runs(keys), self.floors) @ self.weights
        return costs
