"""The source of `gpu_time_ns`."""

import os
import re
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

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
_NEGLIGIBLE = 0.05  # of the frame


def spread_rasterisers() -> None:
    """Give each llvmpipe thread a core. Two that wake on one make a range 60% slower, at random."""
    cores = sorted(os.sched_getaffinity(0))
    for task in Path("/proc/self/task").iterdir():
        with suppress(OSError):
            if found := re.fullmatch(r"llvmpipe-(\d+)\n", (task / "comm").read_text()):
                core = cores[(os.getpid() + int(found[1])) % len(cores)]
                os.sched_setaffinity(int(task.name), {core})


class _Drained:
    """A software renderer bins draws and shades them later, so its stamps say nothing of a range.

    Its clock is the CPU's, though. Finishing at each boundary and reading that gives true times,
    without the 50 to 100 µs that llvmpipe spends on putting a stamp into every tile.
    """

    def __init__(self, frame: Frame) -> None:
        self._frame = frame
        self.waiting: set[int] = set()
        spread_rasterisers()

    def sample(self) -> tuple[Floats, set[int]]:
        times: list[int] = []
        finish, clock = self._frame.player.gl.glFinish, time.perf_counter_ns

        def at_boundary(boundary: int) -> None:
            finish()
            times.append(clock())

        self._frame.restore()
        self._frame.run(at_boundary)
        return np.diff(times).astype(float), set()


def clock(frame: Frame) -> Stamps | _Drained:
    """The way to time this frame on its device."""
    return Stamps(frame, frame.filler) if frame.filler else _Drained(frame)


def _falling(series: Floats) -> bool:
    third = len(series) // 3
    return third > 1 and bool(series[:third].min() > 1.05 * series[-third:].max())


def _waiting_note(layout: Layout, waited: set[int]) -> str:
    flags = layout.total(np.isin(np.arange(len(layout.busy)), list(waited)).astype(float))
    paths = [row.path for row, flag in zip(layout.rows, flags, strict=True) if flag]
    parents = {path[:-1] for path in paths}
    inner = [repr(path[-1]) for path in paths if path not in parents]
    where = ", ".join(inner[:3]) + ", …" * (len(inner) > 3) or "the frame"
    return f"The time of {where} includes the GPU's waiting for the CPU."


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
        frame, notes = self._frame, list[str]()
        for _ in range(_RETRIES):  # a series that is still falling was the warm-up
            samples, waited = self._measure(frame, job.repeats, tick)
            if not _falling(samples[0]):
                break
        else:
            notes.append("Times were still falling; a larger --repeat would settle them.")
        if waited:
            notes.append(_waiting_note(frame.layout, waited))
        if frame.layout.parent_levels():
            notes += self._time_parents_alone(samples, tick)
        spoilt = np.isnan(samples)
        if spoilt.any():
            notes.append(
                f"{spoilt.any(axis=0).sum()} replays had impossible times, which are left out."
            )
        why = reason("impossible-value", "stamps that run backwards or jump")
        missing = dict.fromkeys(np.flatnonzero(spoilt.any(axis=1)).tolist(), why)
        return Collected({TIME: samples}, {TIME: missing}, notes)

    def _time_parents_alone(self, samples: Floats, tick: Callable[[], object]) -> list[str]:
        """Where many boundaries lengthen the frame, time each level without those below it."""
        frame, rows = self._frame, self._frame.layout.rows
        added = 0.0
        for depth, level in enumerate(frame.layout.parent_levels()):
            chosen = sorted({0, *level})
            alone = Frame(frame.player, Layout([rows[i] for i in chosen], []), frame.filler)
            times = self._measure(alone, samples.shape[1], tick)[0]
            if not depth:
                added = np.median(samples[0]) - np.median(times[0])
                if not added > _NEGLIGIBLE * np.median(times[0]):
                    return []
            samples[level] = times[-len(level) :]
        each = added / sum(frame.layout.busy) / 1000
        return [
            f"Each innermost row includes about {each:.2g} µs that timing it adds. Parents were "
            "timed in passes of their own, so their children add up to more."
        ]

    def _measure(
        self, frame: Frame, repeats: int, tick: Callable[[], object]
    ) -> tuple[Floats, set[int]]:
        """Rows × repeats, and the intervals in which the GPU waited."""
        frame.restore()  # a warm-up, after the checked run that has compiled the shaders
        frame.run(lambda boundary: None)
        timing = clock(frame)
        columns, waited = [], set[int]()
        for _ in range(repeats):
            for _ in range(1 if waited else _RETRIES):
                times, late = timing.sample()
                if not late:
                    break
            waited |= late
            columns.append(frame.layout.total(times))
            self._after_sample()
            tick()
        return np.column_stack(columns), waited | timing.waiting
