"""The vector dialect."""

from irlab.dialects.arith import FASTMATH
from irlab.dialects.func import PASSED_ON
from irlab.dialects.memref import CAST, HINTS, mixed_lists
from irlab.ir import IntegerAttr, MemRefType, Op, ShapedType, TensorType, VectorType, limits
from irlab.ir.affine import AffineMap, Variable
from irlab.ir.attributes import ArrayAttr, OpaqueAttr, StringAttr, spell_dict
from irlab.ir.constraints import ATTRIBUTES, angled
from irlab.ir.definitions import SEGMENTS, define
from irlab.ir.syntax.directives import read_region
from irlab.ir.syntax.formats import DIRECTIVES, Directive, Draft, read_format, write_format
from irlab.ir.syntax.parser import Parser
from irlab.ir.syntax.printer import Printer
from irlab.ir.types import I1
from irlab.rules import Rule, verifier
from irlab.rules.rule import check

ATTRIBUTES.update(combining_kind=angled("#vector.kind"), punctuation=angled("#vector.punctuation"))


def _default_map(source: ShapedType, vector: VectorType) -> AffineMap:
    """A transfer runs along the last dimensions unless it says otherwise."""
    inner = source.element_type.rank if isinstance(source.element_type, VectorType) else 0
    return AffineMap.minor_identity(source.rank, vector.rank - inner)


def read_transfer(parser: Parser, draft: Draft, first: str, second: str) -> None:
    """The attributes and two types. The map, the bounds, the mask's type and a written tensor are implied."""
    read_format(parser, draft, f"attrs : type({first}), type({second})")
    (source,), (vector,) = draft.types["source"], draft.types["vector"]
    if not (isinstance(source, MemRefType | TensorType) and source.has_rank and isinstance(vector, VectorType)):
        parser.fail("requires a memref or ranked tensor type, and a vector type", draft.start)
    if "permutation_map" not in draft.attributes and len(_default_map(source, vector).results) > source.rank:
        parser.fail("expected a custom permutation_map when rank(source) != rank(destination)", draft.start)
    permutation = draft.attributes.setdefault("permutation_map", _default_map(source, vector))
    if not isinstance(permutation, AffineMap) or len(permutation.results) > vector.rank:
        parser.fail("requires a permutation_map with one result for each dimension of the vector", draft.start)
    draft.attributes.setdefault("in_bounds", ArrayAttr((IntegerAttr(0, I1),) * len(permutation.results)))
    # The mask is laid out as the source is, not as the vector is.
    kept = sorted(
        (result.position, dim) for dim, result in enumerate(permutation.results) if isinstance(result, Variable)
    )
    scalable = frozenset(place for place, (_, dim) in enumerate(kept) if dim in vector.scalable_at)
    mask = VectorType(tuple(vector.shape[dim] for _, dim in kept) or (1,), I1, scalable)
    draft.types["mask"] = [mask] * len(draft.uses.get("mask", []))
    draft.types["result"] = [source] * isinstance(source, TensorType)


def write_transfer(printer: Printer, op: Op, first: str, second: str) -> str:
    entries = op.attributes | op.properties
    del entries[SEGMENTS]
    if entries["permutation_map"] == _default_map(op["source"].type, op["vector"].type):
        del entries["permutation_map"]
    if all(item == IntegerAttr(0, I1) for item in op.properties["in_bounds"].items):
        del entries["in_bounds"]
    return f"{spell_dict(entries) + ' ' if entries else ''}: {op[first].type}, {op[second].type}"


def transfer_fault(op: Op) -> str | None:
    source, permutation = op["source"].type, op.properties["permutation_map"]
    if not len(op.group("indices")) == permutation.dimensions == source.rank:
        return f"requires {source.rank} indices, and a permutation_map with as many dimensions"
    are_dimensions = all(r == 0 or isinstance(r, Variable) for r in permutation.results)
    if not are_dimensions or not len(permutation.results) == len(op.properties["in_bounds"].items) == len(
        _default_map(source, op["vector"].type).results
    ):
        return "requires a permutation_map result and an in_bounds entry for each dimension of the vector"
    return None


