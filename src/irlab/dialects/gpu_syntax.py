"""How the gpu dialect's kernels and launches are read and printed."""

from typing import NamedTuple

from irlab.dialects.func import SIGNATURE_PROPERTIES, read_signature, write_signature
from irlab.dialects.scf_syntax import as_indices, write_body
from irlab.ir import IntegerAttr, Op, Value
from irlab.ir.attributes import UNIT, StringAttr, spell_name
from irlab.ir.syntax.directives import read_assignments, read_region, write_assignments
from irlab.ir.syntax.formats import Directive, Draft, Use, read_format, write_format
from irlab.ir.syntax.parser import Argument, Parser
from irlab.ir.syntax.printer import Printer
from irlab.ir.types import INDEX, OpaqueType, commas

TOKEN = OpaqueType("!gpu.async.token")
WORKGROUP_COUNT = "workgroup_attributions"
AXES = "xyz"

LAUNCH_OPTIONS = (
    "<?dynamic_shared_memory_size %shared_bytes?> <?module~($module)?> <?function~($function)?>"
)


class Level(NamedTuple):
    """One level of a gpu.launch, as in `blocks(%x, %y, %z) in (%nx = %a, %ny = %b, %nz = %c)`."""

    keyword: str
    prefix: str  # of its operands' names, such as grid_x
    ids_at: int  # where its three ids start, among the body's arguments
    sizes_at: int


CLUSTERS = Level("clusters", "cluster", ids_at=12, sizes_at=15)
BLOCKS = Level("blocks", "grid", ids_at=0, sizes_at=6)
THREADS = Level("threads", "block", ids_at=3, sizes_at=9)


def read_async(parser: Parser, draft: Draft) -> None:
    """`async [%t1, %t2]`: whether the op gives a token, and the tokens that it waits for."""
    draft.types["token"] = [TOKEN] if parser.accept("async") else []
    read_format(parser, draft, "<?[%after]?>")


def write_async(printer: Printer, op: Op) -> str:
    keyword = "async" if op.group("token") else ""
    waits_for = write_format(printer, op, "<?[%after]?>")
    return (keyword + waits_for).strip()


def _read_arguments_after(parser: Parser, keyword: str) -> list[Argument]:
    """`keyword(%a: i32, %b: f32)`, if it is there."""
    if not parser.accept(keyword):
        return []
    return parser.listed("(", parser.argument, ")")


def read_buffers(parser: Parser, draft: Draft) -> list[Argument]:
    """`workgroup(%tile: memref<..>) private(..)`: buffers that the body takes as arguments."""
    shared = _read_arguments_after(parser, "workgroup")
    private = _read_arguments_after(parser, "private")
    draft.attributes[WORKGROUP_COUNT] = IntegerAttr.of(len(shared))
    return shared + private


def write_buffers(printer: Printer, op: Op, buffers: list[Value]) -> str:
    count = getattr(op.attributes.get(WORKGROUP_COUNT), "value", 0)
    shared = buffers[:count]
    private = buffers[count:]
    text = ""
    if shared:
        text += f" workgroup({printer.typed_names(shared)})"
    if private:
        text += f" private({printer.typed_names(private)})"
    return text


def read_kernel(parser: Parser, draft: Draft) -> None:
    """`@name(%a: f32) workgroup(...) kernel {...}`"""
    draft.attributes["sym_name"] = StringAttr(parser.symbol())
    arguments = read_signature(parser, draft)
    buffers = read_buffers(parser, draft)
    if parser.accept("kernel"):
        draft.attributes["gpu.kernel"] = UNIT
    read_format(parser, draft, "attributes()")
    read_region(parser, draft, arguments + buffers)


def write_kernel(printer: Printer, op: Op) -> str:
    inputs = op.properties["function_type"].value.inputs
    buffers = op.regions[0].entry.arguments[len(inputs) :]
    name = op.attributes["sym_name"]
    assert isinstance(name, StringAttr)
    header = f"@{spell_name(name.value)}"
    header += write_signature(printer, op)
    header += write_buffers(printer, op, buffers)
    if "gpu.kernel" in op.attributes:
        header += " kernel"
    return header + write_format(printer, op, "attributes()") + write_body(printer, op)


