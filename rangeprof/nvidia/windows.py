"""One sample of every metric for every row of a workload.

The GPU is drained and a trigger fired at each boundary, so a window holds the work between two.
A row is the sum of its windows' raw counters, over all passes, and is evaluated from that sum.
"""

import time
from bisect import bisect_left
from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ..engine.interfaces import Workload
from ..engine.layout import Floats
from . import sampler
from .catalogue import Catalogue, Schedule

# Empty windows follow each run, to learn what ticks on an idle GPU: the seconds that each lasts.
EMPTY = (0, 0, 0, 0.002, 0, 0, 0, 0.002, 0, 0)
_DECODE_S = 1e-4  # about what a window takes to decode and add up
# A frame with more windows than these allow is sampled a chunk to a run.
_IMAGE_BYTES, _MOST_WINDOWS = 128 << 20, 2048


class Sample(NamedTuple):
    """Each array ends with the empty windows, after the workload's rows."""

    values: dict[str, Floats]
    durations: dict[str, Floats]  # nanoseconds, in the pass that collected the metric
    windows: Floats  # how many were added up
    empty: int


class Windows:
    def __init__(
        self, device: int, chip: Catalogue, schedule: Schedule, work: Workload, rows: Sequence[int]
    ) -> None:
        """Only the boundaries of these rows of the layout cut windows."""
        self._device, self._chip, self._schedule, self._work = device, chip, schedule, work
        spans = [work.layout.intervals[row] for row in rows]
        before = np.concatenate([[0], np.cumsum(work.layout.busy)]).tolist()
        edges = sorted({edge for each in spans for span in each for edge in span})
        self._busy = [(a, b) for a, b in pairwise(edges) if before[a] < before[b]]
        starts = [start for start, _ in self._busy]
        self._members = [
            [w for a, b in each for w in range(bisect_left(starts, a), bisect_left(starts, b))]
            for each in spans
        ]
        self._raw, self._local, self._wide = (sampler.Images(device, schedule) for _ in range(3))
        one, two = map(self._raw.size, (1, 2))
        self._chunk = max(1, min(_MOST_WINDOWS, _IMAGE_BYTES // max(1, two - one)))
        self.most_triggers = min(self._chunk, len(self._busy)) + len(EMPTY) + 1

    def sample(self, tick: Callable[[], object]) -> Sample:
        count, schedule = len(self._members), self._schedule
        values = np.full((count + len(EMPTY), len(schedule.metrics)), np.nan)
        durations = np.zeros((schedule.passes, len(values)))
        holder: dict[str, int] = {}
        local, wide, parts = self._split()
        wide_sums = sampler.Sums(self._wide, len(wide) or 1)
        for chunk, rows in enumerate(local):
            first = chunk * self._chunk
            intervals = self._busy[first : first + self._chunk]
            pairs = [(row, window - first + 1) for row in rows for window in self._members[row]]
            if chunk == 0:
                rows = [*rows, *range(count, len(values))]
                pairs += [(count + i, len(intervals) + 1 + i) for i in range(len(EMPTY))]
            slot = {row: index for index, row in enumerate(rows)}
            sums = sampler.Sums(self._local, len(rows) or 1)
            for index in range(schedule.passes):
                image, lengths = self._run(index, intervals)
                sums.add(image, [(slot[row], window) for row, window in pairs])
                wide_sums.add(image, [(wide[row], window) for row, window in parts[chunk]])
                owners, windows = np.array(pairs + parts[chunk]).T
                np.add.at(durations[index], owners, lengths[windows])
                alone = self._chip.evaluate(schedule.metrics, image, [1])[0]
                for metric, value in zip(schedule.metrics, alone, strict=True):
                    if not np.isnan(value):
                        holder[metric] = index
                tick()
            self._evaluate(sums, rows, values)
        self._evaluate(wide_sums, list(wide), values)
        return Sample(
            dict(zip(schedule.metrics, values.T, strict=True)),
            {
                m: durations[holder[m]] if m in holder else durations.mean(0)
                for m in schedule.metrics
            },
            np.array([*map(len, self._members), *[1] * len(EMPTY)], float),
            len(EMPTY),
        )

    def _split(self) -> tuple[list[list[int]], dict[int, int], list[list[tuple[int, int]]]]:
        """The rows within each chunk; the rest, numbered; and each chunk's samples of those."""
        chunks = max(1, -(-len(self._busy) // self._chunk))
        local: list[list[int]] = [[] for _ in range(chunks)]
        parts: list[list[tuple[int, int]]] = [[] for _ in range(chunks)]
        wide: dict[int, int] = {}
        for row, members in enumerate(self._members):
            touched = {window // self._chunk for window in members}
            if len(touched) == 1:
                local[touched.pop()].append(row)
            elif touched:
                wide[row] = len(wide)
                for window in members:
                    parts[window // self._chunk].append((row, window % self._chunk + 1))
        return local, wide, parts

    def _evaluate(self, sums: sampler.Sums, rows: Sequence[int], values: Floats) -> None:
        if rows:
            metrics = self._schedule.metrics
            values[rows] = self._chip.evaluate(metrics, sums.image, range(len(rows)))

    def _run(
        self, index: int, intervals: Sequence[tuple[int, int]]
    ) -> tuple[sampler.Image, Floats]:
        work = self._work
        stops = {intervals[0][0] if intervals else 0, *(end for _, end in intervals)}
        last = max(stops)

        def at_boundary(boundary: int) -> None:
            if boundary in stops:
                work.finish()
                trigger()
            if boundary == last:
                for seconds in EMPTY:
                    time.sleep(seconds)
                    trigger()

        work.restore()
        with sampler.sampling(self._device, self._schedule, index) as trigger:
            # Another process may have run while the sampler started. Switching back to our context
            # would then add 2.9 MB of L2 traffic to the first window, on an H100.
            work.occupy(0)
            work.run(at_boundary)
        triggers = len(stops) + len(EMPTY)
        # The GPU has mostly idled, and would drop its clock if it went on so while we decode.
        work.occupy(triggers * _DECODE_S)
        image = self._raw.fresh(triggers + 1)
        sampler.decode(self._device, image, triggers)
        return image, np.array([sampler.duration_ns(image, i) for i in range(triggers)], float)
