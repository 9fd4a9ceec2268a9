"""The time that profiling 200 CUDA launches adds, against Nsight Compute in the same run."""

import statistics
import sys

from speed import RANGEPROF, seconds

LAUNCHES, ROUNDS = 200, 5
_SOURCE = 'extern "C" __global__ void twice(float *x) { x[blockIdx.x * 256 + threadIdx.x] *= 2; }'
_OURS = "instructions,dram_read_bytes,dram_write_bytes"
_THEIRS = "sm__inst_executed.sum,dram__bytes_read.sum,dram__bytes_write.sum"


def program() -> None:
    import cupy

    twice, values = cupy.RawKernel(_SOURCE, "twice"), cupy.empty(1 << 20, "f4")
    for _ in range(LAUNCHES):
        twice((4096,), (256,), (values,))
    cupy.cuda.runtime.deviceSynchronize()
    print("done")


def main() -> None:
    words = __file__, "program"
    plain = sys.executable, *words
    profiled = *RANGEPROF, "profile", "--by", "draw", "--counters", _OURS, *words
    seconds(*profiled)  # which compiles the kernel
    pairs = [(seconds(*plain), seconds(*profiled)) for _ in range(ROUNDS)]
    bare, ours = map(statistics.median, zip(*pairs, strict=True))
    theirs = seconds("ncu", "--clock-control", "none", "--metrics", _THEIRS, *plain)
    print(f"The program takes {bare:.2f} s. rangeprof adds {ours - bare:.2f} s, and Nsight Compute")
    print(f"adds {theirs - bare:.2f} s: {(theirs - bare) / (ours - bare):.1f} times as much.")


if __name__ == "__main__":
    program() if sys.argv[1:] == ["program"] else main()
