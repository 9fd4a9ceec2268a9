"""Receives the hook's events, and arms no more commands than the moment needs."""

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
from .frames import MARK, READBACK, SWAP, Frames, Outlet, Rule
from .recording import ANY_FRAME, LATER_FRAMES, MOST_CALLS, NO_FRAME, Recording, describe_fault
from .scope import Run, Scope
from .shortcuts import Shortcuts
from .take import Take
from .translate import Translator


class _Coast(NamedTuple):
    """Far from the wanted frame, a frame's end only counts, and swaps two sets of commands."""

    how: str
    rule: Rule
    until: int
    idle: frozenset[str]
    worked: frozenset[str]


def _ends_work(scope: Scope, name: str, args: Call) -> bool:
    """A readback through a mapping lasts until the buffer is unmapped, if it ever is."""
    if name in arming.MAPS:
        access = (
            args[-1] if name.endswith("Range") else GL.MAP_READ_BIT * (args[-1] != GL.WRITE_ONLY)
        )
        reads, persists = bool(access & GL.MAP_READ_BIT), bool(access & GL.MAP_PERSISTENT_BIT)
        scope.reading = reads and not persists
        return reads and persists
    if name in arming.UNMAPS:
        reading, scope.reading = scope.reading, False
        return reading
    return name == "glFinish" or roles.role(name) == roles.READBACK


def _starts(name: str, args: Call, productive: bool) -> int:
    if productive or name in arming.OPENERS:
        return ANY_FRAME
    if name == "glNewList":
        return ANY_FRAME if args[1] == GL.COMPILE_AND_EXECUTE else NO_FRAME
    return LATER_FRAMES if roles.role(name) in roles.WORK or name in arming.MAPS else NO_FRAME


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
        self._open = open_ranges.OpenRanges()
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
        frames, scopes, scope = self.frames, list(self.scopes.values()), self._scope()
        self._coast = None
        if scope and scope.tally and not self._recording.of(scope):
            self._recording.stop_tally(scope)
        self._dispatch.arm(arming.armed(frames, scopes, scope, frames.worked))
        unsettled = frames.due or any(each.compiling for each in scopes)
        recorded = scope and self._recording.of(scope)
        listed = scope and not recorded and scope.compiling
        self._shortcuts.sink = listed.calls if listed else self._recording.log
        self._shortcuts.thread = get_ident() if listed or (recorded and not unsettled) else 0
        if frames.settled:
            self._windowing.remove()

    # The window system's events

    def entered(self, context: Context) -> None:
        if context not in self.scopes:
            try:
                gl = self._dispatch.attach()
            except CannotMeasureError as error:
                self._give_up(error.reason)
                return
            shared = self._shared.setdefault(context.group, Shared())
            self.scopes[context] = Scope(context, gl, shared)
            self._outlet.progress(context=True)
        elif self._coast:
            return
        self._rearm()
        self._shortcuts.thread = 0  # until a call has been checked against the takes' window

    def leaving(self, context: Context) -> None:
        self._shortcuts.thread = 0
        if context in self.scopes:
            self.scopes[context].new = False
            self._recording.stop_tally(self.scopes[context])
        for take in () if self._coast else self.frames.takes:
            if take.scope.context is context and take.work and not take.sealed:
                self._recording.seal(take)

    def swapping(self) -> None:
        scope = self._scope()
        if scope and scope.new:
            scope.new = False
            # GLFW clears and swaps each window as it makes it, which is no frame of the program's.
            if not any(scope.gl.many(4, "glGetFloatv", GL.COLOR_CLEAR_VALUE)):
                self.frames.forget(scope)
                self._rearm()
                return
        self._end(SWAP)

    # rangeprof.range and rangeprof.frame

    def frame(self) -> None:
        self._end(MARK)

    def push(self, name: str) -> None:
        self._mark(self._open.by_thread[get_ident()], "range", name)

    def pop(self) -> None:
        self._mark(self._open.by_thread[get_ident()], "range", None)

    def _mark(self, stack: open_ranges.Stack, source: str, name: str | None) -> None:
        if not self._coast and (self.frames.takes or self.frames.due) and (scope := self._scope()):
            if self._shortcuts.thread != get_ident():
                self._before(scope, "a range", LATER_FRAMES if name is None else ANY_FRAME)
            if self._recording.of(scope):
                call = ("@pop", source) if name is None else open_ranges.push(source, name)
                self._recording.log.append(call)
        self._open.note(stack, name)

    # Frames

    def _seal_if_current(self, take: Take) -> None:
        if take.scope is self._scope() and not (take.sealed and take.scope.context.destroyed):
            self._recording.seal(take)

    def _end(self, how: str) -> None:
        frames, coast = self.frames, self._coast
        self._open.new_frame()
        if coast and coast.how == how and coast.rule.count < coast.until:
            coast.rule.count += 1
            frames.worked = False
            self._dispatch.arm(coast.idle)
            self._outlet.frame_ended(coast.rule.count)
            return
        with self._recording.lock:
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
        self.frames.exit(self._seal_if_current)

    def interrupted(self) -> None:
        self._recording.refuse("the program was interrupted")

    def _before(self, scope: Scope, name: str, starts: int) -> None:
        if not scope.unsupported:
            self._recording.before(scope, name, starts, lambda: self._open.pushes(scope))
        elif starts == ANY_FRAME:
            self._give_up(scope.unsupported)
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
            try:
                if scope and not (self._coast and command.name in (*arming.MAPS, *arming.UNMAPS)):
                    self._intercept(scope, command, args, run)
            except Exception as error:
                self._fail(scope, describe_fault(error, f"recording {command.name}"))
            finally:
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
            self.frames.worked = True
            self._dispatch.arm(coast.worked)
            return real(*args)

        def finish(*args: Any) -> Any:
            if not self._coast or not self.frames.worked:
                return general(*args)
            result = real(*args)
            self._end(READBACK)
            return result

        role = roles.role(command.name)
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
                if name in tally.BEGINS and self.frames.due:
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
        self.frames.worked |= productive
        if newly and not self.frames.leading.count:
            if not self._outlet.claim():
                self.remove()
                return
            self._outlet.progress(worked=True)
        if newly or (self._shortcuts.thread != get_ident() and not scope.compiling):
            self._before(scope, name, _starts(name, args, productive))
        translator = recording.of(scope)
        if translator and not recording.check_size():
            self._too_long()
        if translator and productive:
            recording.count_work(draws=role in (roles.DRAW, roles.DISPATCH))
            self._outlet.frame_ended(self.frames.leading.count)  # a sign of life
        if translator and role in roles.WORK:
            recording.note_site()
        if translator or listed:
            calls = (translator or Translator(scope, recording.store.keep)).translate(
                command, args, run
            )
            if listed:
                listed.calls += calls
            if translator:
                recording.log += calls
        if name in tracking.OBJECT_COMMANDS:
            tracking.objects(scope, name, args, run)
            self._rearm()
        elif scope.errors:
            self._rearm()

    def _too_long(self) -> None:
        if not any(rule.count for rule in self.frames.rules):
            detail = f"draws were seen, but no frame ended within {MOST_CALLS:,} calls"
            self._give_up(reason("no-frame-end", detail))
