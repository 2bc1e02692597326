"""The rules that hold for every program: blocks end in terminators, and a value is defined before it is used."""

from collections.abc import Iterator, Sequence
from weakref import WeakKeyDictionary, ref

from irlab.ir.attributes import StringAttr
from irlab.ir.ops import Block, Op, Region, Value
from irlab.ir.source import Diagnostic


def structure_errors(op: Op) -> Iterator[Diagnostic]:
    """What is wrong with the blocks directly inside `op`."""

    def error(culprit: Op, message: str) -> Diagnostic:
        return Diagnostic("error", culprit.location, message)

    needs_terminator = op.definition is not None and not op.has("graph")
    for region in op.regions:
        for block in region.blocks:
            for child in block:
                if child.next and (child.has("terminator") or child.successors):
                    yield error(child, f"'{child.name}' op must be the last operation in the parent block")
                if region.entry in child.successors:
                    yield error(op, "entry block of region may not have predecessors")
            if needs_terminator and not block.last:
                yield error(op, "empty block: expect at least a terminator")
            elif needs_terminator and block.last and block.last.definition and not block.last.has("terminator"):
                yield error(block.last, "block with no terminator: it must end in an op such as `return`")
    if op.has("symbols"):
        seen = set()
        for child in op.children():
            if (name := symbol_name(child)) is not None:
                if name in seen:
                    yield error(child, f"redefinition of symbol named '{name}'")
                seen.add(name)


def symbol_name(op: Op) -> str | None:
    name = op.properties.get("sym_name") or op.attributes.get("sym_name")
    return name.value if isinstance(name, StringAttr) else None


def find_symbol(user: Op, path: Sequence[str]) -> Op | None:
    """What `@module::@name` refers to, from the nearest symbol table around `user`."""
    found = next((ancestor for ancestor in user.ancestors() if ancestor.has("symbols")), None)
    for name in path:
        found = _symbol_in(found, name) if found else None
    return found


_SYMBOLS: WeakKeyDictionary[Op, dict[str | None, ref[Op]]] = WeakKeyDictionary()  # or many calls take quadratic time


def _symbol_in(table: Op, name: str) -> Op | None:
    known = _SYMBOLS.get(table, {}).get(name)
    if not (known and (symbol := known()) and symbol.parent is table):
        _SYMBOLS[table] = {symbol_name(op): ref(op) for op in table.children()}
        known = _SYMBOLS[table].get(name)
    return known() if known else None


def dominance_errors(root: Op) -> Iterator[Diagnostic]:
    """Uses that some path through the program reaches before the definition."""
    visible: set[Value] = set()

    def visit(op: Op) -> Iterator[Diagnostic]:
        for region in op.regions:
            unordered = op.has("graph") or (not op.definition and len(region.blocks) == 1)
            dominators = _dominators(region)
            for block in region.blocks:
                # An unreachable block may use anything, since it never runs.
                earlier = region.blocks if unordered or block not in dominators else dominators[block]
                borrowed = {value for other in earlier for value in _defined_in(other)} - visible
                visible.update(borrowed, block.arguments)
                for child in block:
                    for position, operand in enumerate(child.operands):
                        if operand not in visible:
                            yield Diagnostic("error", child.location, f"operand #{position} does not dominate this use")
                    if child.regions:
                        yield from visit(child)
                    visible.update(child.results)
                visible.difference_update(borrowed, _defined_in(block))

    return visit(root)


def _defined_in(block: Block) -> list[Value]:
    return [*block.arguments, *(result for op in block for result in op.results)]


def _dominators(region: Region) -> dict[Block, set[Block]]:
    """For each reachable block, the other blocks that every path to it goes through."""
    dominators: dict[Block, set[Block]] = {block: set() for block in region.blocks[:1]}
    changed = list(dominators)
    while changed:
        block = changed.pop()
        for successor in block.last.successors if block.last else ():
            through = dominators[block] | {block}
            narrowed = dominators.get(successor, through) & through - {successor}
            if narrowed != dominators.get(successor):
                dominators[successor] = narrowed
                changed.append(successor)
    return dominators
