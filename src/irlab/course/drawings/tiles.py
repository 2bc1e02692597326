"""Pictures of tiles: which lane has each element, and where a swizzle stores it."""

from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any

from irlab.banks import Layout
from irlab.banks.architectures import WORD_BYTES
from irlab.banks.cost import LANES, WAVEFRONT_BYTES
from irlab.course.drawings.parts import (
    Cell,
    Drawn,
    Note,
    Table,
    marked,
    marked_if,
    mistake_note,
    picture,
    plain,
    result_of,
    said,
    shaded,
)
from irlab.course.exercise import Drawer, Mistake
from irlab.course.judges import are_equal
from irlab.ir.arrays import Array

Place = tuple[int, int]
AXES = "rows down, columns across"
COLUMNS_IN_A_ROW = 32


def _tile(title: str, size: int, cells: Mapping[Place, Cell]) -> Table:
    rows = [[cells.get((row, column), Cell()) for column in range(size)] for row in range(size)]
    return Table(title, range(size), range(size), rows, AXES)


def _place_in(size: int, value: object) -> Place | None:
    """The cell that a learner's value names, if it is one of the tile."""
    places = ((row, column) for row in range(size) for column in range(size))
    return next((place for place in places if are_equal(place, value)), None)


def fragments(reference: Callable[[int], Sequence[Place]]) -> Drawer:
    """For a function from a lane to its two elements of an 8 x 8 matrix."""
    owners = {place: lane for lane in range(LANES) for place in reference(lane)}
    turns = "1st", "2nd"

    def draw(answer: Any, mistake: Mistake | None) -> Any:
        if not mistake:
            cells = {place: plain(lane) for place, lane in owners.items()}
            return picture(_tile("Which lane do you give each element to?", 8, cells))
        if mistake.case is None:
            return None
        (lane,) = mistake.case
        yours, right = result_of(answer, lane), reference(lane)
        given = list(yours) if isinstance(yours, list | tuple) else []
        own = {}
        for turn, value, good in zip(turns, given, right, strict=False):
            if place := _place_in(8, value):
                own[place] = shaded(turn) if place == good else marked(turn)
        note = f"For lane {lane} you give {said(yours)}."
        if len(own) != 2 or len(given) != 2:
            note += " Those are not two different elements of the matrix."
        wanted = {place: shaded(turn) for turn, place in zip(turns, right, strict=True)}
        return picture(
            mistake_note(note),
            _tile(f"Yours for lane {lane} (a wrong one is marked !)", 8, own),
            _tile(f"What lane {lane} gets", 8, wanted),
        )

    return draw


def row_starts(reference: Callable[[int], Place]) -> Drawer:
    """For a function from a lane to the start of the row that it names, in a 16 x 16 tile."""

    def draw(answer: Any, mistake: Mistake | None) -> Any:
        if mistake and mistake.case is None:
            return None
        (last,) = mistake.case if mistake else (LANES - 1,)
        cells = {reference(lane): shaded(lane) for lane in range(last + 1)}
        if not mistake:
            return picture(_tile("Where does the row that each lane names start?", 16, cells))
        yours = result_of(answer, last)
        note = f"For lane {last} you give {said(yours)}"
        if place := _place_in(16, yours):
            cells[place] = marked(last)
        else:
            note += ", which is not in the tile"
        title = f"Where does each row start, up to lane {last}? (yours is marked !)"
        return picture(mistake_note(f"{note}. Its row starts at {reference(last)}."), _tile(title, 16, cells))

    return draw


def moved_row(note: str, new_columns: Sequence[object], wrong: Collection[int]) -> Drawn:
    """Where the columns of one row go. The `wrong` ones are marked."""
    cells = [marked_if(column in wrong, place) for column, place in enumerate(new_columns)]
    title = "To which column does each column of that row go?"
    tables = []
    for start in range(0, len(cells), COLUMNS_IN_A_ROW):
        columns = range(start, min(len(cells), start + COLUMNS_IN_A_ROW))
        tables.append(Table.of_rows(title, columns, {"goes to": cells[start : columns.stop]}, "column"))
        title = ""
    return picture(mistake_note(note), *tables)


def swizzled(tile: Layout, new_columns: Array, lanes: Sequence[Place], width: int, note: str = "") -> Drawn:
    """The bank of each access-sized piece of the tile.

    One warp's pieces are shaded, and its conflicts marked.
    """
    length = max(width, WORD_BYTES) // tile.element_bytes
    group_size = WAVEFRONT_BYTES // width

    def bank(row: int, column: int) -> int:
        return tile.bank(row, int(new_columns[row, column]))

    requests = {place: (lane // group_size, bank(*place)) for lane, place in enumerate(lanes)}
    queue_lengths = Counter(requests.values())

    def piece(row: int, column: int) -> Cell:
        if (row, column) not in requests:
            return plain(bank(row, column))
        if queue_lengths[requests[row, column]] > 1:
            return marked(bank(row, column))
        return shaded(bank(row, column))

    rows = range(max(8, max(row for row, _ in lanes) + 1))
    starts = range(0, tile.columns, length)
    cells = [[piece(row, column) for column in starts] for row in rows]
    title = "In which bank does your layout start each piece? (one warp's access is shaded)"
    table = Table(title, rows, starts, cells, AXES)
    if not note:
        return picture(table)
    legend = f"Lanes are served {group_size} at a time. Pieces of one such group that share a bank are marked !"
    return picture(mistake_note(note), table, Note(legend))