def index_argument_count(launch: Op) -> int:
    """How many ids and sizes a gpu.launch's body takes, before its buffers."""
    return 18 if launch.group("cluster_x") else 12


def _read_level(parser: Parser, draft: Draft, level: Level) -> dict[int, Use]:
    """One level of a launch. Returns the body's arguments that it names, by position."""
    parser.expect(level.keyword)
    start = parser.position
    ids = parser.listed("(", parser.use, ")")
    parser.expect("in")
    sizes, operands = read_assignments(parser)
    if len(ids) != len(AXES) or len(sizes) != len(AXES):
        parser.fail(f"expected three ids and three sizes of {level.keyword}", start)
    arguments = {}
    for offset, axis in enumerate(AXES):
        draft.uses[f"{level.prefix}_{axis}"] = [operands[offset]]
        arguments[level.ids_at + offset] = ids[offset]
        arguments[level.sizes_at + offset] = sizes[offset]
    return arguments


def _write_level(printer: Printer, op: Op, level: Level) -> str:
    arguments = op.regions[0].entry.arguments
    ids = arguments[level.ids_at : level.ids_at + len(AXES)]
    sizes = arguments[level.sizes_at : level.sizes_at + len(AXES)]
    operands = [op[f"{level.prefix}_{axis}"] for axis in AXES]
    assignments = write_assignments(printer, sizes, operands)
    return f"{level.keyword}({printer.names(ids)}) in {assignments}"


def read_launch(parser: Parser, draft: Draft) -> None:
    """`blocks(...) in (...) threads(...) in (...) {...}`, perhaps with clusters first."""
    by_position: dict[int, Use] = {}
    if parser.peek_word() == CLUSTERS.keyword:
        by_position |= _read_level(parser, draft, CLUSTERS)
    by_position |= _read_level(parser, draft, BLOCKS)
    by_position |= _read_level(parser, draft, THREADS)
    read_format(parser, draft, LAUNCH_OPTIONS)
    ids_and_sizes = [by_position[position] for position in sorted(by_position)]
    buffers = read_buffers(parser, draft)
    read_region(parser, draft, as_indices(ids_and_sizes) + buffers)


def write_launch(printer: Printer, op: Op) -> str:
    levels = [CLUSTERS, BLOCKS, THREADS] if op.group("cluster_x") else [BLOCKS, THREADS]
    buffers = op.regions[0].entry.arguments[index_argument_count(op) :]
    header = " ".join(_write_level(printer, op, level) for level in levels)
    header += write_format(printer, op, LAUNCH_OPTIONS)
    header += write_buffers(printer, op, buffers)
    return header + write_body(printer, op)


def read_size_type(parser: Parser, draft: Draft) -> None:
    """`: i32`, the type of a gpu.launch_func's sizes, which is left out when it is index."""
    draft.types["grid_x"] = [parser.type() if parser.accept(":") else INDEX]


def write_size_type(printer: Printer, op: Op) -> str:
    type = op["grid_x"].type
    return "" if type == INDEX else f": {type}"


def read_arguments(parser: Parser, draft: Draft) -> None:
    """`args(%a : f32)`, if it is there."""
    arguments = _read_arguments_after(parser, "args")
    draft.uses["arguments"] = [use for use, _ in arguments]
    draft.types["arguments"] = [type for _, type in arguments]


def write_arguments(printer: Printer, op: Op) -> str:
    arguments = [f"{printer.name(value)} : {value.type}" for value in op.group("arguments")]
    return f"args({commas(arguments)})" if arguments else ""


_KERNEL_SHOWS = (*SIGNATURE_PROPERTIES, "sym_name", "gpu.kernel", WORKGROUP_COUNT)

DIRECTIVES = {
    "is_async": Directive(read_async, write_async),
    "kernel": Directive(read_kernel, write_kernel, shows=_KERNEL_SHOWS),
    "launch": Directive(read_launch, write_launch, shows=("module", "function", WORKGROUP_COUNT)),
    "size_type": Directive(read_size_type, write_size_type),
    "kernel_arguments": Directive(read_arguments, write_arguments),
}
