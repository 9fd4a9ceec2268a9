"""The agents in the processes of a command line: native ones, and the Pythons that they start."""

import atexit
import ctypes as ct
import os
import re
import signal
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from ...engine.channel import Channel

_LC_CTYPE = 0
_libc = ct.CDLL(None)


class GuestChannel(Channel):
    """Every process that the program starts has one, and there is one ticket for them all.

    It holds no file open, since programs close and redirect descriptors as they please.
    """

    def __init__(self, pipe: str, ticket: str, added: dict[str, str]) -> None:
        """`added` is what the launcher has put on the lists in environment variables."""
        super().__init__(-1)
        self._path, self._ticket, self._added = pipe, ticket, added
        self._claimant = 0
        self.send(guest=os.getpid())

    @property
    def _chosen(self) -> bool:
        return self._claimant == os.getpid()  # and not a child, which has a copy of this

    def claim(self) -> bool:
        if not self._claimant:
            with suppress(OSError):
                ticket = os.open(self._ticket, os.O_RDONLY | os.O_NONBLOCK)
                with open(ticket, "rb", buffering=0) as stream:
                    if stream.read(1):
                        self._settle_in()
        return self._chosen

    def send(self, **fields: Any) -> None:
        if self._claimant in (0, os.getpid()):
            with self._lock, suppress(OSError):  # nobody is listening any more
                self._pipe = os.open(self._path, os.O_WRONLY | os.O_NONBLOCK)
                try:
                    os.set_blocking(self._pipe, True)
                    super().send(**fields)
                finally:
                    os.close(self._pipe)
                    self._pipe = -1

    def at_end(self, finish: Callable[[], object], remove: Callable[[], object]) -> None:
        super().at_end(lambda: self._chosen and finish(), remove)

    def _settle_in(self) -> None:
        self._claimant = os.getpid()
        self.send(pid=self._claimant)
        os.environ.pop("RANGEPROF_AGENT", None)
        for name, own in self._added.items():
            listed = re.split("[: ]" if name == "LD_PRELOAD" else ":", os.environ.get(name, ""))
            if others := [each for each in listed if each != own]:
                os.environ[name] = ":".join(others)
            else:
                os.environ.pop(name, None)


class _NativeChannel(GuestChannel):
    """Nothing ends this Python, so C's exit runs its handlers."""

    def _exit(self) -> None:
        if self._chosen:
            atexit._run_exitfuncs()

    def _settle_in(self) -> None:
        super()._settle_in()
        self._at_exit = ct.CFUNCTYPE(None)(self._exit)
        # Registered now, it runs before the handlers with which the driver tears itself down.
        _libc["__cxa_atexit"](self._at_exit, None, None)


def start(agents: dict[str, Any], guest: dict[str, Any]) -> None:
    """In a native program, where the preloaded library has just started Python."""
    _libc.setlocale(_LC_CTYPE, b"C")  # as every C program starts, and as Python did not leave it
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:  # from importing `signal`
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    _NativeChannel(**guest).start(agents)
