"""What irlab knows of an op: its signature, its syntax and its traits. Dialects fill the table with `define`.

A signature lists operands and `$attributes`, then `->` and results. `*` marks any number, and `?` an optional one:

    "memref: memref, indices*: index, $alignment?: i64 -> result: element(memref)"

What follows a colon is a name from constraints.py. The syntax is a format string; see syntax/formats.py.
"""

from __future__ import annotations

import difflib
import re
from collections.abc import Callable, Mapping, Sized
from dataclasses import dataclass
from functools import cached_property
from itertools import takewhile
from typing import Any, Protocol

SEGMENTS = "operandSegmentSizes"
TRAITS = {
    "pure": "can go when its results are unused, if all that is inside it can",
    "terminator": "ends a block",
    "isolated": "its regions cannot use values from outside",
    "graph": "its region has no order and no terminator",
    "symbols": "the symbols directly inside it have different names",
    "implicit_body": "its own syntax leaves its region out, so irlab has none to print in the generic form",
    "prints_generic": "its own syntax is read, but it is printed in the generic form",
    "self_contained": "its verifiers look only at its types and properties, and at the ops that make its operands",
    "commutative": "the order of its operands makes no difference",
}

_ENTRY = re.compile(r"(\$?)(\w+)([*?]?)(?:: (\S+))?")


@dataclass(frozen=True)
class Entry:
    """One operand, result or attribute of a signature."""

    name: str
    count: str  # "", "?" or "*"
    constraint: str


class GroupedOp(Protocol):
    """What a definition must know of an op to find its groups. ops.py builds on this file."""

    @property
    def operands(self) -> Sized: ...
    @property
    def results(self) -> Sized: ...
    @property
    def properties(self) -> Mapping[str, Any]: ...


@dataclass(frozen=True, eq=False)
class OpDefinition:
    name: str
    signature: str
    syntax: str
    traits: frozenset[str] = frozenset()
    regions: int | None = 0  # None: any number
    successors: int | None = 0
    ends_with: str = ""  # the terminator that its regions may leave out
    constant: str = ""  # the property that its result always equals
    reads: str = ""  # the operand whose memory it reads
    writes: str = ""
    # Both take the op. The first checks what else its syntax relies on, like a block's arguments.
    shape_fault: Callable[..., str | None] | None = None
    upgrade: Callable[..., None] | None = None  # rewrites an older spelling, right after parsing

    def _entries(self, side: int, sigil: str) -> Mapping[str, Entry]:
        entries = (_ENTRY.fullmatch(text.strip()) for text in self.signature.partition("->")[side].split(", "))
        return {e[2]: Entry(e[2], e[3], e[4] or "any") for e in entries if e and e[1] == sigil}

    @cached_property
    def operands(self) -> Mapping[str, Entry]:
        return self._entries(0, "")

    @cached_property
    def properties(self) -> Mapping[str, Entry]:
        return self._entries(0, "$")

    @cached_property
    def results(self) -> Mapping[str, Entry]:
        return self._entries(2, "")

    @cached_property
    def has_segments(self) -> bool:
        """With two operand groups of unknown length, the op must carry the lengths."""
        return sum(bool(entry.count) for entry in self.operands.values()) > 1

    @cached_property
    def fixed_operands(self) -> Mapping[str, int]:
        """The positions of those that come before any group of unknown length."""
        fixed = takewhile(lambda entry: not entry.count, self.operands.values())
        return {entry.name: position for position, entry in enumerate(fixed)}

    def span(self, op: GroupedOp, name: str) -> slice:
        """Where the group `name` lies among the op's operands or results."""
        if (position := self.fixed_operands.get(name)) is not None:
            return slice(position, position + 1)
        entries, total = (self.results, len(op.results)) if name in self.results else (self.operands, len(op.operands))
        if entries is self.operands and self.has_segments:
            lengths = op.properties[SEGMENTS].values
        else:
            lengths = [total - len(entries) + 1 if entry.count else 1 for entry in entries.values()]
        position = list(entries).index(name)
        return slice(start := sum(lengths[:position]), start + lengths[position])


DEFINITIONS: dict[str, OpDefinition] = {}


def define(names: str, signature: str, syntax: str, traits: str = "", **details: Any) -> None:
    """Define ops that share a signature. In `"arith.addi subi"`, later names take the first one's dialect."""
    assert set(traits.split()) <= TRAITS.keys(), traits
    dialect, _, rest = names.partition(".")
    for name in (f"{dialect}.{short}" for short in rest.split()):
        DEFINITIONS[name] = OpDefinition(name, signature, syntax, frozenset(traits.split()), **details)


def did_you_mean(name: str) -> str:
    """A hint for an op's name that is one slip away from a known one; otherwise nothing."""
    near = difflib.get_close_matches(name, DEFINITIONS, 1, cutoff=0.9) if len(name) < 100 else []
    return f" Did you mean '{near[0]}'?" if near else ""


def alias(old_name: str, name: str) -> None:
    """Read `old_name` as `name`."""
    DEFINITIONS[old_name] = DEFINITIONS[name]
