"""Pictures of one warp's access: what each lane asks for, and the queue at each bank."""

from collections.abc import Callable, Collection, Sequence
from numbers import Integral

from irlab.banks.cost import LANES, WAVEFRONT_BYTES, wavefronts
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
    said,
    shaded,
)
from irlab.words import counted

LANES_IN_A_ROW = 16


def requests(addresses: Sequence[object], wrong: Collection[int] = ()) -> Table:
    """Each lane's address. The `wrong` lanes are marked."""
    cells = [marked_if(lane in wrong, address) for lane, address in enumerate(addresses)]
    title = "Which byte does each lane ask for?"
    if len(cells) <= LANES_IN_A_ROW:
        return Table.of_rows(title, range(len(cells)), {"byte": cells}, "lane")
    starts = range(0, len(cells), LANES_IN_A_ROW)
    rows = {f"lane {start}": cells[start : start + LANES_IN_A_ROW] for start in starts}
    return Table.of_rows(title, [f"+{step}" for step in range(LANES_IN_A_ROW)], rows)


def _queues(addresses: Sequence[int], lanes: range, width: int) -> list[list[str]]:
    """The queue at each bank of this width, as the numbers of the lanes in it.

    Lanes that want the same data share a place, which a + marks.
    """
    banks: list[dict[int, str]] = [{} for _ in range(WAVEFRONT_BYTES // width)]
    for lane in lanes:
        unit = addresses[lane] // width
        queue = banks[unit % len(banks)]
        if unit in queue:
            queue[unit] = queue[unit].removesuffix("+") + "+"
        else:
            queue[unit] = str(lane)
    return [list(queue.values()) for queue in banks]


def _group_table(addresses: Sequence[int], lanes: range, width: int, is_wrong: bool) -> Table:
    queues = _queues(addresses, lanes, width)
    longest = max(queues, key=len)
    cells = [[Cell() for _ in queues] for _ in longest]
    for bank, queue in enumerate(queues):
        is_marked = is_wrong and queue is longest
        for wavefront, place in enumerate(queue):
            cells[wavefront][bank] = marked(place) if is_marked else shaded(place)
    if width == 4:
        title = "Which lane does each bank serve, and when?"
        axes = "bank across, wavefront down"
    else:
        title = f"Lanes {lanes[0]} to {lanes[0] + len(queues) - 1}"
        axes = f"{width}-byte bank, by wavefront"
    return Table(title, range(1, len(longest) + 1), range(len(queues)), cells, axes)


def queues(addresses: Sequence[int], width: int, is_wrong: bool = True) -> list[Table | Note]:
    """The queues of a store, or of any 4-byte access, with each group of lanes apart."""
    group_size = WAVEFRONT_BYTES // width
    lanes = range(len(addresses))
    groups = [lanes[start : start + group_size] for start in lanes[::group_size]]
    tables = [_group_table(addresses, group, width, is_wrong) for group in groups]
    legend = "A cell has a lane's number; + means that more lanes share that place."
    if is_wrong and len(tables) > 1:
        legend += " The longest queue of each group is marked !"
    elif is_wrong:
        legend += " The longest queue is marked !"
    return [*tables, Note(legend)]


def access(note: str, addresses: Sequence[int], width: int) -> Drawn:
    return picture(mistake_note(note), requests(addresses), *queues(addresses, width))


def miscounted(yours: object, addresses: Sequence[int], width: int = 4) -> Drawn:
    lanes = counted(len(addresses), "lane")
    note = f"For this access of {lanes}, {width} bytes each, you give {said(yours)}."
    return access(note, addresses, width)


def pairs(yours: object, addresses: Sequence[int]) -> Drawn:
    """For each of the two distances, the lanes whose partner asks for something else."""
    rows = {}
    for distance in 1, 2:
        agrees = [addresses[lane] == addresses[lane ^ distance] for lane in range(LANES)]
        rows[f"lane ^ {distance}"] = [shaded("=") if same else marked("≠") for same in agrees]
    title = "Does each lane ask for the same as its partner? (≠! if not)"
    return picture(
        mistake_note(f"For this load you give {said(yours)}."),
        requests(addresses),
        Table.of_rows(title, range(LANES), rows, "lane"),
        Note("The groups merge if one of these two rows has = throughout."),
    )


def padding(element_bytes: int, width: int) -> Callable[[object, int], Drawn]:
    """Draws an answer that is a function from a tile's columns to its padding.

    Each lane takes `width` bytes of its own row.
    """

    def column(pitch: int) -> list[int]:
        return [lane * pitch * element_bytes for lane in range(LANES)]

    def costs_table(columns: int, extra: int) -> Table:
        step = width // element_bytes
        paddings = sorted({0, step, 2 * step, 3 * step, extra})
        costs = [wavefronts(column(columns + each), width) for each in paddings]
        rows = {
            "padding": [marked_if(each == extra, each) for each in paddings],
            "wavefronts": [plain(cost) for cost in costs],
        }
        title = "What does a column cost with each padding?"
        return Table.of_rows(title, [""] * len(paddings), rows)

    def draw(yours: object, columns: int) -> Drawn:
        start = f"With {counted(columns, 'column')} you pad by {said(yours)}"
        if not isinstance(yours, Integral) or not 0 <= int(yours) < 2**20:
            note = f"{start}, which is no count of elements. With no padding:"
            return access(note, column(columns), width)
        extra = int(yours)
        addresses = column(columns + extra)
        misaligned = [lane for lane in range(LANES) if addresses[lane] % width != 0]
        if misaligned:
            note = f"{start}. The marked rows then start at no multiple of {width} bytes."
            return picture(mistake_note(note), requests(addresses, misaligned))
        if wavefronts(addresses, width) > width // 4:
            return access(f"{start}, and lanes still wait for each other.", addresses, width)
        note = f"{start}. That has no conflict, but less would do."
        return picture(mistake_note(note), costs_table(columns, extra))

    return draw
