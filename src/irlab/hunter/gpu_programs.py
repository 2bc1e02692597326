"""Small programs that use shared memory: one buffer for the swizzle pass, or one nvgpu op for its verifier."""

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
ROWS = "8", "2", "1", "5", "?"
COLUMNS = "32", "8", "64", "24", "4", "2", "1", "40", "7", "256", "0", "?"
SPACES = ", 3", ", #gpu.address_space<workgroup>", ""

READS = (
    "%r = memref.load {m}[{at}] : {type}",
    "%r = vector.load {m}[{at}] : {type}, vector<{length}x{element}>",
    "%r = nvgpu.ldmatrix {m}[{at}] {{numTiles = 1 : i32, transpose = false}} : "
    "{type} -> vector<1x{in_register}x{element}>",
    "%r = vector.transfer_read {m}[{at}], %v : {type}, vector<{length}x{element}>",
    "memref.copy {m}, %g : {type} to {global}",
    "",
)
WRITES = (
    "memref.store %v, {m}[{at}] : {type}",
    "%w = vector.broadcast %v : {element} to vector<{length}x{element}>\n  vector.store %w, {m}[{at}] : "
    "{type}, vector<{length}x{element}>",
    "%t = nvgpu.device_async_copy %g[{at}], {m}[{at}], {length} : {global} to {type}",
    "memref.copy %g, {m} : {global} to {type}",
    "",
)
EXTRAS = (
    "",
    "%alias = memref.cast %m : {type} to {type}\n  %s = memref.load %alias[{at}] : {type}",
    "memref.dealloc %m : {type}",
    "%o = memref.alloc() : memref<8xf32>\n  %s = memref.subview %o[0] [4] [1] : "
    "memref<8xf32> to memref<4xf32, strided<[1]>>",
)


def _function(arguments: str, lines: list[str]) -> str:
    return "func.func @f({}) {{\n  {}\n  return\n}}\n".format(arguments, "\n  ".join(filter(None, lines)))


def _bits(element: str) -> int:
    digits = "".join(filter(str.isdigit, element))
    return int(digits) if element[0] in "ifb" and digits and int(digits) else 32


def buffer_program(choices: Choices) -> str:
    """A shared buffer that is written at [%row, %col], and then read there."""
    pick = choices.pick
    element, rank = pick("element", ELEMENTS, 0.6), pick("rank", (2, 3, 1, 0), 0.2)
    dims = ["2", pick("rows", ROWS, 0.5), pick("columns", COLUMNS, 0.8)][3 - rank :]
    shape = "x".join([*dims, element])
    fields = {
        "m": "%m",
        "type": f"memref<{shape}{pick('space', SPACES, 0.1)}>",
        "global": f"memref<{shape}>",
        "element": element,
        "at": ", ".join(["%zero", "%row", "%col"][3 - rank :]),
        "length": pick("length", (4, 2, 8, 16, 1)),
        "in_register": max(1, 32 // _bits(element)),
    }
    body = [
        pick(name, options, chance).format(**fields)
        for name, options, chance in (("write", WRITES, 0.4), ("read", READS, 0.5), ("extra", EXTRAS, 0.2))
    ]
    sizes = ", ".join(["%n"] * dims.count("?"))
    lines = ["%zero = arith.constant 0 : index" * (rank == 3), f"%m = memref.alloc({sizes}) : {fields['type']}", *body]
    types = {"%row": "index", "%col": "index", "%n": "index", "%v": element, "%g": fields["global"]}
    return _function(", ".join(f"{name}: {type}" for name, type in types.items() if name in "".join(lines)), lines)


def _memref(choices: Choices, at: str, element: str, space: str) -> tuple[str, str]:
    """A memref's type, and its indices."""
    layout = choices.pick(f"{at}layout", ("", ", strided<[16, 2]>", ", strided<[?, 1]>"), 0.1)
    element = choices.pick(f"{at}element", (element, *ELEMENTS), 0.05)
    indices = ", ".join(["%i"] * choices.pick(f"{at}indices", (2, 1, 3), 0.15))
    return f"memref<8x8x{element}{layout}{choices.pick(f'{at}space', (space, *SPACES), 0.1)}>", indices


def _vector(choices: Choices, at: str, rows: int, columns: int, element: str) -> str:
    shapes = (
        f"{rows}x{columns}",
        f"{rows * columns}",
        f"{rows}x{columns}x2",
        f"{columns}x{rows}",
        f"{rows}x{columns + 1}",
        f"{rows + 1}x{columns}",
    )
    return f"vector<{choices.pick(f'{at}shape', shapes, 0.25)}x{choices.pick(f'{at}element', (element, 'f32'), 0.05)}>"


def ldmatrix_program(choices: Choices) -> str:
    element, tiles = choices.pick("element", ELEMENTS[:-2], 0.7), choices.pick("tiles", (1, 2, 4, 3, 8))
    memref, indices = _memref(choices, "source ", element, ", 3")
    attributes = f"numTiles = {tiles} : i32, transpose = {str(choices.flip('transpose', 0.2)).lower()}"
    result = _vector(choices, "result ", tiles, max(1, 32 // _bits(element)), element)
    return _function(
        f"%m: {memref}, %i: index", [f"%r = nvgpu.ldmatrix %m[{indices}] {{{attributes}}} : {memref} -> {result}"]
    )


def async_copy_program(choices: Choices) -> str:
    element = choices.pick("element", ELEMENTS, 0.7)
    (source, source_at), (target, target_at) = (
        _memref(choices, "source ", element, ""),
        _memref(choices, "target ", element, ", 3"),
    )
    count, bypass = choices.pick("count", (4, 1, 2, 8, 3, 9, 16, 0)), " {bypassL1}" * choices.flip("bypass", 0.3)
    copy = f"%t = nvgpu.device_async_copy %g[{source_at}], %m[{target_at}], {count}{bypass} : {source} to {target}"
    return _function(f"%g: {source}, %m: {target}, %i: index", [copy])


def mma_program(choices: Choices) -> str:
    element = choices.pick("element", ("f16", "f32", "bf16", "i8", "i4", "f64", "i32", "index"))
    depth, per_register = (4, 1) if element == "f64" else (128 // _bits(element), 32 // _bits(element))
    m, k = choices.pick("m", (2, 1)), choices.pick("k", (1, 2))
    sizes = [8 * m, 8, depth * k]
    shape = choices.pick("shape", (sizes, sizes[:2], [], [*sizes, 1], sizes[::-1], [4, 8, 2 * depth * k * m]), 0.25)
    a, b = _vector(choices, "a ", m * k, per_register, element), _vector(choices, "b ", k, per_register, element)
    c = _vector(choices, "c ", m, 2, "f32")
    attributes = f"mmaShape = {shape}{', tf32Enabled' * choices.flip('tf32', 0.15)}"
    product = (
        f"%r = nvgpu.mma.sync(%a, %b, %c) {{{attributes}}} : ({a}, {b}, {c}) -> {choices.pick('result', (c, a), 0.1)}"
    )
    return _function(f"%a: {a}, %b: {b}, %c: {c}", [product])


GPU_PROGRAMS = {
    "memref.alloc": buffer_program,
    "nvgpu.ldmatrix": ldmatrix_program,
    "nvgpu.device_async_copy": async_copy_program,
    "nvgpu.mma.sync": mma_program,
}
