"""`rangeprof live`: running a program under the live hook, and keeping its frames."""

import marshal
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass, field
from threading import Event
from typing import Any, Protocol

from ...engine.history import COUNTERS
from ...gl.capture import ends
from ...gl.live.assembly import MOST_MARKS, Assembler
from ...model.choices import FRAME_ENDS, TIMEOUT_S, VIEWS
from ...model.errors import CannotMeasureError, InputError, cannot
from ...model.profile import Profile
from ...model.reasons import Reason
from ...model.timeline import Path
from ...nvidia import access
from ..children import ending, require_platform
from ..launching import display
from ..launching.launch import Running, launched
from ..launching.options import check_choice, check_count
from ..launching.program import GRACE_S
from ..launching.target import Program
from .sampling import Sampler, expanded, with_failures
from .watching import Every, check_seconds, stop_requests

_AGENT = "rangeprof.gl.live.agent:Agent"
_SAMPLE_S, _PAINT_S = 0.2, 0.25
_FOR_EVER = float("inf")
Reports = Iterator[dict[str, Any] | None]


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
    made = assembler.profile(device, program, unavailable, sampler.tracks, glance)
    return with_failures(made, sampler)


class _Run:
    def __init__(self, program: Program, settings: Settings, held: ExitStack) -> None:
        self._program, self._settings, self._held = program, settings, held
        named = expanded(settings.counters) if settings.counters else []
        self._named = [name for name in named if name not in COUNTERS]
        self.last = settings.frames and settings.frames + settings.skip
        self.assembler = Assembler(time.monotonic_ns(), settings.by, settings.skip, self.last)
        self.state: dict[str, Any] = {}
        self.timed_out = False
        self._sampler: Sampler | None = None
        self._unavailable: dict[str, Reason] = {}

    def hear(self, report: dict[str, Any] | None) -> None:
        if report is None:
            return
        if "attached" in report:
            self.assembler.add(report["thread"], marshal.loads(report["attached"]))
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

    def _quiet_s(self) -> float:
        """How long the program may now go without ending a frame."""
        settings = self._settings
        if self.assembler.complete:
            return _FOR_EVER if settings.wait else max(GRACE_S, self._patience())
        return settings.timeout if settings.frames else _FOR_EVER

    def follow(self, reports: Reports, stopped: Event, view: View) -> None:
        """Until the program has ended, or is due to be stopped."""
        assembler, sample, paint = self.assembler, Every(_SAMPLE_S), Every(_PAINT_S)
        progress, stop_at = (0, True), _FOR_EVER
        give_up_at = time.monotonic() + self._settings.timeout
        for report in reports:
            now = time.monotonic()
            self.hear(report)
            if progress != (progress := (assembler.ended, assembler.provisional)):
                give_up_at = now + self._quiet_s()
            if stopped.is_set():  # the program may have had the same Ctrl-C
                stop_at = min(stop_at, now + GRACE_S)
            if now > min(stop_at, give_up_at):
                self.timed_out = now <= stop_at and not assembler.complete
                return
            if not (sampler := self._sampler):
                continue
            stop_at = min(stop_at, now + (self._settings.duration or _FOR_EVER))
            if not assembler.complete and sample.is_due():
                sampler.sample()
            if assembler.history.frames and paint.is_due() and view.rows:
                glance = self.profile(max(4, view.rows - len(sampler.counters)))
                view.show(glance, assembler.history.since_last_asked())

    def hear_out(self, running: Running) -> None:
        """A Python program reports its last frames as it exits."""
        for report in () if self.assembler.complete else running.interrupt():
            self.hear(report)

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
        if display.was_missed(state):
            return cannot("no-display", "the program's window")
        if status or (status == 0 and not state.get("hooked")):
            return cannot(
                "program-failed", went if status else "could not load the hook, and ended"
            )
        if not state.get("context"):
            return cannot("no-live-gl", went)
        if "device" not in state:
            return cannot(
                "no-frames", f"the program {went} without an OpenGL draw, dispatch, clear or copy"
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
            run.follow(running.reports(), stopped, view)
            status = running.status
            run.hear_out(running)
        status = None if stopped.is_set() else status
        if error := run.nothing(status):
            raise error
        made = run.profile()
    if status:
        made.notes.append(
            f"The program {ending(status)} after frame {run.assembler.ended:,}"
            + " or later: its last frames are missing" * (not run.state.get("exited"))
            + "."
        )
    elif status == 0 and not run.state.get("exited") and not run.assembler.complete:
        made.notes.append(
            "The program left through os._exit or exec, so its last frames are missing."
        )
    elif run.timed_out:
        made.notes.append(
            f"The program ended no frame for {settings.timeout:g} s, and was stopped."
        )
    elif status is None and not stopped.is_set():
        say("Stopped the program" + "; --wait lets it finish" * run.assembler.complete + ".")
    if run.last and not run.assembler.complete and not stopped.is_set():
        made.notes.append(f"The run ended after {run.assembler.ended:,} of {run.last:,} frames.")
    return made
