"""A context's source of stamps: a ring of timer queries, or the CPU's clock in software."""

import ctypes as ct
import time
from collections import deque
from collections.abc import Callable
from contextlib import nullcontext
from itertools import repeat
from time import monotonic_ns
from typing import Any

from ...model.errors import cannot
from ..api import Api
from ..table import enums as GL

_BATCH, _MOST_QUERIES = 256, 1 << 18
_PATIENCE_S = 10.0  # for the GPU's last answers
DISJOINT = 0x8FBB  # GL_EXT_disjoint_timer_query


class _Untyped(ct._CFuncPtr):  # type: ignore[name-defined, misc]
    """Without types to check its arguments against, ctypes makes a call in half the time."""

    _flags_, _restype_ = ct._FUNCFLAG_CDECL, None  # type: ignore[attr-defined]


class Batch:
    """The stamps of one segment."""

    __slots__ = ("clock", "queries", "reading")

    def __init__(self, clock: "Clock", queries: list[int]) -> None:
        self.clock, self.queries = clock, queries
        self.reading: tuple[list[int], int, int, int] | None = None  # the rest of a Segment


LOST: tuple[list[int], int, int, int] = [], 0, 64, 0


class Clock:
    """This one stands for a thread with no context to time, and makes no stamps."""

    drains = False

    def stamp(self) -> int:
        """Its serial within the batch."""
        return 0

    def cut(self) -> Batch:
        batch = Batch(self, [])
        batch.reading = LOST
        return batch

    def flush(self) -> None:
        pass

    def collect(self, wait: bool = False) -> None:
        """Give a reading to each batch that the GPU has finished."""

    def close(self) -> None:
        pass

    def is_intact(self) -> bool:
        """False if the current context is a new one, at the address of the one that it was."""
        return True


class Drained(Clock):
    """A software renderer shades late and on other threads, so its stamps say nothing of a range.

    As in a replay, it is finished at each boundary, and timed by the CPU's clock.
    """

    drains = True

    def __init__(self, gl: Api) -> None:
        self.finish = gl.glFinish
        self._times: list[int] = []

    def stamp(self) -> int:
        self._times.append(monotonic_ns())
        return len(self._times)

    def cut(self) -> Batch:
        batch = Batch(self, [])
        batch.reading, self._times = (self._times, 0, 64, monotonic_ns()), []
        return batch


class Ring(Clock):
    """Timestamps nest, and leave GL_TIME_ELAPSED to the program. Its context must be current."""

    def __init__(self, gl: Api, version: str, on_disjoint: Callable[[], object]) -> None:
        """OpenGL ES tells of a break in its clock once, so `on_disjoint` must pass that on."""
        self._gl, self._on_disjoint, extensions = gl, on_disjoint, gl.extensions()
        self._es = version.startswith("OpenGL ES")
        needed = "GL_EXT_disjoint_timer_query" if self._es else "GL_ARB_timer_query"
        if needed not in extensions:
            raise cannot("missing-extension", f"{needed} (it gives {version})")
        self._suffix = "EXT" * self._es
        self._bits = gl.one(f"glGetQueryiv{self._suffix}", GL.TIMESTAMP, GL.QUERY_COUNTER_BITS)
        if not self._bits:
            raise cannot("dead-timer", "has no bits")
        self._has_query_buffer = "GL_ARB_query_buffer_object" in extensions
        self._counter, self._read, self._time = (
            _Untyped(gl.address(name + self._suffix))
            for name in ("glQueryCounter", "glGetQueryObjectui64v", "glGetInteger64v")
        )
        self._all: list[int] = []
        self._free: list[int] = []
        self._issued: list[int] = []
        self._pending: deque[Batch] = deque()
        self._make_room(_BATCH)
        self._witness = self._more().pop()
        self._counter(self._witness, GL.TIMESTAMP)  # a name is no query until it has been used

    def _call(self, name: str, *args: object) -> Any:
        return getattr(self._gl, name + self._suffix)(*args)

    def _make_room(self, count: int) -> None:
        self._values = (ct.c_uint64 * count)()
        self._places = [ct.byref(self._values, 8 * index) for index in range(count)]

    def _more(self) -> list[int]:
        while len(self._all) >= _MOST_QUERIES and not self._free:
            self._settle(LOST)
        if not self._free:
            made = (ct.c_uint32 * _BATCH)()
            self._call("glGenQueries", _BATCH, made)
            self._all += made
            self._free += made
        return self._free

    def _settle(self, reading: tuple[list[int], int, int, int]) -> None:
        batch = self._pending.popleft()
        batch.reading = reading
        self._free += batch.queries

    def stamp(self) -> int:
        query = (self._free or self._more()).pop()
        self._counter(query, 0x8E28)  # GL_TIMESTAMP, without the look-up
        self._issued.append(query)
        return len(self._issued)

    def cut(self) -> Batch:
        if not self._issued:
            return super().cut()
        batch, self._issued = Batch(self, self._issued), []
        self._pending.append(batch)
        return batch

    def flush(self) -> None:
        self._gl.glFlush()

    def _is_ready(self, batch: Batch) -> bool:
        """Queries of one kind are answered in order."""
        self._read(batch.queries[-1], GL.QUERY_RESULT_AVAILABLE, self._values)
        return bool(self._values[0])

    def _offset(self) -> int:
        """The clocks drift apart by some 16 µs a second, so each collection compares them anew."""
        tries = []
        for _ in range(3):
            before = monotonic_ns()
            self._time(GL.TIMESTAMP, self._values)
            after = monotonic_ns()
            tries.append((after - before, self._values[0] - (before + after) // 2))
        return int(min(tries)[1] % 2**64)

    def collect(self, wait: bool = False) -> None:
        pending = self._pending
        if not pending:
            return
        redirected = self._has_query_buffer and self._gl.integer(GL.QUERY_BUFFER_BINDING)
        with self._gl.results_to_memory() if redirected else nullcontext():
            if wait:
                self.flush()
                deadline = time.monotonic() + _PATIENCE_S
                while not self._is_ready(pending[-1]) and time.monotonic() < deadline:
                    time.sleep(1e-4)
            ready = len(pending)
            while ready and not self._is_ready(pending[ready - 1]):
                ready -= 1
            if self._es and self._gl.integer(DISJOINT):
                self._on_disjoint()
                ready, wait = 0, True
            offset, now = self._offset() if ready else 0, monotonic_ns()
            for _ in range(ready):
                queries = pending[0].queries
                if len(queries) > len(self._places):
                    self._make_room(2 * len(queries))
                deque(map(self._read, queries, repeat(GL.QUERY_RESULT), self._places), 0)
                self._settle((self._values[: len(queries)], offset, self._bits, now))
        while wait and pending:
            self._settle(LOST)

    def close(self) -> None:
        self._call("glDeleteQueries", len(self._all), (ct.c_uint32 * len(self._all))(*self._all))

    def is_intact(self) -> bool:
        return bool(self._call("glIsQuery", self._witness))


def clock_for(gl: Api, device: dict[str, Any], on_disjoint: Callable[[], object]) -> Clock:
    """Raises CannotMeasureError."""
    return Drained(gl) if device["software"] else Ring(gl, device["version"], on_disjoint)
