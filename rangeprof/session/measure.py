"""The main job: capture if need be, check the replay, run each job, and make the Profile."""

import os
from collections.abc import Callable
from contextlib import ExitStack, closing
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

from ..engine.assembly import assemble
from ..engine.interfaces import Collected
from ..model.errors import CannotMeasureError, InputError
from ..model.profile import Profile
from ..model.reasons import Reason
from .children import require_platform
from .options import Options
from .program import record
from .target import Program
from .worker import Worker

if TYPE_CHECKING:
    from ..gl.replay.verify import Outputs
    from .replay import Opened


class Feedback(Protocol):
    def say(self, message: str) -> None: ...
    def begin(self, passes: int) -> None: ...
    def tick(self) -> None: ...


class Measurement(NamedTuple):
    counters: list[str]
    by: str = "range"
    repeat: int | None = None
    device: str | None = None


def capture(
    program: Program | Path, output: Path, options: Options, say: Callable[[str], None]
) -> dict[str, Any]:
    """The output is replaced only by the frame that is finally chosen."""
    require_platform()
    if isinstance(program, Path):
        raise InputError(f"{program} is a capture already")
    output = output.resolve()
    if output.exists() and not output.is_file():
        raise InputError(f"{output} is not a regular file")
    with TemporaryDirectory(prefix=".rangeprof-", dir=output.parent) as folder:
        recorded = record(program, Path(folder, "frame.rpcap"), options, say)
        os.replace(Path(folder, "frame.rpcap"), output)
    return recorded.frame


def verdict(opened: "Opened", *later: "Outputs") -> dict[str, Any]:
    """How the outputs of some replays compare with the original's."""
    runs = opened.outputs, *later
    differing = {
        key: None for run in runs for key, (found, wanted) in run.items() if found != wanted
    }
    return {
        "matches_original": not differing,
        "outputs_compared": len(opened.outputs),
        "differences": list(dict.fromkeys(name for _, name in differing)),
        "repeatable": all(run == opened.outputs for run in later),
        "captured_on": opened.captured_on,
    }


def profile(
    target: Program | Path, options: Options, asked: Measurement, feedback: Feedback
) -> Profile:
    require_platform()
    with ExitStack() as stack:
        worker = stack.enter_context(closing(Worker(options.timeout)))
        path, environment = target, None
        if isinstance(target, Program):
            path = Path(stack.enter_context(TemporaryDirectory(prefix="rangeprof-")), "frame.rpcap")
            environment = record(target, path, options, feedback.say).environment
        opening = "open", str(path), asked.by, asked.device, environment
        opened: Opened = worker.call(*opening)
        if options.frame not in (None, opened.frame["number"]):
            raise InputError(f"{path} holds frame {opened.frame['number']}, not {options.frame}")
        plan = worker.call("plan", asked.counters, asked.repeat)
        feedback.begin(sum(job.passes * job.repeats for job in plan.jobs))
        outcomes: list[Collected | Reason] = []
        clocks: list[dict[str, int | None]] = []
        for job in plan.jobs:
            if not worker.alive:  # the job before took it down
                worker = stack.enter_context(closing(Worker(options.timeout)))
                worker.call(*opening)
                worker.call("plan", asked.counters, asked.repeat)
            try:
                outcomes.append(worker.call("collect", job, tick=feedback.tick))
            except CannotMeasureError as error:
                outcomes.append(error.reason)
        later = []
        if worker.alive:
            outputs, clocks = worker.call("finish")
            later.append(outputs)
    device, notes = dict(opened.device), list(opened.notes)
    if speeds := sorted(each["sm_mhz"] or 0 for each in clocks):
        device["clocks"] = {**clocks[-1], "sm_mhz": speeds[len(speeds) // 2] or None}
        if speeds[0] < 0.95 * speeds[-1]:
            notes.append(f"The GPU's clock moved between {speeds[0]} and {speeds[-1]} MHz.")
    return assemble(
        plan, opened.ranges, outcomes, device, opened.frame, verdict(opened, *later), notes
    )


def replay(
    path: Path, device: str | None, timeout: float, *, picture: bool
) -> tuple["Opened", dict[str, Any], Any]:
    """Replay twice, and give the verdict and, if asked, the frame's picture."""
    require_platform()
    with closing(Worker(timeout)) as worker:
        opened = worker.call("open", str(path), "range", device, None)
        outputs, _ = worker.call("finish")
        return opened, verdict(opened, outputs), worker.call("picture") if picture else None
