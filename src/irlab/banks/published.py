"""Wavefront counts that other people published, each with its source."""

import json
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class PublishedMeasurement:
    id: str
    source: str
    gpu: str
    op: str
    bytes_per_lane: int
    lane_byte_addresses: list[int | None]
    wavefronts: int
    evidence: str  # "counter", "timing" or "stated rule", which is no measurement
    note: str


def published_measurements() -> list[PublishedMeasurement]:
    rows = json.loads(Path(__file__).with_suffix(".json").read_bytes())
    return [PublishedMeasurement(**row) for row in rows]
