"""The gpu dialect: kernels, their launches and their threads."""

from irlab.dialects.func import PASSED_ON, SIGNATURE_PROPERTIES, function_fault, read_signature, write_signature
from irlab.dialects.scf import write_body
from irlab.ir import IntegerAttr, Op, Value
from irlab.ir.attributes import UNIT, OpaqueAttr, StringAttr
from irlab.ir.constraints import ATTRIBUTES, TYPES, AttributeKind, exactly, keywords
from irlab.ir.definitions import define
from irlab.ir.signatures import blocks_fault, types_of
from irlab.ir.syntax.directives import read_assignments, read_region, write_assignments
from irlab.ir.syntax.formats import DIRECTIVES, Directive, Draft, Use, read_format, write_format
from irlab.ir.syntax.parser import Argument, Parser
from irlab.ir.syntax.printer import Printer
from irlab.ir.types import INDEX, OpaqueType, commas

TOKEN = OpaqueType("!gpu.async.token")
WORKGROUP_COUNT = "workgroup_attributions"
AXES = "xyz"


def _enum(name: str, words: str) -> AttributeKind:
    return keywords(f"one of {words}", words, lambda _, word: OpaqueAttr("#gpu", f"{name} {word}"))


TYPES["gpu_token"] = exactly(TOKEN, "async token type")
ATTRIBUTES.update(
    dimension=_enum("dim", "x y z"),
    shuffle_mode=_enum("shuffle_mode", "xor up down idx"),
    reduction=_enum("all_reduce_op", "add mul minui minsi minnumf maxui maxsi maxnumf and or xor minimumf maximumf"),
)


def read_async(parser: Parser, draft: Draft) -> None:
    draft.types["token"] = [TOKEN] * parser.accept("async")
    read_format(parser, draft, "<?[%after]?>")


def write_async(printer: Printer, op: Op) -> str:
    return ("async" * len(op.group("token")) + write_format(printer, op, "<?[%after]?>")).strip()


def read_buffers(parser: Parser, draft: Draft) -> list[Argument]:
    """`workgroup(%tile: memref<..>) private(..)`: buffers that become extra arguments of the body."""

    shared, own = (
        parser.listed("(", parser.argument, ")") if parser.accept(word) else [] for word in ("workgroup", "private")
    )
    draft.attributes[WORKGROUP_COUNT] = IntegerAttr.of(len(shared))
    return shared + own


def write_buffers(printer: Printer, op: Op, buffers: list[Value]) -> str:
    count = getattr(op.attributes.get(WORKGROUP_COUNT), "value", 0)
    lists = ("workgroup", buffers[:count]), ("private", buffers[count:])
    return "".join(f" {word}({printer.typed_names(values)})" for word, values in lists if values)


def read_kernel(parser: Parser, draft: Draft) -> None:
    draft.attributes["sym_name"] = StringAttr(parser.symbol())
    arguments = read_signature(parser, draft) + read_buffers(parser, draft)
    if parser.accept("kernel"):
        draft.attributes["gpu.kernel"] = UNIT
    read_format(parser, draft, "attributes()")
    read_region(parser, draft, arguments)


def write_kernel(printer: Printer, op: Op) -> str:
    buffers = op.regions[0].entry.arguments[len(op.properties["function_type"].value.inputs) :]
    header = ATTRIBUTES["symbol"].write(op.attributes["sym_name"]) + write_signature(printer, op)
    header += write_buffers(printer, op, buffers) + " kernel" * ("gpu.kernel" in op.attributes)
    return header + write_format(printer, op, "attributes()") + write_body(printer, op)


def kernel_fault(op: Op) -> str | None:
    if not isinstance(op.attributes.get("sym_name"), StringAttr) or not op.regions[0].blocks:
        return "requires a name and a body"
    return _count_fault(op) or function_fault(op, may_have_more_arguments=True)


def _count_fault(op: Op) -> str | None:
    is_count = isinstance(op.attributes.get(WORKGROUP_COUNT, IntegerAttr.of(0)), IntegerAttr)
    return None if is_count else f"attribute '{WORKGROUP_COUNT}' must be an integer"


# For each level of a launch: its operands' prefix, and where the body's arguments have its ids and its sizes.
LEVELS = {"clusters": ("cluster", 12, 15), "blocks": ("grid", 0, 6), "threads": ("block", 3, 9)}
LAUNCH_OPTIONS = "<?dynamic_shared_memory_size %shared_bytes?> <?module~($module)?> <?function~($function)?>"


