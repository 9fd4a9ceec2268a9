"""The figures of some frames, from the intervals between their marks."""

from typing import NamedTuple

import numpy as np

from ...engine.distributions import Ints
from ...engine.history import Batch
from ...model.timeline import CPU, DISPLAY, GPU, LIMITS, Frame, Span
from . import marks
from .shapes import IDLE, PRODUCING, TRANSFERRING, Shape
from .stretch import UNKNOWN, Stretch

_GPU, _CPU, _DRAWS, _DISPATCHES, _BEHIND, _SWAPPING, _FAULTS = range(7)
_NONE = np.array(None)


class Cut(NamedTuple):
    """One frame of a stretch."""

    number: int
    first: int  # marks
    last: int
    shape: Shape


class Intervals:
    def __init__(self, stretch: Stretch) -> None:
        _, cpu, counts, gpu = self._stretch = stretch
        codes = stretch.codes
        counted = np.diff(counts).view(np.int64)
        working = counted != 0
        kinds = np.where(
            counted & marks.PRODUCTIVE, PRODUCING, np.where(working, TRANSFERRING, IDLE)
        )
        self.doing: bytes = kinds.astype(np.uint8).tobytes()
        self._working = np.flatnonzero(working)
        waits = (codes == marks.WAIT) | (codes == marks.SWAP_WAIT)
        # The driver holds calls back as it likes, but not past a wait or a frame's end. So only
        # what the GPU does after the next of those is sure to hold no waiting for the CPU.
        handed = np.where(waits | (codes > marks.DISCARD), cpu, np.iinfo(np.int64).max)
        handed = np.where(waits[:-1], cpu[:-1], np.minimum.accumulate(handed[::-1])[-2::-1])
        on_cpu, on_gpu = np.diff(cpu), np.diff(gpu)
        each = np.zeros((len(cpu), 7), np.int64)
        each[1:, _GPU] = on_gpu * working
        each[1:, _CPU] = on_cpu * ~waits[:-1]
        each[1:, _DRAWS] = counted % marks.DISPATCH // marks.DRAW
        each[1:, _DISPATCHES] = counted % marks.OTHER // marks.DISPATCH
        each[1:, _BEHIND] = np.maximum(gpu[1:] - np.maximum(gpu[:-1], handed), 0) * working
        each[1:, _SWAPPING] = on_cpu * (codes[:-1] == marks.SWAP_WAIT)
        each[1:, _FAULTS] = working & ((on_gpu < 0) | (gpu[:-1] == UNKNOWN))
        self._sums = each.cumsum(axis=0)

    def _totals(self, cuts: list[Cut]) -> tuple[Ints, Ints, Ints]:
        _, firsts, lasts, _ = zip(*cuts, strict=True)
        first, last = np.array(firsts), np.array(lasts)
        return first, last, self._sums[last] - self._sums[first]

    def sound(self, cuts: list[Cut]) -> list[Cut]:
        """Those whose stamps can be true. Work that takes no time at all shows a dead timer."""
        totals = self._totals(cuts)[2]
        dead = (totals[:, _DRAWS] + totals[:, _DISPATCHES] > 0) & (totals[:, _GPU] == 0)
        return [cuts[index] for index in np.flatnonzero(~dead & (totals[:, _FAULTS] == 0)).tolist()]

    def batch(self, cuts: list[Cut], thread: int, origin_ns: int) -> tuple[Batch, Ints]:
        """Also the frames' GPU time, and how much of it is sure to hold no waiting."""
        first, last, totals = self._totals(cuts)
        cpu, shapes = self._stretch.cpu, [cut.shape for cut in cuts]
        lengths, behind, own = cpu[last] - cpu[first], totals[:, _BEHIND], totals[:, _CPU]
        shown = totals[:, _SWAPPING] > np.maximum(0.2 * lengths, 1.1 * behind)
        limits = np.where(behind > 0.9 * own, LIMITS.index(GPU), LIMITS.index(CPU))
        limits[shown & (np.maximum(own, behind) < 0.8 * lengths)] = LIMITS.index(DISPLAY)
        rows, occurrences, sizes = np.concatenate([shape.rows for shape in shapes]).T
        frames = np.arange(len(cuts)).repeat([len(shape.rows) for shape in shapes])
        spans = (
            np.concatenate([shape.spans for shape in shapes]) + first[frames].repeat(sizes)[:, None]
        )
        sums = self._sums[:, :_BEHIND]
        values = np.add.reduceat(sums[spans[:, 1]] - sums[spans[:, 0]], sizes.cumsum() - sizes)

        def whole(index: int) -> Frame:
            cut = cuts[index]
            return Frame(cut.number, thread, LIMITS[limits[index]], self._spans(cut, origin_ns))

        numbers, cells = (
            np.array([cut.number for cut in cuts]),
            np.column_stack([values, occurrences]),
        )
        batch = Batch(numbers, cpu[first], lengths, limits, frames, rows, cells, whole)
        return batch, totals[:, [_GPU, _BEHIND]].sum(axis=0)

    def _spans(self, cut: Cut, origin_ns: int) -> list[Span]:
        shape, (_, cpu, _, gpu) = cut.shape, self._stretch
        edges = shape.spans + cut.first
        paths = (
            p
            for p, size in zip(shape.paths, shape.rows[:, 2].tolist(), strict=True)
            for _ in range(size)
        )
        first, beyond = np.searchsorted(self._working, edges).T  # of the intervals with work
        working = np.append(self._working, 0)
        columns = (
            *(self._sums[edges[:, 1], :_DRAWS] - self._sums[edges[:, 0], :_DRAWS]).T,
            *(cpu[edges] - origin_ns).T,
            *(
                np.where(first == beyond, _NONE, gpu[at] - origin_ns)
                for at in (working[first], working[beyond - 1] + 1)
            ),
        )
        return list(map(Span, paths, *(column.tolist() for column in columns)))
