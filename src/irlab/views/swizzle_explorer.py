"""The swizzle as bits: which bits of the row flip which bits of the column, and what that does to the tile."""

from typing import Any

from irlab.banks import Layout, Swizzle, spellings
from irlab.passes.swizzle import UNIT_BITS, XorSwizzle
from irlab.views.access_controls import ELEMENT_BYTES
from irlab.views.controls import checkbox, menu, row, show_if, slider
from irlab.views.sheets import Part, SheetExplorer, cell, grid, sentence

POWERS = [1, 2, 4, 8, 16, 32]
KNOBS = "vec", "per_phase", "max_phase"


class SwizzleExplorer(SheetExplorer):
    """`swizzle` is Triton's (vec, per_phase, max_phase), or None for the one that MLIR's pass picks."""

    def __init__(
        self, rows: int = 8, columns: int = 32, element: str = "f32", swizzle: tuple[int, int, int] | None = None
    ) -> None:
        controls = {
            "rows": slider("rows", rows, 1, 32),
            "columns": slider("columns", columns, 2, 64),
            "element": menu("element", element, list(ELEMENT_BYTES)),
            "column": slider("follow col", 0, 0, 63),
            "mlir": checkbox("MLIR's choice", swizzle is None),
            **{name: menu(name, value, POWERS) for name, value in zip(KNOBS, swizzle or (1, 1, 8), strict=True)},
        }
        for name in KNOBS:
            controls[name].layout.flex = "1 1 auto"
            controls[name].style.description_width = "initial"
        above = [row(controls["columns"], controls["column"]), row(*(controls[name] for name in ("mlir", *KNOBS)))]
        super().__init__(controls, above, more=[controls["rows"], controls["element"]])

    def pick(self, number: int) -> None:
        self["column"] = number

    @property
    def swizzle(self) -> Swizzle:
        if not self["mlir"]:
            return Swizzle(*(self[name] for name in KNOBS))
        bits = 8 * ELEMENT_BYTES[self["element"]]
        if self["columns"] * bits <= UNIT_BITS:
            return Swizzle(1, 1, 1)
        chosen = XorSwizzle.of(self["columns"], bits)
        return Swizzle(2**chosen.unit_log2, 2**chosen.phase_log2, (chosen.mask >> chosen.phase_log2) + 1)

    def parts(self) -> list[Part]:
        for name in KNOBS:
            show_if(self.controls[name], not self["mlir"])
        swizzle, rows, columns = self.swizzle, self["rows"], self["columns"]
        self.controls["column"].max = columns - 1
        followed = self["column"]

        def before(row: int, column: int) -> dict[str, Any]:
            to = swizzle.column(row, column)
            tip = f"[{row}, {column}] is stored in column {column} ^ {to ^ column} = {to}."
            if to >= columns:
                return cell(f"{to}!", "orange", tip, column)
            return cell(to, "blue" if column == followed else "", tip, column)

        def after(row: int, place: int) -> dict[str, Any]:
            column = swizzle.column(row, place)  # XOR undoes itself
            if column >= columns:
                return cell("·", tip="No element of this row is stored here.")
            tip = f"Place {place} of row {row} holds column {column}."
            if place >= columns:
                return cell(f"{column}!", "orange", tip, column)
            if column == followed:
                return cell(f"[{column}]", "blue", tip, column)
            return cell(column, "", tip, column)

        moved = [swizzle.column(row, column) for row in range(rows) for column in range(columns)]
        leaving, axes = sum(to >= columns for to in moved), "rows down, columns across"
        return [
            sentence(f"new col = {swizzle.c_expression()}", is_code=True),
            _verdict(leaving),
            self._bits(swizzle),
            grid("Before: where is each element sent?", range(rows), range(columns), before, axes),
            grid(
                f"After: which column is stored in each place? Follow [{followed}].",
                range(rows),
                range(max(*moved, columns - 1) + 1),
                after,
                axes,
            ),
            *self._names(swizzle),
        ]

    def _bits(self, swizzle: Swizzle) -> Part:
        bits = list(reversed(range((max(self["columns"], swizzle.span) - 1).bit_length())))

        def bit(line: int, place: int) -> dict[str, Any]:
            number = bits[place]
            source = (swizzle.per_phase << number).bit_length() - swizzle.vec.bit_length()
            if not swizzle.vec <= 2**number < swizzle.span:
                return cell("" if line else f"c{number}", tip=f"Bit {number} of the column stays as it is.")
            tip = f"Bit {number} of the column flips when bit {source} of the row is 1."
            return cell(f"r{source}" if line else f"c{number}", "yellow" if line else "blue", tip)

        values = [2**number for number in bits]
        return grid(
            "Which bit of the row (r) flips which bit of the column (c)?",
            ["col", "XOR"],
            values,
            bit,
            "each bit's value",
        )

    def _names(self, swizzle: Swizzle) -> list[Part]:
        if self["columns"] % swizzle.span:
            return []
        spelled = spellings(Layout(self["rows"], self["columns"], ELEMENT_BYTES[self["element"]], swizzle=swizzle))
        return [
            sentence(
                "   ".join(f"{name}: {spelled[name].partition(':')[0]}" for name in ("CuTe", "Triton", "TMA")),
                is_code=True,
            )
        ]


def _verdict(leaving: int) -> Part:
    if not leaving:
        return sentence("✓ Each row is a permutation: every element has a place of its own.", "green")
    if leaving == 1:
        return sentence("✗ 1 element leaves its row (marked !), and lands on the next row's.", "orange")
    return sentence(f"✗ {leaving} elements leave their row (marked !), and land on the next row's.", "orange")
