"""Timing a frame on a GPU, with a timestamp at each boundary.

A GPU that catches up with the CPU would have its waiting timed too. So the frame is cut into
segments that are each quick to submit, and each is queued behind a filler. A call that makes the
CPU wait for the GPU gets a segment of its own.
"""

import time
from bisect import bisect_left, bisect_right
from collections.abc import Sequence, Set
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ...engine.layout import Floats
from ...model.errors import cannot
from ..table import enums as GL
from . import queries
from .binder import Op, execute
from .pace import FILLER_NS, PIECES, Filler
from .workload import Frame

_SUBMIT_NS = FILLER_NS * 0.4
_MOST_CALLS = 1600  # of a segment; they usually take half of that time
_BLOCKED_NS = FILLER_NS * 0.3
_DRIFT = 1.01  # of the GPU's clock against the CPU's, at most
_DISJOINT = 0x8FBB  # GL_EXT_disjoint_timer_query


class _Segment(NamedTuple):
    ops: list[Op]  # with the stamps among them
    stamps: list[int]
    intervals: list[int]  # of the layout, for the time between each stamp and the next
    blocks: bool
    steps: tuple[int, int]
    watch: list[int]  # the stamps in the filler before it


def differences(stamps: list[int], bits: int, wall_ns: int) -> Floats:
    """Nanoseconds between stamps, across a wrap of the counter. NaN where they cannot be true."""
    spans = [(b - a) % 2**bits for a, b in pairwise(stamps)]
    return np.array([span if span <= wall_ns else np.nan for span in spans], float)


def segments(
    costs: Floats, boundaries: Sequence[int], sealed: Set[int]
) -> list[tuple[int, int, bool]]:
    """Each one's steps and whether it blocks, from the CPU's time in each call.

    A cut moves a range's time by microseconds, so every run should make the same ones. They go by
    the number of calls unless those are slow, and fall within a range only if it is too long.
    """
    spent, preferred = [0, *np.cumsum(costs).tolist()], set(boundaries)
    cuts, blocking, start, boundary = {0, len(costs)}, set(), 0, 0
    for step, cost in enumerate(costs.tolist()):
        if step in sealed:
            continue
        boundary = step if step in preferred else boundary
        if step - start >= _MOST_CALLS or spent[step] - spent[start] > _SUBMIT_NS:
            cuts.add(start := boundary if boundary > start else step)
        if cost > _BLOCKED_NS and step + 1 not in sealed:
            cuts |= {step, start := step + 1}
            blocking.add(step)
    return [(start, end, start in blocking) for start, end in pairwise(sorted(cuts))]


class Stamps:
    def __init__(self, frame: Frame, filler: Filler) -> None:
        self._frame, self._filler, self._gl = frame, filler, frame.player.gl
        self._bits = self._gl.one("glGetQueryiv", GL.TIMESTAMP, GL.QUERY_COUNTER_BITS)
        self.waiting: set[int] = set()  # intervals in which the GPU had to wait for the CPU
        self.lost = 0.0  # the share of the GPU that another process took around the last sample
        self._tells_of_jumps = "GL_EXT_disjoint_timer_query" in self._gl.extensions()
        costs = np.minimum(self._survey(), self._survey())  # a hiccup must not decide a cut
        pieces = segments(costs, frame.layout.boundaries, frame.player.outline.sealed)
        self._segments = [self._segment(*piece) for piece in pieces]

    def _survey(self) -> Floats:
        """How long the CPU spends on each call, with the GPU busy."""
        frame, gl, clock = self._frame, self._gl, time.perf_counter_ns
        ops, sealed = frame.player.ops, frame.player.outline.sealed
        stamp, boundaries = queries.generate(gl, 1)[0], set(frame.layout.boundaries)
        frame.restore()
        costs, due = [], 0.0
        frame.trail.at(0, len(ops))
        for step, (function, args) in enumerate(ops):
            if (start := clock()) > due and step not in sealed:
                self._open()
                start = clock()
                due = start + _SUBMIT_NS
            if step in boundaries:
                gl.glQueryCounter(stamp, GL.TIMESTAMP)
            function(*args)
            costs.append(clock() - start)
            if costs[-1] > _BLOCKED_NS:
                due = 0
        return np.array(costs, float)

    def _segment(self, start: int, end: int, blocks: bool) -> _Segment:
        player, boundaries = self._frame.player, self._frame.layout.boundaries
        work = player.outline.work
        at = bisect_left(work, start, key=lambda each: each.start)
        if at == len(work) or work[at].start >= end:
            # A wait or a run of state calls, whose stamps would time only themselves.
            return _Segment(player.ops[start:end], [], [], blocks, (start, end), [])
        first = bisect_right(boundaries, start)
        edges = [start, *boundaries[first : bisect_left(boundaries, end)], end]
        stamps = queries.generate(self._gl, len(edges))
        ops: list[Op] = []
        for query, (a, b) in zip(stamps, pairwise([*edges, end]), strict=True):
            ops += [(self._gl.glQueryCounter, (query, GL.TIMESTAMP)), *player.ops[a:b]]
        intervals = list(range(first - 1, first + len(edges) - 2))
        watch = queries.generate(self._gl, PIECES)
        return _Segment(ops, stamps, intervals, blocks, (start, end), watch)

    def _open(self, watch: Sequence[int] = ()) -> None:
        self._gl.glFinish()
        self._filler.queue(watch)
        self._gl.glFlush()

    def _jumped(self) -> bool:
        """Whether the driver says that its clock has, since it was last asked."""
        return self._tells_of_jumps and bool(self._gl.integer(_DISJOINT))

    def _read(self, segment: _Segment) -> list[int]:
        def unanswered(index: int) -> None:
            interval = segment.intervals[max(0, index - PIECES - 1)]
            self._frame.trail.at(*self._frame.layout.boundaries[interval : interval + 2])

        return queries.results(self._gl, segment.watch + segment.stamps, unanswered)

    def sample(self) -> tuple[Floats, set[int]]:
        """Each interval's time, and the intervals whose calls the GPU reached too soon.

        One false stamp lengthens a neighbour by what it takes from its own interval, so it makes
        every time NaN.
        """
        frame, gl, late = self._frame, self._gl, set[int]()
        frame.restore()
        self._jumped()
        began = time.perf_counter_ns()
        for segment in self._segments:
            if segment.stamps:
                self._open(segment.watch)
            frame.trail.at(*segment.steps)
            execute(segment.ops)
            gl.glFlush()
            if segment.stamps and queries.is_ready(gl, segment.stamps[0]):
                (self.waiting if segment.blocks else late).update(segment.intervals)
        frame.finish()
        wall_ns = int((time.perf_counter_ns() - began) * _DRIFT)
        timed = [segment for segment in self._segments if segment.stamps]
        stamps = [stamp for segment in timed for stamp in self._read(segment)]
        if len(set(stamps)) == 1:
            raise cannot("dead-timer", "does not advance")
        spans, times = differences(stamps, self._bits, wall_ns), np.zeros(len(frame.layout.busy))
        self.lost = 0.0
        # Too little time in all means that a narrow counter went all the way round unseen.
        if self._jumped() or not 0 <= wall_ns - spans.sum() < 2**self._bits:
            return times * np.nan, late
        pieces, at = [], 0
        for segment in timed:
            pieces.append(spans[at : (at := at + PIECES)])
            times[segment.intervals] += spans[at : at + len(segment.intervals)]
            at += len(segment.stamps)
        self.lost = self._filler.lost(np.concatenate(pieces)) if pieces else 0.0
        return times, late
