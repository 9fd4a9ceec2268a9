"""The recorder's life inside a program, and its reports to the process that started it."""

import ctypes as ct
import os
import sys
import time

from ...engine.channel import Channel
from ...model import markers
from ...model.reasons import Reason, reason
from .. import rpcap
from ..hook import interrupts
from ..hook.memory import address_of
from ..identity import overrides
from .frames import TRIGGERED
from .recorder import Recorder

_PROGRESS_S = 0.25
_DRIVER_VARIABLES = "MESA_", "GALLIUM_", "LIBGL_", "LP_", "DRI_", "__EGL_", "__GL_", "__NV_"


class Agent:
    """The fields of each report update those of the reports before it."""

    def __init__(
        self,
        channel: Channel,
        path: str,
        title: str,
        frame: int | None,
        frame_end: str | None,
        patience: float,
        trigger: str | None,
    ) -> None:
        """With `trigger`, the frame is chosen by the program or by that file's coming to be."""
        self._trigger = trigger
        self._channel, self._path, self._title = channel, path, title
        self.progress, self.claim, self.swapped = channel.send, channel.claim, channel.swapped
        self._reported_at = 0.0
        try:
            self._recorder = Recorder(TRIGGERED if trigger else frame, frame_end, patience, self)
        except OSError as error:
            self.progress(outcome=reason("no-driver", error))
            return
        self._recorder.install()
        markers.listener = self._recorder
        interrupts.install(self._recorder.interrupted)
        channel.at_end(self._finish, self._remove)
        self.progress(hooked=True, gil=address_of(ct.pythonapi.PyGILState_Ensure))

    def frame_ended(self, count: int) -> None:
        if self._trigger and os.access(self._trigger, os.F_OK):
            self._trigger = None
            self._recorder.trigger(later=1)  # in the frame between, debug groups are followed
        if (now := time.monotonic()) - self._reported_at > _PROGRESS_S:
            self._reported_at = now
            self.progress(frames=count)

    def deliver(self, outcome: rpcap.Capture | Reason | None) -> None:
        self._channel.expects_stop = outcome is not None
        if isinstance(outcome, rpcap.Capture):
            outcome.frame["program"] = self._title
            driver = {k: v for k, v in os.environ.items() if k.startswith(_DRIVER_VARIABLES)}
            outcome.frame["overrides"] = overrides()
            self.progress(environment=driver)
            try:
                rpcap.write(outcome, self._path)
            except OSError as error:
                self.progress(outcome=None, write_error=error.strerror, settled=True)
            else:
                self.progress(outcome=outcome.frame)
        else:
            self.progress(outcome=outcome, draws=outcome is not None)

    def settle(self, waited: bool) -> None:
        self._stop_listening()
        self.progress(settled=True, waited=waited)

    def _stop_listening(self) -> None:
        if markers.listener is self._recorder:
            markers.listener = None

    def _finish(self) -> None:
        if not hasattr(sys, "last_value"):  # an uncaught exception leaves half a frame
            self._recorder.exit()
        self.progress(frames=self._recorder.frames.leading.count, exited=True)

    def _remove(self) -> None:
        """No callback may run in a forked child, or once the interpreter has gone."""
        self._stop_listening()
        self._recorder.remove()
