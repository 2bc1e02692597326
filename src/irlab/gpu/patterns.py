"""The access patterns that `irlab gpu-check` measures.

Each is chosen to tell the model from a rival rule.
"""

from collections.abc import Callable, Iterator

import numpy as np

from irlab.banks import published_measurements
from irlab.banks.architectures import WORD_BYTES
from irlab.banks.cost import LANES, WAVEFRONT_BYTES
from irlab.banks.fragments import MATRIX_ROWS
from irlab.banks.published import PublishedMeasurement
from irlab.gpu.probes import Instruction

FLOOR = "floor"  # starts the name of an instruction's cheapest patterns
RANDOM_PATTERNS = 8
SEED = 0

LINE = WAVEFRONT_BYTES  # addresses this far apart collide

Pattern = tuple[str, list[int | None]]  # a name, and each lane's address
AddressOfLane = Callable[[int], int | None]


def patterns_for(instruction: Instruction) -> list[Pattern]:
    """The patterns on which an instruction is measured, its cheapest first."""
    if instruction.matrices:
        lanes = MATRIX_ROWS * instruction.matrices
        designed = _matrix_patterns()
    else:
        lanes = LANES
        designed = _plain_patterns(instruction.bytes_per_lane)
    patterns = [(name, _first_lanes(address_of, lanes)) for name, address_of in designed]
    patterns += _random_patterns(instruction, lanes)
    for published in published_measurements():
        is_new = all(published.lane_byte_addresses != addresses for _, addresses in patterns)
        if is_new and _is_of(published, instruction):
            patterns.append((published.id, published.lane_byte_addresses))
    return patterns


def _first_lanes(address_of: AddressOfLane, lanes: int) -> list[int | None]:
    """A warp's addresses, where only the first `lanes` lanes take part."""
    return [address_of(lane) if lane < lanes else None for lane in range(LANES)]


def _is_of(published: PublishedMeasurement, instruction: Instruction) -> bool:
    if published.op != instruction.op or published.bytes_per_lane != instruction.bytes_per_lane:
        return False
    if not instruction.matrices:
        return True
    active_lanes = LANES - published.lane_byte_addresses.count(None)
    return active_lanes == MATRIX_ROWS * instruction.matrices


def _strided(step: int) -> AddressOfLane:
    return lambda lane: lane * step


def _plain_patterns(width: int) -> Iterator[tuple[str, AddressOfLane]]:
    yield FLOOR, lambda lane: None if lane else 0
    if width > WORD_BYTES:
        yield f"{FLOOR}, unpaired", lambda lane: lane * width if lane < 3 else None
    yield "broadcast", _strided(0)
    step = width
    while step <= LINE:
        yield f"stride {step} B", _strided(step)
        step *= 2
    yield f"stride {LINE + width} B", _strided(LINE + width)
    if width < WORD_BYTES:

        def part_of_a_word(lane: int) -> int:
            return (lane // 4) * LINE + (lane * width) % WORD_BYTES

        yield "parts of 8 words, one bank", part_of_a_word

    # The rest are about lanes that share an address. With conflicts added, the costs of merged and
    # unmerged groups differ well above the floor.
    def collides(lane: int, twin: int = 0) -> int:
        """Each quarter of the warp collides in banks of its own, and lane ^ twin shares a line."""
        quarter = lane // 8
        line = (lane & ~twin) % 8
        return line * LINE + quarter * max(width, WORD_BYTES)

    def paired(twin: int) -> AddressOfLane:
        return lambda lane: collides(min(lane, lane ^ twin))

    yield "pairs i^1", lambda lane: lane // 2 * width
    yield "pairs i^2", lambda lane: (lane // 4 * 2 + lane % 2) * width
    yield "no pairs, conflicts", collides
    for twin in 1, 2, 3, 4:
        yield f"pairs i^{twin}, conflicts", paired(twin)
    yield "mixed pairs, conflicts", lambda lane: collides(lane, 1 if lane < 16 else 2)
    yield "one broken pair, conflicts", lambda lane: collides(lane, 1 if lane < 30 else 0)
    yield "odd lanes idle, conflicts", lambda lane: None if lane % 2 else collides(lane)
    yield "lanes 0-7 only, one bank", lambda lane: lane * LINE if lane < 8 else None
    yield "lanes 4-19 only, conflicts", lambda lane: collides(lane) if 4 <= lane < 20 else None
    yield "groups repeat each other, one bank", lambda lane: (lane % 8) * LINE


def _matrix_patterns() -> Iterator[tuple[str, AddressOfLane]]:
    def pairs_within_matrices(lane: int) -> int:
        matrix, row = divmod(lane, MATRIX_ROWS)
        return (row // 2) * LINE + matrix * 16

    yield FLOOR, _strided(16)
    for step in 32, 48, 64, 128, 144:
        yield f"pitch {step} B", _strided(step)
    yield "pitch 128 B, swizzled", lambda lane: lane * LINE + (lane % 8) * 16
    yield "one row repeated", _strided(0)
    yield "rows in pairs, one bank", lambda lane: (lane // 2) * LINE
    yield "rows in pairs, conflicts per matrix", pairs_within_matrices
    yield "matrices repeat each other, one bank", lambda lane: (lane % 8) * LINE


def _random_patterns(instruction: Instruction, lanes: int) -> Iterator[Pattern]:
    """Irregular patterns that nobody designed, in few banks so that they collide.

    In some the lanes are paired, and in some a few are idle.
    """
    width = instruction.bytes_per_lane
    random = np.random.default_rng([SEED, width])
    lane = np.arange(LANES)
    for number in range(RANDOM_PATTERNS):
        lines = random.integers(12, size=LANES)
        places = random.integers(max(3, 8 // width), size=LANES)
        twin = number % 3  # a lane shares its address with lane ^ twin
        addresses = (lines * LINE + places * width)[lane & ~twin].tolist()
        has_idle_lanes = number % 2 == 0 and not instruction.matrices
        active = random.random(LANES) < 0.7 if has_idle_lanes else lane < lanes
        yield f"random {number}", [addresses[i] if active[i] else None for i in range(LANES)]
