"""A check for a terminal."""

import textwrap

from ...regression.verdicts import Comparison
from ..table import Column, laid_out, wrapped
from . import wording


def detail(found: wording.Detail) -> str:
    lines = [wrapped([found.headline])]
    for cause in found.lines:
        lines += [wrapped([f"  {cause.text}"]), textwrap.indent(cause.diff, "    ", bool)]
    return "\n".join(filter(None, lines))


def render(comparison: Comparison) -> str:
    columns = [
        Column(title, cells, "left" if title in ("range", "verdict") else "right")
        for title, *cells in zip(*wording.cells(comparison), strict=True)
    ]
    blocks = [
        wrapped(wording.heading(comparison)),
        laid_out(columns),
        *map(detail, wording.details(comparison)),
        wrapped(wording.footnotes(comparison)),
        wrapped([wording.conclusion(comparison)]),
    ]
    return "\n\n".join(filter(None, blocks)) + "\n"