def read_iterators(parser: Parser, draft: Draft, dialect: str) -> None:
    """A dictionary in which `iterator_types = ["parallel"]` stands for the dialect's own attributes."""
    entries = getattr(parser.attribute(), "entries", None) or parser.fail("expected a dictionary", draft.start)
    draft.attributes |= entries
    if isinstance(iterators := entries.get("iterator_types"), ArrayAttr):
        items = (
            OpaqueAttr(f"#{dialect}.iterator_type", i.value) if isinstance(i, StringAttr) else i
            for i in iterators.items
        )
        draft.attributes["iterator_types"] = ArrayAttr(tuple(items))


def write_iterators(printer: Printer, op: Op, dialect: str) -> str:
    entries = {name: value for name, value in op.properties.items() if name != SEGMENTS}
    items = (StringAttr(i.body or "") if isinstance(i, OpaqueAttr) else i for i in entries["iterator_types"].items)
    return spell_dict(entries | {"iterator_types": ArrayAttr(tuple(items))})


def read_outer_product(parser: Parser, draft: Draft) -> None:
    read_format(parser, draft, "type(lhs), type(rhs)")
    (lhs,), (rhs,) = draft.types["lhs"], draft.types["rhs"]
    vectors = [type for type in (lhs, rhs) if isinstance(type, VectorType)]
    if not isinstance(lhs, VectorType) or any(vector.rank != 1 for vector in vectors):
        parser.fail("expected 1-d vector operands", draft.start)
    scalable = frozenset(dim for dim, vector in enumerate(vectors) if vector.scalable)
    draft.types["result"] = [VectorType(tuple(vector.shape[0] for vector in vectors), lhs.element_type, scalable)]


def read_shuffle(parser: Parser, draft: Draft) -> None:
    read_format(parser, draft, "type(first), type(second)")
    (first,), mask = draft.types["first"], getattr(draft.attributes["mask"], "bits", ())
    if not isinstance(first, VectorType) or not mask:
        parser.fail("expected vector operands and a mask that is not empty", draft.start)
    draft.types["result"] = [first.with_shape([len(mask), *first.shape[1:]])]


def read_masked(parser: Parser, draft: Draft) -> None:
    """`{ one op } : mask type -> results`. The op's results are yielded without saying so."""
    start = parser.position
    read_region(parser, draft)
    read_format(parser, draft, "attrs : type(mask) arrow()")
    *masked, end = draft.regions[0].entry
    if end.location.offset == start and masked:
        end.set_operands(masked[0].results)
    draft.types["otherwise"] = draft.types["results"][: len(draft.uses.get("otherwise", []))]


def read_elements(parser: Parser, draft: Draft) -> None:
    start, vector = parser.position, parser.type()
    if not isinstance(vector, VectorType) or vector.num_elements > limits.SPLICED_OPERANDS:
        parser.fail(f"expected a vector of at most {limits.SPLICED_OPERANDS} elements", start)
    draft.types |= {"source": [vector], "elements": [vector.element_type] * vector.num_elements}


DIRECTIVES.update(
    masked=Directive(read_masked, lambda p, op: write_format(p, op, "region() attrs : type(mask) arrow()").strip()),
    elements_of=Directive(read_elements, lambda _, op: str(op["source"].type)),
    transfer=Directive(read_transfer, write_transfer),
    iterators=Directive(
        read_iterators, write_iterators, shows=("indexing_maps", "iterator_types", "kind", "doc", "library_call")
    ),
    outer_product=Directive(read_outer_product, lambda p, op: write_format(p, op, "type(lhs), type(rhs)").strip()),
    shuffled=Directive(read_shuffle, lambda p, op: write_format(p, op, "type(first), type(second)").strip()),
)

