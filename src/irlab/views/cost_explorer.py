"""The cost of an access against its stride, and of a column against the padding."""

from irlab.banks import ideal_wavefronts, wavefronts
from irlab.banks.cost import LANES
from irlab.views.controls import menu, row, slider
from irlab.views.sheets import Cell, Part, SheetExplorer, bars, cell, sentence

STRIDES = range(34)
PADDINGS = range(17)
LONGEST_ROW = 64


class CostExplorer(SheetExplorer):
    """Bar charts of the wavefronts that each stride and each padding take.

    Each lane moves `width` bytes. Strides, rows and padding are counted in accesses of that width.
    """

    def __init__(self, width: int = 4, row_length: int = 32, op: str = "load") -> None:
        controls = {
            "width": menu("width", width, {f"{size} bytes": size for size in (4, 8, 16)}),
            "op": menu("direction", op, ["load", "store"]),
            "row_length": slider("row length", row_length, 1, LONGEST_ROW),
        }
        super().__init__(controls, [row(*controls.values())])

    def pick(self, number: int) -> None:
        self["row_length"] = number

    def _bar(self, stride: int) -> Cell:
        width = self["width"]
        stride_bytes = stride * width
        addresses = [lane * stride_bytes for lane in range(LANES)]
        cost = wavefronts(addresses, width, self["op"])
        ideal = ideal_wavefronts(addresses, width, self["op"])

        colour = "blue" if cost == ideal else "orange"
        subject = f"A stride of {stride} ({stride_bytes} bytes)"
        tip = f"{subject} takes {cost}, where the ideal is {ideal}."
        row_length = stride if 1 <= stride <= LONGEST_ROW else None
        return cell(cost, colour, tip, pick=row_length)

    def _advice(self, padded: list[Cell]) -> str:
        """The least padding that brings a column down to the ideal, in words."""
        least = next(padding for padding, bar in enumerate(padded) if bar["colour"] == "blue")
        if least == 0:
            return "That is the ideal."
        cost = padded[least]["text"]
        return f"A padding of {least} ({least * self['width']} bytes a row) makes it {cost}."

    def parts(self) -> list[Part]:
        length = self["row_length"]
        unit = f"in {self['width']}-byte units"
        strided = [self._bar(stride) for stride in STRIDES]
        padded = [self._bar(length + padding) for padding in PADDINGS]
        stride_title = "How many wavefronts does each stride take?"
        padding_title = f"And a column, if rows of {length} are padded?"
        unpadded = f"With rows of {length}, a column takes {padded[0]['text']}."
        return [
            bars(stride_title, STRIDES, strided, f"stride, {unit}"),
            bars(padding_title, PADDINGS, padded, f"padding, {unit}"),
            sentence(f"{unpadded} {self._advice(padded)}"),
        ]
