"""Transposes a matrix in three ways, beside a plain copy: an ordinary CuPy program."""

from pathlib import Path

import cupy
import numpy as np
from cupyx.profiler import time_range

SOURCE = Path(__file__).parents[1] / "shaders" / "transpose" / "transpose.cu"
SIDE, TILE = 8192, 32


def main() -> None:
    module = cupy.RawModule(code=SOURCE.read_text())
    matrix = cupy.asarray(np.random.default_rng(1).random((SIDE, SIDE), "f4"))
    naive, tiled, library, copy = (cupy.empty_like(matrix) for _ in range(4))
    grid, block = (SIDE // TILE, SIDE // TILE), (TILE, TILE)

    with time_range("transpose"):  # an NVTX range
        module.get_function("naive")(grid, block, (matrix, naive, np.int32(SIDE)))
        module.get_function("tiled")(grid, block, (matrix, tiled, np.int32(SIDE)))
        cupy.copyto(library, matrix.T)
    module.get_function("wide_copy")((SIDE * SIDE // 4 // 256,), (256,), (matrix, copy))
    results = [each[-1].get() for each in (naive, tiled, library)]
    print("They agree." if np.ptp(results, axis=0).max() == 0 else "They differ!")


if __name__ == "__main__":
    main()
