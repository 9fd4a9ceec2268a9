"""The live hook's life inside a program that `rangeprof live` has started."""

import marshal
import os
import sys
import weakref

from ...engine.channel import Channel
from ...model.errors import CannotMeasureError
from ...model.reasons import reason
from ..capture import ends
from ..capture.scope import Scope
from ..hook import interrupts
from ..hook.windowing import Context, Windowing
from ..snapshot.shared import Shared
from .lane import Place
from .marks import Segment
from .naming import Names
from .watcher import Watcher


class Agent:
    """It attaches segments of each thread's log to reports. Other fields update those before."""

    def __init__(
        self, channel: Channel, view: str, frame_end: str | None, last: int | None
    ) -> None:
        self._channel = channel
        try:
            self._watcher = Watcher(view, frame_end, last)
        except OSError as error:
            channel.send(fault=reason("no-driver", error))
            os._exit(1)
        self._windowing = Windowing(self)
        self._places: weakref.WeakKeyDictionary[Context, Place] = weakref.WeakKeyDictionary()
        self._groups: dict[object, tuple[dict[int, str], dict[int, int]]] = {}
        self._device: dict[str, object] | None = None
        self._watcher.outlets.append(self._send)
        self._watcher.on_work = self._working
        self._watcher.install()
        self._windowing.install()
        interrupts.install(lambda: None)
        channel.expects_stop = True
        channel.at_end(self._finish, self._remove)
        channel.send(hooked=True)

    def _send(self, thread: int, segments: list[Segment]) -> None:
        if self._channel.claim():
            self._channel.send(thread=thread, attached=marshal.dumps(segments))

    def _working(self, place: Place) -> None:
        if not self._channel.claim():
            self._remove()
        elif self._device is None:
            self._device = place.device
            windowed = place.names and min(place.names.scope.context.size()) > 16
            self._channel.send(worked=True, device=place.device, windowed=bool(windowed))

    # The window system's events

    def entered(self, context: Context) -> None:
        lane = self._watcher.local.lane
        if context not in self._places:
            try:
                gl = self._watcher.arm()
            except CannotMeasureError as error:
                self._channel.send(fault=error.reason)
                return
            place, fault = self._watcher.new_place(gl)
            titles, place.lists = self._groups.setdefault(context.group, ({}, {}))
            place.names = Names(
                Scope(weakref.proxy(context), gl, Shared(), self._windowing), titles
            )
            self._places[context] = place
            self._channel.send(context=True, **{"untimed": fault} if fault else {})
        lane.enter(self._places[context])

    def leaving(self, context: Context) -> None:
        self._watcher.local.lane.leave()

    def swapping(self) -> None:
        self._watcher.local.lane.swapping()

    def swapped(self) -> None:
        self._watcher.local.lane.swapped()
        self._channel.swapped()

    def made_font(self, lists: range) -> None:
        pass

    def _finish(self) -> None:
        watcher = self._watcher
        lane = watcher.local.lane
        # An uncaught exception leaves half a frame.
        if not watcher.count and not hasattr(sys, "last_value"):
            for each in list(watcher.lanes.values()):
                if each.log.worked and (each is lane or not each.place):
                    each.end(ends.EXIT)
        lane.log.deliver(wait=True)
        for each in list(watcher.lanes.values()):
            each.log.hand_over(last=True)
        self._channel.send(exited=True)

    def _remove(self) -> None:
        """No callback may run in a forked child, or once the interpreter has gone."""
        self._watcher.remove()
        self._windowing.remove()
