"""`rangeprof live`: running a program under the live hook, and keeping its frames."""

import marshal
import time
from base64 import b64decode
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass, field
from threading import Event
from typing import Any, Protocol

from ..engine.history import COUNTERS
from ..gl.capture import ends
from ..gl.live.assembly import MOST_MARKS, Assembler
from ..model.choices import FRAME_ENDS, TIMEOUT_S, VIEWS
from ..model.errors import CannotMeasureError, InputError, cannot
from ..model.profile import Profile
from ..model.reasons import Reason
from ..model.timeline import Path
from ..nvidia import access
from .children import ending, require_platform
from .launch import Running, launched
from .options import check_choice, check_count
from .program import GRACE_S
from .sampling import Sampler, expanded
from .target import Program
from .watching import Every, check_seconds, stop_requests

_AGENT = "rangeprof.gl.live.agent:Agent"
_SAMPLE_S, _PAINT_S = 0.1, 0.25


class View(Protocol):
    @property
    def rows(self) -> int:
        """Of ranges and sampled counters that it has room for; 0 if nobody is looking."""

    def show(self, glance: Profile, now: dict[Path, float]) -> None: ...


@dataclass(frozen=True)
class Settings:
    frames: int | None = None
    skip: int = 0
    duration: float | None = None
    by: str = "range"
    frame_end: str | None = None
    counters: list[str] = field(default_factory=list)
    wait: bool = False
    timeout: float = TIMEOUT_S
    output_to_stderr: bool = False

    def __post_init__(self) -> None:
        check_count("frames", self.frames, 10**12)
        if not 0 <= self.skip <= 10**12:
            raise InputError(f"skip must be a number of frames, not {self.skip}")
        check_seconds("duration", self.duration)
        check_seconds("timeout", self.timeout)
        check_choice("by", self.by, VIEWS)
        check_choice("frame end", self.frame_end, (None, *FRAME_ENDS))


def result(
    assembler: Assembler,
    device: dict[str, Any],
    program: str,
    sampler: Sampler,
    unavailable: dict[str, Reason],
    glance: int | None = None,
) -> Profile:
    if not assembler.history.frames:
        raise cannot("dead-timer", f"gave no usable stamps in {assembler.spoilt:,} frames")
    device = dict(device)
    if not isinstance(sampler.gpu, Reason):
        device |= sampler.gpu.describe()
    elif not glance and (why := access.misplaced(device)):
        device["misplaced"] = str(why)
    return assembler.profile(device, program, unavailable, sampler.tracks, glance)


class _Run:
    def __init__(self, program: Program, settings: Settings, held: ExitStack) -> None:
        self._program, self._settings, self._held = program, settings, held
        self._named = [
            n for n in settings.counters and expanded(settings.counters) if n not in COUNTERS
        ]
        self.last = settings.frames and settings.frames + settings.skip
        self.assembler = Assembler(time.monotonic_ns(), settings.by, settings.skip, self.last)
        self.state: dict[str, Any] = {}
        self._sampler: Sampler | None = None
        self._unavailable: dict[str, Reason] = {}

    def hear(self, report: dict[str, Any]) -> None:
        if "segments" in report:
            self.assembler.add(report["thread"], marshal.loads(b64decode(report["segments"])))
            return
        self.state |= report
        if "fault" in report:
            raise CannotMeasureError(Reason(*report["fault"]))
        if "device" in report:
            origin = self.assembler.history.origin_ns
            sampler = Sampler(*self._named, device=report["device"], origin_ns=origin)
            self._sampler = self._held.enter_context(sampler)
            self._unavailable = {} if self._settings.counters else sampler.add_available("default")

    def _patience(self) -> float:
        """For a swap that would show that readbacks did not end the frames after all."""
        if not self.assembler.provisional or self._settings.frame_end:
            return 0
        if self._program.calls("frame"):
            return ends.PATIENCE_FOR_MARKS_S
        return ends.PATIENCE_WITH_WINDOW_S if self.state.get("windowed") else ends.PATIENCE_S

    def follow(self, running: Running, stopped: Event, view: View) -> None:
        """Until the program has ended, or is due to be stopped."""
        settings, assembler = self._settings, self.assembler
        sample, paint = Every(_SAMPLE_S), Every(_PAINT_S)
        began = advanced = time.monotonic()
        progress, stop_at, allowed = (0, True), float("inf"), settings.timeout
        for report in running.reports():
            now = time.monotonic()
            if report is not None:
                self.hear(report)
            if progress != (progress := (assembler.ended, assembler.provisional)):
                advanced, allowed = now, settings.timeout if settings.frames else float("inf")
                if assembler.complete:
                    allowed = float("inf") if settings.wait else max(GRACE_S, self._patience())
            if stopped.is_set():  # the program has had the same Ctrl-C, and may yet report
                stop_at = min(stop_at, now + GRACE_S)
            began = began if self._sampler else now  # at the first work
            over = settings.duration and now - began > settings.duration
            if over or now > stop_at or now - advanced > allowed:
                return
            if self._sampler and not assembler.complete and sample:
                self._sampler.sample()
            if view.rows and assembler.history.frames and self._sampler and paint:
                view.show(
                    self.profile(max(4, view.rows - len(self._sampler.counters))),
                    assembler.history.since_last_asked(),
                )

    def profile(self, glance: int | None = None) -> Profile:
        assert self._sampler
        about = self.state["device"], self._program.title, self._sampler, self._unavailable
        return result(self.assembler, *about, glance)

    def nothing(self, status: int | None) -> CannotMeasureError | None:
        """Why there is no result, if there is none."""
        state, assembler = self.state, self.assembler
        went = "was stopped" if status is None else ending(status)
        if "device" in state and assembler.ended > self._settings.skip:
            untimed = not assembler.history.frames and state.get("untimed")
            return CannotMeasureError(Reason(*untimed)) if untimed else None
        if status or (status == 0 and not state.get("hooked")):
            return cannot(
                "program-failed", went if status else "could not load the hook, and ended"
            )
        if not state.get("context"):
            return cannot("no-live-gl", went)
        if "device" not in state:
            return cannot(
                "no-frames", f"the program {went} without a draw, dispatch, clear or copy"
            )
        if assembler.ended:
            return cannot("frame-not-reached", f"the program {went} within the skipped frames")
        within = f" within {MOST_MARKS:,} boundaries" * assembler.overlong
        return cannot("no-frame-end", f"draws were seen, but no frame ended{within}")


def live(program: Program, settings: Settings, view: View, say: Callable[[str], None]) -> Profile:
    require_platform()
    with ExitStack() as held:
        run = _Run(program, settings, held)
        agent = {"view": settings.by, "frame_end": settings.frame_end, "last": run.last}
        stopped = held.enter_context(stop_requests())
        with launched(program, {_AGENT: agent}, settings.output_to_stderr) as running:
            run.follow(running, stopped, view)
            status = running.process.poll()
        status = None if stopped.is_set() else status
        if error := run.nothing(status):
            raise error
        made = run.profile()
    if status:
        made.notes.append(f"The program {ending(status)} after frame {run.assembler.ended:,}.")
    elif status == 0 and not run.state.get("exited") and not run.assembler.complete:
        made.notes.append(
            "The program left through os._exit or exec, so its last frames are missing."
        )
    elif status is None and not stopped.is_set():
        say("Stopped the program" + "; --wait lets it finish" * run.assembler.complete + ".")
    if run.last and not run.assembler.complete and not stopped.is_set():
        made.notes.append(f"The run ended after {run.assembler.ended:,} of {run.last:,} frames.")
    return made
