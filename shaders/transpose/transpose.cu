// Three ways to move a square matrix, whose side is a multiple of 32.
#define TILE 32

extern "C" __global__ void naive(const float *from, float *to, int side) {
    size_t x = blockIdx.x * TILE + threadIdx.x, y = blockIdx.y * TILE + threadIdx.y;
    to[x * side + y] = from[y * side + x];
}

// A tile turns in shared memory, so that the writes are coalesced as well as the reads.
extern "C" __global__ void tiled(const float *from, float *to, int side) {
    __shared__ float tile[TILE][TILE + 1];
    size_t x = blockIdx.x * TILE, y = blockIdx.y * TILE;
    tile[threadIdx.y][threadIdx.x] = from[(y + threadIdx.y) * side + x + threadIdx.x];
    __syncthreads();
    to[(x + threadIdx.y) * side + y + threadIdx.x] = tile[threadIdx.x][threadIdx.y];
}

// No transpose, but as fast as memory goes.
extern "C" __global__ void wide_copy(const float4 *from, float4 *to) {
    size_t i = blockIdx.x * (size_t)blockDim.x + threadIdx.x;
    to[i] = from[i];
}
