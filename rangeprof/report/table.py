"""A Profile as tables for a terminal. Columns that do not fit go on in another table below."""

import re
import textwrap
from itertools import groupby
from typing import NamedTuple

from ..model.counters import TIME, Counter
from ..model.profile import Profile, Range
from . import summary
from .text import percent, quantity, safe

WIDTH = 100
_MOST_NAME = 44
_GAP = 2
_BAR = 8
_NARROW = re.compile("[ -~µ×±…─-▟]*")


def _width(text: str) -> int:
    """In a terminal's cells."""
    if _NARROW.fullmatch(text):
        return len(text)
    from wcwidth import wcswidth  # which takes longer to load than most tables to print

    return int(wcswidth(text))


class Column(NamedTuple):
    title: str
    cells: list[str]
    align: str = "right"

    @property
    def width(self) -> int:
        measure = len if self.align == "right" else _width
        return max(map(measure, [self.title, *self.cells]))

    def lines(self) -> list[str]:
        width = self.width
        texts = self.title, "─" * width * bool(self.title), *self.cells
        if self.align == "right":
            return [text.rjust(width) for text in texts]
        return [text + " " * (width - _width(text)) for text in texts]


def _shortened(text: str, most: int) -> str:
    """From the middle, since names tend to differ at their ends."""
    keep = min(len(text), most)
    while _width(text) > most:
        short = f"{text[: keep // 2]}…{text[len(text) - keep // 2 :]}"
        if _width(short) <= most:
            return short
        keep -= 1
    return text


def tree(ranges: list[Range]) -> list[str]:
    last = {row.path[:-1]: row.path for row in ranges[1:]}
    names = ["frame"]
    for row in ranges[1:]:
        path = row.path
        above = ("  " if last.get(path[: n - 1]) == path[:n] else "│ " for n in range(1, len(path)))
        stem = "".join(above)[-20:] + ("└ " if last[path[:-1]] == path else "├ ")
        count = f" ×{row.count}" * (row.count > 1 and row.kind != "outside")
        room = _MOST_NAME - len(stem) - len(count)
        names.append(stem + _shortened(safe(path[-1]) if path else "", room) + count)
    return names


def bar(share: float) -> str:
    full, eighths = divmod(round(min(share, 1) * _BAR * 8), 8)
    return "█" * full + " ▏▎▍▌▋▊▉"[eighths].strip()


def _columns(profile: Profile, counter: Counter) -> list[Column]:
    name, rows = counter.name, profile.ranges
    values = [row.values[name] for row in rows]
    texts = {value: quantity(value, counter.unit) for value in set(values) if value is not None}
    cells = [
        summary.mark(row.missing.get(name)) if value is None else texts[value]
        for row, value in zip(rows, values, strict=True)
    ]
    columns = [Column(safe(counter.label), cells)]
    if name == TIME and (whole := values[0]):
        spreads = zip(profile.spread(name).tolist(), values, strict=True)
        columns += [
            Column("±", [percent(100 * s / v) if v and s is not None else "" for s, v in spreads]),
            Column("share", ["" if v is None else percent(100 * v / whole) for v in values]),
            Column("", ["", *(bar((v or 0) / whole) for v in values[1:])], "left"),
        ]
    return columns


def _packed(groups: list[list[Column]], room: int) -> list[list[Column]]:
    """A group that does not fit beside the one before starts a table of its own."""
    tables: list[list[Column]] = []
    left = 0
    for group in groups:
        if sum(column.width + _GAP for column in group) > left:
            left = 0
        for column in group:
            if column.width + _GAP > left:
                tables.append([])
                left = room
            tables[-1].append(column)
            left -= column.width + _GAP
    return tables


def laid_out(columns: list[Column]) -> str:
    """Not by tabulate, which would take a second for 20,000 rows."""
    rows = zip(*(column.lines() for column in columns), strict=True)
    return "\n".join((" " * _GAP).join(row).rstrip() for row in rows)


def render(profile: Profile) -> str:
    if profile.replay.get("live"):
        from . import live

        return live.render(profile)
    names = Column("range", tree(profile.ranges), "left")
    zero = [n for n in profile.counters if all(row.values[n] == 0 for row in profile.ranges)]
    zero = zero if len(zero) < len(profile.counters) else []
    shown = [counter for name, counter in profile.counters.items() if name not in zero]
    groups = [
        [column for counter in counters for column in _columns(profile, counter)]
        for _, counters in groupby(shown, lambda c: {"calls": "timer"}.get(c.source, c.source))
    ]
    blocks = [wrapped(summary.heading(profile.device, profile.frame, profile.replay))]
    for table in _packed(groups, WIDTH - names.width):
        blocks.append(laid_out([names, *table]))
    notes = [safe(f"Zero in every range: {', '.join(zero)}")] if zero else []
    blocks.append(wrapped(notes + summary.footnotes(profile)))
    return "\n\n".join(filter(None, blocks)) + "\n"


def wrapped(lines: list[str]) -> str:
    wrapper = textwrap.TextWrapper(WIDTH, subsequent_indent="  ", break_on_hyphens=False)
    return "\n".join(map(wrapper.fill, lines))
