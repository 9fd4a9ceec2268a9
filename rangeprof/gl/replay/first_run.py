"""Watching a frame's first replay, which is the likeliest to crash, hang or take too long."""

import time
from itertools import pairwise

from ...engine.trail import Trail, name_at
from . import ranges
from .player import Player

_MOST_STOPS = 256


class FirstRun:
    """It waits for the GPU between ranges, so that a fault or a long wait has a place."""

    def __init__(self, player: Player, trail: Trail) -> None:
        outline = player.outline
        # Inferred ranges are named from this very run, so without markers lines stand in for them.
        layout = ranges.layout(outline, "range" if outline.markers else "line")[0]
        self.rows, self._trail, self._finish = layout.rows, trail, player.gl.glFinish
        edges = [step for step in layout.boundaries[:-1] if step not in outline.immediate]
        self._next = dict(pairwise([*edges[:: len(edges) // _MOST_STOPS + 1], outline.steps]))
        self._stops = set(self._next.values())
        self._start = self._slowest = 0
        self._began = self._longest = 0.0

    def after(self, steps: int) -> None:
        """To be called with the number of steps that have run, from 0 on."""
        if steps in self._stops:
            self._finish()
            if (took := time.monotonic() - self._began) > self._longest:
                self._longest, self._slowest = took, self._start
            self._trail.clear()
        if steps in self._next:
            self._trail.at(steps, self._next[steps])
            self._start, self._began = steps, time.monotonic()

    def slowest(self) -> tuple[str, float]:
        """A range, and about how many seconds it took."""
        return name_at(self.rows, self._slowest) or "the frame", self._longest
