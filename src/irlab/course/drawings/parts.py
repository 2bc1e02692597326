"""What the pictures are made of.

The views are imported only once one is wanted, since a grader needs none.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, TypeAlias

from irlab.course.exercise import Drawer, Mistake
from irlab.course.judges.calling import Crashed, call
from irlab.ir.source import shorten

if TYPE_CHECKING:
    from irlab.views.picture import Picture

Drawn: TypeAlias = "Picture"
LONGEST_LABEL = 12


@dataclass(frozen=True)
class Cell:
    text: str = ""
    colour: str = ""


def label(value: object) -> str:
    """Any value, short enough for a cell."""
    if isinstance(value, float):
        return str(float(f"{value:.6g}"))
    text = " ".join(str(value).split())
    if len(text) > LONGEST_LABEL:
        return text[: LONGEST_LABEL - 1] + "…"
    return text


def plain(value: object) -> Cell:
    return Cell(label(value))


def shaded(value: object) -> Cell:
    return Cell(label(value), "blue")


def marked(value: object) -> Cell:
    """The cell of a mistake. It has a sign as well as a colour."""
    return Cell(f"{label(value)}!", "orange")


def marked_if(is_wrong: bool, value: object) -> Cell:
    return marked(value) if is_wrong else plain(value)


@dataclass(frozen=True)
class Table:
    """A grid of cells, in which a short row ends in empty ones.

    `rows` and `columns` are labels, and `axes` says what they are.
    """

    title: str
    rows: Sequence[object]
    columns: Sequence[object]
    cells: Sequence[Sequence[Cell]]
    axes: str = ""

    @classmethod
    def of_rows(
        cls,
        title: str,
        columns: Sequence[object],
        rows: Mapping[str, Iterable[Cell]],
        axes: str = "",
    ) -> "Table":
        return cls(title, list(rows), columns, [list(row) for row in rows.values()], axes)

    def at(self, row: int, column: int) -> Cell:
        line = self.cells[row]
        return line[column] if column < len(line) else Cell()


@dataclass(frozen=True)
class NumberLine:
    title: str
    ticks: range
    marks: Sequence[tuple[float, str, str]]  # each has its place, its words and its colour


@dataclass(frozen=True)
class Note:
    text: str
    colour: str = ""
    is_code: bool = False


def mistake_note(text: str) -> Note:
    return Note(f"! {text}", "orange")


def picture(*parts: Table | NumberLine | Note) -> Drawn:
    from irlab.views import sheets

    def on_sheet(part: Table | NumberLine | Note) -> sheets.Part:
        if isinstance(part, Note):
            return sheets.sentence(part.text, part.colour, part.is_code)
        if isinstance(part, NumberLine):
            return sheets.number_line(part.title, part.ticks, part.marks)

        def cell_at(row: int, column: int) -> sheets.Cell:
            cell = part.at(row, column)
            return sheets.cell(cell.text, cell.colour)

        return sheets.grid(part.title, part.rows, part.columns, cell_at, part.axes)

    return sheets.sheet_picture([on_sheet(part) for part in parts])


def result_of(answer: object, *arguments: object) -> object:
    """What the learner's function gives, or a word in its place if it raises."""
    try:
        return call(answer, *arguments).returned
    except Crashed:
        return "an error"


def said(value: object) -> str:
    """The learner's value, for a sentence."""
    return shorten(" ".join(str(value).split()))


def failing_call(
    draw: Callable[..., Drawn], *, if_right: Callable[[object], Drawn] | None = None
) -> Drawer:
    """A drawer for `agrees_with`. `draw` gets what the answer gave, then the failing arguments."""

    def drawer(answer: object, mistake: Mistake | None) -> "Picture | None":
        if not mistake:
            return if_right(answer) if if_right else None
        arguments = mistake.case
        if not isinstance(arguments, tuple):
            return None
        return draw(result_of(answer, *arguments), *arguments)

    return drawer


def failing_prediction(draw: Callable[..., Drawn]) -> Drawer:
    """A drawer for `predicts`. `draw` gets the wrong prediction, then its question."""

    def drawer(answer: Mapping[object, object], mistake: Mistake | None) -> "Picture | None":
        if not mistake or mistake.case is None:
            return None
        return draw(answer[mistake.case], mistake.case)

    return drawer
