"""A captured frame as a workload for the engine, and the counts that need no GPU."""

from bisect import bisect_right
from collections.abc import Callable, Sequence
from itertools import pairwise

import numpy as np

from ...engine.interfaces import Collected, Job
from ...engine.layout import Layout
from ...engine.trail import Trail
from ...model.counters import PORTABLE, Counter
from ..table import roles
from .binder import execute
from .pace import FILLER_NS, Filler
from .player import Player


class Frame:
    def __init__(
        self, player: Player, layout: Layout, filler: Filler | None, trail: Trail | None = None
    ) -> None:
        self.player, self.layout, self.filler = player, layout, filler
        self.trail, self.disturbed = trail or Trail(), False
        self._intervals = [(player.ops[a:b], b) for a, b in pairwise(layout.boundaries)]

    def restore(self) -> None:
        self.finish()
        self.player.reset()
        if self.filler:
            self.filler.warm()

    def run(self, at_boundary: Callable[[int], object]) -> None:
        self.trail.clear()
        at_boundary(0)
        for index, (ops, end) in enumerate(self._intervals, 1):
            self.trail.reach(end)
            execute(ops)
            at_boundary(index)

    def occupy(self, seconds: float) -> None:
        if self.filler:
            for _ in range(round(seconds * 1e9 / FILLER_NS) if seconds else 1):
                self.filler.queue(brief=not seconds)
            self.player.gl.glFlush()

    def finish(self) -> None:
        self.player.gl.glFinish()
        self.trail.finished()


class CallCounts:
    """The source of `draws` and `dispatches`."""

    def __init__(self, frame: Frame) -> None:
        self._frame = frame

    def probe(self, name: str) -> Counter:
        return PORTABLE[name]

    def plan(self, counters: Sequence[str], repeat: int | None) -> list[Job]:
        return [Job("calls", tuple(counters), passes=0, repeats=1)]

    def collect(self, job: Job, tick: Callable[[], object]) -> Collected:
        layout, work = self._frame.layout, self._frame.player.outline.work
        intervals = np.array([bisect_right(layout.boundaries, w.start) - 1 for w in work], int)
        samples = {}
        for name in job.counters:
            role = {"draws": roles.DRAW, "dispatches": roles.DISPATCH}[name]
            counts = np.bincount(intervals, [w.counts[role] for w in work], len(layout.busy))
            samples[name] = layout.total(counts.astype(float))[:, None]
        return Collected(samples)
