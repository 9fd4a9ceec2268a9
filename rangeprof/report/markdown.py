"""A Profile as Markdown, for a pull request or an issue."""

import re
from collections.abc import Iterable, Iterator, Sequence
from statistics import fmean

from ..model.counters import TIME
from ..model.profile import Profile, Range
from . import summary, verdicts
from .text import percent, quantity, safe

# What could start markup in a line or a cell, and the points at which GitHub would make a link.
_MARKUP = re.compile(r"[\\`*\[\]<>|~&$]|(?<![^\W_])_|_(?![^\W_])|^[-+#=]|(?<=\d)[.)](?= |$)")
_LINKED = re.compile(r"(?i)(@|#(?=\d)|:(?=[\w/+-])(?!\d+\b(?!:))|www(?=\.))")
_JOINER = "&#8288;"  # which has no width


def escaped(text: object) -> str:
    """It shows as it is, and makes no link, mention or emoji."""
    return _LINKED.sub(rf"\1{_JOINER}", _MARKUP.sub(r"\\\g<0>", safe(text).strip()))


def table(header: Sequence[str], rows: Iterable[Sequence[str]], left: int = 1) -> str:
    """From cells that are Markdown already. All but the first `left` columns hold numbers."""
    rule = [":--" if column < left else "--:" for column in range(len(header))]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in (header, rule, *rows))


def _cells(profile: Profile, row: Range) -> Iterable[str]:
    name = escaped(row.path[-1]) if row.path else "**frame**"
    yield "&emsp;" * (len(row.path) - 1) + name + f" ×{row.count}" * (row.count > 1)
    for counter in profile.counters.values():
        value = row.values[counter.name]
        if value is None:
            yield escaped(summary.mark(row.missing.get(counter.name)))
        else:
            yield escaped(quantity(value, counter.unit))
        if counter.name == TIME:
            whole = profile.ranges[0].values[TIME]
            yield escaped(percent(100 * value / whole)) if whole and value is not None else ""


def _tracks(profile: Profile) -> Iterator[list[str]]:
    for name, unit, _, *columns in profile.timeline.tracks if profile.timeline else ():
        values, lows, highs = ([v for v in column if v is not None] for column in columns)
        if values and lows and highs and unit != "flags":
            figures = min(lows), fmean(values), max(highs)
            yield list(map(escaped, (name, *(quantity(each, unit) for each in figures))))


def render(profile: Profile) -> str:
    header = ["range"]
    for counter in profile.counters.values():
        header += [escaped(counter.label), *["share"] * (counter.name == TIME)]
    tracks = list(_tracks(profile))
    blocks = [
        "\\\n".join(map(escaped, summary.heading(profile.device, profile.frame, profile.replay))),
        table(header, (list(_cells(profile, r)) for r in profile.ranges)) * bool(profile.counters),
        table(["over time", "lowest", "mean", "highest"], tracks) * bool(tracks),
        "\n".join(f"- {escaped(line)}" for line in summary.footnotes(profile)),
    ]
    for title, entries in verdicts.sections(profile):
        lines = (f"- **{escaped(name)}**: {escaped(text)}" for name, text in entries)
        blocks += [f"### {title}", "\n".join(lines)]
    return "\n\n".join(filter(None, blocks)) + "\n"
