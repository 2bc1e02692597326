"""The vector dialect: values of several elements, and their moves to and from memory."""

from irlab.dialects.arith import FASTMATH
from irlab.dialects.dialect import Dialect
from irlab.dialects.func import PASSED_ON
from irlab.dialects.memref import CAST, HINTS, mixed_lists
from irlab.dialects.vector_syntax import DIRECTIVES, default_map
from irlab.ir import MemRefType, Op
from irlab.ir.affine import Variable
from irlab.ir.constraints import angled
from irlab.ir.definitions import define, op_table
from irlab.rules import Rule, verifier
from irlab.rules.rule import check


def transfer_fault(op: Op) -> str | None:
    """How a transfer's indices, map or bounds disagree with its source and its vector."""
    source = op["source"].type
    permutation = op.properties["permutation_map"]
    if len(op.group("indices")) != source.rank or permutation.dimensions != source.rank:
        return f"requires {source.rank} indices, and a permutation_map with as many dimensions"
    rank = len(default_map(source, op["vector"].type).results)
    results = permutation.results
    # A result is a dimension of the source, or 0 for a broadcast.
    are_plain = all(isinstance(result, Variable) or result == 0 for result in results)
    if not are_plain or len(results) != rank or len(op.properties["in_bounds"].items) != rank:
        return (
            "requires a permutation_map result and an in_bounds entry "
            "for each dimension of the vector"
        )
    return None


AT = "memref: memref, indices*: index"
TRANSFER = "$permutation_map: map, $in_bounds: list"

