"""A Diagnosis for a terminal. Remedies are never wrapped, so that they can be pasted."""

from typing import Any

from tabulate import tabulate

from ..model.apis import APIS
from ..model.capability import FEATURES, Diagnosis
from ..model.reasons import Reason
from .text import safe

_HINTS = ("no-display",)  # warnings that bar nothing, and go last


def _table(rows: list[list[Any]], titles: list[str]) -> str:
    cells = [[safe(cell or "") for cell in row] for row in rows]
    return tabulate(cells, titles, disable_numparse=True)


def _explained(lead: str, why: Reason) -> str:
    return f"{lead}[{why.code}] {safe(why.cause)}.\n{' ' * len(lead)}{safe(why.remedy)}"


def _gpus(gpus: list[dict[str, Any]]) -> str:
    rows = [
        [gpu["name"], gpu.get("architecture"), gpu["driver"] or "none", gpu["pci"]] for gpu in gpus
    ]
    return _table(rows, ["GPU", "architecture", "driver", "PCI"]) if gpus else "No GPU was found."


def _devices(diagnosis: Diagnosis) -> str:
    rows = []
    for name, support in diagnosis.apis.items():
        if device := support.device:
            kind = " (software)" * bool(device["software"])
            rows.append([APIS[name], f"{device['renderer']}{kind}", device.get("version")])
        others = {(d["renderer"], d.get("version")): None for d in support.devices if d != device}
        rows += [["or", *other] for other in others]
    return _table(rows, ["API", "runs on", "version"]) if rows else ""


def render(diagnosis: Diagnosis) -> str:
    numbers: dict[Reason, int] = {}

    def cell(causes: list[Reason]) -> str:
        listed = ", ".join(str(numbers.setdefault(why, len(numbers) + 1)) for why in causes)
        return f"no ({listed})" if causes else "yes"

    rows = [
        [APIS[name], *(cell(support.causes[feature]) for feature in FEATURES)]
        for name, support in diagnosis.apis.items()
    ]
    blocks = [
        *(_explained("WARNING ", why) for why in diagnosis.warnings if why.code not in _HINTS),
        _gpus(diagnosis.gpus),
        _devices(diagnosis),
        _table(rows, ["API", *FEATURES.values()]),
        "\n".join(_explained(f"{number:>2}. ", why) for why, number in numbers.items()),
        *(_explained("Note: ", why) for why in diagnosis.warnings if why.code in _HINTS),
    ]
    return "\n\n".join(filter(None, blocks)) + "\n"
