"""The still picture of each explorer.

A still is drawn from the scene alone, so that the server can draw one when a notebook is saved.
"""

from collections.abc import Callable
from typing import Any

from matplotlib.figure import Figure

from irlab.views.bank_picture import bank_figure
from irlab.views.picture import (
    BLUE,
    GREEN,
    GRID,
    MUTED,
    ORANGE,
    PAPER,
    RED,
    Line,
    Picture,
    listing_figure,
    new_figure,
    wrapped,
)
from irlab.views.profile_picture import profile_figure
from irlab.views.scenes import (
    BankScene,
    RuleScene,
    Scene,
    ShapeScene,
    SheetScene,
    SolverScene,
    StepCard,
    Summarised,
)
from irlab.views.sheet_picture import sheet_picture

BLANK_LINE = ("", PAPER)
DIFF_COLOURS = {"+": GREEN, "-": RED}


def still_of(drawing: str, scene: Scene) -> Picture:
    """The picture of a scene. `drawing` names the script in `widgets/` that draws it live."""
    if "error" in scene:
        return error_still(scene)
    figure_of = FIGURES.get(drawing, _summary_figure)
    return Picture(figure_of(scene), str(scene["summary"]))


def error_still(scene: Scene) -> Picture:
    summary = str(scene["summary"])
    lines = []
    for line in summary.splitlines():
        lines += wrapped(line, RED)
    return Picture(listing_figure("Not possible", lines), summary)


def _summary_figure(scene: Summarised) -> Figure:
    return listing_figure("In words", [(line, PAPER) for line in scene["summary"].splitlines()])


def _banks_figure(scene: BankScene) -> Figure:
    return bank_figure(scene["panels"])


def _sheet_figure(scene: SheetScene) -> Figure:
    return sheet_picture(scene["parts"]).figure


def _rules_figure(scene: RuleScene) -> Figure:
    lines = []
    for mark, text in scene["diff"] or scene["listing"]:
        lines += wrapped(f"{mark} {text}", DIFF_COLOURS.get(mark, PAPER))
    for step in scene["steps"]:
        if step["open"]:
            lines.append(BLANK_LINE)
            lines += _step_lines(step)
    for message in scene["messages"]:
        colour = RED if message["severity"] == "error" else PAPER
        lines.append(BLANK_LINE)
        lines += wrapped(f"{message['severity']}, {message['text']}", colour)
    return listing_figure(scene["verdict"], lines)


def _step_lines(step: StepCard) -> list[Line]:
    lines = wrapped(f"{step['title']}: {step['rule']}. => {step['conclusion']}", BLUE)
    for guard in step["guards"]:
        colour = PAPER if guard["status"] == "ok" else ORANGE
        lines += wrapped(f"  {guard['status']:<8}{guard['name']}: {guard['detail']}", colour)
    return lines


def _shapes_figure(scene: ShapeScene) -> Figure:
    lines = [(scene["words"], PAPER), BLANK_LINE]
    for number, dim in enumerate(scene["dims"]):
        answers = f"is_static_dim = {dim['static']!s:<7}is_dynamic_dim = {dim['dynamic']}"
        colour = BLUE if dim["static"] else ORANGE
        lines.append((f"dimension {number}: {dim['text']:<6}{answers}", colour))
    lines += [(f"{question:<26}{answer}", PAPER) for question, answer in scene["answers"]]
    return listing_figure(f"What is known of {scene['type']}?", lines)


def _solver_figure(scene: SolverScene) -> Figure:
    labels = []
    costs = []
    for layout in scene["ranking"]:
        if layout["bytes"] and layout["wavefronts"] is not None:
            labels.append(f"{layout['name']}, {layout['bytes']} bytes\n{layout['formula'][:60]}")
            costs.append(layout["wavefronts"])
    colours = [BLUE if cost == scene["ideal"] else ORANGE for cost in costs]

    figure = new_figure(9, 1.1 + 0.5 * len(costs))
    axes = figure.subplots()
    bars = axes.barh(labels, costs, color=colours, edgecolor=MUTED)
    axes.bar_label(bars, padding=3)
    axes.invert_yaxis()
    axes.margins(x=0.1)
    axes.tick_params(labelsize=8.5)
    axes.spines[:].set_color(GRID)
    title = f"How many wavefronts does each layout take? (the ideal is {scene['ideal']})"
    axes.set_title(title, size=10, weight="bold")
    return figure


# Each function takes its own type of scene. Only the drawing's name says which type a scene has.
FIGURES: dict[str, Callable[[Any], Figure]] = {
    "banks": _banks_figure,
    "profile": profile_figure,
    "rules": _rules_figure,
    "shapes": _shapes_figure,
    "sheet": _sheet_figure,
    "solver": _solver_figure,
}
