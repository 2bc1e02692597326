"""The solver explorer: say how a tile is written and read, and get its best layout in every notation."""

from irlab.banks import Layout, Solution, solve, spellings, sweep
from irlab.banks.accesses import Pattern
from irlab.views.access_controls import ELEMENT_BYTES, GPUS, LONGEST_SIDE, AccessChooser
from irlab.views.controls import menu, row, slider
from irlab.views.explorer import Explorer, Scene


class SolverExplorer(Explorer):
    """`write` and `read` are as the bank explorer's `access`. A named pattern is carried on over the whole tile."""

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
        super().__init__(
            "solver",
            controls | self.write.controls | self.read.controls,
            above=[row(*self.write.controls.values()), row(*self.read.controls.values()), row(controls["columns"])],
            more=[controls["rows"], controls["element"], controls["arch"]],
        )
        self.refresh()

    @property
    def solution(self) -> Solution:
        tile = Layout(self["rows"], self["columns"], ELEMENT_BYTES[self["element"]])
        accesses = [
            sweep(tile, chooser.pattern, chooser.bytes_per_lane(tile.element_bytes), op=op, arch=self["arch"])
            for chooser, op in ((self.write, "store"), (self.read, "load"))
        ]
        return solve(tile, accesses)

    def make_scene(self) -> Scene:
        solution = self.solution
        ranking = [
            {
                "name": each.name,
                "wavefronts": each.wavefronts,
                "bytes": each.layout and each.layout.size_bytes,
                "formula": each.layout.c_expression() if each.layout else each.note,
            }
            for each in solution.ranking
        ]
        return {
            "ranking": ranking,
            "ideal": solution.ideal,
            "reason": solution.reason,
            "spellings": list(spellings(solution.layout).items()),
            "summary": repr(solution),
        }
