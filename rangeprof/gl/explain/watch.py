"""Timing an edited frame."""

import os
import time
from collections.abc import Callable
from pathlib import Path

from ...engine.layout import Floats
from ..replay import host
from ..replay.stopwatch import Stopwatch
from ..replay.workload import Frame


def _unhindered() -> Callable[[], int]:
    """A software renderer's time as if it had the machine to itself.

    This thread shades vertices, and then the others share out the pixels.
    """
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
