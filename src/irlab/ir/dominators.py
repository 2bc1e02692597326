"""Which blocks dominate which. A block dominates another if every path there leads through it."""

from collections.abc import Iterator
from functools import reduce

from irlab.ir.ops import Block, Region


def dominator_tree(region: Region) -> dict[Block, list[Block]]:
    """For each block that the entry reaches, the blocks whose immediate dominator it is."""
    if len(region.blocks) < 2:
        return {block: [] for block in region.blocks}
    postorder, predecessors = _search_from(region.entry)
    dominator_of = _immediate_dominators(postorder, predecessors)
    tree: dict[Block, list[Block]] = {block: [] for block in dominator_of}
    for block in postorder[:-1]:  # the entry comes last
        tree[dominator_of[block]].append(block)
    return tree


def _successors(block: Block) -> Iterator[Block]:
    return iter(block.last.successors if block.last else ())


def _search_from(entry: Block) -> tuple[list[Block], dict[Block, list[Block]]]:
    """A depth-first search: the reachable blocks in postorder, and the predecessors of each."""
    postorder: list[Block] = []
    predecessors: dict[Block, list[Block]] = {entry: []}
    path = [(entry, _successors(entry))]  # a list, since recursion would overflow on a long chain
    while path:
        block, successors = path[-1]
        successor = next(successors, None)
        if successor is None:
            path.pop()
            postorder.append(block)
            continue
        if successor not in predecessors:
            predecessors[successor] = []
            path.append((successor, _successors(successor)))
        predecessors[successor].append(block)
    return postorder, predecessors


def _immediate_dominators(
    postorder: list[Block], predecessors: dict[Block, list[Block]]
) -> dict[Block, Block]:
    """Each block's nearest dominator, which is the nearest one common to its predecessors."""
    *others, entry = postorder
    position = {block: index for index, block in enumerate(postorder)}
    dominator_of = {entry: entry}

    def common_dominator(a: Block, b: Block) -> Block:
        # In postorder a dominator comes after all that it dominates, so the earlier block climbs.
        while a is not b:
            if position[a] < position[b]:
                a = dominator_of[a]
            else:
                b = dominator_of[b]
        return a

    # A loop's back edge comes from a block that is not settled yet, so repeat until none changes.
    before = None
    while before != dominator_of:
        before = dict(dominator_of)
        for block in reversed(others):
            known = [each for each in predecessors[block] if each in dominator_of]
            dominator_of[block] = reduce(common_dominator, known)
    return dominator_of
