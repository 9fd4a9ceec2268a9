"""Timing chosen ranges one sample at a time, so that several processes can take turns."""

import time
from collections.abc import Callable, Sequence
from copy import copy

import numpy as np

from ...engine.layout import Floats, Layout, Row
from . import host
from .stamps import Stamps
from .timer import DISTURBED, drained_times
from .workload import Frame

_TRIES = 3
_STAYS_WARM_S = 1.0  # while others take their turns


class _Prepared(Frame):
    """Its player has been reset beforehand."""

    _ran_at = -_STAYS_WARM_S

    def restore(self) -> None:
        if self.filler and time.monotonic() - self._ran_at > _STAYS_WARM_S:
            self.filler.warm()
        self._ran_at = time.monotonic()


def narrowed(frame: Frame, rows: Sequence[int], *, stop_early: bool) -> Frame:
    """With the boundaries of these rows alone. `stop_early` leaves out what follows the last."""
    chosen, player = [frame.layout.rows[row] for row in rows], copy(frame.player)
    end = max(end for row in chosen for _, end in row.spans)
    if stop_early and end and end not in player.outline.sealed:
        player.ops = player.ops[:end]
    whole = Row((), "frame", [(0, len(player.ops))])
    return _Prepared(player, Layout([whole, *chosen], []), frame.filler, frame.trail)


class Stopwatch:
    """The player has to be reset before it is made, and before each sample.

    A software renderer is timed by the CPU time of its threads, to which the machine's other work
    adds little.
    """

    def __init__(
        self, frame: Frame, cpu_clock: Callable[[], Callable[[], int]] = host.cpu_clock
    ) -> None:
        self._frame = frame
        self._stamps = Stamps(frame, frame.filler) if frame.filler else None
        if not self._stamps:
            host.steady()
            frame.run(lambda boundary: frame.finish())  # which compiles; on a GPU the stamps have
            self._clock = cpu_clock() if host.counts_cpu_time() else time.perf_counter_ns

    def sample(self) -> Floats:
        """For each row but the first."""
        times = (
            self._on_gpu(self._stamps) if self._stamps else drained_times(self._frame, self._clock)
        )
        return self._frame.layout.total(times)[1:]

    def _on_gpu(self, stamps: Stamps) -> Floats:
        for again in range(_TRIES):
            if again:
                self._frame.player.reset()
            times, late = stamps.sample()
            if not late and stamps.lost <= DISTURBED:
                break
        return times if stamps.lost <= DISTURBED else times * np.nan
