"""A Jupyter server extension: a saved notebook shows each explorer as a picture of its last state.

A live widget is only a reference into the kernel. Saved as it is, it reads "model not found" on
the next day.
"""

import functools
import json
from typing import TYPE_CHECKING, Any, NamedTuple, NotRequired, TypedDict

if TYPE_CHECKING:
    from jupyter_server.serverapp import ServerApp

KEY = "irlab"  # in a cell's metadata
FORMAT = "irlab-explorers"
VERSION = 1
LIVE_WIDGET = "application/vnd.jupyter.widget-view+json"

Json = dict[str, Any]  # a part of a notebook, whose format is Jupyter's
Settings = dict[str, object]


class OnScreen(TypedDict):
    """What an explorer shows right now. It travels from the browser to here, and is never saved."""

    widget: str
    drawing: str
    scene: object


class Record(TypedDict):
    """What one explorer keeps in its cell's metadata."""

    explorer: str
    start: Settings  # what the cell's code asked for
    settings: Settings
    live: NotRequired[OnScreen]


class WidgetOutput(NamedTuple):
    cell: Json
    output: Json
    widget_id: str


def records_in(cell_metadata: Json) -> dict[str, Record] | None:
    """What a cell's explorers stored, by position.

    None if the metadata is in another format, and so must be left alone.
    """
    if KEY not in cell_metadata:
        return {}
    match cell_metadata[KEY]:
        case {"format": format, "version": version, "explorers": dict(records)}:
            if (format, version) == (FORMAT, VERSION):
                return records
    return None


def take_live_widgets(notebook: Json) -> list[WidgetOutput]:
    """Leave only the picture in each output that has a widget too, and return those outputs."""
    cells = notebook.get("cells", [])
    if not any("irlab" in "".join(cell.get("source", "")) for cell in cells):
        return []
    taken = []
    for cell in cells:
        for output in cell.get("outputs", []):
            data = output.get("data", {})
            if LIVE_WIDGET in data and "image/png" in data:
                widget = data.pop(LIVE_WIDGET)
                taken.append(WidgetOutput(cell, output, widget["model_id"]))
    return taken


def freeze_explorers(notebook: Json) -> None:
    """Replace each live explorer by a picture of its last scene, and the settings behind it."""
    outputs = take_live_widgets(notebook)
    on_screen = _take_scenes(notebook)
    for cell, output, widget_id in outputs:
        if widget_id not in on_screen:
            continue  # it was never touched, so the picture that came with it is right
        record, live = on_screen[widget_id]
        changed = _changed_settings(record)
        if changed:
            _insert_after(cell["outputs"], output, _settings_output(changed))
        output["data"].update(_still(live["drawing"], json.dumps(live["scene"])))


def _insert_after(outputs: list[Json], output: Json, new: Json) -> None:
    # By identity, since two explorers in one cell may have equal outputs.
    position = next(number for number, each in enumerate(outputs) if each is output)
    outputs.insert(position + 1, new)


def _take_scenes(notebook: Json) -> dict[str, tuple[Record, OnScreen]]:
    """Remove the scenes from a notebook's metadata. Return each with its record, by widget id."""
    on_screen = {}
    for cell in notebook.get("cells", []):
        records = records_in(cell.get("metadata", {})) or {}
        for record in records.values():
            live = record.pop("live", None)
            if live:
                on_screen[live["widget"]] = (record, live)
    return on_screen


def _changed_settings(record: Record) -> Settings:
    start = record["start"]
    return {name: value for name, value in record["settings"].items() if value != start.get(name)}


def _settings_output(changed: Settings) -> Json:
    lines = ["Run the cell to go on from your settings."]
    for name, value in changed.items():
        separator = "\n" if "\n" in str(value) else " "
        lines.append(f"{name}:{separator}{value}")
    return {"output_type": "display_data", "data": {"text/plain": "\n".join(lines)}, "metadata": {}}


# A notebook is saved every two minutes, and few explorers change in between.
@functools.lru_cache(maxsize=64)
def _still(drawing: str, scene: str) -> dict[str, str]:
    from irlab.views.stills import still_of  # here, since matplotlib would slow the server's start

    return still_of(drawing, json.loads(scene))._repr_mimebundle_()


def _before_saving(model: Json, **_: object) -> None:
    if model.get("type") == "notebook":
        freeze_explorers(model["content"])


def _load_jupyter_server_extension(server: "ServerApp") -> None:
    contents: Any = server.contents_manager
    contents.register_pre_save_hook(_before_saving)

    # A notebook saved without this extension still has dead widgets. The server has no hook for
    # opening one, so we wrap the step that checks its signature: after that, it is safe to change.
    mark_trusted_cells = contents.mark_trusted_cells

    def after_opening(notebook: Json, path: str = "") -> None:
        mark_trusted_cells(notebook, path)
        # JupyterLab can be told to store widgets whole, and then they are not dead.
        if "widgets" not in notebook["metadata"]:
            take_live_widgets(notebook)

    contents.mark_trusted_cells = after_opening
