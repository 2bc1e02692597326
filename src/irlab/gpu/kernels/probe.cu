// Times one shared-memory instruction at 32 given lane addresses.
//
// Shared memory serves one wavefront per cycle. With enough warps to keep it busy,
// cycles per instruction is therefore wavefronts per instruction.
//
// From Python: the instruction (OP, BYTES, REGISTERS, TRANSPOSE) and the loop (BURST, BURST_STEP).

enum { LOAD, STORE, LDMATRIX, STMATRIX, CP_ASYNC };

template <int WHICH>
__device__ inline void access(unsigned* r, unsigned char* shared, const unsigned char* global) {
  if constexpr (WHICH == STORE) store_shared<BYTES>(shared, r);
  if constexpr (WHICH == STMATRIX) stmatrix<REGISTERS, TRANSPOSE>(shared, r);
  if constexpr (WHICH == CP_ASYNC) copy_async<BYTES>(shared, global);
  if constexpr (WHICH == LOAD || WHICH == LDMATRIX) {
    unsigned loaded[REGISTERS];
    if constexpr (WHICH == LOAD) load_shared<BYTES>(loaded, shared);
    else ldmatrix<REGISTERS, TRANSPOSE>(loaded, shared);
    for (int i = 0; i < REGISTERS; i++) r[i] += loaded[i];  // a load that nobody uses would be deleted
  }
}

extern "C" __global__ void probe(
    const int* addresses,          // per lane; negative where the lane sits out
    const unsigned char* payload,  // per lane: what cp.async copies
    unsigned* registers,           // per thread: in, what to store; out, the sum of everything loaded
    unsigned* memory,              // shared memory: in, before; out, after
    int words, int rounds,
    int zero,                      // the compiler cannot know that it is 0, so it cannot hoist or merge rounds
    long long* cycles) {
  unsigned* shared = (unsigned*)shared_memory();
  for (int i = threadIdx.x; i < words; i += blockDim.x) shared[i] = memory[i];

  int lane = threadIdx.x % 32;
  int address = addresses[lane];
  unsigned r[REGISTERS];
  for (int i = 0; i < REGISTERS; i++) r[i] = registers[threadIdx.x * REGISTERS + i];

  __syncthreads();
  long long start = clock64();
  if (address >= 0) {
#pragma unroll 1
    for (int round = 0; round < rounds; round++, address += zero) {
      // Each step lands on other words of the same banks, so it costs the same.
#pragma unroll
      for (int step = 0; step < BURST; step++)
        access<OP>(r, shared_memory() + address + step * BURST_STEP, payload + lane * BYTES);
    }
    if constexpr (OP == CP_ASYNC) {
      commit_copies();
      wait_for_copies<0>();
    }
  }
  __syncthreads();
  if (threadIdx.x == 0) *cycles = clock64() - start;

  for (int i = 0; i < REGISTERS; i++) registers[threadIdx.x * REGISTERS + i] = r[i];
  for (int i = threadIdx.x; i < words; i += blockDim.x) memory[i] = shared[i];
}
