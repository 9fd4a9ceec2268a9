"""Python as a guest in a native program, where the preloaded library has just started it."""

import atexit
import ctypes as ct
import os
from contextlib import suppress
from typing import Any

from ...engine.channel import Channel

_LC_CTYPE = 0
_libc = ct.CDLL(None)


class _GuestChannel(Channel):
    """Every process that the program starts has one, and there is one ticket for them all.

    It holds no file open, since programs close and redirect descriptors as they please.
    """

    def __init__(self, pipe: str, ticket: str, library: str) -> None:
        super().__init__(-1)
        self._path, self._ticket, self._library = pipe, ticket, library
        self._claimant = 0
        self._at_exit = ct.CFUNCTYPE(None)(self._exit)
        self.send(guest=os.getpid())

    def _exit(self) -> None:
        if self._claimant == os.getpid():  # and not a child, which C's fork gives our handlers too
            atexit._run_exitfuncs()

    def claim(self) -> bool:
        if not self._claimant:
            with suppress(OSError):
                ticket = os.open(self._ticket, os.O_RDONLY | os.O_NONBLOCK)
                with open(ticket, "rb", buffering=0) as stream:
                    if stream.read(1):
                        self._settle_in()
        return self._claimant == os.getpid()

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

    def _settle_in(self) -> None:
        self._claimant = os.getpid()
        self.send(pid=self._claimant)
        # Registered now, it runs before the handlers with which the driver tears itself down.
        _libc["__cxa_atexit"](self._at_exit, None, None)
        listed = os.environ.get("LD_PRELOAD", "").replace(" ", ":").split(":")
        if others := [each for each in listed if each != self._library]:
            os.environ["LD_PRELOAD"] = ":".join(others)
        else:
            os.environ.pop("LD_PRELOAD", None)


def start(agents: dict[str, Any], pipe: str, ticket: str, library: str) -> None:
    _libc.setlocale(_LC_CTYPE, b"C")  # as every C program starts, and as Python did not leave it
    _GuestChannel(pipe, ticket, library).start(agents)
