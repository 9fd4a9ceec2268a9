"""A Profile as CSV: a row for each range, in base units, with an empty cell for a missing value."""

import csv
import io

from ..model.counters import TIME
from ..model.profile import Profile, plain
from .text import safe


def _text(text: str) -> str:
    """A spreadsheet would run a cell that starts like a formula."""
    text = safe(text)
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text


def render(profile: Profile) -> str:
    timed = TIME in profile.counters
    spreads = profile.spread(TIME).tolist() if timed else []
    verified = str(bool(profile.replay.get("matches_original"))).lower()
    out = io.StringIO()
    writer = csv.writer(out, lineterminator="\n")
    names = map(_text, profile.counters)
    writer.writerow(["range", "count", *names, *["gpu_time_spread_ns"] * timed, "matches_original"])
    for index, row in enumerate(profile.ranges):
        path = _text("/".join(row.path)) if row.path else "(frame)"
        spread = [plain(spreads[index])] if timed else []
        writer.writerow([path, row.count, *row.values.values(), *spread, verified])
    return out.getvalue()
