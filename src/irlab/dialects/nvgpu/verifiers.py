"""What nvgpu's ops must satisfy. The messages are MLIR's, word for word, misspelling included."""

from irlab.dialects.vector import has_unit_stride
from irlab.ir import FloatType, IntegerType, Op, Type
from irlab.ir.types import F32, F64, commas
from irlab.rules import Guard, Rule, bit_width, dim_size, divide_toward_zero, verifier
from irlab.rules.rule import check
from irlab.words import counted

WARP = 32
REGISTER_BITS = 32
COPY_BYTES = (4, 8, 16)
SHARED = "a memory space attribute of IntegerAttr(3) or gpu::AddressSpaceAttr(Workgroup)"


def has_bit_width(element: Type, error: str = "") -> Guard:
    has_one = isinstance(element, IntegerType | FloatType) and element.width > 0
    return Guard("element-has-width", has_one, f"an element needs a size in bits; it is {element}", error)


def _sized_elements(op: Op, element: Type) -> Guard:
    return has_bit_width(element, f"'{op.name}' op needs integer or float elements of one bit or more, got '{element}'")


@verifier("nvgpu.ldmatrix")
def verify_ldmatrix(op: Op) -> Rule:
    """Each lane gets one 32-bit register per tile, from shared memory."""
    memref, result, tiles = op["memref"].type, op.type, op.properties["numTiles"].value
    element = result.element_type
    yield check(
        op,
        "same-element-type",
        memref.element_type == element,
        "failed to verify that srcMemref and res have same element type",
    )
    yield _sized_elements(op, element)
    bits = bit_width(element)
    per_register = divide_toward_zero(REGISTER_BITS, bits)

    yield Guard(
        "in-shared-memory",
        memref.is_shared,
        f"the source is {memref}",
        f"expected nvgpu.ldmatrix srcMemref must have {SHARED}",
    )
    yield Guard(
        "fits-a-register",
        bits <= REGISTER_BITS,
        f"an element has {counted(bits, 'bit')}",
        "nvgpu.ldmatrix works for 32b or lower",
    )
    yield Guard(
        "transposes-16-bits",
        bits == 16 or not op.properties["transpose"].value,
        "only 16-bit elements can be transposed",
        "nvgpu.ldmatrix transpose works only at 16b granularity",
    )
    yield Guard(
        "result-is-2d",
        result.rank == 2,
        f"the result is tiles x elements; it is {result}",
        "results must be 2 dimensional vector",
    )
    yield Guard(
        "row-fills-a-register",
        dim_size(result, 1) == per_register,
        f"a register holds {per_register} of {element}",
        f"expected vector register shape[1] = {per_register}",
    )
    yield Guard(
        "register-per-tile",
        dim_size(result, 0) == tiles,
        f"numTiles is {tiles}",
        "expected vector register shape[0] and numTiles to match",
    )
    yield check(op, "tile-count", tiles in (1, 2, 4), f"can load 1, 2 or 4 tiles, not {tiles}")
    indices = len(op.group("indices"))
    yield check(op, "index-count", indices == memref.rank, f"expected {memref.rank} indices, got {indices}")


@verifier("nvgpu.device_async_copy")
def verify_async_copy(op: Op) -> Rule:
    """One lane copies 4, 8 or 16 neighbouring bytes into shared memory."""
    source, target, count = op["source"].type, op["memref"].type, op.properties["dstElements"].value
    for side, memref in ("source", source), ("destination", target):
        yield Guard("unit-stride", has_unit_stride(memref), error=f"{side} memref most minor dim must have unit stride")
    yield Guard(
        "in-shared-memory", target.is_shared, f"the destination is {target}", f"destination memref must have {SHARED}"
    )
    same = source.element_type == target.element_type
    yield Guard("same-element-type", same, error="source and destination must have the same element type")
    for side, memref, group in ("source", source, "source_indices"), ("destination", target, "indices"):
        indices = len(op.group(group))
        yield check(
            op, "indices-match-rank", indices == memref.rank, f"expected {memref.rank} {side} indices, got {indices}"
        )

    yield _sized_elements(op, target.element_type)
    bits = bit_width(target.element_type)
    size, allowed = count * bits // 8, [divide_toward_zero(8 * size, bits) for size in COPY_BYTES]
    message = (
        f"Requested copy elements is {count} with width {bits}. "
        f"But copy elements could be one of {commas(filter(None, allowed))}."
    )
    yield Guard("copy-size", size in COPY_BYTES, f"the copy has {counted(size, 'byte')}", message)
    message = (
        f"bypassL1 does not satify alignment for '{target}' with destination element {count}. "
        f"Unset bypassL1, or set destination element to {allowed[-1]}"
    )
    yield check(op, "bypass-needs-16-bytes", size == 16 or "bypassL1" not in op.properties, message)


@verifier("nvgpu.mma.sync")
def verify_mma(op: Op) -> Rule:
    """The lanes' fragments add up to the matrices of mmaShape."""
    a, b, c = (operand.type for operand in op.operands)
    element = a.element_type
    yield check(
        op,
        "same-element-type",
        element == b.element_type,
        "failed to verify that matrixA and matrixB have same element type",
    )
    shape = [size.value for size in op.properties["mmaShape"].items]
    yield check(
        op, "mma-shape-length", len(shape) == 3, f"mmaShape must be [m, n, k], got {counted(len(shape), 'number')}"
    )
    m, n, k = shape[:3]

    is_supported = str(element) in ("f16", "bf16", "f32", "f64") or (
        isinstance(element, IntegerType) and element.width in (4, 8)
    )
    yield Guard(
        "mma-element-type",
        is_supported,
        error="expected input data type (i4,i8,f16,bf16,tf32,f64) supported by nvgpu.mma.sync",
    )
    for name, fragment in zip("ABC", (a, b, c), strict=True):
        yield Guard("fragment-is-2d", fragment.rank == 2, error=f"matrix{name} must be 2 dimensional vector")
    for name, fragment, total in zip("ABC", (a, b, c), (m * k, k * n, m * n), strict=True):
        held = WARP * dim_size(fragment, 0) * dim_size(fragment, 1)
        yield check(op, "fragment-shape", held == total, f"expected {total} warp-wide matrix {name} elements")
    yield check(
        op,
        "mma-element-type",
        element == F32 or "tf32Enabled" not in op.properties,
        "expected tf32 tensor cores only for F32 operands",
    )

    # The tensor core works on 8 x 8 x depth blocks, and a lane holds one register of each.
    depth, per_register = (4, 1) if element == F64 else (128 // bit_width(element), REGISTER_BITS // bit_width(element))
    m_blocks, n_blocks, k_blocks = (divide_toward_zero(*pair) for pair in ((m, 8), (n, 8), (k, depth)))
    expected = [m_blocks * k_blocks, per_register], [k_blocks * n_blocks, per_register], [m_blocks * n_blocks, 2]
    for name, fragment, wanted in zip("ABC", (a, b, c), expected, strict=True):
        yield check(
            op,
            "fragment-shape",
            fragment.shape == wanted,
            f"expected matrix {name} to be shaped ({wanted[0]} x {wanted[1]})",
        )
    yield check(op, "mma-result-type", op.type == c, f"result must have the type of matrixC, '{c}'")
