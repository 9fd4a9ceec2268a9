"""One capture, opened on one device, with its counter sources. It lives in the worker process."""

import ctypes as ct
import os
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any

from ...engine import planning
from ...engine.interfaces import Collected, Job, Source
from ...engine.trail import Trail
from ...gl import rpcap
from ...gl.api import Api
from ...gl.identity import OVERRIDES
from ...gl.replay import egl, host, ranges, statistics
from ...gl.replay.first_run import FirstRun
from ...gl.replay.pace import Filler
from ...gl.replay.picture import last_picture
from ...gl.replay.player import Player
from ...gl.replay.timer import Timer
from ...gl.replay.verify import Outputs, first_difference, verify
from ...gl.replay.workload import CallCounts, Frame
from ...model.errors import CannotMeasureError, InputError, cannot, located
from ...model.profile import Range
from ...nvidia import access, watchdog
from ...nvidia.device import Gpu
from ...nvidia.formulas import named
from ...nvidia.source import HardwareSource
from .opened import Opened

_KEEP_COST = 0.1  # of the time, at most, for handing finished repeats to the parent
_MOVED = 0.95  # of the fastest clock, under which a slower one is worth a note
# What a capture with senseless calls or arguments raises.
_UNSOUND = ValueError, TypeError, LookupError, AttributeError, ArithmeticError, ct.ArgumentError


def _nothing() -> rpcap.Capture:
    frame = {"number": 1, "ended_by": "exit", "program": "", "had_errors": False, "overrides": {}}
    return rpcap.Capture(egl.ANY_GPU, frame, None, [], [], [("glFlush",)], [], [])


class Replay:
    def __init__(
        self,
        tick: Callable[[], object],
        tell: Callable[[str, object], object] = lambda kind, value: None,
        trail: Trail | None = None,
        shelve: Callable[[object], object] = lambda value: None,
    ) -> None:
        """`tell`, `trail` and `shelve` leave the parent what it needs if this process is lost."""
        self.tick, self._tell, self._trail = tick, tell, trail or Trail()
        self._gl: Api | None = None
        self._clocks: list[dict[str, int | None]] = []
        self._shelve, self._keep_from = shelve, 0.0

    def open(
        self, path: str | None, view: str, choice: str | None, environment: dict[str, str] | None
    ) -> Opened:
        """`environment` has the driver's variables in a program that has just been captured.

        Without a path it opens a frame that does nothing, for which passes can be planned.
        """
        capture, strict = _nothing() if path is None else rpcap.read(path), environment is not None
        choice = choice and (access.uuid_at(choice) or choice)
        try:
            overrides = capture.frame["overrides"]
            os.environ.update(environment or {k: overrides[k] for k in OVERRIDES if k in overrides})
            gl, device = egl.open_context(capture.device, capture.window, choice, strict=strict)
            self._gl, self.device, self.faults = gl, device, statistics.self_check(gl)
            self.player = Player(gl, capture, device["compatibility"])
            first = FirstRun(self.player, self._trail)
            self._tell("rows", first.rows)
            first.after(0)
            outputs = verify(self.player, first=True, after=first.after)
            differs = any(found != wanted for found, wanted in outputs.values())
            since = first_difference(self.player) if differs else None
            layout, notes = ranges.layout(self.player.outline, view)
            moved = None if egl.same_device(device, capture.device) else capture.device["renderer"]
            frame = {key: capture.frame[key] for key in ("number", "ended_by", "program")}
        except _UNSOUND as error:
            raise InputError(
                f"{path} holds calls that cannot be replayed: {located(error)}"
            ) from error
        self._tell("rows", layout.rows)
        filler = self._timer_fault = None
        if not device["software"]:
            try:
                filler = Filler(gl, self.gpu.at_full_clock if self.gpu else lambda: False)
            except CannotMeasureError as error:
                self._timer_fault = error.reason
        self.frame = Frame(self.player, layout, filler, self._trail)
        rows = [Range(row.path, row.count, row.kind) for row in layout.rows]
        device = device | (self.gpu.describe() if self.gpu else {})
        device["api"] = "gles" if capture.device.get("api") == "gles" else "opengl"
        if choice is None and (why := access.misplaced(device)):
            device["misplaced"] = str(why)
        warnings = [device.get("misplaced"), watchdog.warning(self.gpu, *first.slowest())]
        return Opened(
            device, frame, moved, rows, notes, outputs, since, list(filter(None, warnings))
        )

    @cached_property
    def gpu(self) -> Gpu | None:
        return access.gpu_of(self.device)

    def require_context(self) -> None:
        """After a reset every call does nothing, and every query gives a number that is false."""
        if self._gl and self._gl.glGetGraphicsResetStatus():
            raise cannot("gpu-reset")

    def plan(
        self, counters: Sequence[str], repeat: int | None, chip: str | None = None
    ) -> planning.Plan:
        """With a `chip`, its hardware counters are planned whatever the device is."""
        self.sources: dict[str, Source] = {
            "timer": Timer(self.frame, self._timer_fault, self._keep_times),
            "calls": CallCounts(self.frame),
            "statistics": statistics.Statistics(self.frame, self.faults),
        }
        if chip:
            self.sources["hardware"] = HardwareSource(0, named(chip), self.frame)
        elif any(planning.source_of(name) == "hardware" for name in counters):
            self.sources["hardware"] = access.source(self.device, self.frame, keep=self._keep)
        return planning.plan(counters, self.sources, repeat)

    def halves(self, job: Job) -> list[Job]:
        """Jobs for each half of a job's counters, of which one may avoid a fault of the whole."""
        half, source = len(job.counters) // 2, self.sources[job.source]
        parts = filter(None, [job.counters[:half], job.counters[half:]])
        return [each for part in parts for each in source.plan(part, job.repeats)]

    def collect(self, job: Job) -> Collected:
        def tick() -> None:
            self.require_context()
            self.tick()

        self._clocks, self._keep_from = [], 0.0
        collected = self._with_clocks(self.sources[job.source].collect(job, tick))
        if job.source == "timer" and self.device["software"]:
            collected.device["cpu"] = host.cpu()
        return collected

    def _keep_times(self, repeats: int, so_far: Callable[[], Collected]) -> None:
        if self.gpu:
            self._clocks.append(self.gpu.clocks())
        self._keep(repeats, so_far)

    def _keep(self, repeats: int, so_far: Callable[[], Collected]) -> None:
        if (began := time.monotonic()) >= self._keep_from:
            with suppress(CannotMeasureError):  # the repeats to come may yet give a figure
                self._shelve((repeats, self._with_clocks(so_far())))
            self._keep_from = began + (time.monotonic() - began) / _KEEP_COST

    def _with_clocks(self, collected: Collected) -> Collected:
        if speeds := sorted(each["sm_mhz"] or 0 for each in self._clocks):
            usual = {"sm_mhz": speeds[len(speeds) // 2] or None}
            collected.device["clocks"] = self._clocks[-1] | usual
            if speeds[0] < _MOVED * speeds[-1]:
                collected.notes.append(
                    f"The GPU's clock moved between {speeds[0]} and {speeds[-1]} MHz."
                )
        return collected

    def finish(self) -> Outputs:
        """The outputs of a replay after all the passes."""
        return verify(self.player, first=False, after=self._trail.reach)

    def picture(self) -> Any:
        return last_picture(self.player)
