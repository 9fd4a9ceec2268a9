"""A Profile as JSON: the result file."""

import json
import math
import os
import reprlib
from itertools import chain
from typing import Any

import numpy as np

from . import explanation
from .counters import Counter
from .errors import InputError
from .profile import Masked, Profile, Range, plain
from .reasons import Reason
from .timeline import Timeline

SCHEMA = 1
MOST_BYTES = 2 << 30
MOST_NESTING = 32  # of JSON values
MOST_DEPTH = 512  # of ranges
_LARGEST = 1e30
_GLANCE = 1 << 16
_TEXT = str | None
_KINDS: dict[str, dict[str, Any]] = {
    "device": {"clocks": dict, "software": bool | None, "cpu": dict | None}
    | dict.fromkeys(["api", "renderer", "vendor", "version", "uuid", "gpu", "driver"], _TEXT),
    "frame": {"number": int | None, "frames": int, "program": _TEXT, "ended_by": _TEXT},
    "replay": {"matches_original": bool, "differences": list, "passes": int, "runs": int}
    | {"first_difference": list | None},
}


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
        document = json.loads(_read(path), parse_constant=_refuse, parse_float=_finite)
        schema = _typed(_typed(document, dict, "content")["schema"], int | float, "schema")
        if schema > SCHEMA:
            raise InputError(
                f"{path} has schema {schema}, and this rangeprof reads up to {SCHEMA}; "
                "upgrade rangeprof"
            )
        return _profile(document)
    except (ValueError, LookupError, TypeError, AttributeError, ArithmeticError) as error:
        raise InputError(
            f"{path} is not a result of `rangeprof profile --format json`: {_fault(error)}"
        ) from error
    except RecursionError:
        raise InputError(f"{path} nests more than {MOST_NESTING} deep") from None


def _fault(error: Exception) -> object:
    if isinstance(error, json.JSONDecodeError):
        if not error.doc.strip():
            return "it is empty"
        if error.doc.lstrip()[0] == "{" and not error.doc.rstrip().endswith("]}"):
            return f"it is cut short or damaged ({error})"
    return f"it has no {error}" if isinstance(error, KeyError) else error


def _read(path: str | os.PathLike[str]) -> bytes:
    with open(path, "rb") as file:
        start = file.read(_GLANCE)
        if start.startswith(b"\x89RPCAP"):
            raise InputError(f"{path} is a capture; `rangeprof profile` makes a result of it")
        # Whatever the encoding, a result starts with a brace.
        if len(start) == _GLANCE and b"{" not in start:
            raise ValueError("it is no JSON object")
        large = os.fstat(file.fileno()).st_size > MOST_BYTES
        if large or len(content := start + file.read(MOST_BYTES)) > MOST_BYTES:
            raise InputError(
                f"{path} is larger than the {MOST_BYTES >> 30} GiB that a result may be"
            )
    return content


def _refuse(constant: str) -> None:
    raise ValueError(f"it holds {constant}, which is no number")


def _finite(text: str) -> float:
    if not math.isfinite(value := float(text)):
        _refuse(text)
    return value


def _typed(value: Any, kind: Any, what: str) -> Any:
    if isinstance(value, float) and isinstance(0, kind):
        value = plain(value)  # some tools write 3 as 3.0
    if not isinstance(value, kind):
        raise ValueError(f"its {what} cannot be {reprlib.repr(value)}")
    return value


def _shallow(value: object, depth: int = 0) -> None:
    if depth > MOST_NESTING:
        raise RecursionError
    if isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            _shallow(each, depth + 1)


def _described(document: dict[str, Any], part: str) -> dict[str, Any]:
    """The device, the frame or the replay, which may hold more than is known here."""
    found: dict[str, Any] = _typed(document[part], dict, part)
    _shallow(found)
    for name, kind in _KINDS[part].items():
        if name in found:
            found[name] = _typed(found[name], kind, f"{part}'s {name}")
    return found


def _counter(entry: dict[str, Any]) -> Counter:
    kinds = zip(Counter._fields, [*[str] * 5, bool], strict=True)
    return Counter(*(_typed(entry[name], kind, f"counter's {name}") for name, kind in kinds))


def _ranges(rows: list[Any]) -> list[Range]:
    ranges: dict[tuple[str, ...], Range] = {}
    for row in rows:
        path = tuple(
            _typed(name, str, "range's name") for name in _typed(row["path"], list, "path")
        )
        if len(path) > MOST_DEPTH:
            raise ValueError(f"its ranges nest more than {MOST_DEPTH} deep")
        if path in ranges or (path and path[:-1] not in ranges):
            raise ValueError(f"its range {reprlib.repr(path)} comes twice, or before its parent")
        if not 0 <= (count := _typed(row["count"], int, "range's count")) < _LARGEST:
            raise ValueError(f"a range's count cannot be {reprlib.repr(count)}")
        missing = {name: _parse_reason(why) for name, why in row["missing"].items()}
        ranges[path] = Range(path, count, _typed(row["kind"], str, "kind"), missing=missing)
    if not ranges:
        raise ValueError("it has no ranges")
    return list(ranges.values())


def _samples(rows: list[Any], name: str) -> Masked:
    lists = [_typed(row["samples"][name], list, f"samples of {name}") for row in rows]
    if not lists[0] or any(len(each) != len(lists[0]) for each in lists):
        raise ValueError(f"its ranges do not all have as many samples of {name}")
    if not set(map(type, chain.from_iterable(lists))) <= {int, float, type(None)}:
        raise ValueError(f"a sample of {name} is no number")
    samples = np.array(lists, float)
    if ((samples < 0) | (samples > _LARGEST)).any():
        raise ValueError(f"a sample of {name} is negative or absurdly large")
    return np.ma.masked_invalid(samples)


def _profile(document: dict[str, Any]) -> Profile:
    rows, counters, absent, notes = (
        _typed(document[part], list, part)
        for part in ("ranges", "counters", "unavailable", "notes")
    )
    named = {counter.name: counter for counter in map(_counter, counters)}
    found, timeline = document.get("explanation"), document.get("timeline")
    return Profile(
        device=_described(document, "device"),
        frame=_described(document, "frame"),
        replay=_described(document, "replay"),
        ranges=_ranges(rows),
        counters=named,
        samples={name: _samples(rows, name) for name in named},
        unavailable={_typed(e["counter"], str, "counter"): _parse_reason(e) for e in absent},
        notes=[_typed(note, str, "note") for note in notes],
        explanation=explanation.from_json(found) if found else None,
        timeline=Timeline.from_json(timeline) if timeline else None,
    )
