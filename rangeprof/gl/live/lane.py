"""What one thread does with OpenGL, turned into marks."""

import ctypes as ct
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Protocol

from ..api import Api
from ..capture import ends, tracking
from ..hook.dispatch import Handler
from ..table import enums as GL
from ..table import roles
from ..table.commands import Call
from . import log as traps
from . import marks
from .clocks import DISJOINT, Clock
from .log import Log
from .naming import BETWEEN_RUNS, NAMING, Names, Runs

_WARM_UP = 3  # frames


@dataclass(eq=False)
class Place:
    """What is kept of one context."""

    gl: Api
    device: dict[str, Any]
    clock: Clock = field(default_factory=Clock)
    names: Names | None = None  # where ranges are inferred
    lists: dict[int, int] = field(default_factory=dict)  # the weight of each display list
    new: bool = True  # it has not been swapped or released
    left_in: int = -_WARM_UP  # the frame in which it was last released
    disjoint: bool = False  # OpenGL ES's flag, taken from the driver and owed to the program


class Frames(Protocol):
    count: int

    def working(self, place: Place) -> None:
        """The thread has begun to draw there."""

    def ends(self, how: str, worked: bool) -> bool: ...

    def is_last(self) -> bool:
        """Whether the frame that has just ended is the last that anyone wants."""


