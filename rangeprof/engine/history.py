"""All that is kept of a live run's frames, which stays the same size however long it goes on."""

from bisect import bisect_right
from collections import deque
from collections.abc import Callable
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np

from ..model.counters import PORTABLE, TIME
from ..model.profile import Profile, Range, quantile
from ..model.reasons import Reason
from ..model.timeline import (
    CPU_COUNTER,
    CPU_TIME,
    FRAME_TIME,
    LIMITS,
    Frame,
    Path,
    RangeTails,
    Timeline,
    Track,
)
from .distributions import Distributions, Ints
from .series import Series

MOST_ROWS = 10_000
_SLOWEST, _RECENT_FRAMES, _RECENT_SPANS = 10, 300, 10_000
_WAITING_SPANS = 200
COUNTERS = {TIME: PORTABLE[TIME], CPU_TIME: CPU_COUNTER}
COUNTERS |= {name: PORTABLE[name] for name in ("draws", "dispatches")}
LIVE = {"matches_original": True, "passes": 0, "live": True}  # for a Profile's `replay`


class Batch(NamedTuple):
    """Some frames. A cell is one row in one of them."""

    numbers: Ints
    starts: Ints  # on CLOCK_MONOTONIC
    lengths: Ints
    limits: Ints  # indices into LIMITS
    cell_frames: Ints  # indices into the above
    cell_rows: Ints  # from `History.row`
    cell_values: Ints  # each of COUNTERS, then the number of occurrences
    whole: Callable[[int], Frame]


def _joined(batches: list[Batch]) -> Batch:
    firsts = list(accumulate((len(each.numbers) for each in batches), initial=0))

    def whole(index: int) -> Frame:
        owner = bisect_right(firsts, index) - 1
        return batches[owner].whole(index - firsts[owner])

    moved = (
        b._replace(cell_frames=b.cell_frames + n) for b, n in zip(batches, firsts, strict=False)
    )
    *arrays, _ = zip(*moved, strict=True)
    return Batch._make([*map(np.concatenate, arrays), whole])


