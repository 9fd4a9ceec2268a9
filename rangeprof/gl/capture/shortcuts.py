"""Recording the calls that frames are mostly made of, without asking the driver anything.

Each shortcut logs just what the Translator would, and hands anything unusual back to it.
"""

import ctypes as ct
from threading import get_ident
from typing import Any

from ..hook.dispatch import Handler
from ..table import enums as GL
from ..table import names, roles, sizes
from ..table.commands import Command
from .arming import RETARGETS
from .recording import MOST_CALLS, Recording
from .scope import Scope
from .tracking import OBJECT_COMMANDS
from .translate import Translator, method_for

_NO_STATE: Any = None  # these calls' sizes follow from their arguments alone


class Shortcuts:
    def __init__(self, recording: Recording) -> None:
        self._recording = recording
        self.thread = 0  # the one whose calls need no checking of context or frame, if any
        self.sink = recording.log  # or the calls of a display list
        self.scope: Scope | None = None  # that thread's

    def wrap(self, command: Command, real: Handler, general: Handler) -> Handler:
        method = method_for(command)
        if method is Translator.draw and set(command.pointers) <= {command.index.get("indices")}:
            return general if "drawcount" in command.index else self._draw(command, real, general)
        if command.name in ("glBegin", "glEnd"):
            return self._bracket(command, real, general)
        if command.name == "glCallList":
            return self._draw(command, real, general)
        if method is not Translator.plain or roles.role(command.name) != roles.STATE:
            return general
        if command.name in (*OBJECT_COMMANDS, *RETARGETS, "glFinish", "glFlush", "glArrayElement"):
            return general
        named = [(i, p.kind) for i, p in enumerate(command.parameters) if p.kind in names.CLASSES]
        if any(sizes.rule(command, i).binding or i in dict(named) for i in command.pointers):
            return general
        return self._state(command, named, real, general)

    def _state(
        self, command: Command, named: list[tuple[int, str]], real: Handler, general: Handler
    ) -> Handler:
        recording, log, head = self._recording, self._recording.log, (command.name,)
        listable = roles.compiles_into_lists(command.name) and not named
        pointers = [(index, sizes.rule(command, index).size) for index in command.pointers]

        def handler(*args: Any) -> Any:
            sink = self.sink
            if (
                self.thread != get_ident()
                or len(sink) > MOST_CALLS
                or not (listable or sink is log)
            ):
                return general(*args)
            if not pointers and not named:
                sink.append(head + args)
                return real(*args)
            copied, translator = list(args), recording.translator
            for index, kind in named:
                assert translator
                if kind == "program":
                    copied[index] = translator.scope.shared.serial(args[index])
                elif args[index] and args[index] not in translator.known[kind]:
                    return general(*args)
            for index, size in pointers:
                if size and args[index]:
                    length = size(_NO_STATE, command.named(args))
                    copied[index] = ct.string_at(args[index], max(0, length))
            sink.append((*head, *copied))
            return real(*args)

        return handler

    def _may_draw(self) -> Translator | None:
        recording, translator = self._recording, self._recording.translator
        plain = (
            self.thread == get_ident()
            and self.sink is recording.log
            and translator
            and recording.frames.worked
            and not translator.scope.new
            and not translator.mappings.watched
            and len(recording.log) <= MOST_CALLS
        )
        return translator if plain else None

    def _bracket(self, command: Command, real: Handler, general: Handler) -> Handler:
        recording, begins = self._recording, command.name == "glBegin"

        def handler(*args: Any) -> Any:
            scope, translator = self.scope, self._may_draw()
            listed = self.thread == get_ident() and self.sink is not recording.log
            if not scope or scope.elements or not (translator or listed):
                return general(*args)
            scope.elements = [] if begins else None
            if translator:
                translator.begin_or_end(command, args, real)
            if translator and begins:
                recording.count_work(draws=True)
                recording.note_site()
            self.sink.append((command.name, *args))
            return real(*args)

        return handler

    def _draw(self, command: Command, real: Handler, general: Handler) -> Handler:
        recording, log, head = self._recording, self._recording.log, (command.name,)
        indices, uses_arrays = command.index.get("indices"), command.name != "glCallList"

        def handler(*args: Any) -> Any:
            translator = self._may_draw()
            if (
                not translator
                or (uses_arrays and translator.client_arrays)
                or (indices and not translator.gl.integer(GL.ELEMENT_ARRAY_BUFFER_BINDING))
            ):
                return general(*args)
            recording.count_work(draws=True)
            recording.note_site()
            if indices and not args[indices]:
                args = *args[:indices], 0, *args[indices + 1 :]
            log.append(head + args)
            return real(*args)

        return handler
