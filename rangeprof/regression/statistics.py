"""How far a counter moved, and how sure that is."""

import math
from collections.abc import Sequence
from functools import cache
from statistics import median
from typing import NamedTuple

import numpy as np

from ..engine.layout import Floats

LEAST_PAIRS = 4
_MISS = 0.025  # the chance that the truth lies beyond one end of an ordinary interval
_FALSE_ALARM = 0.01  # the same for a corrected one, in any range and at any look


class Interval(NamedTuple):
    """A value, with how far the truth may be from it."""

    value: float
    margin: float = 0.0  # of the 95% interval
    corrected: float = 0.0  # of the one that allows for all ranges and looks

    @property
    def bounds(self) -> tuple[float, float]:
        return self.value - self.margin, self.value + self.margin

    def widened(self, amount: float) -> "Interval":
        return Interval(self.value, self.margin + amount, self.corrected + amount)


class Estimate(NamedTuple):
    baseline: float
    candidate: Interval
    change: Interval


def _within(angle: float, freedom: int) -> float:
    """P(|T| < √freedom · tan(angle)), which for whole degrees of freedom is a finite sum."""
    odd, cosine = freedom % 2, math.cos(angle)
    total, term = 0.0, cosine**odd
    for power in range(odd, freedom - 1, 2):
        total += term
        term *= cosine**2 * (power + 1) / (power + 2)
    total *= math.sin(angle)
    return (angle + total) * 2 / math.pi if odd else total


@cache
def student(tail: float, freedom: int) -> float:
    """The value that Student's t exceeds with this probability."""
    low, high = 0.0, math.pi / 2
    for _ in range(50):
        middle = (low + high) / 2
        low, high = (middle, high) if _within(middle, freedom) < 1 - 2 * tail else (low, middle)
    return math.sqrt(freedom) * math.tan(low)


def _mean(values: Floats, ranges: int) -> Interval:
    """Yuen's trimmed mean, since now and then a process is a fifth slower than its like.

    One may look after each value from the LEAST_PAIRS-th on, as the looks' shares add up to 1.
    """
    count = len(values)
    if count < LEAST_PAIRS:
        return Interval(float(values.mean()), math.inf, math.inf)
    cut = (count - 2) // 5
    kept = np.sort(values)[cut : count - cut]
    deviation = float(values.clip(kept[0], kept[-1]).std(ddof=1))
    error = deviation * math.sqrt((count - 1) / (len(kept) * (len(kept) - 1)))
    share = LEAST_PAIRS / (count * (count + 1)) / ranges
    margins = (error * student(tail, len(kept) - 1) for tail in (_MISS, _FALSE_ALARM * share))
    return Interval(float(kept.mean()), *margins)


def summarise(baseline: Floats, candidate: Floats, *, software: bool) -> tuple[float, float]:
    """From one pair of processes' samples of a range, its baseline and its change.

    A process has its own memory layout and so its own bias, which more samples do not average
    out. So a pair of processes counts as one observation. A GPU's times are steady but for stalls,
    which the least of them leaves out. A CPU's wander, which samples that are neighbours share.
    """
    if not software:
        before, after = (float(np.fmin.reduce(side)) for side in (baseline, candidate))
        return before, after - before
    valid = ~np.isnan(changes := candidate - baseline)
    if not valid.any():
        return math.nan, math.nan
    return median(baseline[valid].tolist()), median(changes[valid].tolist())


def paired(pairs: Floats, ranges: int) -> Estimate | None:
    """From what `summarise` gave for one range in each pair, when so many ranges are tested."""
    baseline, change = pairs[~np.isnan(pairs).any(axis=1)].T
    if not len(change):
        return None
    level, moved = _mean(baseline + change, ranges), _mean(change, ranges)
    return Estimate(level.value - moved.value, level, moved)


def counted(baseline: Sequence[float], candidate: Sequence[float]) -> Estimate:
    """Exact if each side's counts agree. A few that differ show only part of how far they can."""
    margin = 2 * max(max(side) - min(side) for side in (baseline, candidate))
    before, after = median(baseline), median(candidate)
    return Estimate(
        before, Interval(after).widened(margin), Interval(after - before).widened(margin)
    )


def _median(samples: Floats, ranges: int) -> Interval:
    count, middle = len(samples), float(np.median(samples))
    if count < 3:
        return Interval(middle, math.inf, math.inf)
    deviation = 1.4826 * float(np.median(abs(samples - middle)))  # as for a normal distribution
    error = deviation * math.sqrt(math.pi / 2 / count)
    margins = (error * student(tail, count - 1) for tail in (_MISS, _FALSE_ALARM / ranges))
    return Interval(middle, *margins)


def unpaired(baseline: Floats, candidate: Floats, ranges: int, drift: float) -> Estimate:
    """For times from separate runs. The machine may have changed by the factor `drift` between."""
    before, after = _median(baseline, ranges), _median(candidate, ranges)
    if np.array_equal(baseline, candidate):  # one measurement, given twice
        return Estimate(before.value, after, Interval(0.0))
    change = Interval(
        after.value - before.value,
        math.hypot(before.margin, after.margin),
        math.hypot(before.corrected, after.corrected)
        + (drift - 1) * min(before.value, after.value),
    )
    return Estimate(before.value, after, change)
