"""The source of `gpu_time_ns`."""

import time
from collections.abc import Callable, Sequence

import numpy as np

from ...engine.interfaces import Collected, Job
from ...engine.layout import Floats, Layout
from ...model.counters import PORTABLE, TIME, Counter
from ...model.reasons import Reason, reason
from ..table import enums as GL
from .stamps import Stamps
from .workload import Frame

_REPEATS_ON_GPU, _REPEATS_IN_SOFTWARE = 21, 9
_RETRIES = 3
_MANY_BOUNDARIES = 50  # from which their own cost is measured


class _Drained:
    """A software renderer bins draws and shades them later, so its stamps say nothing of a range.

    Its clock is the CPU's, though. Finishing at each boundary and reading that gives true times,
    without the 50 to 100 µs that llvmpipe spends on putting a stamp into every tile.
    """

    def __init__(self, frame: Frame) -> None:
        self._frame = frame
        self.waiting: set[int] = set()

    def sample(self) -> tuple[Floats, set[int]]:
        times: list[int] = []
        finish, clock = self._frame.player.gl.glFinish, time.perf_counter_ns

        def at_boundary(boundary: int) -> None:
            finish()
            times.append(clock())

        self._frame.restore()
        self._frame.run(at_boundary)
        return np.diff(times).astype(float), set()


def _falling(series: Floats) -> bool:
    third = len(series) // 3
    return third > 1 and bool(series[:third].min() > 1.05 * series[-third:].max())


class Timer:
    def __init__(
        self, frame: Frame, fault: Reason | None, after_sample: Callable[[], object]
    ) -> None:
        self._frame, self._fault, self._after_sample = frame, fault, after_sample

    def probe(self, name: str) -> Counter | Reason:
        gl = self._frame.player.gl
        if self._frame.filler and not gl.one("glGetQueryiv", GL.TIMESTAMP, GL.QUERY_COUNTER_BITS):
            return reason("dead-timer", "has no bits")
        return self._fault or PORTABLE[name]

    def plan(self, counters: Sequence[str], repeat: int | None) -> list[Job]:
        usual = _REPEATS_ON_GPU if self._frame.filler else _REPEATS_IN_SOFTWARE
        return [Job("timer", tuple(counters), passes=1, repeats=repeat or usual)]

    def collect(self, job: Job, tick: Callable[[], object]) -> Collected:
        frame, rows = self._frame, self._frame.layout.rows
        for _ in range(_RETRIES):  # a series that is still falling was the warm-up
            samples, waited = self._measure(frame, job.repeats, tick)
            if not _falling(samples[0]):
                break
        collected = Collected({TIME: samples})
        invalid = np.isnan(samples)
        why = reason("impossible-value", "stamps that run backwards or jump")
        collected.missing[TIME] = dict.fromkeys(np.flatnonzero(invalid.any(axis=1)).tolist(), why)
        if invalid.any():
            collected.notes.append(
                f"{invalid[0].sum()} replays had impossible times, which are left out."
            )
        if waited:
            flags = frame.layout.total(
                np.isin(np.arange(len(frame.layout.busy)), list(waited)).astype(float)
            )
            paths = [row.path for row, flag in zip(rows, flags, strict=True) if flag]
            inner = [p[-1] for p in paths if p and not any(q[:-1] == p for q in paths[:100])]
            where = ", ".join(map(repr, inner[:3])) + ", …" * (len(inner) > 3) or "the frame"
            collected.notes.append(f"The time of {where} includes the GPU's waiting for the CPU.")
        if _falling(samples[0]):
            collected.notes.append("Times were still falling; a larger --repeat would settle them.")
        whole = samples[0][~invalid[0]]
        if len(frame.layout.boundaries) > _MANY_BOUNDARIES and whole.size:
            bare = Frame(frame.player, Layout(rows[:1], []), frame.filler)
            excess = np.median(whole) / np.median(self._measure(bare, 3, lambda: None)[0]) - 1
            if excess > 0.05:
                collected.notes.append(f"Timing so many rows makes the frame {excess:.0%} longer.")
        return collected

    def _measure(
        self, frame: Frame, repeats: int, tick: Callable[[], object]
    ) -> tuple[Floats, set[int]]:
        """Rows × repeats, and the intervals in which the GPU waited."""
        frame.restore()  # a warm-up, after the checked run that has compiled the shaders
        frame.run(lambda boundary: None)
        clock = Stamps(frame, frame.filler) if frame.filler else _Drained(frame)
        columns, waited = [], set[int]()
        for _ in range(repeats):
            for _ in range(1 if waited else _RETRIES):
                times, late = clock.sample()
                if not late:
                    break
            waited |= late
            columns.append(frame.layout.total(times))
            self._after_sample()
            tick()
        return np.column_stack(columns), waited | clock.waiting
