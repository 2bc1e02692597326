"""Still pictures. A saved notebook shows the PNG, and nbval compares the text that goes with it."""

import base64
import io
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass

from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image

from irlab.views.scenes import Scene as Scene

Line = tuple[str, str]  # of a listing: its text and its background colour

DPI = 100
PALETTE_SIZE = 64
LINE_WIDTH = 122  # the characters that fit across a listing

# A listing's measures, in inches.
LINE_HEIGHT = 0.185
TITLE_HEIGHT = 0.42

# Told apart by lightness as well as hue. The same colours are in widgets/common.css.
INK = "#1f2328"
MUTED = "#6e7781"
GRID = "#d8dee4"
PAPER = "#ffffff"
BLUE = "#9ecbff"
ORANGE = "#ffb366"
GREEN = "#b4e7c3"
RED = "#ffc9c9"
YELLOW = "#ffe94d"
DEEP_BLUE = "#0b62c4"
DEEP_ORANGE = "#b84f00"
FILLS = {"blue": BLUE, "orange": ORANGE, "green": GREEN, "red": RED, "yellow": YELLOW}


def new_figure(width: float, height: float) -> Figure:
    """A figure that is made without pyplot, which would keep every figure alive."""
    return Figure(figsize=(width, height), dpi=DPI, facecolor=PAPER, layout="constrained")


@dataclass(frozen=True, repr=False)
class Picture:
    figure: Figure
    text: str

    def png(self) -> bytes:
        canvas = FigureCanvasAgg(self.figure)
        pixels, size = canvas.print_to_buffer()  # type: ignore[no-untyped-call]
        image = Image.frombytes("RGBA", size, pixels).convert("RGB")
        # A palette makes the file a third of the size, and these pictures have few colours.
        image = image.quantize(PALETTE_SIZE, Image.Quantize.MAXCOVERAGE)
        buffer = io.BytesIO()
        image.save(buffer, "png")
        return buffer.getvalue()

    def __repr__(self) -> str:
        return self.text

    def _repr_mimebundle_(self, **_: object) -> dict[str, str]:
        return {"image/png": base64.b64encode(self.png()).decode(), "text/plain": self.text}


def wrapped(text: str, colour: str) -> list[Line]:
    """A text as lines of a listing, with each line after the first indented."""
    pieces = textwrap.wrap(text, LINE_WIDTH, subsequent_indent=" " * 10, drop_whitespace=False)
    return [(piece, colour) for piece in pieces]


def listing_figure(title: str, lines: Sequence[Line], most: int = 70) -> Figure:
    """Lines of fixed-width text, each with its background colour."""
    if len(lines) > most:
        lines = [*lines[:most], ("...", PAPER)]
    height = TITLE_HEIGHT + LINE_HEIGHT * len(lines) + 0.08
    figure = Figure(figsize=(9, height), dpi=DPI, facecolor=PAPER)
    plain = {"color": INK, "va": "center", "parse_math": False}

    figure.text(0.01, 1 - 0.2 / height, title, plain, weight="bold", size=11)
    for number, (text, colour) in enumerate(lines):
        in_ascii = text.encode("ascii", "replace").decode()  # the font has few other glyphs
        box = {"facecolor": colour, "edgecolor": "none", "pad": 1.5}
        from_top = TITLE_HEIGHT + LINE_HEIGHT * (number + 0.5)
        y = 1 - from_top / height
        figure.text(0.01, y, in_ascii.expandtabs(), plain, family="monospace", size=8.5, bbox=box)
    return figure
