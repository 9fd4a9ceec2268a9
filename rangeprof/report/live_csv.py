"""A live run as CSV, with a row for each range, or a monitored one with a row for each sample."""

import csv
import io
from collections.abc import Iterator

from ..model.profile import Profile, plain
from ..model.timeline import Timeline
from .spreadsheet import cell


def _ranges(profile: Profile, timeline: Timeline) -> Iterator[list[object]]:
    tails = [f"{side}_time_{figure}_ns" for side in ("gpu", "cpu") for figure in ("p99", "worst")]
    yield ["range", "count", *map(cell, profile.counters), *tails, "frames"]
    for row in profile.ranges:
        frames, gpu, cpu = timeline.ranges[row.path]
        path = cell("/".join(row.path)) if row.path else "(frame)"
        yield [path, row.count, *row.values.values(), *map(plain, gpu[1:] + cpu[1:]), frames]


def _samples(timeline: Timeline) -> Iterator[list[object]]:
    tracks = timeline.tracks
    rates = (
        "_per_s" * (t.unit.endswith("/second") and not t.name.endswith(("_per_s", "_second")))
        for t in tracks
    )
    yield ["time_s", *(cell(track.name + rate) for track, rate in zip(tracks, rates, strict=True))]
    columns = [dict(zip(track.times_ns, track.values, strict=True)) for track in tracks]
    for time in sorted({time for column in columns for time in column}):
        yield [time / 1e9, *(plain(column.get(time)) for column in columns)]


def render(profile: Profile) -> str:
    timeline, out = profile.timeline or Timeline(0, 0, []), io.StringIO()
    framed = all(row.path in timeline.ranges for row in profile.ranges)
    rows = _ranges(profile, timeline) if framed else _samples(timeline)
    csv.writer(out, lineterminator="\n").writerows(rows)
    return out.getvalue()
