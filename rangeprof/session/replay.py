"""One capture, opened on one device, with its counter sources. It lives in the worker process."""

import os
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any, NamedTuple

from ..engine import planning
from ..engine.interfaces import Collected, Job, Source
from ..gl import rpcap
from ..gl.identity import OVERRIDES
from ..gl.replay import egl, ranges, statistics
from ..gl.replay.pace import Filler
from ..gl.replay.picture import last_picture
from ..gl.replay.player import Player
from ..gl.replay.timer import Timer
from ..gl.replay.verify import Outputs, verify
from ..gl.replay.workload import CallCounts, Frame
from ..model.errors import CannotMeasureError, InputError, located
from ..model.profile import Range
from ..nvidia import access
from ..nvidia.device import Gpu


class Opened(NamedTuple):
    device: dict[str, Any]
    frame: dict[str, Any]
    captured_on: str | None  # if that is another device
    ranges: list[Range]
    notes: list[str]
    outputs: Outputs


class Replay:
    def __init__(self, tick: Callable[[], object]) -> None:
        self.tick = tick
        self._clocks: list[dict[str, int | None]] = []

    def open(
        self, path: str, view: str, choice: str | None, environment: dict[str, str] | None
    ) -> Opened:
        """`environment` has the driver's variables in a program that has just been captured."""
        capture, strict = rpcap.read(path), environment is not None
        try:
            overrides = capture.frame["overrides"]
            os.environ.update(environment or {k: overrides[k] for k in OVERRIDES if k in overrides})
            gl, device = egl.open_context(capture.device, capture.window, choice, strict=strict)
            self.device, self.faults = device, statistics.self_check(gl)
            self.player = Player(gl, capture, device["compatibility"])
            outputs = verify(self.player, first=True)
            layout, notes = ranges.layout(self.player.outline, view)
            moved = None if egl.same_device(device, capture.device) else capture.device["renderer"]
            frame = {key: capture.frame[key] for key in ("number", "ended_by", "program")}
        except (ValueError, TypeError, LookupError, AttributeError) as error:
            raise InputError(
                f"{path} holds calls that cannot be replayed: {located(error)}"
            ) from error
        filler = self._timer_fault = None
        if not device["software"]:
            try:
                filler = Filler(gl, self.gpu.at_full_clock if self.gpu else lambda: False)
            except CannotMeasureError as error:
                self._timer_fault = error.reason
        self.frame = Frame(self.player, layout, filler)
        rows = [Range(row.path, row.count, row.kind) for row in layout.rows]
        device = device | (self.gpu.describe() if self.gpu else {})
        if why := access.misplaced(device):
            device["misplaced"] = str(why)
        return Opened(device, frame, moved, rows, notes, outputs)

    @cached_property
    def gpu(self) -> Gpu | None:
        return access.gpu_of(self.device)

    def _note_clocks(self) -> None:
        if self.gpu:
            self._clocks.append(self.gpu.clocks())

    def plan(self, counters: Sequence[str], repeat: int | None) -> planning.Plan:
        self._sources: dict[str, Source] = {
            "timer": Timer(self.frame, self._timer_fault, self._note_clocks),
            "calls": CallCounts(self.frame),
            "statistics": statistics.Statistics(self.frame, self.faults),
        }
        if any(planning.source_of(name) == "hardware" for name in counters):
            self._sources["hardware"] = access.source(self.device, self.frame)
        return planning.plan(counters, self._sources, repeat)

    def collect(self, job: Job) -> Collected:
        return self._sources[job.source].collect(job, self.tick)

    def finish(self) -> tuple[Outputs, list[dict[str, int | None]]]:
        """The outputs of a replay after all the passes, and the clocks during the timing."""
        return verify(self.player, first=False), self._clocks

    def picture(self) -> Any:
        return last_picture(self.player)
