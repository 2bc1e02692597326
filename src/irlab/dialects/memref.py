"""Buffers and tensors: the memref, tensor and bufferization dialects, which share much of their syntax."""

from collections.abc import Callable, Sequence
from typing import Any

from irlab.dialects.func import PASSED_ON
from irlab.ir import DYNAMIC, MemRefType, Op, ShapedType, TensorType, compatible_shapes
from irlab.ir.attributes import UNIT, TypeAttr
from irlab.ir.constraints import ATTRIBUTES, numbered
from irlab.ir.definitions import alias, define
from irlab.ir.syntax.affine_parser import parse_map
from irlab.ir.syntax.formats import DIRECTIVES, Directive, Draft
from irlab.ir.syntax.parser import Parser
from irlab.ir.syntax.printer import Printer
from irlab.rules import Rule, verifier
from irlab.rules.rule import check

ATTRIBUTES["atomic_kind"] = numbered(
    "addf addi andi assign maximumf maxnumf maxs maxu minimumf minnumf mins minu mulf muli ori xori"
)


def read_global(parser: Parser, draft: Draft) -> None:
    """`memref<2xi32> = dense<[1, 2]>`, where the value's type is left out."""
    start, type = parser.position, parser.type()
    if not isinstance(type, MemRefType) or not type.has_static_shape:
        parser.fail("type should be static shaped memref", start)
    draft.attributes["type"] = TypeAttr(type)
    if parser.accept("="):
        is_unset = parser.accept("uninitialized")
        draft.attributes["initial_value"] = (
            UNIT if is_unset else parser.attribute(TensorType(type.dims, type.element_type))
        )


def write_global(printer: Printer, op: Op) -> str:
    value = op.properties.get("initial_value")
    spelled = "uninitialized" if value == UNIT else str(value).rpartition(" : ")[0]
    return str(op.properties["type"]) + (f" = {spelled}" if value else "")


def read_bare_map(parser: Parser, draft: Draft, name: str) -> None:
    draft.attributes[name] = parse_map(parser)


def mixed_lists(*names: str) -> Callable[[Op], str | None]:
    """Checks that each `?` in the attribute `static_<name>` has its operand in the group `<name>`."""

    def fault(op: Op) -> str | None:
        wrong = (name for name in names if op.properties[f"static_{name}"].values.count(DYNAMIC) != len(op.group(name)))
        return next((f"expected one operand for each dynamic entry of static_{name}" for name in wrong), None)

    return fault


def mixed_entries(op: Op, name: str, operands: Sequence[Any] | None = None) -> list[Any]:
    """Such a list, with each `?` filled in from the op's operands, or from what stands for them."""
    assert op.definition
    dynamic = iter((op.operands if operands is None else operands)[op.definition.span(op, name)])
    return [next(dynamic) if entry == DYNAMIC else entry for entry in op.properties[f"static_{name}"].values]


def kept_dimensions(subview: Op) -> list[int]:
    """The source's dimension under each of the result's. A subview may drop those of size 1."""
    wanted, kept = subview.type.shape, list[int]()
    for dim, size in enumerate(subview.properties["static_sizes"].values):
        if size != 1 or wanted[len(kept) : len(kept) + 1] == [1]:
            kept.append(dim)
    return kept


DIRECTIVES["global"] = Directive(read_global, write_global, shows=("type", "initial_value"))
DIRECTIVES["bare_map"] = Directive(read_bare_map, lambda _, op, name: op.properties[name].bare_text)

HINTS = "$nontemporal?: bool, $alignment?: i64"
CAST = "%source attrs : type(source) to type(result)"
WINDOW = (
    "offsets*: index, sizes*: index, strides*: index, $static_offsets: i64s, $static_sizes: i64s, $static_strides: i64s"
)
WINDOW_LISTS = "mixed(offsets, static_offsets) mixed(sizes, static_sizes) mixed(strides, static_strides)"
window_fault = mixed_lists("offsets", "sizes", "strides")

