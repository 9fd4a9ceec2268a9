"""Timing an edited frame."""

import ctypes as ct
import os
import time
from collections.abc import Callable
from pathlib import Path

from ...engine.layout import Floats
from ..replay import host
from ..replay.stopwatch import Stopwatch
from ..replay.workload import Frame

_TRIM_THRESHOLD, _MMAP_THRESHOLD = -1, -3  # of mallopt


def _keep_memory() -> None:
    """Whether llvmpipe's bins are handed back after a replay, and so have to be faulted in again,
    is chance. It makes many small draws take up to three times as long."""
    libc = ct.CDLL(None)
    libc.mallopt(_TRIM_THRESHOLD, 1 << 30)
    libc.mallopt(_MMAP_THRESHOLD, 32 << 20)


def _unhindered() -> Callable[[], int]:
    """A software renderer's time as if it had the machine to itself.

    This thread shades vertices, and then the others share out the pixels.
    """
    _keep_memory()
    names = {path.read_text() for path in Path("/proc/self/task").glob("*/comm")}
    helpers = sum(name.startswith("llvmpipe-") for name in names)
    ways, everyone = max(1, min(helpers, len(os.sched_getaffinity(0)))), host.cpu_clock()

    def clock() -> int:
        total, own = everyone(), time.thread_time_ns()
        return own + (total - own) // ways

    return clock


class Watch:
    def __init__(self, frame: Frame) -> None:
        self._frame = frame
        self._prepare()
        self._stopwatch = Stopwatch(frame, _unhindered)

    def _prepare(self) -> None:
        if not self._frame.filler:  # on a GPU, the stamps restore the frame themselves
            self._frame.restore()

    def sample(self) -> Floats:
        """For each row but the first."""
        self._prepare()
        return self._stopwatch.sample()
