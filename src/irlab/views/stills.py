"""The still picture of each explorer, from its scene alone. So the server can draw one when a notebook is saved."""

import textwrap
from collections.abc import Callable

from matplotlib.figure import Figure

from irlab.views.bank_picture import bank_figure
from irlab.views.picture import BLUE, GREEN, GRID, MUTED, ORANGE, PAPER, RED, Picture, Scene, listing_figure, new_figure
from irlab.views.sheet_picture import sheet_picture

Line = tuple[str, str]  # its text and its background colour

LINE_WIDTH = 122
MOST_LISTED_LINES = 66
DIFF_COLOURS = {"+": GREEN, "-": RED}


def still_of(drawing: str, scene: Scene) -> Picture:
    if "error" in scene:
        return error_still(scene)
    figure_of = FIGURES.get(drawing, _summary_figure)
    return Picture(figure_of(scene), scene["summary"])


def error_still(scene: Scene) -> Picture:
    lines = [piece for line in scene["summary"].splitlines() for piece in _wrapped(line, RED)]
    return Picture(listing_figure("Not possible", lines), scene["summary"])


def _wrapped(text: str, colour: str) -> list[Line]:
    pieces = textwrap.wrap(text, LINE_WIDTH, subsequent_indent=" " * 10, drop_whitespace=False)
    return [(piece, colour) for piece in pieces]


def _summary_figure(scene: Scene) -> Figure:
    return listing_figure("In words", [(line, PAPER) for line in scene["summary"].splitlines()])


def _rules_figure(scene: Scene) -> Figure:
    lines = []
    for mark, text in scene["diff"] or scene["listing"]:
        lines += _wrapped(f"{mark} {text}", DIFF_COLOURS.get(mark, PAPER))
    for step in scene["steps"]:
        if not step["open"]:
            continue
        lines.append(("", PAPER))
        lines += _wrapped(f"{step['title']}: {step['rule']}. => {step['conclusion']}", BLUE)
        for guard in step["guards"]:
            colour = PAPER if guard["status"] == "ok" else ORANGE
            lines += _wrapped(f"  {guard['status']:<8}{guard['name']}: {guard['detail']}", colour)
    for message in scene["messages"]:
        colour = RED if message["severity"] == "error" else PAPER
        lines.append(("", PAPER))
        lines += _wrapped(f"{message['severity']}, {message['text']}", colour)
    return listing_figure(scene["verdict"], lines)


def _shapes_figure(scene: Scene) -> Figure:
    lines = [(scene["words"], PAPER), ("", PAPER)]
    for number, dim in enumerate(scene["dims"]):
        answers = f"is_static_dim = {dim['static']!s:<7}is_dynamic_dim = {dim['dynamic']}"
        lines.append((f"dimension {number}: {dim['text']:<6}{answers}", BLUE if dim["static"] else ORANGE))
    lines += [(f"{question:<26}{answer}", PAPER) for question, answer in scene["answers"]]
    return listing_figure(f"What is known of {scene['type']}?", lines)


def _profile_figure(scene: Scene) -> Figure:
    by_line = {access["line"]: access for access in scene["accesses"]}
    listing = scene["lines"]
    if len(listing) > MOST_LISTED_LINES:
        listing = [(number, text) for number, text in listing if number in by_line][:MOST_LISTED_LINES]
    lines = []
    for number, text in listing:
        cost, colour = "", PAPER
        if access := by_line.get(number):
            cost, colour = _cost_and_colour(access)
        lines.append((f"{number:>3} {cost:>14}  {text[:104]}", colour))
    lines += [("", PAPER), *_wrapped(scene["total"], PAPER)]
    return listing_figure("What does each line cost? (wavefronts / ideal)", lines)


def _cost_and_colour(access: Scene) -> tuple[str, str]:
    if access["wavefronts"] is None:
        return "unknown", GRID
    cost = f"{access['wavefronts']} / {access['ideal']}"
    if access["is_lower_bound"]:
        cost = f">= {cost}"
    return cost, BLUE if access["wavefronts"] == access["ideal"] else ORANGE


def _solver_figure(scene: Scene) -> Figure:
    ranking = [each for each in scene["ranking"] if each["bytes"]]
    costs = [each["wavefronts"] for each in ranking]
    labels = [f"{each['name']}, {each['bytes']} bytes\n{each['formula'][:60]}" for each in ranking]
    colours = [BLUE if cost == scene["ideal"] else ORANGE for cost in costs]

    figure = new_figure(9, 1.1 + 0.5 * len(ranking))
    axes = figure.subplots()
    axes.bar_label(axes.barh(labels, costs, color=colours, edgecolor=MUTED), padding=3)
    axes.invert_yaxis()
    axes.margins(x=0.1)
    axes.tick_params(labelsize=8.5)
    axes.spines[:].set_color(GRID)
    title = f"How many wavefronts does each layout take? (the ideal is {scene['ideal']})"
    axes.set_title(title, size=10, weight="bold")
    return figure


FIGURES: dict[str, Callable[[Scene], Figure]] = {
    "banks": lambda scene: bank_figure(scene["panels"]),
    "profile": _profile_figure,
    "rules": _rules_figure,
    "shapes": _shapes_figure,
    "sheet": lambda scene: sheet_picture(scene["parts"]).figure,
    "solver": _solver_figure,
}
