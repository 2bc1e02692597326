import itertools
import random

import numpy as np
import pytest

from irlab import wavefronts
from irlab.banks import (
    AccessError,
    BitSwizzle,
    Layout,
    LayoutError,
    solve,
    sweep,
    tile_access,
    to_cute,
)
from irlab.banks.gf2 import times


def linear(tile, width, vectors, base=0, op="store", arch="nvidia"):
    """Lane bit i moves the access by vectors[i], counted in whole accesses."""
    per_lane = width // tile.element_bytes
    return sweep(
        tile, lambda lane: (base ^ times(vectors, lane)) * per_lane, width, op=op, arch=arch
    )


def measured(layout, accesses):
    """The cost by the public rule, with none of the solver's own arithmetic."""
    total = 0
    for each in accesses:
        for warp in each.elements.tolist():
            addresses = [
                None if e < 0 else layout.address(*divmod(e, layout.columns)) for e in warp
            ]
            total += wavefronts(addresses, each.bytes_per_lane, each.op, each.arch)
    return total


def assert_sound(layout, width):
    offsets = layout.offsets()
    assert len(set(offsets.ravel().tolist())) == offsets.size
    assert offsets.min() >= 0 and offsets.max() * layout.element_bytes < layout.size_bytes
    row, column = layout.position(*np.indices(offsets.shape))
    assert (
        (row * layout.pitch + column == offsets).all()
        and column.max() < layout.pitch
        and row.max() < layout.rows
    )
    length = max(1, width // layout.element_bytes)
    runs = offsets[:, : layout.columns // length * length].reshape(-1, length)
    assert (runs == runs[:, :1] + np.arange(length)).all() and not (runs[:, 0] % length).any()


@pytest.mark.parametrize("arch", ["nvidia", "cdna3", "cdna4", "rdna3"])
@pytest.mark.parametrize("width", [4, 8, 16])
def test_any_two_linear_accesses_of_one_width_come_out_conflict_free(width, arch):
    draw = random.Random(width)
    for _ in range(25 if arch == "nvidia" else 4):
        tile = Layout(2 ** draw.randint(2, 7), 2 ** draw.randint(4, 7), draw.choice([1, 2, 4]))
        units, op = (
            tile.size_bytes // width,
            draw.choice(["load", "store"]) if arch == "nvidia" else "load",
        )
        vector = draw.choice(
            [lambda n: draw.randrange(n), lambda n: 1 << draw.randrange(n.bit_length() - 1)]
        )
        pair = [
            linear(tile, width, [vector(units) for _ in range(6)], draw.randrange(units), op, arch)
            for _ in "ab"
        ]
        solution = solve(tile, pair, padding=False)
        assert solution.proved and solution.wavefronts == solution.ideal == measured(
            solution.layout, pair
        )
        assert_sound(solution.layout, width)


def brute_force(tile, accesses):
    """The least cost of 32 units of 16 bytes under any XOR layout: each 3 x 5 matrix of rank 3."""
    matrices = np.array(list(itertools.product(range(8), repeat=5)))
    slots = np.bitwise_xor.reduce(
        matrices[:, None] * (np.arange(32)[:, None] >> np.arange(5) & 1), axis=2
    )
    slots = slots[(slots == 0).sum(axis=1) == 4]
    kernels = np.unique(slots == 0, axis=0, return_index=True)[1]
    addresses = (
        np.arange(32) * 8 + slots[kernels]
    ) * 16  # each unit in a line of its own, at its slot
    return min(
        sum(
            wavefronts(
                addresses[:, each.elements[0] // 4] + each.elements[0] % 4 * 4,
                each.bytes_per_lane,
                each.op,
            )
            for each in accesses
        )
    )


@pytest.mark.parametrize("seed", range(60))
def test_the_solver_equals_brute_force_on_small_tiles(seed):
    draw, tile = random.Random(seed), Layout(4, 32, 4)
    accesses = [
        linear(tile, 16, [draw.randrange(32) for _ in range(5)]) for _ in range(draw.randint(1, 7))
    ]
    for width in draw.choices([4, 8, 16], k=seed % 3):  # irregular ones, of any width
        starts = [draw.randrange(512 // width) * width // 4 for _ in range(32)]
        accesses.append(sweep(tile, starts.__getitem__, width, op=draw.choice(["load", "store"])))
    solution = solve(tile, accesses, padding=False)
    assert solution.proved and solution.wavefronts == brute_force(tile, accesses) == measured(
        solution.layout, accesses
    )


@pytest.mark.parametrize("seed", range(80))
def test_every_layout_is_one_to_one_in_bounds_and_no_worse_than_its_rivals(seed):
    draw = random.Random(seed)
    element, width = draw.choice([(1, 1), (2, 2), (2, 16), (4, 4), (4, 8), (4, 16), (8, 8), (1, 4)])
    rows = draw.choice([1, 1, 7, 16, 24, 32, 33])
    tile = Layout(
        rows,
        draw.choice([3, 5, 6, 8, 12, 24, 32, 40] if rows > 1 else [96, 250, 1000])
        * width
        // element,
        element,
    )
    patterns = draw.choices(["row", "column", "strided"], k=2)
    accesses = [
        sweep(tile, pattern, draw.choice([element, width]), stride=draw.choice([2, 6, 8, 32]))
        for pattern in patterns
    ]
    solution = solve(tile, accesses)
    for candidate in (each for each in solution.ranking if each.layout):
        assert_sound(candidate.layout, max(each.bytes_per_lane for each in accesses))
        assert candidate.wavefronts >= solution.wavefronts >= solution.ideal
    assert solution.wavefronts == measured(solution.layout, accesses)


def test_the_transpose_beats_mlir_and_costs_no_bytes():
    tile = Layout(32, 32)
    solution = solve(tile, [sweep(tile, "row", op="store"), sweep(tile, "column")])
    ranking = [(each.name, each.wavefronts, each.layout.size_bytes) for each in solution.ranking]
    assert ranking == [
        ("best XOR", 64, 4096),
        ("best padding", 64, 4224),
        ("MLIR's swizzle", 160, 4096),
        ("row-major", 1056, 4096),
    ]


def test_among_equals_the_shortest_expression_wins():
    tile = Layout(128, 64, 2)
    assert solve(tile, [sweep(tile, "row", 16)]).layout == tile
    assert (
        solve(tile, [sweep(tile, "row", 16), sweep(tile, "ldmatrix")]).layout
        == tile.swizzled_like_mlir()
    )
    assert (
        str(to_cute(solve(tile, [tile_access(tile, "[lane * 2][0]", 16)]).layout))
        == "Swizzle<3,3,4>"
    )


def test_three_accesses_can_be_impossible_and_the_reason_names_them():
    tile = Layout(2, 32, 4)
    names = ["lane % 4 * 4 + lane / 4 % 2 * " + str(step * 4) for step in (4, 8, 12)]
    accesses = [sweep(tile, name, 16, op="store") for name in [*names, "0"]]
    solution = solve(tile, accesses, padding=False)
    assert solution.proved and solution.wavefronts == solution.ideal + 4
    assert "No XOR layout" in solution.reason and all(name in solution.reason for name in names)
    assert "the 0 store" not in solution.reason


def test_a_wide_store_keeps_a_narrow_column_from_being_conflict_free():
    tile = Layout(32, 32)
    solution = solve(tile, [sweep(tile, "row", 16, op="store"), sweep(tile, "column")])
    assert (solution.wavefronts, solution.ideal, solution.proved) == (32 + 128, 64, True)
    assert "column load" in solution.reason and "25% of the banks" in solution.reason


def test_a_search_that_gives_up_says_so():
    draw, tile = random.Random(0), Layout(64, 64)
    solution = solve(tile, [sweep(tile, lambda lane, step: draw.randrange(4096), steps=6)])
    assert not solution.proved and "not proved" in solution.reason


@pytest.mark.parametrize(
    ("tile", "pattern", "is_padded"),
    [
        (Layout(32, 24), "column", False),
        (Layout(64, 48, 2), "ldmatrix", False),
        (Layout(1, 1024), "strided", False),
        (Layout(1, 1001), "strided", True),
        (Layout(33, 33), "[lane][31 - lane]", True),
    ],
)
def test_odd_shapes_are_padded_only_where_xor_cannot_serve(tile, pattern, is_padded):
    solution = solve(tile, [sweep(tile, pattern, stride=8)])
    assert solution.wavefronts == solution.ideal and bool(solution.layout.padding) == is_padded


def test_bad_problems_are_refused():
    with pytest.raises(AccessError, match="another tile"):
        solve(Layout(8, 8), [sweep(Layout(8, 16), "row")])
    with pytest.raises(AccessError, match="at least one"):
        solve(Layout(8, 8), [])
    with pytest.raises(LayoutError, match="limit"):
        sweep(Layout(10**6, 10**6), "row")
    with pytest.raises(LayoutError, match="two elements in one place"):
        BitSwizzle(((0, 1),))
    with pytest.raises(LayoutError, match="out of a tile"):
        Layout(3, 8, swizzle=BitSwizzle(((4, 15),)))
