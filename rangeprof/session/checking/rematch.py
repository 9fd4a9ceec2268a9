"""Two Vulkan, OpenCL or CUDA programs. They have no capture, so each sample is a run."""

from collections.abc import Sequence

import numpy as np

from ...model.counters import TIME
from ...model.profile import Profile
from ...regression.evidence import Pair
from ...regression.matching import Match
from ..launching.options import Options
from ..launching.target import Program
from ..measure import Feedback, Measurement
from ..rerunning import rerun


class _Silent:
    def say(self, message: str) -> None: ...
    def begin(self, passes: int) -> None: ...
    def tick(self) -> None: ...


SILENT: Feedback = _Silent()  # for runs after the first, which has said it all


class Rematch:
    def __init__(
        self,
        programs: Sequence[Program],
        first: Sequence[Profile],
        options: Options,
        device: str | None,
    ) -> None:
        self._programs, self._first, self._options, self._device = programs, first, options, device
        self._order = [0, 1]

    def run(self, side: int, counters: list[str]) -> Profile:
        asked = Measurement(counters, device=self._device, api=self._first[side].device["api"])
        return rerun.profile(self._programs[side], self._options, asked, SILENT)

    def time(self, timed: Sequence[Match]) -> list[Pair]:
        """One run of each, with a sample from each of its like frames."""
        self._order.reverse()
        found = {}
        for side in self._order:
            run = self.run(side, [TIME])
            samples = run.samples[TIME].filled(np.nan) if TIME in run.samples else np.empty(0)
            found[side] = dict(zip((row.path for row in run.ranges), samples, strict=False))
        pair = {}
        for rows in timed:
            paths = [
                side.ranges[row or 0].path for side, row in zip(self._first, rows, strict=True)
            ]
            both = [found[side].get(path, np.array([np.nan])) for side, path in enumerate(paths)]
            pair[rows] = np.stack([each[: min(map(len, both))] for each in both])
        return [pair]
