"""The fragment explorer: which lane gives each row of an ldmatrix, and which gets each element."""

import numpy as np

from irlab import passes
from irlab.banks import fragment_map
from irlab.banks.cost import LANES
from irlab.banks.fragments import MATRIX_COUNTS, MATRIX_ROWS
from irlab.ir import Diagnostic, IRError
from irlab.views.controls import checkbox, menu, row, slider, text_field
from irlab.views.sheets import Cell, Part, SheetExplorer, cell, grid, sentence

TILE = "memref<16x16xf16, 3>"


class FragmentExplorer(SheetExplorer):
    """Follow one lane through an ldmatrix.

    `result` is the op's result type, for the verifier to judge. By default it is the one that fits.
    """

    def __init__(
        self, matrices: int = 4, transpose: bool = False, lane: int = 5, result: str = ""
    ) -> None:
        controls = {
            "matrices": menu("matrices", matrices, {f"x{count}": count for count in MATRIX_COUNTS}),
            "transpose": checkbox("transposed (.trans)", transpose),
            "lane": slider("lane", lane, 0, LANES - 1),
            "result": text_field("result type", result, "the one that fits; or try vector<8xf16>"),
        }
        above = [row(controls["matrices"], controls["transpose"], controls["lane"])]
        super().__init__(controls, above, more=[controls["result"]])
        self._fold.set_open(bool(result))

    def pick(self, number: int) -> None:
        self["lane"] = number

    def parts(self) -> list[Part]:
        matrices = [self._matrix(number) for number in range(self["matrices"])]
        return [sentence(self._story()), *matrices, *self._verdict()]

    def _story(self) -> str:
        """What the chosen lane gives and gets, in words."""
        lane = self["lane"]
        matrix, own_row = divmod(lane, MATRIX_ROWS)
        gives = "names no row"
        if matrix < self["matrices"]:
            gives = f"names row {own_row} of matrix {matrix} (▶)"

        source = fragment_map(self["matrices"], self["transpose"])
        halves = []
        for address_lane, element in source[lane, 0].tolist():
            halves.append(f"row {address_lane % MATRIX_ROWS}, element {element}")
        gets = " and ".join(halves)
        return f"Lane {lane} {gives}. From each matrix it gets {gets}, shown as [{lane}]."

    def _matrix(self, number: int) -> Part:
        """One 8 x 8 matrix, in which each element shows the lane that gets it."""
        chosen = self["lane"]
        source = fragment_map(self["matrices"], self["transpose"])
        receivers = {}
        for lane, half in np.ndindex(LANES, 2):
            address_lane, element = source[lane, number, half].tolist()
            receivers[address_lane, element] = lane
        address_lanes = range(number * MATRIX_ROWS, (number + 1) * MATRIX_ROWS)

        def cell_at(row: int, column: int) -> Cell:
            address_lane = address_lanes[row]
            receiver = receivers[address_lane, column]
            subject = f"Element {column} of the row that lane {address_lane} names"
            tip = f"{subject} goes to register {number} of lane {receiver}."
            if receiver == chosen:
                return cell(f"[{receiver}]", "blue", tip, receiver)
            colour = "yellow" if address_lane == chosen else ""
            return cell(receiver, colour, tip, receiver)

        labels = [f"▶ {lane}" if lane == chosen else lane for lane in address_lanes]
        title = f"Who gets matrix {number}?"
        return grid(title, labels, range(8), cell_at, "rows by the lane that names them")

    def _verdict(self) -> list[Part]:
        """The op as MLIR, and what the verifier says of it."""
        result = self["result"].strip() or f"vector<{self['matrices']}x2xf16>"
        transpose = str(self["transpose"]).lower()
        flags = f"numTiles = {self['matrices']} : i32, transpose = {transpose}"
        op = f"nvgpu.ldmatrix %tile[%row, %col] {{{flags}}}\n    : {TILE} -> {result}"
        errors = _errors_in(op)
        if errors:
            verdict = sentence(f"✗ Rejected: {errors[0].message}", "red")
        else:
            verdict = sentence("✓ The verifier accepts it.", "green")
        return [sentence(op, is_code=True), verdict]


def _errors_in(op: str) -> list[Diagnostic]:
    program = f"func.func @f(%tile: {TILE}, %row: index, %col: index) {{\n{op}\nreturn\n}}"
    try:
        return passes.verify(program).errors
    except IRError as error:
        return [error.diagnostic]
