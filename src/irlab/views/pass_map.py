"""A map of what MLIR's swizzle pass does to a buffer, by its row length and element type."""

import functools
from collections import Counter
from typing import Any

from irlab import passes
from irlab.rules.trace import detail_of
from irlab.views.controls import checkbox, menu, row
from irlab.views.sheets import Part, SheetExplorer, cell, grid, sentence

LENGTHS = [
    "?",
    "0",
    "2",
    "4",
    "6",
    "8",
    "12",
    "16",
    "20",
    "24",
    "32",
    "40",
    "48",
    "64",
    "72",
    "96",
    "128",
    "192",
    "256",
]
ELEMENTS = ["i8", "f16", "f32", "f64", "i256", "index"]
OUTCOMES = {"swizzled": ("✓", "green"), "skipped": ("–", ""), "crashes": ("✗", "red"), "wrong": ("!", "orange")}


@functools.cache
def outcome_of(length: str, element: str, like_llvm_22: bool) -> tuple[str, str]:
    """One of OUTCOMES, and why."""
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
    broken = next((guard for guard in step.guards if guard.ignored), None)
    return ("wrong", f"{broken.detail}, and does not") if broken else ("swizzled", f"it {step.effect}")


class PassMap(SheetExplorer):
    """`like_llvm_22` runs the pass without the guards that LLVM 22 lacks."""

    def __init__(self, length: int | str = 24, element: str = "f32", like_llvm_22: bool = True) -> None:
        controls = {
            "length": menu("row length", str(length), LENGTHS),
            "element": menu("element", element, ELEMENTS),
            "like_llvm_22": checkbox("like LLVM 22", like_llvm_22),
        }
        super().__init__(controls, [row(*controls.values())])

    def pick(self, number: int) -> None:
        element, length = divmod(number, len(LENGTHS))
        self["length"], self["element"] = LENGTHS[length], ELEMENTS[element]

    def parts(self) -> list[Part]:
        like, chosen = self["like_llvm_22"], (self["length"], self["element"])

        def square(row: int, column: int) -> dict[str, Any]:
            length, element = LENGTHS[column], ELEMENTS[row]
            outcome, why = outcome_of(length, element, like)
            mark, colour = OUTCOMES[outcome]
            text = f"[{mark}]" if (length, element) == chosen else mark
            return cell(text, colour, f"{length} of {element}, {outcome}: {why}", row * len(LENGTHS) + column)

        counts = Counter(outcome_of(length, element, like)[0] for length in LENGTHS for element in ELEMENTS)
        outcome, why = outcome_of(*chosen, like)
        title = f"What does {'LLVM 22' if like else 'irlab'}'s pass do to a buffer of 16 rows?"
        return [
            grid(title, ELEMENTS, LENGTHS, square, "element types down, row lengths across"),
            sentence("   ".join(f"{mark} {name}: {counts[name]}" for name, (mark, _) in OUTCOMES.items())),
            sentence(f"memref<16x{chosen[0]}x{chosen[1]}, 3>, {outcome}: {why}.", OUTCOMES[outcome][1]),
        ]
