"""The swizzle explorer: which bits of the row flip which bits of the column, and to what effect."""

from irlab.banks import Layout, Swizzle, spellings
from irlab.passes.swizzle import UNIT_BITS, XorSwizzle
from irlab.views.access_controls import ELEMENT_BYTES
from irlab.views.controls import checkbox, menu, row, show_if, slider
from irlab.views.sheets import Cell, Part, SheetExplorer, cell, grid, sentence

POWERS = [1, 2, 4, 8, 16, 32]
KNOBS = ("vec", "per_phase", "max_phase")
TILE_AXES = "rows down, columns across"


class SwizzleExplorer(SheetExplorer):
    """A tile before and after an XOR swizzle.

    `swizzle` is Triton's (vec, per_phase, max_phase), or None for the one that MLIR's pass picks.
    """

    def __init__(
        self,
        rows: int = 8,
        columns: int = 32,
        element: str = "f32",
        swizzle: tuple[int, int, int] | None = None,
    ) -> None:
        controls = {
            "rows": slider("rows", rows, 1, 32),
            "columns": slider("columns", columns, 2, 64),
            "element": menu("element", element, list(ELEMENT_BYTES)),
            "column": slider("follow col", 0, 0, 63),
            "mlir": checkbox("MLIR's choice", swizzle is None),
        }
        for name, value in zip(KNOBS, swizzle or (1, 1, 8), strict=True):
            controls[name] = menu(name, value, POWERS)
            controls[name].layout.flex = "1 1 auto"
            controls[name].style.description_width = "initial"
        knobs = [controls[name] for name in KNOBS]
        above = [row(controls["columns"], controls["column"]), row(controls["mlir"], *knobs)]
        super().__init__(controls, above, more=[controls["rows"], controls["element"]])

    def pick(self, number: int) -> None:
        self["column"] = number

    @property
    def swizzle(self) -> Swizzle:
        if not self["mlir"]:
            return Swizzle(self["vec"], self["per_phase"], self["max_phase"])
        bits = 8 * ELEMENT_BYTES[self["element"]]
        if self["columns"] * bits <= UNIT_BITS:
            return Swizzle(1, 1, 1)
        chosen = XorSwizzle.of(self["columns"], bits)
        max_phase = (chosen.mask >> chosen.phase_log2) + 1
        return Swizzle(2**chosen.unit_log2, 2**chosen.phase_log2, max_phase)

    def parts(self) -> list[Part]:
        for name in KNOBS:
            show_if(self.controls[name], not self["mlir"])
        swizzle = self.swizzle
        rows, columns = self["rows"], self["columns"]
        self.controls["column"].max = columns - 1

        places = [swizzle.column(row, column) for row in range(rows) for column in range(columns)]
        leaving = sum(place >= columns for place in places)
        return [
            sentence(f"new col = {swizzle.c_expression()}", is_code=True),
            _verdict(leaving),
            self._bits(swizzle),
            self._before(swizzle),
            self._after(swizzle, width=max(columns, max(places) + 1)),
            *self._notations(swizzle),
        ]

    def _before(self, swizzle: Swizzle) -> Part:
        """The tile as the program sees it. Each cell shows the place where it is stored."""
        columns = self["columns"]
        followed = self["column"]

        def cell_at(row: int, column: int) -> Cell:
            place = swizzle.column(row, column)
            tip = f"[{row}, {column}] is stored in column {column} ^ {place ^ column} = {place}."
            if place >= columns:
                return cell(f"{place}!", "orange", tip, column)
            return cell(place, "blue" if column == followed else "", tip, column)

        title = "Before: where is each element sent?"
        return grid(title, range(self["rows"]), range(columns), cell_at, TILE_AXES)

    def _after(self, swizzle: Swizzle, width: int) -> Part:
        """The tile as it lies in memory. Each cell shows the column that is stored there."""
        columns = self["columns"]
        followed = self["column"]

        def cell_at(row: int, place: int) -> Cell:
            column = swizzle.column(row, place)  # XOR undoes itself
            if column >= columns:
                return cell("·", tip="No element of this row is stored here.")
            tip = f"Place {place} of row {row} holds column {column}."
            if place >= columns:
                return cell(f"{column}!", "orange", tip, column)
            if column == followed:
                return cell(f"[{column}]", "blue", tip, column)
            return cell(column, "", tip, column)

        title = f"After: which column is stored in each place? Follow [{followed}]."
        return grid(title, range(self["rows"]), range(width), cell_at, TILE_AXES)

    def _bits(self, swizzle: Swizzle) -> Part:
        """The bits of a column, from the highest, above the bits of the row that flip them."""
        largest_column = max(self["columns"], swizzle.span) - 1
        bits = list(reversed(range(largest_column.bit_length())))
        cells = [_bit_cells(swizzle, bit) for bit in bits]
        values = [2**bit for bit in bits]

        def cell_at(row: int, column: int) -> Cell:
            return cells[column][row]

        title = "Which bit of the row (r) flips which bit of the column (c)?"
        return grid(title, ["col", "XOR"], values, cell_at, "each bit's value")

    def _notations(self, swizzle: Swizzle) -> list[Part]:
        """The swizzle as other tools write it, unless it leaves the row."""
        if self["columns"] % swizzle.span != 0:
            return []
        element_bytes = ELEMENT_BYTES[self["element"]]
        spelled = spellings(Layout(self["rows"], self["columns"], element_bytes, swizzle=swizzle))
        entries = []
        for name in ("CuTe", "Triton", "TMA"):
            without_reason = spelled[name].partition(":")[0]
            entries.append(f"{name}: {without_reason}")
        return [sentence("   ".join(entries), is_code=True)]


def _bit_cells(swizzle: Swizzle, bit: int) -> tuple[Cell, Cell]:
    """The cell for one bit of the column, and the cell below it for the bit that flips it."""
    if not swizzle.vec <= 2**bit < swizzle.span:
        tip = f"Bit {bit} of the column stays as it is."
        return cell(f"c{bit}", tip=tip), cell("", tip=tip)
    row_bit = (swizzle.per_phase << bit).bit_length() - swizzle.vec.bit_length()
    tip = f"Bit {bit} of the column flips when bit {row_bit} of the row is 1."
    return cell(f"c{bit}", "blue", tip), cell(f"r{row_bit}", "yellow", tip)


def _verdict(leaving: int) -> Part:
    """Whether the swizzle is sound, given how many elements leave their row."""
    if leaving == 0:
        text = "✓ Each row is a permutation: every element has a place of its own."
        return sentence(text, "green")
    if leaving == 1:
        text = "✗ 1 element leaves its row (marked !), and lands on the next row's."
    else:
        text = f"✗ {leaving} elements leave their row (marked !), and land on the next row's."
    return sentence(text, "orange")
