"""The cost of an access against its stride, and of a column against the padding."""

from typing import Any

from irlab.banks import ideal_wavefronts, wavefronts
from irlab.banks.cost import LANES
from irlab.views.controls import menu, row, slider
from irlab.views.sheets import Part, SheetExplorer, bars, cell, sentence

STRIDES = range(34)
PADDINGS = range(17)


class CostExplorer(SheetExplorer):
    """Each lane moves `width` bytes. Strides, rows and padding are counted in accesses of that width."""

    def __init__(self, width: int = 4, row_length: int = 32, op: str = "load") -> None:
        controls = {
            "width": menu("width", width, {f"{size} bytes": size for size in (4, 8, 16)}),
            "op": menu("direction", op, ["load", "store"]),
            "row_length": slider("row length", row_length, 1, 64),
        }
        super().__init__(controls, [row(*controls.values())])

    def pick(self, number: int) -> None:
        self["row_length"] = number

    def _bar(self, stride: int) -> dict[str, Any]:
        access = [self["width"] * stride * lane for lane in range(LANES)], self["width"], self["op"]
        cost, ideal = wavefronts(*access), ideal_wavefronts(*access)
        tip = f"A stride of {stride} ({stride * self['width']} bytes) takes {cost}, where the ideal is {ideal}."
        return cell(cost, "blue" if cost == ideal else "orange", tip, stride if 1 <= stride <= 64 else None)

    def parts(self) -> list[Part]:
        length, unit = self["row_length"], f"in {self['width']}-byte units"
        padded = [self._bar(length + padding) for padding in PADDINGS]
        least = next(padding for padding, bar in enumerate(padded) if bar["colour"] == "blue")
        cure = f"A padding of {least} ({least * self['width']} bytes a row) makes it {padded[least]['text']}."
        return [
            bars(
                "How many wavefronts does each stride take?", STRIDES, list(map(self._bar, STRIDES)), f"stride, {unit}"
            ),
            bars(f"And a column, if rows of {length} are padded?", PADDINGS, padded, f"padding, {unit}"),
            sentence(
                f"With rows of {length}, a column takes {padded[0]['text']}. {cure if least else 'That is the ideal.'}"
            ),
        ]