define(
    "memref.alloc alloca",
    "sizes*: index, symbols*: index, $alignment?: i64 -> memref: memref",
    "(%sizes)<?[%symbols]?> attrs : type(memref)",
    "pure",
)
define("memref.dealloc", "memref: any_memref", "%memref attrs : type(memref)")
define(
    "memref.load",
    f"memref: memref, indices*: index, {HINTS} -> result: element(memref)",
    "%memref[%indices] attrs : type(memref)",
    "pure",
    reads="memref",
)
define(
    "memref.store",
    f"value: element(memref), memref: memref, indices*: index, {HINTS}",
    "%value, %memref[%indices] attrs : type(memref)",
    writes="memref",
)
define(
    "memref.atomic_rmw",
    "$kind: atomic_kind, value: element(memref), memref: memref, indices*: index -> result: element(memref)",
    "$kind %value, %memref[%indices] attrs : (type(value), type(memref)) -> type(result)",
    reads="memref",
    writes="memref",
)
define(
    "memref.copy",
    "source: any_memref, target: any_memref",
    "%source, %target attrs : type(source) to type(target)",
    reads="source",
    writes="target",
)
define("memref.cast memory_space_cast", "source: any_memref -> result: any_memref", CAST, "pure")
define(
    "memref.assume_alignment",
    "memref: memref, $alignment: i32 -> result: same(memref)",
    "%memref, $alignment attrs : type(memref)",
    "pure",
)
define(
    "memref.subview",
    f"source: memref, {WINDOW} -> result: memref",
    f"%source~{WINDOW_LISTS} attrs : type(source) to type(result)",
    "pure",
    shape_fault=window_fault,
)
define(
    "memref.reinterpret_cast",
    f"source: any_memref, {WINDOW} -> result: memref",
    "%source to offset: mixed(offsets, static_offsets), sizes: mixed(sizes, static_sizes), "
    "strides: mixed(strides, static_strides) attrs : type(source) to type(result)",
    "pure",
    shape_fault=window_fault,
)
define(
    "memref.view",
    "source: memref, shift: index, sizes*: index -> result: memref",
    "%source[%shift][%sizes] attrs : type(source) to type(result)",
    "pure",
)
define(
    "memref.transpose",
    "source: memref, $permutation: map -> result: memref",
    "%source bare_map(permutation) attrs : type(source) to type(result)",
    "pure",
)
define(
    "memref.extract_strided_metadata",
    "source: memref -> base: memref, numbers*: index",
    "%source : type(source) -> type(results) attrs",
    "pure",
)
define(
    "memref.extract_aligned_pointer_as_index",
    "source: any_memref -> result: index",
    "%source : type(source) -> type(result) attrs",
    "pure",
)
define(
    "memref.global",
    "$sym_name: symbol, $sym_visibility?: string, $type: type, $initial_value?, $constant?: unit, $alignment?: i64",
    "<?$sym_visibility?> flag(constant) $sym_name : global() attrs",
)
define(
    "memref.realloc",
    "source: memref, size?: index, $alignment?: i64 -> result: memref",
    "%source<?(%size)?> attrs : type(source) to type(result)",
)
define(
    "memref.alloca_scope",
    "-> values*",
    "arrow(parentheses) region() attrs",
    regions=1,
    ends_with="memref.alloca_scope.return",
)
define("memref.alloca_scope.return", "values*", PASSED_ON, "terminator")
define("memref.get_global", "$name: reference -> result: memref", "$name : type(result) attrs", "pure")

for dialect in "memref", "tensor":
    ranked, either = dialect, f"any_{dialect}"
    define(
        f"{dialect}.dim",
        f"source: {either}, index: index -> result: index",
        "attrs %source, %index : type(source)",
        "pure",
    )
    define(f"{dialect}.rank", f"source: {either} -> result: index", "%source attrs : type(source)", "pure")
    define(
        f"{dialect}.reshape",
        f"source: {either}, shape: {ranked} -> result: {either}",
        "%source~(%shape) attrs : function_type()",
        "pure",
    )
    define(
        f"{dialect}.collapse_shape",
        f"source: {ranked}, $reassociation: list -> result: {ranked}",
        "%source $reassociation attrs : type(source) into type(result)",
        "pure",
    )
    define(
        f"{dialect}.expand_shape",
        f"source: {ranked}, $reassociation: list, output_shape*: index, $static_output_shape: i64s -> result: {ranked}",
        "%source $reassociation output_shape mixed(output_shape, static_output_shape) attrs : "
        "type(source) into type(result)",
        "pure",
        shape_fault=mixed_lists("output_shape"),
    )

