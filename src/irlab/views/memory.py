"""What a learner set in an explorer, kept in the metadata of the cell that shows it.

widgets/memory.js writes the metadata, and JupyterLab sends it back to the kernel whenever the cell
is run. docs/explorers.md gives the format.
"""

from collections import Counter
from dataclasses import dataclass

from IPython.core.getipython import get_ipython

from irlab.saving import FORMAT, KEY, VERSION, Record, Settings, records_in

_shown_by_request: Counter[str] = Counter()


@dataclass(frozen=True)
class Place:
    """Where an explorer is shown: its cell, and how many explorers come before it there."""

    cell_id: str
    position: int
    stored: object  # what the cell's metadata held for this position when the cell was run

    def settings_for(self, explorer: str, start: Settings) -> Settings:
        """The stored settings, or none if the cell's code now makes a different explorer."""
        match self.stored:
            case {"explorer": name, "start": dict(old_start), "settings": dict(settings)}:
                shared = start.keys() & old_start.keys()  # a later release may have more controls
                starts_alike = all(start[setting] == old_start[setting] for setting in shared)
                if name == explorer and starts_alike:
                    return settings
        return {}

    def order_to_store(
        self, explorer: str, start: Settings, settings: Settings
    ) -> dict[str, object]:
        """What widgets/memory.js needs in order to write the metadata."""
        return {
            "cell": self.cell_id,
            "key": KEY,
            "header": {"format": FORMAT, "version": VERSION},
            "position": self.position,
            "record": Record(explorer=explorer, start=start, settings=settings),
        }


def next_place() -> Place | None:
    """The place of the explorer that is about to be shown, or None outside a notebook's cell."""
    kernel = getattr(get_ipython(), "kernel", None)
    if kernel is None or not hasattr(kernel, "get_parent"):
        return None
    request = kernel.get_parent()
    metadata = request.get("metadata", {})
    if "cellId" not in metadata:
        return None
    records = records_in(metadata)
    if records is None:
        return None
    request_id = request["header"]["msg_id"]
    position = _shown_by_request[request_id]
    _shown_by_request[request_id] += 1
    return Place(metadata["cellId"], position, records.get(str(position)))
