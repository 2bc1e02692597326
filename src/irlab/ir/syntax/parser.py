"""Reading ops and whole files: the last layer of the parser."""

import re
from itertools import islice
from typing import Any

import irlab.ir.limits as limits
from irlab.ir.collector import collector_paused
from irlab.ir.definitions import DEFINITIONS, SEGMENTS, did_you_mean
from irlab.ir.module import Module
from irlab.ir.ops import Block, Op, Region
from irlab.ir.source import Source
from irlab.ir.syntax.formats import parse_custom
from irlab.ir.syntax.region_parser import NAME, Argument, RegionParser, Use

__all__ = ["Argument", "Parser", "parse_type"]

_RESULTS = re.compile(rf"%(?P<name>{NAME})(?:\s*:\s*(?P<count>[0-9]{{1,6}}))?", re.ASCII)
_ALIAS = re.compile(r"([#!][\w$-]+)\s*=", re.ASCII)
_OP_LINE = re.compile(r'\n *+(?:%[\w.$-]+ = |"[\w.]+"\()')
_TOO_MANY_OPS = f"the file is over irlab's limit of {limits.OPS:,} ops"


class Parser(RegionParser):
    """Reads MLIR text. `Parser(source).module()` reads a whole file."""

    def __init__(self, source: Source, start: int = 0, end: int | None = None) -> None:
        super().__init__(source, start, end)
        self._op_count = 0

    @collector_paused()
    def module(self) -> Module:
        start = self.position
        self._refuse_too_many_lines()
        block = Block()
        resources: dict[str, object] = {}
        while not self.at_end:
            if self.at("{-#"):
                resources |= self.resources()
            elif alias := self.match(_ALIAS):
                self._define_alias(alias[1], alias.start())
            else:
                self._op(block)
        self._close_scope()
        self._refuse_undefined()
        root = self._module_op(block, start)
        _upgrade(root)
        return Module(root, resources)

    def _refuse_too_many_lines(self) -> None:
        """Count the lines that start an op: that takes a moment, and reading them many seconds."""
        op_lines = _OP_LINE.finditer(self.text, self.position, self.end)
        first_too_many = next(islice(op_lines, limits.OPS, None), None)
        if first_too_many:
            self.fail(_TOO_MANY_OPS, first_too_many.end() - 1)

    def _define_alias(self, name: str, start: int) -> None:
        if name in self.aliases:
            self.fail(f"redefinition of alias id '{name[1:]}'", start)
        aliased = self.type() if name.startswith("!") else self.attribute()
        self.bounded([aliased])
        self.aliases[name] = aliased
        # Both are cached now, or a long chain of aliases would overflow the stack later.
        _ = aliased.key
        _ = aliased.unknown_parts

    def _module_op(self, block: Block, start: int) -> Op:
        """The file's one `module`; or, if it has other ops at the top, a new one around them."""
        first = block.first
        if first and first is block.last and first.name == "builtin.module":
            first.detach()
            return first
        root = Op("builtin.module", location=self.location(start))
        root.add_region(Region([block]))
        return root

    def _op(self, block: Block) -> None:
        start = self.position
        self._op_count += 1
        if self._op_count > limits.OPS:
            self.fail(_TOO_MANY_OPS)
        result_groups = []
        if self.at("%"):
            result_groups = self.separated(self._result_group)
            self.expect("=")
        location = self.location(self.position)
        op = self._generic_op() if self.at('"') else self._custom_op()
        op.location = location
        self.skip_location()
        if op.definition:
            op.name = op.definition.name  # which differs for an op that was renamed
            # The text may give a property among the other attributes.
            for name in list(op.attributes):
                if name in op.definition.properties or name == SEGMENTS:
                    op.properties[name] = op.attributes.pop(name)
        block.append(op)
        if result_groups:
            self._name_results(op, result_groups, start)

    def _result_group(self) -> re.Match[str]:
        """`%r` names one result. `%r:2` names two, which are used as `%r#0` and `%r#1`."""
        return self.require(_RESULTS, "valid ssa identifier")

    def _name_results(self, op: Op, groups: list[re.Match[str]], start: int) -> None:
        counts = [int(group["count"] or 1) for group in groups]
        if sum(counts) != len(op.results):
            defined = f"operation defines {len(op.results)} results"
            self.fail(f"{defined} but was provided {sum(counts)} to bind", start)
        results = iter(op.results)
        for group, count in zip(groups, counts, strict=True):
            if count == 1:
                self._define(Use(group["name"], group.start()), next(results))
                continue
            for number in range(count):
                self._define(Use(f"{group['name']}#{number}", group.start()), next(results))

    def _generic_op(self) -> Op:
        """An op in the syntax that all share.

        That is `"name"(operands)[successors] <{properties}> (regions) {attributes} : type`.
        """
        start = self.position
        name = self.string()
        if not name:
            self.fail("empty operation name is invalid", start)
        uses = self.listed("(", self.use, ")")
        successors = self.listed("[", self.successor, "]") if self.at("[") else []
        properties = {}
        if self.accept("<"):
            properties = self.dictionary()
            self.expect(">")
        regions = self._generic_regions(name) if self.at("(") else []
        attributes = self.dictionary() if self.at("{") else {}
        self.expect(":")
        type_start = self.position
        type = self.function_type()

        operands = self.resolve_all(uses, type.inputs, type_start)
        op = Op(name, operands, type.results, properties)
        op.attributes = attributes
        op.successors = successors
        for region in regions:
            op.add_region(region)
        return op

    def _generic_regions(self, op_name: str) -> list[Region]:
        definition = DEFINITIONS.get(op_name)
        isolated = definition is not None and "isolated" in definition.traits
        return self.listed("(", lambda: self.region(isolated=isolated), ")")

    def _custom_op(self) -> Op:
        """An op in its own syntax."""
        start = self.position
        word = self.word("an op")
        # `module` and `return` are short for builtin.module and func.return.
        for prefix in "", "builtin.", "func.":
            definition = DEFINITIONS.get(prefix + word)
            if definition:
                return parse_custom(self, definition, start)
        self.fail(
            f"custom op '{word}' is unknown to irlab, which cannot guess its syntax."
            f"{did_you_mean(word)} Print the file with `mlir-opt --mlir-print-op-generic`: "
            "irlab passes any op through in that form",
            start,
        )


def _upgrade(root: Op) -> None:
    """Rewrite each op that has an older LLVM's spelling."""
    # Backwards, so that an op is brought up to date before the constants that it uses.
    for op in reversed(list(root.walk())):
        if op.block and op.definition and op.definition.upgrade:
            op.definition.upgrade(op)


def parse_type(text: str) -> Any:
    """The type that `text` spells, such as `tensor<?x4xf32>`.

    Raises IRError for one that MLIR rejects.
    """
    parser = Parser(Source.of(text, "<type>"))
    parser.only_llvm_22 = True
    type = parser.type()
    if not parser.at_end:
        parser.fail("expected nothing after the type")
    return type
