"""The lines around a table: where the figures came from, and what is missing from them."""

from collections import defaultdict
from typing import Any

from ..model.apis import APIS
from ..model.profile import Profile, mismatch
from ..model.reasons import Reason
from .text import safe

_ENDS = {
    "swap": "a buffer swap",
    "frame()": "rangeprof.frame()",
    "readback": "glFinish or a readback",
    "exit": "the program's exit",
    "present": "a present",
    "wait": "a wait or a readback",
    "limit": "the limit on commands",
    "interrupt": "Ctrl-C",
}


def _many(count: object, one: str, several: str) -> str:
    return f"{count:,} {one if count == 1 else several}" if isinstance(count, int) else several


def frame_line(frame: dict[str, Any]) -> str:
    ended = _ENDS.get(str(frame.get("ended_by")), "an unknown rule")
    live = "frames" in frame
    which = _many(frame["frames"], "frame", "frames") if live else f"frame {frame.get('number')}"
    return safe(f"{which} of {frame.get('program')}, ended by {ended}")


def _api(device: dict[str, Any]) -> str:
    title, version = APIS.get(str(device.get("api")), ""), str(device.get("version") or "")
    if device.get("api") == "gles" and not version.startswith(title):
        return f"{title}, replayed on OpenGL {version}"
    return version if version.startswith(title) else f"{title} {version}".strip()


def device_line(device: dict[str, Any]) -> str:
    parts = [device.get("gpu") or device.get("renderer"), device.get("platform")]
    parts += ["software renderer" * bool(device.get("software")), _api(device)]
    if (clocks := device.get("clocks")) and clocks.get("sm_mhz"):
        parts.append(f"{clocks['sm_mhz']} MHz, memory {clocks.get('memory_mhz')} MHz")
    return safe(" · ".join(str(part) for part in parts if part))


def _origin(frame: dict[str, Any], replay: dict[str, Any]) -> list[str]:
    """What was measured, and whether it was the program's own work."""
    if replay.get("live"):
        if "frames" in frame:
            return [f"{frame_line(frame)}, measured live"]
        return [f"monitored while {frame['program']} ran"] if frame.get("program") else []
    lines, why = [frame_line(frame)], mismatch(replay)
    if "runs" in replay:
        if (frame.get("number"), frame.get("ended_by")) == (1, "exit"):
            lines = [f"the whole run of {frame.get('program')}"]
        runs = _many(replay["runs"], "run of the program", "runs of the program")
        agreed = ", which agree" * (replay["runs"] != 1)
        return [*lines, f"{runs} · UNVERIFIED: {why}" if why else runs + agreed]
    if replay.get("captured_on"):
        lines.append(f"captured on another device: {replay['captured_on']}")
    passes = f"{_many(replay['passes'], 'pass', 'passes')} · " if "passes" in replay else ""
    matches = f"replay matches the original (outputs compared: {replay.get('outputs_compared')})"
    return [*lines, passes + (f"UNVERIFIED: {why}" if why else matches)]


def heading(device: dict[str, Any], frame: dict[str, Any], replay: dict[str, Any]) -> list[str]:
    first = [f"WRONG GPU: {device['misplaced']}"] if device.get("misplaced") else []
    return [safe(line) for line in (*first, device_line(device), *_origin(frame, replay))]


def unmeasured(unavailable: dict[str, Reason]) -> list[str]:
    absent: dict[Reason, list[str]] = defaultdict(list)
    for name, why in unavailable.items():
        absent[why].append(name)
    lines = []
    for why, names in absent.items():
        listed = ", ".join(names) if len(names) < 3 else f"{names[0]} and {len(names) - 1} more"
        lines.append(safe(f"Not measured: {listed}: {why}"))
    return lines


def footnotes(profile: Profile) -> list[str]:
    """One line for each cause, however many counters or cells it concerns."""
    lines = unmeasured(profile.unavailable)
    gaps = dict.fromkeys(why for row in profile.ranges for why in row.missing.values())
    lines += [f"{mark(why)} {why.cause} [{why.code}]" for why in gaps]
    return [safe(line) for line in lines + profile.notes]


def mark(why: Reason | None) -> str:
    """What stands in a cell that has no value."""
    return {"below-noise": "~", "undefined": "-"}.get(why.code if why else "", "?")
