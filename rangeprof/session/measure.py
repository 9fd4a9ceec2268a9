"""The main job: capture if need be, check the replay, run each job, and make the Profile."""

from __future__ import annotations

import os
from collections.abc import Callable
from contextlib import ExitStack, closing
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

from ..engine.planning import Plan
from ..model.apis import APIS
from ..model.errors import CannotMeasureError, InputError, Interrupted
from ..model.reasons import reason
from .children import require_platform
from .launching.options import Options
from .launching.program import Recorded, record
from .launching.target import Program
from .replaying.jobs import Jobs
from .replaying.worker import Worker

if TYPE_CHECKING:
    from ..gl.replay.verify import Outputs
    from ..model.profile import Profile
    from .replaying.opened import Opened


class Feedback(Protocol):
    def say(self, message: str) -> None: ...
    def begin(self, passes: int) -> None: ...
    def tick(self) -> None: ...


class Measurement(NamedTuple):
    counters: list[str]
    by: str = "range"
    repeat: int | None = None
    device: str | None = None
    api: str | None = None
    explain: bool = False
    named: tuple[str, ...] = ()  # the counters that were asked for by name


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


def verdict(opened: Opened, *later: Outputs) -> dict[str, Any]:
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
        "first_difference": opened.first_difference and list(opened.first_difference),
        "captured_on": opened.captured_on,
    }


def profile(
    target: Program | Path, options: Options, asked: Measurement, feedback: Feedback
) -> Profile:
    """Raises `Interrupted`, with what is finished, on Ctrl-C."""
    require_platform()
    with ExitStack() as stack:
        jobs = stack.enter_context(closing(Jobs(options.timeout)))
        path, environment = target, None
        if isinstance(target, Path) and asked.api not in (None, "opengl"):
            raise InputError(f"{target} holds an OpenGL frame, and none of {APIS[asked.api]}")
        if isinstance(target, Program):
            from .rerunning import detect

            path = Path(stack.enter_context(TemporaryDirectory(prefix="rangeprof-")), "frame.rpcap")
            found = detect.first_run(target, path, options, asked, feedback, jobs.worker())
            if not isinstance(found, Recorded):
                if asked.explain:
                    found.notes.append(str(reason("cannot-explain", APIS[found.device["api"]])))
                return found
            environment = found.environment
        opened = jobs.open(str(path), asked.by, asked.device, environment)
        if options.frame not in (None, opened.frame["number"]):
            raise InputError(f"{path} holds frame {opened.frame['number']}, not {options.frame}")
        for warning in opened.warnings:
            feedback.say(warning)
        planned = jobs.plan(_counters(asked), asked.repeat)
        feedback.begin(sum(job.passes * job.repeats for job in planned.jobs))
        result = None
        try:
            jobs.run(planned, feedback.tick)
            jobs.check_again()
            result = _assembled(opened, planned, jobs)
            if asked.explain:
                from .replaying.explain import explain

                result.explanation = explain(result, jobs.worker(), feedback)
        except CannotMeasureError as error:  # no new process could be had for the experiments
            assert result
            result.notes.append(f"There were no experiments: {error}")
        except KeyboardInterrupt:
            result = result or _assembled(opened, planned, jobs)
            if result.counters:
                raise Interrupted(result) from None
            raise
        return result


def _counters(asked: Measurement) -> list[str]:
    if not asked.explain:
        return asked.counters
    from .replaying.explain import COUNTERS

    return list(dict.fromkeys([*asked.counters, *COUNTERS]))


def _assembled(opened: Opened, planned: Plan, jobs: Jobs) -> Profile:
    from ..engine.assembly import assemble

    replayed = verdict(opened, *jobs.later) | {"faults": [why.as_json() for why in jobs.faults]}
    ran = planned._replace(jobs=[job for job, _ in jobs.outcomes])
    outcomes, notes = [outcome for _, outcome in jobs.outcomes], opened.notes + jobs.notes
    return assemble(ran, opened.ranges, outcomes, opened.device, opened.frame, replayed, notes)


def plan(
    capture: Path | None, asked: Measurement, chip: str | None, timeout: float
) -> tuple[dict[str, Any], Plan]:
    """The device, and the passes that a capture takes, or else a frame of a few ranges."""
    require_platform()
    with closing(Jobs(timeout)) as jobs:
        opened = jobs.open(capture and str(capture), asked.by, asked.device, None)
        return opened.device, jobs.plan(_counters(asked), asked.repeat, chip)


def replay(
    path: Path, device: str | None, timeout: float, *, picture: bool
) -> tuple[Opened, dict[str, Any], Any]:
    """Replay twice, and give the verdict and, if asked, the frame's picture."""
    require_platform()
    with closing(Worker(timeout)) as worker:
        opened = worker.call("open", str(path), "range", device, None)
        outputs = worker.call("finish")
        return opened, verdict(opened, outputs), worker.call("picture") if picture else None
