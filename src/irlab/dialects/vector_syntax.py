"""How the vector dialect's ops are read and printed, where a format string cannot say it."""

from collections.abc import Callable

from irlab.ir import (
    Attribute,
    IntegerAttr,
    MemRefType,
    Op,
    ShapedType,
    TensorType,
    VectorType,
    limits,
)
from irlab.ir.affine import AffineMap, Variable
from irlab.ir.attributes import ArrayAttr, DictAttr, OpaqueAttr, StringAttr, spell_dict
from irlab.ir.definitions import SEGMENTS
from irlab.ir.syntax.directives import read_region
from irlab.ir.syntax.formats import ALL_RESULTS, Directive, Draft, read_format, write_format
from irlab.ir.syntax.parser import Parser
from irlab.ir.syntax.printer import Printer
from irlab.ir.types import I1

FALSE = IntegerAttr(0, I1)
OUTER_PRODUCT_TYPES = "type(lhs), type(rhs)"
SHUFFLE_TYPES = "type(first), type(second)"
MASK_TYPES = "attrs : type(mask) arrow()"


def default_map(source: ShapedType, vector: VectorType) -> AffineMap:
    """The permutation map of a transfer that has none: it runs along the last dimensions."""
    rank = vector.rank
    if isinstance(source.element_type, VectorType):
        rank -= source.element_type.rank
    return AffineMap.minor_identity(source.rank, rank)


def _mask_type(vector: VectorType, permutation: AffineMap) -> VectorType:
    """A transfer's mask has the vector's dimensions in the source's order, without broadcasts."""
    source_dim_of = {}
    for dim, result in enumerate(permutation.results):
        if isinstance(result, Variable):
            source_dim_of[dim] = result.position
    dims = sorted(source_dim_of, key=lambda dim: source_dim_of[dim])
    shape = tuple(vector.shape[dim] for dim in dims)
    scalable = frozenset(place for place, dim in enumerate(dims) if dim in vector.scalable_at)
    return VectorType(shape or (1,), I1, scalable)


def _permutation_map(
    parser: Parser, draft: Draft, source: ShapedType, vector: VectorType
) -> AffineMap:
    """The transfer's map, as written or as implied."""
    permutation = draft.attributes.get("permutation_map")
    if permutation is None:
        permutation = default_map(source, vector)
        if len(permutation.results) > source.rank:
            message = "expected a custom permutation_map when rank(source) != rank(destination)"
            parser.fail(message, draft.start)
    if not isinstance(permutation, AffineMap) or len(permutation.results) > vector.rank:
        message = "requires a permutation_map with one result for each dimension of the vector"
        parser.fail(message, draft.start)
    return permutation


def read_transfer(parser: Parser, draft: Draft, first: str, second: str) -> None:
    """A transfer's attributes and two types, which imply the types of its mask and its result."""
    read_format(parser, draft, f"attrs : type({first}), type({second})")
    (source,) = draft.types["source"]
    (vector,) = draft.types["vector"]
    message = "requires a memref or ranked tensor type, and a vector type"
    if not isinstance(source, MemRefType | TensorType) or not source.has_rank:
        parser.fail(message, draft.start)
    if not isinstance(vector, VectorType):
        parser.fail(message, draft.start)
    permutation = _permutation_map(parser, draft, source, vector)
    draft.attributes["permutation_map"] = permutation
    draft.attributes.setdefault("in_bounds", ArrayAttr((FALSE,) * len(permutation.results)))
    mask = _mask_type(vector, permutation)
    draft.types["mask"] = [mask] if draft.uses.get("mask") else []
    draft.types["result"] = [source] if isinstance(source, TensorType) else []


def write_transfer(printer: Printer, op: Op, first: str, second: str) -> str:
    entries = op.attributes | op.properties
    del entries[SEGMENTS]
    if entries["permutation_map"] == default_map(op["source"].type, op["vector"].type):
        del entries["permutation_map"]
    if all(item == FALSE for item in op.properties["in_bounds"].items):
        del entries["in_bounds"]
    types = f": {op[first].type}, {op[second].type}"
    return f"{spell_dict(entries)} {types}" if entries else types


