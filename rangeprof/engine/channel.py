"""The line from the agents inside a program to the process that started it."""

import atexit
import ctypes as ct
import json
import os
import select
import signal
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from importlib import import_module
from threading import RLock
from typing import Any, ClassVar

_SWAPS_S = 0.25  # between reports that the program still swaps


def _sigint_ignored() -> bool:
    """The `signal` module does not see what native code has set."""
    handler = ct.PYFUNCTYPE(ct.c_void_p, ct.c_int)(("PyOS_getsig", ct.pythonapi))(signal.SIGINT)
    return bool(handler == signal.SIG_IGN)


@contextmanager
def _undisturbed() -> Iterator[None]:
    """A signal would cut a write short, and its handler may raise before the rest is written."""
    before = signal.pthread_sigmask(signal.SIG_BLOCK, ())
    try:
        signal.pthread_sigmask(signal.SIG_BLOCK, range(1, 32))
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


class Inbox:
    """The other end, which makes reports of the pipe's bytes."""

    def __init__(self) -> None:
        self._unread, self._searched = bytearray(), 0

    def add(self, chunk: bytes) -> None:
        self._unread += chunk

    def take(self) -> dict[str, Any] | None:
        """The next report, if all of it has come."""
        unread = self._unread
        if not (start := unread.find(b"\n", self._searched) + 1):
            self._searched = len(unread)
            return None
        report: dict[str, Any] = json.loads(unread[:start])
        if (end := start + report.get("attached", 0)) > len(unread):
            return None
        if end > start:
            report["attached"] = unread[start:end]
        self._searched, unread[:end] = 0, b""
        return report


class Channel:
    own: ClassVar["Channel"]  # this process's, if it was launched with agents

    def __init__(self, pipe: int) -> None:
        Channel.own = self
        if pipe >= 0:
            os.set_inheritable(pipe, False)
        self.expects_stop = False  # the program is stopped with SIGINT, which is then no error
        self.said: dict[str, Any] = {}  # the latest of each field that was sent
        self._pipe = pipe
        self._lock = RLock()
        self._swapped_at = 0.0
        self._in_background = _sigint_ignored()  # as a shell leaves it after `&`
        os.register_at_fork(after_in_child=self._close)
        previous = sys.excepthook

        def hook(kind: type[BaseException], error: BaseException, traceback: Any) -> None:
            # By name: ctypes turns one that arrives among its arguments into an ArgumentError.
            if "KeyboardInterrupt" not in repr(error) or not self.expects_stop:
                previous(kind, error, traceback)

        sys.excepthook = hook

    def start(self, agents: dict[str, dict[str, Any]]) -> None:
        for name, arguments in agents.items():
            module, _, agent = name.partition(":")
            getattr(import_module(module), agent)(self, **arguments)

    def claim(self) -> bool:
        """Call it at the first GPU work. False if another process is the one that is profiled."""
        return True

    def send(self, **fields: Any) -> None:
        """One report, as a line of JSON. The bytes of a field `attached` follow the line."""
        if attached := fields.get("attached", b""):
            fields["attached"] = len(attached)
        self.said |= fields
        rest = memoryview(b"\n".join([json.dumps(fields).encode(), attached]))
        whole = _undisturbed() if len(rest) > select.PIPE_BUF else nullcontext()
        with self._lock, whole, suppress(OSError):  # nobody is listening any more
            while rest:
                rest = rest[os.write(self._pipe, rest) :]

    def swapped(self) -> None:
        """Says when, now and then, unless the program may be dealing with SIGINT in its own way."""
        if (now := time.monotonic()) - self._swapped_at > _SWAPS_S and not sys.exc_info()[0]:
            self._swapped_at = now
            deaf = self._in_background and _sigint_ignored()
            if deaf or signal.getsignal(signal.SIGINT) is signal.default_int_handler:
                self.send(swapped_at=now)

    def at_end(self, finish: Callable[[], object], remove: Callable[[], object]) -> None:
        """Call both after the program's own exit handlers, and only `remove` in a forked child."""

        def end() -> None:
            try:
                finish()
            finally:
                remove()

        def forked() -> None:
            atexit.unregister(end)
            remove()

        atexit.register(end)
        os.register_at_fork(after_in_child=forked)

    def _close(self) -> None:
        self._lock = RLock()
        if self._pipe >= 0:
            os.close(self._pipe)
            self._pipe = -1
