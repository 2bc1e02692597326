"""The scene of each explorer: all that its JavaScript and its still picture need in order to draw.

A scene travels to the browser as JSON, so these are dicts, and the scripts in `widgets/` read them
by the same keys. A sheet's parts are in `sheet_parts.py`.
"""

from collections.abc import Mapping
from typing import TypeAlias, TypedDict

from irlab.views.messages import Message
from irlab.views.sheet_parts import Part

# The scene of any explorer: one of the types below, or a plain dict from a user's own explorer.
Scene: TypeAlias = Mapping[str, object]


class Summarised(TypedDict):
    """What every explorer's scene has."""

    summary: str  # the whole scene in words


class ErrorScene(Summarised):
    """What is shown in place of a scene that could not be worked out."""

    error: str


class SheetScene(Summarised):
    parts: list[Part]


# The bank explorer


class Request(TypedDict):
    """One place in a bank's queue. Lanes that want the same word make one request together."""

    wavefront: int  # counted from 1
    bank: int
    group: int  # the lane group that makes the request
    lanes: list[int]
    cells: list[list[int]]  # the row and the column of each lane's first element
    conflict: bool  # whether the group asks this bank for another word too


class LaneGroup(TypedDict):
    """Lanes that the hardware serves together."""

    group: int
    lanes: str  # in words, such as "lanes 0–7"
    first: int  # the group's first wavefront


class Panel(TypedDict):
    """One warp's access to one layout of a tile."""

    name: str
    formula: str  # an element's offset, in C
    elements_per_word: int
    rows: int
    columns: int
    padding: int
    banks: list[int]  # the bank of each element, row after row
    bank_count: int
    elements_per_lane: int
    banks_per_lane: int
    requests: list[Request]
    groups: list[LaneGroup]
    wavefronts: int
    ideal: int
    words: str  # the cost, in sentences


class BankPanels(TypedDict):
    """What `widgets/banks.js` draws, for the bank explorer or below a profile."""

    panels: list[Panel]
    note: str


class BankScene(BankPanels, Summarised):
    pass


# The rule explorer

MarkedLine: TypeAlias = tuple[str, str]  # " ", "+" or "-", and a line of IR


class GuardRow(TypedDict):
    name: str
    status: str
    detail: str
    upstream: str  # where LLVM stands on this guard, if that is worth saying
    locked: bool  # "like LLVM 22" holds the guard's switch off


class StepCard(TypedDict):
    """One rule, tried on one op."""

    title: str
    rule: str
    outcome: str
    conclusion: str
    guards: list[GuardRow]
    open: bool  # whether the guards are in view at first


class RuleScene(Summarised):
    verdict: str
    failed: bool
    messages: list[Message]
    diff: list[MarkedLine]  # empty if the IR does not change
    listing: list[MarkedLine]
    steps: list[StepCard]
    switched_off: list[str]
    steps_left_out: int


# The shape explorer


class Dimension(TypedDict):
    size: int | None  # None if it is dynamic
    text: str
    scalable: bool
    static: bool
    dynamic: bool


class ShapeScene(Summarised):
    type: str
    ranked: bool
    words: str
    dims: list[Dimension]
    answers: list[list[str]]  # each is a question and its answer


# The solver explorer


class RankedLayout(TypedDict):
    name: str
    wavefronts: int | None  # None, like `bytes`, if the tile cannot have this layout
    bytes: int | None
    formula: str  # or the reason that the tile cannot have this layout


class SolverScene(Summarised):
    ranking: list[RankedLayout]
    ideal: int
    reason: str
    spellings: list[tuple[str, str]]  # each notation's name, and the best layout in it
