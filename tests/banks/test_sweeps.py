"""Which steps and lanes of an access are counted, and tiles whose rows misalign it."""

import random

import pytest

from irlab.banks import (
    AccessError,
    Layout,
    Swizzle,
    from_cute,
    solve,
    spellings,
    sweep,
    tile_access,
    wavefronts,
)


def test_every_step_is_counted():
    tile = Layout(32, 32)
    # Each different row is one more word in bank 0.
    by_hand = sum(len({lane * step % 32 for lane in range(32)}) for step in range(32))
    assert sweep(tile, "[lane * step % 32][0]").wavefronts_in(tile) == by_hand
    assert sweep(tile, lambda lane, step: (lane * step % 32, 0)).wavefronts_in(tile) == by_hand


@pytest.mark.parametrize(
    ("tile", "index", "steps"),
    [
        (Layout(64, 32), "[step][lane]", 64),
        (Layout(32, 48), "[lane][step]", 48),
        (Layout(8, 32), "[step][lane]", 8),
        (Layout(64, 64), "[step / 2][step % 2 * 32 + lane]", 128),
        (Layout(1, 1024), "step * 32 + lane", 32),
        (Layout(32, 32), "[lane + step][0]", 1),
        (Layout(32, 32), "[0][lane] if lane <= step", 32),
    ],
)
def test_steps_go_on_until_the_tile_is_crossed_or_left_and_the_solver_says_how_far(
    tile, index, steps
):
    made = sweep(tile, index)
    assert made.elements.tolist() == sweep(tile, index, steps=steps).elements.tolist()
    assert f"counted for {steps} step" in solve(tile, [made]).reason


def test_what_needs_no_step_or_is_given_its_steps_is_taken_as_it_is():
    tile = Layout(32, 32)
    for made in (
        sweep(tile, "[lane][0]"),
        sweep(tile, "[step][lane]", steps=1),
        sweep(tile, lambda lane, k=3: (lane, k)),
    ):
        assert len(made.elements) == 1 and not made.note
    assert tile_access(tile, "[step][lane]").note == "This is step 0 only."


def test_a_first_or_requested_step_outside_the_tile_is_an_error():
    with pytest.raises(AccessError, match=r"lane 8: \(8, 0\) is outside"):
        sweep(Layout(8, 32), "[lane][step]")
    with pytest.raises(AccessError, match=r"lane 0: \(8, 0\) is outside"):
        sweep(Layout(8, 32), "[step][lane]", steps=9)
    with pytest.raises(AccessError, match="lane 0 at step 3 this divides by zero"):
        sweep(Layout(8, 32), "[0][lane / (3 - step)]")


@pytest.mark.parametrize(
    "pattern", ["[lane][0]", lambda lane: (lane, 0), [(row, 0) for row in range(32)].__getitem__]
)
def test_a_pattern_for_32_lanes_leaves_the_rest_of_64_idle(pattern):
    tile = Layout(32, 32)
    access = tile_access(tile, pattern, arch="cdna3")
    assert access.cells == (*((row, 0) for row in range(32)), *[None] * 32)
    assert (
        "idle" in access.note and "idle" in solve(tile, [sweep(tile, pattern, arch="cdna3")]).reason
    )


def test_all_64_lanes_work_where_they_fit_and_the_first_32_must_fit():
    access = tile_access(Layout(64, 32), "[lane][0]", arch="cdna3")
    assert None not in access.cells and not access.note
    with pytest.raises(AccessError, match=r"lane 31: \(31, 0\) is outside"):
        tile_access(Layout(31, 32), "[lane][0]", arch="cdna3")


def test_rows_that_misalign_a_wide_access_are_padded():
    tile = Layout(32, 33)
    accesses = [sweep(tile, "row", 16, op="store"), sweep(tile, "column")]
    solution = solve(tile, accesses)
    assert solution.layout == tile.padded(3) and solution.wavefronts == 32 + 33 * 4
    impossible = {each.name: each.note for each in solution.ranking if not each.layout}
    assert set(impossible) == {"row-major", "best XOR", "MLIR's swizzle"}
    assert "rows of 132 bytes misalign the row store" in impossible["row-major"]
    with pytest.raises(
        AccessError, match="padded to 36 elements would do, but padding is ruled out"
    ):
        solve(tile, accesses, padding=False)
    with pytest.raises(AccessError, match="need more than 4300 bytes"):
        solve(tile, accesses, most_bytes=4300)


def test_an_access_that_no_padding_aligns_is_refused():
    with pytest.raises(AccessError, match="lane 0: address 4 is misaligned"):
        sweep(Layout(32, 33), "[lane][1]", 16)


@pytest.mark.parametrize("seed", range(25))
def test_every_layout_offered_for_odd_rows_is_aligned_and_costs_what_it_says(seed):
    draw = random.Random(seed)
    element, width = draw.choice([(1, 4), (2, 4), (2, 16), (4, 8), (4, 16), (8, 16)])
    tile = Layout(draw.choice([2, 7, 16, 32]), draw.randrange(9, 70, 2), element)
    accesses = [
        sweep(tile, draw.choice(["row", "column"]), width, op="store"),
        sweep(tile, "column"),
    ]
    for candidate in solve(tile, accesses).ranking:
        if layout := candidate.layout:
            assert len(set(layout.offsets().ravel())) == tile.rows * tile.columns
            assert candidate.wavefronts == sum(
                wavefronts(
                    [None if at < 0 else layout.address(*divmod(at, tile.columns)) for at in warp],
                    each.bytes_per_lane,
                    each.op,
                )
                for each in accesses
                for warp in each.elements.tolist()
            )


@pytest.mark.parametrize("rows", [1, 3, 8, 32])
def test_a_swizzles_names_do_not_depend_on_the_rows(rows):
    spelled = spellings(Layout(rows, 32, swizzle=Swizzle(1, 1, 32)))
    assert (spelled["CuTe"], spelled["Triton"]) == (
        "Swizzle<5,0,5>",
        "vec = 1, perPhase = 1, maxPhase = 32",
    )
    assert spellings(Layout(rows, 32).swizzled_like_mlir())["TMA"] == "128-byte swizzle"
    assert spellings(from_cute(Layout(rows, 32), 3, 0, 4))["CuTe"] == "Swizzle<3,0,4>"


def test_a_swizzle_that_moves_nothing_is_called_so_and_has_no_formula():
    layout = Layout(32, 33).swizzled()
    assert layout.name == "swizzled, which moves nothing here" == Layout(1, 32).swizzled().name
    assert spellings(layout) == spellings(Layout(32, 33))
    assert Layout(2, 32).swizzled().name == "swizzled"
