"""One access, worked out for drawing: where each lane reads, when it is served, and the cost in words."""

import itertools
from collections import Counter
from collections.abc import Iterable
from typing import Any

from irlab.banks import TileAccess
from irlab.banks.architectures import WORD_BYTES, architecture
from irlab.banks.cost import Warps
from irlab.words import counted

Panel = dict[str, Any]


def panel(access: TileAccess, swizzle_name: str) -> Panel:
    layout, addresses, schedule = access.layout, access.addresses, access.schedule
    warp = Warps.of(addresses, access.bytes_per_lane, access.op, access.arch)
    groups = warp.groups[0].tolist()
    bank_count = architecture(access.arch).service(access.op, access.bytes_per_lane).banks

    # A request is one place in a bank's queue. Lanes that want the same word make one request together.
    requests: dict[tuple[int, int], dict[str, Any]] = {}
    for number, lanes in enumerate(schedule, 1):
        for lane in lanes:
            address, cell = addresses[lane], access.cells[lane]
            assert address is not None and cell is not None
            bank = address // WORD_BYTES % bank_count
            new = {"wavefront": number, "bank": bank, "group": groups[lane], "lanes": [], "cells": []}
            request = requests.setdefault((number, bank), new)
            request["lanes"].append(lane)
            request["cells"].append(list(cell))
    queue_lengths = Counter((request["group"], request["bank"]) for request in requests.values())
    for request in requests.values():
        request["conflict"] = queue_lengths[request["group"], request["bank"]] > 1

    if not requests:
        raise ValueError("No lane takes part in this access.")
    (_, busiest_bank), longest_queue = queue_lengths.most_common(1)[0]
    return {
        "name": layout.name.replace("swizzled", swizzle_name),
        "formula": layout.c_expression(),
        "elements_per_word": max(1, WORD_BYTES // layout.element_bytes),
        "rows": layout.rows,
        "columns": layout.columns,
        "padding": layout.pitch - layout.columns,
        "banks": (layout.offsets() * layout.element_bytes // WORD_BYTES % bank_count).ravel().tolist(),
        "bank_count": bank_count,
        "elements_per_lane": access.elements_per_lane,
        "banks_per_lane": max(1, access.bytes_per_lane // WORD_BYTES),
        "requests": list(requests.values()),
        "groups": _lane_groups(groups, requests.values()),
        "wavefronts": len(schedule),
        "ideal": access.ideal,
        "words": _in_words(access, len(schedule), longest_queue, busiest_bank, groups.count(0)),
    }


def _lane_groups(group_of_lane: list[int], requests: Iterable[dict[str, Any]]) -> list[dict[str, object]]:
    """Each group that has an active lane: its lanes in words, and its first wavefront."""
    first_wavefront: dict[int, int] = {}
    for request in requests:
        first_wavefront.setdefault(request["group"], request["wavefront"])
    return [
        {"group": group, "lanes": _lanes_of(group, group_of_lane), "first": first}
        for group, first in first_wavefront.items()
    ]


def _lanes_of(group: int, group_of_lane: list[int]) -> str:
    """Such as "lanes 0–3, 20–23", for a group's lanes need not be neighbours."""
    spans = []
    for its_group, neighbours in itertools.groupby(range(len(group_of_lane)), group_of_lane.__getitem__):
        if its_group == group:
            first, *others = neighbours
            spans.append(f"{first}–{others[-1]}" if others else str(first))
    return f"lanes {', '.join(spans)}"


def _in_words(access: TileAccess, cost: int, longest_queue: int, busiest_bank: int, lanes_per_group: int) -> str:
    words = counted(cost, "wavefront")
    if access.op == "cp.async":
        words = f"At least {words}, since for an async copy this is a lower bound"
    if longest_queue > 1:
        words += f", where {access.ideal} would do. The conflict is {longest_queue}-way: "
        asker = " by one group of lanes" if access.ideal > 1 else ""
        words += f"bank {busiest_bank} is asked for {longest_queue} different words{asker}."
    elif access.op == "cp.async":
        words += "."
    else:
        words += ", the fewest possible. No conflict."
    if access.ideal > 1:
        words += f" Lanes this wide are served {lanes_per_group} at a time."
    idle = access.cells.count(None)
    if idle and not access.op.endswith("matrix"):
        words += f" {counted(idle, 'lane is', 'lanes are')} idle."
    if access.layout.padding:
        wasted = access.layout.size_bytes - access.layout.rows * access.layout.row_bytes
        words += f" The padding costs {counted(wasted, 'byte')}."
    return words
