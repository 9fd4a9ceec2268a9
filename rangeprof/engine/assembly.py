"""From the samples of finished jobs to a Profile."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ..model.counters import TIME
from ..model.profile import Profile, Range
from ..model.reasons import Reason, reason
from .interfaces import Collected
from .layout import Floats
from .nesting import medians
from .planning import Plan

# Counts and times come from different passes, so a saturated unit can read a little over 100%.
_MOST_PERCENT = 105


def assemble(
    plan: Plan,
    ranges: list[Range],
    outcomes: Sequence[Collected | Reason],
    device: dict[str, Any],
    frame: dict[str, Any],
    replay: dict[str, Any],
    notes: list[str],
) -> Profile:
    """`outcomes` has, for each job of the plan, its samples or why it has none."""
    unavailable = dict(plan.unavailable)
    found = Collected({}, notes=list(notes))
    passes = 0
    for job, outcome in zip(plan.jobs, outcomes, strict=True):
        if isinstance(outcome, Reason):
            unavailable.update(dict.fromkeys(job.counters, outcome))
        else:
            passes += job.passes
            found.samples.update(outcome.samples)
            found.missing.update(outcome.missing)
            found.notes += outcome.notes
            found.shared |= outcome.shared
            device = device | outcome.device

    samples = {}
    for name, counter in plan.counters.items():
        if counter.per_time and TIME in unavailable:
            unavailable.setdefault(name, unavailable[TIME])
        if name in unavailable:
            continue
        values, missing = found.samples[name], dict(found.missing.get(name, {}))
        if counter.per_time:
            values = _over_time(values, found.samples[TIME])
            missing = {**found.missing.get(TIME, {}), **missing}
        if counter.unit == "percent":
            impossible = values > _MOST_PERCENT
            values = np.where(impossible, np.nan, values)
            why = reason("impossible-value", "more than 100%")
            missing.update(dict.fromkeys(np.flatnonzero(impossible.any(axis=1)).tolist(), why))
        if np.isnan(values).all() and (shared := reason("gpu-shared")) in missing.values():
            unavailable[name] = shared
            continue
        samples[name] = np.ma.masked_invalid(values)
        for row in np.flatnonzero(samples[name].count(axis=1) == 0).tolist():
            ranges[row].missing[name] = missing.get(row, reason("undefined"))

    counters = {name: plan.counters[name] for name in samples}
    replay = {**replay, "passes": passes, "gpu_shared": found.shared}
    notes = list(dict.fromkeys(found.notes))
    return Profile(device, frame, replay, ranges, counters, samples, unavailable, notes)


def _over_time(amounts: Floats, times: Floats) -> Floats:
    """Rates over each range's own GPU time, in seconds; a sampling window would dilute them."""
    seconds = medians(times)[:, None] / 1e9
    return np.asarray(amounts / np.where(seconds > 0, seconds, np.nan))
