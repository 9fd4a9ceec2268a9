"""What can be compared between two results that may come from different runs and machines."""

import math
from collections.abc import Sequence
from typing import Any

from ..model.counters import TIME
from ..model.errors import InputError
from ..model.profile import Profile
from ..model.reasons import Reason, reason
from .budgets import SUBMITTED

SIDES = "baseline", "candidate"
# By how much the same work's time may differ from one run to another on a quiet machine.
_DRIFT_ON_GPU, _DRIFT_IN_SOFTWARE = 1.02, 1.3


def _number(device: dict[str, Any], group: str, name: str) -> float | None:
    value = device[group].get(name) if isinstance(device.get(group), dict) else None
    return value if isinstance(value, int | float) else None


def _difference(sides: Sequence[Profile], *, timing: bool) -> Reason | None:
    """Counts depend on the kind of device and its driver, and times on the very device."""

    def identity(device: dict[str, Any]) -> list[object]:
        kind = [device.get(key) for key in ("renderer", "gpu", "vendor", "version", "driver")]
        cpu = device["cpu"] if isinstance(device.get("cpu"), dict) else {}
        return [*kind, *[device.get("uuid"), cpu.get("model"), cpu.get("cores")] * timing]

    for old, new in zip(*(identity(side.device) for side in sides), strict=True):
        if old != new:
            return reason("other-machine", f"{old or 'unknown'} and {new or 'unknown'}")
    return None


def obstacle(sides: Sequence[Profile], counter: str) -> Reason | None:
    """Why this counter of the two cannot be compared."""
    for name, side in zip(SIDES, sides, strict=True):
        if counter not in side.counters:
            return side.unavailable.get(counter) or reason("not-in-result", name)
        if counter == TIME and not side.ranges[0].values[TIME]:
            return reason("dead-timer", f"gave the {name} no time")
    if counter == TIME and sides[0].replay.get("live") != sides[1].replay.get("live"):
        return reason("other-method")
    return None if counter in SUBMITTED else _difference(sides, timing=counter == TIME)


def require_one_api(sides: Sequence[Profile]) -> None:
    old, new = (side.device.get("api") for side in sides)
    if None in (old, new):
        raise InputError("a result of `rangeprof monitor` has no ranges to compare")
    if old != new:
        raise InputError(f"the baseline uses {old} and the candidate {new}")


def drift(sides: Sequence[Profile]) -> float:
    """The factor by which the machine alone may have made one side slower than the other."""
    if any(side.device.get("software") for side in sides):
        waits = [_number(side.device, "cpu", "waiting") for side in sides]
        return _DRIFT_IN_SOFTWARE * (1 + max(math.inf if w is None else w for w in waits))
    factor = _DRIFT_ON_GPU
    for clock in "sm_mhz", "memory_mhz":
        old, new = (_number(side.device, "clocks", clock) for side in sides)
        factor *= max(old / new, new / old) if old and new else 1
    return factor
