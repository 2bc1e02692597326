"""Modules, functions, calls and branches: the builtin, func and cf dialects."""

from collections.abc import Sequence
from typing import NamedTuple

from irlab.dialects.dialect import Dialect
from irlab.ir import Op, Region, Type, Value
from irlab.ir.attributes import ArrayAttr, DictAttr, StringAttr, TypeAttr, spell_dict
from irlab.ir.constraints import keywords
from irlab.ir.definitions import define, op_table
from irlab.ir.signatures import blocks_fault, types_of
from irlab.ir.structure import find_symbol, symbol_name
from irlab.ir.syntax.directives import read_region
from irlab.ir.syntax.formats import Directive, Draft, Use, read_format, write_format
from irlab.ir.syntax.parser import Argument, Parser
from irlab.ir.syntax.printer import Printer
from irlab.ir.types import FunctionType, commas, spell_results
from irlab.rules import Guard, Rule, verifier
from irlab.rules.rule import check
from irlab.words import counted

PASSED_ON = "attrs <?%operands : type(operands)?>"  # the syntax of most terminators
SIGNATURE_PROPERTIES = ("function_type", "arg_attrs", "res_attrs")


class Parameter(NamedTuple):
    """One argument or result in a function's signature: `f32 {attributes}`."""

    type: Type
    attributes: DictAttr


def _read_parameter(parser: Parser) -> Parameter:
    type = parser.type()
    entries = parser.dictionary() if parser.at("{") else {}
    parser.skip_location()
    return Parameter(type, DictAttr(entries))


def _read_results(parser: Parser) -> list[Parameter]:
    if not parser.accept("->"):
        return []
    if parser.at("("):
        return parser.listed("(", lambda: _read_parameter(parser), ")")
    return [Parameter(parser.type(), DictAttr({}))]


def _keep_attributes(draft: Draft, key: str, parameters: list[Parameter]) -> None:
    """The op has a dictionary for each parameter, unless all are empty."""
    dictionaries = tuple(parameter.attributes for parameter in parameters)
    if any(dictionary.entries for dictionary in dictionaries):
        draft.attributes[key] = ArrayAttr(dictionaries)


def read_signature(parser: Parser, draft: Draft) -> list[Argument]:
    """`(%x: f32 {attributes}) -> i32`. A declaration gives types only."""
    names: list[Use] = []

    def read_input() -> Parameter:
        if parser.at("%"):
            names.append(parser.use())
            parser.expect(":")
        return _read_parameter(parser)

    inputs = parser.listed("(", read_input, ")")
    results = _read_results(parser)
    if names and len(names) != len(inputs):
        parser.fail("expected a name for every argument, or for none", draft.start)
    _keep_attributes(draft, "arg_attrs", inputs)
    _keep_attributes(draft, "res_attrs", results)
    input_types = tuple(input.type for input in inputs)
    result_types = tuple(result.type for result in results)
    draft.attributes["function_type"] = TypeAttr(FunctionType(input_types, result_types))
    return list(zip(names, input_types, strict=False))


def _spell_parameters(op: Op, types: Sequence[Type], key: str) -> list[str]:
    """Each type, followed by its dictionary from the property `key`."""
    if key not in op.properties:
        return [str(type) for type in types]
    texts = []
    for type, dictionary in zip(types, op.properties[key].items, strict=True):
        if dictionary.entries:
            texts.append(f"{type} {spell_dict(dictionary.entries)}")
        else:
            texts.append(str(type))
    return texts


def write_signature(printer: Printer, op: Op) -> str:
    type = op.properties["function_type"].value
    inputs = _spell_parameters(op, type.inputs, "arg_attrs")
    body = op.regions[0]
    if body.blocks:
        named = zip(body.entry.arguments, inputs, strict=False)
        inputs = [f"{printer.name(value)}: {text}" for value, text in named]
    if not type.results:
        return f"({commas(inputs)})"
    if "res_attrs" in op.properties:
        results = _spell_parameters(op, type.results, "res_attrs")
        return f"({commas(inputs)}) -> ({commas(results)})"
    return f"({commas(inputs)}) -> {spell_results(type.results)}"


def read_function(parser: Parser, draft: Draft) -> None:
    arguments = read_signature(parser, draft)
    read_format(parser, draft, "attributes()")
    has_body = parser.at("{") and not parser.at("{-#")  # which starts the file's resources
    if not has_body:
        draft.regions.append(Region())
        return
    start = parser.position
    read_region(parser, draft, arguments)
    if not draft.regions[0].blocks:
        parser.fail("expected non-empty function body", start)


def write_function(printer: Printer, op: Op) -> str:
    body = ""
    if op.regions[0].blocks:
        body = " " + printer.region(op.regions[0], arguments_shown=True)
    return write_signature(printer, op) + write_format(printer, op, "attributes()") + body


def read_callee_type(parser: Parser, draft: Draft) -> None:
    """The callee's type, which gives those of the arguments and the results."""
    type = parser.function_type()
    draft.types["callee"] = [type]
    draft.types["arguments"] = list(type.inputs)
    draft.types["values"] = list(type.results)


def write_callee_type(printer: Printer, op: Op) -> str:
    return str(op["callee"].type)


def _are_dictionaries(array: ArrayAttr, count: int) -> bool:
    return len(array.items) == count and all(isinstance(item, DictAttr) for item in array.items)


