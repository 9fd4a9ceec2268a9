"""Following a program's contexts, ranges and frames, with no more commands armed than need be."""

from abc import ABC, abstractmethod
from threading import get_ident
from typing import NamedTuple

from ...model.errors import CannotMeasureError
from ...model.reasons import Reason
from ..hook.dispatch import Dispatch, Handler
from ..hook.windowing import Context, Windowing
from ..snapshot.shared import Shared
from ..table import enums as GL
from ..table.commands import Command
from . import arming, fonts, open_ranges
from .ends import MARK, READBACK, SWAP, opens_window
from .frames import Frames, Outlet, Rule
from .recording import ANY_FRAME, LATER_FRAMES, Recording
from .scope import Scope
from .shortcuts import Shortcuts
from .take import Take
from .turns import Pacer, Turns


class _Coast(NamedTuple):
    """Far from the wanted frame, a frame's end only counts, and swaps two sets of commands."""

    how: str
    rule: Rule
    until: int
    idle: frozenset[str]
    worked: frozenset[str]


class Follower(ABC):
    def __init__(
        self, wanted: int | None, only: str | None, patience: float, outlet: Outlet
    ) -> None:
        self.frames = Frames(wanted, only, patience, outlet)
        self._outlet = outlet
        self._recording = Recording(self.frames)
        self._dispatch = Dispatch(self._handler)
        self._windowing = Windowing(self)
        self.scopes: dict[Context, Scope] = {}
        self._shared: dict[object, Shared] = {}
        self._open = self._recording.open
        current = self._windowing.current
        self._turns = Turns(self._recording, current)
        self._pacers = {kind: Pacer(current, lambda: self.frames.takes) for kind in (False, True)}
        self._worker = 0  # the thread that did the frame's first work
        self._marks_owed = 0  # calls of rangeprof.frame() that a thread with a context has to make
        self._coast: _Coast | None = None
        self._shortcuts = Shortcuts(self._recording)

    def install(self) -> None:
        self._windowing.install()
        self._rearm()

    def remove(self) -> None:
        self.frames.settled = True
        self._windowing.remove()
        self._dispatch.arm(frozenset())

    def _scope(self) -> Scope | None:
        context = self._windowing.current.get(get_ident())
        return self.scopes.get(context) if context else None

    def _rearm(self) -> None:
        with self._turns.turn(patient=False):
            frames, scopes, scope = self.frames, list(self.scopes.values()), self._scope()
            self._coast, self._shortcuts.thread = None, 0
            if scope and scope.tally and not frames.takes:
                self._recording.stop_tally(scope)
            self._dispatch.arm(arming.armed(frames, scopes, scope, frames.worked))
            unsettled = frames.due or self._turns.threaded or (scope and scope.compiling)
            recorded = scope and self._recording.of(scope)
            listed = scope.compiling if scope else None
            if listed and listed.executes and (frames.takes or frames.due):
                listed = None  # its calls go to the log too
            self._shortcuts.sink = listed.calls if listed else self._recording.log
            self._shortcuts.scope = scope
            if (listed or (recorded and not unsettled)) and not self._marks_owed:
                self._shortcuts.thread = get_ident()
            if frames.settled:
                self._windowing.remove(but_swaps=True)

    # The window system's events

    def entered(self, context: Context) -> None:
        if context not in self.scopes:
            with self._turns.turn(patient=False):
                try:
                    gl = self._dispatch.attach()
                except CannotMeasureError as error:
                    self._give_up(error.reason)
                    return
                shared = self._shared.setdefault(context.group, Shared())
                self.scopes[context] = Scope(context, gl, shared, self._windowing)
            self._outlet.progress(context=True)
        elif self._coast:
            return
        self._rearm()

    def leaving(self, context: Context) -> None:
        self._pay_marks()
        self._shortcuts.thread = 0
        if scope := self.scopes.get(context):
            scope.new = False
            with self._turns.turn(patient=False):
                self._recording.leave(scope)

    def swapping(self) -> None:
        if self.frames.settled:
            self._outlet.swapped()
            return
        scope = self._scope()
        if scope and scope.new:
            scope.new = False
            if opens_window(scope.gl):
                self.frames.forget(scope)
                self._rearm()
                return
        self._end(SWAP)

    def swapped(self) -> None:
        return None

    def made_font(self, lists: range) -> None:
        if not (scope := self._scope()) or scope.unsupported:
            return
        with self._turns.turn(), self._windowing.desktop_guest(scope.context) as entered:
            found = fonts.glyphs(scope.gl, lists) if entered else {}
            fault = "" if entered else "the glyphs of glXUseXFont cannot be read"
            for name in lists:
                scope.shared.lists[name] = calls, _ = found.get(name, []), fault
                if self._recording.of(scope):
                    self._recording.log += [("glNewList", name, GL.COMPILE), *calls, ("glEndList",)]

    # rangeprof.range, rangeprof.frame and rangeprof.trigger

    def frame(self) -> None:
        if self._scope() or not self._recording.translator or not self.frames.takes:
            self._end(MARK)
        else:  # the frame's output can be read only on the thread that has its context
            self._marks_owed += 1
            self._shortcuts.thread = 0

    def _pay_marks(self) -> None:
        owed, self._marks_owed = self._marks_owed, 0
        for _ in range(owed):
            self._end(MARK)

    def trigger(self, later: int = 0) -> None:
        """Choose this frame, or the next if this one has begun, or one so many `later`."""
        self.frames.trigger(1 + self.frames.worked + later)
        self._rearm()

    def push(self, name: str) -> None:
        self._mark(self._open.by_thread[get_ident()], "range", name)

    def pop(self) -> None:
        self._mark(self._open.by_thread[get_ident()], "range", None)

    def _mark(self, stack: open_ranges.Stack, source: str, name: str | None) -> None:
        scope = not self._coast and (self.frames.takes or self.frames.due) and self._scope()
        if not scope or self._apart(scope):
            self._open.note(stack, name)
            return
        with self._turns.turn():
            self._pay_marks()
            if self._shortcuts.thread != get_ident():
                self._before(scope, "a range", LATER_FRAMES if name is None else ANY_FRAME)
            self._recording.probe(scope)
            self._open.note(stack, name)
            if self._recording.of(scope):
                call = ("@pop", source) if name is None else open_ranges.push(source, name)
                self._recording.log.append(call)
                self._open.logged(scope)

    # Frames

    def _apart(self, scope: Scope) -> bool:
        return self._pacers[bool(self.frames.readbacks)].apart(scope.context)

    def _counts(self, how: str) -> bool:
        """Whether an end on this thread is one of the frame, and not of another thread's work."""
        context, pacer = self._windowing.current.get(get_ident()), self._pacers[how == READBACK]
        bystander = self._worker != get_ident() and self._worker in self._windowing.current
        return not context or pacer.accepts(context, may_lead=how != READBACK or not bystander)

    def _seal_if_current(self, take: Take) -> None:
        if (scope := self._scope()) and not (take.sealed and scope.context.destroyed):
            self._recording.seal(take, scope)

    def _end(self, how: str) -> None:
        if not self._counts(how):
            return
        frames, coast = self.frames, self._coast
        self._open.new_frame()
        if coast and coast.how == how and coast.rule.count < coast.until:
            coast.rule.count += 1
            frames.worked = False
            self._dispatch.arm(coast.idle)
            self._outlet.frame_ended(coast.rule.count)
            return
        with self._turns.turn():
            frames.end(how, self._seal_if_current)
            self._rearm()
            scopes = list(self.scopes.values())
            if (until := frames.coasts_until(how)) and not any(
                s.groups or s.compiling for s in scopes
            ):
                idle, worked = (arming.armed(frames, scopes, None, on) for on in (False, True))
                self._coast = _Coast(how, frames.leading, until, idle, worked)
        self._outlet.frame_ended(frames.leading.count)

    def exit(self) -> None:
        self._pay_marks()
        self.frames.exit(self._seal_if_current)

    def interrupted(self) -> None:
        self._recording.refuse("the program was interrupted")

    def _before(self, scope: Scope, name: str, starts: int) -> None:
        before = self.frames.takes, self._recording.translator
        if not scope.unsupported:
            self._recording.before(scope, name, starts)
        elif starts == ANY_FRAME:
            self._give_up(scope.unsupported)
        if not self._turns.threaded or before != (self.frames.takes, self._recording.translator):
            self._rearm()

    def _give_up(self, why: Reason) -> None:
        if not self.frames.settled:
            self._outlet.deliver(why)
            self.frames.settle()
            self._rearm()

    @abstractmethod
    def _handler(self, command: Command, real: Handler) -> Handler:
        """What stands in for a command while it is armed."""
