"""Finding out what a machine can profile. The APIs are tried at once, each in its own process."""

import json
import os
import signal
import subprocess
import time
from collections.abc import Iterable
from contextlib import ExitStack, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from ...model.apis import APIS
from ...model.capability import FEATURES, Diagnosis, Support
from ...model.errors import CannotMeasureError
from ...model.reasons import Reason, reason
from ..children import ending, python, require_platform, stop
from ..options import Options
from . import machine

TIMEOUT_S = 20.0  # for a driver that hangs; a sound one takes a tenth of that
Findings = dict[str, Any]


def examine(api: str | None = None, *, timeout: float = TIMEOUT_S) -> Diagnosis:
    """What `rangeprof doctor` shows, for one API or for all."""
    timeout, names = Options(timeout=timeout).timeout, list(APIS)
    if api is not None:
        from ...engine.planning import api_named

        names = [api_named(api)]
    barred = {name: [reason("direct3d")] * (name == "direct3d") for name in names}
    try:
        require_platform()
    except CannotMeasureError as error:
        found = {"machine": dict(machine.probe())}
        barred = {name: [error.reason, *causes] for name, causes in barred.items()}
    else:
        found = _probed(["machine", *(name for name in names if not barred[name])], timeout)
    apis = {name: _support(found.get(name, {"rest": barred[name]})) for name in names}
    listed = found.pop("machine")
    warnings = [w for each in found.values() for w in each.get("warnings", ())]
    warnings += [*listed.get("warnings", ()), *listed.get("rest", ())]
    return Diagnosis(machine.system(), listed.get("gpus", []), apis, _reasons(warnings))


def _reasons(entries: Iterable[Any]) -> list[Reason]:
    return list(dict.fromkeys(Reason(*entry) for entry in entries))


def _support(found: Findings) -> Support:
    """A feature that the probe did not get to has what stopped it, or else does not exist."""
    causes = {}
    for feature, title in FEATURES.items():
        absent = [reason("unsupported-feature", f"{title} for this API")]
        rest = absent if feature in found.get("lacks", ()) else found.get("rest", absent)
        entries: Any = found.get(feature, rest)
        causes[feature] = _reasons(entries)
    return Support(found.get("device"), found.get("devices", []), causes)


def _probed(names: list[str], timeout: float) -> dict[str, Findings]:
    with ExitStack() as stack:
        folder = stack.enter_context(TemporaryDirectory(prefix="rangeprof-"))
        deadline, started = time.monotonic() + timeout, {}
        for name in names:
            with Path(folder, f"{name}.log").open("wb") as log:
                started[name] = process = python(
                    f"{__name__}.probe:serve", name, folder, output=log.fileno(), TMPDIR=folder
                )
            stack.callback(_end, process)
        for process in started.values():
            with suppress(subprocess.TimeoutExpired):
                process.wait(max(0, deadline - time.monotonic()))
        return {
            name: _findings(Path(folder, name), process.poll(), timeout)
            for name, process in started.items()
        }


def _end(process: "subprocess.Popen[bytes]") -> None:
    """With the program that it may have started."""
    with suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)
    stop(process)


def _findings(stem: Path, status: int | None, timeout: float) -> Findings:
    path = stem.with_suffix(".json")
    found: Findings = json.loads(path.read_bytes()) if path.exists() else {}
    subject = APIS.get(stem.name, "the GPUs' drivers")
    if status is None:
        found["rest"] = [reason("timed-out", f"the test of {subject} hung for {timeout:g} s")]
    elif status:
        said = stem.with_suffix(".log").read_text(errors="replace").strip().splitlines()[-1:]
        detail = ": ".join([f"{subject} {ending(status)}", *(line[:200] for line in said)])
        found["rest"] = [reason("probe-failed", detail)]
    return found
