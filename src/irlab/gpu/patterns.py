"""The access patterns that `irlab gpu-check` measures, each chosen to tell the model from a rival rule."""

from collections.abc import Callable, Iterator

import numpy as np

from irlab.banks import published_measurements
from irlab.banks.architectures import WORD_BYTES
from irlab.banks.cost import LANES, WAVEFRONT_BYTES
from irlab.banks.fragments import MATRIX_ROWS
from irlab.gpu.probes import Instruction

FLOOR = "floor"  # starts the name of an instruction's cheapest patterns
RANDOM_PATTERNS = 8
SEED = 0

Pattern = tuple[str, list[int | None]]


def patterns_for(instruction: Instruction) -> list[Pattern]:
    """Named lane addresses, the floor first."""
    lanes = MATRIX_ROWS * instruction.matrices or LANES
    designed = _matrix_patterns() if instruction.matrices else _plain_patterns(instruction.bytes_per_lane)
    patterns = [
        (name, [address(lane) if lane < lanes else None for lane in range(LANES)]) for name, address in designed
    ]
    patterns += _random_patterns(instruction, lanes)
    for row in published_measurements():
        same_instruction = (row.op, row.bytes_per_lane) == (instruction.op, instruction.bytes_per_lane)
        same_count = not instruction.matrices or row.lane_byte_addresses.count(None) == LANES - lanes
        if same_instruction and same_count and all(row.lane_byte_addresses != known for _, known in patterns):
            patterns.append((row.id, row.lane_byte_addresses))
    return patterns


def _plain_patterns(width: int) -> Iterator[tuple[str, Callable[[int], int | None]]]:
    row = WAVEFRONT_BYTES  # addresses this far apart collide

    def stride(step: int) -> Callable[[int], int]:
        return lambda lane: lane * step

    yield FLOOR, lambda lane: None if lane else 0
    if width > WORD_BYTES:
        yield f"{FLOOR}, unpaired", lambda lane: lane * width if lane < 3 else None
    yield "broadcast", stride(0)
    for step in sorted({width << doubling for doubling in range(8) if width << doubling <= row} | {row + width}):
        yield f"stride {step} B", stride(step)
    if width < WORD_BYTES:
        yield "parts of 8 words, one bank", lambda lane: lane // 4 * row + lane * width % WORD_BYTES

    # Lanes that share an address. With conflicts added, merged and unmerged groups differ well above the floor:
    # each quarter of the warp collides in banks of its own.
    def collides(lane: int, twin: int = 0) -> int:
        return (lane & ~twin) % (LANES // 4) * row + lane // (LANES // 4) * max(width, WORD_BYTES)

    def paired(twin: int) -> Callable[[int], int]:
        return lambda lane: collides(min(lane, lane ^ twin))

    yield "pairs i^1", lambda lane: lane // 2 * width
    yield "pairs i^2", lambda lane: (lane // 4 * 2 + lane % 2) * width
    yield "no pairs, conflicts", collides
    for twin in 1, 2, 3, 4:
        yield f"pairs i^{twin}, conflicts", paired(twin)
    yield "mixed pairs, conflicts", lambda lane: collides(lane, 1 if lane < 16 else 2)
    yield "one broken pair, conflicts", lambda lane: collides(lane, 1 if lane < 30 else 0)
    yield "odd lanes idle, conflicts", lambda lane: None if lane % 2 else collides(lane)
    yield "lanes 0-7 only, one bank", lambda lane: lane * row if lane < 8 else None
    yield "lanes 4-19 only, conflicts", lambda lane: collides(lane) if 4 <= lane < 20 else None
    yield "groups repeat each other, one bank", lambda lane: lane % 8 * row


def _matrix_patterns() -> Iterator[tuple[str, Callable[[int], int | None]]]:
    row = WAVEFRONT_BYTES

    def pitch(step: int) -> Callable[[int], int]:
        return lambda lane: lane * step

    yield FLOOR, pitch(16)
    for step in 32, 48, 64, 128, 144:
        yield f"pitch {step} B", pitch(step)
    yield "pitch 128 B, swizzled", lambda lane: lane * row + lane % 8 * 16
    yield "one row repeated", pitch(0)
    yield "rows in pairs, one bank", lambda lane: lane // 2 * row
    yield "rows in pairs, conflicts per matrix", lambda lane: lane % 8 // 2 * row + lane // 8 * 16
    yield "matrices repeat each other, one bank", lambda lane: lane % 8 * row


def _random_patterns(instruction: Instruction, lanes: int) -> Iterator[Pattern]:
    """Irregular patterns that nobody designed: few banks, so that they collide; some paired, some with idle lanes."""
    random = np.random.default_rng([SEED, instruction.bytes_per_lane])
    lane = np.arange(LANES)
    for number in range(RANDOM_PATTERNS):
        addresses = random.integers(12, size=LANES) * WAVEFRONT_BYTES
        addresses += random.integers(max(3, 8 // instruction.bytes_per_lane), size=LANES) * instruction.bytes_per_lane
        addresses = addresses[lane & ~(number % 3)]
        active = lane < lanes if instruction.matrices or number % 2 else random.random(LANES) < 0.7
        yield f"random {number}", [int(a) if on else None for a, on in zip(addresses, active, strict=True)]
