"""Receives the hook's events, and arms no more commands than the moment needs."""

import ctypes as ct
from functools import cache
from itertools import count
from threading import get_ident
from typing import Any

from ...model.errors import CannotMeasureError
from ...model.reasons import Reason, reason
from ..hook.dispatch import Dispatch, Handler
from ..hook.windowing import Context, Windowing
from ..snapshot.shared import Shared
from ..table import commands, roles, sizes
from ..table import enums as GL
from ..table.commands import Call, Command
from ..table.names import unpack
from . import links
from .frames import MARK, READBACK, SWAP, Frames, Outlet
from .recording import MOST_CALLS, Recording, describe_fault
from .scope import Compiling, Run, Scope
from .take import Take
from .translate import Translator, is_verbatim

_MAPS = "glMapBuffer", "glMapBufferRange", "glMapNamedBuffer", "glMapNamedBufferRange"
_TRACKED = "glNewList", "glEndList", "glDeleteLists", "glTextureView"
_NO_STATE: Any = None  # a verbatim call's sizes follow from its arguments alone
# Each layer is a set of roles and commands that can be armed.
_LAYERS = {
    "objects": {roles.PROGRAM, *_TRACKED},
    "work": set(roles.PRODUCTIVE),
    "ends": {roles.READBACK, "glFinish", *_MAPS},
    "groups": {roles.MARKER},
    "errors": {"glGetError"},
    "views": {"glDeleteTextures"},
    "all": {*roles.WORK, roles.STATE, roles.MARKER, roles.QUERY, roles.REFUSED, "glGetError"},
}


@cache
def _commands(layers: tuple[str, ...]) -> frozenset[str]:
    armed = set().union(*(_LAYERS[layer] for layer in layers))
    return frozenset(
        name for name in commands.names() if {roles.role(name), commands.canonical(name)} & armed
    )


def _ends_work(name: str, args: Call) -> bool:
    if name in _MAPS:
        ranged = name.endswith("Range")
        return bool(args[-1] & GL.MAP_READ_BIT if ranged else args[-1] != GL.WRITE_ONLY)
    return name == "glFinish" or roles.role(name) == roles.READBACK


