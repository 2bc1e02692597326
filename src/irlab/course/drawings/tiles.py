"""Pictures of tiles: which lane has each element, and where a swizzle stores it."""

from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from itertools import product

from irlab.banks import Layout
from irlab.banks.architectures import WORD_BYTES
from irlab.banks.cost import LANES, WAVEFRONT_BYTES
from irlab.course.drawings.parts import (
    Cell,
    Drawn,
    Note,
    Table,
    failing_call,
    marked,
    marked_if,
    mistake_note,
    picture,
    plain,
    said,
    shaded,
)
from irlab.course.exercise import Drawer
from irlab.course.judges.values import are_equal
from irlab.ir.arrays import Array

Place = tuple[int, int]
AXES = "rows down, columns across"
COLUMNS_IN_A_ROW = 32
ORDINALS = "1st", "2nd"  # of a lane's two elements


def _tile(title: str, size: int, cells: Mapping[Place, Cell]) -> Table:
    rows = []
    for row in range(size):
        rows.append([cells.get((row, column), Cell()) for column in range(size)])
    return Table(title, range(size), range(size), rows, AXES)


def _place_in(size: int, value: object) -> Place | None:
    """The cell that a learner's value names, if it is one of the tile."""
    for place in product(range(size), range(size)):
        if are_equal(place, value):
            return place
    return None


def fragments(reference: Callable[[int], Sequence[Place]]) -> Drawer:
    """Draws an answer that is a function from a lane to its two elements of an 8 x 8 matrix."""

    def draw_owners() -> Drawn:
        cells = {}
        for lane in range(LANES):
            for place in reference(lane):
                cells[place] = plain(lane)
        return picture(_tile("Which lane do you give each element to?", 8, cells))

    def draw_lane(yours: object, lane: int) -> Drawn:
        right = reference(lane)
        given = list(yours) if isinstance(yours, list | tuple) else []
        own = {}
        for ordinal, value, good in zip(ORDINALS, given, right, strict=False):
            if place := _place_in(8, value):
                own[place] = shaded(ordinal) if place == good else marked(ordinal)
        note = f"For lane {lane} you give {said(yours)}."
        if len(own) != 2 or len(given) != 2:
            note += " Those are not two different elements of the matrix."
        wanted = {place: shaded(ordinal) for ordinal, place in zip(ORDINALS, right, strict=True)}
        return picture(
            mistake_note(note),
            _tile(f"Yours for lane {lane} (a wrong one is marked !)", 8, own),
            _tile(f"What lane {lane} gets", 8, wanted),
        )

    return failing_call(draw_lane, if_right=lambda _: draw_owners())


def row_starts(reference: Callable[[int], Place]) -> Drawer:
    """Draws an answer that is a function from a lane to the start of its row in a 16 x 16 tile."""

    def starts_up_to(last: int) -> dict[Place, Cell]:
        return {reference(lane): shaded(lane) for lane in range(last + 1)}

    def draw_all() -> Drawn:
        title = "Where does the row that each lane names start?"
        return picture(_tile(title, 16, starts_up_to(LANES - 1)))

    def draw_lane(yours: object, lane: int) -> Drawn:
        cells = starts_up_to(lane)
        note = f"For lane {lane} you give {said(yours)}"
        if place := _place_in(16, yours):
            cells[place] = marked(lane)
        else:
            note += ", which is not in the tile"
        note += f". Its row starts at {reference(lane)}."
        title = f"Where does each row start, up to lane {lane}? (yours is marked !)"
        return picture(mistake_note(note), _tile(title, 16, cells))

    return failing_call(draw_lane, if_right=lambda _: draw_all())


def moved_row(note: str, new_columns: Sequence[object], wrong: Collection[int]) -> Drawn:
    """Where the columns of one row go. The `wrong` ones are marked."""
    cells = [marked_if(column in wrong, place) for column, place in enumerate(new_columns)]
    title = "To which column does each column of that row go?"
    tables = []
    for start in range(0, len(cells), COLUMNS_IN_A_ROW):
        columns = range(start, min(len(cells), start + COLUMNS_IN_A_ROW))
        rows = {"goes to": cells[start : columns.stop]}
        tables.append(Table.of_rows(title, columns, rows, "column"))
        title = ""  # the later tables continue the first
    return picture(mistake_note(note), *tables)


def swizzled(
    tile: Layout, new_columns: Array, lanes: Sequence[Place], width: int, note: str = ""
) -> Drawn:
    """The bank of each access-sized piece of the tile.

    One warp's pieces are shaded, and its conflicts marked.
    """
    length = max(width, WORD_BYTES) // tile.element_bytes
    group_size = WAVEFRONT_BYTES // width

    def bank(row: int, column: int) -> int:
        return tile.bank(row, int(new_columns[row, column]))

    # Two lanes conflict if they are of one group and ask one bank.
    requests = {place: (lane // group_size, bank(*place)) for lane, place in enumerate(lanes)}
    queue_lengths = Counter(requests.values())

    def piece(row: int, column: int) -> Cell:
        if (row, column) not in requests:
            return plain(bank(row, column))
        if queue_lengths[requests[row, column]] > 1:
            return marked(bank(row, column))
        return shaded(bank(row, column))

    last_row = max(row for row, _ in lanes)
    rows = range(max(8, last_row + 1))
    starts = range(0, tile.columns, length)
    cells = []
    for row in rows:
        cells.append([piece(row, column) for column in starts])
    title = "In which bank does your layout start each piece? (one warp's access is shaded)"
    table = Table(title, rows, starts, cells, AXES)
    if not note:
        return picture(table)
    legend = f"Lanes are served {group_size} at a time."
    legend += " Pieces of one such group that share a bank are marked !"
    return picture(mistake_note(note), table, Note(legend))
