"""The time that profiling 200 CUDA launches adds, against Nsight Compute in the same run."""

import statistics
import sys
from collections.abc import Iterator
from pathlib import Path

from timing import RANGEPROF, Row, seconds, summary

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


def rows(folder: Path) -> Iterator[Row]:
    """Nsight Compute runs once: it adds several times the program's own time, and its noise."""
    plain = sys.executable, __file__
    profiled = *RANGEPROF, "profile", "--by", "draw", "--counters", _OURS, __file__
    seconds(*profiled)  # which compiles the kernel
    pairs = [(seconds(*plain), seconds(*profiled)) for _ in range(ROUNDS)]
    theirs = seconds("ncu", "--clock-control", "none", "--metrics", _THEIRS, *plain)
    theirs -= statistics.median(bare for bare, _ in pairs)
    added = [(theirs, ours - bare) for bare, ours in pairs]
    yield [f"time added to {LAUNCHES} CUDA launches", "Nsight Compute", *summary(added, "s")]


if __name__ == "__main__":
    program()
