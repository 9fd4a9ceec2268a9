"""Separating a range's counts from what ticks anyway: the sampler's own writes, and clocks."""

from typing import NamedTuple

import numpy as np

from ..engine.layout import Floats

_RATE_ERROR = 0.02  # a counter that ticks with a clock follows the window's length this closely


class Idle(NamedTuple):
    """A counter on an idle GPU: so much a window, so much a nanosecond, give or take the noise."""

    per_window: float
    per_ns: float
    noise: float

    @classmethod
    def fit(cls, values: Floats, durations: Floats) -> "Idle":
        """From empty windows, most of them as short as can be and some long."""
        if not values.any():
            return cls(0, 0, 0)
        long = durations > (durations.min() + durations.max()) / 2
        per_ns = 0.0
        if long.any():
            gain = np.median(values[long]) - np.median(values[~long])
            per_ns = max(0.0, gain / (np.median(durations[long]) - np.median(durations[~long])))
        rest = values - per_ns * durations
        per_window = float(np.median(rest))
        return cls(per_window, per_ns, float(np.abs(rest - per_window).max()))

    def subtract(self, values: Floats, windows: Floats, durations: Floats) -> tuple[Floats, Floats]:
        """What sums of `windows` windows hold above idle, and how far that may be off."""
        idle = self.per_window * windows + self.per_ns * durations
        return values - idle, self.noise * np.sqrt(windows) + _RATE_ERROR * np.abs(idle)
