"""The listener that counts the wavefronts of each shared access."""

from collections import Counter

import numpy as np

from irlab.banks import NoFigures
from irlab.banks.architectures import Arch
from irlab.banks.cost import INACTIVE, Warps
from irlab.ir.arrays import Array
from irlab.profiler.bulk import BulkListener
from irlab.simulator import Access, Site


class Wavefronts(BulkListener):
    spaces = ("shared",)

    def __init__(self, arch: Arch) -> None:
        super().__init__()
        self.arch = arch
        self.wavefronts: Counter[Site] = Counter()
        self.ideal: Counter[Site] = Counter()
        self.unknown: dict[Site, str] = {}  # why the bank model has no answer

    def count(self, access: Access, addresses: Array, repeats: Array) -> None:
        is_active = addresses != INACTIVE
        if np.any(addresses & (access.width - 1), where=is_active):
            self.unknown[access.site] = "it is misaligned"
            return
        try:
            masked = np.ma.masked_array(addresses, ~is_active)
            warps = Warps.of(masked, access.width, access.kind, self.arch)
        except NoFigures as reason:
            self.unknown[access.site] = str(reason)
            return
        self.wavefronts[access.site] += int(np.dot(warps.wavefronts(), repeats))
        self.ideal[access.site] += int(np.dot(warps.ideal(), repeats))
