"""A Profile as a trace in Perfetto's own format, with everything on one clock.

The few messages are written here, since Google's protobuf package would have to agree with the
version that the profiled program's environment has. Their numbers are those of
perfetto_trace.proto.
"""

import heapq
import struct
from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from ..model.counters import TIME
from ..model.profile import Profile, Range
from ..model.timeline import Event, Frame, Path, Timeline, Track
from . import summary

_BEGIN, _END, _INSTANT, _COUNTER = 1, 2, 3, 4  # TrackEvent.Type
_UNITS = {"ns": 1, "count": 2, "bytes": 3}  # CounterDescriptor.Unit
_EXPLICIT_ORDER = 3
_Value = int | float | str | bytes


def _varint(number: int) -> bytes:
    out, number = bytearray(), number % 2**64
    while number > 0x7F:
        out.append(number & 0x7F | 0x80)
        number >>= 7
    return bytes(out) + bytes([number])


def _field(number: int, value: _Value) -> bytes:
    if isinstance(value, int):
        return _varint(number << 3) + _varint(value)
    if isinstance(value, float):
        return _varint(number << 3 | 1) + struct.pack("<d", value)
    data = value.encode(errors="replace") if isinstance(value, str) else value
    return _varint(number << 3 | 2) + _varint(len(data)) + data


def _annotation(name: str, value: _Value) -> bytes:
    kind = 4 if isinstance(value, int) else 5 if isinstance(value, float) else 6
    return _field(4, _field(10, name) + _field(kind, value))


def _labelled(name: str, details: Mapping[str, _Value]) -> bytes:
    return _field(23, name) + b"".join(_annotation(*detail) for detail in details.items())


class _Slice(NamedTuple):
    depth: int
    name: str
    start: int
    end: int
    details: Mapping[str, _Value]


class _Trace:
    def __init__(self, title: str, origin_ns: int) -> None:
        self.packets: list[bytes] = []
        self._origin, self._tracks = origin_ns, 1
        self._packet(_field(60, _field(1, 1) + _field(2, title) + _field(11, _EXPLICIT_ORDER)))

    def _packet(self, body: bytes) -> None:
        self.packets.append(_field(1, body + _field(10, 1)))  # trusted_packet_sequence_id

    def track(self, name: str, counter: bytes = b"") -> int:
        self._tracks += 1
        place = _field(5, 1) + _field(12, self._tracks)  # parent_uuid, sibling_order_rank
        self._packet(_field(60, _field(1, self._tracks) + _field(2, name) + place + counter))
        return self._tracks

    def _event(self, track: int, time: int, kind: int, rest: bytes = b"") -> None:
        event = _field(9, kind) + _field(11, track) + rest
        self._packet(_field(8, max(0, self._origin + time)) + _field(11, event))

    def slices(self, name: str, slices: Iterable[_Slice]) -> None:
        """Parents first, and in order of time."""
        track, ends, now = self.track(name), list[int](), -self._origin
        for each in *slices, None:
            while len(ends) > (each.depth if each else 0):
                self._event(track, now := max(now, ends.pop()), _END)
            if each:
                now = max(now, each.start)
                self._event(track, now, _BEGIN, _labelled(each.name, each.details))
                ends.append(each.end)

    def marks(self, name: str, marks: Iterable[tuple[str, Mapping[str, _Value]]]) -> None:
        track = self.track(name)
        for mark in marks:
            self._event(track, 0, _INSTANT, _labelled(*mark))

    def counter(self, track: Track) -> None:
        """A point that stands for many frames shows the slowest."""
        unit = _field(3, _UNITS[track.unit]) if track.unit in _UNITS else _field(6, track.unit)
        number = self.track(track.name, _field(8, unit))
        values = track.highs if track.unit == "ns" else track.values
        for time, value in zip(track.times_ns, values, strict=True):
            if value is not None:
                self._event(number, time, _COUNTER, _field(44, float(value)))


