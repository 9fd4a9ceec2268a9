"""Whether a GPU's counters give the right answer for a known workload."""

import os
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from ..engine.interfaces import Absent, Source
from ..engine.layout import Layout, Row
from ..model.errors import CannotMeasureError
from ..model.reasons import Reason, reason
from . import access


@contextmanager
def alone(on_gpu: bool = True) -> Iterator[None]:
    """Keep out the probes of the other APIs, which share a temporary folder and may share a GPU."""
    import fcntl

    folder = os.open(tempfile.gettempdir(), os.O_RDONLY)
    try:
        fcntl.flock(folder, fcntl.LOCK_EX if on_gpu else fcntl.LOCK_UN)
        yield
    finally:
        os.close(folder)


class _Launch:
    """A function that waits for its own work, as a workload."""

    layout = Layout([Row((), "frame", [(0, 1)])], [0])
    disturbed = False

    def __init__(self, run: Callable[[], object]) -> None:
        self._run = run

    def run(self, at_boundary: Callable[[int], object]) -> None:
        at_boundary(0)
        self._run()
        at_boundary(1)

    def restore(self) -> None: ...
    def occupy(self, seconds: float) -> None: ...
    def finish(self) -> None: ...


def counts(source: Source, counter: str, expected: int) -> list[Reason]:
    """Nothing, if the source counts so many for its whole workload."""
    if isinstance(source, Absent):
        return source.causes
    if isinstance(probed := source.probe(counter), Reason):
        return [probed]
    (job,) = source.plan([counter], 1)
    for _ in range(3):  # a brief piece of another process's work may have been counted too
        try:
            with alone():
                found = source.collect(job, lambda: None).samples[counter][0, 0]
        except CannotMeasureError as error:
            return [error.reason]
        if found == expected:
            return []
    return [reason("failed-self-check", f"{counter} is {found:,.0f} for {expected:,}")]


def hardware(
    device: access.Device, run: Callable[[], object], threads: int, loader: str = "EGL"
) -> list[Reason]:
    """Nothing, if `run` is counted rightly. It launches so many compute threads, and waits."""
    return counts(access.source(device, _Launch(run), loader), "compute_threads", threads)
