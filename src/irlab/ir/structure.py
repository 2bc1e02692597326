"""The rules that hold for every program: blocks end in terminators, and a value is defined before it is used."""

from collections.abc import Iterator, Sequence
from functools import reduce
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


def dominance_errors(root: Op) -> list[Diagnostic]:
    """Uses that some path through the program reaches before the definition, in the order of the text."""
    visible: set[Value] = set()
    errors: list[Diagnostic] = []

    def check(block: Block) -> None:
        visible.update(block.arguments)
        for op in block:
            if not visible.issuperset(op.operands):
                position = next(at for at, operand in enumerate(op.operands) if operand not in visible)
                errors.append(Diagnostic("error", op.location, f"operand #{position} does not dominate this use"))
            if op.regions:
                visit(op)
            visible.update(op.results)

    def visit(op: Op) -> None:
        for region in op.regions:
            unordered = op.has("graph") or (not op.definition and len(region.blocks) == 1)
            dominated = {} if unordered else _dominator_tree(region)
            # Down the tree, a block's values stay visible until all the blocks that it dominates are done.
            pending = [(block, False) for block in list(dominated)[:1]]
            while pending:
                block, is_done = pending.pop()
                if is_done:
                    visible.difference_update(_defined_in(block))
                else:
                    check(block)
                    pending += [(block, True), *((child, False) for child in dominated[block])]
            # An unreachable block may use anything, since it never runs.
            if others := [block for block in region.blocks if block not in dominated]:
                everything = [value for block in region.blocks for value in _defined_in(block)]
                visible.update(everything)
                for block in others:
                    check(block)
                visible.difference_update(everything)

    visit(root)
    return sorted(errors, key=lambda error: error.location.offset)


def _defined_in(block: Block) -> list[Value]:
    return [*block.arguments, *(result for op in block for result in op.results)]


def _dominator_tree(region: Region) -> dict[Block, list[Block]]:
    """For each reachable block, from the entry on, the blocks whose nearest dominator it is."""
    if len(region.blocks) < 2:
        return {block: [] for block in region.blocks}
    finished: list[Block] = []
    sources: dict[Block, list[Block]] = {region.entry: []}
    path = [(region.entry, iter(region.entry.last.successors if region.entry.last else ()))]
    while path:
        block, successor = path[-1][0], next(path[-1][1], None)
        if not successor:
            finished.append(path.pop()[0])
            continue
        if successor not in sources:
            path.append((successor, iter(successor.last.successors if successor.last else ())))
        sources.setdefault(successor, []).append(block)

    rank = {block: place for place, block in enumerate(finished)}  # a dominator finishes after all that it dominates
    nearest = {region.entry: region.entry}

    def common(a: Block, b: Block) -> Block:
        while a is not b:
            a, b = (nearest[a], b) if rank[a] < rank[b] else (a, nearest[b])
        return a

    before = None
    while before != nearest:
        before = dict(nearest)
        for block in reversed(finished[:-1]):
            nearest[block] = reduce(common, (source for source in sources[block] if source in nearest))
    tree: dict[Block, list[Block]] = {block: [] for block in nearest}
    for block in finished[:-1]:
        tree[nearest[block]].append(block)
    return tree
