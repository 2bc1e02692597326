"""The listener that counts the sectors of each global access.

A warp's instruction is one request. It costs each aligned 32-byte sector that a lane touches. The
fewest possible is the number of different bytes that it asks for, in whole sectors.
"""

from collections import Counter

import numpy as np

from irlab.banks.cost import INACTIVE
from irlab.ir.arrays import Array
from irlab.profiler.bulk import BulkListener
from irlab.simulator import Access, Site

SECTOR_BYTES = 32


def sectors_touched(addresses: Array, width: int) -> tuple[Array, Array]:
    """For each warp of [warp, lane], the sectors that it touches and the fewest that would do."""
    # Once sorted, a lane adds only what lies past the end of the lane before it.
    starts = np.sort(addresses, axis=1)
    ends = np.where(starts == INACTIVE, 0, starts + width)  # idle lanes come first, and add nothing
    previous_ends = np.zeros_like(ends)
    previous_ends[:, 1:] = ends[:, :-1]

    new_bytes = ends - np.maximum(starts, previous_ends)
    first_new_sector = np.maximum(starts // SECTOR_BYTES, _whole_sectors(previous_ends))
    new_sectors = _whole_sectors(ends) - first_new_sector
    return new_sectors.sum(axis=1), _whole_sectors(new_bytes.sum(axis=1))


def _whole_sectors(byte_counts: Array) -> Array:
    sectors: Array = (byte_counts + (SECTOR_BYTES - 1)) // SECTOR_BYTES
    return sectors


class Sectors(BulkListener):
    spaces = ("global",)

    def __init__(self) -> None:
        super().__init__()
        self.requests: Counter[Site] = Counter()
        self.sectors: Counter[Site] = Counter()
        self.ideal: Counter[Site] = Counter()

    def count(self, access: Access, addresses: Array, repeats: Array) -> None:
        sectors, ideal = sectors_touched(addresses, access.width)
        self.requests[access.site] += int(repeats[sectors > 0].sum())
        self.sectors[access.site] += int(np.dot(sectors, repeats))
        self.ideal[access.site] += int(np.dot(ideal, repeats))
