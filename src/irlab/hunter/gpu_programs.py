"""Small programs that use shared memory.

A program has one buffer, for the swizzle pass, or one nvgpu op, for that op's verifier.
"""

import re

from irlab.hunter.choices import Choices

ELEMENTS = (
    "f32",
    "f16",
    "i8",
    "f64",
    "i4",
    "i1",
    "i24",
    "i128",
    "i256",
    "bf16",
    "i0",
    "index",
    "complex<f32>",
    "vector<2xf16>",
)
SCALAR_ELEMENTS = ELEMENTS[:-2]
MMA_ELEMENTS = ("f16", "f32", "bf16", "i8", "i4", "f64", "i32", "index")
ROWS = ("8", "2", "1", "5", "?")
COLUMNS = ("32", "8", "64", "24", "4", "2", "1", "40", "7", "256", "0", "?")
LAYOUTS = ("", ", strided<[16, 2]>", ", strided<[?, 1]>")
SHARED = ", 3"
GLOBAL = ""
SPACES = (SHARED, ", #gpu.address_space<workgroup>", GLOBAL)

READS = (
    "%r = memref.load %m[{at}] : {type}",
    "%r = vector.load %m[{at}] : {type}, vector<{length}x{element}>",
    "%r = nvgpu.ldmatrix %m[{at}] {{numTiles = 1 : i32, transpose = false}} : "
    "{type} -> vector<1x{in_register}x{element}>",
    "%r = vector.transfer_read %m[{at}], %v : {type}, vector<{length}x{element}>",
    "memref.copy %m, %g : {type} to {global}",
    "",
)
WRITES = (
    "memref.store %v, %m[{at}] : {type}",
    "%w = vector.broadcast %v : {element} to vector<{length}x{element}>\n"
    "  vector.store %w, %m[{at}] : {type}, vector<{length}x{element}>",
    "%t = nvgpu.device_async_copy %g[{at}], %m[{at}], {length} : {global} to {type}",
    "memref.copy %g, %m : {global} to {type}",
    "",
)
EXTRAS = (
    "",
    "%alias = memref.cast %m : {type} to {type}\n  %s = memref.load %alias[{at}] : {type}",
    "memref.dealloc %m : {type}",
    "%o = memref.alloc() : memref<8xf32>\n  %s = memref.subview %o[0] [4] [1] : "
    "memref<8xf32> to memref<4xf32, strided<[1]>>",
)


def _function(parameters: str, lines: list[str]) -> str:
    body = "\n  ".join(line for line in lines if line)
    return f"func.func @f({parameters}) {{\n  {body}\n  return\n}}\n"


def _bits(element: str) -> int:
    """An element type's width, or 32 if it has none of its own."""
    match = re.fullmatch(r"(i|f|bf)([1-9][0-9]*)", element)
    return int(match[2]) if match else 32


