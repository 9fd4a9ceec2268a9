"""The replay's process, and its stand-in in the parent. A driver's crash or hang ends only it."""

import os
import select
import signal
import socket
import struct
import sys
import weakref
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache, partial
from importlib import import_module
from io import FileIO
from multiprocessing.connection import Connection
from pkgutil import resolve_name
from tempfile import TemporaryFile
from typing import TYPE_CHECKING, Any, Protocol

from ...engine import trail
from ...model.errors import CannotMeasureError, RangeprofError, cannot, located
from ..children import die_with_parent, ending, load_meanwhile, python, stop
from .shelf import Shelf

if TYPE_CHECKING:  # these load numpy, which a worker's start is not to wait for
    from ...engine.layout import Row
    from .replay import Replay

_FATAL = "replay-failed", "timed-out", "gpu-reset"  # the process is of no use after these
_AHEAD = (  # in steps, since a call may come at any moment
    "nvidia.runs",
    "gl.rpcap",
    "gl.replay.ranges",
    "gl.replay.statistics",
    "model.profile",
    "session.replaying.replay",
)


class Listener(Protocol):
    def fileno(self) -> int: ...
    def serve(self) -> None: ...
    def close(self) -> None: ...


listeners: list[Listener] = []  # in the worker, which serves them between its parent's calls


def failure(error: Exception) -> Exception:
    """As the parent is told of it."""
    known = isinstance(error, RangeprofError | OSError)
    return error if known else cannot("replay-failed", f"raised {located(error)}")


def _load_ahead(connection: Connection) -> None:
    """Until the first call. The sampler comes first, since a CUDA program has to wait for it."""
    if os.path.exists("/dev/nvidiactl") and not connection.poll():
        from ...nvidia import nvperf

        with suppress(nvperf.LibraryError):
            nvperf.library()
    for module in _AHEAD:
        if connection.poll():
            return
        import_module(f"...{module}", __package__)


def _serve_listeners(connection: Connection) -> None:
    """Until the next call."""
    served, ready = {each.fileno(): each for each in listeners}, list[int]()
    while served and connection.fileno() not in ready:
        ready = select.select([*served, connection.fileno()], [], [])[0]
        for descriptor in served.keys() & ready:
            served[descriptor].serve()


def serve(descriptor: str, shared: str, *shelves: str) -> None:
    die_with_parent()
    connection = Connection(int(descriptor))
    _load_ahead(connection)
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))  # so that the sampler is released

    def tell(kind: str, value: object = None) -> None:
        connection.send((kind, value))

    @cache
    def replay() -> "Replay":
        from .replay import Replay

        shelf = Shelf(*(FileIO(int(each), "r+") for each in shelves))
        return Replay(partial(tell, "tick"), tell, trail.Trail(int(shared)), shelf.put)

    def answer(method: str, args: Sequence[object], plain: bool) -> object:
        if plain:
            return resolve_name(method)(*args)
        known = getattr(replay(), method, None) or partial(resolve_name(method), replay())
        try:
            return known(*args)
        finally:  # whatever else went wrong, a reset is its cause
            replay().require_context()

    with suppress(EOFError, ConnectionError):
        while True:
            _serve_listeners(connection)
            request = connection.recv()
            try:
                tell("result", answer(*request))
            except Exception as error:
                tell("error", failure(error))
    os._exit(0)  # the kernel frees a context faster than its driver does


class Worker:
    """It starts at once, so that it can load while the program runs."""

    def __init__(self, timeout: float) -> None:
        self._timeout = timeout
        self._rows: Sequence[Row] = ()
        self.shelf = Shelf(TemporaryFile(buffering=0), TemporaryFile(buffering=0))  # noqa: SIM115
        weakref.finalize(self, self.shelf.close)  # it is read after the process has gone
        ours, theirs = socket.socketpair()
        ours.setblocking(True)
        # This bounds the wait within a message too, where the process may just as well hang.
        limit = struct.pack("ll", *divmod(max(1, int(timeout * 1e6)), 10**6))
        for option in socket.SO_RCVTIMEO, socket.SO_SNDTIMEO:
            ours.setsockopt(socket.SOL_SOCKET, option, limit)
        self._connection = Connection(ours.detach())
        with theirs, TemporaryFile() as shared:
            theirs.setblocking(True)
            shared.truncate(trail.SIZE)
            self._trail = trail.Trail(shared.fileno())
            descriptors = [each.fileno() for each in (theirs, shared, *self.shelf.files)]
            self._process = python(f"{__name__}:serve", *descriptors, pass_fds=descriptors)

    @property
    def alive(self) -> bool:
        return self._process.poll() is None

    def call(self, method: str, *args: object, tick: Callable[[], object] = lambda: None) -> Any:
        """`method` is one of `Replay`, or a "module:function" that takes the Replay first."""
        return self._call((method, args, False), tick)

    def run(self, function: str, *args: object) -> Any:
        """A "module:function" that takes no Replay, and so does not wait for one to load."""
        return self._call((function, args, True), lambda: None)

    def _call(self, request: object, tick: Callable[[], object]) -> Any:
        self._trail.clear()
        try:
            return self._answer(request, tick)
        except CannotMeasureError as error:
            why, place = error.reason, self._trail.place(self._rows)
            if why.code in _FATAL:
                self.close()
            if place and why.code in (*_FATAL, "query-unanswered"):
                raise CannotMeasureError(why._replace(cause=f"{why.cause} {place}")) from None
            raise

    def _answer(self, request: object, tick: Callable[[], object]) -> Any:
        kind, value = self._next(request)
        while kind != "result":
            if kind == "error":
                raise value
            if kind == "rows":
                self._rows = value
            else:
                tick()
            kind, value = self._next()
        return value

    def _next(self, request: object = None) -> tuple[str, Any]:
        try:
            if request:
                self._connection.send(request)
                load_meanwhile()
            message: tuple[str, Any] = self._connection.recv()
        except BlockingIOError:
            raise cannot("timed-out", f"the replay hung for {self._timeout:g} s") from None
        except (EOFError, OSError):
            self.close()
            raise cannot("replay-failed", ending(self._process.returncode or 0)) from None
        return message

    def abandon(self) -> None:
        """End an interrupted call."""
        stop(self._process, (signal.SIGTERM, 1))

    def close(self) -> None:
        self._connection.close()
        stop(self._process, (0, 0.2), (signal.SIGTERM, 1))
