"""A map of what MLIR's swizzle pass does to a buffer, by its row length and element type."""

import functools
from collections import Counter
from typing import NamedTuple

from irlab import passes
from irlab.rules.trace import detail_of
from irlab.views.controls import checkbox, menu, row
from irlab.views.sheets import Cell, Part, SheetExplorer, cell, grid, sentence

LENGTHS = ["?", "0", "2", "4", "6", "8", "12", "16", "20", "24", "32", "40", "48", "64"]
LENGTHS += ["72", "96", "128", "192", "256"]
ELEMENTS = ["i8", "f16", "f32", "f64", "i256", "index"]


class Look(NamedTuple):
    mark: str
    colour: str


OUTCOMES = {
    "swizzled": Look("✓", "green"),
    "skipped": Look("–", ""),
    "crashes": Look("✗", "red"),
    "wrong": Look("!", "orange"),
}


@functools.cache
def outcome_of(length: str, element: str, like_llvm_22: bool) -> tuple[str, str]:
    """What the pass does to a buffer of 16 rows, as a key of OUTCOMES, and why."""
    tile = f"memref<16x{length}x{element}, 3>"
    dynamic_size = "%i" if length == "?" else ""
    program = f"""func.func @f(%i: index, %value: {element}) {{
      %tile = memref.alloc({dynamic_size}) : {tile}
      memref.store %value, %tile[%i, %i] : {tile}
      %loaded = memref.load %tile[%i, %i] : {tile}
      return
    }}"""
    result = passes.optimize_shared_memory(program, like="llvm-22" if like_llvm_22 else None)
    step = result.steps[-1]
    if result.crash:
        return "crashes", result.crash.effect
    if step.stopped_by:
        return "skipped", f"the guard {step.stopped_by.name} stops it: {detail_of(step.stopped_by)}"
    for guard in step.guards:
        if guard.ignored:
            return "wrong", f"{guard.detail}, and does not"
    return "swizzled", f"it {step.effect}"


class PassMap(SheetExplorer):
    """A grid of buffers, each marked with what the swizzle pass does to it.

    `like_llvm_22` runs the pass without the guards that LLVM 22 lacks.
    """

    def __init__(
        self, length: int | str = 24, element: str = "f32", like_llvm_22: bool = True
    ) -> None:
        controls = {
            "length": menu("row length", str(length), LENGTHS),
            "element": menu("element", element, ELEMENTS),
            "like_llvm_22": checkbox("like LLVM 22", like_llvm_22),
        }
        super().__init__(controls, [row(*controls.values())])

    def pick(self, number: int) -> None:
        row, column = divmod(number, len(LENGTHS))
        self["length"] = LENGTHS[column]
        self["element"] = ELEMENTS[row]

    def parts(self) -> list[Part]:
        compiler = "LLVM 22" if self["like_llvm_22"] else "irlab"
        title = f"What does {compiler}'s pass do to a buffer of 16 rows?"
        axes = "element types down, row lengths across"
        return [grid(title, ELEMENTS, LENGTHS, self._cell_at, axes), self._legend(), self._story()]

    def _cell_at(self, row: int, column: int) -> Cell:
        length = LENGTHS[column]
        element = ELEMENTS[row]
        outcome, why = outcome_of(length, element, self["like_llvm_22"])
        mark, colour = OUTCOMES[outcome]
        if length == self["length"] and element == self["element"]:
            mark = f"[{mark}]"
        tip = f"{length} of {element}, {outcome}: {why}"
        return cell(mark, colour, tip, pick=row * len(LENGTHS) + column)

    def _legend(self) -> Part:
        """Each outcome's mark, and how many buffers have that outcome."""
        counts: Counter[str] = Counter()
        for length in LENGTHS:
            for element in ELEMENTS:
                outcome, _ = outcome_of(length, element, self["like_llvm_22"])
                counts[outcome] += 1
        entries = [f"{look.mark} {name}: {counts[name]}" for name, look in OUTCOMES.items()]
        return sentence("   ".join(entries))

    def _story(self) -> Part:
        """What happens to the chosen buffer, and why."""
        outcome, why = outcome_of(self["length"], self["element"], self["like_llvm_22"])
        buffer = f"memref<16x{self['length']}x{self['element']}, 3>"
        return sentence(f"{buffer}, {outcome}: {why}.", OUTCOMES[outcome].colour)
