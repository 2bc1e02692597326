"""What the pictures are made of.

The views are imported only once one is wanted, since a grader needs none.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeAlias

from irlab.course.exercise import Drawer, Mistake
from irlab.course.judges import Crashed, call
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
    """A mistake. It has a sign as well as a colour."""
    return Cell(f"{label(value)}!", "orange")


def marked_if(is_wrong: bool, value: object) -> Cell:
    return marked(value) if is_wrong else plain(value)


@dataclass(frozen=True)
class Table:
    """`rows` and `columns` are labels, and `axes` says what they are.

    A short row ends in empty cells.
    """

    title: str
    rows: Sequence[object]
    columns: Sequence[object]
    cells: Sequence[Sequence[Cell]]
    axes: str = ""

    @classmethod
    def of_rows(
        cls, title: str, columns: Sequence[object], rows: Mapping[str, Iterable[Cell]], axes: str = ""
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

        def cell_at(row: int, column: int) -> Any:
            return sheets.cell(part.at(row, column).text, part.at(row, column).colour)

        return sheets.grid(part.title, part.rows, part.columns, cell_at, part.axes)

    return sheets.sheet_picture([on_sheet(part) for part in parts])


def result_of(answer: Any, *arguments: object) -> Any:
    """What the learner's function gives, or a word in its place if it raises."""
    try:
        return call(answer, *arguments)[0]
    except Crashed:
        return "an error"


def said(value: object) -> str:
    """The learner's value, for a sentence."""
    return shorten(" ".join(str(value).split()))


def failing_call(draw: Callable[..., Drawn], *, if_right: Callable[[Any], Drawn] | None = None) -> Drawer:
    """For `agrees_with`: `draw` gets what the answer gave, then the failing arguments."""

    def drawer(answer: Any, mistake: Mistake | None) -> "Picture | None":
        if not mistake:
            return if_right(answer) if if_right else None
        if mistake.case is None:
            return None
        return draw(result_of(answer, *mistake.case), *mistake.case)

    return drawer


def failing_prediction(draw: Callable[[Any, Any], Drawn]) -> Drawer:
    """For `predicts`: `draw` gets the wrong prediction, and its question."""

    def drawer(answer: Any, mistake: Mistake | None) -> "Picture | None":
        if not mistake or mistake.case is None:
            return None
        return draw(answer[mistake.case], mistake.case)

    return drawer
