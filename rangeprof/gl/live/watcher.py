"""The live hook: it sends each thread's commands and ranges to that thread's Lane."""

import threading
import weakref
from collections.abc import Callable
from functools import partial
from typing import Any

from ...model.errors import CannotMeasureError
from ...model.reasons import Reason
from ..api import Api
from ..capture import ends, open_ranges
from ..hook import gates
from ..hook.dispatch import Dispatch, Handler
from ..identity import describe
from ..table import roles
from ..table.commands import Call, Command
from . import calls, marks, methods
from . import log as traps
from .clocks import clock_for
from .lane import Lane, Place
from .log import Log
from .marks import Segment

Outlet = Callable[[int, list[Segment]], object]  # a thread, and the next segments of its log

active: "Watcher | None" = None  # a process has one at most


class _Farewell:
    """It goes when its thread ends, which may be with a context current and stamps unread."""

    def __init__(self, watcher: "Watcher") -> None:
        self._watcher, self._thread = watcher, threading.get_ident()

    def __del__(self) -> None:
        lane = self._watcher.lanes[self._thread]
        if self._watcher.installed and lane.place and threading.get_ident() == self._thread:
            lane.log.deliver(wait=True)


class _Local(threading.local):
    """Each thread's own attributes, made when it first looks."""

    def __init__(self, watcher: "Watcher") -> None:
        self.use(watcher.lanes.get(threading.get_ident()) or watcher.new_lane())
        self._farewell = _Farewell(watcher)

    def use(self, lane: Lane) -> None:
        self.lane = lane
        self.push: Callable[[str], None] = lane.log.push
        self.pop: Callable[[], None] = lane.log.pop
        self.frame: Callable[[], None] = lane.frame


class Watcher:
    def __init__(self, view: str, only: str | None, last: int | None = None) -> None:
        """`only` is one rule for where frames end. The stamps of frame `last` are waited for."""
        self._view, self._ends, self._last = view, ends.Ends(only), last
        self.count = 0  # frames that have ended, by the rule that applies
        self.outlets: list[Outlet] = []
        self.on_work: Callable[[Place], object] = lambda place: None
        self.installed = False
        self.lanes: dict[int, Lane] = {}
        self.dispatch = Dispatch(self._handler, calls.gate_of)
        self.local = _Local(self)

    def install(self) -> None:
        global active
        active = self
        methods.time_with(self.local)
        self.installed = True

    def arm(self) -> Api:
        """Put gates in the current context's table. Raises CannotMeasureError."""
        gl = self.dispatch.attach()
        self.dispatch.arm(calls.gated())
        return gl

    def remove(self) -> None:
        methods.time_with(None)
        self.installed = False
        self.dispatch.arm(frozenset())

    def new_lane(self, kind: type[Log] = Log) -> Lane:
        thread = threading.get_ident()
        gates.cell().objects = 0  # the log before may be freed
        cell = gates.cell() if kind is Log else gates.Cell()
        self.lanes[thread] = Lane(kind(cell, partial(self._deliver, thread)), self, self._view)
        return self.lanes[thread]

    def _deliver(self, thread: int, segments: list[Segment]) -> None:
        for outlet in list(self.outlets):
            outlet(thread, segments)

    def new_place(self, gl: Api) -> tuple[Place, Reason | None]:
        """For the current context, with the reason if it cannot be timed."""
        place = Place(gl, describe(gl))
        try:
            place.clock = clock_for(gl, place.device, partial(self._disjoint, weakref.ref(place)))
        except CannotMeasureError as error:
            return place, error.reason
        return place, None

    def _disjoint(self, reference: Callable[[], Place | None]) -> None:
        if place := reference():
            place.disjoint = True
            self.local.lane.owe()

    # For the lanes

    def working(self, place: Place) -> None:
        self.on_work(place)

    def ends(self, how: str, worked: bool) -> bool:
        provisional = self._ends.readbacks
        if how != ends.EXIT and not self._ends(how, worked):
            return False
        self.count = 1 if provisional and not self._ends.readbacks else self.count + 1
        return True

    def is_last(self) -> bool:
        return self.count == self._last

    # OpenGL's commands

    def _handler(self, command: Command, real: Handler) -> Handler:
        name, local = command.name, self.local
        role, (weight, *_) = calls.role(name), calls.gate_of(command)
        own = {
            "glGetError": Lane.error,
            "glGetIntegerv": Lane.integer,
            "glNewList": Lane.new_list,
            "glEndList": Lane.end_list,
            "glCallList": Lane.call_list,
        }
        if method := own.get(name):
            return lambda *args: method(local.lane, real, args)
        if role == roles.MARKER:
            return _push(local, real) if command.parameters else _pop(local, real)
        if name in calls.LINKS:
            return partial(_link, local, real)
        if name in calls.WAITS:
            return partial(_wait, local, real)
        if name in ends.MAPS:
            return partial(_map, local, real, name)
        redefines = calls.redefines(name)

        def handler(*args: Any) -> Any:
            lane = local.lane
            if redefines or not weight:
                lane.retarget(redefines)
            if not weight:
                return real(*args)
            if name in ends.UNMAPS and lane.log.cell.traps & traps.UNMAPS:
                return _unmap(lane, real, args)
            result = lane.work(real, args, role, name, weight)
            if role == roles.READBACK:
                lane.end(ends.READBACK)
            return result

        return handler


def _push(local: _Local, real: Handler) -> Handler:
    def push(*args: Any) -> None:
        real(*args)
        local.lane.log.push(open_ranges.group_name(args).encode())

    return push


def _pop(local: _Local, real: Handler) -> Handler:
    def pop() -> None:
        real()
        local.lane.log.mark(marks.POP_GROUP)

    return pop


def _link(local: _Local, real: Handler, *args: Any) -> Any:
    result = real(*args)
    local.lane.linked(result or args[0])
    return result


def _wait(local: _Local, real: Handler, *args: Any) -> Any:
    if args and not args[-1]:  # glClientWaitSync with no timeout only looks
        return real(*args)
    return local.lane.wait(real, args, finishes=not args)


def _map(local: _Local, real: Handler, name: str, *args: Any) -> Any:
    """A readback through a mapping lasts until the buffer is unmapped, if it ever is."""
    lane, (reads, persists) = local.lane, ends.maps_to_read(name, args)
    if not reads:
        return real(*args)
    result = lane.work(real, args, roles.READBACK, name, marks.TRANSFER)
    if persists:
        lane.end(ends.READBACK)
    else:
        lane.log.trap(traps.UNMAPS, traps.UNMAPS)
    return result


def _unmap(lane: Lane, real: Handler, args: Call) -> Any:
    result = real(*args)
    lane.log.trap(0, traps.UNMAPS)
    lane.end(ends.READBACK)
    return result
