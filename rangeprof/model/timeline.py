"""What a live run adds to a Profile: whole frames, the tail of each range, and figures over time.

Every time is in nanoseconds since the timeline's origin, for the CPU and the GPU alike.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

from .counters import Counter

CPU_TIME, FRAME_TIME = "cpu_time_ns", "frame_time_ns"
CPU_COUNTER = Counter(
    CPU_TIME, "ns", "CPU", "Time in the range, less its waits for the GPU or the display", "timer"
)
GPU, CPU, DISPLAY = LIMITS = "gpu", "cpu", "display"
Path = tuple[str, ...]


class Span(NamedTuple):
    """One occurrence of a range. The two times leave out the gaps between start and end."""

    path: Path
    gpu_time_ns: int
    cpu_time_ns: int
    cpu_start_ns: int
    cpu_end_ns: int
    gpu_start_ns: int | None  # None if it gave the GPU nothing to do
    gpu_end_ns: int | None


class Times(NamedTuple):
    """Every occurrence of a range in one frame, added up."""

    gpu_time_ns: int
    cpu_time_ns: int
    occurrences: int


@dataclass(frozen=True)
class Frame:
    number: int  # from 1
    thread: int  # from 0, in the order of their first frames
    limit: str  # one of LIMITS
    spans: list[Span] = field(repr=False)  # parents first; the first is the whole frame

    @property
    def frame_time_ns(self) -> int:
        """From the end of the frame before to the end of this one."""
        return self.spans[0].cpu_end_ns - self.spans[0].cpu_start_ns

    @property
    def length_ns(self) -> int:
        """What makes it slow. A GPU that runs frames behind holds up a later frame's swap."""
        return max(self.frame_time_ns, self.gpu_time_ns)

    @property
    def gpu_time_ns(self) -> int:
        return self.spans[0].gpu_time_ns

    @property
    def cpu_time_ns(self) -> int:
        return self.spans[0].cpu_time_ns

    @cached_property
    def ranges(self) -> dict[Path, Times]:
        found: dict[Path, Times] = {}
        for path, gpu, cpu, *_ in self.spans:
            so_far = found.get(path, (0, 0, 0))
            found[path] = Times(so_far[0] + gpu, so_far[1] + cpu, so_far[2] + 1)
        return found

    def __getitem__(self, path: str | Sequence[str]) -> Times:
        """`frame["shadow"]`, `frame["bloom", "upsample"]`, or `frame[()]` for all of it."""
        return self.ranges[(path,) if isinstance(path, str) else tuple(path)]


class Tail(NamedTuple):
    median: float
    p99: float
    worst: float


class RangeTails(NamedTuple):
    frames: int  # in which the range ran
    gpu_time_ns: Tail
    cpu_time_ns: Tail


class Track(NamedTuple):
    """A figure over time. In a long run a point stands for many samples, and `values` is a mean."""

    name: str
    unit: str
    times_ns: list[int]  # of each point's first sample
    values: list[float | None]  # None where every sample failed
    lows: list[float | None]
    highs: list[float | None]


class Event(NamedTuple):
    """Something that took a while, outside any frame. Those of one track may overlap."""

    track: str
    name: str
    start_ns: int
    end_ns: int
    details: dict[str, str | float]


