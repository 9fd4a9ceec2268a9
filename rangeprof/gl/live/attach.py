"""Timing a context from within its own program, which was started without the hook."""

import atexit
import ctypes as ct
import os
import time
from collections.abc import Callable
from contextlib import suppress
from threading import get_ident

from ...model.errors import CannotMeasureError, cannot
from ..capture import ends
from ..hook import guests, interrupts
from . import watcher as watchers
from .lane import Place
from .log import BlindLog, Log
from .marks import Segment
from .watcher import Watcher

_REMAKING_S = 5e-4  # less than it takes to destroy a context and make another
_attached: dict[int, "Attachment"] = {}  # by thread


def _watcher() -> Watcher:
    if watchers.active is None:
        watcher = Watcher("range", ends.SWAP)
        watchers.active = watcher
        interrupts.install(lambda: None)
        atexit.register(watcher.remove)
        os.register_at_fork(after_in_child=watcher.remove)
    return watchers.active


def _current_context() -> tuple[Callable[[], int], int]:
    for system, library in guests.LIBRARIES.items():
        with suppress(OSError):
            ask = ct.CFUNCTYPE(ct.c_size_t)((f"{system}GetCurrentContext", ct.CDLL(library)))
            if handle := ask():
                return ask, handle
    raise cannot("no-context")


class Attachment:
    """It times the calling thread, and ends the one that the thread had."""

    def __init__(self, receive: Callable[[list[Segment]], object]) -> None:
        self._ask, self._handle = _current_context()
        self._thread, self._receive = get_ident(), receive
        if earlier := _attached.get(self._thread):
            earlier.close()
        self._watcher = watcher = _watcher()
        self._lane = watcher.local.lane
        self.on_close: Callable[[], object] = lambda: None
        self._checked_at, self._gone = 0.0, False
        self._own = not self._lane.place  # else `rangeprof live` is timing it already
        self.place = self._lane.place or self._enter()
        self.sees_work = not isinstance(self._lane.log, BlindLog)
        self._lane.log.deliver(wait=True)
        watcher.outlets.append(self._outlet)
        _attached[self._thread] = self

    def _enter(self) -> Place:
        watcher, kind = self._watcher, Log
        try:
            gl = watcher.arm()
        except CannotMeasureError:  # another hook has the table, or the driver bypasses it
            gl, kind = watcher.dispatch.driver(), BlindLog
        self.place, fault = watcher.new_place(gl)
        if fault:
            self._release()
            raise CannotMeasureError(fault)
        self._lane = watcher.new_lane(kind)
        watcher.local.use(self._lane)
        self._lane.enter(self.place, self._is_current)
        watcher.install()
        return self.place

    def _is_current(self) -> bool:
        if self._gone or self._ask() != self._handle:
            return False
        before, self._checked_at = self._checked_at, time.monotonic()
        self._gone = self._checked_at - before > _REMAKING_S and not self.place.clock.is_intact()
        return not self._gone

    def _outlet(self, thread: int, segments: list[Segment]) -> None:
        if thread == self._thread:
            self._receive(segments)

    def collect(self, wait: bool) -> None:
        if get_ident() == self._thread and _attached.get(self._thread) is self:
            self._lane.log.deliver(wait)

    def close(self) -> None:
        if _attached.get(self._thread) is not self:
            return
        self.collect(wait=True)
        del _attached[self._thread]
        if self._own:
            self._lane.log.hand_over(last=True)
            self._lane.abandon()
            if get_ident() == self._thread and self._is_current():
                self.place.clock.close()
            self._release()
        self._watcher.outlets.remove(self._outlet)
        self.on_close()

    def _release(self) -> None:
        if not _attached and self._watcher.outlets in ([], [self._outlet]):
            self._watcher.remove()
