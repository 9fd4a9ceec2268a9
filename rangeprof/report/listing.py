"""A list of counters."""

import json
from collections.abc import Sequence

from tabulate import tabulate

from ..model.counters import Counter


def as_table(counters: Sequence[Counter]) -> str:
    rows = [(counter.name, counter.unit, counter.description) for counter in counters]
    return tabulate(rows, ["counter", "unit", "description"]) + "\n"


def as_json(counters: Sequence[Counter]) -> str:
    fields = "name", "unit", "description", "source"
    return json.dumps([{f: getattr(counter, f) for f in fields} for counter in counters]) + "\n"
