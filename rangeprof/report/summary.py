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
}


def frame_line(frame: dict[str, Any]) -> str:
    ended = _ENDS.get(str(frame.get("ended_by")), "an unknown rule")
    return safe(f"frame {frame.get('number')} of {frame.get('program')}, ended by {ended}")


def _api(device: dict[str, Any]) -> str:
    title, version = APIS.get(str(device.get("api")), "OpenGL"), str(device.get("version") or "")
    return version if version.startswith(title) else f"{title} {version}".strip()


def heading(device: dict[str, Any], frame: dict[str, Any], replay: dict[str, Any]) -> list[str]:
    parts = [device.get("gpu") or device.get("renderer"), _api(device)]
    if device.get("software"):
        parts.insert(1, "software renderer")
    if (clocks := device.get("clocks")) and clocks.get("sm_mhz"):
        parts.append(f"{clocks['sm_mhz']} MHz, memory {clocks.get('memory_mhz')} MHz")
    lines = [safe(f"WRONG GPU: {device['misplaced']}")] if device.get("misplaced") else []
    lines += [safe(" · ".join(map(str, parts))), frame_line(frame)]
    passes = (
        f"{replay['passes']} pass{'es' * (replay['passes'] != 1)} · " if "passes" in replay else ""
    )
    if replay.get("captured_on"):
        lines.append(safe(f"captured on another device: {replay['captured_on']}"))
    if replay.get("matches_original"):
        compared = replay.get("outputs_compared")
        lines.append(safe(f"{passes}replay matches the original (outputs compared: {compared})"))
    else:
        lines.append(safe(f"{passes}UNVERIFIED: {mismatch(replay)}"))
    return lines


def footnotes(profile: Profile) -> list[str]:
    """One line for each cause, however many counters or cells it concerns."""
    absent: dict[Reason, list[str]] = defaultdict(list)
    for name, why in profile.unavailable.items():
        absent[why].append(name)
    lines = []
    for why, names in absent.items():
        listed = ", ".join(names) if len(names) < 3 else f"{names[0]} and {len(names) - 1} more"
        lines.append(f"Not measured: {listed}: {why}")
    gaps = dict.fromkeys(why for row in profile.ranges for why in row.missing.values())
    lines += [f"{mark(why)} {why.cause} [{why.code}]" for why in gaps]
    return [safe(line) for line in lines + profile.notes]


def mark(why: Reason | None) -> str:
    """What stands in a cell that has no value."""
    return {"below-noise": "~", "undefined": "-"}.get(why.code if why else "", "?")
