"""Noticing, from outside, a native thread that cannot get into the hook.

The hook is Python, and needs the GIL. An extension that keeps the GIL while it waits for its own
render thread therefore waits for ever.
"""

import time
from array import array
from contextlib import suppress
from pathlib import Path

_FUTEX = "202"
_STACK_BYTES, _FUNCTION_BYTES = 1024, 256
_LOOK_S, _STUCK_S = 0.5, 3.0
_BUSY = 0.25  # of a core: a process that takes more is computing, and may well let go in the end


class Deadlock:
    def __init__(self) -> None:
        self._looked = self._since = time.monotonic()
        self._ticks = 0

    def found(self, pid: int, entry: int) -> bool:
        """Call it while the program is silent. `entry` is where PyGILState_Ensure is in it."""
        now, process = time.monotonic(), Path("/proc", str(pid))
        if (waited := now - self._looked) < _LOOK_S:
            return False
        stuck = False
        with suppress(OSError, ValueError):  # it has gone, or may not be looked into
            ticks = sum(map(int, (process / "stat").read_text().rpartition(")")[2].split()[11:13]))
            idle, self._ticks = ticks - self._ticks < 100 * _BUSY * waited, ticks
            stuck = idle and any(_waits(task, entry) for task in (process / "task").iterdir())
        self._looked = now
        if not stuck or waited > _STUCK_S:
            self._since = now
        return now - self._since > _STUCK_S


def _waits(task: Path, entry: int) -> bool:
    """Whether the thread sleeps, with a return into that function near the top of its stack."""
    call = (task / "syscall").read_text().split()
    if call[0] != _FUTEX:
        return False
    with (task / "mem").open("rb", buffering=0) as memory:
        memory.seek(int(call[-2], 16) & ~7)
        return any(
            0 < word - entry < _FUNCTION_BYTES for word in array("Q", memory.read(_STACK_BYTES))
        )
