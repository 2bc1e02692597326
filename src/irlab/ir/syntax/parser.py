"""Reading ops, blocks and regions, and giving each `%name` its value."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

from irlab.ir import limits
from irlab.ir.collector import collector_paused
from irlab.ir.definitions import DEFINITIONS, SEGMENTS, did_you_mean
from irlab.ir.ops import Block, Module, Op, Region, Value
from irlab.ir.source import Source
from irlab.ir.syntax.attribute_parser import AttributeParser
from irlab.ir.syntax.formats import Use, parse_custom
from irlab.ir.types import Type

_NAME = r"(?:[0-9]+|[A-Za-z_$.-][\w$.-]*)"
_VALUE = re.compile(rf"%({_NAME}(?:#[0-9]{{1,9}})?)", re.ASCII)
_RESULTS = re.compile(rf"%({_NAME})(?:\s*:\s*([0-9]{{1,6}}))?", re.ASCII)
_BLOCK = re.compile(rf"\^({_NAME})", re.ASCII)
_ALIAS = re.compile(r"([#!][\w$-]+)\s*=", re.ASCII)
_OP_LINE = re.compile(r'\n *+(?:%[\w.$-]+ = |"[\w.]+"\()')
_TOO_MANY_OPS = f"the file is over irlab's limit of {limits.OPS:,} ops"

Argument = tuple[Use, Type]


@dataclass
class _Scope:
    """The names of one region."""

    values: dict[str, Value] = field(default_factory=dict)
    blocks: dict[str, Block] = field(default_factory=dict)
    unlabelled: dict[str, int] = field(default_factory=dict)  # blocks that were named before their label, and where


class Parser(AttributeParser):
    def __init__(self, source: Source, start: int = 0, end: int | None = None) -> None:
        super().__init__(source, start, end)
        self._op_count = 0
        self._scopes = [_Scope()]
        self._early_uses: dict[str, tuple[Value, int]] = {}  # stand-ins for values that are defined further on

    @collector_paused()
    def module(self) -> Module:
        start, block = self.position, Block()
        # Most ops start a line, and counting those tells in a moment what reading them would take many seconds to.
        for line in islice(_OP_LINE.finditer(self.text, start, self.end), limits.OPS, None):
            self.fail(_TOO_MANY_OPS, line.end() - 1)
        resources: dict[str, Any] = {}
        while not self.at_end:
            if self.at("{-#"):
                resources |= self.resources()
            elif alias := self.match(_ALIAS):
                if alias[1] in self.aliases:
                    self.fail(f"redefinition of alias id '{alias[1][1:]}'", alias.start())
                aliased = self.type() if alias[1][0] == "!" else self.attribute()
                self.aliases[alias[1]] = self.bounded([aliased])[0]
                _ = aliased.key, aliased.unknown_parts  # cached now, or a long chain of aliases would recurse later
            else:
                self._op(block)
        self._close_scope()
        self._refuse_undefined()

        if block.first and block.first is block.last and block.first.name == "builtin.module":
            root = block.first
            root.detach()
        else:
            root = Op("builtin.module", location=self.location(start))
            root.add_region(Region([block]))
        # Backwards, so that an op is brought up to date before the constants that it uses.
        for op in reversed(list(root.walk())):
            if op.block and op.definition and op.definition.upgrade:
                op.definition.upgrade(op)
        return Module(root, resources)

    def _op(self, block: Block) -> None:
        start, self._op_count = self.position, self._op_count + 1
        if self._op_count > limits.OPS:
            self.fail(_TOO_MANY_OPS)
        named = []
        if self.at("%"):
            named = self.separated(lambda: self.require(_RESULTS, "valid ssa identifier"))
            self.expect("=")
        location = self.location(self.position)
        op = self._generic_op() if self.at('"') else self._custom_op()
        op.location = location
        self.skip_location()
        if op.definition:
            op.name = op.definition.name  # which differs for an op that was renamed
            for name in [name for name in op.attributes if name in op.definition.properties or name == SEGMENTS]:
                op.properties[name] = op.attributes.pop(name)
        block.append(op)

        counts = [int(group[2] or 1) for group in named]
        if named and sum(counts) != len(op.results):
            self.fail(f"operation defines {len(op.results)} results but was provided {sum(counts)} to bind", start)
        results = iter(op.results)
        for group, count in zip(named, counts, strict=True):
            for name in [group[1]] if count == 1 else [f"{group[1]}#{i}" for i in range(count)]:
                self._define(Use(name, group.start()), next(results))

    def _generic_op(self) -> Op:
        start, name = self.position, self.string()
        if not name:
            self.fail("empty operation name is invalid", start)
        uses = self.listed("(", self.use, ")")
        successors = self.listed("[", self.successor, "]") if self.at("[") else []
        properties = {}
        if self.accept("<"):
            properties = self.dictionary()
            self.expect(">")
        isolated = name in DEFINITIONS and "isolated" in DEFINITIONS[name].traits
        regions = self.listed("(", lambda: self.region(isolated=isolated), ")") if self.at("(") else []
        attributes = self.dictionary() if self.at("{") else {}
        self.expect(":")
        type_start, type = self.position, self.function_type()
        op = Op(name, self.resolve_all(uses, type.inputs, type_start), type.results, properties)
        op.attributes, op.successors = attributes, successors
        for region in regions:
            op.add_region(region)
        return op

    def _custom_op(self) -> Op:
        start, word = self.position, self.word("an op")
        # `module` and `return` are short for builtin.module and func.return.
        definition = DEFINITIONS.get(word) or DEFINITIONS.get(f"builtin.{word}") or DEFINITIONS.get(f"func.{word}")
        if not definition:
            self.fail(
                f"custom op '{word}' is unknown to irlab, which cannot guess its syntax.{did_you_mean(word)} "
                "Print the file with `mlir-opt --mlir-print-op-generic`: irlab passes any op through in that form",
                start,
            )
        return parse_custom(self, definition, start)

    def skip_location(self) -> None:
        if self.at("loc") and self.accept("loc"):
            self.balanced("(")

    def use(self) -> Use:
        found = self.require(_VALUE, "SSA operand")
        return Use(found[1], found.start())

    def bare_argument(self) -> Use:
        """A block argument whose type is implied, such as a loop's counter."""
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
        twin = name[:-2] if name.endswith("#0") else f"{name}#0"  # `%x` and `%x#0` are the same value
        for scope in reversed(self._scopes):
            if value := scope.values.get(name) or scope.values.get(twin):
                return value
        return None

    def resolve(self, use: Use, type: Type) -> Value:
        value = self._lookup(use.name)
        if not value:
            value, _ = self._early_uses.setdefault(use.name.removesuffix("#0"), (Value(type, use.name), use.position))
        if value.type is not type and value.type != type:
            expects = f"expects different type than prior uses: '{type}' vs '{value.type}'"
            self.fail(f"use of value '%{use.name}' {expects}", use.position)
        return value

    def resolve_all(self, uses: Sequence[Use], types: Sequence[Type], position: int) -> list[Value]:
        if len(uses) != len(types):
            self.fail(f"expected {len(uses)} operand type{'s' * (len(uses) != 1)} but had {len(types)}", position)
        return list(map(self.resolve, uses, types))

    def _define(self, use: Use, value: Value) -> None:
        if self._lookup(use.name):
            self.fail(f"redefinition of SSA value '%{use.name}'", use.position)
        value.name = use.name
        self._scopes[-1].values[use.name] = value
        if early := self._early_uses.pop(use.name.removesuffix("#0"), None):
            if early[0].type != value.type:
                self.fail(
                    f"definition of SSA value '%{use.name}' has type '{value.type}', not '{early[0].type}'",
                    use.position,
                )
            early[0].replace_with(value)

    def _refuse_undefined(self) -> None:
        for value, position in self._early_uses.values():
            self.fail(f"use of undeclared SSA value name '%{value.name}'", position)

    def successor(self) -> Block:
        label, scope = self.require(_BLOCK, "block name"), self._scopes[-1]
        if label[1] not in scope.blocks:
            scope.blocks[label[1]], scope.unlabelled[label[1]] = Block(label[1]), label.start()
        return scope.blocks[label[1]]

    def region(self, arguments: Sequence[Argument] = (), isolated: bool = False) -> Region:
        """`arguments` are those of the entry block, where the op's own syntax has named them."""
        outer = self._scopes, self._early_uses
        if isolated:
            self._scopes, self._early_uses = [], {}
        self._scopes.append(_Scope())
        self.expect("{")
        region = self.nested(lambda: self._blocks(arguments))
        self._close_scope()
        if isolated:
            self._refuse_undefined()
            self._scopes, self._early_uses = outer
        return region

    def _blocks(self, arguments: Sequence[Argument]) -> Region:
        region = Region()
        if arguments and self.at("^"):
            self.fail("invalid block name in region with named arguments")
        if arguments or not self.at(("^", "}")):
            self._add_arguments(region.append(Block()), arguments)
        while not self.accept("}"):
            if self.at_end:
                self.fail("expected '}'")
            if self.at("^"):
                region.append(self._labelled_block())
            else:
                self._op(region.blocks[-1])
        return region

    def _labelled_block(self) -> Block:
        start, block = self.position, self.successor()
        if self._scopes[-1].unlabelled.pop(block.name, None) is None:
            self.fail(f"redefinition of block '^{block.name}'", start)
        self._add_arguments(block, self.listed("(", self.argument, ")") if self.at("(") else [])
        self.expect(":")
        return block

    def _add_arguments(self, block: Block, arguments: Sequence[Argument]) -> None:
        for use, type in arguments:
            if "#" in use.name:
                self.fail("result number not allowed in argument list", use.position)
            self._define(use, block.add_argument(type))

    def _close_scope(self) -> None:
        for position in self._scopes.pop().unlabelled.values():
            self.fail("reference to an undefined block", position)


def parse_type(text: str) -> Any:
    """The type that `text` spells, such as `tensor<?x4xf32>`. Raises IRError for one that MLIR rejects."""
    parser = Parser(Source.of(text, "<type>"))
    parser.only_llvm_22 = True
    type = parser.type()
    if not parser.at_end:
        parser.fail("expected nothing after the type")
    return type
