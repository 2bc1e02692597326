"""Still pictures. A saved notebook shows the PNG, and nbval compares the line of text that goes with it."""

import base64
import io
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image

Scene = dict[str, Any]  # what an explorer's JavaScript draws

DPI = 100
COLOURS = 64

# Told apart by lightness as well as hue. The same colours are in widgets/common.css.
INK, MUTED, GRID, PAPER = "#1f2328", "#6e7781", "#d8dee4", "#ffffff"
BLUE, ORANGE, GREEN, RED = "#9ecbff", "#ffb366", "#b4e7c3", "#ffc9c9"
FILLS = {"blue": BLUE, "orange": ORANGE, "green": GREEN, "red": RED, "yellow": "#ffe94d"}
DEEP_BLUE, DEEP_ORANGE = "#0b62c4", "#b84f00"


def new_figure(width: float, height: float) -> Figure:
    """Made without pyplot, which would keep every figure alive."""
    return Figure(figsize=(width, height), dpi=DPI, facecolor=PAPER, layout="constrained")


@dataclass(frozen=True, repr=False)
class Picture:
    figure: Figure
    text: str

    def png(self) -> bytes:
        buffer = io.BytesIO()
        canvas = FigureCanvasAgg(self.figure)
        pixels, size = canvas.print_to_buffer()  # type: ignore[no-untyped-call]
        # A palette makes the file a third of the size, and these pictures have few colours.
        Image.frombytes("RGBA", size, pixels).convert("RGB").quantize(COLOURS, Image.Quantize.MAXCOVERAGE).save(
            buffer, "png"
        )
        return buffer.getvalue()

    def __repr__(self) -> str:
        return self.text

    def _repr_mimebundle_(self, **_: object) -> dict[str, str]:
        return {"image/png": base64.b64encode(self.png()).decode(), "text/plain": self.text}


def listing_figure(title: str, lines: Sequence[tuple[str, str]], most: int = 70) -> Figure:
    """Lines of fixed-width text, each with its background colour."""
    if len(lines) > most:
        lines = [*lines[:most], ("...", PAPER)]
    line_height, top = 0.185, 0.42
    height = top + line_height * len(lines) + 0.08
    figure = Figure(figsize=(9, height), dpi=DPI, facecolor=PAPER)
    figure.text(0.01, 1 - 0.2 / height, title, weight="bold", size=11, color=INK, va="center", parse_math=False)
    for number, (text, colour) in enumerate(lines):
        plain = text.encode("ascii", "replace").decode().expandtabs()  # the font has few other glyphs
        box = {"facecolor": colour, "edgecolor": "none", "pad": 1.5}
        y = 1 - (top + line_height * (number + 0.5)) / height
        figure.text(0.01, y, plain, family="monospace", size=8.5, color=INK, va="center", bbox=box, parse_math=False)
    return figure
