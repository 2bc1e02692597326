"""What `irlab gpu-check` measured on one device, and its JSON form (see docs/gpu.md)."""

import json
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field, fields
from pathlib import Path
from typing import Any, TypeVar

from irlab.banks.architectures import WORD_BYTES
from irlab.banks.cost import BANKS, WAVEFRONT_BYTES
from irlab.gpu.device import Device
from irlab.gpu.fragments import FragmentDump
from irlab.gpu.kernel import Timing
from irlab.gpu.patterns import FLOOR
from irlab.gpu.probes import Instruction, Probe

FORMAT = "irlab-gpu-recording"
VERSION = 1

AGREES, AT_FLOOR, ABOVE_BOUND, DIFFERS = "agrees", "at the floor", "above the lower bound", "differs"

T = TypeVar("T")


class RecordingError(ValueError):
    """A file that is not a recording which this release can read."""


@dataclass
class Recording:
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
        """Calibrated on the 32-way conflict, since not every GPU serves a wavefront in every cycle."""
        column = [WAVEFRONT_BYTES * lane for lane in range(BANKS)]
        worst = (p for p in self.probes if p.instruction == Instruction("load", WORD_BYTES) and p.addresses == column)
        return max(1, next((round(probe.cycles / BANKS) for probe in worst), 1))

    def verdicts(self) -> list[str]:
        """How each probe stands to today's model.

        An instruction takes some cycles however little it does. Where the model predicts less than this floor,
        the clock cannot see the cost; all that it can show is that the pattern took no longer than the floor.
        """
        unit = self.cycles_per_wavefront
        floors = {
            (p.instruction, p.group_size): round(p.cycles / unit) for p in self.probes if p.name.startswith(FLOOR)
        }

        def verdict(probe: Probe) -> str:
            measured, predicted = round(probe.cycles / unit), probe.predicted
            if measured == predicted:
                return AGREES
            if measured > predicted and probe.instruction.op == "cp.async":
                return ABOVE_BOUND
            return AT_FLOOR if predicted < measured == floors.get((probe.instruction, probe.group_size)) else DIFFERS

        return [verdict(probe) for probe in self.probes]

    @property
    def passed(self) -> bool:
        return not self.wrong and DIFFERS not in self.verdicts() and all(dump.agrees for dump in self.fragments)

    def to_json(self) -> str:
        document = {"format": FORMAT, "version": VERSION, **asdict(self)}
        # Derived figures are written for other readers. Loading works them out again from the raw ones.
        for row, probe in zip(document["probes"], self.probes, strict=True):
            row |= {"predicted_wavefronts": probe.predicted, "cycles": round(probe.cycles, 3)}
        for row, timing in zip(
            document["transposes"] + document["matmuls"], self.transposes + self.matmuls, strict=True
        ):
            row |= {"median_ms": timing.milliseconds, "rate": round(timing.rate, 1)}

        def one_row_per_line(value: object) -> str:
            if isinstance(value, list) and value:
                return "[\n" + ",\n".join(map(json.dumps, value)) + "\n]"
            return json.dumps(value)

        return "{\n" + ",\n".join(f'"{key}": {one_row_per_line(value)}' for key, value in document.items()) + "\n}\n"

    @classmethod
    def load(cls, path: str | Path) -> "Recording":
        try:
            document = json.loads(Path(path).read_bytes())
            if document["format"] != FORMAT:
                raise ValueError(f"its format is {document['format']!r}")
            if document["version"] > VERSION:
                raise ValueError(f"it has version {document['version']}, so it needs a newer irlab")
            probes = (row | {"instruction": Instruction(**row["instruction"])} for row in document["probes"])
            return cls(
                device=Device(**document["device"]),
                probes=_build(Probe, probes),
                fragments=_build(FragmentDump, document["fragments"]),
                transposes=_build(Timing, document["transposes"]),
                matmuls=_build(Timing, document["matmuls"]),
                **{key: document[key] for key in ("date", "irlab", "skipped", "wrong")},
            )
        except (KeyError, TypeError, ValueError) as error:
            cause = f"it has no {error}" if isinstance(error, KeyError) else error
            raise RecordingError(f"{path} cannot be read as a recording of `irlab gpu-check`: {cause}") from error


def _build(kind: type[T], rows: Iterable[dict[str, Any]]) -> list[T]:
    names = [field.name for field in fields(kind)]  # type: ignore[arg-type]
    return [kind(**{name: row[name] for name in names}) for row in rows]


def bundled_recordings() -> list[Recording]:
    """The recordings that come with irlab."""
    return [Recording.load(path) for path in sorted(Path(__file__).with_name("recordings").glob("*.json"))]
