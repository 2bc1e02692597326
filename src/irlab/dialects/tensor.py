"""The tensor dialect, and the bufferization dialect, which goes between tensors and memrefs."""

from irlab.dialects.dialect import Dialect
from irlab.dialects.memref import CAST, WINDOW, WINDOW_LISTS, mixed_lists, shape_ops, window_fault
from irlab.ir.definitions import define, op_table

INSERT_SLICE = f"%source into %dest~{WINDOW_LISTS} attrs : type(source) into type(dest)"

OPS = op_table(
    shape_ops("tensor"),
    define("tensor.cast bitcast", "source: any_tensor -> result: any_tensor", CAST, "pure"),
    define(
        "tensor.empty",
        "sizes*: index -> result: tensor",
        "(%sizes) attrs : type(result)",
        "pure",
    ),
    define(
        "tensor.extract",
        "tensor: tensor, indices*: index -> result: element(tensor)",
        "%tensor[%indices] attrs : type(tensor)",
        "pure",
    ),
    define(
        "tensor.insert",
        "scalar: element(tensor), tensor: tensor, indices*: index -> result: same(tensor)",
        "%scalar into %tensor[%indices] attrs : type(tensor)",
        "pure",
    ),
    define(
        "tensor.extract_slice",
        f"source: tensor, {WINDOW} -> result: tensor",
        f"%source~{WINDOW_LISTS} attrs : type(source) to type(result)",
        "pure",
        shape_fault=window_fault,
    ),
    define(
        "tensor.insert_slice",
        f"source: tensor, dest: tensor, {WINDOW} -> result: same(dest)",
        INSERT_SLICE,
        "pure",
        shape_fault=window_fault,
    ),
    define(
        "tensor.parallel_insert_slice",
        f"source: tensor, dest: tensor, {WINDOW}",
        INSERT_SLICE,
        shape_fault=window_fault,
    ),
    define(
        "tensor.from_elements",
        "elements*: element(result) -> result: tensor",
        "%elements attrs : type(result)",
        "pure",
    ),
    define(
        "tensor.splat",
        "input: element(result), sizes*: index -> result: tensor",
        "%input<?[%sizes]?> attrs : type(result)",
        "pure",
    ),
    define(
        "tensor.concat",
        "$dim: i64, inputs*: tensor -> result: tensor",
        "dim~($dim) %inputs attrs : function_type()",
        "pure",
    ),
    define(
        "tensor.pad",
        "source: tensor, low*: index, high*: index, $static_low: i64s, $static_high: i64s, "
        "$nofold?: unit -> result: tensor",
        "%source flag(nofold) low~mixed(low, static_low) high~mixed(high, static_high) region() "
        "attrs : type(source) to type(result)",
        "pure",
        regions=1,
        shape_fault=mixed_lists("low", "high"),
    ),
    define(
        "tensor.generate",
        "sizes*: index -> result: tensor",
        "%sizes region() attrs : type(result)",
        "pure",
        regions=1,
    ),
    define("tensor.yield", "value", "%value attrs : type(value)", "terminator"),
    define(
        "bufferization.to_tensor",
        "buffer: any_memref, $restrict?: unit, $writable?: unit -> result: any_tensor",
        "%buffer flag(restrict) flag(writable) attrs : type(buffer) to type(result)",
        "pure",
        reads="buffer",
    ),
    define(
        "bufferization.to_buffer",
        "tensor: any_tensor, $read_only?: unit -> buffer: any_memref",
        "%tensor flag(read_only) attrs : type(tensor) to type(buffer)",
        "pure",
    ),
    define(
        "bufferization.alloc_tensor",
        "sizes*: index, copy?: same(result), size_hint?: index, $memory_space? "
        "-> result: any_tensor",
        "(%sizes) <?copy~(%copy)?> <?size_hint=%size_hint?> attrs : type(result)",
    ),
    define("bufferization.dealloc_tensor", "tensor: any_tensor", "%tensor attrs : type(tensor)"),
    define("bufferization.clone", "source: any_memref -> result: any_memref", CAST, reads="source"),
    define(
        "bufferization.materialize_in_destination",
        "source: any_tensor, dest: shaped, $restrict?: unit, $writable?: unit "
        "-> result?: any_tensor",
        "%source in flag(restrict) flag(writable) %dest attrs : function_type()",
        writes="dest",
    ),
)

DIALECT = Dialect(OPS, renamed={"bufferization.to_memref": "bufferization.to_buffer"})