class Lane:
    def __init__(self, log: Log, frames: Frames, view: str) -> None:
        self.log, self._frames, self._view = log, frames, view
        self.place: Place | None = None
        self._runs = Runs(view)
        self._naming = True  # until the program shows that it has ranges of its own
        self._announced = False
        self._count_at_entry = 0
        self._list: tuple[int, bool, int] | None = None  # its name, whether it runs, and the count
        log.trap(traps.ALWAYS, traps.ALWAYS)

    # Contexts

    def enter(self, place: Place, is_current: Callable[[], bool] | None = None) -> None:
        log = self.log
        if self.place is not place:
            log.cut()
            self.place = place
            log.use(place.clock, is_current)
            self._count_at_entry, self._announced = log.cell.count, False
            self._name_anew()
            self.owe()

    def leave(self) -> None:
        """A context that is seldom released may never come back, so its stamps are waited for."""
        place, log, frame = self.place, self.log, self._frames.count
        if place:
            log.stop(marks.NOTHING)
            log.cut()
            if log.usable():
                place.clock.collect(frame < _WARM_UP or frame - place.left_in > _WARM_UP)
            place.new, place.left_in = False, frame
            self.abandon()
            if log.is_due:
                log.hand_over()

    def abandon(self) -> None:
        self.log.cut()
        self.place = None
        self.log.use(Clock())

    def owe(self) -> None:
        """Stop the queries to which we have taken the answer."""
        place = self.place
        errors = bool(place and place.names and place.names.scope.errors)
        owed = traps.ERRORS * errors | traps.INTEGERS * bool(place and place.disjoint)
        self.log.trap(owed, traps.ERRORS | traps.INTEGERS)

    def error(self, real: Handler, args: Call) -> Any:
        names = self.place and self.place.names
        found = names.scope.next_error(real) if names else real()
        self.owe()
        return found

    def integer(self, real: Handler, args: Call) -> None:
        real(*args)
        if self.place and self.place.disjoint and args[0] == DISJOINT:
            self.place.disjoint = False
            ct.c_int32.from_address(args[1]).value = 1
            self.owe()

    # Work

    def _set_naming_traps(self, bits: int) -> None:
        self.log.trap(bits | traps.DISPATCHES * self.log.clock.drains, NAMING)

    def _name_anew(self) -> None:
        self._runs.reset()
        # The first draw is also looked for where nothing is named: frame 1 starts there.
        names = self._naming and self.place and self.place.names
        self._set_naming_traps(NAMING if self.place and (names or not self._announced) else 0)

    def retarget(self, redefines: bool) -> None:
        if self._naming and self.place and self.place.names:
            self._set_naming_traps(BETWEEN_RUNS if self._view == "range" else NAMING)
        if redefines and self.place and self.place.names:
            self.place.names.forget()

    def before(self, role: str, call: str, args: Call) -> None:
        """Work is about to be issued."""
        place, log = self.place, self.log
        if not place or log.sealed:
            return
        first = not self._announced and role in roles.PRODUCTIVE
        if first:
            self._announced = True
            self._frames.working(place)
        described = None
        if self._naming and place.names:
            described, bits = self._runs.see(place.names, role, call, args)
            self._set_naming_traps(bits)
            if place.names.scope.errors:
                self.owe()
        elif first:
            self._set_naming_traps(0)
        if described or first or log.resting:
            log.start(described=described and tuple(described))

    def work(self, real: Handler, args: Call, role: str, call: str, weight: int) -> Any:
        log = self.log
        try:
            self.before(role, call, args)
        finally:
            # A software renderer has run a dispatch by the time that the call returns.
            blocks = role == roles.READBACK or (role == roles.DISPATCH and log.clock.drains)
            blocks = blocks and self.place is not None and not log.sealed
            if blocks:
                log.start(marks.WAIT)
            log.cell.count += weight
            result = real(*args)
        if blocks:
            log.stop(marks.NOTHING)
            log.flush()
        elif self._view != "range":
            log.mark(marks.NOTHING)
        return result

    def linked(self, program: int) -> None:
        if self.place and self.place.names:
            self.place.names.titles[program] = tracking.title(program)
            self.place.names.forget()

    # Display lists

    def new_list(self, real: Handler, args: Call) -> None:
        place, log, runs = self.place, self.log, args[1] == GL.COMPILE_AND_EXECUTE
        if runs:
            self.before(roles.DRAW, "glNewList", args)
        real(*args)
        legacy = place and place.device["compatibility"] and place.device["api"] == "opengl"
        if place and legacy and not log.sealed and place.gl.integer(GL.LIST_INDEX):
            self._list = args[0], runs, log.cell.count
            log.cell.count += marks.SEAL

    def end_list(self, real: Handler, args: Call) -> None:
        real()
        if self._list and self.place:
            (name, runs, before), cell, self._list = self._list, self.log.cell, None
            weight = (cell.count - marks.SEAL - before) % 2**64
            self.place.lists[name] = weight
            cell.count = before + weight * runs

    def call_list(self, real: Handler, args: Call) -> None:
        if weight := self.place.lists.get(args[0], marks.DRAW) if self.place else 0:
            self.work(real, args, roles.DRAW, "glCallList", weight)
        else:
            real(*args)

    # Frames

    def swapping(self) -> None:
        self.log.stop(marks.SWAP_WAIT)

    def swapped(self) -> None:
        place, log = self.place, self.log
        if place and place.new:
            place.new = False
            drawn = (log.cell.count - self._count_at_entry) % marks.OTHER
            if not drawn and ends.opens_window(place.gl):
                log.stop(marks.DISCARD)
                log.new_frame()
                self._announced = False
                self._name_anew()
                return
        if not self.end(ends.SWAP):
            log.stop(marks.NOTHING)

    def frame(self) -> None:
        self.end(ends.MARK)

    def wait(self, real: Handler, args: Call, finishes: bool) -> Any:
        """What is done before the program's own wait costs it nothing, since the GPU is busy."""
        log, ending = self.log, False
        try:
            log.stop(marks.WAIT)
            ending = finishes and self._ends(ends.READBACK)
            if early := ending and not log.clock.drains and not self._frames.is_last():
                self._deliver_if_due()
        finally:
            result = real(*args)
        if ending and not early:
            self._close(ends.READBACK)
        else:
            log.stop(marks.END[ends.READBACK] if ending else marks.NOTHING)
        return result

    def end(self, how: str) -> bool:
        """Whether that ends a frame."""
        if ending := self._ends(how):
            self._close(how)
        return ending

    def _ends(self, how: str) -> bool:
        log = self.log
        if self._list or not self._frames.ends(how, log.worked):
            return False
        log.cell.count = (log.cell.count + marks.SEALED // 2) & ~marks.SEALED  # a stray glEnd
        was_naming, self._naming = self._naming, not log.new_frame() or self._view != "range"
        if self._naming or was_naming:
            if not was_naming and self.place and self.place.names:
                self.place.names.forget()
            self._name_anew()
        return True

    def _close(self, how: str) -> None:
        log = self.log
        log.stop(marks.END[how])
        if how == ends.MARK:  # a session may ask for it at any moment
            log.flush()
            log.cut()
        if self._frames.is_last():
            log.deliver(wait=True)
        self._deliver_if_due()

    def _deliver_if_due(self) -> None:
        if self.log.is_due:
            self.log.cut()
            self.log.deliver()
