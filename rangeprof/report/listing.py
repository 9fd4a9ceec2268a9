"""A list of counters, and the passes that some of them take."""

import json
from collections.abc import Sequence
from typing import Any, NamedTuple

from tabulate import tabulate

from ..engine.planning import Plan
from ..model.counters import Counter
from . import summary
from .table import WIDTH, wrapped


class Entry(NamedTuple):
    counter: Counter
    passes: int | None  # that it takes alone; None where that is not known


def as_table(entries: Sequence[Entry], notes: list[str]) -> str:
    rows = [(c.name, c.unit, passes, c.description) for c, passes in entries]
    table = tabulate(rows, ["counter", "unit", "passes", "description"])
    return "\n\n".join(filter(None, [table, wrapped(notes)])) + "\n"


def as_json(entries: Sequence[Entry], chip: str | None) -> str:
    fields = "name", "unit", "description", "source"
    rows = [
        {field: getattr(counter, field) for field in fields}
        | {"passes": passes, "chip": chip if counter.source == "hardware" else None}
        for counter, passes in entries
    ]
    return json.dumps(rows) + "\n"


def plan_as_table(device: dict[str, Any], chip: str | None, plan: Plan) -> str:
    rows = [(job.source, job.passes, job.repeats, ", ".join(job.counters)) for job in plan.jobs]
    titles = ["source", "passes", "repeats", "counters"]
    passes, replays = _totals(plan)
    lines = [f"Passes: {passes}. With their repeats the frame is replayed {replays} times."]
    blocks = [
        wrapped([summary.device_line(device) + f" · hardware counters of {chip}" * bool(chip)]),
        tabulate(rows, titles, maxcolwidths=[None, None, None, WIDTH - 33]) if rows else "",
        wrapped(lines + summary.unmeasured(plan.unavailable)),
    ]
    return "\n\n".join(filter(None, blocks)) + "\n"


def plan_as_json(device: dict[str, Any], chip: str | None, plan: Plan) -> str:
    passes, replays = _totals(plan)
    document = {
        "device": device,
        "chip": chip,
        "passes": passes,
        "replays": replays,
        "jobs": [job._asdict() for job in plan.jobs],
        "unavailable": [{"counter": c, **why.as_json()} for c, why in plan.unavailable.items()],
    }
    return json.dumps(document) + "\n"


def _totals(plan: Plan) -> tuple[int, int]:
    return sum(job.passes for job in plan.jobs), sum(job.passes * job.repeats for job in plan.jobs)
