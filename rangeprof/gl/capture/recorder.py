"""Receives the hook's events, and arms no more commands than the moment needs."""

from contextlib import nullcontext
from functools import partial
from threading import get_ident
from typing import Any, NamedTuple

from ...model.errors import CannotMeasureError
from ...model.reasons import Reason, reason
from ..hook.dispatch import Dispatch, Handler
from ..hook.windowing import Context, Windowing
from ..snapshot.shared import Shared
from ..table import enums as GL
from ..table import roles
from ..table.commands import Call, Command
from . import arming, open_ranges, tally, tracking
from .ends import MAPS, MARK, READBACK, SWAP, UNMAPS, maps_to_read, opens_window
from .frames import Frames, Outlet, Rule
from .recording import ANY_FRAME, LATER_FRAMES, MOST_CALLS, NO_FRAME, Recording, describe_fault
from .scope import Run, Scope
from .shortcuts import Shortcuts
from .take import Take
from .translate import Translator, append
from .turns import Pacer, Turns


class _Coast(NamedTuple):
    """Far from the wanted frame, a frame's end only counts, and swaps two sets of commands."""

    how: str
    rule: Rule
    until: int
    idle: frozenset[str]
    worked: frozenset[str]


def _ends_work(scope: Scope, name: str, args: Call) -> bool:
    """A readback through a mapping lasts until the buffer is unmapped, if it ever is."""
    if name in MAPS:
        reads, persists = maps_to_read(name, args)
        scope.reading = reads and not persists
        return reads and persists
    if name in UNMAPS:
        reading, scope.reading = scope.reading, False
        return reading
    return name == "glFinish" or roles.role(name) == roles.READBACK


def _starts(name: str, args: Call, productive: bool) -> int:
    if productive or name in arming.OPENERS:
        return ANY_FRAME
    if name == "glNewList":
        return ANY_FRAME if args[1] == GL.COMPILE_AND_EXECUTE else NO_FRAME
    return LATER_FRAMES if roles.role(name) in roles.WORK or name in MAPS else NO_FRAME


