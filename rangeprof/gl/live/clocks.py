"""A context's source of stamps: a ring of timer queries, or the CPU's clock in software."""

import ctypes as ct
import time
from array import array
from collections import deque
from collections.abc import Callable
from contextlib import nullcontext
from time import monotonic_ns
from typing import Any

from ...model.errors import cannot
from ..api import Api
from ..hook.gates import Cell
from ..table import enums as GL
from . import tape
from .marks import LOST, Reading

_AT_ONCE, _MOST_QUERIES = 512, 1 << 18
_PATIENCE_S = 10.0  # for the GPU's last answers
DISJOINT = 0x8FBB  # GL_EXT_disjoint_timer_query


class Batch:
    """The stamps of one segment."""

    __slots__ = ("clock", "queries", "reading")

    def __init__(self, clock: "Clock", reading: Reading | None) -> None:
        self.clock, self.reading = clock, reading
        self.queries: array[int]


class Clock:
    """This one stands for a thread with no context to time, and makes no stamps."""

    drains = False

    def supply(self, cell: Cell) -> bool:
        """Give the cell more queries to stamp with, if this clock has such things."""
        return False

    def cut(self, cell: Cell) -> Batch:
        """Take the stamps that the cell counts."""
        return Batch(self, LOST)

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
        self._times = array("Q")

    def stamp(self, log: Callable[[int, int], None], code: int) -> None:
        """Log a mark and then stamp it: a stamp from before its mark is taken for a false one."""
        self._times.append(0)  # which is false too, should an interrupt leave it there
        log(code, len(self._times))
        self._times[-1] = monotonic_ns()

    def cut(self, cell: Cell) -> Batch:
        times, self._times = self._times, array("Q")
        return Batch(self, (times.tobytes(), 0, 64, monotonic_ns()))


class Ring(Clock):
    """Timestamps nest, and leave GL_TIME_ELAPSED to the program. Its context must be current."""

    def __init__(self, gl: Api, version: str, on_disjoint: Callable[[], object]) -> None:
        """OpenGL ES tells of a break in its clock once, so `on_disjoint` must pass that on."""
        self._gl, self._on_disjoint, extensions = gl, on_disjoint, gl.extensions()
        self._es = version.startswith("OpenGL ES")
        needed = "GL_EXT_disjoint_timer_query" if self._es else "GL_ARB_timer_query"
        if needed not in extensions:
            raise cannot("missing-extension", f"{needed} (it gives {version})")
        self._suffix = suffix = "EXT" * self._es
        self._bits = gl.one(f"glGetQueryiv{suffix}", GL.TIMESTAMP, GL.QUERY_COUNTER_BITS)
        if not self._bits:
            raise cannot("dead-timer", "has no bits")
        self._has_query_buffer = "GL_ARB_query_buffer_object" in extensions
        self._time = gl.glGetInteger64vEXT if "ES 2" in version else gl.glGetInteger64v
        self._get, self._read = getattr(gl, f"glGetQueryObjectui64v{suffix}"), tape.read()
        self._value = (ct.c_uint64 * 1)()
        self._all, self._free, self._supplied = array("I"), array("I"), array("I")
        self._pending: deque[Batch] = deque()
        self._generate()
        self._witness = self._free.pop()
        self._call("glQueryCounter", self._witness, GL.TIMESTAMP)  # only use makes a name a query
        self._is_disjoint()

    def _call(self, name: str, *args: object) -> Any:
        return getattr(self._gl, name + self._suffix)(*args)

    def _generate(self) -> None:
        made = array("I", bytes(4 * _AT_ONCE))
        self._call("glGenQueries", _AT_ONCE, made.buffer_info()[0])
        self._all += made
        self._free += made

    def _settle(self, reading: Reading) -> None:
        batch = self._pending.popleft()
        batch.reading = reading
        self._free += batch.queries

    def _point(self, cell: Cell) -> None:
        start, count = self._supplied.buffer_info()
        cell.query, cell.query_end = start + 4 * cell.stamps, start + 4 * count

    def supply(self, cell: Cell) -> bool:
        cell.query_end = 0  # while the array may move
        if len(self._supplied) == cell.stamps:
            while not self._free and len(self._all) >= _MOST_QUERIES:
                self._settle(LOST)
            if not self._free:
                self._generate()
            self._supplied += self._free[-_AT_ONCE:]
            del self._free[-_AT_ONCE:]
        cell.query_counter = self._gl.address(f"glQueryCounter{self._suffix}")
        cell.flush = self._gl.address("glFlush")
        self._point(cell)
        return True

    def cut(self, cell: Cell) -> Batch:
        count = cell.stamps
        batch = Batch(self, None if count else LOST)
        if count:
            batch.queries, cell.stamps, cell.query_end = self._supplied[:count], 0, 0
            del self._supplied[:count]
            self._point(cell)
            self._pending.append(batch)
        return batch

    def flush(self) -> None:
        self._gl.glFlush()

    def _is_ready(self, batch: Batch) -> bool:
        """Queries of one kind are answered in order."""
        self._get(batch.queries[-1], GL.QUERY_RESULT_AVAILABLE, self._value)
        return bool(self._value[0])

    def _is_disjoint(self) -> bool:
        if broken := self._es and bool(self._gl.integer(DISJOINT)):
            self._on_disjoint()
        return broken

    def _offset(self) -> int:
        """The clocks drift apart by some 16 µs a second, so each collection compares them anew."""
        tries = []
        for _ in range(2):
            before = monotonic_ns()
            self._time(GL.TIMESTAMP, self._value)
            after = monotonic_ns()
            tries.append((after - before, self._value[0] - (before + after) // 2))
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
            if self._is_disjoint():
                ready, wait = 0, True
            offset, now = self._offset() if ready else 0, monotonic_ns()
            get = self._gl.address(f"glGetQueryObjectui64v{self._suffix}")
            for _ in range(ready):
                queries, count = pending[0].queries.buffer_info()
                stamps = array("Q", bytes(8 * count))
                self._read(get, queries, stamps.buffer_info()[0], count)
                self._settle((stamps.tobytes(), offset, self._bits, now))
        while wait and pending:
            self._settle(LOST)

    def close(self) -> None:
        self._call("glDeleteQueries", *reversed(self._all.buffer_info()))

    def is_intact(self) -> bool:
        return bool(self._call("glIsQuery", self._witness))


def clock_for(gl: Api, device: dict[str, Any], on_disjoint: Callable[[], object]) -> Clock:
    """Raises CannotMeasureError."""
    return Drained(gl) if device["software"] else Ring(gl, device["version"], on_disjoint)
