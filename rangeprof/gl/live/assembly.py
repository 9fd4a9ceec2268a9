"""From the segments of each thread's log to a History of frames."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ...engine.history import History
from ...model.profile import Profile
from ...model.reasons import Reason
from ...model.timeline import Track
from ..capture import ends
from . import marks, shapes, stretch
from .figures import Cut, Intervals
from .marks import Segment
from .stretch import Stretch

MOST_MARKS = 1_000_000  # in one frame
_MOST_BACKLOG = 100_000
_KINDS = {code: how for how, code in marks.END.items()}
_READBACK = marks.END[ends.READBACK]


@dataclass
class _Thread:
    waiting: list[Stretch] = field(default_factory=list)  # since its last frame's end
    size: int = 0  # of those, in marks
    heard: int = 0  # the time of its last mark
    stack: shapes.Stack = ()
    fresh: bool = True  # its next frame is its first, which leaves the set-up out
    number: int | None = None
    drew: bool = False


class Assembler:
    def __init__(self, origin_ns: int, view: str = "range", skip: int = 0, last: int | None = None):
        """It keeps the frames after `skip`, up to number `last`."""
        self._origin, self._view, self._skip, self._last = origin_ns, view, skip, last
        self._threads: dict[int, _Thread] = {}
        # While readbacks end frames, all that has come, for the swap that may yet make it one.
        self._backlog: list[tuple[int, Stretch]] | None = []
        self._backlog_size = 0
        self.provisional = True
        self.overlong = False  # a frame did not end within MOST_MARKS
        self._restart()

    def _restart(self) -> None:
        self.history = History(self._origin)
        self._shapes = shapes.Shapes(self.history, self._view)
        self.ended = 0  # frames, whether they were kept or not
        self.spoilt = 0
        self._ended_by = ""
        self._gpu_ns = np.zeros(2, np.int64)  # all of it, and what is sure to be work

    @property
    def complete(self) -> bool:
        return self.ended == self._last

    def add(self, thread: int, segments: list[Segment]) -> None:
        """Those that it has had already are passed over."""
        heard = self._threads[thread].heard if thread in self._threads else 0
        if not (segments := [each for each in segments if stretch.ended_at(each) > heard]):
            return
        part = stretch.read(segments)
        if self.provisional and np.isin(part.codes, list(_KINDS.keys() - {_READBACK})).any():
            backlog, self._backlog, self.provisional = self._backlog, None, False
            self._restart()
            if backlog:
                self._threads.clear()
                for earlier in backlog:
                    self._add(*earlier)
        if self._backlog is not None:
            self._backlog.append((thread, part))
            self._backlog_size += len(part.cpu) + 20
            self._backlog = self._backlog if self._backlog_size < _MOST_BACKLOG else None
        self._add(thread, part)

    def _ends(self, part: Stretch) -> list[int]:
        ending = (part.codes >= marks.DISCARD) & (self.provisional | (part.codes != _READBACK))
        return list(np.flatnonzero(ending).tolist())

    def _add(self, key: int, part: Stretch) -> None:
        if self.complete:
            return
        thread = self._threads.setdefault(key, _Thread())
        thread.drew |= bool((int(part.counts[-1]) - int(part.counts[0])) % marks.OTHER)
        found = [thread.size + at for at in self._ends(part)]
        size, heard = thread.size + len(part.cpu), int(part.cpu[-1])
        # The thread moves on in one step, so that Ctrl-C in a session can lose frames but not
        # join two or count one twice.
        if found:
            whole = stretch.joined([*thread.waiting, part])
            rest = [whole.since(found[-1])]
            thread.waiting, thread.size, thread.heard = rest, size - found[-1], heard
            self._cut(thread, whole, found)
        elif size > MOST_MARKS:
            self._threads[key], self.overlong = _Thread(heard=heard, drew=thread.drew), True
        else:
            thread.size, thread.heard = size, heard
            thread.waiting += [part]

    def _cut(self, thread: _Thread, whole: Stretch, lasts: list[int]) -> None:
        intervals, cuts, first = Intervals(whole), [], 0
        for last, labels in zip(lasts, whole.between(lasts), strict=True):
            code, doing = whole.labels.codes[last], intervals.doing[first:last]
            if code == marks.DISCARD:
                thread.stack, thread.fresh = shapes.advanced(thread.stack, labels), True
            elif self.ended != self._last:
                if thread.fresh:
                    skipped, thread.fresh = shapes.set_up(labels, doing), False
                    first, labels, doing = (
                        first + skipped,
                        labels.split(skipped)[1],
                        doing[skipped:],
                    )
                shape = self._shapes.of(thread.stack, labels, doing)
                thread.stack, self._ended_by = shape.left_open, _KINDS[code]
                self.ended += 1
                if self.ended > self._skip:
                    cuts.append(Cut(self.ended, first, last, shape))
            first = last
        sound = intervals.sound(cuts) if cuts else []
        self.spoilt += len(cuts) - len(sound)
        if sound:
            if thread.number is None:
                thread.number = sum(each.number is not None for each in self._threads.values())
            batch, gpu_ns = intervals.batch(sound, thread.number, self._origin)
            self._gpu_ns += gpu_ns
            self.history.add(batch)

    def _notes(self, software: bool) -> list[str]:
        notes = []
        if self.spoilt:
            notes.append(
                f"Frames whose stamps were lost or cannot be true are left out: {self.spoilt:,}."
            )
        if self._gpu_ns[1] < 0.8 * self._gpu_ns[0] and not software:
            notes.append(
                "The GPU began frames while the CPU was still issuing them, so its times may "
                "include waiting for the CPU. `rangeprof profile` times the work alone."
            )
        if any(each.drew and each.fresh for each in self._threads.values()):
            notes.append("A thread that draws but ends no frames is left out.")
        if self.overlong:
            notes.append(f"A frame of more than {MOST_MARKS:,} boundaries is left out.")
        return notes

    def profile(
        self,
        device: dict[str, Any],
        program: str,
        unavailable: dict[str, Reason],
        tracks: list[Track],
        glance: int | None = None,
    ) -> Profile:
        """As `History.profile`."""
        frame = {"number": self.ended, "program": program, "ended_by": self._ended_by}
        made = self.history.profile(device, frame, unavailable, tracks, glance)
        made.notes += self._notes(device["software"])
        return made
