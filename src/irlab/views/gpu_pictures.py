"""Pictures of measurements. Each names where its figures come from."""

from collections.abc import Sequence

from matplotlib.axes import Axes

from irlab.banks import published_measurements, wavefronts
from irlab.gpu import Recording, bundled_recordings
from irlab.gpu.kernel import Timing
from irlab.gpu.report import summary
from irlab.views.picture import BLUE, DEEP_BLUE, DEEP_ORANGE, GRID, INK, MUTED, Picture, new_figure


def model_against_hardware(recordings: Sequence[Recording] | None = None) -> Picture:
    """Predicted against measured wavefronts: for other people's measurements, and for each recording."""
    recordings = bundled_recordings() if recordings is None else recordings
    figure = new_figure(min(9.6, 4 * (1 + len(recordings))), 4)
    figure.suptitle("Does the hardware take as long as the model says? (on the line, it does)", size=11, weight="bold")
    first, *others = figure.subplots(1, 1 + len(recordings), squeeze=False)[0]

    published = [row for row in published_measurements() if row.evidence != "stated rule"]
    pairs = [(wavefronts(row.lane_byte_addresses, row.bytes_per_lane, row.op), row.wavefronts) for row in published]
    _scatter(first, "Published by others, V100 to B300\n(counters, and rounded timings)", pairs)
    lines = [f"Published: the model gives {sum(a == b for a, b in pairs)} of {len(pairs)} measurements."]

    for axes, recording in zip(others, recordings, strict=True):
        unit = recording.cycles_per_wavefront
        exact, bounded = (
            [(p.predicted, p.cycles / unit) for p in recording.probes if (p.instruction.op == "cp.async") == wanted]
            for wanted in (False, True)
        )
        _scatter(axes, f"Recorded on {recording.device.name}\n(irlab gpu-check, {recording.date})", exact, bounded)
        lines.append(f"Recorded: {summary(recording)}")
    return Picture(figure, "\n".join(lines))


def _scatter(
    axes: Axes, title: str, exact: Sequence[tuple[float, float]], bounded: Sequence[tuple[float, float]] = ()
) -> None:
    axes.plot([0.8, 40], [0.8, 40], color=GRID, zorder=0)
    if bounded:
        axes.scatter(
            [x for x, _ in bounded],
            [y for _, y in bounded],
            s=18,
            marker="x",
            linewidths=0.8,
            color=DEEP_ORANGE,
            label=f"{len(bounded)} cp.async (a lower bound)",
        )
    if exact:
        axes.scatter(
            [x for x, _ in exact], [y for _, y in exact], s=18, color=DEEP_BLUE, label=f"{len(exact)} patterns"
        )
        axes.legend(loc="lower right", fontsize=7.5)
    ticks = [1, 2, 4, 8, 16, 32]
    axes.set(xscale="log", yscale="log", aspect="equal", xlabel="predicted wavefronts", ylabel="measured")
    axes.set_xticks(ticks, map(str, ticks))
    axes.set_yticks(ticks, map(str, ticks))
    axes.minorticks_off()
    axes.set_title(title, size=9)


def speed_picture(timings: Sequence[Timing]) -> Picture:
    """How fast is each kernel, beside the first?"""
    yardstick = timings[0]
    figure = new_figure(8, 1.2 + 0.38 * len(timings))
    axes = figure.subplots()
    names = [t.name + (f" ({t.predicted_wavefronts} predicted)" if t.predicted_wavefronts else "") for t in timings]
    bars = axes.barh(
        names,
        [t.rate for t in timings],
        color=[BLUE if t.predicted_wavefronts else GRID for t in timings],
        edgecolor=MUTED,
    )
    shares = [f"{t.rate:.0f} ({t.rate / yardstick.rate:.0%})" for t in timings]
    axes.bar_label(bars, shares, padding=3, size=9, color=INK)
    axes.invert_yaxis()
    axes.margins(x=0.17)
    axes.spines[["top", "right"]].set_visible(False)
    axes.set_xlabel(f"measured {yardstick.unit}; in brackets on the left, wavefronts per shared read")
    axes.set_title(f"How fast is each on {yardstick.device}, at {yardstick.size}?", size=10, weight="bold")
    results = ", ".join(f"{t.name} {share}" for t, share in zip(timings, shares, strict=True))
    return Picture(figure, f"{yardstick.unit} measured on {yardstick.device} at {yardstick.size}: {results}")
