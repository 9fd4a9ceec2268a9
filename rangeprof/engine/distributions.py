"""The median, 99th percentile and worst of each row, over any number of frames."""

import numpy as np
from numpy.typing import NDArray

from ..model.profile import Masked, quantile
from ..model.timeline import Tail

Ints = NDArray[np.int64]
_MOST_KEPT, _FEWEST_KEPT, _KEPT_IN_ALL = 1000, 15, 100_000  # samples of a row, and of all rows
_STEP, _BINS = 1.02, 1400  # of a histogram, from 1 ns to 18 minutes
_GOLDEN = np.uint64(0x9E3779B97F4A7C15)
_ROW, _KEY, _FRAME, _VALUES = range(4)


class Distributions:
    """Each row keeps the frames with the lowest keys, which lie evenly over the run.

    Those give the median. The first `timed` columns also have a histogram of every frame.
    """

    def __init__(self, most_rows: int, columns: int, timed: int) -> None:
        self.frames = np.zeros(most_rows, np.int64)  # in which each row had a value
        self._worst = np.zeros((most_rows, timed), np.int64)
        self._histograms = np.zeros((most_rows, timed, _BINS), np.uint32)  # mostly never touched
        self._bars = np.full(most_rows, np.iinfo(np.int64).max)  # for a key to be kept
        self._kept = [np.zeros((0, _VALUES + columns), np.int64)]
        self._unsorted = 0

    def add(self, rows: Ints, frames: Ints, values: Ints) -> None:
        """`values` has a line for each pair of a row and a frame's number."""
        timed = values[:, : self._worst.shape[1]]
        bins = np.minimum(np.log(np.maximum(timed, 1)) / np.log(_STEP), _BINS - 1).astype(int)
        np.add.at(self._histograms, (rows[:, None], np.arange(timed.shape[1]), bins), 1)
        np.maximum.at(self._worst, rows, timed)
        np.add.at(self.frames, rows, 1)
        keys = (frames.astype(np.uint64) * _GOLDEN >> np.uint64(1)).astype(np.int64)
        if (wanted := keys < self._bars[rows]).any():
            self._kept.append(np.column_stack([rows, keys, frames, values])[wanted])
            self._unsorted += len(self._kept[-1]) + 20  # an array's own size
            if self._unsorted > _KEPT_IN_ALL // 4:
                self._thin()

    def _thin(self) -> Ints:
        kept = np.concatenate(self._kept)
        if self._unsorted:
            most = np.clip(_KEPT_IN_ALL // np.count_nonzero(self.frames), _FEWEST_KEPT, _MOST_KEPT)
            kept = kept[np.lexsort((kept[:, _KEY], kept[:, _ROW]))]
            rank = _ranks(kept[:, _ROW])
            self._bars[kept[rank == most, _ROW]] = kept[rank == most, _KEY]
            kept = kept[rank < most]
        self._kept, self._unsorted = [kept], 0
        return kept

    def samples(self, rows: Ints) -> list[Masked]:
        """For each column, these rows × the frames that were kept, in their order."""
        kept, place = self._thin(), np.full(len(self.frames), -1)
        place[rows] = np.arange(len(rows))
        kept = kept[place[kept[:, _ROW]] >= 0]
        kept = kept[np.lexsort((kept[:, _FRAME], kept[:, _ROW]))]
        rank = _ranks(kept[:, _ROW])
        found = np.full((kept.shape[1] - _VALUES, len(rows), rank.max() + 1), np.nan)
        found[:, place[kept[:, _ROW]], rank] = kept[:, _VALUES:].T
        return list(map(np.ma.masked_invalid, found))

    def tails(self, rows: Ints, column: int, samples: Masked) -> list[Tail]:
        """The 99th percentile is exact while every frame is kept, and then within 1%."""
        frames, worst = self.frames[rows], self._worst[rows, column]
        rank, medians = -(-frames * 99 // 100), quantile(samples, 0.5).filled(0)
        below = self._histograms[rows, column].cumsum(axis=1) < rank[:, None]
        high = np.clip(np.round(_STEP ** (below.sum(axis=1) + 0.5)), medians, worst)
        whole = np.flatnonzero(samples.count(axis=1) == frames)
        high[whole] = np.sort(samples.filled(np.inf)[whole], axis=1)[
            np.arange(len(whole)), rank[whole] - 1
        ]
        return list(map(Tail, medians.tolist(), high.tolist(), worst.astype(float).tolist()))


def _ranks(ordered: Ints) -> Ints:
    """Each item's place among those equal to it."""
    return np.arange(len(ordered)) - np.searchsorted(ordered, ordered)
