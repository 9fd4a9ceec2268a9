"""The process in which one API is tried. It saves each finding at once, in case it is lost."""

import json
import os
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path
from typing import Any

from ...model.apis import APIS
from ...model.errors import CannotMeasureError, located
from ...model.reasons import reason
from ..children import die_with_parent
from . import machine


def _steps(name: str) -> Iterator[tuple[str, Any]]:
    """A probe yields "device", "devices" and, for each feature, the causes that bar it."""
    if name == "machine":
        yield from machine.probe()
    elif name in ("opengl", "gles"):
        yield from import_module(".opengl", __package__).probe(name)
    else:
        yield "lacks", ["capture", "live"]
        yield from import_module(f"...{name}.probe", __package__).probe()


def serve(name: str, folder: str) -> None:
    die_with_parent()
    found: dict[str, Any] = {}

    def save(key: str, value: Any) -> None:
        found[key] = [*found.get(key, ()), *value] if key == "warnings" else value
        (partial := Path(folder, f"{name}.partial")).write_text(json.dumps(found))
        partial.replace(partial.with_suffix(".json"))

    try:
        for key, value in _steps(name):
            save(key, value)
            if key == "device":
                from ...nvidia.access import misplaced

                save("warnings", list(filter(None, [misplaced(value)])))
    except CannotMeasureError as error:
        save("rest", [error.reason])
    except Exception as error:
        save("rest", [reason("probe-failed", f"{APIS.get(name, name)} raised {located(error)}")])
    os._exit(0)  # the kernel frees a context faster than its driver does
