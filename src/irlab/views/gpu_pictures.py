"""Pictures of measurements. Each names where its figures come from."""

from collections.abc import Sequence

from matplotlib.axes import Axes

from irlab.banks import published_measurements, wavefronts
from irlab.gpu import Recording, bundled_recordings
from irlab.gpu.kernel import Timing
from irlab.gpu.report import summary
from irlab.views.picture import BLUE, DEEP_BLUE, DEEP_ORANGE, GRID, INK, MUTED, Picture, new_figure

Point = tuple[float, float]  # the predicted wavefronts, and the measured


def model_against_hardware(recordings: Sequence[Recording] | None = None) -> Picture:
    """Predicted against measured wavefronts, for published measurements and for each recording."""
    if recordings is None:
        recordings = bundled_recordings()
    plots = 1 + len(recordings)
    figure = new_figure(min(9.6, 4 * plots), 4)
    title = "Does the hardware take as long as the model says? (on the line, it does)"
    figure.suptitle(title, size=11, weight="bold")
    first, *others = figure.subplots(1, plots, squeeze=False)[0]

    points = _published_points()
    _scatter(first, "Published by others, V100 to B300\n(counters, and rounded timings)", points)
    agreeing = sum(predicted == measured for predicted, measured in points)
    lines = [f"Published: the model gives {agreeing} of {len(points)} measurements."]

    for axes, recording in zip(others, recordings, strict=True):
        _draw_recording(axes, recording)
        lines.append(f"Recorded: {summary(recording)}")
    return Picture(figure, "\n".join(lines))


def _published_points() -> list[Point]:
    points: list[Point] = []
    for row in published_measurements():
        if row.evidence != "stated rule":
            predicted = wavefronts(row.lane_byte_addresses, row.bytes_per_lane, row.op)
            points.append((predicted, row.wavefronts))
    return points


def _draw_recording(axes: Axes, recording: Recording) -> None:
    cycles_per_wavefront = recording.cycles_per_wavefront
    exact = []
    bounded = []
    for probe in recording.probes:
        point = (probe.predicted, probe.cycles / cycles_per_wavefront)
        if probe.instruction.op == "cp.async":
            bounded.append(point)
        else:
            exact.append(point)
    title = f"Recorded on {recording.device.name}\n(irlab gpu-check, {recording.date})"
    _scatter(axes, title, exact, bounded)


def _scatter(axes: Axes, title: str, exact: Sequence[Point], bounded: Sequence[Point] = ()) -> None:
    """Plot predictions that should be exact, and those that are only lower bounds."""
    axes.plot([0.8, 40], [0.8, 40], color=GRID, zorder=0)
    if bounded:
        xs, ys = zip(*bounded, strict=True)
        label = f"{len(bounded)} cp.async (a lower bound)"
        axes.scatter(xs, ys, s=18, marker="x", linewidths=0.8, color=DEEP_ORANGE, label=label)
    if exact:
        xs, ys = zip(*exact, strict=True)
        axes.scatter(xs, ys, s=18, color=DEEP_BLUE, label=f"{len(exact)} patterns")
        axes.legend(loc="lower right", fontsize=7.5)
    ticks = [1, 2, 4, 8, 16, 32]
    axes.set(xscale="log", yscale="log", aspect="equal")
    axes.set(xlabel="predicted wavefronts", ylabel="measured")
    axes.set_xticks(ticks, map(str, ticks))
    axes.set_yticks(ticks, map(str, ticks))
    axes.minorticks_off()
    axes.set_title(title, size=9)


def speed_picture(timings: Sequence[Timing]) -> Picture:
    """How fast is each kernel, beside the first?"""
    baseline = timings[0]
    names = [_bar_name(timing) for timing in timings]
    rates = [timing.rate for timing in timings]
    colours = [BLUE if timing.predicted_wavefronts else GRID for timing in timings]
    shares = [f"{rate:.0f} ({rate / baseline.rate:.0%})" for rate in rates]
    setting = f"{baseline.device}, at {baseline.size}"

    figure = new_figure(8, 1.2 + 0.38 * len(timings))
    axes = figure.subplots()
    bars = axes.barh(names, rates, color=colours, edgecolor=MUTED)
    axes.bar_label(bars, shares, padding=3, size=9, color=INK)
    axes.invert_yaxis()
    axes.margins(x=0.17)
    axes.spines[["top", "right"]].set_visible(False)
    legend = "in brackets on the left, wavefronts per shared read"
    axes.set_xlabel(f"measured {baseline.unit}; {legend}")
    axes.set_title(f"How fast is each on {setting}?", size=10, weight="bold")

    results = [f"{timing.name} {share}" for timing, share in zip(timings, shares, strict=True)]
    heading = f"{baseline.unit} measured on {baseline.device} at {baseline.size}"
    return Picture(figure, f"{heading}: {', '.join(results)}")


def _bar_name(timing: Timing) -> str:
    if timing.predicted_wavefronts:
        return f"{timing.name} ({timing.predicted_wavefronts} predicted)"
    return timing.name
