"""What `--explain` adds to a Profile: verdicts, findings, and what the frame draws with and to."""

from __future__ import annotations

from collections.abc import Iterable, Sized
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

Path = tuple[str, ...]
Cause = Literal[
    "pixel shading",
    "texturing",
    "memory bandwidth",
    "geometry",
    "blending",
    "draw submission",
    "rasterisation",
    "colour output",
    "compute shading",
    "transfers",
    "unclear",
]


class Timing(NamedTuple):
    time_ns: float  # the best of several replays
    noise_ns: float  # how much shorter it could be, going by the second best


@dataclass
class Verdict:
    cause: Cause
    sentence: str  # with the evidence, and the most that a fix could save
    advice: str = ""
    saves_at_most_ns: float | None = None
    experiments: dict[str, Timing] = field(default_factory=dict)


@dataclass
class Finding:
    kind: str  # a cause, or "overdraw", "small triangles", "no samples", "redundant state", "stall"
    path: Path
    sentence: str
    advice: str
    saves_at_most_ns: float | None  # of GPU time; None where the cost is the CPU's
    site: str = ""


@dataclass
class Image:
    """A texture, an image that is drawn to, or a buffer."""

    name: str
    kind: str
    size: tuple[int, ...]  # texels along each axis; empty for a buffer
    format: str  # or what a buffer is used for
    bytes: int
    picture: int | None = None  # in `Explanation.pictures`
    shown: str = ""  # how the picture was made from values that a screen cannot show


@dataclass
class Shot:
    """The render target as it stood after an event."""

    event: int
    images: list[Image]


@dataclass
class Program:
    name: str
    stages: list[tuple[str, str]]  # each stage's name and source


@dataclass
class Overdraw:
    target: str
    mean: float  # fragments written to each pixel that got any
    most: int
    covered: float  # the share of the target's pixels that got any
    picture: int


@dataclass
class Events:
    """Each piece of work in the frame, as columns. Texts are indices into `names`."""

    names: list[str]
    call: list[int]
    role: list[int]
    site: list[int]
    program: list[int | None]  # in `Explanation.programs`
    values: dict[str, list[float | None]]  # by counter


@dataclass
class Detail:
    """Of one range."""

    path: Path
    spans: list[tuple[int, int]]  # the events of each occurrence, half-open
    resources: list[int]  # in `Explanation.resources`
    verdict: Verdict | None = None
    overdraw: Overdraw | None = None


@dataclass
class Explanation:
    findings: list[Finding]  # the most useful first
    ranges: list[Detail]
    events: Events
    shots: list[Shot]
    programs: list[Program]
    resources: list[Image]
    pictures: list[bytes]  # WebP

    def verdicts(self) -> dict[Path, Verdict]:
        return {each.path: each.verdict for each in self.ranges if each.verdict}


def to_json(explanation: Explanation) -> Any:
    import msgspec

    return msgspec.to_builtins(explanation)


def from_json(document: object) -> Explanation:
    """Raises ValueError unless it has the right shape."""
    import msgspec

    found = msgspec.convert(document, Explanation)
    events, count = found.events, len(found.events.call)
    images = [*found.resources, *(image for shot in found.shots for image in shot.images)]
    pictured: list[Image | Overdraw] = [
        *images,
        *(each.overdraw for each in found.ranges if each.overdraw),
    ]
    references: list[tuple[Iterable[int | None], int]] = [
        ([*events.call, *events.role, *events.site], len(events.names)),
        (events.program, len(found.programs)),
        ((shot.event for shot in found.shots), count),
        ((edge for each in found.ranges for span in each.spans for edge in span), count + 1),
        ((index for each in found.ranges for index in each.resources), len(found.resources)),
        ((each.picture for each in pictured), len(found.pictures)),
    ]
    columns: list[Sized] = [events.role, events.site, events.program, *events.values.values()]
    if any(len(column) != count for column in columns):
        raise ValueError("the columns of its events differ in length")
    if any(not 0 <= i < size for indices, size in references for i in indices if i is not None):
        raise ValueError("its explanation refers to something that it does not hold")
    return found