def _frames(trace: _Trace, frames: list[Frame], suffix: str) -> None:
    cpu, gpu = [], []
    for frame in frames:
        for span in sorted(frame.spans, key=lambda s: (s.cpu_start_ns, -s.cpu_end_ns, len(s.path))):
            details: dict[str, _Value] = {TIME: span.gpu_time_ns, "cpu_time_ns": span.cpu_time_ns}
            details |= {} if span.path else {"number": frame.number, "limit": frame.limit}
            head = len(span.path), span.path[-1] if span.path else "frame"
            cpu.append(_Slice(*head, span.cpu_start_ns, span.cpu_end_ns, details))
            if span.gpu_start_ns is not None and span.gpu_end_ns is not None:
                gpu.append(_Slice(*head, span.gpu_start_ns, span.gpu_end_ns, details))
    trace.slices(f"CPU{suffix}", cpu)
    trace.slices(f"GPU{suffix}", gpu)


def _lanes(events: list[Event]) -> list[list[_Slice]]:
    """Slices of one track must nest, so events that overlap go on tracks of their own."""
    lanes: list[list[_Slice]] = []
    busy: list[tuple[int, int]] = []  # until when, and which
    free: list[int] = []
    for event in sorted(events, key=lambda each: each.start_ns):
        while busy and busy[0][0] <= event.start_ns:
            heapq.heappush(free, heapq.heappop(busy)[1])
        lane = heapq.heappop(free) if free else len(lanes)
        lanes += [[]] * (lane == len(lanes))
        lanes[lane].append(_Slice(0, event.name, event.start_ns, event.end_ns, event.details))
        heapq.heappush(busy, (event.end_ns, lane))
    return lanes


def _details(row: Range) -> dict[str, _Value]:
    known = {name: value for name, value in row.values.items() if value is not None}
    return {"count": row.count, **known, **{name: str(why) for name, why in row.missing.items()}}


def _medians(trace: _Trace, rows: list[Range]) -> None:
    """A replayed frame has durations and no times, so its rows go end to end.

    A row without one gets no slice, and its name goes before those of its children.
    """
    slices, untimed = [], []
    drawn: dict[Path, int] = {}  # the depth of its children
    reached: dict[Path | None, int] = defaultdict(int)
    for row in rows:
        if (time := row.values.get(TIME)) is None:
            untimed.append(("/".join(row.path) or "frame", _details(row)))
            continue
        above = (row.path[:length] for length in reversed(range(len(row.path))))
        parent = next((path for path in above if path in drawn), None)
        depth = 0 if parent is None else drawn[parent]
        start, end = reached[parent], reached[parent] + round(time)
        drawn[row.path], reached[row.path], reached[parent] = depth + 1, start, end
        name = "/".join(row.path[len(parent or ()) :]) or "frame"
        slices.append(_Slice(depth, name, start, end, _details(row)))
    if slices:
        trace.slices("GPU, medians end to end", slices)
    if untimed:
        trace.marks("Ranges without a time", untimed)


def render(profile: Profile) -> bytes:
    timeline = profile.timeline or Timeline(0, 0, [])
    parts = profile.frame.get("program"), summary.device_line(profile.device)
    trace = _Trace(" · ".join(str(part) for part in parts if part), timeline.origin_ns)
    threads: dict[int, list[Frame]] = defaultdict(list)
    for _, frame in sorted(
        {each.number: each for each in timeline.slowest + timeline.recent}.items()
    ):
        threads[frame.thread].append(frame)
    for thread, frames in sorted(threads.items()):
        _frames(trace, frames, f", thread {thread}" * (len(threads) > 1))
    named: dict[str, list[Event]] = defaultdict(list)
    for event in timeline.events:
        named[event.track].append(event)
    for name, events in named.items():
        for lane in _lanes(events):
            trace.slices(name, lane)
    if not profile.timeline:
        _medians(trace, profile.ranges)
    for track in timeline.tracks:
        trace.counter(track)
    return b"".join(trace.packets)
