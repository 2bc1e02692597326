"""The common linalg ops, to which TOSA is lowered. irlab reads and prints them, with no rule."""

from irlab.dialects.dialect import Dialect
from irlab.dialects.func import PASSED_ON
from irlab.dialects.memref import mixed_lists
from irlab.ir import Block, Op, Region, TensorType, Type, Value
from irlab.ir.attributes import spell_dict
from irlab.ir.constraints import element_of
from irlab.ir.definitions import OpDefinition, define, op_table
from irlab.ir.signatures import blocks_fault, types_of
from irlab.ir.syntax.directives import read_region
from irlab.ir.syntax.formats import (
    ALL_OPERANDS,
    ALL_RESULTS,
    Directive,
    Draft,
    read_format,
    write_format,
)
from irlab.ir.syntax.parser import Parser
from irlab.ir.syntax.printer import Printer
from irlab.ir.types import commas

INS_OUTS = "<?ins~(%inputs : type(inputs))?> <?outs~(%outputs : type(outputs))?>"
# What linalg.map and linalg.reduce have between their operands and their body.
BEFORE_BODY = {"linalg.map": "attrs", "linalg.reduce": "dimensions = $dimensions attrs"}


def read_tensor_results(parser: Parser, draft: Draft) -> None:
    """Reads nothing: the op returns each of its outputs that is a tensor."""
    outputs = draft.types.get("outputs", [])
    draft.types[ALL_RESULTS] = [type for type in outputs if isinstance(type, TensorType)]


def _read_payload(parser: Parser, draft: Draft) -> Op | None:
    """`{ arith.addf }`, which is short for a body of that one op."""
    if not parser.accept("{"):
        return None
    payload = Op(parser.word("an op"), location=parser.location(draft.start))
    if parser.at("{"):
        payload.properties = parser.dictionary()
    parser.expect("}")
    return payload


def _body_of(payload: Op, operand_types: list[Type], is_reduction: bool) -> Region:
    """The body that a payload is short for."""
    body = Block()
    *inputs, output = [body.add_argument(element_of(type)) for type in operand_types]
    operands = [output, *inputs] if is_reduction else inputs
    op = Op(payload.name, operands, [output.type], payload.properties, payload.location)
    body.append(op)
    body.append(Op("linalg.yield", [op.result], location=payload.location))
    return Region([body])


def read_with_body(parser: Parser, draft: Draft) -> None:
    """linalg.map or linalg.reduce, with a payload before the operands or a body after them."""
    name = draft.definition.name
    payload = _read_payload(parser, draft)
    read_format(parser, draft, f"{INS_OUTS} {BEFORE_BODY[name]}")
    read_tensor_results(parser, draft)
    types = draft.types.get("inputs", []) + draft.types.get("outputs", [])
    draft.types[ALL_OPERANDS] = types
    draft.uses[ALL_OPERANDS] = draft.uses.get("inputs", []) + draft.uses.get("outputs", [])
    if not payload:
        read_region(parser, draft, parser.listed("(", parser.argument, ")"))
        return
    if not types:
        parser.fail("expected operands", draft.start)
    draft.regions.append(_body_of(payload, types, is_reduction=name == "linalg.reduce"))


def _write_operands(printer: Printer, keyword: str, values: list[Value]) -> str:
    """`ins(%a, %b : f32, f32)`, or nothing if there are no values."""
    if not values:
        return ""
    return f"{keyword}({printer.names(values)} : {commas(types_of(values))})"


def write_with_body(printer: Printer, op: Op) -> str:
    # A reduction has an output for each input, and a map has one in all.
    count = len(op.operands)
    first_output = count // 2 if op.name == "linalg.reduce" else count - 1
    inputs = _write_operands(printer, "ins", op.operands[:first_output])
    outputs = _write_operands(printer, "outs", op.operands[first_output:])
    header = f"{inputs} {outputs}".strip() + write_format(printer, op, BEFORE_BODY[op.name])
    body = op.regions[0]
    arguments = printer.typed_names(body.entry.arguments)
    return f"{header} ({arguments}) {printer.region(body, arguments_shown=True)}"


def read_extra_attrs(parser: Parser, draft: Draft) -> None:
    """`attrs = {...}`, if it is there."""
    if parser.accept("attrs"):
        read_format(parser, draft, "= attrs")


def write_extra_attrs(printer: Printer, op: Op) -> str:
    return f"attrs = {spell_dict(op.attributes)}" if op.attributes else ""


def body_fault(op: Op) -> str | None:
    """The body takes one element of each operand."""
    return blocks_fault(op, [element_of(operand.type) for operand in op.operands])


def named_op(names: str, signature: str, syntax: str) -> list[OpDefinition]:
    """Ops whose name says what their body is, so that their syntax leaves it out."""
    return define(
        names,
        f"{signature} -> values*: tensor",
        syntax,
        "implicit_body",
        regions=None,
        reads="inputs",
        writes="outputs",
    )


