"""Pictures of shapes, with a column for each dimension."""

from collections.abc import Collection, Mapping, Sequence
from itertools import zip_longest

from irlab.course.drawings.parts import (
    Cell,
    Drawn,
    Note,
    Table,
    marked_if,
    mistake_note,
    picture,
    plain,
    said,
)
from irlab.course.judges.values import are_equal
from irlab.ir import DYNAMIC


def _size(size: int) -> str:
    return "DYNAMIC" if size == DYNAMIC else str(size)


def spelled(shape: Sequence[int]) -> str:
    return f"[{', '.join(map(_size, shape))}]"


def deciding_sizes(
    note: str, shapes: Mapping[str, Sequence[int]], deciding: Collection[int]
) -> Drawn:
    """The shapes, one above the other. `deciding` are the dimensions that the answer hangs on."""
    rank = max(map(len, shapes.values()))
    if rank == 0:
        remark = Note("A shape of rank 0 has no dimension. It holds one element.")
        return picture(mistake_note(note), remark)
    rows = {}
    for name, shape in shapes.items():
        sizes = [_size(size) for size in shape]
        sizes += ["none"] * (rank - len(shape))
        rows[name] = [marked_if(dim in deciding, size) for dim, size in enumerate(sizes)]
    table = Table.of_rows("Which sizes decide it? (marked !)", range(rank), rows, "dimension")
    return picture(mistake_note(note), table)


def strides(yours: object, shape: Sequence[int], right: Sequence[int]) -> Drawn:
    note = mistake_note(f"For the shape {spelled(shape)} you give {said(yours)}.")
    given = list(yours) if isinstance(yours, list | tuple) else []
    own: list[Cell] = []
    for stride, good in zip_longest(given[: len(shape) + 3], right, fillvalue="none"):
        own.append(marked_if(not are_equal(good, stride), stride))
    if not own:
        remark = Note("A shape of rank 0 has no dimension, so its list of strides is empty.")
        return picture(note, remark)
    rows = {"size": list(map(plain, shape)), "your stride": own, "right": list(map(plain, right))}
    title = "How far is one step along each dimension? (a wrong stride is marked !)"
    return picture(note, Table.of_rows(title, range(len(own)), rows, "dimension"))
