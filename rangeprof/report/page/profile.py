"""What the page is told of a Profile."""

from dataclasses import replace
from typing import Any

from ...model import explanation
from ...model.counters import TIME
from ...model.profile import Profile
from ...model.sampled import throttles
from ...model.timeline import Timeline
from .. import live, summary
from ..text import safe


def shown(value: Any, key: str = "") -> Any:
    """With no text in it able to reorder what is around it. Sources keep their lines and tabs."""
    if isinstance(value, dict):
        return {safe(name): shown(entry, name) for name, entry in value.items()}
    if isinstance(value, list | tuple):
        return [shown(e, key) if isinstance(e, str | list | tuple | dict) else e for e in value]
    if not isinstance(value, str) or key == "pictures":
        return value
    if key in ("stages", "diff"):
        return "\n".join(map(safe, value.replace("\r\n", "\n").expandtabs(4).split("\n")))
    return safe(value)


def _timeline(timeline: Timeline) -> dict[str, Any]:
    data = replace(timeline, recent=[]).to_json()
    for frame, entry in zip(timeline.slowest, data["slowest"], strict=True):
        entry["cause"] = live.cause(frame, timeline)
    for track in data["tracks"]:
        if track["unit"] == "flags":
            masks = {int(mask or 0) for mask in [0, *track["highs"]]}
            track["labels"] = {str(mask): ", ".join(throttles(mask)) or "none" for mask in masks}
            track["values"] = track["lows"] = track["highs"]  # a mean of masks means nothing
    return data


def describe(profile: Profile) -> dict[str, Any]:
    spreads = profile.spread(TIME).tolist() if TIME in profile.counters else None
    idle = profile.unavailable.get("sm_util_pct")
    data: dict[str, Any] = {
        "title": str(profile.frame.get("program") or "rangeprof"),
        "heading": summary.heading(profile.device, profile.frame, profile.replay),
        "verified": bool(profile.replay.get("matches_original")),
        "explainable": profile.device.get("api") in ("opengl", "gles") and not profile.timeline,
        "notes": summary.footnotes(profile),
        "noUnits": idle and f"{idle.cause}. {idle.remedy}",
        "counters": [counter._asdict() for counter in profile.counters.values()],
        "ranges": [
            {
                "path": row.path,
                "count": row.count,
                "kind": row.kind,
                "values": row.values,
                "spread": spreads and spreads[index],
                "missing": {
                    name: (summary.mark(why), why.cause) for name, why in row.missing.items()
                },
            }
            for index, row in enumerate(profile.ranges)
        ],
        "explanation": profile.explanation and explanation.to_json(profile.explanation),
        "timeline": profile.timeline and _timeline(profile.timeline),
    }
    return dict(shown(data))