AT = "memref: memref, indices*: index"
TRANSFER = "$permutation_map: map, $in_bounds: list"

define(
    "vector.load",
    f"{AT}, {HINTS} -> vector: any_vector",
    "%memref[%indices] attrs : type(memref), type(vector)",
    "pure",
    reads="memref",
)
define(
    "vector.store",
    f"vector: any_vector, {AT}, {HINTS}",
    "%vector, %memref[%indices] attrs : type(memref), type(vector)",
    writes="memref",
)
define(
    "vector.maskedload expandload",
    f"{AT}, mask: vector, otherwise: same(vector), $alignment?: i64 -> vector: vector",
    "%memref[%indices], %mask, %otherwise attrs : type(memref), type(mask), type(otherwise) into type(vector)",
    "pure",
    reads="memref",
)
define(
    "vector.maskedstore compressstore",
    f"{AT}, mask: vector, vector: vector, $alignment?: i64",
    "%memref[%indices], %mask, %vector attrs : type(memref), type(mask), type(vector)",
    writes="memref",
)
define(
    "vector.gather",
    "base: shaped, indices*: index, offsets: vector, mask: vector, otherwise: same(vector), $alignment?: "
    "i64 -> vector: vector",
    "%base[%indices] [%offsets], %mask, %otherwise attrs : type(base), type(offsets), type(mask), "
    "type(otherwise) into type(vector)",
    "pure",
    reads="base",
)
define(
    "vector.scatter",
    "base: shaped, indices*: index, offsets: vector, mask: vector, vector: vector, $alignment?: i64 -> result?: tensor",
    "%base[%indices] [%offsets], %mask, %vector attrs : type(base), type(offsets), type(mask), type(vector) arrow()",
    writes="base",
)
define(
    "vector.transfer_read",
    f"source: ranked, indices*: index, padding: element(source), mask?: any_vector, {TRANSFER} -> vector: any_vector",
    "%source[%indices], %padding<?, %mask?> transfer(source, vector)",
    "pure",
    reads="source",
    shape_fault=transfer_fault,
)
define(
    "vector.transfer_write",
    f"vector: any_vector, source: ranked, indices*: index, mask?: any_vector, {TRANSFER} -> result?: same(source)",
    "%vector, %source[%indices]<?, %mask?> transfer(vector, source)",
    writes="source",
    shape_fault=transfer_fault,
)

