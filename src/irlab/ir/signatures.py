"""Holding an op to its signature: MLIR's generated checks, in MLIR's words."""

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
    if not op.definition:
        return None
    return next(_faults(op, op.definition), None)


def outline(op: Op) -> tuple[object, ...] | None:
    """All that the checks of a self-contained op look at, or None for any other op.

    A network repeats a few outlines many times, so each needs checking only once.
    """
    if not op.has("self_contained") or op.regions or op.successors:
        return None
    types = [value.type for value in (*op.operands, *op.results)]
    return op.definition, len(op.results), *op.properties.items(), *types


def _faults(op: Op, definition: OpDefinition) -> Iterator[str]:
    """The op's faults. Each check relies on those before it, so only the first is meaningful."""
    if definition.regions is not None and definition.regions != len(op.regions):
        yield f"requires {_in_words(definition.regions, 'region')}"
    if definition.successors is not None and definition.successors != len(op.successors):
        yield f"requires {_in_words(definition.successors, 'successor')}"
    if not _count_fits(definition.results, op.results):
        yield f"requires {_in_words(len(definition.results), 'result')}"
    if not _count_fits(definition.operands, op.operands):
        yield _operand_count_fault(definition, len(op.operands))
    if definition.has_segments:
        yield from _segment_faults(op, definition)
    if definition.properties:
        yield from _property_faults(op, definition)
    yield from _type_faults(op, definition)
    if definition.shape_fault:
        fault = definition.shape_fault(op)
        if fault:
            yield fault


def _property_faults(op: Op, definition: OpDefinition) -> Iterator[str]:
    for name, entry in sorted(definition.properties.items()):
        if not entry.count and name not in op.properties:
            yield f"requires attribute '{name}'"
    for name, entry in definition.properties.items():
        kind = ATTRIBUTES[entry.constraint]
        if name in op.properties and not kind.accepts(op.properties[name]):
            yield f"attribute '{name}' failed to satisfy constraint: {kind.summary}"


def _type_faults(op: Op, definition: OpDefinition) -> Iterator[str]:
    derived = []  # checked last, since they rely on the types that they follow from
    for side, entries, values in (
        ("operand", definition.operands, op.operands),
        ("result", definition.results, op.results),
    ):
        positions = range(len(values))
        for entry in entries.values():
            rule = derivation(entry.constraint)
            for position in positions[definition.span(op, entry.name)]:
                type = values[position].type
                if rule:
                    derived.append((entry.name, type, rule))
                elif not TYPES[entry.constraint].accepts(type):
                    yield f"{side} #{position} must be {_summary(entry)}, but got '{type}'"
    for name, type, (derive, origin) in derived:
        expected = derive(op[origin].type)
        if type != expected:
            claim = f"{name} has the type '{expected}', which follows from {origin}'s"
            yield f"failed to verify that {claim}; got '{type}'"


def _summary(entry: Entry) -> str:
    summary = TYPES[entry.constraint].summary
    return f"variadic of {summary}" if entry.count == "*" else summary


def blocks_fault(op: Op, *argument_types: Sequence[Type] | None) -> str | None:
    """Why a region of `op` is not one block with the given argument types; or None.

    Give the types for each region. None stands for any arguments, or no block at all.
    """
    for index, (region, types) in enumerate(zip(op.regions, argument_types, strict=True)):
        lacks_a_block = types is not None and not region.blocks
        if lacks_a_block or len(region.blocks) > 1:
            return f"region #{index} must have one block"
        if types is not None and types_of(region.entry.arguments) != list(types):
            return f"region #{index} must have the arguments ({commas(types)})"
    return None


def types_of(values: Iterable[Value]) -> list[Any]:
    return [value.type for value in values]


def _in_words(count: int, noun: str) -> str:
    if count == 0:
        return f"zero {noun}s"
    if count == 1:
        return f"one {noun}"
    return f"{count} {noun}s"


def _count_fits(entries: Mapping[str, Entry], values: Sequence[Value]) -> bool:
    counts = [entry.count for entry in entries.values()]
    required = counts.count("")
    if len(values) < required:
        return False
    return "*" in counts or len(values) <= len(counts)


def _operand_count_fault(definition: OpDefinition, found: int) -> str:
    counts = [entry.count for entry in definition.operands.values()]
    required = counts.count("")
    if found < required < len(counts):
        return f"expected {required} or more operands, but found {found}"
    if not counts:
        return "requires zero operands"
    if len(counts) == 1:
        return "requires a single operand"
    return f"expected {len(counts)} operands, but found {found}"


def _segment_faults(op: Op, definition: OpDefinition) -> Iterator[str]:
    """What is wrong with the attribute that gives the length of each group of operands."""
    segments = op.properties.get(SEGMENTS)
    entries = definition.operands.values()
    sizes = None
    if isinstance(segments, DenseArrayAttr) and segments.element_type == I32:
        sizes = segments.values
    if sizes is None or len(sizes) != len(entries):
        yield f"requires attribute '{SEGMENTS}' with {len(entries)} i32 values"
        return
    if sum(sizes) != len(op.operands):
        yield (
            f"operand count ({len(op.operands)}) does not match with the total size "
            f"({sum(sizes)}) specified in attribute '{SEGMENTS}'"
        )
    for entry, size in zip(entries, sizes, strict=True):
        fewest = 0 if entry.count else 1
        is_too_many = size > 1 and entry.count != "*"
        if size < fewest or is_too_many:
            yield f"operand group '{entry.name}' cannot have {counted(size, 'operand')}"
