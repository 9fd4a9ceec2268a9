"""A check as JSON."""

import json
import math
from typing import Any

from ...model.profile import plain
from ...regression.verdicts import Comparison, Finding

SCHEMA = 1


def _number(value: float | None) -> float | None:
    return plain(round(float(value), 3)) if value is not None and math.isfinite(value) else None


def _finding(finding: Finding) -> dict[str, Any]:
    entry: dict[str, Any] = {
        "verdict": finding.verdict,
        "budget": finding.budget.text,
        "allowed_growth": _number(finding.allowed),
        "limit": _number(finding.budget.limit),
    }
    if found := finding.estimate:
        change = found.change
        entry |= {
            "baseline": _number(found.baseline),
            "candidate": _number(found.candidate.value),
            "change": _number(change.value),
            "interval": list(map(_number, change.bounds)),
            "corrected_interval": [_number(change.value + s * change.corrected) for s in (-1, 1)],
        }
    return entry


def render(comparison: Comparison) -> str:
    document = {
        "schema": SCHEMA,
        "verdict": comparison.verdict,
        "baseline": comparison.sides[0],
        "candidate": comparison.sides[1],
        "pairs": comparison.pairs,
        "cpu_time": comparison.cpu_time,
        "image_change": comparison.image_change,
        "ranges": [
            {
                "path": outcome.path,
                "verdict": outcome.verdict,
                "counters": {name: _finding(each) for name, each in outcome.findings.items()},
                "causes": [cause._asdict() for cause in outcome.causes],
            }
            for outcome in comparison.ranges
        ],
        "unavailable": [
            {"counter": name, **why.as_json()} for name, why in comparison.unavailable.items()
        ],
        "doubts": [why.as_json() for why in comparison.doubts],
        "notes": comparison.notes,
    }
    return json.dumps(document) + "\n"
