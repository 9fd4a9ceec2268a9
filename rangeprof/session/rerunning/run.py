"""One run of a Vulkan, OpenCL or CUDA program, seen from outside."""

import os
import signal
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack
from tempfile import TemporaryDirectory
from typing import Any, Protocol

from ...engine.commands import Frame
from ...model.errors import CannotMeasureError, InputError, cannot
from ...model.reasons import Reason
from ..children import ending, load_meanwhile
from ..launching.launch import Running
from ..launching.options import Options
from ..launching.program import GRACE_S
from .watcher import ANSWERS, KEY

_WATCHER = "rangeprof.session.rerunning.watcher:Watcher"
_IDLE_S = 10.0  # without a command, after which the latest frame is taken
_SAME_CTRL_C_S = 0.5  # for the program to show that the terminal has interrupted it too
_EXIT_S = 10.0  # for an interrupted program to hand over what it has


class Host(Protocol):
    def loaded(self) -> None:
        """The program has loaded one of the bindings."""

    def samples(self, device: dict[str, Any], folder: str) -> bool:
        """The program is about to use this device. Whether its hardware counters are read.

        If so, the program finds its line to the sampler in the folder.
        """

    def tend(self) -> bool:
        """Call it often while they are. False once the sampler has failed."""

    def settled(self) -> None:
        """The program will ask nothing more."""


class Run:
    def __init__(self, host: Host, options: Options, settings: dict[str, Any]) -> None:
        """`settings` are the watcher's."""
        self._host, self._options, self._held = host, options, ExitStack()
        self._folder = self._held.enter_context(TemporaryDirectory(prefix="rangeprof-"))
        os.mkfifo(answers := os.path.join(self._folder, ANSWERS))
        self._answers = self._held.enter_context(open(answers, "r+b", buffering=0))  # noqa: SIM115
        self.agents = {_WATCHER: settings | {"folder": self._folder}}
        self.state: dict[str, Any] = {}  # the watcher's reports, merged
        self.devices: list[dict[str, Any]] = []
        self.status: int | None = None  # None if the program had to be stopped
        self.interrupted = False
        self._heard = time.monotonic()
        self._idle = _IDLE_S  # or longer, for a program that has taken its time before
        self._stop_at: float | None = None
        self._signalled = self.timed_out = self._sampling = False

    def close(self) -> None:
        self._held.close()

    def hear(self, fields: dict[str, Any]) -> None:
        self.state |= fields
        if "loaded" in fields:
            self._host.loaded()
        if "device" in fields:
            if not self.devices:
                self._defer_ctrl_c()
            self.devices.append(fields["device"])
            sampled = self._host.samples(fields["device"], self._folder)
            self._sampling |= sampled
            self._answers.write(b"y" if sampled else b"n")
        elif fields.get("settled"):
            self._sampling = False
            self._host.settled()
        if not self.state.get("settled") or "kept" in fields:
            before, self._heard = self._heard, time.monotonic()
            self._idle = max(self._idle, 2 * (self._heard - before))

    def _defer_ctrl_c(self) -> None:
        """The first one ends the program's run, which is how an endless one gets its result."""

        def interrupt(*_: object) -> None:
            self.interrupted, self._stop_at = True, time.monotonic() + _SAME_CTRL_C_S
            restore()

        def restore() -> None:
            signal.signal(signal.SIGINT, signal.default_int_handler)

        usual = signal.getsignal(signal.SIGINT) is signal.default_int_handler
        if usual and threading.current_thread() is threading.main_thread():
            signal.signal(signal.SIGINT, interrupt)
            self._held.callback(restore)

    def over(self, running: Running, *, quiet: bool) -> bool:
        """Whether to follow the program no further. `quiet` is that no report is waiting."""
        if quiet and self._sampling and not self._host.tend():
            self._sampling, self._heard = False, time.monotonic()  # the program has waited for it
        now, waits = time.monotonic(), self._options.wait and self.state.get("kept")
        if self.state.get("settled"):
            return self.interrupted or (now - self._heard > GRACE_S and not waits)
        limit = min(self._options.timeout, self._idle if self.state.get("kept") else float("inf"))
        if self._stop_at is None and not waits and now - self._heard > limit:
            self._stop_at, self.timed_out = now, not self.state.get("kept")
        if self._stop_at is None or now < self._stop_at:
            return False
        if not self._signalled and not self.state.get("exiting"):
            self._signalled = True
            running.process.send_signal(signal.SIGINT)
        return now - max(self._stop_at, self._heard * self.state.get("exiting", 0)) > _EXIT_S

    def follow(self, running: Running) -> None:
        load_meanwhile()
        for report in running.reports():
            if report and KEY in report:
                self.hear(report[KEY])
            if self.over(running, quiet=report is None):
                break
        self.ended(running)

    def ended(self, running: Running) -> None:
        self.status = None if self._stop_at else running.process.poll()
        self.close()

    def frames(self, say: Callable[[str], None]) -> list[Frame]:
        """The frame to measure, and like ones after it. Raises CannotMeasureError for none."""
        state, frames = self.state, [Frame.from_json(each) for each in self.state.get("kept", ())]
        if not frames or self.timed_out:
            raise self._nothing()
        number = frames[0].number
        if not any(command.pieces for command in frames[0].commands):
            raise cannot("no-work", f"frame {number} gives the device no work")
        if self.status and self._options.must_succeed:
            raise cannot("side-failed", f"the program {ending(self.status)}")
        if self.status:
            say(f"The program {ending(self.status)} after frame {number} was measured.")
        elif self.status is None and not self.interrupted:
            if self._signalled or not state.get("settled"):
                say(f"The program went quiet, so frame {number} was taken as its last.")
            say("Stopped the program once the frame was measured; --wait lets it finish.")
        return frames

    def _nothing(self) -> BaseException:
        state, options = self.state, self._options
        if self.interrupted:
            return KeyboardInterrupt()
        if self.status:
            return cannot("program-failed", ending(self.status))
        if self.timed_out or not self.devices:
            return self.refusal() or cannot("no-commands", "that API")
        if not state.get("exiting") and not state.get("settled"):
            return cannot("no-frame-end", "the program left through os._exit or exec")
        wanted = f"frame {options.frame}" if options.frame else "the frame to measure"
        count = f"{state.get('frames', 0)} frame{'s' * (state.get('frames') != 1)}"
        return cannot("frame-not-reached", f"the program ended after {count}, short of {wanted}")

    def refusal(self) -> CannotMeasureError | InputError | None:
        """Why a program that used one of these APIs had none of its commands recorded."""
        if self.timed_out:
            return cannot("timed-out", f"the program did no work for {self._options.timeout:g} s")
        if "passed_over" in self.state:
            return InputError(
                f"--device matches none that was used, such as {self.state['passed_over']}"
            )
        why = self.state.get("refused") or self.state.get("unfollowed")
        return CannotMeasureError(Reason(*why)) if why else None
