"""Tracks as graphs in a terminal."""

from statistics import fmean

from ..model.sampled import throttles
from ..model.timeline import Track
from .text import quantity, safe

_BLOCKS = " ▁▂▃▄▅▆▇█"
_LABEL, _FIGURES = 20, 30


def _peaks(track: Track, width: int, running: bool) -> list[float | None]:
    """The highest value in each column, so that one slow frame among thousands still shows."""
    times = track.times_ns
    if len(times) <= width:
        return (
            track.highs if running else [track.highs[n * len(times) // width] for n in range(width)]
        )
    columns: dict[int, list[float]] = {}
    for time, value in zip(times, track.highs, strict=True):
        column = (time - times[0]) * width // max(1, times[-1] - times[0] + 1)
        columns.setdefault(column, []).extend([] if value is None else [value])
    peaks: list[float | None] = [None]
    for column in range(width):  # one without a point lies within the point before
        peaks.append(max(columns[column], default=None) if column in columns else peaks[-1])
    return peaks[1:]


def _bars(peaks: list[float | None], top: float, height: int) -> list[str]:
    def cell(value: float | None, row: int) -> str:
        if value is None:
            return " " if row else "?"
        eighths = max(1, round(value / top * height * 6.5))  # clear of the graph above
        return _BLOCKS[min(max(eighths - 8 * row, 0), 8)]

    return ["".join(cell(value, row) for value in peaks) for row in reversed(range(height))]


def graph(track: Track, width: int, height: int, running: bool = False) -> list[str]:
    """From zero to its highest value, or to 100%. While `running`, with the latest value."""
    values, highs = ([v for v in column if v is not None] for column in (track.values, track.highs))
    name, room = safe(track.name), max(8, width - _LABEL - _FIGURES)
    lines = [name] * (len(name) >= _LABEL)
    label = ("" if lines else name).ljust(_LABEL)
    if not values or not highs:
        return [*lines, f"{label}no samples"]
    if track.unit == "flags":
        seen = dict.fromkeys(word for value in dict.fromkeys(highs) for word in throttles(value))
        now = f"{', '.join(throttles(highs[-1])) or 'none'}; so far: " * running
        return [*lines, label + now + (", ".join(seen) or "none")]
    top = 100 if track.unit == "percent" else max(highs)
    first = ("now", values[-1]) if running else ("mean", fmean(values))
    figures = "  ".join(
        f"{word} {quantity(v, track.unit):>9}" for word, v in (first, ("max", max(highs)))
    )
    *above, last = _bars(_peaks(track, room, running), top or 1, height)
    return [
        *lines,
        *((" " * _LABEL + row).rstrip() for row in above),
        f"{label}{last:{room}} {figures}",
    ]
