"""Finding out which API a program uses, in the very run that measures it.

OpenGL's recorder and the watcher for the other APIs both start inside the program. A program that
draws with OpenGL is OpenGL's. Any other goes to the first API that it gives a command.
"""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

from ...model.apis import APIS
from ...model.errors import CannotMeasureError, cannot
from ...model.reasons import Reason, reason
from ..children import load_meanwhile
from ..launching.launch import Running, launched
from ..launching.options import Options
from ..launching.program import Recorded, record
from ..launching.target import Program
from ..replaying.worker import Worker
from . import rerun
from .run import Run
from .watcher import KEY

if TYPE_CHECKING:
    from ...model.profile import Profile
    from ..measure import Feedback, Measurement

_NO_OPENGL = "no-gl", "no-work", "no-driver"
_LIBRARIES = {
    "direct3d": r"(d3d\d|dxgi|libdxvk|libvkd3d).*|.*\.exe$",
    "opencl": r"libopencl",  # before CUDA, whose library NVIDIA's OpenCL loads
    "vulkan": r"libvulkan",
    "cuda": r"libcuda(rt)?\.",
}


class _NotOpenGLError(Exception):
    """The run belongs to another API."""


class _Shared:
    """A running program as OpenGL's follower sees it, without the watcher's reports.

    Loading another API may set up an OpenGL context that the recorder refuses, as wgpu does. So
    from then on the recorder's reports are held back, until the program draws or ends.
    """

    def __init__(self, running: Running, run: Run) -> None:
        self._running, self._run = running, run

    def __getattr__(self, name: str) -> Any:
        return getattr(self._running, name)

    def reports(self) -> Iterator[dict[str, Any] | None]:
        run, reports = self._run, self._running.reports()
        held: list[dict[str, Any] | None] = []
        load_meanwhile()
        for report in reports:
            if report and KEY in report:
                run.hear(report[KEY])
            elif report:
                held.append(report)
            if report and report.get("worked"):
                run.close()  # and the watcher gives way by itself
                yield from held
                yield from (each for each in reports if KEY not in (each or ()))
                return
            if "loaded" not in run.state:
                yield from held or [None] * (report is None)
                held.clear()
            elif run.over(self._running, quiet=report is None):
                break
        if run.devices:
            run.ended(self._running)
            raise _NotOpenGLError
        yield from held


def _truest(error: CannotMeasureError, run: Run) -> Exception:
    """OpenGL's reason for having no frame, unless the program was another API's."""
    code, loaded = error.reason.code, run.state.get("loaded")
    if (run.timed_out or code in _NO_OPENGL) and not run.devices and (refusal := run.refusal()):
        return refusal
    if code == "no-gl" and loaded and loaded != "cuda":  # PyTorch loads that whether used or not
        return cannot("no-commands", APIS[loaded])
    return error


def _shared_run(
    program: Program, path: Path, options: Options, say: Callable[[str], None], run: Run
) -> Recorded | None:
    @contextmanager
    def launch(program: Program, agents: dict[str, Any], *rest: Any) -> Iterator[Running]:
        with launched(program, agents | run.agents, *rest) as running, closing(run):
            yield cast(Running, _Shared(running, run))

    try:
        recorded = record(program, path, options, say, launch)
    except _NotOpenGLError:
        return None
    except CannotMeasureError as error:
        raise _truest(error, run) from None
    for api in dict.fromkeys(device["api"] for device in run.devices):
        say(rerun.also_uses(api))
    return recorded


def first_run(
    program: Program,
    path: Path,
    options: Options,
    asked: Measurement,
    feedback: Feedback,
    worker: Worker | None = None,
) -> Recorded | Profile:
    """An OpenGL program's capture, at `path`, or the finished Profile of any other."""
    if asked.api in rerun.RERUN:
        return rerun.profile(program, options, asked, feedback, worker)
    if asked.api or program.native:
        return record(program, path, options, feedback.say)
    with closing(rerun.Rerun(program, options, asked, feedback, worker)) as replay:
        with closing(replay.new_run()) as run:
            recorded = _shared_run(program, path, options, feedback.say, run)
        return recorded or replay.finish(run)


def native_reason(libraries: Iterable[str]) -> Reason | None:
    """Why a native program that has loaded these, and drawn nothing with OpenGL, gave no frame."""
    names = {os.path.basename(library).lower() for library in libraries}
    for api, pattern in _LIBRARIES.items():
        if any(re.match(pattern, name) for name in names):
            return reason("direct3d") if api == "direct3d" else reason("native-api", APIS[api])
    return None
