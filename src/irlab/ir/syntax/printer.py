"""Writing a module as text. Values keep their names, so that a diff shows only what changed."""

import re
from collections.abc import Iterable
from itertools import count, groupby
from typing import Any

from irlab.ir.attributes import quote, spell_dict, spell_name
from irlab.ir.ops import Block, Module, Op, Region, Value
from irlab.ir.signatures import outline, signature_fault
from irlab.ir.syntax.formats import write_format
from irlab.ir.types import commas, spell_results

INDENT = "  "


def print_module(module: Module, generic: bool, wrapped: bool) -> str:
    printer, root = Printer(generic), module.op
    printer.name_values(root, set())
    if wrapped or generic or root.properties or root.attributes:
        text = printer.op(root)
    else:
        text = "\n".join(map(printer.op, root.children()))
    if module.resources:
        text += f"\n\n{{-#\n{_resource_entries(module.resources, INDENT)}\n#-}}"
    return text + "\n"


def _resource_entries(entries: dict[str, Any], indent: str) -> str:
    def spell(value: Any) -> str:
        if isinstance(value, dict):
            return f"{{\n{_resource_entries(value, indent + INDENT)}\n{indent}}}"
        return f'"{value}"' if isinstance(value, str) else str(value)

    return ",\n".join(f"{indent}{spell_name(name)}: {spell(value)}" for name, value in entries.items())


class Printer:
    def __init__(self, generic: bool = False) -> None:
        self.generic = generic
        self.indent = ""
        self._names: dict[Value, str] = {}
        self._fitting: dict[object, bool] = {}
        self._suffixes: dict[str, count[int]] = {}

    def name_values(self, op: Op, visible: set[str]) -> None:
        """Give each value under `op` its own name, unless that is missing or taken."""
        if op.has("isolated"):
            visible = set()
        for region in op.regions:
            taken: list[str] = []
            for block in region.blocks:
                taken += self._claim(block.arguments, visible)
                for child in block:
                    if child.regions:
                        self.name_values(child, visible)
                    taken += self._claim(child.results, visible)
            visible.difference_update(taken)

    def _claim(self, values: list[Value], visible: set[str]) -> list[str]:
        taken = []
        # Results written `%r:2` are named "r#0" and "r#1", and share one name.
        for _, group in groupby(values, key=lambda value: value.name.partition("#")[0] if "#" in value.name else value):
            members = list(group)
            name = members[0].name.partition("#")[0]
            if not name or name in visible:
                stem = name if re.match(r"\D", name) else "v"
                name = next(
                    f"{stem}_{n}" for n in self._suffixes.setdefault(stem, count(1)) if f"{stem}_{n}" not in visible
                )
            visible.add(name)
            taken.append(name)
            for position, value in enumerate(members):
                self._names[value] = f"%{name}#{position}" if len(members) > 1 else f"%{name}"
        return taken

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
        return next(f"^bb{n}" for n in count() if f"bb{n}" not in used)

    def op(self, op: Op) -> str:
        results = self.names(op.results)
        if "#" in results:
            groups = groupby(self.name(result).partition("#")[0] for result in op.results)
            results = commas(name if (size := len(list(same))) == 1 else f"{name}:{size}" for name, same in groups)
        return f"{self.indent}{results}{' = ' * bool(results)}{self._custom(op) or self._generic(op)}"

    def _fits_signature(self, op: Op) -> bool:
        key = outline(op) or op
        if key not in self._fitting:
            self._fitting[key] = not signature_fault(op)
        return self._fitting[key]

    def _custom(self, op: Op) -> str | None:
        """The op's own syntax, which assumes an op that is valid."""
        definition, parent = op.definition, op.parent
        if not definition or op.has("prints_generic") or not self._fits_signature(op):
            return None
        if bool(op.regions) if op.has("implicit_body") else self.generic:
            return None
        name = "module" if op.name == "builtin.module" else op.name
        if parent and parent.name == "func.func" and name != "func.func":
            name = name.removeprefix("func.")
        return name + write_format(self, op, definition.syntax)

    def _generic(self, op: Op) -> str:
        pieces = [f"{quote(op.name)}({self.names(op.operands)})"]
        if op.successors:
            pieces[0] += f"[{commas(map(self.label, op.successors))}]"
        if op.properties:
            pieces.append(f"<{spell_dict(op.properties)}>")
        if op.regions:
            pieces.append(f"({commas(self.region(region, complete=True) for region in op.regions)})")
        if op.attributes:
            pieces.append(spell_dict(op.attributes))
        return f"{' '.join(pieces)} : {self.function_type(op)}"

    def function_type(self, op: Op) -> str:
        return f"({', '.join([v.type.text for v in op.operands])}) -> {spell_results([v.type for v in op.results])}"

    def region(self, region: Region, *, complete: bool = False, arguments_shown: bool = False) -> str:
        """`complete` leaves nothing out. `arguments_shown` says that the op has named the entry block's arguments."""
        outer, lines = self.indent, ["{"]
        implied = "" if complete or not region.op or not region.op.definition else region.op.definition.ends_with
        self.indent += INDENT
        for block in region.blocks:
            if block is not region.entry or (block.arguments and not arguments_shown) or (complete and not block.first):
                arguments = f"({self.typed_names(block.arguments)})" if block.arguments else ""
                lines.append(f"{outer}{self.label(block)}{arguments}:")
            lines += [self.op(op) for op in block if op.next or op.name != implied or _carries_anything(op)]
        self.indent = outer
        return "\n".join([*lines, f"{outer}}}"])


def _carries_anything(op: Op) -> bool:
    return bool(op.operands or op.attributes or next(op.children(), None))
