"""The solver explorer: say how a tile is written and read, and get its best layout."""

from irlab.banks import Layout, Solution, solve, spellings, sweep
from irlab.banks.accesses import Pattern, Sweep
from irlab.banks.solver import Candidate
from irlab.views.access_controls import ELEMENT_BYTES, GPUS, LONGEST_SIDE, AccessChooser
from irlab.views.controls import menu, row, slider
from irlab.views.explorer import Explorer
from irlab.views.scenes import RankedLayout, SolverScene


class SolverExplorer(Explorer):
    """The layouts of a tile, ranked by their cost, and the best of them in every notation.

    `write` and `read` are as the bank explorer's `access`. A named pattern is carried on over the
    whole tile.
    """

    def __init__(
        self,
        rows: int = 32,
        columns: int = 32,
        element: str = "f32",
        write: Pattern = "row",
        read: Pattern = "column",
        *,
        write_width: int | None = None,
        read_width: int | None = None,
        arch: str = "nvidia",
    ) -> None:
        self.write = AccessChooser("write", write, write_width, "write_")
        self.read = AccessChooser("read", read, read_width, "read_")
        controls = {
            "rows": slider("rows", rows, 1, LONGEST_SIDE),
            "columns": slider("columns", columns, 1, LONGEST_SIDE),
            "element": menu("element", element, list(ELEMENT_BYTES)),
            "arch": menu("GPU", arch.lower(), GPUS),
        }
        above = [
            row(*self.write.controls.values()),
            row(*self.read.controls.values()),
            row(controls["columns"]),
        ]
        more = [controls["rows"], controls["element"], controls["arch"]]
        controls |= self.write.controls
        controls |= self.read.controls
        super().__init__("solver", controls, above, more=more)
        self.refresh()

    @property
    def solution(self) -> Solution:
        tile = Layout(self["rows"], self["columns"], ELEMENT_BYTES[self["element"]])
        stores = self._sweep(tile, self.write, "store")
        loads = self._sweep(tile, self.read, "load")
        return solve(tile, [stores, loads])

    def _sweep(self, tile: Layout, chooser: AccessChooser, op: str) -> Sweep:
        width = chooser.bytes_per_lane(tile.element_bytes)
        return sweep(tile, chooser.pattern, width, op=op, arch=self["arch"])

    def make_scene(self) -> SolverScene:
        solution = self.solution
        return SolverScene(
            ranking=[_ranked(candidate) for candidate in solution.ranking],
            ideal=solution.ideal,
            reason=solution.reason,
            spellings=list(spellings(solution.layout).items()),
            summary=repr(solution),
        )


def _ranked(candidate: Candidate) -> RankedLayout:
    layout = candidate.layout
    return RankedLayout(
        name=candidate.name,
        wavefronts=candidate.wavefronts,
        bytes=layout.size_bytes if layout else None,
        formula=layout.c_expression() if layout else candidate.note,
    )
