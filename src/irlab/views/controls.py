"""The sliders, menus and fields of an explorer.

They refuse a value that ipywidgets would silently change.
"""

import operator
from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

import ipywidgets

Widget: TypeAlias = ipywidgets.DOMWidget

LABEL_WIDTH = "78px"


def _labelled(label: str, least_width: int) -> dict[str, object]:
    layout = {"width": "auto", "flex": f"1 1 {least_width}px", "max_width": "480px"}
    return {"description": label, "style": {"description_width": LABEL_WIDTH}, "layout": layout}


def row(*controls: Widget) -> Widget:
    return ipywidgets.HBox(controls, layout={"flex_flow": "row wrap"})


def show_if(widget: Widget, condition: bool) -> None:
    widget.layout.display = None if condition else "none"


def slider(label: str, value: int, least: int, most: int) -> Widget:
    control = ipywidgets.IntSlider(least, min=least, max=most, **_labelled(label, 225))
    set_value(control, value)
    return control


def menu(label: str, value: object, options: Sequence[object] | Mapping[str, object]) -> Widget:
    """A drop-down menu. No option may be None, which ipywidgets shows as an empty menu."""
    choices: Sequence[object]
    if isinstance(options, Mapping):
        choices = list(options.items())
        values = list(options.values())
    else:
        choices = options
        values = list(options)
    if value not in values:
        raise ValueError(f"{label} must be one of {', '.join(map(repr, values))}, not {value!r}")
    return ipywidgets.Dropdown(options=choices, index=values.index(value), **_labelled(label, 200))


def text_field(label: str, value: str, example: str = "") -> Widget:
    return ipywidgets.Text(value, placeholder=example, **_labelled(label, 225))


def checkbox(label: str, value: bool) -> Widget:
    layout = {"width": "auto", "margin": "2px 10px"}
    return ipywidgets.Checkbox(bool(value), description=label, indent=False, layout=layout)


def button(label: str) -> Widget:
    return ipywidgets.Button(description=label, layout={"width": "auto", "flex": "none"})


def note() -> Widget:
    """A sentence that takes no room while it is empty."""
    return ipywidgets.Label(layout={"height": "auto"}).add_class("irlab-note")


def set_value(control: Widget, value: Any) -> None:
    """Move a control. numpy's numbers and booleans are taken as Python's."""
    if isinstance(control, ipywidgets.Checkbox):
        value = bool(value)
    elif isinstance(control, ipywidgets.IntSlider):
        value = operator.index(value)
        if not control.min <= value <= control.max:
            span = f"from {control.min} to {control.max}"
            raise ValueError(f"the explorer takes {control.description} {span}, not {value}")
    control.value = value


class Fold:
    """Controls that stay out of the way until a button is pressed.

    ipywidgets has an Accordion for this, but it cannot be opened from the keyboard.
    """

    def __init__(self, controls: Sequence[Widget]) -> None:
        self.box = row(*controls)
        self.button = button("")
        self.button.on_click(lambda _button: self.set_open(not self.is_open))
        show_if(self.button, bool(controls))
        self.set_open(False)

    def set_open(self, is_open: bool) -> None:
        self.is_open = is_open
        self.button.description = "▾ Fewer settings" if is_open else "▸ More settings"
        show_if(self.box, is_open)