def function_fault(op: Op, may_have_more_arguments: bool = False) -> str | None:
    """How a function's attributes or its entry block disagree with its type."""
    type = op.properties["function_type"].value
    for key, types in ("arg_attrs", type.inputs), ("res_attrs", type.results):
        if key in op.properties and not _are_dictionaries(op.properties[key], len(types)):
            return f"expects '{key}' to have {counted(len(types), 'dictionary', 'dictionaries')}"
    if not op.regions[0].blocks:
        return None
    arguments = types_of(op.regions[0].entry.arguments)
    if may_have_more_arguments:
        arguments = arguments[: len(type.inputs)]
    if arguments != list(type.inputs):
        wanted = counted(len(type.inputs), "argument")
        return f"entry block must have the {wanted} of the function signature"
    return None


def no_arguments_fault(op: Op) -> str | None:
    """The fault of an op whose region must be one block with no arguments."""
    return blocks_fault(op, [])


def _call_type(arguments: Sequence[Value], results: Sequence[Value]) -> FunctionType:
    return FunctionType(tuple(types_of(arguments)), tuple(types_of(results)))


def indirect_call_fault(op: Op) -> str | None:
    if op["callee"].type != _call_type(op.operands[1:], op.results):
        return "callee type mismatch"
    return None


OPS = op_table(
    define(
        "builtin.module",
        "$sym_name?: symbol, $sym_visibility?: string",
        "<?$sym_name?> attributes() region()",
        "isolated graph symbols",
        regions=1,
        shape_fault=no_arguments_fault,
    ),
    define(
        "builtin.unrealized_conversion_cast",
        "inputs* -> outputs*",
        "<?%inputs : type(inputs)?> to type(outputs) attrs",
        "pure",
    ),
    define("ub.poison", "$value? -> result", "attrs : type(result)", "pure"),
    define(
        "func.func",
        "$sym_name: symbol, $function_type: function_type, $sym_visibility?: visibility, "
        "$arg_attrs?: list, $res_attrs?: list, $no_inline?: unit",
        "<?$sym_visibility?> $sym_name~function()",
        "isolated",
        regions=1,
        shape_fault=function_fault,
    ),
    define("func.return", "values*", PASSED_ON, "terminator"),
    define(
        "func.call",
        "$callee: reference, arguments*, $arg_attrs?: list, $res_attrs?: list, "
        "$no_inline?: unit -> values*",
        "$callee~(%arguments) attrs : function_type()",
    ),
    define("func.constant", "$value: reference -> result", "attrs $value : type(result)", "pure"),
    define(
        "func.call_indirect",
        "callee, arguments* -> values*",
        "%callee~(%arguments) attrs : callee_type()",
        shape_fault=indirect_call_fault,
    ),
    define("cf.assert", "arg: i1, $msg: string", "%arg, $msg attrs"),
    define("cf.br", "passed*", "successor(0, passed) attrs", "terminator", successors=1),
    define(
        "cf.cond_br",
        "condition: i1, if_true*, if_false*, $branch_weights?: i32s",
        "%condition <?weights~($branch_weights)?>, successor(0, if_true), successor(1, "
        "if_false) attrs",
        "terminator",
        successors=2,
    ),
)

VISIBILITY = keywords(
    "public, private or nested",
    "public private nested",
    lambda _, word: StringAttr(word),
)

DIALECT = Dialect(
    OPS,
    attributes={"visibility": VISIBILITY},
    directives={
        "function": Directive(read_function, write_function, shows=SIGNATURE_PROPERTIES),
        "callee_type": Directive(read_callee_type, write_callee_type),
    },
)


@verifier("func.func")
def verify_declaration(op: Op) -> Rule:
    """A function with no body is defined elsewhere, so this module cannot export it."""
    if not op.regions[0].blocks:
        is_public = op.properties.get("sym_visibility", StringAttr("public")).value == "public"
        message = "symbol declaration cannot have public visibility"
        yield check(op, "private-declaration", not is_public, message)


@verifier("func.return")
def verify_return(op: Op) -> Rule:
    """A function returns what its signature says."""
    function = op.parent
    is_in_function = function is not None and function.name == "func.func"
    yield check(op, "parent-op", is_in_function, "expects parent op 'func.func'")
    assert function
    name = symbol_name(function)
    given = types_of(op.operands)
    wanted = function.properties["function_type"].value.results
    message = f"has {len(given)} operands, but enclosing function (@{name}) returns {len(wanted)}"
    yield check(op, "passed-types", len(given) == len(wanted), message)
    for position, (got, type) in enumerate(zip(given, wanted, strict=False)):
        if got != type:
            message = (
                f"type of return operand {position} ('{got}') doesn't match "
                f"function result type ('{type}') in function @{name}"
            )
            yield Guard("passed-types", False, error=message)


@verifier("func.call")
def verify_call(op: Op) -> Rule:
    """A call names a function of its module, with that function's types."""
    name = op.properties["callee"].path[-1]
    callee = find_symbol(op, [name])
    is_function = callee is not None and callee.name == "func.func"
    yield check(op, "symbol-defined", is_function, f"'{name}' does not reference a valid function")
    assert callee
    called_as = TypeAttr(_call_type(op.operands, op.results))
    type = callee.properties.get("function_type")
    message = f"type mismatch: @{name} is '{type}', not '{called_as}'"
    yield check(op, "passed-types", called_as == type, message)


@verifier("cf.br", "cf.cond_br")
def verify_branch(op: Op) -> Rule:
    """A branch passes the arguments that its target takes."""
    groups = ["passed"] if op.name == "cf.br" else ["if_true", "if_false"]
    for position, (group, block) in enumerate(zip(groups, op.successors, strict=True)):
        matches = types_of(op.group(group)) == types_of(block.arguments)
        message = f"type mismatch for the arguments of successor #{position}"
        yield check(op, "passed-types", matches, message)