def _id_count(op: Op) -> int:
    return 18 if op.group("cluster_x") else 12


def read_launch(parser: Parser, draft: Draft) -> None:
    arguments: dict[int, Use] = {}
    for keyword, (prefix, ids_at, sizes_at) in LEVELS.items():
        if keyword == "clusters" and parser.peek_word() != keyword:
            continue
        parser.expect(keyword)
        start, ids = parser.position, parser.listed("(", parser.use, ")")
        parser.expect("in")
        sizes, values = read_assignments(parser)
        if len(ids) != len(AXES) or len(sizes) != len(AXES):
            parser.fail(f"expected three ids and three sizes of {keyword}", start)
        arguments |= dict(enumerate(ids, ids_at)) | dict(enumerate(sizes, sizes_at))
        draft.uses |= {f"{prefix}_{axis}": [value] for axis, value in zip(AXES, values, strict=True)}
    read_format(parser, draft, LAUNCH_OPTIONS)
    read_region(parser, draft, [*((arguments[at], INDEX) for at in sorted(arguments)), *read_buffers(parser, draft)])


def write_launch(printer: Printer, op: Op) -> str:
    arguments, levels = op.regions[0].entry.arguments, []
    for keyword, (prefix, ids_at, sizes_at) in LEVELS.items():
        if op.group(f"{prefix}_x"):
            sizes = write_assignments(
                printer, arguments[sizes_at : sizes_at + 3], [op[f"{prefix}_{axis}"] for axis in AXES]
            )
            levels.append(f"{keyword}({printer.names(arguments[ids_at : ids_at + 3])}) in {sizes}")
    options = write_format(printer, op, LAUNCH_OPTIONS) + write_buffers(printer, op, arguments[_id_count(op) :])
    return " ".join(levels) + options + write_body(printer, op)


def launch_fault(op: Op) -> str | None:
    if len({len(op.group(f"cluster_{axis}")) for axis in AXES}) > 1:
        return "cluster size must be all present"
    if not op.regions[0].blocks or types_of(op.regions[0].entry.arguments)[: _id_count(op)] != [INDEX] * _id_count(op):
        return "unexpected number of region arguments"
    return _count_fault(op)


def read_size_type(parser: Parser, draft: Draft) -> None:
    draft.types["grid_x"] = [parser.type() if parser.accept(":") else INDEX]


def read_arguments(parser: Parser, draft: Draft) -> None:
    arguments = parser.listed("(", parser.argument, ")") if parser.accept("args") else []
    draft.uses["arguments"], draft.types["arguments"] = [use for use, _ in arguments], [type for _, type in arguments]


def write_arguments(printer: Printer, op: Op) -> str:
    arguments = op.group("arguments")
    return f"args({commas(f'{printer.name(a)} : {a.type}' for a in arguments)})" if arguments else ""


DIRECTIVES.update(
    is_async=Directive(read_async, write_async),
    kernel=Directive(
        read_kernel, write_kernel, shows=(*SIGNATURE_PROPERTIES, "sym_name", "gpu.kernel", WORKGROUP_COUNT)
    ),
    launch=Directive(read_launch, write_launch, shows=("module", "function", WORKGROUP_COUNT)),
    size_type=Directive(read_size_type, lambda _, op: "" if op["grid_x"].type == INDEX else f": {op['grid_x'].type}"),
    kernel_arguments=Directive(read_arguments, write_arguments),
)


def _sizes(constraint: str) -> str:
    counts = {"grid": "", "block": "", "cluster": "?"}
    return ", ".join(f"{prefix}_{axis}{count}: {constraint}" for prefix, count in counts.items() for axis in AXES)


BOUND = "<?upper_bound $upper_bound?> attrs"
AFTER, DONE = "after*: gpu_token", "token?: gpu_token"

