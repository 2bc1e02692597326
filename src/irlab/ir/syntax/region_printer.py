"""Writing regions and blocks, and choosing the name of each value.

Values keep the names that their author gave them, so that a diff shows only what changed.
"""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterable
from itertools import count, groupby

from irlab.ir.ops import Block, Op, Region, Value
from irlab.ir.types import commas, spell_results

INDENT = "  "


class RegionPrinter(ABC):
    """Writes all that an op is made of. The op itself is written by the layer in printer.py."""

    def __init__(self) -> None:
        self.indent = ""
        self._names: dict[Value, str] = {}
        self._last_suffix: dict[str, int] = {}  # that a new name with this stem was given

    @abstractmethod
    def op(self, op: Op) -> str:
        """The text of one op, indented."""

    def name_values(self, op: Op, visible: set[str]) -> None:
        """Give each value under `op` its own name, or a new one if that is missing or `visible`."""
        if op.has("isolated"):
            visible = set()
        for region in op.regions:
            taken: list[str] = []
            for block in region.blocks:
                taken += self._claim_names(block.arguments, visible)
                for child in block:
                    if child.regions:
                        self.name_values(child, visible)
                    taken += self._claim_names(child.results, visible)
            visible.difference_update(taken)

    def _claim_names(self, values: list[Value], visible: set[str]) -> list[str]:
        """Name these values. The names are added to `visible`, and returned."""
        taken = []
        for _, group in groupby(values, key=_result_group):
            members = list(group)
            name, _, _ = members[0].name.partition("#")
            if not name or name in visible:
                name = self._new_name(name, visible)
            visible.add(name)
            taken.append(name)
            if len(members) == 1:
                self._names[members[0]] = f"%{name}"
                continue
            for number, value in enumerate(members):
                self._names[value] = f"%{name}#{number}"
        return taken

    def _new_name(self, old_name: str, visible: set[str]) -> str:
        # A name that starts with a digit must be all digits, so it can take no suffix.
        stem = old_name if re.match(r"\D", old_name) else "v"
        suffix = self._last_suffix.get(stem, 0) + 1
        while f"{stem}_{suffix}" in visible:
            suffix += 1
        self._last_suffix[stem] = suffix
        return f"{stem}_{suffix}"

    def name(self, value: Value) -> str:
        return self._names.get(value) or repr(value)

    def names(self, values: Iterable[Value]) -> str:
        return ", ".join(map(self.name, values))

    def typed_names(self, values: Iterable[Value]) -> str:
        return commas(f"{self.name(value)}: {value.type}" for value in values)

    def label(self, block: Block) -> str:
        assert block.region
        if block.name:
            return f"^{block.name}"
        used = {other.name for other in block.region.blocks}
        return next(f"^bb{number}" for number in count() if f"bb{number}" not in used)

    def function_type(self, op: Op) -> str:
        inputs = ", ".join([operand.type.text for operand in op.operands])
        results = spell_results([result.type for result in op.results])
        return f"({inputs}) -> {results}"

    def region(
        self, region: Region, *, complete: bool = False, arguments_shown: bool = False
    ) -> str:
        """A region in braces.

        `complete` leaves nothing out, not even a terminator that the op implies.
        `arguments_shown` says that the op has already named the entry block's arguments.
        """
        outer_indent = self.indent
        self.indent += INDENT
        implied_terminator = "" if complete else _implied_terminator(region)
        lines = ["{"]
        for block in region.blocks:
            has_unnamed_arguments = bool(block.arguments) and not arguments_shown
            would_vanish = complete and not block.first
            if block is not region.entry or has_unnamed_arguments or would_vanish:
                lines.append(outer_indent + self._block_header(block))
            ops = list(block)
            if ops and ops[-1].name == implied_terminator and not _carries_anything(ops[-1]):
                ops.pop()
            lines += map(self.op, ops)
        lines.append(outer_indent + "}")
        self.indent = outer_indent
        return "\n".join(lines)

    def _block_header(self, block: Block) -> str:
        if not block.arguments:
            return f"{self.label(block)}:"
        return f"{self.label(block)}({self.typed_names(block.arguments)}):"


def _result_group(value: Value) -> str | Value:
    """What the results of a `%r:2`, named "r#0" and "r#1", share. Any other value stands alone."""
    if "#" in value.name:
        return value.name.partition("#")[0]
    return value


def _implied_terminator(region: Region) -> str:
    """The name of the terminator that the text of this region may leave out; or nothing."""
    if region.op and region.op.definition:
        return region.op.definition.ends_with
    return ""


def _carries_anything(op: Op) -> bool:
    return bool(op.operands or op.attributes or any(op.children()))
