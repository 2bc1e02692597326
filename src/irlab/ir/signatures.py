"""Holding an op to its signature: the checks that MLIR generates from an op's definition, in its words."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from irlab.ir.attributes import DenseArrayAttr
from irlab.ir.constraints import ATTRIBUTES, TYPES, derivation
from irlab.ir.definitions import SEGMENTS, Entry, OpDefinition
from irlab.ir.ops import Op, Value
from irlab.ir.types import I32, Type, commas
from irlab.words import counted


def signature_fault(op: Op) -> str | None:
    """The first way in which the op departs from its signature, or None."""
    return next(_faults(op, op.definition), None) if op.definition else None


def outline(op: Op) -> tuple[object, ...] | None:
    """All that the signature of a self-contained op asks about. A network repeats a few of these many times."""
    if not op.has("self_contained") or op.regions or op.successors:
        return None
    types = [value.type for value in (*op.operands, *op.results)]
    return op.definition, len(op.results), *op.properties.items(), *types


def _faults(op: Op, definition: OpDefinition) -> Iterator[str]:
    """Each check relies on those before it, so only the first fault is meaningful."""
    for what, wanted, found in (
        ("region", definition.regions, op.regions),
        ("successor", definition.successors, op.successors),
    ):
        if wanted is not None and wanted != len(found):
            yield f"requires {_counted(wanted, what)}"
    if not _count_fits(definition.results, op.results):
        yield f"requires {_counted(len(definition.results), 'result')}"
    if not _count_fits(definition.operands, op.operands):
        yield _operand_count_fault(definition, len(op.operands))
    if definition.has_segments:
        yield from _segment_faults(op, definition)

    for name, entry in sorted(definition.properties.items()):
        if not entry.count and name not in op.properties:
            yield f"requires attribute '{name}'"
    for name, entry in definition.properties.items():
        kind = ATTRIBUTES[entry.constraint]
        if name in op.properties and not kind.accepts(op.properties[name]):
            yield f"attribute '{name}' failed to satisfy constraint: {kind.summary}"

    derived = []
    for what, entries, values in (
        ("operand", definition.operands, op.operands),
        ("result", definition.results, op.results),
    ):
        for entry in entries.values():
            for position in range(len(values))[definition.span(op, entry.name)]:
                type = values[position].type
                if rule := derivation(entry.constraint):
                    derived.append((entry.name, type, *rule))
                elif not (constraint := TYPES[entry.constraint]).accepts(type):
                    summary = "variadic of " * (entry.count == "*") + constraint.summary
                    yield f"{what} #{position} must be {summary}, but got '{type}'"
    for name, type, derive, origin in derived:
        if type != (expected := derive(op[origin].type)):
            yield f"failed to verify that {name} has the type '{expected}', which follows from {origin}'s; got '{type}'"
    if definition.shape_fault and (fault := definition.shape_fault(op)):
        yield fault


def blocks_fault(op: Op, *argument_types: Sequence[Type] | None) -> str | None:
    """Is each region one block, with these argument types? None stands for any arguments, or no block at all."""
    for index, (region, types) in enumerate(zip(op.regions, argument_types, strict=True)):
        if len(region.blocks) > 1 or (types is not None and not region.blocks):
            return f"region #{index} must have one block"
        if types is not None and types_of(region.entry.arguments) != list(types):
            return f"region #{index} must have the arguments ({commas(types)})"
    return None


def types_of(values: Iterable[Value]) -> list[Any]:
    return [value.type for value in values]


def _counted(count: int, what: str) -> str:
    return {0: f"zero {what}s", 1: f"one {what}"}.get(count, f"{count} {what}s")


def _count_fits(entries: Mapping[str, Entry], values: Sequence[Value]) -> bool:
    counts = [entry.count for entry in entries.values()]
    return counts.count("") <= len(values) and ("*" in counts or len(values) <= len(counts))


def _operand_count_fault(definition: OpDefinition, found: int) -> str:
    counts = [entry.count for entry in definition.operands.values()]
    if any(counts) and found < counts.count(""):
        return f"expected {counts.count('')} or more operands, but found {found}"
    fixed = {0: "requires zero operands", 1: "requires a single operand"}
    return fixed.get(len(counts), f"expected {len(counts)} operands, but found {found}")


def _segment_faults(op: Op, definition: OpDefinition) -> Iterator[str]:
    segments, entries = op.properties.get(SEGMENTS), definition.operands.values()
    if not isinstance(segments, DenseArrayAttr) or segments.element_type != I32 or len(segments.bits) != len(entries):
        yield f"requires attribute '{SEGMENTS}' with {len(entries)} i32 values"
        return
    total = sum(segments.values)
    if total != len(op.operands):
        yield (
            f"operand count ({len(op.operands)}) does not match with the total size ({total}) specified in "
            f"attribute '{SEGMENTS}'"
        )
    for entry, size in zip(entries, segments.values, strict=True):
        if size < (not entry.count) or (size > 1 and entry.count != "*"):
            yield f"operand group '{entry.name}' cannot have {counted(size, 'operand')}"