OPS = op_table(
    define(
        "vector.load",
        f"{AT}, {HINTS} -> vector: any_vector",
        "%memref[%indices] attrs : type(memref), type(vector)",
        "pure",
        reads="memref",
    ),
    define(
        "vector.store",
        f"vector: any_vector, {AT}, {HINTS}",
        "%vector, %memref[%indices] attrs : type(memref), type(vector)",
        writes="memref",
    ),
    define(
        "vector.maskedload expandload",
        f"{AT}, mask: vector, otherwise: same(vector), $alignment?: i64 -> vector: vector",
        "%memref[%indices], %mask, %otherwise "
        "attrs : type(memref), type(mask), type(otherwise) into type(vector)",
        "pure",
        reads="memref",
    ),
    define(
        "vector.maskedstore compressstore",
        f"{AT}, mask: vector, vector: vector, $alignment?: i64",
        "%memref[%indices], %mask, %vector attrs : type(memref), type(mask), type(vector)",
        writes="memref",
    ),
    define(
        "vector.gather",
        "base: shaped, indices*: index, offsets: vector, mask: vector, otherwise: same(vector), "
        "$alignment?: i64 -> vector: vector",
        "%base[%indices] [%offsets], %mask, %otherwise "
        "attrs : type(base), type(offsets), type(mask), type(otherwise) into type(vector)",
        "pure",
        reads="base",
    ),
    define(
        "vector.scatter",
        "base: shaped, indices*: index, offsets: vector, mask: vector, vector: vector, "
        "$alignment?: i64 -> result?: tensor",
        "%base[%indices] [%offsets], %mask, %vector "
        "attrs : type(base), type(offsets), type(mask), type(vector) arrow()",
        writes="base",
    ),
    define(
        "vector.transfer_read",
        "source: ranked, indices*: index, padding: element(source), mask?: any_vector, "
        f"{TRANSFER} -> vector: any_vector",
        "%source[%indices], %padding<?, %mask?> transfer(source, vector)",
        "pure",
        reads="source",
        shape_fault=transfer_fault,
    ),
    define(
        "vector.transfer_write",
        f"vector: any_vector, source: ranked, indices*: index, mask?: any_vector, {TRANSFER} "
        "-> result?: same(source)",
        "%vector, %source[%indices]<?, %mask?> transfer(vector, source)",
        writes="source",
        shape_fault=transfer_fault,
    ),
    define("vector.broadcast", "source -> result: any_vector", CAST, "pure"),
    define("vector.bitcast shape_cast", "source: any_vector -> result: any_vector", CAST, "pure"),
    define("vector.type_cast", "source: memref -> result: memref", CAST, "pure"),
    define(
        "vector.from_elements",
        "elements*: element(result) -> result: any_vector",
        "%elements attrs : type(result)",
        "pure",
    ),
    # vector.splat is gone from LLVM 22.
    define(
        "vector.splat",
        "input: element(result) -> result: any_vector",
        "%input attrs : type(result)",
        "pure",
    ),
    define(
        "vector.to_elements",
        "source: any_vector -> elements*: element(source)",
        "%source attrs : elements_of()",
        "pure",
    ),
    define(
        "vector.mask",
        "mask: any_vector, otherwise? -> values*",
        "%mask<?, %otherwise?> masked()",
        "pure",
        regions=1,
        ends_with="vector.yield",
    ),
    define("vector.yield", "values*", PASSED_ON, "terminator"),
    define("vector.step", "-> result: vector", "attrs : type(result)", "pure"),
    define("vector.vscale", "-> result: index", "attrs", "pure"),
    define(
        "vector.create_mask",
        "sizes*: index -> result: any_vector",
        "%sizes attrs : type(result)",
        "pure",
    ),
    define(
        "vector.constant_mask",
        "$mask_dim_sizes: i64s -> result: any_vector",
        "$mask_dim_sizes attrs : type(result)",
        "pure",
    ),
    define(
        "vector.extract",
        "source: any_vector, position*: index, $static_position: i64s -> result",
        "%source~mixed(position, static_position) attrs : type(result) from type(source)",
        "pure",
        shape_fault=mixed_lists("position"),
    ),
    define(
        "vector.insert",
        "value, dest: any_vector, position*: index, $static_position: i64s -> result: same(dest)",
        "%value, %dest mixed(position, static_position) attrs : type(value) into type(dest)",
        "pure",
        shape_fault=mixed_lists("position"),
    ),
    define(
        "vector.extract_strided_slice",
        "source: vector, $offsets: i64_list, $sizes: i64_list, $strides: i64_list "
        "-> result: vector",
        CAST,
        "pure",
    ),
    define(
        "vector.insert_strided_slice",
        "value: vector, dest: vector, $offsets: i64_list, $strides: i64_list -> result: same(dest)",
        "%value, %dest attrs : type(value) into type(dest)",
        "pure",
    ),
    define(
        "vector.transpose",
        "source: any_vector, $permutation: i64s -> result: any_vector",
        "%source, $permutation attrs : type(source) to type(result)",
        "pure",
    ),
    define(
        "vector.shuffle",
        "first: any_vector, second: any_vector, $mask: i64s -> result: vector",
        "%first, %second $mask attrs : shuffled()",
        "pure",
    ),
    define(
        "vector.interleave",
        "lhs: any_vector, rhs: same(lhs) -> result: vector",
        "%lhs, %rhs attrs : type(lhs) -> type(result)",
        "pure",
    ),
    define(
        "vector.deinterleave",
        "source: vector -> even: vector, odd: same(even)",
        "%source attrs : type(source) -> type(even)",
        "pure",
    ),
    define(
        "vector.fma",
        "lhs: any_vector, rhs: same(lhs), acc: same(lhs) -> result: same(lhs)",
        "%lhs, %rhs, %acc attrs : type(lhs)",
        "pure",
    ),
    define(
        "vector.reduction",
        f"$kind: combining_kind, vector: any_vector, acc?: same(result){FASTMATH.signature} "
        "-> result: element(vector)",
        f"$kind, %vector<?, %acc?>{FASTMATH.syntax} attrs : type(vector) into type(result)",
        "pure",
    ),
    define(
        "vector.multi_reduction",
        "$kind: combining_kind, source: vector, acc: same(result), $reduction_dims: i64s -> result",
        "$kind, %source, %acc attrs $reduction_dims : type(source) to type(result)",
        "pure",
    ),
    define(
        "vector.contract",
        "lhs: vector, rhs: vector, acc: same(result), $indexing_maps: list, "
        "$iterator_types: list, $kind?: combining_kind -> result",
        "iterators(vector) %lhs, %rhs, %acc attrs : type(lhs), type(rhs) into type(result)",
        "pure",
    ),
    define(
        "vector.outerproduct",
        "lhs: vector, rhs, acc?: same(result), $kind?: combining_kind -> result: vector",
        "%lhs, %rhs<?, %acc?> attrs : outer_product()",
        "pure",
    ),
    define(
        "vector.print",
        "source?, $punctuation?: punctuation, $stringLiteral?: string",
        "<?%source : type(source)?> <?str $stringLiteral?> <?punctuation $punctuation?> attrs",
    ),
)

DIALECT = Dialect(
    OPS,
    attributes={
        "combining_kind": angled("#vector.kind"),
        "punctuation": angled("#vector.punctuation"),
    },
    directives=DIRECTIVES,
)


def has_unit_stride(memref: MemRefType) -> bool:
    """Are neighbours in the last dimension neighbours in memory?"""
    if not memref.is_strided:
        return False
    strides, _ = memref.get_strides_and_offset()
    return not strides or strides[-1] == 1


@verifier("vector.load", "vector.store")
def verify_vector_access(op: Op) -> Rule:
    """A vector is read from, or written to, neighbouring elements of its own type."""
    memref = op["memref"].type
    vector = op["vector"].type
    is_single = vector.shape in ([], [1]) and not vector.scalable
    are_neighbours = is_single or has_unit_stride(memref)
    yield check(op, "unit-stride", are_neighbours, "most minor memref dim must have unit stride")
    if memref.element_type == vector:
        return
    has_room = memref.rank >= vector.rank
    yield check(op, "same-rank", has_room, "base memref has lower rank than the vector")
    is_same = memref.element_type == vector.element_type
    yield check(op, "same-element-type", is_same, "base and vector element types should match")
