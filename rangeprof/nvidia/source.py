"""NVIDIA's hardware counters as a counter source."""

from collections.abc import Callable, Sequence
from functools import cache, partial

import numpy as np

from ..engine.interfaces import Collected, Job, Keep, Workload
from ..model.counters import Counter
from ..model.errors import CannotMeasureError, cannot
from ..model.reasons import Reason, reason
from . import sampler
from .catalogue import Catalogue, Schedule
from .decoding import WITNESS, decode, shows_others, varied
from .formulas import Formula, formula
from .nvperf import NvperfError, explain
from .windows import Sample, Windows

_REPEATS = 3
_MOST_POLLUTED = 8
_MORE_IF_UNSURE = 6  # repeats, after a sign of another process
_MOST_PASSES = 256  # of a job; all of an H100's counters together take about 100
_LONG_PLAN, _SPARE_PASSES = 8, 0.25  # passes, and the share more that splitting them may cost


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
        merge: Callable[[list[list[Sample]], bool], Collected],
    ) -> Collected:
        """`merge` takes a sample of each tier for each quiet repeat, and whether others showed."""
        quiet: list[list[Sample]] = []
        polluted, shared, wanted = 0, False, repeats
        size = sampler.first_buffer_size(self._device, max(each.most_triggers for each in tiers))
        while True:
            try:
                with sampler.session(self._device, size):
                    while len(quiet) < wanted and polluted < _MOST_POLLUTED:
                        samples = [each.sample(tick) for each in tiers]
                        shared |= any(map(shows_others, samples))
                        if any(each.values[WITNESS][-each.empty :].any() for each in samples):
                            polluted += 1
                        else:
                            quiet.append(samples)
                            if self._keep and len(quiet) < repeats:
                                self._keep(len(quiet), partial(merge, quiet, shared))
                        if len(quiet) == repeats and (shared or self._is_unsure(quiet)):
                            wanted = repeats + _MORE_IF_UNSURE
                return merge(quiet, shared)
            except sampler.BufferFullError:
                if (size := size * 4) > sampler.MOST_BUFFER_BYTES:
                    raise

    def _is_unsure(self, quiet: list[list[Sample]]) -> bool:
        return self._workload.disturbed or any(map(varied, zip(*quiet, strict=True)))

    def _merged(
        self, job: Job, tiers: list[list[int]], quiet: list[list[Sample]], shared: bool
    ) -> Collected:
        if len(quiet) < 1 + shared:
            raise cannot("gpu-shared")
        formulas = [self._formulas[name] for name in job.counters]
        shape = len(self._workload.layout.rows), len(quiet)
        merged = Collected({name: np.empty(shape) for name in job.counters}, shared=shared)
        for rows, samples in zip(tiers, zip(*quiet, strict=True), strict=True):
            part = decode(formulas, samples, shared)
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
        if shared:
            merged.notes.append(
                "Another process used the GPU, so hardware counters are from the lowest of "
                f"{len(quiet)} samples, where those agree."
            )
        return merged
