"""The profile explorer as a still picture."""

from collections import defaultdict

from matplotlib.figure import Figure

from irlab.views.picture import FILLS, GRID, PAPER, listing_figure, wrapped
from irlab.views.profile_scene import Cost, ProfileScene

MOST_LISTED_LINES = 66
TITLE = "What does each line cost? (actual / ideal)"


def profile_figure(scene: ProfileScene) -> Figure:
    costs_by_line: dict[int, list[Cost]] = defaultdict(list)
    for cost in *scene["accesses"], *scene["other_costs"]:
        costs_by_line[cost["line"]].append(cost)
    listing = scene["lines"]
    if len(listing) > MOST_LISTED_LINES:
        listing = [(number, text) for number, text in listing if number in costs_by_line]

    lines = []
    for number, text in listing[:MOST_LISTED_LINES]:
        costs = costs_by_line[number]
        words = ", ".join(cost["text"] for cost in costs)
        colour = FILLS.get(costs[0]["colour"], GRID) if costs else PAPER
        lines.append((f"{number:>3} {words:>22}  {text[:96]}", colour))
    lines.append(("", PAPER))
    lines += wrapped(scene["total"], PAPER)
    lines += wrapped(scene["sectors_total"], PAPER)
    return listing_figure(TITLE, lines)
