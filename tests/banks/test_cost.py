import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from irlab import wavefronts
from irlab.banks import AccessError, ideal_wavefronts, published_measurements, schedule
from irlab.banks.cost import WIDTHS


@pytest.mark.parametrize("row", published_measurements(), ids=lambda row: row.id)
def test_gives_every_published_measurement(row):
    assert wavefronts(row.lane_byte_addresses, row.bytes_per_lane, row.op) == row.wavefronts


def word_by_word(addresses, width, op):
    """The rule as docs/hardware.md words it, with none of the product's shortcuts."""
    size = min(32, 128 // width)
    if op == "load" and width > 4:
        pairs = [
            [(addresses[lane], addresses[lane ^ distance]) for lane in range(32)]
            for distance in (1, 2)
        ]
        size *= 1 + any(all(a == b or None in (a, b) for a, b in test) for test in pairs)
    total = 0
    for first in range(0, 32, size):
        words = {
            (a + byte) // 4
            for a in addresses[first : first + size]
            if a is not None
            for byte in range(width)
        }
        total += max(sum(word % 32 == bank for word in words) for bank in range(32))
    return total


@st.composite
def accesses(draw):
    op = draw(st.sampled_from(list(WIDTHS)))
    width = draw(st.sampled_from(WIDTHS[op]))
    address = st.builds(
        lambda line, unit: 128 * line + width * unit, st.integers(0, 5), st.integers(0, 7)
    )
    lanes = draw(st.lists(st.none() | address, min_size=32, max_size=32))
    twin = draw(st.integers(0, 3))
    return [lanes[lane & ~twin] for lane in range(32)], width, op


@given(accesses())
def test_equals_the_rule_word_by_word(access):
    assert wavefronts(*access) == word_by_word(*access) >= ideal_wavefronts(*access)


@given(accesses())
def test_a_schedule_serves_each_lane_once_and_each_bank_one_word_at_a_time(access):
    addresses, width, _ = access
    turns = schedule(*access)
    assert len(turns) == wavefronts(*access)
    assert sorted(lane for turn in turns for lane in turn) == [
        i for i, a in enumerate(addresses) if a is not None
    ]
    for turn in turns:
        words = {(addresses[lane] + byte) // 4 for lane in turn for byte in range(width)}
        assert len({word % 32 for word in words}) == len(words)


def test_a_batch_keeps_its_shape_and_masked_lanes_are_inactive():
    batch = np.random.default_rng(0).integers(64, size=(3, 5, 32)) * 16
    masked = np.ma.masked_greater(batch, 700)
    expected = [[word_by_word(warp, 16, "load") for warp in row] for row in masked.tolist()]
    assert wavefronts(masked, 16).tolist() == wavefronts(masked.tolist(), 16).tolist() == expected
    assert wavefronts(batch.astype(np.uint16), 16).shape == (3, 5)
    assert wavefronts(batch[:0], 16).shape == (0, 5)
    assert type(wavefronts(batch[0, 0], 16)) is type(wavefronts(range(0, 128, 4), 4)) is int


@pytest.mark.parametrize(
    ("addresses", "width", "op", "message"),
    [
        ([0] * 7 + [6] + [0] * 24, 4, "load", "lane 7: address 6 is misaligned"),
        (np.array([[0] * 32, [0] * 31 + [8]]), 16, "store", "lane 31 of warp 1"),
        ([None, -4] + [0] * 30, 4, "load", "lane 1: address -4 is negative"),
        ([0.5] * 32, 4, "load", "not an integer"),
        ([2**70] * 32, 4, "load", "too large"),
        ([0] * 31, 4, "load", "32 lanes"),
        ([0] * 32, 3, "load", "not 3"),
        ([0] * 32, 4, "ldmatrix", "16 bytes per lane"),
        ([0] * 32, 4, "read", "unknown op"),
    ],
)
def test_an_impossible_access_is_named(addresses, width, op, message):
    with pytest.raises(AccessError, match=message):
        wavefronts(addresses, width, op)
