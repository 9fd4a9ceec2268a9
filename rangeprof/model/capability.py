"""What a machine can profile, and why not: the findings of `rangeprof doctor`."""

from dataclasses import dataclass, field
from typing import Any

from .reasons import Reason

FEATURES = {
    "timers": "timers",
    "statistics": "statistics",
    "hardware": "hardware counters",
    "capture": "capture",
    "live": "live timing",
}


@dataclass
class Support:
    """Of one API."""

    device: dict[str, Any] | None = None  # where a program's context lands
    devices: list[dict[str, Any]] = field(default_factory=list)  # every one that it could choose
    # For each feature, every cause that bars it; none once a known workload has come out right.
    causes: dict[str, list[Reason]] = field(default_factory=dict)

    def has(self, feature: str) -> bool:
        return not self.causes[feature]

    def as_json(self) -> dict[str, Any]:
        features = {
            name: {"available": self.has(name), "reasons": [w.as_json() for w in self.causes[name]]}
            for name in FEATURES
        }
        return {"device": self.device, "devices": self.devices, "features": features}


@dataclass
class Diagnosis:
    system: dict[str, Any]  # the versions and settings that a bug report needs
    gpus: list[dict[str, Any]]
    apis: dict[str, Support]
    warnings: list[Reason]  # about the machine as a whole

    def as_json(self) -> dict[str, Any]:
        return {
            "schema": 1,
            "warnings": [why.as_json() for why in self.warnings],
            "system": self.system,
            "gpus": self.gpus,
            "apis": {name: support.as_json() for name, support in self.apis.items()},
        }
