"""NVIDIA's hardware counters as a counter source."""

from collections.abc import Callable, Sequence
from functools import cache, partial

import numpy as np

from ..engine.interfaces import Collected, Job, Keep, Workload
from ..engine.layout import Floats
from ..model.counters import Counter
from ..model.errors import CannotMeasureError, cannot
from ..model.reasons import Reason, reason
from . import sampler
from .catalogue import Catalogue, Schedule
from .formulas import Formula, Term, formula
from .idle import Idle
from .nvperf import NvperfError, explain
from .windows import Sample, Windows

_REPEATS = 3
_MOST_POLLUTED = 8
_MOST_PASSES = 256  # of a job; all of an H100's counters together take about 100
_LONG_PLAN, _SPARE_PASSES = 8, 0.25  # passes, and the share more that splitting them may cost
# Zero on an idle GPU and the same in every run of a frame, unless another process adds to it.
WITNESS = "sm__inst_executed.sum"


@cache
def schedule(chip: Catalogue, counters: tuple[str, ...]) -> Schedule:
    formulas = [formula(chip, name) for name in counters]
    metrics = [m for each in formulas if isinstance(each, Formula) for m in each.metrics()]
    return chip.schedule(dict.fromkeys([*metrics, WITNESS]))


def _passes(chip: Catalogue, counters: tuple[str, ...]) -> int:
    """Past the limit, if the library cannot schedule them at all."""
    try:
        return schedule(chip, counters).passes
    except NvperfError:
        return _MOST_PASSES + 1


