"""What `irlab gpu-check` measured on one device, and its JSON form (see docs/gpu.md)."""

import json
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field, fields
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from irlab.banks.architectures import WORD_BYTES
from irlab.banks.cost import BANKS, WAVEFRONT_BYTES
from irlab.gpu.device import Device
from irlab.gpu.fragments import FragmentDump
from irlab.gpu.kernel import Timing
from irlab.gpu.patterns import FLOOR
from irlab.gpu.probes import Instruction, Probe

if TYPE_CHECKING:
    from _typeshed import DataclassInstance

FORMAT = "irlab-gpu-recording"
VERSION = 1

AGREES = "agrees"
AT_FLOOR = "at the floor"
ABOVE_BOUND = "above the lower bound"
DIFFERS = "differs"

Row = TypeVar("Row", bound="DataclassInstance")


class RecordingError(ValueError):
    """A file that is not a recording which this release can read."""


@dataclass
class Recording:
    """Every figure from one run of `irlab gpu-check`."""

    device: Device
    date: str
    irlab: str
    probes: list[Probe] = field(default_factory=list)
    fragments: list[FragmentDump] = field(default_factory=list)
    transposes: list[Timing] = field(default_factory=list)
    matmuls: list[Timing] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)  # why a part could not run
    wrong: list[str] = field(default_factory=list)  # kernels whose output failed its check

    @property
    def cycles_per_wavefront(self) -> int:
        """The cycles that a wavefront takes, since not every GPU serves one in every cycle.

        It is calibrated on the 32-way conflict.
        """
        word_load = Instruction("load", WORD_BYTES)
        one_bank = [WAVEFRONT_BYTES * lane for lane in range(BANKS)]
        for probe in self.probes:
            if probe.instruction == word_load and probe.addresses == one_bank:
                return max(1, round(probe.cycles / BANKS))
        return 1

    def verdicts(self) -> list[str]:
        """How each probe stands to today's model.

        An instruction takes some cycles however little it does. Where the model predicts less than
        this floor, the clock cannot see the cost; all that it can show is that the pattern took no
        longer than the floor.
        """
        unit = self.cycles_per_wavefront
        floors = {}
        for probe in self.probes:
            if probe.name.startswith(FLOOR):
                floors[probe.instruction, probe.group_size] = round(probe.cycles / unit)

        def verdict(probe: Probe) -> str:
            measured = round(probe.cycles / unit)
            predicted = probe.predicted
            if measured == predicted:
                return AGREES
            if measured < predicted:
                return DIFFERS
            if probe.instruction.op == "cp.async":
                return ABOVE_BOUND
            floor = floors.get((probe.instruction, probe.group_size))
            return AT_FLOOR if measured == floor else DIFFERS

        return [verdict(probe) for probe in self.probes]

    @property
    def passed(self) -> bool:
        """Whether every kernel's output was right, and no measurement contradicts the model."""
        if self.wrong or DIFFERS in self.verdicts():
            return False
        return all(dump.agrees for dump in self.fragments)

    def to_json(self) -> str:
        document = {"format": FORMAT, "version": VERSION, **asdict(self)}
        # Derived figures are written for other readers. Loading works them out again.
        for row, probe in zip(document["probes"], self.probes, strict=True):
            row["predicted_wavefronts"] = probe.predicted
            row["cycles"] = round(probe.cycles, 3)
        timing_rows = document["transposes"] + document["matmuls"]
        for row, timing in zip(timing_rows, self.transposes + self.matmuls, strict=True):
            row["median_ms"] = timing.milliseconds
            row["rate"] = round(timing.rate, 1)

        entries = [f'"{key}": {_one_row_per_line(value)}' for key, value in document.items()]
        return "{\n" + ",\n".join(entries) + "\n}\n"

    @classmethod
    def load(cls, path: str | Path) -> "Recording":
        """Reads what `to_json` wrote. Raises RecordingError for any other contents."""
        try:
            return cls._from_json(Path(path).read_bytes())
        except (KeyError, TypeError, ValueError) as error:
            cause = f"it has no {error}" if isinstance(error, KeyError) else error
            message = f"{path} cannot be read as a recording of `irlab gpu-check`: {cause}"
            raise RecordingError(message) from error

    @classmethod
    def _from_json(cls, text: bytes) -> "Recording":
        document = json.loads(text)
        if document["format"] != FORMAT:
            raise ValueError(f"its format is {document['format']!r}")
        if document["version"] > VERSION:
            raise ValueError(f"it has version {document['version']}, so it needs a newer irlab")
        probes = (
            row | {"instruction": Instruction(**row["instruction"])} for row in document["probes"]
        )
        return cls(
            device=Device(**document["device"]),
            probes=_build(Probe, probes),
            fragments=_build(FragmentDump, document["fragments"]),
            transposes=_build(Timing, document["transposes"]),
            matmuls=_build(Timing, document["matmuls"]),
            date=document["date"],
            irlab=document["irlab"],
            skipped=document["skipped"],
            wrong=document["wrong"],
        )


def _one_row_per_line(value: object) -> str:
    """The value as JSON, with each item of a list on a line of its own."""
    if isinstance(value, list) and value:
        return "[\n" + ",\n".join(map(json.dumps, value)) + "\n]"
    return json.dumps(value)


def _build(kind: type[Row], rows: Iterable[dict[str, object]]) -> list[Row]:
    """A dataclass from each row. Keys that are no field of it, the derived ones, are left out."""
    names = [field.name for field in fields(kind)]
    built = []
    for row in rows:
        arguments = {name: row[name] for name in names}
        built.append(kind(**arguments))
    return built


def bundled_recordings() -> list[Recording]:
    """The recordings that come with irlab."""
    folder = Path(__file__).with_name("recordings")
    return [Recording.load(path) for path in sorted(folder.glob("*.json"))]
