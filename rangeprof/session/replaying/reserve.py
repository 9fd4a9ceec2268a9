"""Replay processes that are started ahead. This loads no heavy library, so it can come first."""

import os
import sys

from .worker import Worker

_MOST_PAIRS = 6


def most_pairs() -> int:
    """Of processes that are worth opening at once."""
    return max(1, min(_MOST_PAIRS, len(os.sched_getaffinity(0)) // 2))


class Reserve:
    def __init__(self, timeout: float) -> None:
        self._timeout = timeout
        self._started: list[Worker] = []

    def fill(self) -> None:
        while sys.platform == "linux" and len(self._started) < 2 * most_pairs():
            self._started.append(Worker(self._timeout))

    def take(self) -> Worker:
        return self._started.pop(0) if self._started else Worker(self._timeout)

    def close(self) -> None:
        while self._started:
            self._started.pop().close()
