"""Whether live timing works in the current context, by trying it."""

import time
from collections.abc import Callable

from ...model.reasons import Reason, reason
from ..api import Api
from ..capture import ends
from ..hook.gates import Cell
from ..identity import describe
from . import marks
from .assembly import Assembler
from .clocks import clock_for
from .log import BlindLog

_FRAMES = 3


def probe(gl: Api, draw: Callable[[], object]) -> list[Reason]:
    """`draw` keeps the GPU busy for a while. Raises CannotMeasureError."""
    assembler = Assembler(time.monotonic_ns())
    log = BlindLog(Cell(), lambda segments: assembler.add(0, segments))
    log.use(clock_for(gl, describe(gl), lambda: None))
    for _ in range(_FRAMES):
        for name, work in ("empty", lambda: None), ("dear", draw):
            log.push(name)
            work()
            log.pop()
        log.stop(marks.END[ends.MARK])
        log.cut()
    log.deliver(wait=True)
    log.clock.close()
    frames = assembler.history.last_frames(_FRAMES)
    if not frames:
        return [reason("dead-timer", "gives stamps that cannot be true")]
    empty, dear = (min(frame[name].gpu_time_ns for frame in frames) for name in ("empty", "dear"))
    detail = f"a draw took {dear:,} ns, and nothing {empty:,} ns"
    return [] if dear > empty else [reason("failed-self-check", detail)]