def groups(chip: Catalogue, counters: tuple[str, ...]) -> list[tuple[str, ...]]:
    """A long plan in parts, so that a fault in a late pass spares the counters of early ones."""
    passes = partial(_passes, chip)
    pending, parts, spare = [counters], [], int(passes(counters) * _SPARE_PASSES)
    while pending:
        group = pending.pop(0)
        halves = group[: len(group) // 2], group[len(group) // 2 :]
        long = len(group) > 1 and passes(group) > _LONG_PLAN
        if long and passes(group) > _MOST_PASSES:
            pending += halves
        elif long and (cost := sum(map(passes, halves)) - passes(group)) <= spare:
            spare -= cost
            pending += halves
        else:
            parts.append(group)
    return sorted(parts, key=passes)


class HardwareSource:
    def __init__(
        self, device: int, chip: Catalogue, workload: Workload, keep: Keep | None = None
    ) -> None:
        self._keep = keep
        self._device, self._chip, self._workload = device, chip, workload
        self._formulas: dict[str, Formula] = {}

    def probe(self, name: str) -> Counter | Reason:
        found = formula(self._chip, name)
        if isinstance(found, Reason):
            return found
        if _passes(self._chip, (name,)) > _MOST_PASSES:
            return reason("cannot-schedule", f"{self._chip.chip} in {_MOST_PASSES} passes")
        self._formulas[name] = found
        return found.counter

    def plan(self, counters: Sequence[str], repeat: int | None) -> list[Job]:
        tiers = 1 + len(self._workload.layout.parent_levels())
        return [
            Job("hardware", group, schedule(self._chip, group).passes * tiers, repeat or _REPEATS)
            for group in groups(self._chip, tuple(counters))
        ]

    def collect(self, job: Job, tick: Callable[[], object]) -> Collected:
        """A drained GPU has cold caches, so parents of many rows are sampled without them."""
        layout, planned = self._workload.layout, schedule(self._chip, job.counters)
        levels = layout.parent_levels()
        tiers = [sorted(set(range(len(layout.rows))).difference(*levels)), *levels]
        merge = partial(self._merged, job, tiers)
        try:
            cut = [Windows(self._device, self._chip, planned, self._workload, r) for r in tiers]
            return self._sample(cut, job.repeats, tick, merge)
        except (NvperfError, sampler.LostSamplesError) as error:
            raise CannotMeasureError(explain(error)) from error

    def _sample(
        self,
        tiers: list[Windows],
        repeats: int,
        tick: Callable[[], object],
        merge: Callable[[list[list[Sample]], int], Collected],
    ) -> Collected:
        """`merge` takes a sample of each tier for each quiet repeat, and how many were not."""
        quiet: list[list[Sample]] = []
        polluted = 0
        size = sampler.first_buffer_size(self._device, max(each.most_triggers for each in tiers))
        while True:
            try:
                with sampler.session(self._device, size):
                    while len(quiet) < repeats and polluted < _MOST_POLLUTED:
                        samples = [each.sample(tick) for each in tiers]
                        if any(each.values[WITNESS][-each.empty :].any() for each in samples):
                            polluted += 1
                            continue
                        quiet.append(samples)
                        if self._keep and len(quiet) < repeats:
                            self._keep(len(quiet), partial(merge, quiet, polluted))
                return merge(quiet, polluted)
            except sampler.BufferFullError:
                if (size := size * 4) > sampler.MOST_BUFFER_BYTES:
                    raise

    def _merged(
        self, job: Job, tiers: list[list[int]], quiet: list[list[Sample]], polluted: int
    ) -> Collected:
        if not quiet:
            raise cannot("gpu-shared")
        taken = len(quiet) + polluted
        if polluted:  # that process may also have run within a range, and in no empty window
            totals = [sum(np.nansum(each.values[WITNESS]) for each in tier) for tier in quiet]
            quiet = [q for q, total in zip(quiet, totals, strict=True) if total == min(totals)]
        formulas = [self._formulas[name] for name in job.counters]
        shape = len(self._workload.layout.rows), len(quiet)
        merged = Collected({name: np.empty(shape) for name in job.counters}, shared=bool(polluted))
        for rows, samples in zip(tiers, zip(*quiet, strict=True), strict=True):
            part = decode(formulas, samples)
            merged.notes += [note for note in part.notes if note not in merged.notes]
            for name, values in part.samples.items():
                merged.samples[name][rows] = values
                gaps = {rows[row]: why for row, why in part.missing[name].items()}
                merged.missing.setdefault(name, {}).update(gaps)
        if len(tiers) > 1:
            merged.notes.append(
                "For hardware counters each innermost row starts with cold caches, so its memory "
                "traffic is more than its share of its parent's."
            )
        if polluted:
            merged.notes.append(
                f"Another process used the GPU in {taken - len(quiet)} of {taken} samples, "
                "which are left out. It may have added to the other figures too."
            )
        return merged


def decode(formulas: Sequence[Formula], samples: Sequence[Sample]) -> Collected:
    """Each formula's value for each row and sample, without what an idle GPU adds."""
    collected = Collected({})
    for each in formulas:
        name = each.counter.name
        values, margin = _sum(each.terms, samples)
        drowned = (margin > 0) & (np.median(values, axis=1) <= margin)
        if each.over:
            below = _sum(each.over, samples)[0]
            values = values / np.where(below > 0, below, np.nan)
        values = np.maximum(values, 0) * each.scale
        if each.counter.unit in ("count", "bytes") and not each.counter.per_time:
            values = values.round()
        values[drowned] = np.nan
        collected.samples[name] = values
        rows = np.flatnonzero(drowned).tolist()
        collected.missing[name] = dict.fromkeys(rows, reason("below-noise"))
        idle = samples[0].values[each.terms[0].metric][-samples[0].empty :]
        if not each.terms[0].amount and np.ptp(np.nan_to_num(idle)) > 0:
            collected.notes.append(f"{name} includes the sampler's own activity.")
    totals = [np.nansum(sample.values[WITNESS]) for sample in samples]
    if max(totals) > 1.01 * min(totals):
        collected.notes.append(
            "Instruction counts varied between replays: another process used the GPU, or the "
            "frame's work depends on timing. Hardware counters are less certain than usual."
        )
    return collected


def _sum(terms: Sequence[Term], samples: Sequence[Sample]) -> tuple[Floats, Floats]:
    """Rows × samples, and each row's noise floor."""
    parts = np.array([[_net(term, sample) for sample in samples] for term in terms]).sum(axis=0)
    return parts[:, 0].T, np.median(parts[:, 1], axis=0)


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