def _per_register(element: str) -> int:
    return max(1, 32 // _bits(element))


def buffer_program(choices: Choices) -> str:
    """A shared buffer that is written at [%row, %col], and then read there."""
    element = choices.pick("element", ELEMENTS, 0.6)
    rank = choices.pick("rank", (2, 3, 1, 0), 0.2)
    rows = choices.pick("rows", ROWS, 0.5)
    columns = choices.pick("columns", COLUMNS, 0.8)
    space = choices.pick("space", SPACES, 0.1)
    length = choices.pick("length", (4, 2, 8, 16, 1))
    write = choices.pick("write", WRITES, 0.4)
    read = choices.pick("read", READS, 0.5)
    extra = choices.pick("extra", EXTRAS, 0.2)

    dropped = 3 - rank  # a lower rank keeps only the last dimensions
    dims = ["2", rows, columns][dropped:]
    indices = ["%zero", "%row", "%col"][dropped:]
    shape = "x".join([*dims, element])
    fields = {
        "type": f"memref<{shape}{space}>",
        "global": f"memref<{shape}>",
        "element": element,
        "at": ", ".join(indices),
        "length": length,
        "in_register": _per_register(element),
    }

    lines = []
    if rank == 3:
        lines.append("%zero = arith.constant 0 : index")
    dynamic_sizes = ", ".join("%n" for dim in dims if dim == "?")
    lines.append(f"%m = memref.alloc({dynamic_sizes}) : {fields['type']}")
    lines += [template.format(**fields) for template in (write, read, extra)]

    types = {"%row": "index", "%col": "index", "%n": "index", "%v": element, "%g": fields["global"]}
    body = "".join(lines)
    parameters = [f"{name}: {type}" for name, type in types.items() if name in body]
    return _function(", ".join(parameters), lines)


def _memref(choices: Choices, path: str, usual_element: str, usual_space: str) -> tuple[str, str]:
    """A memref's type and its indices. Now and then, one part of them is wrong."""
    layout = choices.pick(f"{path}layout", LAYOUTS, 0.1)
    element = choices.pick(f"{path}element", (usual_element, *ELEMENTS), 0.05)
    index_count = choices.pick(f"{path}indices", (2, 1, 3), 0.15)
    space = choices.pick(f"{path}space", (usual_space, *SPACES), 0.1)
    return f"memref<8x8x{element}{layout}{space}>", ", ".join(["%i"] * index_count)


def _vector(choices: Choices, path: str, rows: int, columns: int, usual_element: str) -> str:
    """The type of a rows x columns vector, or now and then a near miss."""
    shapes = (
        f"{rows}x{columns}",
        f"{rows * columns}",
        f"{rows}x{columns}x2",
        f"{columns}x{rows}",
        f"{rows}x{columns + 1}",
        f"{rows + 1}x{columns}",
    )
    shape = choices.pick(f"{path}shape", shapes, 0.25)
    element = choices.pick(f"{path}element", (usual_element, "f32"), 0.05)
    return f"vector<{shape}x{element}>"


def ldmatrix_program(choices: Choices) -> str:
    element = choices.pick("element", SCALAR_ELEMENTS, 0.7)
    tiles = choices.pick("tiles", (1, 2, 4, 3, 8))
    memref, indices = _memref(choices, "source ", element, SHARED)
    transpose = "true" if choices.flip("transpose", 0.2) else "false"
    result = _vector(choices, "result ", tiles, _per_register(element), element)

    attributes = f"numTiles = {tiles} : i32, transpose = {transpose}"
    op = f"%r = nvgpu.ldmatrix %m[{indices}] {{{attributes}}} : {memref} -> {result}"
    return _function(f"%m: {memref}, %i: index", [op])


def async_copy_program(choices: Choices) -> str:
    element = choices.pick("element", ELEMENTS, 0.7)
    source, source_indices = _memref(choices, "source ", element, GLOBAL)
    target, target_indices = _memref(choices, "target ", element, SHARED)
    count = choices.pick("count", (4, 1, 2, 8, 3, 9, 16, 0))
    bypass = " {bypassL1}" if choices.flip("bypass", 0.3) else ""

    operands = f"%g[{source_indices}], %m[{target_indices}], {count}"
    op = f"%t = nvgpu.device_async_copy {operands}{bypass} : {source} to {target}"
    return _function(f"%g: {source}, %m: {target}, %i: index", [op])


def mma_program(choices: Choices) -> str:
    element = choices.pick("element", MMA_ELEMENTS)
    tile_depth = 4 if element == "f64" else 128 // _bits(element)
    m_tiles = choices.pick("m", (2, 1))
    k_tiles = choices.pick("k", (1, 2))
    sizes = [8 * m_tiles, 8, tile_depth * k_tiles]
    same_volume = [4, 8, 2 * tile_depth * k_tiles * m_tiles]
    shapes = [sizes, sizes[:2], [], [*sizes, 1], sizes[::-1], same_volume]
    attributes = f"mmaShape = {choices.pick('shape', shapes, 0.25)}"

    a = _vector(choices, "a ", m_tiles * k_tiles, _per_register(element), element)
    b = _vector(choices, "b ", k_tiles, _per_register(element), element)
    c = _vector(choices, "c ", m_tiles, 2, "f32")
    if choices.flip("tf32", 0.15):
        attributes += ", tf32Enabled"
    result = choices.pick("result", (c, a), 0.1)
    op = f"%r = nvgpu.mma.sync(%a, %b, %c) {{{attributes}}} : ({a}, {b}, {c}) -> {result}"
    return _function(f"%a: {a}, %b: {b}, %c: {c}", [op])


GPU_PROGRAMS = {
    "memref.alloc": buffer_program,
    "nvgpu.ldmatrix": ldmatrix_program,
    "nvgpu.device_async_copy": async_copy_program,
    "nvgpu.mma.sync": mma_program,
}
