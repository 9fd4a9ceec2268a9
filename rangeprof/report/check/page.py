"""A check as a page, with its two sides together."""

import io
import math
from base64 import b64encode
from typing import Any

from PIL import Image

from ...regression.verdicts import Comparison, Finding
from ..page import page
from ..page.profile import shown
from . import wording


def _figures(finding: Finding) -> dict[str, Any] | None:
    if not (found := finding.estimate):
        return None
    return {
        "verdict": finding.verdict,
        "sides": (found.baseline, found.candidate.value),
        "change": found.change.value,
        "margin": found.change.margin if math.isfinite(found.change.margin) else None,
        "budget": finding.budget.text,
    }


def _encoded(pixels: Any) -> str:
    file, picture = io.BytesIO(), Image.fromarray(pixels)
    picture.thumbnail((1280, 1280))
    picture.save(file, "WEBP", lossless=True, method=1)
    return b64encode(file.getvalue()).decode()


def render(comparison: Comparison) -> str:
    said = {id(detail.outcome): detail.lines for detail in wording.details(comparison)}
    data = {
        "title": " → ".join(str(side["name"]) for side in comparison.sides),
        "heading": wording.heading(comparison),
        "notes": wording.footnotes(comparison),
        "verdict": comparison.verdict,
        "conclusion": wording.conclusion(comparison),
        "counters": [counter._asdict() for counter in comparison.counters.values()],
        "ranges": [
            {
                "path": outcome.path,
                "verdict": outcome.verdict,
                "present": (outcome.sides[0] and comparison.has_baseline, outcome.sides[1]),
                "figures": {name: _figures(found) for name, found in outcome.findings.items()},
                "causes": [cause._asdict() for cause in said.get(id(outcome), ())],
            }
            for outcome in comparison.ranges
        ],
        "pictures": list(map(_encoded, comparison.pictures)),
    }
    return page(shown(data), "comparison")
