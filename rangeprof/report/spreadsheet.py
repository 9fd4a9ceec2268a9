"""A Profile as CSV: a row for each range, in base units, with an empty cell for a missing value."""

import csv
import io

from ..model.counters import TIME
from ..model.profile import Profile, plain
from .text import safe


def cell(text: str) -> str:
    """A spreadsheet would run a cell that starts like a formula."""
    text = safe(text)
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text


def render(profile: Profile) -> str:
    timed = TIME in profile.counters
    spreads = profile.spread(TIME).tolist() if timed else []
    verified = str(bool(profile.replay.get("matches_original"))).lower()
    out = io.StringIO()
    writer = csv.writer(out, lineterminator="\n")
    names = map(cell, profile.counters)
    verdicts = profile.explanation.verdicts() if profile.explanation else {}
    header = ["range", "count", *names, *["gpu_time_spread_ns"] * timed, "matches_original"]
    writer.writerow(header + ["cause", "saves_at_most_ns", "verdict"] * bool(verdicts))
    for index, row in enumerate(profile.ranges):
        path = cell("/".join(row.path)) if row.path else "(frame)"
        spread = [plain(spreads[index])] if timed else []
        cells = [path, row.count, *row.values.values(), *spread, verified]
        if found := verdicts.get(row.path):
            cells += [found.cause, found.saves_at_most_ns, cell(found.sentence)]
        writer.writerow(cells + [None] * 3 * bool(verdicts and not found))
    return out.getvalue()
