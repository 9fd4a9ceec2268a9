"""A Profile as JSON: the result file."""

import json
import os
from pathlib import Path
from typing import Any

import numpy as np

from . import explanation
from .counters import Counter
from .errors import InputError
from .profile import Profile, Range, plain
from .reasons import Reason
from .timeline import Timeline

SCHEMA = 1


def _parse_reason(entry: dict[str, Any]) -> Reason:
    return Reason(str(entry["reason"]), str(entry["cause"]), str(entry["remedy"]))


def dumps(profile: Profile) -> str:
    spreads = {name: profile.spread(name).tolist() for name in profile.counters}
    samples = {name: array.tolist() for name, array in profile.samples.items()}
    document = {
        "schema": SCHEMA,
        "device": profile.device,
        "frame": profile.frame,
        "replay": profile.replay,
        "counters": [counter._asdict() for counter in profile.counters.values()],
        "ranges": [
            {
                "path": row.path,
                "count": row.count,
                "kind": row.kind,
                "values": row.values,
                "spread": {name: plain(column[i]) for name, column in spreads.items()},
                "samples": {name: list(map(plain, rows[i])) for name, rows in samples.items()},
                "missing": {name: why.as_json() for name, why in row.missing.items()},
            }
            for i, row in enumerate(profile.ranges)
        ],
        "unavailable": [{"counter": c, **why.as_json()} for c, why in profile.unavailable.items()],
        "notes": profile.notes,
    }
    if profile.explanation:
        document["explanation"] = explanation.to_json(profile.explanation)
    if profile.timeline:
        document["timeline"] = profile.timeline.to_json()
    return json.dumps(document, allow_nan=False) + "\n"


def load(path: str | os.PathLike[str]) -> Profile:
    """The Profile in a file from `rangeprof profile --format json` or `Profile.save`."""
    try:
        document = json.loads(Path(path).read_bytes())
        if not isinstance(document["schema"], int | float):
            raise ValueError("its schema is not a number")
        if document["schema"] > SCHEMA:
            raise InputError(
                f"{path} has schema {document['schema']}, and this rangeprof reads up to "
                f"{SCHEMA}; upgrade rangeprof"
            )
        return _profile(document)
    except (ValueError, KeyError, TypeError, IndexError, AttributeError, RecursionError) as error:
        fault = f"it has no {error}" if isinstance(error, KeyError) else error
        raise InputError(
            f"{path} is not a result of `rangeprof profile --format json`: {fault}"
        ) from error


def _profile(document: dict[str, Any]) -> Profile:
    rows = document["ranges"]
    counters = {
        e["name"]: Counter(*(e[field] for field in Counter._fields)) for e in document["counters"]
    }
    if not isinstance(document["device"].get("clocks", {}), dict):
        raise ValueError("its device's clocks are not an object")
    if rows[0]["path"]:
        raise ValueError("its first range is not the whole frame")
    ranges = [
        Range(
            tuple(map(str, row["path"])),
            int(row["count"]),
            str(row["kind"]),
            missing={name: _parse_reason(why) for name, why in row["missing"].items()},
        )
        for row in rows
    ]
    return Profile(
        device=dict(document["device"]),
        frame=dict(document["frame"]),
        replay=dict(document["replay"]),
        ranges=ranges,
        counters=counters,
        samples={
            name: np.ma.masked_invalid(np.array([row["samples"][name] for row in rows], float))
            for name in counters
        },
        unavailable={entry["counter"]: _parse_reason(entry) for entry in document["unavailable"]},
        notes=list(map(str, document["notes"])),
        timeline=Timeline.from_json(document["timeline"]) if document.get("timeline") else None,
        explanation=explanation.from_json(found)
        if (found := document.get("explanation"))
        else None,
    )
