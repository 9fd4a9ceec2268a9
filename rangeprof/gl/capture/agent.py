"""The recorder's life inside a program, and its reports to the process that started it."""

import atexit
import json
import os
import sys
import time
from contextlib import suppress
from typing import Any

from ...model import markers
from ...model.reasons import Reason, reason
from .. import rpcap
from ..hook import interrupts
from ..identity import OVERRIDES
from .recorder import Recorder

_PROGRESS_S = 0.25
_DRIVER_VARIABLES = "MESA_", "GALLIUM_", "LIBGL_", "LP_", "DRI_", "__EGL_", "__GL_", "__NV_"


class Agent:
    """Each report is a line of JSON, whose fields update those of the reports before it."""

    def __init__(
        self,
        pipe: int,
        path: str,
        title: str,
        frame: int | None,
        frame_end: str | None,
        patience: float,
    ) -> None:
        os.set_inheritable(pipe, False)
        self._pipe, self._path, self._title = pipe, path, title
        self._reported_at = 0.0
        self._delivered = False
        try:
            self._recorder = Recorder(frame, frame_end, patience, self)
        except OSError as error:
            self.progress(outcome=reason("no-driver", error), settled=True)
            os._exit(1)
        self._recorder.install()
        markers.listener = self._recorder
        interrupts.install(self._recorder.interrupted)
        atexit.register(self._exit)  # the first to register, and so the last to run
        os.register_at_fork(after_in_child=self._leave_child)
        self._hide_stop()
        self.progress(hooked=True)

    def progress(self, **fields: Any) -> None:
        with suppress(OSError):  # nobody is listening any more
            os.write(self._pipe, json.dumps(fields).encode() + b"\n")

    def frame_ended(self, count: int) -> None:
        if (now := time.monotonic()) - self._reported_at > _PROGRESS_S:
            self._reported_at = now
            self.progress(frames=count)

    def deliver(self, outcome: rpcap.Capture | Reason | None) -> None:
        self._delivered = outcome is not None
        if isinstance(outcome, rpcap.Capture):
            outcome.frame["program"] = self._title
            driver = {k: v for k, v in os.environ.items() if k.startswith(_DRIVER_VARIABLES)}
            outcome.frame["overrides"] = {k: v for k, v in driver.items() if k in OVERRIDES}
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
        markers.listener = None
        self.progress(settled=True, waited=waited)

    def _hide_stop(self) -> None:
        """The program is stopped with SIGINT, so that its clean-up runs. That is no error."""
        previous = sys.excepthook

        def hook(kind: type[BaseException], error: BaseException, traceback: Any) -> None:
            # By name: ctypes turns one that arrives among its arguments into an ArgumentError.
            if "KeyboardInterrupt" not in repr(error) or not self._delivered:
                previous(kind, error, traceback)

        sys.excepthook = hook

    def _leave_child(self) -> None:
        atexit.unregister(self._exit)
        markers.listener = None
        self._recorder.remove()
        if self._pipe >= 0:
            os.close(self._pipe)
            self._pipe = -1

    def _exit(self) -> None:
        recorder = self._recorder
        try:
            if not hasattr(sys, "last_value"):  # an uncaught exception leaves half a frame
                recorder.exit()
            self.progress(frames=recorder.frames.leading.count, exited=True)
        finally:
            markers.listener = None
            recorder.remove()  # no callback may run once the interpreter has gone
