"""Several threads that draw: whose calls are logged now, and whose frames are counted."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from threading import RLock, get_ident

from ..hook.interrupts import no_finalizers
from ..hook.windowing import Context
from .recording import Recording

# A change of context is dear, so a thread keeps its turn while it is busy, up to a limit.
_IDLE_S, _TURN_S = 0.003, 0.25
_STUCK_S = 20.0  # after which a thread goes on regardless, and the frame is refused
_PACER_GONE_S = 5.0


class Turns:
    """Every wait is bounded, so none can close a circle with the program's own."""

    def __init__(self, recording: Recording, current: dict[int, Context]) -> None:
        self._recording, self._current = recording, current
        self._lock = RLock()
        self._holder, self._active_at = 0, 0.0

    @property
    def threaded(self) -> bool:
        return len(self._current) > 1

    def _must_wait(self, since: float) -> bool:
        translator, now = self._recording.translator, time.monotonic()
        if self._holder == get_ident() or not translator or not self._recording.frames.takes:
            return False
        return translator.busy or (now - self._active_at < _IDLE_S and now - since < _TURN_S)

    @contextmanager
    def turn(self, patient: bool = True) -> Iterator[None]:
        since = time.monotonic()
        while held := self._lock.acquire(timeout=_STUCK_S):
            if not (patient and self._must_wait(since)) or time.monotonic() - since > _STUCK_S:
                break
            self._lock.release()
            time.sleep(_IDLE_S / 3)
        else:
            self._recording.refuse(f"another thread stayed in one call for {_STUCK_S:g} s")
        try:
            with no_finalizers():
                yield
        finally:
            if patient:
                self._holder, self._active_at = get_ident(), time.monotonic()
            if held:
                self._lock.release()


class Pacer:
    """Of contexts that end frames on threads of their own, the first sets the pace."""

    def __init__(self, current: dict[int, Context], recording: Callable[[], object]) -> None:
        self._current, self._recording = current, recording
        self._context: Context | None = None
        self._ended_at = 0.0
        self._others: set[Context] = set()

    def _elsewhere(self) -> bool:
        others = [c for thread, c in list(self._current.items()) if thread != get_ident()]
        patience = _PACER_GONE_S * (12 if self._recording() else 1)
        return self._context in others and time.monotonic() - self._ended_at < patience

    def accepts(self, context: Context, may_lead: bool) -> bool:
        """Whether the end of a frame in this thread's context counts."""
        if context is not self._context and (self._elsewhere() or not may_lead):
            self._others.add(context)
            return False
        self._others.discard(context)
        self._context, self._ended_at = context, time.monotonic()
        return True

    def apart(self, context: Context) -> bool:
        """Whether it draws frames of its own, from objects of its own, and so is left out."""
        return context in self._others and context.group is not (self._context or context).group
