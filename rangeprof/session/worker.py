"""The replay's process, and its stand-in in the parent. A driver's crash or hang ends only it."""

import os
import signal
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from multiprocessing.connection import Connection, Pipe
from pkgutil import resolve_name
from typing import Any

from ..model.errors import RangeprofError, cannot
from .children import ROOT, ending, stop

_START = (
    "import sys; sys.path[:] = [sys.argv[1], *filter(None, sys.path)]; "
    "from rangeprof.session.worker import serve; serve(int(sys.argv[2]))"
)


def serve(descriptor: int) -> None:
    from .replay import Replay

    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))  # so that the sampler is released
    connection = Connection(descriptor)
    replay = Replay(lambda: connection.send(("tick", None)))
    with suppress(EOFError, ConnectionError):
        while True:
            method, args = connection.recv()
            try:
                known = getattr(replay, method, None) or partial(resolve_name(method), replay)
                connection.send(("result", known(*args)))
            except (RangeprofError, OSError) as error:
                connection.send(("error", error))
    os._exit(0)  # the kernel frees a context faster than its driver does


class Worker:
    """It starts at once, so that it can load while the program runs."""

    def __init__(self, timeout: float) -> None:
        self._timeout = timeout
        self._connection, theirs = Pipe()
        with theirs:
            self._process = subprocess.Popen(
                [sys.executable, "-c", _START, ROOT, str(theirs.fileno())],
                env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
                pass_fds=[theirs.fileno()],
                stdin=subprocess.DEVNULL,
                stdout=2,
                start_new_session=True,
            )

    @property
    def alive(self) -> bool:
        return self._process.poll() is None

    def call(self, method: str, *args: object, tick: Callable[[], object] = lambda: None) -> Any:
        """`method` is one of `Replay`, or a "module:function" that takes the Replay first."""
        try:
            self._connection.send((method, args))
            while self._connection.poll(self._timeout):
                kind, value = self._connection.recv()
                if kind == "result":
                    return value
                if kind == "error":
                    raise value
                tick()
        except (EOFError, ConnectionError):
            self.close()
            raise cannot("replay-failed", ending(self._process.returncode)) from None
        self.close()
        raise cannot("timed-out", f"the replay finished no pass in {self._timeout:g} s")

    def close(self) -> None:
        self._connection.close()
        stop(self._process, (0, 0.2), (signal.SIGTERM, 1))
