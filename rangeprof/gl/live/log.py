"""One thread's marks. tape.txt makes the usual ones alone, and the rest with help from here."""

import ctypes as ct
from bisect import bisect_right
from collections.abc import Callable
from itertools import islice
from operator import itemgetter
from time import monotonic_ns

from ..hook.gates import Cell
from . import marks, tape
from .clocks import Batch, Clock, Drained
from .marks import NOTHING, OBJECT, POP_RANGE, SEALED, Object, Segment

_NEVER = 1 << 63
_ENTRIES_SIZE, _TEXT_SIZE = 4096 * marks.ENTRY_SIZE, 1 << 15  # of a segment
_DELIVER_NS = 50_000_000
_DELIVER_SIZE = 1 << 18  # of entries; more would fall out of the CPU's cache, and fill the pipe
# After so long a batch is given up: of a context that was left, and of the current one.
_ABANDONED_NS, _UNANSWERED_NS = 2 * 10**9, 60 * 10**9

# The trap bits, which stop a kind of command at Python. First the kinds of work.
DRAWS, DISPATCHES, OTHERS, TRANSFERS, ALWAYS, TARGETS, UNMAPS, ERRORS, INTEGERS, _RESTING = (
    1 << bit for bit in range(10)
)
WORK = DRAWS | DISPATCHES | OTHERS | TRANSFERS


