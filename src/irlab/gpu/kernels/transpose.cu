// out = the transpose of in, a row-major height x width matrix. Each block moves one tile.
//
// From Python: Element, THREADS, and the tile's layout (ROWS, COLUMNS, tile_offset).

constexpr unsigned TURNS = (ROWS * COLUMNS + THREADS - 1) / THREADS;

// The part of the matrix that belongs to this block. Tiles at the edges are cut short.
struct Tile {
  const Element* in;
  Element* out;
  unsigned rows, columns;

  __device__ Tile(const Element* matrix, Element* transposed, unsigned height, unsigned width) {
    unsigned tiles_down = (height + ROWS - 1) / ROWS;
    size_t top = blockIdx.x % tiles_down * ROWS, left = blockIdx.x / tiles_down * COLUMNS;
    in = matrix + top * width + left;
    out = transposed + left * height + top;
    rows = min(height - (unsigned)top, ROWS);
    columns = min(width - (unsigned)left, COLUMNS);
  }
};

// The block visits `lines` lines of `length` elements, neighbouring lanes at neighbouring places in a line.
template <unsigned FULL_LENGTH, class Visit>
__device__ inline void for_each(unsigned lines, unsigned length, Visit visit) {
#pragma unroll
  for (unsigned turn = 0; turn < TURNS; turn++) {
    unsigned i = turn * THREADS + threadIdx.x % THREADS;  // the % tells the compiler the range
    unsigned line = i / FULL_LENGTH, place = i % FULL_LENGTH;
    if (line < lines && place < length) visit(line, place, turn);
  }
}

// No shared memory. The reads are neighbours, but each lane writes to a different row of `out`.
extern "C" __global__ __launch_bounds__(THREADS) void transpose_naive(
    const Element* __restrict__ in, Element* __restrict__ out, unsigned height, unsigned width) {
  Tile tile(in, out, height, width);
  for_each<COLUMNS>(tile.rows, tile.columns, [&](size_t row, size_t col, unsigned) {
    tile.out[col * height + row] = tile.in[row * width + col];
  });
}

// Global memory is read and written along its rows. The turn happens in shared memory,
// where reading down a column costs whatever the layout makes it cost.
extern "C" __global__ __launch_bounds__(THREADS) void transpose_shared(
    const Element* __restrict__ in, Element* __restrict__ out, unsigned height, unsigned width) {
  Tile tile(in, out, height, width);
  Element* shared = (Element*)shared_memory();

  auto move = [&](unsigned rows, unsigned columns) {
    Element fetched[TURNS];  // start every read before waiting for the first
    for_each<COLUMNS>(rows, columns, [&](size_t row, size_t col, unsigned turn) {
      fetched[turn] = tile.in[row * width + col];
    });
    for_each<COLUMNS>(rows, columns, [&](unsigned row, unsigned col, unsigned turn) {
      shared[tile_offset(row, col)] = fetched[turn];
    });
    __syncthreads();
    for_each<ROWS>(columns, rows, [&](size_t col, size_t row, unsigned) {
      tile.out[col * height + row] = shared[tile_offset(row, col)];
    });
  };

  // Given constants, the compiler drops the bounds checks. Nearly all tiles are whole.
  if (tile.rows == ROWS && tile.columns == COLUMNS) move(ROWS, COLUMNS);
  else move(tile.rows, tile.columns);
}
