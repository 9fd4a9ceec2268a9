"""The two things that the engine works with. An API adds a workload, and a vendor a source."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

from ..model.counters import Counter
from ..model.reasons import Reason

if TYPE_CHECKING:
    from .layout import Floats, Layout


class Workload(Protocol):
    """Work that can be run again and again from the same state."""

    disturbed: bool  # another process took the device while this was timed

    @property
    def layout(self) -> Layout: ...

    def restore(self) -> None:
        """Return to the starting state, with the device idle and at its working clock."""

    def run(self, at_boundary: Callable[[int], object]) -> None:
        """Run once after `restore`, calling back with the index of each boundary."""

    def occupy(self, seconds: float) -> None:
        """Give the device other work for about so long, or with 0 the least, and do not wait."""

    def finish(self) -> None:
        """Wait until the device has done all that was submitted."""


class Job(NamedTuple):
    """Counters that are collected together."""

    source: str
    counters: tuple[str, ...]
    passes: int  # runs of the workload that one sample of them takes
    repeats: int


@dataclass
class Collected:
    samples: dict[str, Floats]  # for each counter, rows × repeats; NaN where there is no value
    missing: dict[str, dict[int, Reason]] = field(default_factory=dict)  # why, by counter and row
    notes: list[str] = field(default_factory=list)
    shared: bool = False  # another process used the GPU meanwhile
    device: dict[str, Any] = field(default_factory=dict)  # its state meanwhile, such as its clocks


# Told after each repeat how many are finished, and how to get what they have given.
Keep = Callable[[int, Callable[[], Collected]], object]


class Source(Protocol):
    def probe(self, name: str) -> Counter | Reason:
        """The counter, or why this device cannot give it."""

    def plan(self, counters: Sequence[str], repeat: int | None) -> list[Job]:
        """Jobs that cover the counters. It runs nothing; None leaves the repeats to the source."""

    def collect(self, job: Job, tick: Callable[[], object]) -> Collected:
        """Run the job, calling `tick` after each pass. Raises CannotMeasureError."""


class Absent:
    """Stands for a source that this machine lacks, and gives its first cause for every counter."""

    def __init__(self, *causes: Reason) -> None:
        self.causes = list(causes)

    def probe(self, name: str) -> Reason:
        return self.causes[0]

    def plan(self, counters: Sequence[str], repeat: int | None) -> list[Job]:
        raise AssertionError("no counter passed the probe")

    def collect(self, job: Job, tick: Callable[[], object]) -> Collected:
        raise AssertionError("no job was planned")