@dataclass
class Timeline:
    origin_ns: int  # on CLOCK_MONOTONIC
    duration_ns: int
    tracks: list[Track]  # frame_time_ns, gpu_time_ns and cpu_time_ns, then sampled counters
    events: list[Event] = field(default_factory=list)
    # The rest is empty where no frames were followed, as in `rangeprof monitor`.
    frames: int = 0
    frame_time_ns: Tail | None = None
    limits: dict[str, int] = field(default_factory=dict)  # how many frames each one limited
    ranges: dict[Path, RangeTails] = field(default_factory=dict)
    slowest: list[Frame] = field(default_factory=list)  # the slowest first
    recent: list[Frame] = field(default_factory=list)  # the last frames, in order

    @property
    def limit(self) -> str | None:
        """What limited most frames."""
        return max(self.limits, key=self.limits.__getitem__, default=None)

    def to_json(self) -> dict[str, Any]:
        return {
            "origin_ns": self.origin_ns,
            "duration_ns": self.duration_ns,
            "frames": self.frames,
            FRAME_TIME: self.frame_time_ns and self.frame_time_ns._asdict(),
            "limit": self.limit,
            "limits": self.limits,
            "ranges": [
                {"path": path, "frames": n, "gpu_time_ns": gpu._asdict(), CPU_TIME: cpu._asdict()}
                for path, (n, gpu, cpu) in self.ranges.items()
            ],
            "slowest": list(map(_frame_to_json, self.slowest)),
            "recent": list(map(_frame_to_json, self.recent)),
            "tracks": [track._asdict() for track in self.tracks],
            "events": [event._asdict() for event in self.events],
        }

    @classmethod
    def from_json(cls, entry: dict[str, Any]) -> Timeline:
        """Raises KeyError, TypeError or ValueError for anything that `to_json` cannot write."""
        return cls(
            _whole(entry["origin_ns"]),
            _whole(entry["duration_ns"]),
            list(map(_track, entry["tracks"])),
            list(map(_event, entry["events"])),
            _whole(entry["frames"]),
            None if entry[FRAME_TIME] is None else _tail(entry[FRAME_TIME]),
            {_limit(limit): _whole(count) for limit, count in entry["limits"].items()},
            {
                _path(row): RangeTails(
                    _whole(row["frames"]), _tail(row["gpu_time_ns"]), _tail(row[CPU_TIME])
                )
                for row in entry["ranges"]
            },
            list(map(_frame, entry["slowest"])),
            list(map(_frame, entry["recent"])),
        )


def _frame_to_json(frame: Frame) -> dict[str, Any]:
    return {
        "number": frame.number,
        "thread": frame.thread,
        "limit": frame.limit,
        FRAME_TIME: frame.frame_time_ns,
        "spans": [span._asdict() for span in frame.spans],
    }


def _number(value: Any) -> float:
    if not abs(value) < 1e30:
        raise ValueError(f"its timeline holds the number {value}")
    return float(value)


def _whole(value: Any) -> int:
    _number(value)
    return int(value)


def _path(entry: dict[str, Any]) -> Path:
    return tuple(map(str, entry["path"]))


def _limit(name: str) -> str:
    if name not in LIMITS:
        raise ValueError(f"a frame's limit is {name!r}")
    return name


def _tail(entry: dict[str, Any]) -> Tail:
    return Tail(*(_number(entry[name]) for name in Tail._fields))


def _span(entry: dict[str, Any]) -> Span:
    gpu, cpu, start, end = (_whole(entry[name]) for name in Span._fields[1:5])
    if entry["gpu_start_ns"] is None:
        return Span(_path(entry), gpu, cpu, start, end, None, None)
    on_gpu = _whole(entry["gpu_start_ns"]), _whole(entry["gpu_end_ns"])
    return Span(_path(entry), gpu, cpu, start, end, *on_gpu)


def _frame(entry: dict[str, Any]) -> Frame:
    spans = list(map(_span, entry["spans"]))
    if not spans or spans[0].path:
        raise ValueError("a frame of its timeline does not start with the whole frame")
    return Frame(_whole(entry["number"]), _whole(entry["thread"]), _limit(entry["limit"]), spans)


def _track(entry: dict[str, Any]) -> Track:
    times = list(map(_whole, entry["times_ns"]))
    columns = [[v if v is None else _number(v) for v in entry[name]] for name in Track._fields[3:]]
    if any(len(column) != len(times) for column in columns):
        raise ValueError(f"the columns of its track {entry['name']!r} differ in length")
    return Track(str(entry["name"]), str(entry["unit"]), times, *columns)


def _event(entry: dict[str, Any]) -> Event:
    details = {k: v if isinstance(v, str) else _number(v) for k, v in entry["details"].items()}
    times = _whole(entry["start_ns"]), _whole(entry["end_ns"])
    return Event(str(entry["track"]), str(entry["name"]), *times, details)
