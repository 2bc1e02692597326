"""What LLVM 22's dialects call their types and attributes, so that a misspelt one is refused.

A file may come from a later LLVM, or from a compiler with dialects of its own. So in a file only
the GPU's address space is checked, and the rest only by `parse_type`. The messages are MLIR's.
"""

from dataclasses import dataclass


def _names(text: str) -> frozenset[str]:
    return frozenset(text.split())


DIALECTS = _names("""
    acc affine amdgpu amx arith arm_neon arm_sme arm_sve async bufferization builtin cf complex
    dlti emitc func gpu index irdl linalg llvm math memref ml_program mpi nvgpu nvvm omp pdl
    pdl_interp ptr quant rocdl scf shape shard smt sparse_tensor spirv tensor test tosa
    transform ub vector wasmssa x86vector xegpu xevm""")
WITHOUT_TYPES = _names("""
    affine arith arm_neon arm_sme arm_sve bufferization builtin cf complex dlti func index
    linalg math memref nvvm pdl_interp rocdl scf tensor ub vector x86vector xevm""")
WITHOUT_ATTRIBUTES = _names("""
    affine amx arm_neon arm_sve async bufferization builtin cf func math memref pdl pdl_interp
    quant scf shape tensor wasmssa x86vector""")

# Of the dialects that irlab models.
TYPES = {
    "gpu": _names("""
        async.token mma_matrix sparse.dntensor_handle sparse.spgemmop_handle
        sparse.spmat_handle"""),
    "nvgpu": _names("""
        device.async.token mbarrier.group mbarrier.token tensormap.descriptor
        warpgroup.accumulator warpgroup.descriptor"""),
    "tosa": _names("mxint8 shape"),
}
ATTRIBUTES = {
    "arith": _names("fastmath overflow"),
    "gpu": _names("""
        address_space all_reduce_op block broadcast dim kernel_metadata kernel_table lane
        loop_dim_map mask mat_transpose_mode memory_space mma_element_wise object
        prune_2to4_spmat_flag select_object shuffle_mode spgemm_work_estimation_or_compute_kind
        thread warp warpgroup"""),
    "linalg": _names("binary_fn elementwise_kind iterator_type ternary_fn type_fn unary_fn"),
    "nvgpu": _names("interleave l2promo oob rcp_rounding_mode swizzle"),
    "tosa": _names("""
        block_size conv_quant ext level matmul_quant nan_mode pad_quant prof resize_mode
        rounding_mode specification_version target_env unary_quant"""),
    "vector": _names("iterator_type kind punctuation"),
}


@dataclass(frozen=True)
class MemorySpaces:
    """An attribute whose body is one of a few words."""

    choices: tuple[str, ...]
    message: str
    added_later: tuple[str, ...] = ()

    def complaint(self, word: str) -> str:
        return self.message.format(choices=", ".join(self.choices), word=word)


GPU_ADDRESS_SPACE = "#gpu.address_space"
MEMORY_SPACES = {
    GPU_ADDRESS_SPACE: MemorySpaces(
        ("global", "workgroup", "private"),
        "expected ::mlir::gpu::AddressSpace to be one of: {choices}",
        added_later=("constant",),
    ),
    "#amdgpu.address_space": MemorySpaces(
        ("fat_raw_buffer", "buffer_rsrc", "fat_structured_buffer"),
        "expected ::mlir::amdgpu::AddressSpace to be one of: {choices}",
    ),
    "#nvvm.memory_space": MemorySpaces(
        ("generic", "global", "shared", "constant", "local", "tensor", "shared_cluster"),
        "expected one of [{choices}] for NVVM Memory Space, got: {word}",
    ),
}


def dialect_of(name: str) -> str:
    """The dialect in a name: `gpu` in `#gpu.address_space`."""
    return name[1:].partition(".")[0]


def type_fault(name: str) -> str:
    """Why LLVM 22 has no type of this name, such as `!tosa.shap`; or nothing."""
    dialect, _, own_name = name[1:].partition(".")
    if dialect in WITHOUT_TYPES:
        return f"dialect '{dialect}' provides no type parsing hook"
    if dialect not in TYPES or not own_name or own_name in TYPES[dialect]:
        return ""
    if dialect == "gpu":
        return f"unknown gpu type: {own_name}"
    return f"unknown  type `{own_name}` in dialect `{dialect}`"  # the two spaces are MLIR's


def attribute_fault(name: str) -> str:
    """Why LLVM 22 has no attribute of this name; or nothing."""
    dialect, _, own_name = name[1:].partition(".")
    if dialect in WITHOUT_ATTRIBUTES:
        return f"dialect '{dialect}' provides no attribute parsing hook"
    if dialect not in ATTRIBUTES or not own_name or own_name in ATTRIBUTES[dialect]:
        return ""
    return f"unknown attribute `{own_name}` in dialect `{dialect}`"
