"""The common linalg ops, which is what TOSA is lowered to. irlab reads and prints them, and has no rule for them."""

from irlab.dialects.func import PASSED_ON
from irlab.dialects.memref import mixed_lists
from irlab.ir import Block, Op, Region, TensorType
from irlab.ir.attributes import spell_dict
from irlab.ir.constraints import element_of
from irlab.ir.definitions import define
from irlab.ir.signatures import blocks_fault
from irlab.ir.syntax.directives import read_region
from irlab.ir.syntax.formats import ALL_RESULTS, DIRECTIVES, Directive, Draft, read_format, write_format
from irlab.ir.syntax.parser import Parser
from irlab.ir.syntax.printer import Printer

INS_OUTS = "<?ins~(%inputs : type(inputs))?> <?outs~(%outputs : type(outputs))?>"
OPERANDS = "inputs*, outputs*: shaped"


def read_tensor_results(parser: Parser, draft: Draft) -> None:
    """Each tensor among the outputs is returned."""
    outputs = draft.types.get("outputs", [])
    draft.types[ALL_RESULTS] = [type for type in outputs if isinstance(type, TensorType)]


def _body_syntax(name: str) -> str:
    return f"{INS_OUTS}{' dimensions = $dimensions' * (name == 'linalg.reduce')} attrs"


def read_with_body(parser: Parser, draft: Draft) -> None:
    """The body is spelled out after the operands, or named before them: `{ arith.addf }`."""
    payload = None
    if parser.accept("{"):
        payload = Op(parser.word("an op"), location=parser.location(draft.start))
        payload.properties = parser.dictionary() if parser.at("{") else {}
        parser.expect("}")
    read_format(parser, draft, _body_syntax(draft.definition.name))
    read_tensor_results(parser, draft)
    draft.uses["operands"] = draft.uses.get("inputs", []) + draft.uses.get("outputs", [])
    types = draft.types["operands"] = draft.types.get("inputs", []) + draft.types.get("outputs", [])
    if not payload:
        read_region(parser, draft, parser.listed("(", parser.argument, ")"))
        return
    if not types:
        parser.fail("expected operands", draft.start)
    body = Block()
    *inputs, output = (body.add_argument(element_of(type)) for type in types)
    operands = [output, *inputs] if draft.definition.name == "linalg.reduce" else inputs
    result = body.append(Op(payload.name, operands, [output.type], payload.properties, payload.location)).result
    body.append(Op("linalg.yield", [result], location=payload.location))
    draft.regions.append(Region([body]))


def write_with_body(printer: Printer, op: Op) -> str:
    split = len(op.operands) // 2 if op.name == "linalg.reduce" else len(op.operands) - 1
    lists = ("ins", op.operands[:split]), ("outs", op.operands[split:])
    operands = " ".join(
        f"{word}({printer.names(vs)} : {', '.join(str(v.type) for v in vs)})" for word, vs in lists if vs
    )
    rest = write_format(printer, op, _body_syntax(op.name).removeprefix(INS_OUTS).strip())
    return (
        f"{operands}{rest} ({printer.typed_names(op.regions[0].entry.arguments)}) "
        f"{printer.region(op.regions[0], arguments_shown=True)}"
    )


def read_extra_attrs(parser: Parser, draft: Draft) -> None:
    if parser.accept("attrs"):
        read_format(parser, draft, "= attrs")


def body_fault(op: Op) -> str | None:
    return blocks_fault(op, [element_of(operand.type) for operand in op.operands])


DIRECTIVES.update(
    extra_attrs=Directive(
        read_extra_attrs, lambda _, op: f"attrs = {spell_dict(op.attributes)}" if op.attributes else ""
    ),
    tensor_results=Directive(read_tensor_results, lambda printer, op: ""),
    with_body=Directive(read_with_body, write_with_body, shows=("dimensions",)),
)

