"""One thread's marks, and the rule for which of them need a stamp."""

from collections import deque
from collections.abc import Callable
from itertools import islice
from time import monotonic_ns
from typing import Any

from ..hook.gates import Cell
from .clocks import LOST, Batch, Clock, Drained
from .marks import NOTHING, OTHER, PRODUCTIVE, SEALED, TRANSFER, WAIT, WIDTH, Label, Segment

# Marks with no work between them share a stamp while it is this fresh. No context can have been
# switched in that time either.
_FRESH_NS = 8_000
_NEVER = 1 << 63
_MOST_ENTRIES = 4096 * WIDTH  # of a segment
_DELIVER_NS = 50_000_000
# After so long a batch is given up: of a context that was left, and of the current one.
_ABANDONED_NS, _UNANSWERED_NS = 2 * 10**9, 60 * 10**9

# The trap bits, which stop a kind of command at Python. First the kinds of work.
DRAWS, DISPATCHES, OTHERS, TRANSFERS, ALWAYS, TARGETS, UNMAPS, ERRORS, INTEGERS = (
    1 << bit for bit in range(9)
)
WORK = DRAWS | DISPATCHES | OTHERS | TRANSFERS


class Log:
    def __init__(self, cell: Cell, deliver: Callable[[list[Segment]], object]) -> None:
        self.cell, self._deliver = cell, deliver
        self.clock = Clock()
        self.is_current: Callable[[], bool] | None = None  # where no hook follows the contexts
        self.marked = False  # whether a range was opened in this frame's segments so far
        self._entries: list[Any] = []
        self._unsent: deque[tuple[list[Any], Batch, int]] = deque()
        self._count = self._count_at_end = cell.count & ~SEALED
        self._serial = self._stale_at = self._traps = self._deliver_at = 0
        self._began = monotonic_ns()
        self.rest()

    def mark(self, label: Label) -> None:
        now = monotonic_ns()
        count, entries = self.cell.count, self._entries
        stale = now > self._stale_at
        if not (stale or count != self._count) or count & SEALED:
            entries += label, now, self._count, self._serial
        elif self.clock.drains or (stale and not self.usable()):
            self._mark_slowly(label, now, count)
        else:
            self._serial = serial = self.clock.stamp()
            self._count, self._stale_at = count, now + _FRESH_NS
            entries += label, now, count, serial
        if len(entries) > _MOST_ENTRIES and not count & SEALED:
            self.cut()
            self.deliver()

    def _mark_slowly(self, label: Label, now: int, count: int) -> None:
        clock = self.clock
        if count != self._count and isinstance(clock, Drained) and self.usable():
            self._entries += WAIT, now, count, clock.stamp()
            clock.finish()
            self.cell.count += TRANSFER  # the wait is the renderer's work
            now, self._serial = monotonic_ns(), clock.stamp()
        elif count != self._count:
            self._serial = 0
        self._count = self.cell.count
        self._entries += label, now, self._count, self._serial
        self.rest()

    def usable(self) -> bool:
        return self.is_current is None or self.is_current()

    def rest(self) -> None:
        """Make no stamp before the next work, so that the GPU's idling until then is not timed."""
        self.resting, self._stale_at = True, _NEVER
        self.cell.traps = self._traps | WORK

    def start(self, label: Label = NOTHING) -> None:
        """Mark the work that is about to be issued."""
        if self.cell.count != self._count:
            self.mark(NOTHING)
        now = monotonic_ns()
        if self.resting or now > self._stale_at:
            self._serial = self.clock.stamp() if self.usable() else 0
            self._stale_at = now + _FRESH_NS * bool(self._serial)
        self.resting, self.cell.traps = False, self._traps
        self._entries += label, now, self._count, self._serial

    def stop(self, label: Label) -> None:
        """Mark a point after which the GPU may idle."""
        if self.cell.count == self._count:
            self._stale_at = _NEVER
        self.mark(label)
        self.rest()

    def trap(self, bits: int, among: int) -> None:
        """Of the trap bits `among`, set just these."""
        self._traps = self._traps & ~among | bits
        self.cell.traps = self._traps | WORK * self.resting

    @property
    def sealed(self) -> bool:
        return bool(self.cell.count & SEALED)

    @property
    def worked(self) -> bool:
        """Since the last frame's end."""
        return bool((self.cell.count - self._count_at_end) & PRODUCTIVE)

    def new_frame(self) -> None:
        self.marked, self._count_at_end = False, self.cell.count & ~SEALED

    def flush(self) -> None:
        """Or a stamp would be made only when the driver next sends its commands off."""
        if self.usable():
            self.clock.flush()

    def cut(self) -> None:
        """End the segment. There must have been no work since its last mark."""
        entries, self._entries = self._entries, []
        if entries:
            labels = islice(entries, 0, None, WIDTH)
            self.marked = self.marked or not {str, bytes}.isdisjoint(map(type, labels))
            self._unsent.append((entries, self.clock.cut(), entries[1 - WIDTH]))
        self._serial = 0
        self.rest()

    @property
    def is_due(self) -> bool:
        return monotonic_ns() > self._deliver_at

    def deliver(self, wait: bool = False) -> None:
        if self.usable():
            self.clock.collect(wait)
        self.hand_over()

    def hand_over(self, last: bool = False) -> None:
        """Pass on, in order, the segments whose stamps have been read. It calls no OpenGL."""
        now, unsent, ready = monotonic_ns(), self._unsent, []
        self._deliver_at = now + min(_DELIVER_NS, (now - self._began) // 8)
        while unsent:
            entries, batch, cut_at = unsent[0]
            patience = _UNANSWERED_NS if batch.clock is self.clock else _ABANDONED_NS
            if not (batch.reading or last or now - cut_at > patience):
                break
            unsent.popleft()
            ready.append((entries, *(batch.reading or LOST)))
        if ready:
            self._deliver(ready)


class BlindLog(Log):
    """Where there are no gates, any interval may hold work."""

    def mark(self, label: Label) -> None:
        self.cell.count += OTHER
        super().mark(label)

    def rest(self) -> None:
        super().rest()
        self.start()
