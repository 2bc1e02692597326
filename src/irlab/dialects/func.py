"""Modules, functions, calls and branches."""

from irlab.ir import Attribute, Op, Region, Type
from irlab.ir.attributes import ArrayAttr, DictAttr, StringAttr, TypeAttr, spell_dict
from irlab.ir.constraints import ATTRIBUTES, keywords
from irlab.ir.definitions import define
from irlab.ir.signatures import blocks_fault, types_of
from irlab.ir.structure import find_symbol, symbol_name
from irlab.ir.syntax.directives import read_region
from irlab.ir.syntax.formats import DIRECTIVES, Directive, Draft, Use, read_format, write_format
from irlab.ir.syntax.parser import Argument, Parser
from irlab.ir.syntax.printer import Printer
from irlab.ir.types import FunctionType, commas, spell_results
from irlab.rules import Guard, Rule, verifier
from irlab.rules.rule import check
from irlab.words import counted

PASSED_ON = "attrs <?%operands : type(operands)?>"  # the syntax of most terminators


def read_signature(parser: Parser, draft: Draft) -> list[Argument]:
    """`(%x: f32 {attributes}) -> i32`. A declaration gives types only."""
    names: list[Use] = []

    def entry() -> tuple[Type, Attribute]:
        type, attributes = parser.type(), DictAttr(parser.dictionary() if parser.at("{") else {})
        parser.skip_location()
        return type, attributes

    def argument() -> tuple[Type, Attribute]:
        if parser.at("%"):
            names.append(parser.use())
            parser.expect(":")
        return entry()

    inputs = parser.listed("(", argument, ")")
    results: list[tuple[Type, Attribute]] = []
    if parser.accept("->"):
        results = parser.listed("(", entry, ")") if parser.at("(") else [(parser.type(), DictAttr({}))]
    if names and len(names) != len(inputs):
        parser.fail("expected a name for every argument, or for none", draft.start)
    for key, entries in ("arg_attrs", inputs), ("res_attrs", results):
        if any(attributes != DictAttr({}) for _, attributes in entries):
            draft.attributes[key] = ArrayAttr(tuple(attributes for _, attributes in entries))
    type = FunctionType(tuple(type for type, _ in inputs), tuple(type for type, _ in results))
    draft.attributes["function_type"] = TypeAttr(type)
    return list(zip(names, type.inputs, strict=False))


def write_signature(printer: Printer, op: Op) -> str:
    def entries(types: tuple[Type, ...], key: str) -> list[str]:
        dicts = op.properties[key].items if key in op.properties else [DictAttr({})] * len(types)
        return [f"{t} {spell_dict(d.entries)}" if d.entries else str(t) for t, d in zip(types, dicts, strict=True)]

    type = op.properties["function_type"].value
    inputs = entries(type.inputs, "arg_attrs")
    if op.regions[0].blocks:
        inputs = [
            f"{printer.name(value)}: {text}" for value, text in zip(op.regions[0].entry.arguments, inputs, strict=False)
        ]
    results = (
        f"({commas(entries(type.results, 'res_attrs'))})"
        if "res_attrs" in op.properties
        else spell_results(type.results)
    )
    return f"({commas(inputs)})" + f" -> {results}" * bool(type.results)


def read_function(parser: Parser, draft: Draft) -> None:
    arguments = read_signature(parser, draft)
    read_format(parser, draft, "attributes()")
    if parser.at("{") and not parser.at("{-#"):
        start = parser.position
        read_region(parser, draft, arguments)
        if not draft.regions[0].blocks:
            parser.fail("expected non-empty function body", start)
    else:
        draft.regions.append(Region())


def write_function(printer: Printer, op: Op) -> str:
    body = f" {printer.region(op.regions[0], arguments_shown=True)}" if op.regions[0].blocks else ""
    return write_signature(printer, op) + write_format(printer, op, "attributes()") + body


def function_fault(op: Op, may_have_more_arguments: bool = False) -> str | None:
    type = op.properties["function_type"].value
    for key, types in ("arg_attrs", type.inputs), ("res_attrs", type.results):
        dicts = op.properties[key].items if key in op.properties else None
        if dicts is not None and (len(dicts) != len(types) or not all(isinstance(d, DictAttr) for d in dicts)):
            return f"expects '{key}' to have {counted(len(types), 'dictionary', 'dictionaries')}"
    if op.regions[0].blocks:
        arguments = types_of(op.regions[0].entry.arguments)
        if (arguments[: len(type.inputs)] if may_have_more_arguments else arguments) != list(type.inputs):
            return f"entry block must have the {counted(len(type.inputs), 'argument')} of the function signature"
    return None


def read_callee_type(parser: Parser, draft: Draft) -> None:
    type = parser.function_type()
    draft.types |= {"callee": [type], "arguments": list(type.inputs), "values": list(type.results)}


