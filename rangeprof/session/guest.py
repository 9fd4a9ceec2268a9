"""Python as a guest in a native program, where the preloaded library has just started it."""

import atexit
import ctypes as ct
import fcntl
import os
from contextlib import suppress
from typing import Any

from ..engine.channel import Channel

_LC_CTYPE = 0
_HIGH_DESCRIPTOR = 200  # clear of those that shell scripts redirect
_libc = ct.CDLL(None)
_run_exit_handlers = ct.CFUNCTYPE(None)(lambda: atexit._run_exitfuncs())


class _GuestChannel(Channel):
    """Every process that the program starts has one, and there is one ticket for them all."""

    def __init__(self, pipe: str, ticket: str, library: str) -> None:
        with open(pipe, "wb") as opened:
            super().__init__(fcntl.fcntl(opened, fcntl.F_DUPFD, _HIGH_DESCRIPTOR))
        self._ticket, self._library = ticket, library
        self._claimant = 0

    def claim(self) -> bool:
        if not self._claimant:
            with suppress(OSError):
                ticket = os.open(self._ticket, os.O_RDONLY | os.O_NONBLOCK)
                with open(ticket, "rb", buffering=0) as stream:
                    if stream.read(1):
                        self._settle_in()
        return self._claimant == os.getpid()

    def send(self, **fields: Any) -> None:
        if self._claimant in (0, os.getpid()):  # C's fork runs none of Python's handlers
            super().send(**fields)

    def _settle_in(self) -> None:
        self._claimant = os.getpid()
        self.send(pid=self._claimant)
        # Registered now, it runs before the handlers with which the driver tears itself down.
        _libc["__cxa_atexit"](_run_exit_handlers, None, None)
        listed = os.environ.get("LD_PRELOAD", "").replace(" ", ":").split(":")
        if others := [each for each in listed if each != self._library]:
            os.environ["LD_PRELOAD"] = ":".join(others)
        else:
            os.environ.pop("LD_PRELOAD", None)


def start(agents: dict[str, Any], pipe: str, ticket: str, library: str) -> None:
    _libc.setlocale(_LC_CTYPE, b"C")  # as every C program starts, and as Python did not leave it
    _GuestChannel(pipe, ticket, library).start(agents)
