"""The listener that counts how often each branch splits a warp."""

from collections import Counter

import numpy as np

from irlab.simulator import Branch, Listener, Site


class Divergence(Listener):
    def __init__(self) -> None:
        self.executions: Counter[Site] = Counter()  # by a warp with at least one active lane
        self.divergent: Counter[Site] = Counter()  # those in which its lanes went different ways

    def on_branch(self, branch: Branch) -> None:
        running_warps = int(np.count_nonzero(branch.active.any(axis=1)))
        self.executions[branch.site] += running_warps * branch.repeats
        if branch.ways is None:
            return
        first_lane = branch.active.argmax(axis=1, keepdims=True)
        its_way = np.take_along_axis(branch.ways, first_lane, axis=1)
        goes_elsewhere = branch.active & (branch.ways != its_way)
        split_warps = int(np.count_nonzero(goes_elsewhere.any(axis=1)))
        self.divergent[branch.site] += split_warps * branch.repeats
