// One warp stores a tile in shared memory, runs one ldmatrix on it, and reports every register.
//
// From Python: MATRICES, TRANSPOSE, and the tile's layout (ROWS, COLUMNS, tile_offset).

extern "C" __global__ void dump_fragments(const Half* tile, const int* rows, const int* columns, unsigned* registers) {
  Half* shared = (Half*)shared_memory();
  unsigned lane = threadIdx.x;
  for (unsigned i = lane; i < ROWS * COLUMNS; i += 32) shared[tile_offset(i / COLUMNS, i % COLUMNS)] = tile[i];
  __syncthreads();

  unsigned r[MATRICES];
  ldmatrix<MATRICES, TRANSPOSE>(r, shared + tile_offset(rows[lane], columns[lane]));
  for (int m = 0; m < MATRICES; m++) registers[lane * MATRICES + m] = r[m];
}
