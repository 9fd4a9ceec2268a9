"""A figure over time in bounded memory: as a run goes on, each point covers more of it."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ..model.timeline import Track
from .layout import Floats

MOST_POINTS = 2048
_TIME, _SUM, _COUNT, _LOW, _HIGH = range(5)
Numbers = Sequence[float | None] | NDArray[np.int64]


class Series:
    def __init__(self, name: str, unit: str, origin_ns: int) -> None:
        self._name, self._unit, self._origin = name, unit, origin_ns
        self._parts: list[Floats] = [np.zeros((0, 5))]
        self._size = 0
        self._width = 0  # of a point in nanoseconds, once there are too many samples

    def add(self, times_ns: Numbers, values: Numbers) -> None:
        """None stands for a sample that failed."""
        value, times = np.array(values, float), np.array(times_ns, np.int64) - self._origin
        self._parts.append(
            np.column_stack([times, np.nan_to_num(value), ~np.isnan(value), value, value])
        )
        self._size += len(value)
        if self._size > 2 * MOST_POINTS:
            self._merge()

    def _merge(self) -> Floats:
        points = np.concatenate(self._parts)
        points = points[np.argsort(points[:, _TIME], kind="stable")]
        if self._width or len(points) > MOST_POINTS:
            self._width = self._width or 1
            while np.ptp(points[:, _TIME]) / self._width > MOST_POINTS - 1:
                self._width *= 2
            starts = np.unique(points[:, _TIME] // self._width, return_index=True)[1]
            ways = np.minimum, np.add, np.add, np.fmin, np.fmax
            merged = np.column_stack(
                [way.reduceat(points[:, i], starts) for i, way in enumerate(ways)]
            )
            if self._unit == "flags":  # the high is every flag that was ever set
                flags = np.bitwise_or.reduceat(np.nan_to_num(points[:, _HIGH]).astype(int), starts)
                merged[:, _HIGH] = np.where(merged[:, _COUNT], flags, np.nan)
            points = merged
        self._parts, self._size = [points], len(points)
        return points

    def track(self) -> Track:
        times, sums, counts, lows, highs = self._merge().T
        means = highs if self._unit == "flags" else sums / np.where(counts, counts, np.nan)
        columns = (np.ma.masked_invalid(column).tolist() for column in (means, lows, highs))
        return Track(self._name, self._unit, times.astype(int).tolist(), *columns)