OPERANDS = "inputs*, outputs*: shaped"
ONE_TO_ONE = "inputs: shaped, outputs: shaped"
TILING = (
    "inner_tiles*: index, $outer_dims_perm?: i64s, $inner_dims_pos: i64s, "
    "$static_inner_tiles: i64s -> result: same(dest)"
)
TILED = (
    "<?outer_dims_perm = $outer_dims_perm?> inner_dims_pos = $inner_dims_pos "
    "inner_tiles = mixed(inner_tiles, static_inner_tiles) into %dest "
    "attrs : type(source) -> type(dest)"
)
PLAIN_NAMED_OPS = (
    "linalg.fill copy add sub mul div div_unsigned max min powf select "
    "abs ceil floor round exp log erf tanh sqrt rsqrt square negf reciprocal "
    "dot matvec vecmat batch_matvec batch_vecmat mmt4d batch_mmt4d "
    "quantized_matmul quantized_batch_matmul "
    "conv_1d conv_2d conv_3d conv_1d_nwc_wcf conv_1d_ncw_fcw "
    "conv_2d_nhwc_hwcf conv_2d_nhwc_hwcf_q conv_2d_nhwc_fhwc conv_2d_nhwc_fhwc_q "
    "conv_2d_nchw_fchw conv_2d_nchw_fchw_q conv_2d_ngchw_gfchw conv_2d_ngchw_fgchw "
    "conv_3d_ndhwc_dhwcf conv_3d_ndhwc_dhwcf_q conv_3d_ncdhw_fcdhw "
    "depthwise_conv_1d_nwc_wc depthwise_conv_2d_nhwc_hwc depthwise_conv_2d_nhwc_hwc_q "
    "depthwise_conv_2d_nhwc_hwcm depthwise_conv_2d_nhwc_hwcm_q depthwise_conv_2d_nchw_chw "
    "pooling_nhwc_sum pooling_nhwc_max pooling_nhwc_max_unsigned pooling_nhwc_min "
    "pooling_nchw_sum pooling_nchw_max"
)

OPS = op_table(
    define(
        "linalg.generic",
        f"{OPERANDS}, $indexing_maps: list, $iterator_types: list, $doc?: string, "
        "$library_call?: string -> values*: tensor",
        f"iterators(linalg) {INS_OUTS} extra_attrs() region() arrow()",
        regions=1,
        reads="inputs",
        writes="outputs",
        shape_fault=body_fault,
    ),
    define(
        "linalg.map",
        "values*: shaped -> result*: tensor",
        "with_body()",
        regions=1,
        reads="values",
        shape_fault=body_fault,
    ),
    define(
        "linalg.reduce",
        "values*: shaped, $dimensions: i64s -> result*: tensor",
        "with_body()",
        regions=1,
        reads="values",
        shape_fault=body_fault,
    ),
    define("linalg.yield", "values*", PASSED_ON, "terminator"),
    define("linalg.index", "$dim: i64 -> result: index", "$dim attrs : type(result)", "pure"),
    define(
        "linalg.softmax",
        f"{ONE_TO_ONE}, $dimension: i64 -> values*: tensor",
        f"attrs dimension~($dimension) {INS_OUTS} arrow()",
        reads="inputs",
        writes="outputs",
    ),
    define(
        "linalg.pack",
        f"source: tensor, dest: tensor, fill?: element(source), {TILING}",
        f"%source <?padding_value~(%fill : type(fill))?> {TILED}",
        "pure",
        shape_fault=mixed_lists("inner_tiles"),
    ),
    define(
        "linalg.unpack",
        f"source: tensor, dest: tensor, {TILING}",
        f"%source {TILED}",
        "pure",
        shape_fault=mixed_lists("inner_tiles"),
    ),
    named_op(
        "linalg.transpose",
        f"{ONE_TO_ONE}, $permutation: i64s",
        f"{INS_OUTS} permutation = $permutation attrs tensor_results()",
    ),
    named_op(
        "linalg.broadcast",
        f"{ONE_TO_ONE}, $dimensions: i64s",
        f"{INS_OUTS} dimensions = $dimensions attrs tensor_results()",
    ),
    named_op(
        "linalg.elementwise",
        f"{OPERANDS}, $kind, $indexing_maps?: list",
        f"kind=$kind <?indexing_maps = $indexing_maps?> attrs {INS_OUTS} arrow()",
    ),
    named_op(
        "linalg.matmul batch_matmul batch_reduce_matmul contract",
        f"{OPERANDS}, $indexing_maps?: list",
        f"<?indexing_maps = $indexing_maps?> attrs {INS_OUTS} arrow()",
    ),
    named_op(PLAIN_NAMED_OPS, OPERANDS, f"attrs {INS_OUTS} arrow()"),
)

DIALECT = Dialect(
    OPS,
    directives={
        "extra_attrs": Directive(read_extra_attrs, write_extra_attrs),
        "tensor_results": Directive(read_tensor_results, lambda printer, op: ""),
        "with_body": Directive(read_with_body, write_with_body, shows=("dimensions",)),
    },
)
