"""Finding out what a machine can profile. The APIs are tried at once, each in its own process."""

import json
import os
import signal
import subprocess
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from ...model.apis import APIS
from ...model.capability import FEATURES, Diagnosis, Support
from ...model.errors import CannotMeasureError
from ...model.reasons import Reason, reason
from ..children import ending, python, require_platform, stop
from ..launching.options import Options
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
    with TemporaryDirectory(prefix="rangeprof-") as folder:
        process = python(f"{__name__}.probe:serve", folder, *names, TMPDIR=folder)
        try:
            with suppress(subprocess.TimeoutExpired):
                process.wait(timeout)
            status = process.poll()
            return {name: _findings(Path(folder, name), status, timeout) for name in names}
        finally:
            with suppress(ProcessLookupError):  # with the probes, and the programs that they run
                os.killpg(process.pid, signal.SIGKILL)
            stop(process)


def _findings(stem: Path, overall: int | None, timeout: float) -> Findings:
    path, ended, log = map(stem.with_suffix, [".json", ".status", ".log"])
    status = int(ended.read_text() or 0) if ended.exists() else overall
    found: Findings = json.loads(path.read_bytes()) if path.exists() else {}
    subject = APIS.get(stem.name, "the GPUs' drivers")
    if status is None:
        found["rest"] = [reason("timed-out", f"the test of {subject} hung for {timeout:g} s")]
    elif status:
        said = log.read_text(errors="replace").strip().splitlines()[-1:] if log.exists() else []
        detail = ": ".join([f"{subject} {ending(status)}", *(line[:200] for line in said)])
        found["rest"] = [reason("probe-failed", detail)]
    return found
