"""CUDA scenes whose answers are known: `cu_known.py SCENE`."""

import sys
import time

import rangeprof

SOURCE = r"""
template <class T> __device__ void move(const T *a, T *b) {
    size_t i = blockIdx.x * (size_t)blockDim.x + threadIdx.x;
    b[i] = a[i];
}
extern "C" __global__ void move8(const char *a, char *b) { move(a, b); }
extern "C" __global__ void move16(const short *a, short *b) { move(a, b); }
extern "C" __global__ void move32(const float *a, float *b) { move(a, b); }
extern "C" __global__ void move64(const double *a, double *b) { move(a, b); }
extern "C" __global__ void move128(const float4 *a, float4 *b) { move(a, b); }
extern "C" __global__ void linger(long long cycles) {
    for (long long end = clock64() + cycles; clock64() < end;) {}
}
"""
THREADS = 1 << 20


class Kernels:
    def __init__(self, size=16 * THREADS):
        import cupy

        self.module = cupy.RawModule(code=SOURCE)
        self.a, self.b = cupy.empty(size, "u1"), cupy.empty(size, "u1")

    def move(self, bits, threads=THREADS):
        self.module.get_function(f"move{bits}")((threads // 256,), (256,), (self.a, self.b))


def widths():
    import cupy

    kernels = Kernels()
    for bits in 8, 16, 32, 64, 128, 8:
        kernels.move(bits)
    with rangeprof.range("library"):
        matrix = cupy.ones((512, 512), "f4")
        print("right" if (matrix @ matrix).get()[3, 5] == 512 else "wrong")


def copy(size=1 << 30):
    import cupy
    import numpy

    kernels = Kernels(size)
    for name in "first", "copy":
        cupy.cuda.nvtx.RangePush(name)
        kernels.move(128, size // 16)
        cupy.cuda.nvtx.RangePop()
    with rangeprof.range("transfers"):
        cupy.asarray(numpy.zeros(1000)).get()
        kernels.b.data.copy_from_device(kernels.a.data, size)
        kernels.b.data.memset(0, 4096)
    with rangeprof.range("many"):
        for _ in range(600):
            kernels.move(32, 256)
    time.sleep(0.3)
    kernels.module.get_function("linger")((1,), (32,), (numpy.int64(2e9),))


def frames():
    import cupy

    kernels, stream = Kernels(), cupy.cuda.Stream(non_blocking=True)
    with stream:
        kernels.move(8)
        stream.begin_capture()
        for bits in 8, 32, 32:
            kernels.move(bits)
        graph = stream.end_capture()
        for _ in range(30):
            kernels.move(128)
            graph.launch()
            rangeprof.frame()
    stream.synchronize()


def nvtx():
    import nvtx

    kernels = Kernels()
    with nvtx.annotate("pushed", domain="mine"):
        started = nvtx.start_range("started")
        kernels.move(8)
    kernels.move(16)
    nvtx.end_range(started)
    kernels.move(32)


def torch():
    import torch

    weights = torch.ones(256, 256, device="cuda", requires_grad=True)
    with torch.cuda.nvtx.range("forward"):
        loss = (weights @ weights).sum()
    with rangeprof.range("backward"):
        loss.backward()
    print("right" if weights.grad[0, 0].item() == 512 else "wrong")


def numba():
    import numpy
    from numba import cuda

    numpy.row_stack = numpy.vstack  # which numba-cuda still uses, and numpy 2.5 has dropped

    @cuda.jit
    def double(x):
        x[cuda.grid(1)] *= 2

    values = cuda.to_device(numpy.ones(THREADS, "f4"))
    double[THREADS // 256, 256](values)
    print("right" if values.copy_to_host().sum() == 2 * THREADS else "wrong")


if __name__ == "__main__":
    globals()[sys.argv[1]]()