DIRECTIVES["callee_type"] = Directive(read_callee_type, lambda _, op: str(op["callee"].type))
SIGNATURE_PROPERTIES = ("function_type", "arg_attrs", "res_attrs")
DIRECTIVES["function"] = Directive(read_function, write_function, shows=SIGNATURE_PROPERTIES)
ATTRIBUTES["visibility"] = keywords(
    "public, private or nested", "public private nested", lambda _, word: StringAttr(word)
)

define(
    "builtin.module",
    "$sym_name?: symbol, $sym_visibility?: string",
    "<?$sym_name?> attributes() region()",
    "isolated graph symbols",
    regions=1,
    shape_fault=lambda op: blocks_fault(op, []),
)
define(
    "builtin.unrealized_conversion_cast",
    "inputs* -> outputs*",
    "<?%inputs : type(inputs)?> to type(outputs) attrs",
    "pure",
)
define("ub.poison", "$value? -> result", "attrs : type(result)", "pure")
define(
    "func.func",
    "$sym_name: symbol, $function_type: function_type, $sym_visibility?: visibility, "
    "$arg_attrs?: list, $res_attrs?: list, $no_inline?: unit",
    "<?$sym_visibility?> $sym_name~function()",
    "isolated",
    regions=1,
    shape_fault=function_fault,
)
define("func.return", "values*", PASSED_ON, "terminator")
define(
    "func.call",
    "$callee: reference, arguments*, $arg_attrs?: list, $res_attrs?: list, $no_inline?: unit -> values*",
    "$callee~(%arguments) attrs : function_type()",
)
define("func.constant", "$value: reference -> result", "attrs $value : type(result)", "pure")
define(
    "func.call_indirect",
    "callee, arguments* -> values*",
    "%callee~(%arguments) attrs : callee_type()",
    shape_fault=lambda op: (
        None
        if op["callee"].type == FunctionType(tuple(types_of(op.operands[1:])), tuple(types_of(op.results)))
        else "callee type mismatch"
    ),
)
define("cf.assert", "arg: i1, $msg: string", "%arg, $msg attrs")
define("cf.br", "passed*", "successor(0, passed) attrs", "terminator", successors=1)
define(
    "cf.cond_br",
    "condition: i1, if_true*, if_false*, $branch_weights?: i32s",
    "%condition <?weights~($branch_weights)?>, successor(0, if_true), successor(1, if_false) attrs",
    "terminator",
    successors=2,
)


@verifier("func.func")
def verify_declaration(op: Op) -> Rule:
    """A function with no body is defined elsewhere, so this module cannot export it."""
    if not op.regions[0].blocks:
        is_public = op.properties.get("sym_visibility", StringAttr("public")).value == "public"
        yield check(op, "private-declaration", not is_public, "symbol declaration cannot have public visibility")


@verifier("func.return")
def verify_return(op: Op) -> Rule:
    """A function returns what its signature says."""
    function = op.parent
    yield check(op, "parent-op", function and function.name == "func.func", "expects parent op 'func.func'")
    assert function
    name, wanted = symbol_name(function), function.properties["function_type"].value.results
    message = f"has {len(op.operands)} operands, but enclosing function (@{name}) returns {len(wanted)}"
    yield check(op, "passed-types", len(op.operands) == len(wanted), message)
    for position, (got, type) in enumerate(zip(types_of(op.operands), wanted, strict=False)):
        if got != type:
            message = f"type of return operand {position} ('{got}') doesn't match function result type ('{type}')"
            yield Guard("passed-types", False, error=f"{message} in function @{name}")


@verifier("func.call")
def verify_call(op: Op) -> Rule:
    """A call names a function of its module, with that function's types."""
    name = op.properties["callee"].path[-1]
    callee = find_symbol(op, [name])
    is_function = callee and callee.name == "func.func"
    yield check(op, "symbol-defined", is_function, f"'{name}' does not reference a valid function")
    assert callee
    called_as = TypeAttr(FunctionType(tuple(types_of(op.operands)), tuple(types_of(op.results))))
    type = callee.properties.get("function_type")
    yield check(op, "passed-types", called_as == type, f"type mismatch: @{name} is '{type}', not '{called_as}'")


@verifier("cf.br", "cf.cond_br")
def verify_branch(op: Op) -> Rule:
    """A branch passes the arguments that its target takes."""
    groups = ["passed"] if op.name == "cf.br" else ["if_true", "if_false"]
    for position, (group, block) in enumerate(zip(groups, op.successors, strict=True)):
        matches = types_of(op.group(group)) == types_of(block.arguments)
        yield check(op, "passed-types", matches, f"type mismatch for the arguments of successor #{position}")
