// Stands in for CUDA and ptx.cuh, so that the kernels' own source runs on a CPU: one std::thread to a GPU thread.
// The register layouts are written from NVIDIA's PTX manual, and share nothing with irlab's fragment map.

#include <algorithm>
#include <barrier>
#include <cstddef>
#include <cstdlib>
#include <cstring>
#include <deque>
#include <thread>
#include <vector>

#define __global__
#define __device__
#define __launch_bounds__(...)
#define __align__(n) alignas(n)

using Half = unsigned short;
using std::min;

struct Index { unsigned x, y; };
inline thread_local Index threadIdx;
inline Index blockIdx, blockDim;

// What the lanes of a warp show each other.
struct Warp {
  std::barrier<> all_here{32};
  const void* row[32];
  const unsigned *a[32], *b[32];
};

struct Copy { void* to; const void* from; int bytes; };

inline std::barrier<>* block_barrier;
inline Warp* warps;
inline std::vector<unsigned char> shared_bytes;
inline thread_local std::deque<std::vector<Copy>> copy_groups(1);

inline unsigned char* shared_memory() { return shared_bytes.data(); }
inline void __syncthreads() { block_barrier->arrive_and_wait(); }

inline void check_shared(const void* pointer, int bytes) {
  size_t offset = (const unsigned char*)pointer - shared_memory();
  if (offset % bytes || offset + bytes > shared_bytes.size()) std::abort();
}

// A copy spoils its target at once and lands as late as it may, so a missing wait or barrier gives a wrong answer.
template <int BYTES, bool = false>
void copy_async(void* to, const void* from) {
  check_shared(to, BYTES);
  std::memset(to, 0xFF, BYTES);
  copy_groups.back().push_back({to, from, BYTES});
}

inline void commit_copies() { copy_groups.emplace_back(); }

template <int PENDING>
void wait_for_copies() {
  for (; copy_groups.size() > PENDING + 1; copy_groups.pop_front())
    for (Copy copy : copy_groups.front()) std::memcpy(copy.to, copy.from, copy.bytes);
}

template <int COUNT, bool TRANSPOSED = false>
void ldmatrix(unsigned* r, const void* row) {
  Warp& warp = warps[threadIdx.x / 32];
  unsigned lane = threadIdx.x % 32;
  check_shared(row, 16);
  warp.row[lane] = row;
  warp.all_here.arrive_and_wait();
  for (int m = 0; m < COUNT; m++) {
    auto at = [&](unsigned i, unsigned j) -> unsigned {
      return ((const Half*)warp.row[8 * m + (TRANSPOSED ? j : i)])[TRANSPOSED ? i : j];
    };
    r[m] = at(lane / 4, lane % 4 * 2) | at(lane / 4, lane % 4 * 2 + 1) << 16;
  }
  warp.all_here.arrive_and_wait();
}

inline float half_of(unsigned packed, unsigned which) {
  _Float16 halves[2];
  std::memcpy(halves, &packed, 4);
  return halves[which];
}

inline unsigned pack_halves(float low, float high) {
  _Float16 halves[2] = {(_Float16)low, (_Float16)high};
  unsigned packed;
  std::memcpy(&packed, halves, 4);
  return packed;
}

inline void mma_16x8x16(float* c, const unsigned* a, const unsigned* b) {
  Warp& warp = warps[threadIdx.x / 32];
  unsigned lane = threadIdx.x % 32;
  warp.a[lane] = a, warp.b[lane] = b;
  warp.all_here.arrive_and_wait();
  for (unsigned i = 0; i < 4; i++) {
    unsigned row = lane / 4 + i / 2 * 8, col = lane % 4 * 2 + i % 2;
    for (unsigned k = 0; k < 16; k++)
      c[i] += half_of(warp.a[row % 8 * 4 + k % 8 / 2][row / 8 + k / 8 * 2], k % 2) *
              half_of(warp.b[col * 4 + k % 8 / 2][k / 8], k % 2);
  }
  warp.all_here.arrive_and_wait();
}

template <class Kernel>
void launch(unsigned across, unsigned down, unsigned threads, unsigned shared, Kernel kernel) {
  blockDim = {threads, 1};
  for (unsigned block = 0; block < across * down; block++) {
    blockIdx = {block % across, block / across};
    shared_bytes.assign(shared, 0xFF);
    std::barrier<> barrier(threads);
    std::vector<Warp> own_warps(threads / 32);
    block_barrier = &barrier, warps = own_warps.data();
    std::vector<std::jthread> running;
    for (unsigned thread = 0; thread < threads; thread++) running.emplace_back([=] { threadIdx = {thread, 0}, kernel(); });
  }
}