class Recorder:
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
                self._windowing.remove()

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
        scope = self._scope()
        if scope and scope.new:
            scope.new = False
            if opens_window(scope.gl):
                self.frames.forget(scope)
                self._rearm()
                return
        self._end(SWAP)

    def swapped(self) -> None:
        pass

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

    # OpenGL's commands

    def _handler(self, command: Command, real: Handler) -> Handler:
        def general(*args: Any) -> Any:
            results: list[Any] = []

            def run() -> Any:
                if not results:
                    results.append(None)
                    results[0] = real(*args)
                return results[0]

            scope = self._scope()
            if scope and command.name == "glGetError":
                error = scope.next_error(run)
                if error:
                    self._rearm()
                return error
            if waits:  # perhaps for another thread, which must not be kept waiting in turn
                run()
            if scope and not (self._coast and command.name in (*MAPS, *UNMAPS)):
                with self._turns.turn() if self._turns.threaded else nullcontext():
                    try:
                        self._pay_marks()
                        self._intercept(scope, command, args, run)
                    except Exception as error:
                        self._fail(scope, describe_fault(error, f"recording {command.name}"))
                    finally:
                        run()
            run()
            frames = self.frames
            if (
                scope
                and frames.readbacks
                and _ends_work(scope, command.name, args)
                and frames.worked
            ):
                self._end(READBACK)
            return run()

        def first_work(*args: Any) -> Any:
            if not (coast := self._coast):
                return general(*args)
            self.frames.worked, self._worker = True, get_ident()
            self._dispatch.arm(coast.worked)
            return real(*args)

        def finish(*args: Any) -> Any:
            if not self._coast or not self.frames.worked:
                return general(*args)
            result = real(*args)
            self._end(READBACK)
            return result

        role = roles.role(command.name)
        waits = role == roles.QUERY
        if command.name == "glFinish" or role == roles.READBACK:
            return finish
        if role in (roles.HARMLESS, roles.REFUSED):
            return general
        return self._shortcuts.wrap(
            command, real, first_work if role in roles.PRODUCTIVE else general
        )

    def _fail(self, scope: Scope | None, fault: str) -> None:
        if scope and scope.compiling:
            scope.compiling.fault = scope.compiling.fault or fault
        self._recording.refuse(fault)

    def _intercept(self, scope: Scope, command: Command, args: Call, run: Run) -> None:
        name, role, recording = command.name, roles.role(command.name), self._recording
        if name in tally.PROGRAMS_QUERIES:
            if args[0] in tally.OCCLUSION:
                if name in tally.BEGINS and not self._apart(scope):
                    self._before(scope, name, ANY_FRAME)
                recording.yield_tally(scope, name, args, run)
            return
        if scope.new and name != "glClear" and role != roles.STATE:
            scope.new = False
            self._rearm()
        if role == roles.MARKER:
            self._mark(scope.groups, "group", open_ranges.group_name(args) if args else None)
            return
        if role == roles.PROGRAM:
            if not scope.unsupported and (program := tracking.program(scope, name, args, run)):
                recording.linked(scope, program)
            return
        listed = scope.compiling if roles.compiles_into_lists(name) else None
        executes = not listed or listed.executes
        productive = executes and role in roles.PRODUCTIVE
        newly = productive and not self.frames.worked
        if newly:
            self.frames.worked, self._worker = True, get_ident()
        if newly and not self.frames.leading.count:
            if not self._outlet.claim():
                self.remove()
                return
            self._outlet.progress(worked=True)
        if newly or (executes and self._shortcuts.thread != get_ident()):
            starts = _starts(name, args, productive)
            if not self._apart(scope):
                self._before(scope, name, starts)
        if newly and self._turns.threaded:
            self._rearm()
        if executes and (translator := recording.of(scope)):
            self._record(translator, command, args, run, productive)
        elif listed:
            append(
                listed.calls, Translator(scope, recording.store.keep).translate(command, args, run)
            )
        if name in tracking.OBJECT_COMMANDS:
            tracking.objects(scope, name, args, run)
            self._rearm()
        elif scope.errors:
            self._rearm()

    def _record(
        self, translator: Translator, command: Command, args: Call, run: Run, productive: bool
    ) -> None:
        recording, scope, role = self._recording, translator.scope, roles.role(command.name)
        if not recording.check_size():
            self._too_long()
        if role in (roles.DISPATCH, roles.READBACK) or command.name in arming.RETARGETS:
            recording.probe(scope)
        if productive:
            recording.count_work(draws=role in (roles.DRAW, roles.DISPATCH))
            self._outlet.frame_ended(self.frames.leading.count)  # a sign of life
        if role in roles.WORK:
            recording.note_site()
        if scope.es:  # which would take some of the translator's queries for errors
            with scope.quiet():
                calls = translator.translate(command, args, partial(scope.aloud, run))
        else:
            calls = translator.translate(command, args, run)
        if scope.compiling and roles.compiles_into_lists(command.name):
            append(scope.compiling.calls, calls)
        elif scope.compiling and command.name == "glEndList" and not scope.compiling.executes:
            calls[:0] = scope.compiling.calls
        append(recording.log, calls)
        if role == roles.DISPATCH:
            run()
            recording.probe(scope, dispatched=True)
        elif self._turns.threaded and (role in roles.WORK or command.name == "glEnd"):
            run()
            if not translator.busy:  # the frame may end on another thread, which cannot do this
                recording.recount(scope)
                scope.gl.glFinish()

    def _too_long(self) -> None:
        if not any(rule.count for rule in self.frames.rules):
            detail = f"draws were seen, but no frame ended within {MOST_CALLS:,} calls"
            self._give_up(reason("no-frame-end", detail))
