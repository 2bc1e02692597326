"""What the explorers share: controls above a drawing that follows them."""

import functools
from collections.abc import Mapping, Sequence
from typing import Any

import anywidget
import ipywidgets
import traitlets

from irlab.assets import WIDGETS
from irlab.views.picture import RED, Picture, listing_figure

Scene = dict[str, Any]

LABELLED: dict[str, Any] = {"style": {"description_width": "82px"}, "layout": {"width": "auto", "flex": "1 1 200px"}}


class Drawing(anywidget.AnyWidget):
    """Shows a scene. Two things travel back: the guards whose switch is off, and the item that was clicked."""

    scene = traitlets.Dict().tag(sync=True)
    chosen = traitlets.Int(0).tag(sync=True)
    switched_off = traitlets.List(traitlets.Unicode()).tag(sync=True)


@functools.cache
def drawing_class(name: str) -> type[Drawing]:
    def joined(suffix: str) -> str:
        """A widget's code travels as one string, so it cannot import its neighbours."""
        return "\n".join((WIDGETS / f"{part}{suffix}").read_text(encoding="utf-8") for part in ("common", name))

    return type(f"Drawing_{name}", (Drawing,), {"_esm": joined(".js"), "_css": joined(".css"), "__module__": __name__})


def row(*controls: Any) -> Any:
    return ipywidgets.HBox(controls, layout={"flex_flow": "row wrap"})


def _require_within(label: str, value: int, least: int, most: int) -> None:
    if not least <= value <= most:  # which ipywidgets would silently mend
        raise ValueError(f"the explorer takes {label} from {least} to {most}, not {value}")


def slider(label: str, value: int, least: int, most: int) -> Any:
    _require_within(label, value, least, most)
    control = ipywidgets.IntSlider(value, min=least, max=most, description=label, **LABELLED)
    control.layout.flex = "1 1 290px"
    return control


def menu(label: str, value: object, options: Sequence[object] | Mapping[str, object]) -> Any:
    """No option may be None, which ipywidgets shows as an empty menu."""
    values = list(options.values() if isinstance(options, Mapping) else options)
    if value not in values:
        raise ValueError(f"{label} must be one of {', '.join(map(repr, values))}, not {value!r}")
    choices = list(options.items()) if isinstance(options, Mapping) else options
    return ipywidgets.Dropdown(options=choices, value=value, description=label, **LABELLED)


def text_field(label: str, value: str, example: str = "") -> Any:
    return ipywidgets.Text(value, description=label, placeholder=example, **LABELLED)


def code_box(text: str, most_rows: int = 22) -> Any:
    rows = min(text.count("\n") + 2, most_rows)
    return ipywidgets.Textarea(text, rows=rows, layout={"width": "auto"}, tooltip="MLIR to edit").add_class(
        "irlab-code"
    )


def checkbox(label: str, value: bool) -> Any:
    return ipywidgets.Checkbox(value, description=label, indent=False, layout={"width": "auto", "margin": "2px 12px"})


class Explorer(ipywidgets.VBox):  # type: ignore[misc]
    """A subclass works out a scene from its controls. A ValueError on the way is shown in place of the drawing."""

    def __init__(
        self, drawing: str, controls: Mapping[str, Any], above: Sequence[Any], below: Sequence[Any] = ()
    ) -> None:
        self.controls = dict(controls)
        self.drawing = drawing_class(drawing)()
        super().__init__([*above, self.drawing, *below])
        self.add_class("irlab-explorer")
        for control in self.controls.values():
            control.observe(self.refresh, "value")

    def __getitem__(self, name: str) -> Any:
        """The value of a control, by the name of its argument."""
        return self.controls[name].value

    def __setitem__(self, name: str, value: Any) -> None:
        control = self.controls[name]
        if isinstance(control, ipywidgets.IntSlider):
            _require_within(name, value, control.min, control.max)
        control.value = value

    def make_scene(self) -> Scene:
        """What the JavaScript draws. Its "summary" is the same in words."""
        raise NotImplementedError

    def make_picture(self, scene: Scene) -> Picture:
        raise NotImplementedError

    def refresh(self, _change: object = None) -> None:
        try:
            self.drawing.scene = self.make_scene()
        except ValueError as reason:
            self.drawing.scene = {"error": str(reason), "summary": str(reason)}

    @property
    def summary(self) -> str:
        return str(self.drawing.scene["summary"])

    def picture(self) -> Picture:
        scene = self.drawing.scene
        if "error" in scene:
            return Picture(
                listing_figure("Not possible", [(line, RED) for line in self.summary.splitlines()]), self.summary
            )
        return self.make_picture(scene)

    def __repr__(self) -> str:
        return self.summary

    def _repr_mimebundle_(self, **options: Any) -> dict[str, Any]:
        return {**super()._repr_mimebundle_(**options), **self.picture()._repr_mimebundle_()}
