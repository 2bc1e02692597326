"""A Jupyter server extension: a saved notebook shows each explorer as a picture of its last state.

A live widget is only a reference into the kernel. Saved as it is, it reads "model not found" on the next day.
"""

import functools
import json
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from jupyter_server.serverapp import ServerApp

KEY = "irlab"  # in a cell's metadata
FORMAT = "irlab-explorers"
VERSION = 1
LIVE_WIDGET = "application/vnd.jupyter.widget-view+json"

Json = dict[str, Any]
Settings = dict[str, object]


def records_in(cell_metadata: Json) -> dict[str, Json] | None:
    """What a cell's explorers stored, by position. None if it is not in this format, and must be left alone."""
    if KEY not in cell_metadata:
        return {}
    match cell_metadata[KEY]:
        case {"format": format, "version": version, "explorers": dict(records)}:
            if (format, version) == (FORMAT, VERSION):
                return records
    return None


def take_live_widgets(notebook: Json) -> list[tuple[Json, Json, str]]:
    """Leave only the picture in each output that has one. Returns the cell, output and widget id of each."""
    cells = notebook.get("cells", [])
    if not any("irlab" in "".join(cell.get("source", "")) for cell in cells):
        return []
    taken = []
    for cell in cells:
        for output in cell.get("outputs", []):
            data = output.get("data", {})
            if LIVE_WIDGET in data and "image/png" in data:
                taken.append((cell, output, data.pop(LIVE_WIDGET)["model_id"]))
    return taken


def freeze_explorers(notebook: Json) -> None:
    """Replace each live explorer by a picture of its last scene, and the settings that led to it."""
    outputs = take_live_widgets(notebook)
    on_screen = _take_scenes(notebook)
    for cell, output, widget_id in outputs:
        if widget_id not in on_screen:
            continue  # it was never touched, so the picture that came with it is right
        record, live = on_screen[widget_id]
        if changed := _changed_settings(record):
            after = next(number for number, each in enumerate(cell["outputs"], 1) if each is output)
            cell["outputs"].insert(after, _settings_output(changed))
        output["data"].update(_still(live["drawing"], json.dumps(live["scene"])))


def _take_scenes(notebook: Json) -> dict[str, tuple[Json, Json]]:
    """Remove the scenes, which only travel from the browser to here. Returns (record, live) by widget id."""
    on_screen = {}
    for cell in notebook.get("cells", []):
        for record in (records_in(cell.get("metadata", {})) or {}).values():
            if live := record.pop("live", None):
                on_screen[live["widget"]] = record, live
    return on_screen


def _changed_settings(record: Json) -> Settings:
    return {name: value for name, value in record["settings"].items() if value != record["start"].get(name)}


def _settings_output(changed: Settings) -> Json:
    lines = ["Run the cell to go on from your settings."]
    for name, value in changed.items():
        separator = "\n" if "\n" in str(value) else " "
        lines.append(f"{name}:{separator}{value}")
    return {"output_type": "display_data", "data": {"text/plain": "\n".join(lines)}, "metadata": {}}


@functools.lru_cache(maxsize=64)  # a notebook is saved every two minutes, and few explorers change in between
def _still(drawing: str, scene: str) -> dict[str, str]:
    from irlab.views.stills import still_of  # here, since matplotlib would slow the server's start

    return still_of(drawing, json.loads(scene))._repr_mimebundle_()


def _before_saving(model: Json, **_: object) -> None:
    if model.get("type") == "notebook":
        freeze_explorers(model["content"])


def _load_jupyter_server_extension(server: "ServerApp") -> None:
    contents: Any = server.contents_manager
    contents.register_pre_save_hook(_before_saving)

    # A notebook saved without this extension still has dead widgets. The server has no hook for opening one,
    # but it marks each as trusted or not, and what the signature covers may change after that.
    mark_trusted_cells = contents.mark_trusted_cells

    def after_opening(notebook: Json, path: str = "") -> None:
        mark_trusted_cells(notebook, path)
        if "widgets" not in notebook["metadata"]:  # where JupyterLab can be told to store them whole
            take_live_widgets(notebook)

    contents.mark_trusted_cells = after_opening