class History:
    def __init__(self, origin_ns: int) -> None:
        self.origin_ns, self._end_ns = origin_ns, origin_ns
        self._counted = self._waiting_frames = self._waiting_spans = 0
        self._waiting: list[Batch] = []
        self.notes: dict[str, None] = {}
        self._ids: dict[Path, int] = {(): 0}
        self._kinds = ["frame"]
        self._rows = Distributions(MOST_ROWS, len(COUNTERS) + 1, timed=2)
        self._lengths = Distributions(1, 1, timed=1)
        self._limits = np.zeros(len(LIMITS), np.int64)
        self._gpu_totals = np.zeros(MOST_ROWS)
        self._asked = self._gpu_totals.copy(), self._rows.frames.copy()
        self._series = [Series(name, "ns", origin_ns) for name in (FRAME_TIME, TIME, CPU_TIME)]
        self._slowest: list[Frame] = []
        self._recent: deque[tuple[Batch, int, int]] = deque()  # with its frames and spans
        self._recent_frames = self._recent_spans = 0

    def row(self, path: Path, kind: str) -> int:
        """Its number, or -1 if there is no room for another. Parents come first."""
        if path not in self._ids and len(self._ids) == MOST_ROWS:
            self.note(f"Only the first {MOST_ROWS:,} different ranges have a row.")
        elif path not in self._ids:
            self._ids[path] = len(self._kinds)
            self._kinds.append(kind)
        return self._ids.get(path, -1)

    def note(self, text: str) -> None:
        if len(self.notes) < 20:
            self.notes[text] = None

    @property
    def frames(self) -> int:
        return self._counted + self._waiting_frames

    def add(self, batch: Batch) -> None:
        """Small batches are counted together, since a session may bring one for each frame."""
        frames, spans = len(batch.numbers), int(batch.cell_values[:, -1].sum())
        self._keep_recent(batch, frames, spans)
        self._waiting_frames += frames
        self._waiting_spans += spans
        self._waiting.append(batch)
        if self._waiting_spans > _WAITING_SPANS:
            self._count()

    def _count(self) -> None:
        batches, self._waiting, self._waiting_frames, self._waiting_spans = self._waiting, [], 0, 0
        if not batches:
            return
        batch = _joined(batches)
        listed = batch.cell_rows >= 0
        rows, values = batch.cell_rows[listed], batch.cell_values[listed]
        self._rows.add(rows, batch.numbers[batch.cell_frames[listed]], values)
        self._lengths.add(np.zeros_like(batch.numbers), batch.numbers, batch.lengths[:, None])
        np.add.at(self._gpu_totals, rows, values[:, 0])
        self._limits += np.bincount(batch.limits, minlength=len(LIMITS))
        columns = batch.lengths, *values[rows == 0, :2].T
        for series, column in zip(self._series, columns, strict=True):
            series.add(batch.starts, column)
        self._counted += len(batch.numbers)
        self._end_ns = max(self._end_ns, int((batch.starts + batch.lengths).max()))
        self._keep_slowest(batch, np.maximum(*columns[:2]))

    def _keep_slowest(self, batch: Batch, lengths: Ints) -> None:
        slowest = self._slowest
        for index in np.argsort(-lengths)[:_SLOWEST].tolist():
            if len(slowest) == _SLOWEST and lengths[index] <= slowest[-1].length_ns:
                break
            slowest.append(batch.whole(index))
            slowest.sort(key=lambda frame: -frame.length_ns)
            del slowest[_SLOWEST:]

    def _keep_recent(self, batch: Batch, frames: int, spans: int) -> None:
        recent = self._recent
        recent.append((batch, frames, spans))
        self._recent_frames += frames
        self._recent_spans += spans
        while len(recent) > 1:
            _, frames, spans = recent[0]
            if self._recent_frames - frames < _RECENT_FRAMES and self._recent_spans < _RECENT_SPANS:
                break
            recent.popleft()
            self._recent_frames -= frames
            self._recent_spans -= spans

    def since_last_asked(self) -> dict[Path, float]:
        """The mean GPU time of each row that has run since the last call."""
        self._count()
        totals, frames = self._gpu_totals - self._asked[0], self._rows.frames - self._asked[1]
        self._asked = self._gpu_totals.copy(), self._rows.frames.copy()
        return {path: totals[i] / frames[i] for path, i in self._ids.items() if frames[i]}

    def last_frames(self, most: int) -> list[Frame]:
        frames: list[Frame] = []
        spans = 0
        for batch, size, _ in reversed(self._recent):
            for index in reversed(range(size)):
                if len(frames) == most or spans >= _RECENT_SPANS:
                    return frames[::-1]
                frames.append(batch.whole(index))
                spans += len(frames[-1].spans)
        return frames[::-1]

    def _in_tree_order(self, most: int) -> list[Path]:
        """If they are too many, the dearest. No row is dearer than its parent."""
        ids, paths = self._ids, list(self._ids)
        seen = np.flatnonzero(self._rows.frames)
        chosen = seen[np.argsort(-self._gpu_totals[seen], kind="stable")[:most]].tolist()

        def rank(path: Path) -> list[tuple[bool, int]]:
            above = (ids[path[: n + 1]] for n in range(len(path)))
            return [(self._kinds[each] == "outside", each) for each in above]

        return sorted(map(paths.__getitem__, chosen), key=rank)

    def profile(
        self,
        device: dict[str, Any],
        frame: dict[str, Any],
        unavailable: dict[str, Reason],
        tracks: list[Track],
        glance: int | None = None,
    ) -> Profile:
        """There must have been a frame. A `glance` has so many rows, and few whole frames."""
        self._count()
        paths = self._in_tree_order(glance or MOST_ROWS)
        rows, first = np.array([self._ids[path] for path in paths]), np.zeros(1, np.int64)
        *columns, occurrences = self._rows.samples(rows)
        tails = (self._rows.tails(rows, column, columns[column]) for column in range(2))
        timeline = Timeline(
            self.origin_ns,
            self._end_ns - self.origin_ns,
            [series.track() for series in self._series] + tracks,
            frames=self.frames,
            frame_time_ns=self._lengths.tails(first, 0, *self._lengths.samples(first))[0],
            limits={limit: n for limit, n in zip(LIMITS, self._limits.tolist(), strict=True) if n},
            ranges=dict(
                zip(paths, map(RangeTails, self._rows.frames[rows].tolist(), *tails), strict=True)
            ),
            slowest=list(self._slowest),
            recent=self.last_frames(1 if glance else _RECENT_FRAMES),
        )
        counts = quantile(occurrences, 0.5).round().astype(int).tolist()
        ranges = [
            Range(p, n, self._kinds[self._ids[p]]) for p, n in zip(paths, counts, strict=True)
        ]
        counters = {name: each for name, each in COUNTERS.items() if name not in unavailable}
        samples = {n: column for n, column in zip(COUNTERS, columns, strict=True) if n in counters}
        frame = {**frame, "frames": self.frames}
        return Profile(
            device,
            frame,
            dict(LIVE),
            ranges,
            counters,
            samples,
            unavailable,
            list(self.notes),
            timeline=timeline,
        )
