"""One access, worked out for drawing: where each lane reads, when it is served, and the cost in words."""

from collections import Counter
from typing import Any

from irlab.banks import TileAccess
from irlab.banks.architectures import WORD_BYTES, architecture
from irlab.banks.cost import Warps

Panel = dict[str, Any]


def panel(access: TileAccess, swizzle_name: str) -> Panel:
    layout, addresses, schedule = access.layout, access.addresses, access.schedule
    warp = Warps.of(addresses, access.bytes_per_lane, access.op, access.arch)
    groups, bank_count = (
        warp.groups[0].tolist(),
        architecture(access.arch).service(access.op, access.bytes_per_lane).banks,
    )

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
        "wavefronts": len(schedule),
        "ideal": access.ideal,
        "words": _in_words(access, len(schedule), longest_queue, busiest_bank, groups.count(0)),
    }


def _in_words(access: TileAccess, cost: int, longest_queue: int, busiest_bank: int, lanes_per_group: int) -> str:
    words = f"{cost} wavefront{'s' * (cost > 1)}"
    if longest_queue > 1:
        words += (
            f", where {access.ideal} would do. The conflict is {longest_queue}-way: "
            f"bank {busiest_bank} is asked for {longest_queue} different words."
        )
    else:
        words += ", the fewest possible. No conflict."
    if access.ideal > 1:
        words += f" Lanes this wide are served {lanes_per_group} at a time."
    if (idle := access.cells.count(None)) and not access.op.endswith("matrix"):
        words += f" {idle} lane{'s are' if idle > 1 else ' is'} idle."
    if access.layout.padding:
        words += f" The padding costs {access.layout.size_bytes - access.layout.rows * access.layout.row_bytes} bytes."
    return words
