"""Whether a device's timer agrees with the clock on the wall."""

import time
from collections.abc import Callable

from ..model.reasons import Reason, reason

LARGE = 256  # times the work of the small workload


def timer_faults(timed: Callable[[int], float]) -> list[Reason]:
    """`timed` does so many units of work, waits for them, and gives the device's nanoseconds."""
    small = min(timed(1) for _ in range(3))
    began = time.perf_counter_ns()
    large = timed(LARGE)
    wall = time.perf_counter_ns() - began
    if 0 <= small < large <= wall:
        return []
    return [reason("dead-timer", f"gives {large:,.0f} ns for work that ended within {wall:,} ns")]
