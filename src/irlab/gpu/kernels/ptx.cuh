// The GPU instructions that C++ has no spelling for, one small function each.
// irlab puts this file in front of every kernel. It needs no CUDA header, since bare NVRTC has none.

using Half = unsigned short;  // the bits of an f16; only the tensor cores do arithmetic on them

__device__ inline unsigned char* shared_memory() {
  extern __shared__ __align__(128) unsigned char bytes[];
  return bytes;
}

// PTX names shared memory by a 32-bit offset.
__device__ inline unsigned shared_address(const void* pointer) { return __cvta_generic_to_shared(pointer); }

// ".volatile" stops the assembler from deleting, narrowing or merging an access that we want to time.
template <int BYTES>
__device__ inline void load_shared(unsigned* r, const void* from) {
  unsigned a = shared_address(from);
  if constexpr (BYTES == 1) asm volatile("ld.volatile.shared.u8 %0, [%1];" : "=r"(r[0]) : "r"(a));
  if constexpr (BYTES == 2) asm volatile("ld.volatile.shared.u16 %0, [%1];" : "=r"(r[0]) : "r"(a));
  if constexpr (BYTES == 4) asm volatile("ld.volatile.shared.u32 %0, [%1];" : "=r"(r[0]) : "r"(a));
  if constexpr (BYTES == 8)
    asm volatile("ld.volatile.shared.v2.u32 {%0,%1}, [%2];" : "=r"(r[0]), "=r"(r[1]) : "r"(a));
  if constexpr (BYTES == 16)
    asm volatile("ld.volatile.shared.v4.u32 {%0,%1,%2,%3}, [%4];"
                 : "=r"(r[0]), "=r"(r[1]), "=r"(r[2]), "=r"(r[3]) : "r"(a));
}

template <int BYTES>
__device__ inline void store_shared(void* to, const unsigned* r) {
  unsigned a = shared_address(to);
  if constexpr (BYTES == 1) asm volatile("st.volatile.shared.u8 [%0], %1;" ::"r"(a), "r"(r[0]));
  if constexpr (BYTES == 2) asm volatile("st.volatile.shared.u16 [%0], %1;" ::"r"(a), "r"(r[0]));
  if constexpr (BYTES == 4) asm volatile("st.volatile.shared.u32 [%0], %1;" ::"r"(a), "r"(r[0]));
  if constexpr (BYTES == 8) asm volatile("st.volatile.shared.v2.u32 [%0], {%1,%2};" ::"r"(a), "r"(r[0]), "r"(r[1]));
  if constexpr (BYTES == 16)
    asm volatile("st.volatile.shared.v4.u32 [%0], {%1,%2,%3,%4};" ::"r"(a), "r"(r[0]), "r"(r[1]), "r"(r[2]), "r"(r[3]));
}

// The whole warp loads COUNT 8x8 matrices. Lane 8m + i gives the address of row i of matrix m,
// and every lane receives two elements of matrix m in r[m].
#define LDMATRIX_ASM(TRANS)                                                                               \
  if constexpr (COUNT == 1)                                                                               \
    asm volatile("ldmatrix.sync.aligned.m8n8.x1" TRANS ".shared.b16 {%0}, [%1];" : "=r"(r[0]) : "r"(a));  \
  if constexpr (COUNT == 2)                                                                               \
    asm volatile("ldmatrix.sync.aligned.m8n8.x2" TRANS ".shared.b16 {%0,%1}, [%2];"                       \
                 : "=r"(r[0]), "=r"(r[1]) : "r"(a));                                                      \
  if constexpr (COUNT == 4)                                                                               \
    asm volatile("ldmatrix.sync.aligned.m8n8.x4" TRANS ".shared.b16 {%0,%1,%2,%3}, [%4];"                 \
                 : "=r"(r[0]), "=r"(r[1]), "=r"(r[2]), "=r"(r[3]) : "r"(a));

template <int COUNT, bool TRANSPOSED = false>
__device__ inline void ldmatrix(unsigned* r, const void* row) {
  unsigned a = shared_address(row);
  if constexpr (TRANSPOSED) { LDMATRIX_ASM(".trans") } else { LDMATRIX_ASM("") }
}

// ldmatrix, backwards. From sm_90 on.
#define STMATRIX_ASM(TRANS)                                                                               \
  if constexpr (COUNT == 1)                                                                               \
    asm volatile("stmatrix.sync.aligned.m8n8.x1" TRANS ".shared.b16 [%0], {%1};" ::"r"(a), "r"(r[0]));    \
  if constexpr (COUNT == 2)                                                                               \
    asm volatile("stmatrix.sync.aligned.m8n8.x2" TRANS ".shared.b16 [%0], {%1,%2};"                       \
                 ::"r"(a), "r"(r[0]), "r"(r[1]));                                                         \
  if constexpr (COUNT == 4)                                                                               \
    asm volatile("stmatrix.sync.aligned.m8n8.x4" TRANS ".shared.b16 [%0], {%1,%2,%3,%4};"                 \
                 ::"r"(a), "r"(r[0]), "r"(r[1]), "r"(r[2]), "r"(r[3]));

template <int COUNT, bool TRANSPOSED = false>
__device__ inline void stmatrix(void* row, const unsigned* r) {
  unsigned a = shared_address(row);
  if constexpr (TRANSPOSED) { STMATRIX_ASM(".trans") } else { STMATRIX_ASM("") }
}

// Start a copy from global to shared memory, and do not wait for it. From sm_80 on.
template <int BYTES, bool SKIP_L1 = false>
__device__ inline void copy_async(void* to, const void* from) {
  unsigned a = shared_address(to);
  if constexpr (SKIP_L1) asm volatile("cp.async.cg.shared.global [%0], [%1], %2;" ::"r"(a), "l"(from), "n"(BYTES));
  else asm volatile("cp.async.ca.shared.global [%0], [%1], %2;" ::"r"(a), "l"(from), "n"(BYTES));
}

// The copies started since the last call become one group.
__device__ inline void commit_copies() { asm volatile("cp.async.commit_group;"); }

// Wait until only this thread's newest PENDING groups are unfinished.
template <int PENDING>
__device__ inline void wait_for_copies() { asm volatile("cp.async.wait_group %0;" ::"n"(PENDING) : "memory"); }

// The whole warp adds a (16x16, f16) times b (16x8, f16) to c (16x8, f32). From sm_80 on.
__device__ inline void mma_16x8x16(float* c, const unsigned* a, const unsigned* b) {
  asm volatile("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"
               : "+f"(c[0]), "+f"(c[1]), "+f"(c[2]), "+f"(c[3])
               : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[0]), "r"(b[1]));
}

// Two floats, rounded to f16, in one register. From sm_80 on.
__device__ inline unsigned pack_halves(float low, float high) {
  unsigned packed;
  asm("cvt.rn.f16x2.f32 %0, %1, %2;" : "=r"(packed) : "f"(high), "f"(low));
  return packed;
}
