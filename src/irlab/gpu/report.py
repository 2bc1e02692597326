"""A recording as plain text: predicted beside measured."""

from collections import Counter
from itertools import groupby

from irlab.gpu.kernel import Timing
from irlab.gpu.recording import AGREES, DIFFERS, Recording
from irlab.words import counted


def report(recording: Recording) -> str:
    device = recording.device
    sections = [
        f"Measured on {device}, {recording.date} (driver for CUDA {device.driver_cuda}, NVRTC {device.nvrtc})",
        probe_table(recording),
        "\n".join(map(str, recording.fragments)),
        timing_table("Transpose", recording.transposes),
        timing_table("Matmul", recording.matmuls),
        "\n".join(f"Skipped: {reason}" for reason in recording.skipped),
        "\n".join(f"WRONG: {reason}" for reason in recording.wrong),
        summary(recording),
    ]
    return "\n\n".join(filter(None, sections))


def summary(recording: Recording) -> str:
    counts = Counter({AGREES: 0, DIFFERS: 0})
    counts.update(recording.verdicts())
    verdicts = ", ".join(f"{verdict}: {count}" for verdict, count in counts.most_common())
    return f"{counted(len(recording.probes), 'pattern')} on {recording.device.name}. {verdicts.capitalize()}."


def probe_table(recording: Recording) -> str:
    """For each instruction: its cheapest and dearest pattern, and every pattern on which the model is wrong."""
    unit = recording.cycles_per_wavefront
    lines = [
        f"Wavefronts per instruction, at {counted(unit, 'cycle')} each",
        f"  {'instruction':<19}{'pattern':<38}{'predicted':>9}{'measured':>10}",
    ]
    judged = zip(recording.probes, recording.verdicts(), strict=True)
    for instruction, group in groupby(judged, key=lambda pair: pair[0].instruction):
        rows = list(group)
        dearest = max(rows, key=lambda row: row[0].predicted)
        for probe, verdict in [row for row in rows if row is rows[0] or row is dearest or row[1] == DIFFERS]:
            figures = f"{probe.predicted:>9}{probe.cycles / unit:>10.2f}"
            lines.append(f"  {instruction!s:<19}{probe.name:<38}{figures}  {verdict}")
    return "\n".join(lines)


def timing_table(title: str, timings: list[Timing]) -> str:
    """Each kernel beside the first, which is the yardstick."""
    if not timings:
        return ""
    yardstick = timings[0]
    lines = [
        f"{title} of {yardstick.size} on {yardstick.device}",
        "  "
        f"{'kernel':<12}{'predicted wavefronts':>21}{'measured ms':>13}{yardstick.unit:>9}{'of ' + yardstick.name:>11}",
    ]
    for timing in timings:
        figures = f"{timing.milliseconds:>13.3f}{timing.rate:>9.0f}{timing.rate / yardstick.rate:>11.0%}"
        lines.append(f"  {timing.name:<12}{timing.predicted_wavefronts or '':>21}{figures}")
    return "\n".join(lines)
