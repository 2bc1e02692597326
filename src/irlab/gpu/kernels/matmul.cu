// c = a * b on tensor cores: f16 in and out, summed in f32.
//
// a is m x k and b is given transposed, n x k, so that both are cut into the same ROWS x COLUMNS tiles.
// A block of 2 x 2 warps computes ROWS x ROWS of c. m and n are multiples of ROWS, and k of COLUMNS.
//
// From Python: THREADS, STAGES, and the tiles' layout (ROWS, COLUMNS, TILE_ELEMENTS, tile_offset).

constexpr unsigned WARP_ROWS = ROWS / 2;        // a warp computes WARP_ROWS x WARP_ROWS of c ...
constexpr unsigned FRAGMENTS = WARP_ROWS / 16;  // ... from this many 16 x 16 fragments of each operand
constexpr unsigned SLICES = COLUMNS / 16;        // ... for each 16-column slice of a tile
constexpr unsigned CHUNKS_PER_ROW = COLUMNS / 8;  // a chunk is 16 bytes: one cp.async, or one row of ldmatrix

// Start copying a tile from global memory, where its rows are k apart.
__device__ inline void fetch_tile(Half* tile, const Half* from, unsigned k) {
  constexpr unsigned ROWS_AT_ONCE = THREADS / CHUNKS_PER_ROW;
  unsigned thread = threadIdx.x % THREADS;  // the % tells the compiler the range, which simplifies tile_offset
  unsigned row = thread / CHUNKS_PER_ROW, col = thread % CHUNKS_PER_ROW * 8;
  from += row * k + col;
#pragma unroll
  for (unsigned down = 0; down < ROWS; down += ROWS_AT_ONCE, from += ROWS_AT_ONCE * k)
    copy_async<16, true>(tile + tile_offset(down + row, col), from);
}

extern "C" __global__ __launch_bounds__(THREADS) void matmul(
    const Half* __restrict__ a, const Half* __restrict__ b, Half* __restrict__ c, unsigned n, unsigned k) {
  unsigned lane = threadIdx.x % 32, warp = threadIdx.x / 32 % 4;
  unsigned warp_top = warp / 2 * WARP_ROWS, warp_left = warp % 2 * WARP_ROWS;
  a += (size_t)blockIdx.y * ROWS * k;
  b += (size_t)blockIdx.x * ROWS * k;

  // Shared memory is a ring of STAGES pairs of tiles: while one pair is multiplied, the others are on their way.
  unsigned steps = k / COLUMNS;
  auto tiles_of = [&](unsigned step) { return (Half*)shared_memory() + step % STAGES * 2 * TILE_ELEMENTS; };
  auto fetch = [&](unsigned step) {
    unsigned left = min(step, steps - 1) * COLUMNS;  // a few copies too many cost less than a branch
    fetch_tile(tiles_of(step), a + left, k);
    fetch_tile(tiles_of(step) + TILE_ELEMENTS, b + left, k);
    commit_copies();
  };
  for (unsigned step = 0; step < STAGES - 1; step++) fetch(step);

  // Registers hold two sets of fragments: one is loaded while the other is multiplied.
  // Eight lanes name eight rows at one column. These are the reads that the layout makes cheap or dear.
  unsigned a_fragments[2][FRAGMENTS][4], b_fragments[2][FRAGMENTS][4];
  auto load_fragments = [&](unsigned step, unsigned slice) {
    const Half *a_tile = tiles_of(step), *b_tile = a_tile + TILE_ELEMENTS;
#pragma unroll
    for (unsigned i = 0; i < FRAGMENTS; i++) {
      unsigned a_row = warp_top + 16 * i + lane % 16, a_col = 16 * slice + lane / 16 * 8;
      unsigned b_row = warp_left + 16 * i + lane / 16 * 8 + lane % 8, b_col = 16 * slice + lane / 8 % 2 * 8;
      ldmatrix<4>(a_fragments[slice % 2][i], a_tile + tile_offset(a_row, a_col));
      ldmatrix<4>(b_fragments[slice % 2][i], b_tile + tile_offset(b_row, b_col));
    }
  };
  wait_for_copies<STAGES - 2>();
  __syncthreads();
  load_fragments(0, 0);

  float sums[FRAGMENTS][2 * FRAGMENTS][4] = {};
  for (unsigned step = 0; step < steps; step++) {
#pragma unroll
    for (unsigned slice = 0; slice < SLICES; slice++) {
      if (slice + 1 < SLICES) {
        load_fragments(step, slice + 1);
      } else {
        wait_for_copies<STAGES - 2>();
        __syncthreads();  // the next tiles have arrived, and every warp has read all that it needs of these
        load_fragments(step + 1, 0);
      }
      if (slice == 0) fetch(step + STAGES - 1);
#pragma unroll
      for (unsigned i = 0; i < FRAGMENTS; i++)
#pragma unroll
        for (unsigned j = 0; j < 2 * FRAGMENTS; j++)
          mma_16x8x16(sums[i][j], a_fragments[slice % 2][i], &b_fragments[slice % 2][j / 2][j % 2 * 2]);
    }
  }
  wait_for_copies<0>();

  // Of each 16 x 8 sum, a lane holds two neighbours in row lane / 4, and the two that are 8 rows below.
  c += (size_t)(blockIdx.y * ROWS + warp_top + lane / 4) * n + blockIdx.x * ROWS + warp_left + lane % 4 * 2;
#pragma unroll
  for (unsigned i = 0; i < FRAGMENTS; i++)
#pragma unroll
    for (unsigned j = 0; j < 2 * FRAGMENTS; j++) {
      *(unsigned*)(c + (size_t)(16 * i) * n + 8 * j) = pack_halves(sums[i][j][0], sums[i][j][1]);
      *(unsigned*)(c + (size_t)(16 * i + 8) * n + 8 * j) = pack_halves(sums[i][j][2], sums[i][j][3]);
    }
}
