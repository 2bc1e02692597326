"""The controls with which a reader says how a warp walks over a tile."""

from irlab.banks import ARCHITECTURES
from irlab.banks.accesses import PATTERNS, Pattern
from irlab.banks.architectures import WIDTHS
from irlab.banks.fragments import ROW_BYTES
from irlab.views.controls import menu, show_if, text_field
from irlab.words import counted

ELEMENT_BYTES = {"i8": 1, "f16": 2, "f32": 4, "f64": 8}
GPUS = {name.upper() if name == "nvidia" else f"AMD {name.upper()}": name for name in ARCHITECTURES}
LONGEST_SIDE = 128
TYPED, FUNCTION = "typed index", "my function"


class AccessChooser:
    """A menu of patterns, a width, and a field for an index that shows only while it is in use."""

    def __init__(self, name: str, pattern: Pattern, width: int | None, prefix: str = "") -> None:
        self.function = pattern if callable(pattern) else None
        is_named = isinstance(pattern, str) and pattern.isalpha() and pattern not in ("lane", "tid")
        chosen: object = pattern if is_named else TYPED
        patterns = [*PATTERNS, TYPED]
        if self.function:
            chosen = FUNCTION
            patterns.append(FUNCTION)
        widths = {"one element": 0} | {counted(size, "byte"): size for size in WIDTHS["load"]}
        self.menu = menu(name, chosen, patterns)
        self.width = menu(f"{prefix}width".replace("_", " "), width or 0, widths)
        index = str(pattern) if chosen == TYPED else "[lane][0]"
        self.index = text_field(f"{prefix}index".replace("_", " "), index, "[lane % 8][lane / 8]")
        self.controls = {name: self.menu, f"{prefix}width": self.width, f"{prefix}index": self.index}
        self.menu.observe(self._show_what_applies, "value")
        self._show_what_applies()

    def _show_what_applies(self, _change: object = None) -> None:
        self.width.disabled = self.menu.value == "ldmatrix"
        show_if(self.index, self.menu.value == TYPED)

    @property
    def pattern(self) -> Pattern:
        return self.function if self.function and self.menu.value == FUNCTION else self.name

    @property
    def name(self) -> str:
        return str(self.index.value if self.menu.value == TYPED else self.menu.value)

    def bytes_per_lane(self, element_bytes: int) -> int:
        return ROW_BYTES if self.menu.value == "ldmatrix" else int(self.width.value or element_bytes)
