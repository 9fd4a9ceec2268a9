"""A Profile in a notebook: as a page in a cell, and as a table for pandas."""

import html
from typing import TYPE_CHECKING

from ..model.errors import InputError
from ..model.profile import Profile
from . import page
from .verdicts import title

if TYPE_CHECKING:
    from pandas import DataFrame


def embedded(profile: Profile) -> str:
    """In a frame of its own, where its style and script cannot reach the notebook."""
    height = 860 if profile.explanation or profile.timeline else 560
    return (
        f'<iframe title="rangeprof" sandbox="allow-scripts" height="{height}" '
        f'style="width: 100%; border: 0" srcdoc="{html.escape(page.render(profile))}"></iframe>'
    )


def dataframe(profile: Profile) -> "DataFrame":
    try:
        import pandas
    except ImportError as error:
        raise InputError("to_dataframe needs pandas: pip install pandas") from error

    def nullable(values: list[float | None]) -> object:
        return pandas.Series(values, dtype=float).convert_dtypes().array

    rows = profile.ranges
    columns: dict[str, object] = {
        "path": [row.path for row in rows],
        "kind": [row.kind for row in rows],
        "count": [row.count for row in rows],
        **{name: nullable([row.values[name] for row in rows]) for name in profile.counters},
    }
    if profile.explanation:
        found = list(map(profile.explanation.verdicts().get, (row.path for row in rows)))
        columns["cause"] = [verdict and verdict.cause for verdict in found]
        columns["saves_at_most_ns"] = nullable([v.saves_at_most_ns if v else None for v in found])
    return pandas.DataFrame(columns, pandas.Index([title(row.path) for row in rows], name="range"))
