"""Where in a workload a process is, kept in memory that outlives its crash."""

from __future__ import annotations

import mmap
from collections.abc import Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .layout import Row

SIZE = 16


class Trail:
    """The steps that have been submitted and are not known to be finished."""

    def __init__(self, descriptor: int = -1) -> None:
        """`descriptor` is a file of `SIZE` bytes that another process maps too."""
        self._steps = memoryview(mmap.mmap(descriptor, SIZE)).cast("q")

    def at(self, start: int, end: int) -> None:
        self._steps[0], self._steps[1] = start, end

    def reach(self, end: int) -> None:
        self._steps[1] = end

    def finished(self) -> None:
        self._steps[0] = self._steps[1]

    def clear(self) -> None:
        self.at(0, 0)

    def place(self, rows: Sequence[Row]) -> str:
        """In words; nothing if no step is under way. A GPU lags, so it may be several ranges."""
        start, end = self._steps
        if start >= end or not rows:
            return ""
        first, last = (name_at(rows, step) for step in (start, end - 1))
        if first != last:
            return f"between {first or 'the frame'!r} and {last or 'the frame'!r}"
        return f"in the range {first!r}" if first else "outside every range"


def name_at(rows: Sequence[Row], step: int) -> str:
    """The path of the innermost row that holds a step."""
    holders = [row.path for row in rows if any(a <= step < b for a, b in row.spans)]
    return "/".join(holders[-1]) if holders else ""  # parents come first
