"""The source of `gpu_time_ns`."""

import time
from collections.abc import Callable, Sequence

import numpy as np

from ...engine.interfaces import Collected, Job, Keep
from ...engine.layout import Floats, Layout
from ...engine.nesting import medians, nest, without_overhead
from ...model.counters import PORTABLE, TIME, Counter
from ...model.errors import cannot
from ...model.reasons import Reason, reason
from ..table import enums as GL
from . import host
from .pace import FILLER_NS
from .stamps import Stamps
from .workload import Frame

_REPEATS_ON_GPU, _REPEATS_IN_SOFTWARE = 21, 9
_RETRIES = 3
_WARM = 64  # boundaries at which a software renderer is drained in the warm-up
# Shares of the GPU that another process takes: what spoils a sample, and what a whole series.
DISTURBED, _OVERRUN = 0.02, 0.1


def drained_times(frame: Frame, clock: Callable[[], int]) -> Floats:
    """Each interval's time in one replay, which is finished at every boundary."""
    times: list[int] = []
    finish = frame.finish

    def at_boundary(boundary: int) -> None:
        finish()
        times.append(clock())

    frame.run(at_boundary)
    return np.diff(times).astype(float)


class _Drained:
    """A software renderer bins draws and shades them later, so its stamps say nothing of a range.

    Its clock is the CPU's, though. Finishing at each boundary and reading that gives true times,
    without the 50 to 100 µs that llvmpipe spends on putting a stamp into every tile.
    """

    def __init__(self, frame: Frame) -> None:
        self._frame = frame
        self.waiting: set[int] = set()
        self.lost = 0.0
        host.steady()

    def sample(self) -> tuple[Floats, set[int]]:
        self._frame.restore()
        return drained_times(self._frame, time.perf_counter_ns), set()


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


class _Series:
    """Samples of one frame's rows. One that cannot be trusted is taken again, a few times."""

    def __init__(self, frame: Frame) -> None:
        self._layout, self._clock = frame.layout, clock(frame)
        self.restart()

    def restart(self) -> None:
        self._columns: list[Floats] = []
        self._quiet: list[bool] = []
        self._late: set[int] = set()
        self.losses: list[float] = []  # of every replay, kept or not
        self.impossible = 0

    @property
    def waited(self) -> set[int]:
        return self._late | self._clock.waiting

    def extend(self) -> None:
        for _ in range(_RETRIES):
            times, late = self._clock.sample()
            self.losses.append(self._clock.lost)
            self.impossible += (impossible := bool(np.isnan(times).any()))
            quiet = self._clock.lost <= DISTURBED
            if quiet and not impossible and (self._late or not late):
                break
        self._late |= late
        self._quiet.append(quiet)
        self._columns.append(times)

    def samples(self) -> Floats:
        """Rows × repeats."""
        return np.column_stack([self._layout.total(column) for column in self.intervals().T])

    def intervals(self) -> Floats:
        """Intervals × repeats, with NaN for the disturbed repeats if enough others are left."""
        samples, quiet = np.column_stack(self._columns), np.array(self._quiet)
        enough = quiet.mean() >= 0.25
        # A quiet filler vouches only for about its own length of time after it.
        vouched = enough and not medians(samples[:, quiet].sum(axis=0)[None])[0] > FILLER_NS
        if np.mean(self.losses) > _OVERRUN and not vouched:
            raise cannot("gpu-shared")
        return np.where(quiet, samples, np.nan) if enough else samples


class Timer:
    def __init__(self, frame: Frame, fault: Reason | None, keep: Keep) -> None:
        self._frame, self._fault, self._keep = frame, fault, keep

    def probe(self, name: str) -> Counter | Reason:
        gl = self._frame.player.gl
        if self._frame.filler and not gl.one("glGetQueryiv", GL.TIMESTAMP, GL.QUERY_COUNTER_BITS):
            if "GL_ARB_timer_query" not in gl.extensions():
                return reason("missing-extension", "GL_ARB_timer_query")
            return reason("dead-timer", "has no bits")
        return self._fault or PORTABLE[name]

    def plan(self, counters: Sequence[str], repeat: int | None) -> list[Job]:
        usual = _REPEATS_ON_GPU if self._frame.filler else _REPEATS_IN_SOFTWARE
        passes = 1 + len(self._frame.layout.parent_levels())
        return [Job("timer", tuple(counters), passes, repeat or usual)]

    def collect(self, job: Job, tick: Callable[[], object]) -> Collected:
        """Many boundaries lengthen a frame, so each level of parents is then also timed alone."""
        frame, levels = self._frame, self._frame.layout.parent_levels()
        frame.restore()  # a warm-up, after the checked run that has compiled the shaders
        frame.run(
            lambda boundary: frame.finish() if boundary < _WARM and not frame.filler else None
        )
        cuts = ([frame.layout.rows[i] for i in sorted({0, *level})] for level in levels)
        alone = (Frame(frame.player, Layout(rows, []), frame.filler, frame.trail) for rows in cuts)
        tiers = [_Series(each) for each in (frame, *alone)]
        for _ in range(_RETRIES):  # a series that is still falling was the warm-up
            for each in tiers:
                each.restart()
            for done in range(1, job.repeats + 1):
                for each in tiers:
                    each.extend()
                    tick()
                self._keep(done, lambda: self._collected(tiers, levels))
            if not _falling(tiers[0].samples()[0]):
                return self._collected(tiers, levels)
        collected = self._collected(tiers, levels)
        collected.notes.append("Times were still falling; a larger --repeat would settle them.")
        return collected

    def _collected(self, tiers: list[_Series], levels: list[list[int]]) -> Collected:
        layout, samples, notes = self._frame.layout, tiers[0].samples(), []
        if tiers[0].waited:
            notes.append(_waiting_note(layout, tiers[0].waited))
        if levels:
            alone = {
                row: times
                for level, each in zip(levels, tiers[1:], strict=True)
                for row, times in zip(level, each.samples()[-len(level) :], strict=True)
            }
            samples, cost = without_overhead(layout, tiers[0].intervals(), alone)
            if cost:
                notes.append(
                    f"Each innermost row has had about {cost / 1000:,.1f} µs taken off, which "
                    "timing it adds. Rows under half of that cannot be told apart, and share what "
                    "is left of their parent."
                )
        samples = nest([row.path for row in layout.rows], samples)
        losses = np.concatenate([each.losses for each in tiers])
        if impossible := sum(each.impossible for each in tiers):
            notes.append(f"{impossible} of {len(losses)} replays had impossible times, left out.")
        if disturbed := (losses > DISTURBED).sum():
            self._frame.disturbed = True
            notes.append(
                f"Another process used the GPU around {disturbed} of {len(losses)} timed replays, "
                f"for {losses.mean():.1%} of the time in all. Those were taken again."
            )
        why = reason("impossible-value", "stamps that run backwards or jump")
        missing = dict.fromkeys(np.flatnonzero(np.isnan(samples).all(axis=1)).tolist(), why)
        # One such replay in a series is a hiccup, which an idle machine has too.
        return Collected({TIME: samples}, {TIME: missing}, notes, shared=bool(disturbed > 1))
