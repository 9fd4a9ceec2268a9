"""What verdicts and findings are drawn from."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from .counters import TIME
from .explanation import Detail, Explanation, Path
from .profile import Profile

# The experiments, each a replay with this done to the draws of one range.
UNCHANGED = "nothing changed"
SCISSOR = "a 1×1 scissor"
TRIVIAL = "a trivial fragment shader"
TINY = "2×2 textures"
DOUBLED = "every texture fetch doubled"
OPAQUE = "no blending"
UNWRITTEN = "a trivial shader and no colour written"
FEW = "a few vertices a draw and no pixels"
NO_DRAWS = "no draws"
PER_PIXEL = SCISSOR, TRIVIAL, TINY, OPAQUE, UNWRITTEN


class Fact(NamedTuple):
    """Of one event, beyond its counters."""

    triangles: bool  # it draws no points or lines
    pixels: float | None  # that it covers, whether or not they pass the depth and stencil tests
    blends: bool
    stores: bool  # it writes other than to its target, and so needs no samples to be of use
    stalls: bool  # it is a readback that waits for work of the same frame


class Redundant(NamedTuple):
    """The calls of one range that set state to what it is already."""

    path: Path
    calls: dict[str, int]
    site: str  # of the work that most of them come before


class Workload(NamedTuple):
    """What one range does."""

    time_ns: float
    frame_ns: float
    counters: Mapping[str, float | None]
    occurrences: int
    calls: Counter[str]  # by role
    times: Mapping[str, float]  # likewise, of each event timed by itself
    submitted: float  # primitives
    primitives: float  # that reach the rasteriser
    pixels: float  # that they cover
    blended: float  # the share of its draws' time with blending on
    program: str  # the one with most of the time


@dataclass
class Evidence:
    profile: Profile
    explanation: Explanation
    facts: list[Fact]
    redundant: list[Redundant]

    @cached_property
    def details(self) -> dict[Path, Detail]:
        return {detail.path: detail for detail in self.explanation.ranges}

    @cached_property
    def times(self) -> list[float]:
        return [time or 0 for time in self.explanation.events.values[TIME]]

    @cached_property
    def own_events(self) -> dict[Path, list[int]]:
        """Of each range, without those of the ranges in it."""
        owners = {e: path for path in sorted(self.details, key=len) for e in self.events(path)}
        found = defaultdict(list)
        for event, path in owners.items():
            found[path].append(event)
        return found

    def events(self, path: Path) -> list[int]:
        return [event for span in self.details[path].spans for event in range(*span)]

    def time(self, path: Path) -> float:
        return self.profile[path].values[TIME] or 0

    def total(self, events: Iterable[int]) -> float:
        return sum(self.times[event] for event in events)

    def share(self, events: Sequence[int], path: Path) -> float:
        """Their time within a range. Timed by themselves all events take longer, and this is the
        greater of what is left if that is taken off evenly, or in proportion."""
        every, own, whole = self.events(path), self.total(events), self.time(path)
        total = self.total(every) or 1
        return min(
            max(own * whole / total, own - len(events) * (total - whole) / len(every)), whole
        )

    def role(self, event: int) -> str:
        return self.explanation.events.names[self.explanation.events.role[event]]

    def blended(self, events: Iterable[int]) -> float:
        draws = [event for event in events if self.role(event) == "draw"]
        return self.total(e for e in draws if self.facts[e].blends) / (self.total(draws) or 1)

    def primitives(self, event: int) -> tuple[float, float] | None:
        """How many of them reach the rasteriser, and the pixels that they cover."""
        counts, pixels = self.explanation.events.values.get("clipper_out"), self.facts[event].pixels
        count = counts[event] if counts and self.role(event) == "draw" else None
        return (count, pixels) if count and pixels is not None else None

    def _dearest(self, events: Iterable[int], column: Sequence[int | None]) -> int | None:
        times: dict[int, float] = defaultdict(float)
        for event in events:
            if (key := column[event]) is not None:
                times[key] += self.times[event]
        return max(times, key=times.__getitem__, default=None)

    def site(self, events: Iterable[int]) -> str:
        """The Python line with most of their time."""
        found = self._dearest(events, self.explanation.events.site)
        return "" if found is None else self.explanation.events.names[found]

    def workload(self, path: Path) -> Workload:
        events, times = self.events(path), defaultdict[str, float](float)
        for event in events:
            times[self.role(event)] += self.times[event]
        submitted = self.explanation.events.values.get("primitives")
        sizes = list(filter(None, map(self.primitives, events)))
        dearest = self._dearest(events, self.explanation.events.program)
        program = None if dearest is None else self.explanation.programs[dearest]
        return Workload(
            self.time(path),
            self.time(()),
            self.profile[path].values,
            len(self.details[path].spans),
            Counter(map(self.role, events)),
            times,
            sum(submitted[event] or 0 for event in events) if submitted else 0,
            sum(count for count, _ in sizes),
            sum(pixels for _, pixels in sizes),
            self.blended(events),
            program.name if program and program.stages else "",
        )
