"""Reading regions and blocks, and giving each `%name` its value and each `^name` its block."""

import re
from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from irlab.ir.ops import Block, Region, Value
from irlab.ir.source import Source
from irlab.ir.syntax.attribute_parser import AttributeParser
from irlab.ir.types import Type
from irlab.words import counted

NAME = r"(?:[0-9]+|[A-Za-z_$.-][\w$.-]*)"
_VALUE = re.compile(rf"%({NAME}(?:#[0-9]{{1,9}})?)", re.ASCII)
_BLOCK = re.compile(rf"\^({NAME})", re.ASCII)


class Use(NamedTuple):
    """A `%name` in the text, whose type may not have been read yet."""

    name: str
    position: int


Argument = tuple[Use, Type]  # of a block


class _ForwardUse(NamedTuple):
    """The first use of a value that is defined further on."""

    placeholder: Value
    position: int


@dataclass
class _Scope:
    """The names of one region."""

    values: dict[str, Value] = field(default_factory=dict)
    blocks: dict[str, Block] = field(default_factory=dict)
    # The blocks that were named before their label, and where.
    unlabelled: dict[str, int] = field(default_factory=dict)


class RegionParser(AttributeParser):
    """Reads all that an op is made of. The op itself is read by the next layer, in parser.py."""

    def __init__(self, source: Source, start: int = 0, end: int | None = None) -> None:
        super().__init__(source, start, end)
        self._scopes = [_Scope()]
        self._forward_uses: dict[str, _ForwardUse] = {}

    @abstractmethod
    def _op(self, block: Block) -> None:
        """Read one op, and add it to `block`."""

    def skip_location(self) -> None:
        if self.at("loc") and self.accept("loc"):
            self.balanced("(")

    def use(self) -> Use:
        found = self.require(_VALUE, "SSA operand")
        return Use(found[1], found.start())

    def bare_argument(self) -> Use:
        """A block argument whose type is implied, such as a loop's induction variable."""
        use = self.use()
        self.skip_location()
        return use

    def argument(self) -> Argument:
        use = self.use()
        self.expect(":")
        type = self.type()
        self.skip_location()
        return use, type

    def _lookup(self, name: str) -> Value | None:
        # `%x` and `%x#0` are the same value.
        other_name = name.removesuffix("#0") if name.endswith("#0") else f"{name}#0"
        for scope in reversed(self._scopes):
            if name in scope.values:
                return scope.values[name]
            if other_name in scope.values:
                return scope.values[other_name]
        return None

    def resolve(self, use: Use, type: Type) -> Value:
        """The value that `use` names, which must have this type."""
        value = self._lookup(use.name)
        if not value:
            value = self._placeholder(use, type)
        if value.type is not type and value.type != type:  # `is` is much the quicker test
            expects = f"expects different type than prior uses: '{type}' vs '{value.type}'"
            self.fail(f"use of value '%{use.name}' {expects}", use.position)
        return value

    def _placeholder(self, use: Use, type: Type) -> Value:
        """A value that stands in for one that is not defined yet."""
        name = use.name.removesuffix("#0")
        if name not in self._forward_uses:
            self._forward_uses[name] = _ForwardUse(Value(type, use.name), use.position)
        return self._forward_uses[name].placeholder

    def resolve_all(self, uses: Sequence[Use], types: Sequence[Type], position: int) -> list[Value]:
        if len(uses) != len(types):
            expected = counted(len(uses), "operand type")
            self.fail(f"expected {expected} but had {len(types)}", position)
        return list(map(self.resolve, uses, types))

    def _define(self, use: Use, value: Value) -> None:
        """Give `value` its name, and put it in the place of any placeholder of that name."""
        if self._lookup(use.name):
            self.fail(f"redefinition of SSA value '%{use.name}'", use.position)
        value.name = use.name
        self._scopes[-1].values[use.name] = value
        forward_use = self._forward_uses.pop(use.name.removesuffix("#0"), None)
        if not forward_use:
            return
        placeholder = forward_use.placeholder
        if placeholder.type != value.type:
            types = f"'{value.type}', not '{placeholder.type}'"
            self.fail(f"definition of SSA value '%{use.name}' has type {types}", use.position)
        placeholder.replace_with(value)

    def _refuse_undefined(self) -> None:
        for placeholder, position in self._forward_uses.values():
            self.fail(f"use of undeclared SSA value name '%{placeholder.name}'", position)

    def successor(self) -> Block:
        """The block that a `^name` names. Its label may come further on."""
        found = self.require(_BLOCK, "block name")
        name = found[1]
        scope = self._scopes[-1]
        if name not in scope.blocks:
            scope.blocks[name] = Block(name)
            scope.unlabelled[name] = found.start()
        return scope.blocks[name]

    def region(self, arguments: Sequence[Argument] = (), isolated: bool = False) -> Region:
        """A region in braces. An `isolated` one sees no names from outside.

        `arguments` are those of the entry block, where the op's own syntax has named them.
        """
        outer_scopes = self._scopes
        outer_forward_uses = self._forward_uses
        if isolated:
            self._scopes = []
            self._forward_uses = {}
        self._scopes.append(_Scope())
        self.expect("{")
        region = self.nested(lambda: self._blocks(arguments))
        self._close_scope()
        if isolated:
            self._refuse_undefined()
            self._scopes = outer_scopes
            self._forward_uses = outer_forward_uses
        return region

    def _blocks(self, arguments: Sequence[Argument]) -> Region:
        region = Region()
        if arguments and self.at("^"):
            self.fail("invalid block name in region with named arguments")
        if arguments or not self.at(("^", "}")):  # the entry block has no label
            entry = region.append(Block())
            self._add_arguments(entry, arguments)
        while not self.accept("}"):
            if self.at_end:
                self.fail("expected '}'")
            if self.at("^"):
                region.append(self._labelled_block())
            else:
                self._op(region.blocks[-1])
        return region

    def _labelled_block(self) -> Block:
        start = self.position
        block = self.successor()
        unlabelled = self._scopes[-1].unlabelled
        if block.name not in unlabelled:
            self.fail(f"redefinition of block '^{block.name}'", start)
        del unlabelled[block.name]
        if self.at("("):
            self._add_arguments(block, self.listed("(", self.argument, ")"))
        self.expect(":")
        return block

    def _add_arguments(self, block: Block, arguments: Sequence[Argument]) -> None:
        for use, type in arguments:
            if "#" in use.name:
                self.fail("result number not allowed in argument list", use.position)
            self._define(use, block.add_argument(type))

    def _close_scope(self) -> None:
        scope = self._scopes.pop()
        for position in scope.unlabelled.values():
            self.fail("reference to an undefined block", position)
