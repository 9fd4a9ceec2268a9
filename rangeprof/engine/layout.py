"""How a workload is cut into intervals, and which intervals make up each row of the result."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
_MANY_BOUNDARIES, _MOST_LEVELS = 50, 8


@dataclass
class Row:
    path: tuple[str, ...]
    kind: str
    spans: list[tuple[int, int]] = field(default_factory=list)  # half-open
    count: int = 1  # occurrences; one that the frame's edge cuts in two has two spans


class Layout:
    """Rows over a sequence of steps. Every edge of a span is a boundary between two intervals."""

    def __init__(self, rows: Sequence[Row], work: Sequence[int]) -> None:
        """`rows[0]` is the whole frame; `work` lists, in order, the steps that keep a GPU busy."""
        self.rows = rows
        self.boundaries = sorted({edge for row in rows for span in row.spans for edge in span})
        place = {step: index for index, step in enumerate(self.boundaries)}
        self.intervals = [[(place[a], place[b]) for a, b in row.spans] for row in rows]
        flat = [(i, a, b) for i, spans in enumerate(self.intervals) for a, b in spans]
        self._owner, self._first, self._last = np.array(flat).T
        before = np.array([bisect_left(work, step) for step in self.boundaries])
        self.busy: list[bool] = (np.diff(before) > 0).tolist()  # for each interval

    def parent_levels(self) -> list[list[int]]:
        """If boundaries are so many that they would distort their parents, those by depth."""
        if len(self.boundaries) <= _MANY_BOUNDARIES:
            return []
        parents = {row.path[:-1] for row in self.rows[1:]}
        levels: list[list[int]] = [[] for _ in range(max(map(len, parents)) + 1)]
        for index, row in enumerate(self.rows):
            if row.path in parents:
                levels[len(row.path)].append(index)
        return levels[:_MOST_LEVELS]

    def total(self, per_interval: Floats) -> Floats:
        """For each row, the sum over its intervals; NaN if any of them is."""
        totals = self._sum(np.nan_to_num(per_interval))
        totals[self._sum(np.isnan(per_interval)) > 0] = np.nan
        return totals

    def _sum(self, per_interval: Floats | NDArray[np.bool_]) -> Floats:
        running = np.concatenate([[0.0], np.cumsum(per_interval)])
        spans = running[self._last] - running[self._first]
        return np.bincount(self._owner, spans, len(self.rows)).astype(float)