define("tensor.cast bitcast", "source: any_tensor -> result: any_tensor", CAST, "pure")
define("tensor.empty", "sizes*: index -> result: tensor", "(%sizes) attrs : type(result)", "pure")
define(
    "tensor.extract",
    "tensor: tensor, indices*: index -> result: element(tensor)",
    "%tensor[%indices] attrs : type(tensor)",
    "pure",
)
define(
    "tensor.insert",
    "scalar: element(tensor), tensor: tensor, indices*: index -> result: same(tensor)",
    "%scalar into %tensor[%indices] attrs : type(tensor)",
    "pure",
)
define(
    "tensor.extract_slice",
    f"source: tensor, {WINDOW} -> result: tensor",
    f"%source~{WINDOW_LISTS} attrs : type(source) to type(result)",
    "pure",
    shape_fault=window_fault,
)
INSERT_SLICE = f"%source into %dest~{WINDOW_LISTS} attrs : type(source) into type(dest)"
define(
    "tensor.insert_slice",
    f"source: tensor, dest: tensor, {WINDOW} -> result: same(dest)",
    INSERT_SLICE,
    "pure",
    shape_fault=window_fault,
)
define(
    "tensor.parallel_insert_slice", f"source: tensor, dest: tensor, {WINDOW}", INSERT_SLICE, shape_fault=window_fault
)
define("tensor.from_elements", "elements*: element(result) -> result: tensor", "%elements attrs : type(result)", "pure")
define(
    "tensor.splat",
    "input: element(result), sizes*: index -> result: tensor",
    "%input<?[%sizes]?> attrs : type(result)",
    "pure",
)
define(
    "tensor.concat",
    "$dim: i64, inputs*: tensor -> result: tensor",
    "dim~($dim) %inputs attrs : function_type()",
    "pure",
)
define(
    "tensor.pad",
    "source: tensor, low*: index, high*: index, $static_low: i64s, $static_high: i64s, $nofold?: "
    "unit -> result: tensor",
    "%source flag(nofold) low~mixed(low, static_low) high~mixed(high, static_high) region() attrs : "
    "type(source) to type(result)",
    "pure",
    regions=1,
    shape_fault=mixed_lists("low", "high"),
)
define("tensor.generate", "sizes*: index -> result: tensor", "%sizes region() attrs : type(result)", "pure", regions=1)
define("tensor.yield", "value", "%value attrs : type(value)", "terminator")

define(
    "bufferization.to_tensor",
    "buffer: any_memref, $restrict?: unit, $writable?: unit -> result: any_tensor",
    "%buffer flag(restrict) flag(writable) attrs : type(buffer) to type(result)",
    "pure",
    reads="buffer",
)
define(
    "bufferization.to_buffer",
    "tensor: any_tensor, $read_only?: unit -> buffer: any_memref",
    "%tensor flag(read_only) attrs : type(tensor) to type(buffer)",
    "pure",
)
alias("bufferization.to_memref", "bufferization.to_buffer")
define(
    "bufferization.alloc_tensor",
    "sizes*: index, copy?: same(result), size_hint?: index, $memory_space? -> result: any_tensor",
    "(%sizes) <?copy~(%copy)?> <?size_hint=%size_hint?> attrs : type(result)",
)
define("bufferization.dealloc_tensor", "tensor: any_tensor", "%tensor attrs : type(tensor)")
define("bufferization.clone", "source: any_memref -> result: any_memref", CAST, reads="source")
define(
    "bufferization.materialize_in_destination",
    "source: any_tensor, dest: shaped, $restrict?: unit, $writable?: unit -> result?: any_tensor",
    "%source in flag(restrict) flag(writable) %dest attrs : function_type()",
    writes="dest",
)


@verifier("memref.copy", "memref.cast", "tensor.cast")
def verify_same_contents(op: Op) -> Rule:
    """Only the layout may differ, or how much is known of the shape."""
    source, target = (value.type for value in (*op.operands, *op.results))
    compatible = source.element_type == target.element_type and compatible_shapes(source, target)
    yield check(op, "same-shape", compatible, f"types '{source}' and '{target}' are incompatible")


@verifier("memref.alloc", "memref.alloca", "tensor.empty")
def verify_sizes(op: Op) -> Rule:
    """Each `?` of the type gets its size from an operand."""
    matches = len(op.group("sizes")) == op.type.num_dynamic_dims
    yield check(op, "size-count", matches, "dimension operand count does not equal memref dynamic dimension count")


@verifier(
    "memref.load", "memref.store", "memref.atomic_rmw", "vector.load", "vector.store", "tensor.extract", "tensor.insert"
)
def verify_indices(op: Op) -> Rule:
    """An access has one index for each dimension."""
    indexed: ShapedType = op["tensor" if op.name.startswith("tensor.") else "memref"].type
    count = len(op.group("indices"))
    yield check(
        op,
        "indices-match-rank",
        count == indexed.rank,
        f"incorrect number of indices, expected {indexed.rank} but got {count}",
    )
