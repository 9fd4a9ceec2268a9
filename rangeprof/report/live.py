"""A live or monitored run for a terminal, while it goes on and once it has ended."""

from collections import defaultdict

from ..model.counters import TIME
from ..model.profile import Profile
from ..model.timeline import CPU_TIME, Frame, Path, Tail, Timeline
from . import summary
from .graphs import graph
from .table import WIDTH, Column, bar, laid_out, tree, wrapped
from .text import percent, quantity, safe

_LIMITS = {"gpu": "GPU", "cpu": "CPU", "display": "display"}
_LISTED = 5  # of the slowest frames


def _time(nanoseconds: float) -> str:
    return quantity(nanoseconds, "ns")


def _pace(timeline: Timeline) -> list[str]:
    if not (tail := timeline.frame_time_ns):
        return [f"for {_time(timeline.duration_ns)}"]
    shares = sorted(timeline.limits.items(), key=lambda item: -item[1])
    limits = (
        f"the {_LIMITS[name]} in {percent(100 * n / max(1, timeline.frames))}" for name, n in shares
    )
    rate = quantity(1e9 / max(1, tail.median), "count")
    return [
        "frame time {} ({rate} a second), p99 {}, worst {}".format(*map(_time, tail), rate=rate),
        f"limited by {' and '.join(limits)} of frames",
    ]


def _tails(title: str, tails: list[Tail]) -> list[Column]:
    columns = zip((title, "p99", "worst"), zip(*tails, strict=True), strict=True)
    return [Column(name, list(map(_time, values))) for name, values in columns]


def _ranges(profile: Profile, timeline: Timeline, width: int, now: dict[Path, float] | None) -> str:
    rows = [row for row in profile.ranges if row.path in timeline.ranges]
    frames, gpu, cpu = map(list, zip(*(timeline.ranges[row.path] for row in rows), strict=True))
    totals = [tail.median * count for tail, count in zip(gpu, frames, strict=True)]
    bars = ["", *(bar(total / (totals[0] or 1)) for total in totals[1:])]
    on_gpu, on_cpu = _tails("GPU", gpu), _tails("CPU", cpu)
    latest = (
        [Column("GPU now", [_time(now[r.path]) if r.path in now else "" for r in rows])]
        if now
        else []
    )
    extras = [Column("", bars, "left")]
    for name in "draws", "dispatches":
        if any(row.values.get(name) for row in rows):
            cells = [quantity(row.values[name] or 0, "count") for row in rows]
            extras.append(Column(safe(profile.counters[name].label), cells))
    if min(frames) < timeline.frames:
        extras.insert(1, Column("frames", [f"{each:,}" for each in frames]))
    columns = [
        Column("range", tree(rows), "left"),
        *latest,
        *on_gpu,
        extras[0],
        *on_cpu,
        *extras[1:],
    ]
    for spared in *extras[::-1], on_cpu[1], *(on_cpu[2:] + on_gpu[1:]) * (now is not None):
        if sum(column.width + 2 for column in columns) - 2 > width and (
            now is not None or not spared.title
        ):
            columns = [column for column in columns if column is not spared]
    return laid_out(columns)


def cause(frame: Frame, timeline: Timeline) -> str:
    """The range whose own time, without its children's, is furthest above its median."""
    excess: dict[tuple[str, Path], float] = defaultdict(float)
    for path, times in frame.ranges.items():
        usual = timeline.ranges.get(path)
        medians = 0.0, 0.0
        if usual and usual.frames > timeline.frames / 2:
            medians = usual.gpu_time_ns.median, usual.cpu_time_ns.median
        for side, time, median in zip(("GPU", "CPU"), times, medians, strict=False):
            more = time - median
            excess[side, path] += more
            excess[side, path[:-1]] -= more if path else 0
    # A GPU that waits for a late call takes as much longer as the CPU does.
    (side, path), most = max(excess.items(), key=lambda e: e[1] * (1.25 if e[0][0] == "CPU" else 1))
    late = frame.length_ns - (timeline.frame_time_ns.median if timeline.frame_time_ns else 0)
    if late <= 0.05 * frame.length_ns:
        return ""
    if most < 0.25 * late:
        slower = sum(more for (side, _), more in excess.items() if side == "CPU")
        return "spread over the CPU's ranges" if slower > late / 2 else "waiting for the driver"
    return f"{side} +{_time(most)} " + (f"in {safe('/'.join(path))}" if path else "between ranges")


def _slowest(timeline: Timeline) -> str:
    frames = timeline.slowest[:_LISTED]
    columns = [
        Column("slowest frames", [f"{frame.number:,}" for frame in frames]),
        Column("at", [f"{frame.spans[0].cpu_start_ns / 1e9:.2f} s" for frame in frames]),
        Column("time", [_time(frame.frame_time_ns) for frame in frames]),
        Column("GPU", [_time(frame.gpu_time_ns) for frame in frames]),
        Column("CPU", [_time(frame.cpu_time_ns) for frame in frames]),
        Column("most of the excess", [cause(frame, timeline) for frame in frames], "left"),
    ]
    return laid_out(columns)


def _graphs(timeline: Timeline, width: int, height: int, running: bool) -> list[str]:
    drawn = (
        track for track in timeline.tracks if not running or track.name not in (TIME, CPU_TIME)
    )
    return [line for track in drawn for line in graph(track, width, height, running)]


def _heading(profile: Profile, timeline: Timeline) -> list[str]:
    return summary.heading(profile.device, profile.frame, profile.replay) + _pace(timeline)


def glance(profile: Profile, width: int, height: int, now: dict[Path, float]) -> list[str]:
    """The run so far. `now` has the ranges' latest GPU times."""
    timeline = profile.timeline
    assert timeline
    lines = ["─" * width, *(line[:width] for line in _heading(profile, timeline))]
    if timeline.frames:
        lines += ["", *_ranges(profile, timeline, width, now).splitlines()]
    tall = (
        1 if timeline.frames else min(3, max(1, (height - len(lines) - 1) // len(timeline.tracks)))
    )
    return [*lines, "", *_graphs(timeline, width, tall, running=True)]


def render(profile: Profile) -> str:
    timeline = profile.timeline or Timeline(0, 0, [])
    framed = () in timeline.ranges
    blocks = [
        wrapped(_heading(profile, timeline)),
        _ranges(profile, timeline, WIDTH, None) if framed else "",
        "\n".join(_graphs(timeline, WIDTH, 1 if framed else 3, running=False)),
        _slowest(timeline) if len(timeline.slowest) > 1 else "",
        wrapped(summary.footnotes(profile)),
    ]
    return "\n\n".join(filter(None, blocks)) + "\n"
