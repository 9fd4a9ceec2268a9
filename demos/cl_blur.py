"""Blurs images directly and in two separable passes: an ordinary pyopencl program on two queues."""

import argparse
from pathlib import Path

import numpy as np
import pyopencl as cl

import rangeprof

SOURCE = Path(__file__).parents[1] / "shaders" / "blur" / "blur.cl"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--images", type=int, default=10)
    parser.add_argument("--side", type=int, default=512)
    parser.add_argument("--radius", type=int, default=4)
    options = parser.parse_args()
    shape = options.side, options.side

    context = cl.create_some_context(interactive=False)
    compute, transfer = cl.CommandQueue(context), cl.CommandQueue(context)
    defined = [f"-DSIDE={options.side}", f"-DRADIUS={options.radius}"]
    program = cl.Program(context, SOURCE.read_text()).build(defined)
    box, line = cl.Kernel(program, "box"), cl.Kernel(program, "line")
    image, direct, rows, separable = (
        cl.Buffer(context, cl.mem_flags.READ_WRITE, 4 * options.side**2) for _ in range(4)
    )
    results, one, zero = np.empty((2, *shape), "f4"), np.int32(1), np.int32(0)

    for number in range(options.images):
        cl.enqueue_copy(transfer, image, np.random.default_rng(number).random(shape, "f4"))
        with rangeprof.range("direct"):
            first = box(compute, shape, None, image, direct)
        with rangeprof.range("separable"):
            line(compute, shape, None, image, rows, one, zero)
            second = line(compute, shape, None, rows, separable, zero, one)
        compute.flush()
        cl.enqueue_copy(transfer, results[0], direct, wait_for=[first])
        cl.enqueue_copy(transfer, results[1], separable, wait_for=[second])
        rangeprof.frame()
    print(f"The two ways differ by {np.abs(results[0] - results[1]).max():.1e} at most.")


if __name__ == "__main__":
    main()
