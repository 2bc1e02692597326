"""Pictures of a learner's own answer. The views are imported only once one is wanted, since a grader needs none."""

from collections.abc import Callable, Sequence
from typing import Any

from irlab.banks import Layout, TileAccess
from irlab.banks.architectures import WORD_BYTES
from irlab.banks.cost import BANKS, WAVEFRONT_BYTES
from irlab.course.exercise import Drawer, Mistake
from irlab.course.judges import Crashed, are_equal, call
from irlab.dialects.tosa.arrays import Array

MOST_ROWS = 64


def access_picture(addresses: Sequence[int | None], width: int, op: str = "load", name: str = "Your access") -> Any:
    """Memory is drawn in rows of 128 bytes."""
    from irlab.views.bank_picture import bank_figure
    from irlab.views.bank_scene import panel
    from irlab.views.picture import Picture

    cells = [None if address is None else divmod(address // WORD_BYTES, BANKS) for address in addresses]
    rows = max(address or 0 for address in addresses) // WAVEFRONT_BYTES + 1
    if rows > MOST_ROWS:
        return None
    drawn = panel(TileAccess(Layout(rows, BANKS), (*cells, *[None] * (32 - len(cells))), width, op), "") | {
        "name": name
    }
    return Picture(bank_figure([drawn]), f"{name}: {drawn['words']}")


def failing_access(width: int | None = None, op: str = "load") -> Drawer:
    """For a function of (addresses) or (addresses, width): the case on which it went wrong."""
    return lambda _, mistake: mistake and access_picture(mistake.case[0], width or mistake.case[1], op, "That case")


def answers_on_a_grid(
    title: str,
    rows: range,
    columns: range,
    arguments: Callable[[int, int], tuple[Any, ...]],
    reference: Callable[..., Any],
    axes: str,
) -> Drawer:
    """What the learner's function gives in each cell. A wrong cell is marked."""

    def draw(answer: Any, _: Mistake | None) -> Any:
        from irlab.views.sheets import cell, grid, sheet_picture

        def own(row: int, column: int) -> dict[str, Any]:
            given = arguments(rows[row], columns[column])
            try:
                value = call(answer, *given)[0]
            except Crashed:
                return cell("!", "orange")
            return cell(f"{value!s:.5}") if are_equal(reference(*given), value) else cell(f"{value!s:.4}!", "orange")

        return sheet_picture([grid(f"{title} (a wrong one is marked !)", rows, columns, own, axes)])

    return draw


def fragments_picture(answer: Any, reference: Callable[[int], Any]) -> Any:
    from irlab.views.sheets import cell, grid, sheet_picture

    owners = [
        {tuple(place): lane for lane in range(32) for place in each(lane)}
        for each in (lambda lane: call(answer, lane)[0], reference)
    ]

    def own(row: int, column: int) -> dict[str, Any]:
        mine, right = (each.get((row, column), "") for each in owners)
        return cell(mine) if mine == right else cell(f"{mine}!", "orange")

    return sheet_picture(
        [
            grid(
                "Which lane do you give each element to? (a wrong one is marked !)",
                range(8),
                range(8),
                own,
                "rows down, columns across",
            )
        ]
    )


def layout_picture(tile: Layout, new_columns: Array, cells: Sequence[tuple[int, int]], width: int) -> Any:
    """The bank of each access-sized piece of the tile, with one warp's pieces shaded."""
    from irlab.views.sheets import cell, grid, sheet_picture

    length = max(width, WORD_BYTES) // tile.element_bytes
    rows = range(max(8, max(row for row, _ in cells) + 1))
    starts, shaded = range(0, tile.columns, length), {(row, column // length) for row, column in cells}

    def piece(row: int, place: int) -> dict[str, Any]:
        return cell(tile.bank(row, int(new_columns[row, starts[place]])), "blue" * ((row, place) in shaded))

    title = "In which bank does your layout start each piece? (one warp's access is shaded)"
    return sheet_picture([grid(title, rows, starts, piece, "rows down, columns across")])