class Log:
    def __init__(self, cell: Cell, deliver: Callable[[list[Segment]], object]) -> None:
        self.cell, self._deliver = cell, deliver
        # Each has room past its end, for the marks of one step and for one name.
        self._entries = ct.create_string_buffer(_ENTRIES_SIZE + 4 * marks.ENTRY_SIZE)
        self._text = ct.create_string_buffer(_TEXT_SIZE + marks.LONGEST_NAME + 1)
        self._starts = cell.entry, cell.text = ct.addressof(self._entries), ct.addressof(self._text)
        cell.entry_end, cell.text_end = cell.entry + _ENTRIES_SIZE, cell.text + _TEXT_SIZE
        cell.marked_count = self._count_at_end = cell.count & ~SEALED
        cell.stamps = cell.serial = cell.awake_traps = 0
        self._mark, self._cell = tape.mark(), ct.byref(cell)
        self._objects: list[Object] = []  # the cell points to it, so it is never replaced
        self._marked, self._seen = False, (cell.text, 0)  # a range in this frame, up to there
        self._unsent: list[tuple[bytes, bytes, list[Object], Batch, int]] = []
        self._began = self._deliver_at = monotonic_ns()
        self._uncollected = 0  # bytes of entries since the last delivery
        self.use(Clock())
        cell.objects = id(self._objects)

    def use(self, clock: Clock, is_current: Callable[[], bool] | None = None) -> None:
        """After a cut. `is_current` is asked before stamps where no hook follows the contexts."""
        self.clock, self._is_current, cell = clock, is_current, self.cell
        cell.query_end, cell.flush, cell.checked_until = 0, 0, 0 if is_current else _NEVER
        self._stamps = clock.supply(cell)
        self.rest()

    def usable(self) -> bool:
        return self._is_current is None or self._is_current()

    # Marks

    def mark(self, code: int) -> None:
        if self._mark(self._cell, code):
            self._mark_with_help(code)

    def push(self, name: Object) -> None:
        if self._mark(self._cell, OBJECT):
            self._mark_with_help(OBJECT)
        self._objects.append(name)

    def pop(self) -> None:
        if self._mark(self._cell, POP_RANGE):
            self._mark_with_help(POP_RANGE)

    def _mark_with_help(self, code: int, starts: bool = False) -> None:
        cell = self.cell
        if cell.entry < cell.entry_end and cell.text < cell.text_end:
            self._make(code, starts)
        else:
            self._make(NOTHING)
            self.cut()
            try:
                self.deliver()
            except BaseException:
                if code != OBJECT:  # Ctrl-C keeps a range from opening, but not from closing
                    self._make(code, starts)
                raise
            self._make(code, starts)

    def _make(self, code: int, starts: bool = False) -> None:
        """There may be no room, no query or no context."""
        cell, clock = self.cell, self.clock
        end, checked_until, worked = cell.entry_end, cell.checked_until, self._has_worked
        usable = not self.sealed and (worked or cell.stale_at < _NEVER or starts) and self.usable()
        try:
            cell.entry_end = _NEVER
            if usable and clock.supply(cell):
                cell.checked_until = _NEVER
            elif not self.sealed:
                if usable and isinstance(clock, Drained):
                    if worked:
                        clock.stamp(self._log, marks.WAIT)
                        clock.finish()
                        cell.count += marks.TRANSFER  # the wait is the renderer's work
                    clock.stamp(self._log, code)
                else:
                    self._log(code, 0 if worked or starts else cell.serial)
                if starts:
                    cell.traps = cell.awake_traps
                else:
                    self.rest()
                return
            self._mark(self._cell, code)
        finally:
            cell.entry_end = end
            cell.checked_until = (
                checked_until if checked_until == _NEVER else cell.stale_at % _NEVER
            )

    def _log(self, code: int, serial: int) -> None:
        cell = self.cell
        cell.marked_count, cell.serial, cell.stale_at = cell.count, serial, _NEVER
        self._mark(self._cell, code)

    def start(self, code: int = NOTHING, described: Object | None = None) -> None:
        """Mark the work that is about to be issued."""
        if self._has_worked:
            self.mark(NOTHING)
        code = OBJECT if described else code
        if not self._stamps or self._mark(self._cell, code):
            self._mark_with_help(code, starts=True)
        if described:
            self._objects.append(described)

    def stop(self, code: int) -> None:
        """Mark a point after which the GPU may idle."""
        self.cell.stale_at = _NEVER
        self.mark(code)
        self.rest()

    def rest(self) -> None:
        """The next work gets a stamp of its own, which leaves out the GPU's idling till then."""
        cell = self.cell
        cell.stale_at = 0 if self._stamps else _NEVER
        cell.traps = cell.awake_traps | (WORK | _RESTING) * (self._stamps or self.clock.drains)

    def trap(self, bits: int, among: int) -> None:
        """Of the trap bits `among`, set just these."""
        cell = self.cell
        cell.awake_traps = cell.awake_traps & ~among | bits
        cell.traps = cell.awake_traps | (WORK | _RESTING) * self.resting

    @property
    def resting(self) -> bool:
        return bool(self.cell.traps & _RESTING)

    @property
    def sealed(self) -> bool:
        return bool(self.cell.count & SEALED)

    @property
    def _has_worked(self) -> bool:
        return self.cell.count != self.cell.marked_count

    @property
    def worked(self) -> bool:
        """Whether it has drawn, dispatched or copied since the last frame's end."""
        return bool((self.cell.count - self._count_at_end) & marks.PRODUCTIVE)

    def new_frame(self) -> bool:
        """Whether a range was opened in the one before."""
        marked = self._is_marked()
        self._marked, self._seen = False, (self.cell.text, len(self._objects))
        self._count_at_end = self.cell.count & ~SEALED
        return marked

    def _is_marked(self) -> bool:
        text, objects = self._seen
        named = (type(each) is not tuple for each in islice(self._objects, objects, None))
        return self._marked or self.cell.text > text or any(named)

    # Segments

    def flush(self) -> None:
        """Or a stamp would be made only when the driver next sends its commands off."""
        if self.usable():
            self.clock.flush()

    def cut(self) -> None:
        """End the segment. There must have been no work since its last mark."""
        cell, (entries, text) = self.cell, self._starts
        if cell.entry > entries:
            objects = self._objects[:]
            written = self._entries[: cell.entry - entries], self._text[: cell.text - text]
            self._marked, self._seen = self._is_marked(), (text, 0)
            self._unsent.append((*written, objects, self.clock.cut(cell), monotonic_ns()))  # type: ignore[arg-type]
            self._uncollected += cell.entry - entries
            cell.entry, cell.text, cell.serial, self._objects[:] = entries, text, 0, []
        self.rest()

    @property
    def is_due(self) -> bool:
        return monotonic_ns() > self._deliver_at or self._uncollected > _DELIVER_SIZE

    def deliver(self, wait: bool = False) -> None:
        """With `wait`, all that has been marked."""
        if wait:
            self.stop(NOTHING)
            self.cut()
        if not self.sealed and self.usable():
            self.clock.collect(wait)
        self.hand_over()

    def hand_over(self, last: bool = False) -> None:
        """Pass on, in order, the segments whose stamps have been read. It calls no OpenGL.

        If an interrupt gets in the way, they are passed on again the next time.
        """
        now, unsent, ready = monotonic_ns(), self._unsent, []
        self._deliver_at = now + min(_DELIVER_NS, (now - self._began) // 8)
        self._uncollected = 0
        for entries, text, objects, batch, cut_at in unsent[:]:
            patience = _UNANSWERED_NS if batch.clock is self.clock else _ABANDONED_NS
            if not (batch.reading or last or now - cut_at > patience):
                break
            ready.append((entries, text, objects, batch.reading or marks.LOST))
            through = cut_at
        if ready:
            self._deliver(ready)
            # By time and not by number: at exit, another thread may have been here meanwhile.
            del unsent[: bisect_right(unsent, through, key=itemgetter(-1))]


class BlindLog(Log):
    """Where there are no gates, any interval may hold work."""

    def push(self, name: Object) -> None:
        self.cell.count += marks.OTHER
        super().push(name)

    def pop(self) -> None:
        self.cell.count += marks.OTHER
        super().pop()

    def stop(self, code: int) -> None:
        self.cell.count += marks.OTHER
        super().stop(code)

    def rest(self) -> None:
        super().rest()
        self.start()
