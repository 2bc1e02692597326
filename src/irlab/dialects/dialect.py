"""A dialect as data, and the step that makes it known to the parser, the printer and `Op`."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from irlab.ir.constraints import ATTRIBUTES, TYPES, AttributeKind, TypeConstraint
from irlab.ir.definitions import DEFINITIONS, OpDefinition
from irlab.ir.syntax.formats import DIRECTIVES, Directive


@dataclass(frozen=True)
class Dialect:
    """A table of ops, and the words that their signatures and format strings add to irlab's."""

    ops: Mapping[str, OpDefinition]
    types: Mapping[str, TypeConstraint] = field(default_factory=dict)
    attributes: Mapping[str, AttributeKind] = field(default_factory=dict)
    directives: Mapping[str, Directive] = field(default_factory=dict)
    renamed: Mapping[str, str] = field(default_factory=dict)  # an op's old name, and today's

    def register(self) -> None:
        TYPES.update(self.types)
        ATTRIBUTES.update(self.attributes)
        DIRECTIVES.update(self.directives)
        DEFINITIONS.update(self.ops)
        for old_name, name in self.renamed.items():
            DEFINITIONS[old_name] = self.ops[name]