define("vector.broadcast", "source -> result: any_vector", CAST, "pure")
define("vector.bitcast shape_cast", "source: any_vector -> result: any_vector", CAST, "pure")
define("vector.type_cast", "source: memref -> result: memref", CAST, "pure")
define(
    "vector.from_elements", "elements*: element(result) -> result: any_vector", "%elements attrs : type(result)", "pure"
)
define(
    "vector.splat", "input: element(result) -> result: any_vector", "%input attrs : type(result)", "pure"
)  # gone in 22
define(
    "vector.to_elements", "source: any_vector -> elements*: element(source)", "%source attrs : elements_of()", "pure"
)
define(
    "vector.mask",
    "mask: any_vector, otherwise? -> values*",
    "%mask<?, %otherwise?> masked()",
    "pure",
    regions=1,
    ends_with="vector.yield",
)
define("vector.yield", "values*", PASSED_ON, "terminator")
define("vector.step", "-> result: vector", "attrs : type(result)", "pure")
define("vector.vscale", "-> result: index", "attrs", "pure")
define("vector.create_mask", "sizes*: index -> result: any_vector", "%sizes attrs : type(result)", "pure")
define(
    "vector.constant_mask",
    "$mask_dim_sizes: i64s -> result: any_vector",
    "$mask_dim_sizes attrs : type(result)",
    "pure",
)
define(
    "vector.extract",
    "source: any_vector, position*: index, $static_position: i64s -> result",
    "%source~mixed(position, static_position) attrs : type(result) from type(source)",
    "pure",
    shape_fault=mixed_lists("position"),
)
define(
    "vector.insert",
    "value, dest: any_vector, position*: index, $static_position: i64s -> result: same(dest)",
    "%value, %dest mixed(position, static_position) attrs : type(value) into type(dest)",
    "pure",
    shape_fault=mixed_lists("position"),
)
define(
    "vector.extract_strided_slice",
    "source: vector, $offsets: i64_list, $sizes: i64_list, $strides: i64_list -> result: vector",
    CAST,
    "pure",
)
define(
    "vector.insert_strided_slice",
    "value: vector, dest: vector, $offsets: i64_list, $strides: i64_list -> result: same(dest)",
    "%value, %dest attrs : type(value) into type(dest)",
    "pure",
)
define(
    "vector.transpose",
    "source: any_vector, $permutation: i64s -> result: any_vector",
    "%source, $permutation attrs : type(source) to type(result)",
    "pure",
)
define(
    "vector.shuffle",
    "first: any_vector, second: any_vector, $mask: i64s -> result: vector",
    "%first, %second $mask attrs : shuffled()",
    "pure",
)
define(
    "vector.interleave",
    "lhs: any_vector, rhs: same(lhs) -> result: vector",
    "%lhs, %rhs attrs : type(lhs) -> type(result)",
    "pure",
)
define(
    "vector.deinterleave",
    "source: vector -> even: vector, odd: same(even)",
    "%source attrs : type(source) -> type(even)",
    "pure",
)
define(
    "vector.fma",
    "lhs: any_vector, rhs: same(lhs), acc: same(lhs) -> result: same(lhs)",
    "%lhs, %rhs, %acc attrs : type(lhs)",
    "pure",
)
define(
    "vector.reduction",
    f"$kind: combining_kind, vector: any_vector, acc?: same(result){FASTMATH[0]} -> result: element(vector)",
    f"$kind, %vector<?, %acc?>{FASTMATH[1]} attrs : type(vector) into type(result)",
    "pure",
)
define(
    "vector.multi_reduction",
    "$kind: combining_kind, source: vector, acc: same(result), $reduction_dims: i64s -> result",
    "$kind, %source, %acc attrs $reduction_dims : type(source) to type(result)",
    "pure",
)
define(
    "vector.contract",
    "lhs: vector, rhs: vector, acc: same(result), $indexing_maps: list, $iterator_types: list, $kind?: "
    "combining_kind -> result",
    "iterators(vector) %lhs, %rhs, %acc attrs : type(lhs), type(rhs) into type(result)",
    "pure",
)
define(
    "vector.outerproduct",
    "lhs: vector, rhs, acc?: same(result), $kind?: combining_kind -> result: vector",
    "%lhs, %rhs<?, %acc?> attrs : outer_product()",
    "pure",
)
define(
    "vector.print",
    "source?, $punctuation?: punctuation, $stringLiteral?: string",
    "<?%source : type(source)?> <?str $stringLiteral?> <?punctuation $punctuation?> attrs",
)


def has_unit_stride(memref: MemRefType) -> bool:
    """Are neighbours in the last dimension neighbours in memory?"""
    return memref.is_strided and memref.get_strides_and_offset()[0][-1:] in ([], [1])


@verifier("vector.load", "vector.store")
def verify_vector_access(op: Op) -> Rule:
    """A vector is read from, or written to, neighbouring elements of its own type."""
    memref, vector = op["memref"].type, op["vector"].type
    is_single = vector.shape in ([], [1]) and not vector.scalable
    yield check(op, "unit-stride", is_single or has_unit_stride(memref), "most minor memref dim must have unit stride")
    if memref.element_type != vector:
        yield check(op, "same-rank", memref.rank >= vector.rank, "base memref has lower rank than the vector")
        yield check(
            op,
            "same-element-type",
            memref.element_type == vector.element_type,
            "base and vector element types should match",
        )
