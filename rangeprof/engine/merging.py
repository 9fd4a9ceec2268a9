"""Several runs of a program as one set of samples. Rows are matched by path and occurrence."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..model.counters import TIME, Counter
from ..model.profile import Range
from ..model.reasons import Reason, reason
from .interfaces import Collected
from .rows import UTILISATION, Path, Rows, Value


class Matched(NamedTuple):
    """A frame, and the rows of the first run that it must not be merged into."""

    rows: Rows
    unlike: dict[Path, Reason]
    patched: bool  # its kernels were slowed


class Merge:
    def __init__(self, first: Rows) -> None:
        self._first = first
        self.ranges = [Range(*row) for row in first.listed()]
        self.differences: list[str] = []
        self._frames: list[Matched] = []  # one of each run
        self._later: list[Matched] = []  # like frames that followed one, for their times

    def add(self, run: int, frames: Sequence[Rows], *, patched: bool) -> Matched:
        """The run's measured frame comes first."""
        unlike: dict[Path, Reason] = {}
        for path, how in self._first.differences(frames[0], pixels=True).items():
            self.differences.append(place := f"{'/'.join(path)} ({how} in run {run})")
            why = reason("runs-differ", place)
            below = (r.path for r in self.ranges if r.path[: len(path)] == path and path)
            for affected in *(path[:depth] for depth in range(len(path))), *below:
                unlike.setdefault(affected, why)
        self._frames.append(matched := Matched(frames[0], unlike, patched))
        like = (each for each in frames[1:] if not frames[0].differences(each, pixels=False))
        self._later += [Matched(each, unlike, patched) for each in like]
        return matched

    def slots(self, matched: Matched) -> list[list[int] | Reason]:
        return [matched.unlike.get(r.path) or matched.rows.slots(r.path) for r in self.ranges]

    @property
    def timed(self) -> list[Matched]:
        """The frames that ran as the program meant them to, or else those that ran serialised."""
        frames = [each for each in self._frames + self._later if not each.patched]
        return [each for each in frames if not each.rows.frame.serialised] or frames

    def collect(self, counter: Counter) -> Collected | Reason | None:
        """None if no run that could give it has finished."""
        name = counter.name
        if name in (TIME, UTILISATION):
            frames = self.timed
        else:
            frames = [each for each in self._frames if each.patched or counter.source != "patched"]
        if not frames:
            return None
        samples, missing = np.full((len(self.ranges), len(frames)), np.nan), {}
        for column, (rows, unlike, _) in enumerate(frames):
            for row, each in enumerate(self.ranges):
                value: Value = unlike.get(each.path) or rows.value(each.path, name)
                if isinstance(value, Reason):
                    missing[row] = value
                else:
                    samples[row, column] = value
        return (
            missing[0] if np.isnan(samples).all() else Collected({name: samples}, {name: missing})
        )
