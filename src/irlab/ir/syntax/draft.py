"""An op while its own syntax is being read, and how it becomes an `Op`."""

from dataclasses import dataclass, field

from irlab.ir.attributes import DenseArrayAttr
from irlab.ir.constraints import TYPES, derivation
from irlab.ir.definitions import SEGMENTS, Entry, OpDefinition
from irlab.ir.ops import Block, Op, Region, Value
from irlab.ir.syntax.region_parser import RegionParser, Use
from irlab.ir.types import I32, Attribute, Type

# In a format string, these names stand for all the groups at once.
ALL_OPERANDS = "operands"
ALL_RESULTS = "results"


@dataclass
class Draft:
    """What has been read of an op so far. Uses and types are filed under the signature's names."""

    definition: OpDefinition
    start: int
    uses: dict[str, list[Use]] = field(default_factory=dict)
    types: dict[str, list[Type]] = field(default_factory=dict)
    attributes: dict[str, Attribute] = field(default_factory=dict)
    regions: list[Region] = field(default_factory=list)
    successors: list[Block] = field(default_factory=list)

    def finish(self, parser: RegionParser) -> Op:
        """The op that has been read."""
        operands = self._operands(parser)
        op = Op(self.definition.name, operands, self._result_types())
        op.attributes = self.attributes
        op.successors = self.successors
        for region in self.regions:
            op.add_region(region)
        return op

    def _operands(self, parser: RegionParser) -> list[Value]:
        types = self.types.get(ALL_OPERANDS, [])
        if ALL_OPERANDS in self.uses:
            return parser.resolve_all(self.uses[ALL_OPERANDS], types, self.start)

        has_types_by_group = not types
        uses: list[Use] = []
        group_sizes = []
        for entry in self.definition.operands.values():
            group = self.uses.get(entry.name, [])
            uses += group
            group_sizes.append(len(group))
            if has_types_by_group:
                types += self._types_of(entry, len(group))
        if self.definition.has_segments:
            self.attributes[SEGMENTS] = DenseArrayAttr.of(group_sizes, I32)
        return parser.resolve_all(uses, types, self.start)

    def _result_types(self) -> list[Type]:
        if ALL_RESULTS in self.types:
            return self.types[ALL_RESULTS]
        types: list[Type] = []
        for entry in self.definition.results.values():
            count = 0 if entry.count else 1  # an optional result is there only if its type is
            types += self._types_of(entry, count)
        return types

    def _types_of(self, entry: Entry, count: int) -> list[Type]:
        """A group's types as they were written; or `count` times the one its signature implies."""
        if entry.name in self.types:
            return self.types[entry.name]
        rule = derivation(entry.constraint)
        if rule:
            derive, origin = rule
            return [derive(self.types[origin][0])] * count
        only = TYPES[entry.constraint].only
        return [only] * count if only else []