define(
    "gpu.module",
    "$sym_name: symbol, $targets?: list, $offloadingHandler?",
    "$sym_name <?<$offloadingHandler>?> <?$targets?> attributes() region()",
    "isolated graph symbols",
    regions=1,
    shape_fault=lambda op: blocks_fault(op, []),
)
define(
    "gpu.func",
    "$function_type: function_type, $arg_attrs?: list, $res_attrs?: list, $known_block_size?: i32s, "
    "$known_grid_size?: i32s",
    "kernel()",
    "isolated",
    regions=1,
    shape_fault=kernel_fault,
)
define(
    "gpu.launch",
    f"{AFTER}, {_sizes('index')}, shared_bytes?: i32, $module?: reference, $function?: reference -> {DONE}",
    "is_async() launch() attrs",
    regions=1,
    shape_fault=launch_fault,
)
define(
    "gpu.launch_func",
    f"{AFTER}, $kernel: reference, {_sizes('same(grid_x)')}, shared_bytes?: i32, arguments*, queue? -> {DONE}",
    "is_async() <?<%queue : type(queue)>?> $kernel <?clusters in (%cluster_x, %cluster_y, %cluster_z)?> "
    "blocks in (%grid_x, %grid_y, %grid_z) threads in (%block_x, %block_y, %block_z) size_type() "
    "<?dynamic_shared_memory_size %shared_bytes?> kernel_arguments() attrs",
)
define("gpu.return yield", "values*", PASSED_ON, "terminator")
define("gpu.terminator", "", "attrs", "terminator")
define("gpu.barrier", "", "attrs")
define(
    "gpu.thread_id block_id block_dim grid_dim global_id cluster_id cluster_dim cluster_block_id cluster_dim_blocks",
    "$dimension: dimension, $upper_bound?: index -> result: index",
    f"$dimension {BOUND}",
    "pure",
)
define("gpu.lane_id", "$upper_bound?: index -> result: index", BOUND, "pure")
define(
    "gpu.subgroup_id subgroup_size num_subgroups",
    "$upper_bound?: index -> result: index",
    f"{BOUND} : type(result)",
    "pure",
)
define("gpu.dynamic_shared_memory", "-> result: memref", "attrs : type(result)", "pure")
define("gpu.printf", "$format: string, values*", "$format attrs<?, %values : type(values)?>")
define(
    "gpu.shuffle",
    "value, offset: i32, width: i32, $mode: shuffle_mode -> result: same(value), valid: i1",
    "$mode %value, %offset, %width attrs : type(value)",
)
define(
    "gpu.all_reduce",
    "value, $op?: reduction, $uniform?: unit -> result: same(value)",
    "<?$op?> %value flag(uniform) region() attrs : function_type()",
    "isolated",
    regions=1,
)
define(
    "gpu.subgroup_reduce",
    "value, $op: reduction, $uniform?: unit, $cluster_size?: i32, $cluster_stride?: i32 -> result: same(value)",
    "$op %value flag(uniform) <?cluster~(size = $cluster_size<?, stride = $cluster_stride?>)?> attrs : function_type()",
    upgrade=lambda op: op.properties.pop("cluster_stride", None) if "cluster_size" not in op.properties else None,
)
define(
    "gpu.subgroup_mma_load_matrix",
    "memref: memref, indices*: index, $leadDimension: index, $transpose?: unit -> result",
    "%memref[%indices] attrs : type(memref) -> type(result)",
    "pure",
    reads="memref",
)
define(
    "gpu.subgroup_mma_store_matrix",
    "value, memref: memref, indices*: index, $leadDimension: index, $transpose?: unit",
    "%value, %memref[%indices] attrs : type(value), type(memref)",
    writes="memref",
)
define(
    "gpu.subgroup_mma_compute",
    "a, b, c: same(result), $a_transpose?: unit, $b_transpose?: unit -> result",
    "%a, %b, %c attrs : type(a), type(b) -> type(result)",
    "pure",
)
define("gpu.wait", f"{AFTER} -> {DONE}", "is_async() attrs")
define(
    "gpu.alloc",
    f"{AFTER}, sizes*: index, symbols*: index, $hostShared?: unit -> memref: memref, {DONE}",
    "is_async() flag(hostShared, host_shared) (%sizes)<?[%symbols]?> attrs : type(memref)",
)
define("gpu.dealloc", f"{AFTER}, memref: memref -> {DONE}", "is_async() %memref attrs : type(memref)")
define(
    "gpu.memcpy",
    f"{AFTER}, target: memref, source: memref -> {DONE}",
    "is_async() %target, %source : type(target), type(source) attrs",
    reads="source",
    writes="target",
)
define(
    "gpu.memset",
    f"{AFTER}, target: memref, value -> {DONE}",
    "is_async() %target, %value : type(target), type(value) attrs",
    writes="target",
)
REGISTERS = " ".join(f"read.ptx.sreg.{name}.{axis}" for name in ("tid", "ntid", "ctaid", "nctaid") for axis in AXES)
define(f"nvvm.{REGISTERS} read.ptx.sreg.laneid", "-> result: i32", "attrs : type(result)", "pure")
define("nvvm.barrier0", "", "attrs")
define("gpu.host_register host_unregister", "value: any_memref", "%value attrs : type(value)")
