"""The rules that hold for every program.

Blocks end in terminators, symbols have different names, and a value is defined before it is used.
"""

from collections.abc import Iterator, Sequence
from weakref import WeakKeyDictionary, ref

from irlab.ir.attributes import StringAttr
from irlab.ir.dominators import dominator_tree
from irlab.ir.ops import Block, Op, Region, Value
from irlab.ir.source import Diagnostic

# The symbols in each symbol table, by name. Without it, many calls would take quadratic time.
_SYMBOLS: WeakKeyDictionary[Op, dict[str | None, ref[Op]]] = WeakKeyDictionary()


def _error(culprit: Op, message: str) -> Diagnostic:
    return Diagnostic("error", culprit.location, message)


def structure_errors(op: Op) -> Iterator[Diagnostic]:
    """What is wrong with the blocks and the symbols directly inside `op`."""
    needs_terminator = op.definition is not None and not op.has("graph")
    for region in op.regions:
        for block in region.blocks:
            for child in block:
                if child.next and (child.has("terminator") or child.successors):
                    message = "op must be the last operation in the parent block"
                    yield _error(child, f"'{child.name}' {message}")
                if region.entry in child.successors:
                    yield _error(op, "entry block of region may not have predecessors")
            if needs_terminator:
                yield from _terminator_errors(op, block)
    if op.has("symbols"):
        yield from _symbol_errors(op)


def _terminator_errors(op: Op, block: Block) -> Iterator[Diagnostic]:
    last = block.last
    if not last:
        yield _error(op, "empty block: expect at least a terminator")
    elif last.definition and not last.has("terminator"):  # an unknown op might be one
        yield _error(last, "block with no terminator: it must end in an op such as `return`")


def _symbol_errors(table: Op) -> Iterator[Diagnostic]:
    seen = set()
    for child in table.children():
        name = symbol_name(child)
        if name is None:
            continue
        if name in seen:
            yield _error(child, f"redefinition of symbol named '{name}'")
        seen.add(name)


def symbol_name(op: Op) -> str | None:
    name = op.properties.get("sym_name") or op.attributes.get("sym_name")
    return name.value if isinstance(name, StringAttr) else None


def find_symbol(user: Op, path: Sequence[str]) -> Op | None:
    """What `@module::@name` refers to, from the nearest symbol table around `user`."""
    tables = (ancestor for ancestor in user.ancestors() if ancestor.has("symbols"))
    found = next(tables, None)
    for name in path:
        if not found:
            return None
        found = _symbol_in(found, name)
    return found


def _symbol_in(table: Op, name: str) -> Op | None:
    symbol = _cached_symbol(table, name)
    if symbol and symbol.parent is table:
        return symbol
    # The table is new to the cache, or has changed since.
    _SYMBOLS[table] = {symbol_name(op): ref(op) for op in table.children()}
    return _cached_symbol(table, name)


def _cached_symbol(table: Op, name: str) -> Op | None:
    reference = _SYMBOLS.get(table, {}).get(name)
    return reference() if reference else None


def dominance_errors(root: Op) -> list[Diagnostic]:
    """The uses that some path reaches before their definition, in the order of the text."""
    checker = _DominanceChecker()
    checker.check_regions(root)
    return sorted(checker.errors, key=lambda error: error.location.offset)


class _DominanceChecker:
    """Walks over a program, and keeps the set of values that may be used where it stands."""

    def __init__(self) -> None:
        self.visible: set[Value] = set()
        self.errors: list[Diagnostic] = []

    def check_regions(self, op: Op) -> None:
        for region in op.regions:
            might_be_graph = not op.definition and len(region.blocks) == 1
            if op.has("graph") or might_be_graph:
                self._check_in_any_order(region, region.blocks)
            elif region.blocks:
                tree = dominator_tree(region)
                self._check_down_the_tree(region.entry, tree)
                # An unreachable block may use anything, since it never runs.
                unreachable = [block for block in region.blocks if block not in tree]
                if unreachable:
                    self._check_in_any_order(region, unreachable)

    def _check_down_the_tree(self, entry: Block, tree: dict[Block, list[Block]]) -> None:
        """A block's values stay visible until all the blocks that it dominates are checked."""
        pending = [(entry, False)]
        while pending:
            block, is_done = pending.pop()
            if is_done:
                self.visible.difference_update(_defined_in(block))
            else:
                self._check_block(block)
                pending.append((block, True))
                pending += [(child, False) for child in tree[block]]

    def _check_in_any_order(self, region: Region, blocks: list[Block]) -> None:
        """Check `blocks` with every value of the region visible."""
        everything = [value for block in region.blocks for value in _defined_in(block)]
        self.visible.update(everything)
        for block in blocks:
            self._check_block(block)
        self.visible.difference_update(everything)

    def _check_block(self, block: Block) -> None:
        visible = self.visible
        visible.update(block.arguments)
        for op in block:
            if not visible.issuperset(op.operands):
                position = [operand in visible for operand in op.operands].index(False)
                self.errors.append(_error(op, f"operand #{position} does not dominate this use"))
            if op.regions:
                self.check_regions(op)
            visible.update(op.results)


def _defined_in(block: Block) -> list[Value]:
    values = list(block.arguments)
    for op in block:
        values += op.results
    return values
