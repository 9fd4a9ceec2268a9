"""The CPU that a software renderer runs on."""

import ctypes as ct
import os
import re
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

_THREAD_CLOCK = 6  # in a clock's id, below the thread's: as pthread_getcpuclockid makes it
_TRIM_THRESHOLD, _MMAP_THRESHOLD = -1, -3  # of mallopt


def cpu() -> dict[str, Any]:
    """`waiting` is how long this process has waited for a core, over how long it has run."""
    ran = waited = 0
    for path in Path("/proc/self/task").glob("*/schedstat"):
        with suppress(OSError):
            running, queued, _ = map(int, path.read_text().split())
            ran, waited = ran + running, waited + queued
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    return {
        "model": model and model[1],
        "cores": len(os.sched_getaffinity(0)),
        "waiting": round(waited / ran, 3) if ran else None,
    }


def counts_cpu_time() -> bool:
    """Finely enough to time a range. Sandboxes such as gVisor count it in ticks of 10 ms."""
    return len({time.thread_time_ns() for _ in range(20)}) > 10


def cpu_clock() -> Callable[[], int]:
    """Of all threads. The process's own clock lags by up to a tick for each that is running."""
    threads = [~int(task) << 3 | _THREAD_CLOCK for task in os.listdir("/proc/self/task")]
    return lambda: sum(map(time.clock_gettime_ns, threads))


def steady() -> None:
    """Take out what would make llvmpipe's times differ by chance."""
    _spread_rasterisers()
    _keep_memory()


def _spread_rasterisers() -> None:
    """Give each llvmpipe thread a core. Two that wake on one make a range 60% slower, at random."""
    cores = sorted(os.sched_getaffinity(0))
    for task in Path("/proc/self/task").iterdir():
        with suppress(OSError):
            if found := re.fullmatch(r"llvmpipe-(\d+)\n", (task / "comm").read_text()):
                core = cores[(os.getpid() + int(found[1])) % len(cores)]
                os.sched_setaffinity(int(task.name), {core})


def _keep_memory() -> None:
    """Whether llvmpipe's bins are handed back after a replay, to be faulted in again, is chance.

    It makes many small draws take up to three times as long.
    """
    libc = ct.CDLL(None)
    libc.mallopt(_TRIM_THRESHOLD, 1 << 30)
    libc.mallopt(_MMAP_THRESHOLD, 32 << 20)
