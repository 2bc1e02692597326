"""Accesses as the solver sees them: the distinct sets of addresses that are served together, and how often each is.

An address is split at the *unit*, the widest access, which every layout must keep whole. A layout sends the unit's
number to a *slot*, one of the equal shares of the banks. The rest of the address, *inner*, stays as it is.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from irlab.banks.cost import Ints, Warps
from irlab.banks.gf2 import Basis

_ABSENT = 2**62


def distinct_rows(rows: Ints, weights: Ints) -> tuple[Ints, Ints]:
    """Each different row once, with the sum of its weights. As bytes, since np.unique along an axis is slow."""
    keys = np.ascontiguousarray(rows).view(f"V{rows.shape[1] * rows.itemsize}").ravel()
    _, first, inverse = np.unique(keys, return_index=True, return_inverse=True)
    return rows[first], np.bincount(inverse, weights, len(first)).astype(np.int64)


def longest_runs(keys: Ints) -> Ints:
    """Along the last axis: how often the commonest key occurs."""
    keys, place = np.sort(keys), np.arange(1, keys.shape[-1])
    run_start = np.maximum.accumulate((keys[..., 1:] != keys[..., :-1]) * place, axis=-1)
    longest: Ints = (place - run_start).max(axis=-1, initial=0) + 1
    return longest


@dataclass(frozen=True)
class LaneGroups:
    """One row for each group, the most frequent first. A place with no address has an `inner` of its own."""

    outer: Ints
    inner: Ints
    slots: Ints  # a column: how many slots the group's instruction has
    weights: Ints
    access: Ints  # which access the group belongs to

    @classmethod
    def of(cls, accesses: Sequence[tuple[Warps, Ints]], unit_bytes: int) -> "LaneGroups":
        """Each access comes with how often each of its warps occurs."""
        parts = []
        for number, (warps, counts) in enumerate(accesses):
            lanes, per_unit = warps.units.shape[1], unit_bytes // warps.unit_bytes
            mine = (warps.groups[:, None] == np.arange(warps.group_count)[:, None]) & (warps.units[:, None] >= 0)
            rows = np.where(mine, warps.units[:, None], _ABSENT).reshape(-1, lanes)
            # XOR with one constant changes no conflict, so most groups of a regular access become equal.
            rows = np.sort(np.where(rows == _ABSENT, _ABSENT, rows ^ rows.min(axis=1, keepdims=True)))
            rows[:, 1:][rows[:, 1:] == rows[:, :-1]] = _ABSENT
            rows, weights = distinct_rows(np.sort(rows), np.repeat(counts, warps.group_count))
            rows, weights = rows[rows[:, 0] != _ABSENT], weights[rows[:, 0] != _ABSENT]
            absent = rows == _ABSENT
            outer, inner = (
                np.where(absent, 0, rows // per_unit),
                np.where(absent, 4 + np.arange(lanes), rows % per_unit),
            )
            slots = np.full((len(rows), 1), warps.slots // per_unit)
            parts.append((outer, inner, slots, weights, np.full(len(rows), number)))
        outer, inner, slots, weights, access = map(np.concatenate, zip(*parts, strict=True))
        widest = int((inner < 4).sum(axis=1).max(initial=1))
        return cls(outer[:, :widest], inner[:, :widest], slots, weights, access)[np.argsort(-weights, kind="stable")]

    def __getitem__(self, rows: object) -> "LaneGroups":
        return LaneGroups(*(array[rows] for array in (self.outer, self.inner, self.slots, self.weights, self.access)))  # type: ignore[call-overload]

    def __len__(self) -> int:
        return len(self.weights)

    @cached_property
    def slot_bits(self) -> int:
        return int(self.slots.max(initial=1)).bit_length() - 1

    @cached_property
    def floors(self) -> Ints:
        """What each group costs at least: addresses at one place in their units have only the slots to spread over."""
        return -(-longest_runs(self.inner) // self.slots[:, 0])

    @cached_property
    def floor(self) -> int:
        return int(self.floors @ self.weights)

    @cached_property
    def spans(self) -> list[Basis]:
        """For each group, the differences between addresses that could meet in a bank."""
        spans = []
        for outer, inner in zip(self.outer.tolist(), self.inner.tolist(), strict=True):
            first = dict(zip(inner, outer, strict=True))
            spans.append(Basis(sorted(unit ^ first[place] for unit, place in zip(outer, inner, strict=True))))
        return spans

    def cost(self, slots: Ints, apart: Ints | int = 0) -> Ints:
        """Wavefronts if the addresses go to these slots, [..., group, lane]. Those whose `apart` differs never meet."""
        keys = (apart << 8 | self.inner) << 8 | slots & self.slots - 1
        costs: Ints = np.maximum(longest_runs(keys), self.floors) @ self.weights
        return costs
