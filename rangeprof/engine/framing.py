"""Cutting a program's commands into frames, and choosing the one to measure.

A frame ends at a present or at `rangeprof.frame()`. Until a program has shown either, a wait for
the device may end frames too, but only if the program turns out to repeat itself between waits.
Otherwise its whole run is one frame.
"""

import time

from .commands import ASKED_FOR, Command, Frame

PRESENT, MARK, WAIT, EXIT = "present", "frame()", "wait", "exit"
TRIGGERED = -1  # stands for the frame that `rangeprof.trigger()` is going to choose
# Without --frame: the first frame from the third on that is like the one before, or the tenth.
_FIRST_STEADY, _LAST_TRIED = 3, 10
_MOST_TIMED, _TIMING_S = 20, 2.0  # frames after that one, which are only timed


def _alike(one: Frame, other: Frame) -> bool:
    return [c.path for c in one.commands] == [c.path for c in other.commands]


def _repeats(one: Frame, other: Frame) -> bool:
    """Stages of one job may be alike too, and differ in how much they do."""
    counts = ([piece.counts for c in f.commands for piece in c.pieces] for f in (one, other))
    asked = [[{n: each.get(n) for n in ASKED_FOR} for each in side] for side in counts]
    return _alike(one, other) and asked[0] == asked[1]


class Framing:
    def __init__(self, wanted: int | None, waits: bool | None, timed: bool) -> None:
        """`waits` has waits always or never end frames; None leaves it to the program.

        With `timed`, frames after the chosen one are kept too.
        """
        self._wanted, self._waits, self._timed = wanted, waits, timed
        self.cuts = 0  # like `count`, but never taken back
        self.count = 0  # frames that have ended
        self.commands: list[Command] = []  # since then
        self.worked = self.serialised = False  # since then
        self._earlier: list[Frame] = []  # while it is open whether waits end frames
        self._last_end = ""
        self._chosen_at = 0.0
        self.kept: list[Frame] = []  # the frame to measure so far, and those that follow it
        self.settled = False

    @property
    def records(self) -> bool:
        """Whether the commands of the present frame may be needed."""
        wanted = self._wanted
        return not self.settled and (self.chosen or not wanted or wanted == self.count + 1)

    @property
    def chosen(self) -> bool:
        return bool(self._chosen_at)

    @property
    def undecided(self) -> bool:
        """Whether it is still open that waits end frames, which the commands' counts decide."""
        return self._waits is None and not self.chosen

    def trigger(self) -> None:
        if self._wanted == TRIGGERED:
            self._wanted = self.count + 1 + self.worked

    def rule_out_waits(self) -> None:
        """What the program has done so far is all part of its first frame."""
        if self._waits is None and not self.settled:
            self._waits = False
            self.commands[:0] = [c for frame in self._earlier for c in frame.commands]
            self.worked |= bool(self.count)
            self.serialised |= any(frame.serialised for frame in self._earlier)
            self.count, self._earlier, self.kept, self._chosen_at = 0, [], [], 0.0

    def end(self, how: str) -> bool:
        """Whether that gave a better frame to measure, or settled the matter."""
        if how != WAIT:
            self.rule_out_waits()
        counts = self._waits is not False and self.worked if how == WAIT else not self._waits
        twice = not self.worked and {how, self._last_end} == {PRESENT, MARK}
        self._last_end = "" if twice else how
        if self.settled or twice or not counts:
            return False
        frame = Frame(self.count + 1, how, self.commands, self.serialised)
        recorded, self.count, self.cuts = self.records, self.count + 1, self.cuts + 1
        self.commands, self.worked, self.serialised = [], False, False
        if self._waits is None:
            self._earlier.append(frame)
        return recorded and (self._follow(frame) if self.chosen else self._consider(frame))

    def _consider(self, frame: Frame) -> bool:
        if not frame.commands and not self._wanted:
            return False
        before, self.kept = self.kept, [frame]
        same = _repeats if self.undecided and frame.number < _LAST_TRIED else _alike
        steady = frame.number >= _FIRST_STEADY and before and same(frame, before[0])
        if self._wanted or steady or (frame.number >= _LAST_TRIED and self._waits is not None):
            self._chosen_at = time.monotonic()
            self.settled = not self._timed or not frame.commands
        elif frame.number >= _LAST_TRIED:
            self.rule_out_waits()
        return self.chosen or (self._waits is not None and bool(self.kept))

    def _follow(self, frame: Frame) -> bool:
        self.kept += [frame] * _alike(frame, self.kept[0])
        self.settled = (
            frame.number - self.kept[0].number >= _MOST_TIMED
            or time.monotonic() - self._chosen_at > _TIMING_S
        )
        return self.settled

    def finish(self, how: str) -> None:
        """The program ends, or is followed no further."""
        repeated = len(self._earlier) == 2 and _repeats(*self._earlier)
        if not self.chosen and not repeated and self._wanted in (None, 1):
            self.rule_out_waits()
        if self.commands and not self.kept and not self.settled:
            self.kept = [Frame(self.count + 1, how, self.commands, self.serialised)]
        self.settled = True
