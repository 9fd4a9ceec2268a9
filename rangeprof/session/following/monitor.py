"""`rangeprof monitor`: sampling a GPU while a command runs, or until it is stopped."""

import os
import signal
import subprocess
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field

from ...engine.history import LIVE
from ...model.errors import CannotMeasureError
from ...model.profile import Profile, Range
from ...model.reasons import Reason
from ...model.timeline import Timeline
from ..children import end_descendants, stop
from ..launching.program import GRACE_S
from .sampling import Sampler, with_failures
from .watching import Every, check_seconds, stop_requests

INTERVAL_S = 0.1
_PAINT_S, _POLL_S = 0.25, 0.05


@dataclass(frozen=True)
class Settings:
    counters: list[str] = field(default_factory=list)
    interval: float = INTERVAL_S
    duration: float | None = None
    device: str | None = None
    output_to_stderr: bool = False

    def __post_init__(self) -> None:
        check_seconds("interval", self.interval)
        check_seconds("duration", self.duration)


def _profile(sampler: Sampler, command: Sequence[str], unavailable: dict[str, Reason]) -> Profile:
    assert not isinstance(sampler.gpu, Reason)
    device = {
        "api": None,
        "renderer": sampler.gpu.name,
        "software": False,
        **sampler.gpu.describe(),
    }
    name = os.fsencode(os.path.basename(command[0])).decode(errors="replace") if command else None
    timeline = Timeline(sampler.origin_ns, time.monotonic_ns() - sampler.origin_ns, sampler.tracks)
    whole = [Range((), 1, "frame")]
    about = device, {"program": name}, dict(LIVE)
    made = Profile(*about, whole, {}, {}, unavailable, [], timeline=timeline)
    return with_failures(made, sampler)


def _stop(process: "subprocess.Popen[bytes]", interrupted: bool) -> None:
    """As Ctrl-C would. If it has had one, it gets time to end before it is sent another."""
    with suppress(subprocess.TimeoutExpired):
        process.wait(GRACE_S * interrupted)
        return
    with ExitStack() as strays:
        end_descendants(process.pid, strays)
        with ExitStack() as now:  # a shell heeds SIGINT only once its child has
            end_descendants(process.pid, now, signal.SIGINT)
        stop(process, (signal.SIGINT, 10.0), (signal.SIGTERM, 2.0))


def monitor(
    command: Sequence[str], settings: Settings, show: Callable[[Profile], object] | None
) -> tuple[Profile, int | None]:
    """Also the command's status, if it has ended by itself."""
    with ExitStack() as held:
        sampler = held.enter_context(Sampler(*settings.counters, device=settings.device))
        unavailable = {} if settings.counters else sampler.add_available("default")
        if not sampler.counters:
            raise CannotMeasureError(next(iter(unavailable.values())))
        stopped, process = held.enter_context(stop_requests()), None
        if command:
            process = subprocess.Popen(command, stdout=2 if settings.output_to_stderr else None)
            held.callback(lambda: _stop(process, stopped.is_set()))
        sample, paint = Every(settings.interval), Every(_PAINT_S)
        deadline, status = time.monotonic() + (settings.duration or float("inf")), None
        while not stopped.is_set() and status is None and time.monotonic() < deadline:
            if sample.is_due():
                sampler.sample()
            if show and paint.is_due():
                show(_profile(sampler, command, unavailable))
            time.sleep(min(sample.left, _POLL_S))
            status = process.poll() if process else None
        sampler.sample()
        return _profile(sampler, command, unavailable), None if stopped.is_set() else status