def read_iterators(parser: Parser, draft: Draft, dialect: str) -> None:
    """A dictionary, in which `iterator_types = ["parallel"]` stands for a dialect's attributes."""

    def as_iterator(item: Attribute) -> Attribute:
        if isinstance(item, StringAttr):
            return OpaqueAttr(f"#{dialect}.iterator_type", item.value)
        return item

    dictionary = parser.attribute()
    if not isinstance(dictionary, DictAttr) or not dictionary.entries:
        parser.fail("expected a dictionary", draft.start)
    draft.attributes |= dictionary.entries
    iterators = dictionary.entries.get("iterator_types")
    if isinstance(iterators, ArrayAttr):
        draft.attributes["iterator_types"] = ArrayAttr(tuple(map(as_iterator, iterators.items)))


def write_iterators(printer: Printer, op: Op, dialect: str) -> str:
    def as_string(item: Attribute) -> Attribute:
        if isinstance(item, OpaqueAttr):
            return StringAttr(item.body or "")
        return item

    entries = {name: value for name, value in op.properties.items() if name != SEGMENTS}
    iterators = entries["iterator_types"]
    entries["iterator_types"] = ArrayAttr(tuple(map(as_string, iterators.items)))
    return spell_dict(entries)


def read_outer_product(parser: Parser, draft: Draft) -> None:
    """The operands' types. The result has a dimension for each operand that is a vector."""
    read_format(parser, draft, OUTER_PRODUCT_TYPES)
    (lhs,) = draft.types["lhs"]
    (rhs,) = draft.types["rhs"]
    vectors = [type for type in (lhs, rhs) if isinstance(type, VectorType)]
    if not isinstance(lhs, VectorType) or any(vector.rank != 1 for vector in vectors):
        parser.fail("expected 1-d vector operands", draft.start)
    shape = tuple(vector.shape[0] for vector in vectors)
    scalable = frozenset(dim for dim, vector in enumerate(vectors) if vector.scalable)
    draft.types["result"] = [VectorType(shape, lhs.element_type, scalable)]


def read_shuffle(parser: Parser, draft: Draft) -> None:
    """The operands' types. The result is as long as the mask."""
    read_format(parser, draft, SHUFFLE_TYPES)
    (first,) = draft.types["first"]
    mask = getattr(draft.attributes["mask"], "bits", ())
    if not isinstance(first, VectorType) or not mask:
        parser.fail("expected vector operands and a mask that is not empty", draft.start)
    draft.types["result"] = [first.with_shape([len(mask), *first.shape[1:]])]


def read_masked(parser: Parser, draft: Draft) -> None:
    """`{ one op } : mask type -> results`. The op's results are yielded without saying so."""
    start = parser.position
    read_region(parser, draft)
    read_format(parser, draft, MASK_TYPES)
    *masked, terminator = draft.regions[0].entry
    is_implied = terminator.location.offset == start
    if is_implied and masked:
        terminator.set_operands(masked[0].results)
    count = len(draft.uses.get("otherwise", []))
    draft.types["otherwise"] = draft.types[ALL_RESULTS][:count]


def read_elements(parser: Parser, draft: Draft) -> None:
    """A vector's type, which implies one result for each element."""
    start = parser.position
    vector = parser.type()
    if not isinstance(vector, VectorType) or vector.num_elements > limits.SPLICED_OPERANDS:
        parser.fail(f"expected a vector of at most {limits.SPLICED_OPERANDS} elements", start)
    draft.types["source"] = [vector]
    draft.types["elements"] = [vector.element_type] * vector.num_elements


def _writes(syntax: str) -> Callable[[Printer, Op], str]:
    """The printing half of a directive that needs code only to be read."""
    return lambda printer, op: write_format(printer, op, syntax).strip()


_ITERATORS_SHOW = ("indexing_maps", "iterator_types", "kind", "doc", "library_call")

DIRECTIVES = {
    "transfer": Directive(read_transfer, write_transfer),
    "iterators": Directive(read_iterators, write_iterators, shows=_ITERATORS_SHOW),
    "outer_product": Directive(read_outer_product, _writes(OUTER_PRODUCT_TYPES)),
    "shuffled": Directive(read_shuffle, _writes(SHUFFLE_TYPES)),
    "masked": Directive(read_masked, _writes(f"region() {MASK_TYPES}")),
    "elements_of": Directive(read_elements, _writes("type(source)")),
}
