"""The profile explorer as a still picture."""

from typing import Any

from matplotlib.figure import Figure

from irlab.views.picture import BLUE, GRID, ORANGE, PAPER, listing_figure, wrapped

MOST_LISTED_LINES = 66


def profile_figure(scene: dict[str, Any]) -> Figure:
    by_line = {access["line"]: access for access in scene["accesses"]}
    listing = scene["lines"]
    if len(listing) > MOST_LISTED_LINES:
        listing = [(number, text) for number, text in listing if number in by_line]
        listing = listing[:MOST_LISTED_LINES]
    lines = []
    for number, text in listing:
        cost, colour = "", PAPER
        if access := by_line.get(number):
            cost, colour = _cost_and_colour(access)
        lines.append((f"{number:>3} {cost:>14}  {text[:104]}", colour))
    lines += [("", PAPER), *wrapped(scene["total"], PAPER)]
    return listing_figure("What does each line cost? (wavefronts / ideal)", lines)


def _cost_and_colour(access: dict[str, Any]) -> tuple[str, str]:
    if access["wavefronts"] is None:
        return "unknown", GRID
    cost = f"{access['wavefronts']} / {access['ideal']}"
    if access["is_lower_bound"]:
        cost = f">= {cost}"
    return cost, BLUE if access["wavefronts"] == access["ideal"] else ORANGE