class Recorder:
    def __init__(self, wanted: int | None, only: str | None, outlet: Outlet) -> None:
        self.frames = Frames(wanted, only, outlet)
        self._outlet = outlet
        self._recording = Recording(self.frames)
        self._dispatch = Dispatch(self._handler)
        self._windowing = Windowing(self)
        self.scopes: dict[Context, Scope] = {}
        self._shared: dict[object, Shared] = {}
        self._ranges: dict[int, list[tuple[int, str]]] = {}  # open rangeprof.range, by thread
        self._order = count()
        self._frame_began = 0
        self._groups_span_frames = False
        self._direct = 0  # the thread whose verbatim calls can go straight into the sink
        self._sink: list[Call] = self._recording.log  # or a display list's calls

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
        rules, takes = frames.rules, frames.takes
        due = [rule for rule in rules if not rule.take and frames.wants(rule)]
        compiling = any(scope.compiling for scope in scopes)
        first = any(not rule.count for rule in rules)
        undecided = frames.readbacks or frames.marked or any(rule.count < 2 for rule in rules)
        needed = {
            "objects": rules,
            "work": rules and (due or (undecided and not frames.worked) or (scope and scope.new)),
            "ends": rules and frames.readbacks and frames.worked,
            "groups": rules
            and (first or self._groups_span_frames or any(frames.wants(r, 2) for r in rules)),
            "errors": any(scope.errors for scope in scopes),
            "views": rules and any(shared.views for shared in self._shared.values()),
            "all": rules and (takes or compiling or any(rule.count for rule in due)),
        }
        self._dispatch.arm(_commands(tuple(layer for layer, on in needed.items() if on)))
        recorded = scope and self._recording.of(scope)
        listed = scope and not recorded and scope.compiling
        self._sink = listed.calls if listed else self._recording.log
        self._direct = get_ident() if listed or (recorded and not due and not compiling) else 0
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
        self._rearm()
        self._direct = 0  # until a call has been checked against the takes' window

    def leaving(self, context: Context) -> None:
        self._direct = 0
        if context in self.scopes:
            self.scopes[context].new = False
        for take in self.frames.takes:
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
        name = name.encode(errors="replace").decode()
        self._mark(self._ranges.setdefault(get_ident(), []), "range", name)

    def pop(self) -> None:
        self._mark(self._ranges.setdefault(get_ident(), []), "range", None)

    def _mark(self, stack: list[tuple[int, str]], source: str, name: str | None) -> None:
        frames = self.frames
        if (frames.takes or any(map(frames.wants, frames.rules))) and (scope := self._scope()):
            self._before(scope, "a range", name is not None)
            if self._recording.of(scope):
                pushed = "@push", source, name, False
                self._recording.log.append(("@pop", source) if name is None else pushed)
        if name is not None:
            stack.append((next(self._order), name))
        elif stack:
            stack.pop()

    def _open_ranges(self, scope: Scope) -> list[Call]:
        """Groups that were opened while the hook was not looking have no name."""
        groups = scope.groups
        depth = scope.gl.integer(GL.DEBUG_GROUP_STACK_DEPTH) - 1
        if 0 <= depth < len(groups):
            del groups[: len(groups) - depth]
        groups[:0] = [(-1, "(unnamed group)")] * (depth - len(groups))
        both = [(*entry, "group") for entry in groups]
        both += [(*entry, "range") for entry in self._ranges.get(get_ident(), [])]
        return [
            ("@push", source, name, at < self._frame_began) for at, name, source in sorted(both)
        ]

    # Frames

    def _seal_if_current(self, take: Take) -> None:
        if take.scope is self._scope() and not (take.sealed and take.scope.context.destroyed):
            self._recording.seal(take)

    def _end(self, how: str) -> None:
        with self._recording.lock:
            self.frames.end(how, self._seal_if_current)
            self._frame_began = next(self._order)
            self._groups_span_frames = any(scope.groups for scope in self.scopes.values())
            self._rearm()
        self._outlet.progress(frames=self.frames.leading.count)

    def exit(self) -> None:
        self.frames.exit(self._seal_if_current)

    def interrupted(self) -> None:
        self._recording.refuse("the program was interrupted")

    def _before(self, scope: Scope, name: str, productive: bool) -> None:
        if not scope.unsupported:
            self._recording.before(scope, name, productive, lambda: self._open_ranges(scope))
        elif productive:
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
                if scope:
                    self._intercept(scope, command, args, run)
            except Exception as error:
                self._fail(scope, describe_fault(error, f"recording {command.name}"))
            finally:
                run()
            if self.frames.readbacks and self.frames.worked and _ends_work(command.name, args):
                self._end(READBACK)
            return run()

        if not is_verbatim(command) or command.name in (*_TRACKED, "glFinish"):
            return general
        head, log = (command.name,), self._recording.log
        listable = roles.compiles_into_lists(command.name)
        pointers = [(i, sizes.rule(command, i).size) for i in command.pointers]

        def verbatim(*args: Any) -> Any:
            sink = self._sink
            if (
                self._direct != get_ident()
                or len(sink) > MOST_CALLS
                or not (listable or sink is log)
            ):
                return general(*args)
            if pointers:
                copied, named = list(args), command.named(args)
                for index, size in pointers:
                    if size and args[index]:
                        copied[index] = ct.string_at(args[index], max(0, size(_NO_STATE, named)))
                sink.append((*head, *copied))
            else:
                sink.append(head + args)
            return real(*args)

        return verbatim

    def _fail(self, scope: Scope | None, fault: str) -> None:
        if scope and scope.compiling:
            scope.compiling.fault = scope.compiling.fault or fault
        self._recording.refuse(fault)

    def _intercept(self, scope: Scope, command: Command, args: Call, run: Run) -> None:
        name, role, recording = command.name, roles.role(command.name), self._recording
        if scope.new and name != "glClear" and role != roles.STATE:
            scope.new = False
            self._rearm()
        if role == roles.MARKER:
            self._mark(scope.groups, "group", _group_name(args) if args else None)
            return
        if role == roles.PROGRAM:
            if not scope.unsupported and (program := links.track(scope, name, args, run)):
                recording.linked(scope, program)
            return
        listed = scope.compiling if roles.compiles_into_lists(name) else None
        executes = not listed or listed.executes
        productive = executes and role in roles.PRODUCTIVE
        newly = productive and not self.frames.worked
        self.frames.worked |= productive
        if newly and not self.frames.leading.count:
            self._outlet.progress(worked=True)
        if newly or (self._direct != get_ident() and not scope.compiling):
            runs_list = name == "glNewList" and args[1] == GL.COMPILE_AND_EXECUTE
            self._before(scope, name, productive or runs_list)
        translator = recording.of(scope)
        if translator and not recording.check_size():
            self._too_long()
        if translator and productive:
            recording.count_work()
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
        if name in _TRACKED or name == "glDeleteTextures":
            _track(scope, name, args, run)
            self._rearm()
        elif scope.errors:
            self._rearm()

    def _too_long(self) -> None:
        if not any(rule.count for rule in self.frames.rules):
            detail = f"draws were seen, but no frame ended within {MOST_CALLS:,} calls"
            self._give_up(reason("no-frame-end", detail))


def _group_name(args: Call) -> str:
    length, text = args[-2:]
    terminated = length < 0 or (length == 0 and len(args) == 2)  # glPushGroupMarkerEXT's way
    return ct.string_at(text, -1 if terminated else length).decode(errors="replace") if text else ""


def _track(scope: Scope, name: str, args: Call, run: Run) -> None:
    """Keep what a snapshot needs and cannot ask for: display lists, and what views look at."""
    shared = scope.shared
    run()
    if name == "glNewList":
        if scope.compatibility and not scope.compiling and scope.gl.integer(GL.LIST_INDEX):
            scope.compiling = Compiling(args[0], args[1] == GL.COMPILE_AND_EXECUTE)
    elif name == "glEndList" and scope.compiling:
        shared.lists[scope.compiling.name] = scope.compiling.calls, scope.compiling.fault
        scope.compiling = None
    elif name == "glDeleteLists":
        for each in [n for n in shared.lists if args[0] <= n < args[0] + args[1]]:
            del shared.lists[each]
    elif name == "glTextureView" and scope.gl.glIsTexture(args[0]):
        shared.views[args[0]] = args[2]
    elif name == "glDeleteTextures" and shared.views:
        gone = set(unpack(ct.string_at(args[1], 4 * max(0, args[0]))))
        shared.views = {v: p for v, p in shared.views.items() if not {v, p} & gone}
