// The yardstick for the transposes: the same bytes, moved in order, 16 to a thread.

struct __align__(16) Chunk { unsigned words[4]; };

extern "C" __global__ void copy(const unsigned char* __restrict__ in, unsigned char* __restrict__ out, size_t bytes) {
  size_t first = ((size_t)blockIdx.x * blockDim.x + threadIdx.x) * sizeof(Chunk);
  if (first + sizeof(Chunk) <= bytes) *(Chunk*)(out + first) = *(const Chunk*)(in + first);
  else for (size_t i = first; i < bytes; i++) out[i] = in[i];
}