define(
    "linalg.generic",
    f"{OPERANDS}, $indexing_maps: list, $iterator_types: list, $doc?: string, $library_call?: "
    "string -> values*: tensor",
    f"iterators(linalg) {INS_OUTS} extra_attrs() region() arrow()",
    regions=1,
    reads="inputs",
    writes="outputs",
    shape_fault=body_fault,
)
define(
    "linalg.map", "values*: shaped -> result*: tensor", "with_body()", regions=1, reads="values", shape_fault=body_fault
)
define(
    "linalg.reduce",
    "values*: shaped, $dimensions: i64s -> result*: tensor",
    "with_body()",
    regions=1,
    reads="values",
    shape_fault=body_fault,
)
define("linalg.yield", "values*", PASSED_ON, "terminator")
define("linalg.index", "$dim: i64 -> result: index", "$dim attrs : type(result)", "pure")

ONE_TO_ONE = "inputs: shaped, outputs: shaped"
ACCESS = {"regions": None, "reads": "inputs", "writes": "outputs"}
for name, key in ("transpose", "permutation"), ("broadcast", "dimensions"):
    syntax = f"{INS_OUTS} {key} = ${key} attrs tensor_results()"
    define(f"linalg.{name}", f"{ONE_TO_ONE}, ${key}: i64s -> values*: tensor", syntax, "implicit_body", **ACCESS)
define(
    "linalg.softmax",
    f"{ONE_TO_ONE}, $dimension: i64 -> values*: tensor",
    f"attrs dimension~($dimension) {INS_OUTS} arrow()",
    reads="inputs",
    writes="outputs",
)

define(
    "linalg.elementwise",
    f"{OPERANDS}, $kind, $indexing_maps?: list -> values*: tensor",
    f"kind=$kind <?indexing_maps = $indexing_maps?> attrs {INS_OUTS} arrow()",
    "implicit_body",
    **ACCESS,
)
TILING = (
    "inner_tiles*: index, $outer_dims_perm?: i64s, $inner_dims_pos: i64s, "
    "$static_inner_tiles: i64s -> result: same(dest)"
)
TILED = (
    "<?outer_dims_perm = $outer_dims_perm?> inner_dims_pos = $inner_dims_pos "
    "inner_tiles = mixed(inner_tiles, static_inner_tiles) into %dest attrs : type(source) -> type(dest)"
)
define(
    "linalg.pack",
    f"source: tensor, dest: tensor, fill?: element(source), {TILING}",
    f"%source <?padding_value~(%fill : type(fill))?> {TILED}",
    "pure",
    shape_fault=mixed_lists("inner_tiles"),
)
define(
    "linalg.unpack",
    f"source: tensor, dest: tensor, {TILING}",
    f"%source {TILED}",
    "pure",
    shape_fault=mixed_lists("inner_tiles"),
)

NAMED = (
    "fill copy add sub mul div div_unsigned max min powf select abs ceil floor round exp log erf tanh "
    "sqrt rsqrt square "
    "negf reciprocal dot matvec vecmat batch_matvec batch_vecmat mmt4d batch_mmt4d quantized_matmul "
    "quantized_batch_matmul "
    "conv_1d conv_2d conv_3d conv_1d_nwc_wcf conv_1d_ncw_fcw conv_2d_nhwc_hwcf conv_2d_nhwc_hwcf_q conv_2d_nhwc_fhwc "
    "conv_2d_nhwc_fhwc_q conv_2d_nchw_fchw conv_2d_nchw_fchw_q conv_2d_ngchw_gfchw conv_2d_ngchw_fgchw "
    "conv_3d_ndhwc_dhwcf "
    "conv_3d_ndhwc_dhwcf_q conv_3d_ncdhw_fcdhw depthwise_conv_1d_nwc_wc depthwise_conv_2d_nhwc_hwc "
    "depthwise_conv_2d_nhwc_hwc_q "
    "depthwise_conv_2d_nhwc_hwcm depthwise_conv_2d_nhwc_hwcm_q depthwise_conv_2d_nchw_chw "
    "pooling_nhwc_sum pooling_nhwc_max "
    "pooling_nhwc_max_unsigned pooling_nhwc_min pooling_nchw_sum pooling_nchw_max"
)
define(f"linalg.{NAMED}", f"{OPERANDS} -> values*: tensor", f"attrs {INS_OUTS} arrow()", "implicit_body", **ACCESS)
define(
    "linalg.matmul batch_matmul batch_reduce_matmul contract",
    f"{OPERANDS}, $indexing_maps?: list -> values*: tensor",
    f"<?indexing_maps = $indexing_maps?> attrs {INS_OUTS} arrow()",
    "implicit_body",
    **ACCESS,
)
