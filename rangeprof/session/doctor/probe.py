"""The processes in which the APIs are tried. Each saves a finding at once, in case it is lost."""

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

_OPENGL = "opengl", "gles"


def _steps(name: str) -> Iterator[tuple[str, Any]]:
    """A probe yields "device", "devices" and, for each feature, the causes that bar it."""
    if name == "machine":
        yield from machine.probe()
    elif name in _OPENGL:
        yield from import_module(".opengl", __package__).probe(name)
    else:
        yield "lacks", ["capture", "live"]
        yield from import_module(f"...{name}.probe", __package__).probe()


def serve(folder: str, *names: str) -> None:
    """Loading code is most of a probe's time, so each is forked once what it shares is loaded."""
    die_with_parent()
    probes = {}
    for name in sorted(names, key=lambda name: (name != "machine", name in _OPENGL)):
        if name != "machine":
            import_module(".opengl" if name in _OPENGL else "...nvidia.selftest", __package__)
        if not (process := os.fork()):
            try:
                _try(name, folder)
            finally:
                os._exit(0)  # the kernel frees a context faster than its driver does
        probes[process] = name
    for _ in names:
        process, status = os.wait()
        Path(folder, f"{probes[process]}.status").write_text(str(os.waitstatus_to_exitcode(status)))
    os._exit(0)


def _try(name: str, folder: str) -> None:
    die_with_parent()
    with Path(folder, f"{name}.log").open("wb") as log:
        for descriptor in 1, 2:
            os.dup2(log.fileno(), descriptor)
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
    except BaseException as error:
        save("rest", [reason("probe-failed", f"{APIS.get(name, name)} raised {located(error)}")])
