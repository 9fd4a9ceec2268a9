"""Follows what a program encodes, and brackets each pass and copy with queries.

Each pass or copy gets a command buffer of its own, so that the device can be drained between any
two. The program's encoder goes on with a new native one, and its `finish` carries all the buffers.
"""

import sys
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from ..engine.commands import Mark, Marks
from ..engine.recorder import Device
from ..model.reasons import reason
from . import queries
from .queries import Queries, Query


def native(wrapper: Any) -> Any:
    """The library behind one of wgpu's objects."""
    return sys.modules[type(wrapper).__module__].lib


class Context:
    """One of the program's devices."""

    no_clock = reason("missing-extension", "timestamp queries")
    no_statistics = reason("missing-extension", "pipeline statistics queries")

    def __init__(self, device: Any, described: Device, features: set[str], queue: str) -> None:
        self.device, self.described, self.queue = device, described, queue
        timed = features.issuperset(queries.TIMESTAMPS)
        self.clock = Queries(device, statistics=False) if timed else None
        self.statistics = Queries(device, statistics=True) if queries.PIPELINE in features else None
        # A software rasteriser draws a pass tile by tile, so no moment lies between two draws.
        self.times_groups = queries.INSIDE_PASSES in features and not described["software"]
        self._scratch = described["software"] and device.create_buffer(size=4, usage="COPY_DST")

    def stamp(self, encoder: Any) -> Query | None:
        if self.clock is None:
            return None
        query = self.clock.take()
        encoder._write_timestamp(*query)
        # lavapipe takes the time only when its rasteriser next runs, which may be long after the
        # dispatch that follows. It does run at a barrier, and two writes to a buffer need one.
        for _ in range(2) if self._scratch else ():
            native(encoder).wgpuCommandEncoderClearBuffer(
                encoder._internal, self._scratch._internal, 0, 4
            )
        return query

    def nanoseconds(self, stamps: Iterable[Query]) -> dict[Query, int]:
        assert self.clock
        period = native(self.device).wgpuQueueGetTimestampPeriod(self.device.queue._internal)
        return {query: round(ticks * period) for query, (ticks,) in self.clock.read(stamps).items()}


@dataclass
class Stretch:
    """Of a pass, between two edges of the debug groups in it."""

    groups: Marks
    start: Query | None
    statistics: Query | None = None
    calls: Counter[str] = field(default_factory=Counter)


@dataclass
class Work:
    """A pass or a copy."""

    name: str
    ranges: Marks  # those of `rangeprof.range`
    groups: Marks  # the encoder's
    line: str | None
    is_pass: bool
    stretches: list[Stretch]
    end: Query | None = None
    counted: bool = True  # false if the program's own statistics query took the place of ours
    buffer: Any = None


@dataclass
class Encoding:
    """What is kept with one of the program's command encoders."""

    context: Context
    groups: list[Mark] = field(default_factory=list)
    works: list[Work] = field(default_factory=list)


def caller() -> str:
    """The function that is calling wgpu."""
    frame: Any = sys._getframe()
    while frame.f_back and str(frame.f_globals.get("__name__")).startswith(("wgpu", "rangeprof")):
        frame = frame.f_back
    owner = frame.f_locals.get("self")
    name = frame.f_code.co_name.strip("<>")
    return name if owner is None else f"{type(owner).__name__}.{name}"


def target(options: dict[str, Any]) -> str:
    """The label of a render pass's first attachment, or its size and format."""
    attached = [*options["color_attachments"], options.get("depth_stencil_attachment")]
    view = next((each["view"] for each in attached if each), None)
    if view is None:
        return "no target"
    texture = view.texture
    return str(view.label or texture.label or "{}×{} {}".format(*view.size[:2], texture.format))
