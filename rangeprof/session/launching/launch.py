"""Running a program with agents inside it, and hearing their reports."""

import os
import select
import signal
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from functools import partial
from typing import Any

from ...engine.channel import Inbox
from ..children import end_descendants, stop
from . import booting, display
from .target import Program

_CLEAN_UP_S = 10.0
_HEED_S = 1.0  # after SIGINT; an event loop that still swaps has swallowed KeyboardInterrupt
_POLL_S = 0.02
_SPAWN_S = 1.0  # for a process that a script has left behind to make itself known


def _has_ended(process: int, wait: float = 0) -> bool:
    return bool(select.select([process], [], [], wait)[0])


class Running:
    def __init__(self, process: "subprocess.Popen[bytes]", pipe: int, native: bool) -> None:
        self.process, self._pipe = process, pipe
        self.pid = process.pid  # of the process that draws, which a script may have started
        self._descendant: int | None = None  # a descriptor for it, if it is another
        self._awaited: list[int] | None = [] if native else None  # all that may yet be the one
        self._alive_at = time.monotonic()
        self._inbox = Inbox()
        self._interrupted = False

    @property
    def status(self) -> int | None:
        """The program's exit status, or None while it runs."""
        return self.process.poll() if self._ended() else None

    def _ended(self) -> bool:
        """A script may leave the program that it starts to run in the background."""
        while self._awaited and _has_ended(self._awaited[-1]):
            os.close(self._awaited.pop())
        drawing = self._descendant is not None and not _has_ended(self._descendant)
        if self.process.poll() is None or drawing or self._awaited:
            self._alive_at = time.monotonic()
            return False
        return self._awaited is None or time.monotonic() - self._alive_at > _SPAWN_S

    def reports(self) -> Iterator[dict[str, Any] | None]:
        """Each report, and None whenever none is waiting, until the program has ended."""
        watched = [self._pipe]
        while True:
            yield from map(self._heard, iter(self._inbox.take, None))
            ended = self._ended()  # before reading, so that none is missed
            if select.select(watched, [], [], 0 if ended else _POLL_S)[0]:
                self._inbox.add(chunk := os.read(self._pipe, 1 << 16))
                watched *= bool(chunk)
            elif ended:
                return
            else:
                yield None

    def _heard(self, report: dict[str, Any]) -> dict[str, Any]:
        with suppress(ProcessLookupError):
            if "guest" in report and self._awaited is not None:
                self._awaited.append(os.pidfd_open(report["guest"]))
            if "pid" in report:
                self._forget_others()
                self.pid = report["pid"]
                if self.pid != self.process.pid:
                    self._descendant = os.pidfd_open(self.pid)
        return report

    def _forget_others(self) -> None:
        for handle in self._awaited or ():
            os.close(handle)
        self._awaited = None

    def interrupt(self) -> list[dict[str, Any]]:
        """Send SIGINT, which lets `finally` blocks and exit handlers run, and wait for the end.

        Returns the program's last reports, or none if it takes no notice.
        """
        if self._interrupted:
            return []
        self._interrupted = True
        self._forget_others()
        with suppress(ProcessLookupError):
            if self._descendant is None:
                self.process.send_signal(signal.SIGINT)
            else:
                signal.pidfd_send_signal(self._descendant, signal.SIGINT)
        last, sent = [], time.monotonic()
        for report in self.reports():
            swaps_on = report and report.get("swapped_at", 0) > sent + _HEED_S
            if swaps_on or time.monotonic() > sent + _CLEAN_UP_S:
                return []
            if report:
                last.append(report)
            elif self._descendant is not None and _has_ended(self._descendant):
                break
        return last

    def close(self) -> None:
        steps: list[tuple[int, float]] = []
        try:
            self.interrupt()
            if self._descendant is not None:
                with suppress(ProcessLookupError):
                    for number, seconds in (signal.SIGTERM, 2.0), (signal.SIGKILL, 0):
                        signal.pidfd_send_signal(self._descendant, number)
                        _has_ended(self._descendant, seconds)
                os.close(self._descendant)
                steps = [(0, 2.0), (signal.SIGINT, _CLEAN_UP_S)]  # the script may end by itself now
            steps.append((signal.SIGTERM, 2.0))
        finally:
            stop(self.process, *steps)


@contextmanager
def launched(
    program: Program, agents: dict[str, dict[str, Any]], output_to_stderr: bool
) -> Iterator[Running]:
    """Start the program, and stop it at the end of the block if it still runs.

    `agents` has, for each "module:callable", its keyword arguments. Each is called inside the
    program, before it starts, with an `engine.channel.Channel` first.
    """
    import fcntl  # which Windows lacks, where this module is loaded only to say so

    if display.absent():
        agents = {display.AGENT: {}} | agents
    reports, pipe = os.pipe()
    with suppress(OSError):  # so that a program seldom waits for its reports to be read
        fcntl.fcntl(reports, fcntl.F_SETPIPE_SZ, 1 << 20)
    heed = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)  # a background job ignores it
    with open(reports, "rb", buffering=0), ExitStack() as held:
        with open(pipe, "wb"):
            if program.native:
                from . import native

                native.check(program.native)
                environment = native.environment(agents, pipe, held)
            else:
                environment = booting.environment(agents=agents, pipe=pipe, folder=program.folder)
            process = subprocess.Popen(
                program.arguments if program.native else [sys.executable, *program.arguments],
                env=environment,
                pass_fds=[] if program.native else [pipe],
                preexec_fn=heed if signal.getsignal(signal.SIGINT) is signal.SIG_IGN else None,
                stdout=2 if output_to_stderr else None,
            )
        with (
            ExitStack() as strays,
            closing(Running(process, reports, bool(program.native))) as running,
        ):
            try:
                yield running
            finally:
                if process.poll() is None:  # once stopped, it would leave what it has started
                    end_descendants(process.pid, strays)
