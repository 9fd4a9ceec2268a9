"""From samples of a chip's metrics to counters, without what is not the workload's own."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ..engine.interfaces import Collected
from ..engine.layout import Floats
from ..engine.nesting import medians
from ..model.reasons import reason
from .formulas import Formula, Term
from .idle import Idle
from .windows import Sample

# Zero on an idle GPU and the same in every run of a frame, unless another process adds to it.
WITNESS = "sm__inst_executed.sum"
_AGREEING = 0.02
_CALM = 4  # times the least noise of any sample


def _witnesses(sample: Sample) -> list[Floats]:
    """WITNESS is in one pass only. Other passes may have counters of its kind."""
    return [
        values
        for metric, values in sample.values.items()
        if metric.endswith(".sum") and ("__inst_executed" in metric or "threads_launched" in metric)
    ]


def shows_others(sample: Sample) -> bool:
    """Whether shaders ran in its empty windows."""
    return any((values[-sample.empty :] > 0).any() for values in _witnesses(sample))


def varied(samples: Sequence[Sample]) -> bool:
    totals = np.array([np.nansum(_witnesses(sample), axis=1) for sample in samples])
    return bool((totals.max(axis=0) > 1.01 * totals.min(axis=0)).any())


def _unspoilt(values: Floats, margins: Floats) -> NDArray[np.bool_]:
    """Another process adds to a row's windows, or else to the empty ones and so to the noise."""
    values = np.maximum(values, 0)
    calm = margins <= _CALM * np.fmin.reduce(margins, axis=1)[:, None] + _AGREEING * values
    lowest = np.fmin.reduce(np.where(calm, values, np.nan), axis=1)[:, None]
    return np.asarray(calm & (values <= (1 + _AGREEING) * lowest + margins))


def decode(
    formulas: Sequence[Formula], samples: Sequence[Sample], shared: bool = False
) -> Collected:
    """Each formula's value for each row and sample, without what an idle GPU adds.

    On a `shared` GPU only a row's lowest samples count, and only if at least two agree.
    """
    collected = Collected({}, shared=shared)
    for each in formulas:
        name = each.counter.name
        sums = [_sum(terms, samples) for terms in (each.terms, each.over) if terms]
        (values, margins), unsure = sums[0], np.zeros(len(sums[0][0]), bool)
        if shared:
            clean = np.logical_and.reduce([_unspoilt(*part) for part in sums])
            unsure = (clean.sum(axis=1) < 2) & ~np.isnan(values).all(axis=1)
            unsure &= samples[0].windows[: len(values)] > 0
            values, margins = np.where(clean & ~unsure[:, None], [values, margins], np.nan)
        margin = medians(margins)
        drowned = (margin > 0) & (medians(values) <= margin)
        if each.over:
            below = sums[1][0]
            values = values / np.where(below > 0, below, np.nan)
        values = np.maximum(values, 0) * each.scale
        if each.counter.unit in ("count", "bytes") and not each.counter.per_time:
            values = values.round()
        values[drowned] = np.nan
        collected.samples[name] = values
        gaps = collected.missing[name] = {}
        for rows, code in (drowned, "below-noise"), (unsure, "gpu-shared"):
            gaps.update(dict.fromkeys(np.flatnonzero(rows).tolist(), reason(code)))
        idle = samples[0].values[each.terms[0].metric][-samples[0].empty :]
        if not each.terms[0].amount and np.ptp(np.nan_to_num(idle)) > 0:
            collected.notes.append(f"{name} includes the sampler's own activity.")
    if not shared and varied(samples):
        collected.notes.append(
            "Instruction counts varied between replays: another process used the GPU, or the "
            "frame's work depends on timing. Hardware counters are less certain than usual."
        )
    return collected


def _sum(terms: Sequence[Term], samples: Sequence[Sample]) -> tuple[Floats, Floats]:
    """Rows × samples, and the noise floor of each."""
    parts = np.array([[_net(term, sample) for sample in samples] for term in terms]).sum(axis=0)
    return parts[:, 0].T, parts[:, 1].T


def _net(term: Term, sample: Sample) -> tuple[Floats, Floats]:
    values, durations = sample.values[term.metric], sample.durations[term.metric]
    rows, empty = slice(-sample.empty), slice(-sample.empty, None)
    if not term.amount:
        return values[rows], np.zeros_like(values[rows])
    if term.clock:
        # Undo the division by the window. That leaves the seconds that the work would take at
        # 100% (or at one a cycle), which the engine sets against the range's own time.
        cycles = sample.values[term.clock]
        values = values * cycles / (np.nanmax(cycles / sample.durations[term.clock]) * 1e9)
    values = np.where(sample.windows > 0, values, 0)
    idle = Idle.fit(values[empty], durations[empty])
    return idle.subtract(values[rows], sample.windows[rows], durations[rows])
