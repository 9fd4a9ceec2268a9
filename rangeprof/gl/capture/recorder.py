"""What happens at each of OpenGL's commands that is armed."""

from functools import partial
from threading import get_ident
from typing import Any

from ...model.reasons import reason
from ..hook.dispatch import Handler
from ..hook.interrupts import no_finalizers
from ..table import enums as GL
from ..table import roles
from ..table.commands import Call, Command
from . import arming, open_ranges, tally, tracking
from .ends import MAPS, READBACK, SWAP, UNMAPS, maps_to_read
from .follower import Follower
from .lists import append
from .recording import ANY_FRAME, LATER_FRAMES, MOST_CALLS, NO_FRAME, describe_fault
from .scope import Run, Scope
from .translate import Translator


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


class Recorder(Follower):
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
                with self._turns.turn() if self._turns.threaded else no_finalizers():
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
            elif scope and scope.single_buffered and command.name == "glFlush" and frames.worked:
                self._end(SWAP)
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
