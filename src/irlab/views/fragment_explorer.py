"""Which lane names each row of an ldmatrix, which gets each element, and what the verifier says."""

from typing import Any

import numpy as np

from irlab import passes
from irlab.banks import fragment_map
from irlab.banks.cost import LANES
from irlab.banks.fragments import MATRIX_COUNTS, MATRIX_ROWS
from irlab.ir import IRError
from irlab.views.controls import checkbox, menu, row, slider, text_field
from irlab.views.sheets import Part, SheetExplorer, cell, grid, sentence


class FragmentExplorer(SheetExplorer):
    """`result` is the op's result type, for the verifier to judge. By default it is the one that fits."""

    def __init__(self, matrices: int = 4, transpose: bool = False, lane: int = 5, result: str = "") -> None:
        controls = {
            "matrices": menu("matrices", matrices, {f"x{count}": count for count in MATRIX_COUNTS}),
            "transpose": checkbox("transposed (.trans)", transpose),
            "lane": slider("lane", lane, 0, LANES - 1),
            "result": text_field("result type", result, "the one that fits; or try vector<8xf16>"),
        }
        *first, last = controls.values()
        super().__init__(controls, [row(*first)], more=[last])
        self._fold.set_open(bool(result))

    def pick(self, number: int) -> None:
        self["lane"] = number

    def parts(self) -> list[Part]:
        count, lane = self["matrices"], self["lane"]
        source = fragment_map(count, self["transpose"])
        receiver = {tuple(source[place]): place[0] for place in np.ndindex(LANES, count, 2)}

        def matrix(number: int) -> Part:
            def element(row: int, column: int) -> dict[str, Any]:
                namer = number * MATRIX_ROWS + row
                to = receiver[namer, column]
                tip = f"Element {column} of the row that lane {namer} names goes to register {number} of lane {to}."
                if to == lane:
                    return cell(f"[{to}]", "blue", tip, to)
                return cell(to, "yellow" if namer == lane else "", tip, to)

            first_namer = number * MATRIX_ROWS
            namers = [f"▶ {each}" if each == lane else each for each in range(first_namer, first_namer + MATRIX_ROWS)]
            return grid(f"Who gets matrix {number}?", namers, range(8), element, "rows by the lane that names them")

        names = (
            f"names row {lane % MATRIX_ROWS} of matrix {lane // MATRIX_ROWS} (▶)"
            if lane < count * MATRIX_ROWS
            else "names no row"
        )
        first, second = (f"row {namer % MATRIX_ROWS}, element {element}" for namer, element in source[lane, 0].tolist())
        story = f"Lane {lane} {names}. From each matrix it gets {first} and {second}, shown as [{lane}]."
        return [sentence(story), *map(matrix, range(count)), *self._verdict()]

    def _verdict(self) -> list[Part]:
        tile, result = "memref<16x16xf16, 3>", self["result"].strip() or f"vector<{self['matrices']}x2xf16>"
        flags = f"numTiles = {self['matrices']} : i32, transpose = {str(self['transpose']).lower()}"
        op = f"nvgpu.ldmatrix %tile[%row, %col] {{{flags}}}\n    : {tile} -> {result}"
        try:
            errors = passes.verify(f"func.func @f(%tile: {tile}, %row: index, %col: index) {{\n{op}\nreturn\n}}").errors
        except IRError as error:
            errors = [error.diagnostic]
        verdict = (
            sentence(f"✗ Rejected: {errors[0].message}", "red")
            if errors
            else sentence("✓ The verifier accepts it.", "green")
        )
        return [sentence(op, is_code=True), verdict]
