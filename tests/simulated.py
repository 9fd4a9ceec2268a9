"""NVIDIA's sampler on a machine without one. Its only counter is a file that kernels add to."""

import math
import time
from collections import defaultdict
from contextlib import contextmanager, nullcontext
from itertools import count
from pathlib import Path
from types import SimpleNamespace

from fakes import in_process


def refuse():
    from rangeprof.nvidia.nvperf import NvperfError

    raise NvperfError("GPU_PeriodicSampler_CpuTrigger", 1)


def sampler(tally, chip="GH100", noise=0, noisy=math.inf, clears_at=None, at_window=(None, None)):
    """Every metric reads as the threads that have run, and is in the pass that its place says.

    Once `clears_at` threads have run, the driver keeps clearing memory. `at_window` is a
    number of triggers, and what then happens. `noise` is in the first `noisy` windows.
    """
    if not in_process("worker"):
        return
    from rangeprof.nvidia import access, catalogue, sampler

    windows, fired = [], count()

    @contextmanager
    def sampling(device, schedule, index):
        own, last = schedule.metrics[index :: schedule.passes], [-99, 0]

        def trigger():
            if (number := next(fired)) == at_window[0]:
                at_window[1]()
            now = int.from_bytes(Path(tally).read_bytes(), "little"), time.monotonic_ns()
            counted = now[0] - last[0] + noise * (number < noisy)
            windows.append(dict.fromkeys(own, counted) | {"ns": now[1] - last[1]})
            if now[0] == last[0] == clears_at:
                windows[-1] |= {metric: 1e9 for metric in own if "dram__bytes" in metric}
            last[:] = now

        yield trigger

    def decode(device, image, triggers):
        assert triggers == len(windows) <= len(image)
        image[:triggers], windows[:] = list(windows), []

    class Sums:
        def __init__(self, images, size):
            self.image = [defaultdict(float) for _ in range(size)]

        def add(self, source, pairs):
            for into, index in pairs:
                for metric, value in source[index].items():
                    self.image[into][metric] += value

    def evaluate(self, metrics, image, samples):
        return [[image[sample].get(metric, math.nan) for metric in metrics] for sample in samples]

    images = SimpleNamespace(
        size=lambda samples: 20_000 * samples, fresh=lambda samples: [{}] * samples
    )
    sampler.sampling, sampler.decode, sampler.Sums = sampling, decode, Sums
    sampler.Images, sampler.session = lambda *_: images, lambda *_: nullcontext()
    sampler.first_buffer_size, sampler.duration_ns = lambda *_: 0, lambda image, i: image[i]["ns"]
    catalogue.Catalogue.evaluate = evaluate
    access.find = lambda *_: access.Access(0, chip, SimpleNamespace(clocks=dict))
