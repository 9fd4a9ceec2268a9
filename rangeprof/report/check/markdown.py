"""A check as Markdown, for a pull request."""

import re
import textwrap
from itertools import islice

from ...regression.verdicts import REGRESSED, WITHIN, Comparison
from ..markdown import escaped, table
from . import wording

_MOST_ROWS, _MOST_DETAILS = 100, 10  # GitHub takes 65,536 characters in a comment


def _detail(found: wording.Detail) -> str:
    lines = [f"#### {escaped(found.headline)}", ""]
    for cause in found.lines:
        lines.append(f"- {escaped(cause.text)}")
        if cause.diff:
            fence = max(["``", *re.findall("`+", cause.diff)], key=len) + "`"
            lines.append(textwrap.indent(f"{fence}diff\n{cause.diff}\n{fence}", "  "))
    return "\n".join(lines)


def render(comparison: Comparison) -> str:
    header, *cells = wording.cells(comparison)
    both = list(zip(cells, comparison.ranges, strict=True))
    if len(both) > _MOST_ROWS:
        both = [pair for pair in both if pair[1].verdict != WITHIN][:_MOST_ROWS]
    rows = [
        [
            *map(escaped, row[:-1]),
            "{1}{0}{1}".format(escaped(row[-1]), "**" * (o.verdict == REGRESSED)),
        ]
        for row, o in both
    ]
    notes = wording.footnotes(comparison)
    notes += [f"{len(cells) - len(rows):,} more ranges are left out."] * (len(rows) < len(cells))
    blocks = [
        f"### {escaped(wording.conclusion(comparison))}",
        table(header, rows),
        *map(_detail, islice(wording.details(comparison), _MOST_DETAILS)),
        "\\\n".join(map(escaped, [*notes, *wording.heading(comparison)])),
    ]
    return "\n\n".join(blocks) + "\n"
