"""The bank explorer: a tile, a warp's access to it, and the queues that form at the banks."""

from collections.abc import Iterable

from irlab import gpu
from irlab.banks import Layout, TileAccess, tile_access
from irlab.banks.accesses import Pattern
from irlab.banks.architectures import WORD_BYTES
from irlab.banks.cost import LANES
from irlab.views.access_controls import ELEMENT_BYTES, GPUS, LONGEST_SIDE, AccessChooser
from irlab.views.bank_scene import panel
from irlab.views.controls import button, menu, note, row, show_if, slider
from irlab.views.explorer import Explorer
from irlab.views.scenes import BankScene, Panel
from irlab.words import counted

SWIZZLES = {"none": "none", "XOR": "xor", "MLIR's": "mlir"}
RIVALS = {
    "nothing": "none",
    "row-major": "row-major",
    "padded": "padded",
    "XOR swizzle": "xor",
    "MLIR's swizzle": "mlir",
}
SWIZZLE_NAMES = {"xor": "XOR swizzle", "mlir": "MLIR's swizzle"}
USUAL_CONTROLS = ("columns", "access", "padding", "swizzle")
MOST_PADDING = 32
LONGEST_STRIDE = 64


class BankExplorer(Explorer):
    """Watch one warp's access being served, wavefront by wavefront.

    `access` is row, column, strided, broadcast or ldmatrix; or an index expression, or a function
    of the lane. `arch` is nvidia or one of AMD's. `width` is the bytes per lane, or None for one
    element. `swizzle` is None, "xor" (fitted to the width) or "mlir". `compare` is a second layout,
    shown whenever it differs from yours: None, "row-major", "padded", "xor" or "mlir". `show` names
    the controls that are in view at first.
    """

    def __init__(
        self,
        rows: int = 32,
        columns: int = 32,
        element: str = "f32",
        access: Pattern = "column",
        *,
        width: int | None = None,
        stride: int = 2,
        op: str = "load",
        padding: int = 0,
        swizzle: str | None = None,
        compare: str | None = "row-major",
        arch: str = "nvidia",
        show: str | Iterable[str] | None = None,
    ) -> None:
        self.chooser = AccessChooser("access", access, width)
        controls = {
            "rows": slider("rows", rows, 1, LONGEST_SIDE),
            "columns": slider("columns", columns, 1, LONGEST_SIDE),
            "element": menu("element", element, list(ELEMENT_BYTES)),
            **self.chooser.controls,
            "stride": slider("stride", stride, 0, LONGEST_STRIDE),
            "padding": slider("padding", padding, 0, MOST_PADDING),
            "swizzle": menu("swizzle", swizzle or "none", SWIZZLES),
            "compare": menu("compare to", compare or "none", RIVALS),
            "op": menu("direction", op, ["load", "store"]),
            "arch": menu("GPU", arch.lower(), GPUS),
        }
        self.measure_button = button("Measure on my GPU")
        self.measure_button.on_click(self.measure)
        self.measurement = note()

        in_view = _controls_in_view(show, width)
        unknown = in_view - controls.keys()
        if unknown:
            known = ", ".join(controls)
            raise ValueError(f"there is no control {min(unknown)!r} to show: choose from {known}")
        shown = [control for name, control in controls.items() if name in in_view]
        folded = [control for name, control in controls.items() if name not in in_view]
        buttons = [self.measure_button, self.measurement]
        super().__init__("banks", controls, above=[row(*shown)], more=folded, buttons=buttons)
        self.refresh()

    @property
    def access(self) -> TileAccess:
        """The access that the controls describe. Its `.layout` is what the GPU kernels take."""
        return self._access_to(self._laid_out(self["padding"], self["swizzle"]))

    @property
    def _bytes_per_lane(self) -> int:
        return self.chooser.bytes_per_lane(ELEMENT_BYTES[self["element"]])

    def _laid_out(self, padding: int, swizzle: str) -> Layout:
        layout = Layout(self["rows"], self["columns"], ELEMENT_BYTES[self["element"]], padding)
        if swizzle == "xor":
            return layout.swizzled(self._bytes_per_lane)
        if swizzle == "mlir":
            return layout.swizzled_like_mlir()
        return layout

    def _access_to(self, layout: Layout) -> TileAccess:
        pattern = self.chooser.pattern
        width = self._bytes_per_lane
        return tile_access(
            layout, pattern, width, stride=self["stride"], op=self["op"], arch=self["arch"]
        )

    def _rival(self) -> Layout:
        """The layout that the "compare to" menu names."""
        if self["compare"] != "padded":
            return self._laid_out(0, self["compare"])
        padding_bytes = max(self._bytes_per_lane, WORD_BYTES)
        return self._laid_out(padding_bytes // ELEMENT_BYTES[self["element"]], "none")

    def _rival_panels(self, own: Layout) -> list[Panel]:
        """The panel to compare with, unless none is wanted or it would show the same layout."""
        if self["compare"] == "none":
            return []
        rival = self._rival()
        if rival == own:
            return []
        return [panel(self._access_to(rival), SWIZZLE_NAMES.get(self["compare"], ""))]

    def make_scene(self) -> BankScene:
        self.measurement.value = ""  # it was of another access
        show_if(self.controls["stride"], self["access"] == "strided")
        self.measure_button.disabled = self["arch"] != "nvidia"
        access = self.access
        panels = [panel(access, SWIZZLE_NAMES.get(self["swizzle"], ""))]
        remark = access.note
        try:
            panels += self._rival_panels(access.layout)
        except ValueError as reason:
            remark = f"{remark} No comparison: {reason}.".strip()

        tile = f"{self['rows']} x {self['columns']} {self['element']}"
        width = counted(access.bytes_per_lane, "byte")
        lines = [f"{tile}, {self.chooser.name} {self['op']}, {width} per lane"]
        lines += [f"{each['name']}: {each['words']}" for each in panels]
        if remark:
            lines.append(remark)
        return BankScene(panels=panels, note=remark, summary="\n".join(lines))

    def measure(self, _button: object = None) -> None:
        """Run the access on the GPU, and put the result beside the button."""
        self.measurement.value = "Measuring..."
        try:
            access = self.access
            measured = gpu.probe(access.addresses, access.bytes_per_lane, access.op)
        except (gpu.GpuUnavailable, gpu.WrongResult, ValueError) as reason:
            self.measurement.value = str(reason)
            return
        groups = LANES // measured.group_size
        words = f"{measured}."
        if measured.predicted < groups and not measured.instruction.matrices:
            words += f" Even an idle lane group takes a cycle, and there are {groups}."
        self.measurement.value = words


def _controls_in_view(show: str | Iterable[str] | None, width: int | None) -> set[str]:
    names = {"index", "stride"}  # which show only while the access uses them
    if isinstance(show, str):
        return names | {show}
    if show is not None:
        return names | set(show)
    if width:
        names.add("width")
    return names | set(USUAL_CONTROLS)
