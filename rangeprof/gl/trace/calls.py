"""Carrying out a trace's OpenGL calls."""

import ctypes as ct
import re
from array import array
from collections import deque
from collections.abc import Callable
from functools import partial
from typing import Any

from ..api import Api
from ..api_es import EsApi
from ..replay.windows import SELECTS_BUFFERS, on_pbuffer
from ..snapshot import buffers
from ..snapshot.state import BUFFER_BINDINGS
from ..snapshot.surfaces import window_buffer
from ..table import enums as GL
from ..table import names, roles, sizes
from ..table.commands import Command, Parameter, command
from .contexts import Context
from .events import Address
from .objects import KINDS, Objects
from .stream import TraceError

Play = Callable[[Context, list[Any], Any], object]
# Of the commands that change nothing in a frame, those that later ones depend on.
_NEEDED = re.compile(
    r"gl((Create|Attach|Detach|Delete)Shader|(Create|Delete)Program|ShaderSource|ProgramParameteri"
    r"|Bind(Attrib|FragData)Location\w*|TransformFeedbackVaryings|\w+Sync|(Begin|End)Query\w*"
    r"|QueryCounter|(Gen|Create|Delete)Queries)"
)
# Queries whose answer the program goes on to use, each with the interface that it is about.
_ASKED = {
    "glGetUniformLocation": GL.UNIFORM,
    "glGetUniformBlockIndex": GL.UNIFORM_BLOCK,
    "glGetProgramResourceLocation": 0,
    "glGetProgramResourceIndex": 0,
}
_PLACES = {
    "location": GL.UNIFORM,
    "uniformBlockIndex": GL.UNIFORM_BLOCK,
    "storageBlockIndex": GL.SHADER_STORAGE_BLOCK,
}
_MADE = {"glCreateShader": "shader", "glFenceSync": "sync"} | dict.fromkeys(
    ["glCreateProgram", "glCreateShaderProgramv"], "program"
)
_WAIT_NS = 60 * 10**9
_WAITED = GL.ALREADY_SIGNALED, GL.CONDITION_SATISFIED


class Calls:
    def __init__(self, gl: Api) -> None:
        self._gl, self._es = gl, EsApi(gl.address)
        self._arrays: deque[bytes] = deque(maxlen=256)  # a trace gives them anew for each draw
        self._kept: list[object] = []

    def player(self, name: str) -> Play | None:
        """What carries this command out, or None if it can be left out."""
        called = command(name)
        name, role = called.name, roles.role(name)
        if name == "glGetAttribLocation":
            return self._attribute
        if role == roles.HARMLESS and name not in _ASKED and not _NEEDED.fullmatch(name):
            return None
        if re.fullmatch(r"gl(Gen|Create)\w+s", name) and called.parameters[-1].kind in KINDS:
            return partial(self._make, called)
        if "Query" in name and role == roles.QUERY:
            return partial(self._query, called)
        if name in ("glGetSynciv", "glClientWaitSync"):
            return self._wait
        plain = self._plain(called)
        special = self._special(called)
        return partial(special, called, plain) if special else plain

    def _special(self, called: Command) -> Callable[..., object] | None:
        name = called.name
        if name in _ASKED or name in _MADE:
            return self._learn
        if re.fullmatch(r"gl(Map|Unmap)(Named)?Buffer\w*", name):
            return self._map
        if name.startswith("glDelete") and called.parameters[-1].kind in KINDS:
            return self._delete
        return self._select if SELECTS_BUFFERS.fullmatch(name) else None

    def _plain(self, called: Command) -> Play:
        function = getattr(self._gl, called.name)
        pointers = [i for i in called.pointers if called.parameters[i].kind not in KINDS]
        marked = [(i, p.kind) for i, p in enumerate(called.parameters) if p.kind in KINDS]
        marked += [(0, "query")] * (called.name == "glBeginConditionalRender")
        unmarked = called.name in ("glCopyImageSubData", "glObjectLabel")
        places = [(called.index[p], kind) for p, kind in _PLACES.items() if p in called.index]
        owner, used = (
            called.index.get("program"),
            called.name.endswith(("UseProgram", "ShaderProgram")),
        )

        def play(context: Context, args: list[Any], result: Any) -> object:
            objects = context.objects
            for index, kind in names.name_arguments(called, tuple(args)) if unmarked else marked:
                if isinstance(given := args[index], list):
                    args[index] = names.pack(*(objects.name(kind, each) for each in given))
                elif given:
                    args[index] = objects.name(kind, given)
            for index, interface in places:
                program = objects.program if owner is None else args[owner]
                args[index] = objects.place(program, interface, args[index])
            for index in pointers:
                args[index] = self._pointer(called, index, args)
            if used:
                objects.program = args[-1]
            return function(*args)

        direct = not (pointers or marked or unmarked or places)
        return (lambda context, args, result: function(*args)) if direct else play

    def _pointer(self, called: Command, index: int, args: list[Any]) -> object:
        parameter, given = called.parameters[index], args[index]
        if parameter.output or isinstance(given, int):
            rule = sizes.rule(called, index)
            if rule.is_offset(self._gl):
                return int(given or 0)
            if not rule.size:
                return None  # a client array, which apitrace gives again with its data
            if not parameter.output:
                raise TraceError(f"lacks the memory that {called.name} reads")
            memory = ct.create_string_buffer(max(0, rule.size(self._gl, called.named(tuple(args)))))
            self._kept += [memory] * called.name.endswith(("SelectBuffer", "FeedbackBuffer"))
            return memory
        if isinstance(given, list):
            return _packed(parameter, given)
        if called.name.endswith(("Pointer", "InterleavedArrays")):
            self._arrays.append(given)
        return given

    def _make(self, called: Command, context: Context, args: list[Any], result: Any) -> None:
        for traced in args[-1] or ():
            own = self._gl.one(called.name, *args[:-2], 1)
            context.objects.names[called.parameters[-1].kind][traced] = own

    def _delete(self, called: Command, plain: Play, context: Context, *call: Any) -> None:
        """A program or shader keeps its name while it is in use, so its entry stays."""
        doomed, objects, kind = call[0][-1], context.objects, called.parameters[-1].kind
        plain(context, *call)
        for traced in doomed if isinstance(doomed, list) else [doomed] * (kind == "sync"):
            objects.names[kind].pop(traced, None)

    def _learn(self, called: Command, plain: Play, context: Context, *call: Any) -> None:
        args, traced = call
        own: Any = plain(context, args, traced)
        if called.name in _MADE:
            context.objects.names[_MADE[called.name]][traced] = own
        else:
            context.objects.learn(args[0], _ASKED[called.name] or args[1], traced, own)

    def _attribute(self, context: Context, args: list[Any], traced: int) -> None:
        gl, program = self._gl, context.objects.name("program", args[0])
        if traced >= 0 and gl.glGetAttribLocation(program, args[1]) not in (traced, -1):
            gl.glBindAttribLocation(program, traced, args[1])
            gl.glLinkProgram(program)

    def _map(self, called: Command, plain: Play, context: Context, *call: Any) -> None:
        (args, traced), gl, objects = call, self._gl, context.objects
        named = "Named" in called.name
        buffer = objects.name("buffer", args[0]) if named else gl.integer(BUFFER_BINDINGS[args[0]])
        reader = self._es if context.es else gl
        if "Unmap" in called.name and (mapping := buffers.mapping(reader, buffer)):
            objects.unmapped(mapping.address)
        if plain(context, args, traced) and (mapping := buffers.mapping(reader, buffer)):
            objects.mapped(traced, mapping.address, mapping.length)

    def _select(self, called: Command, plain: Play, context: Context, *call: Any) -> None:
        args, result = call
        if not context.es:
            last = names.pack(*args[-1]) if isinstance(args[-1], list) else args[-1]
            args = list(on_pbuffer(window_buffer(self._gl), (*args[:-1], last)))
        plain(context, args, result)

    def _query(self, called: Command, context: Context, args: list[Any], result: Any) -> None:
        """Only a result that goes to a buffer matters."""
        if "Buffer" in called.name or isinstance(args[-1], Address):
            mapped = (
                context.objects.name(parameter.kind, given) if parameter.kind in KINDS else given
                for parameter, given in zip(called.parameters, args, strict=True)
            )
            if "Buffer" in called.name or self._gl.integer(GL.QUERY_BUFFER_BINDING):
                getattr(self._gl, called.name)(*mapped)

    def _wait(self, context: Context, args: list[Any], result: Any) -> None:
        """For as long as it takes, if the program found the fence passed."""
        if result in _WAITED or args[-1] == [GL.SIGNALED]:
            fence = context.objects.name("sync", args[0])
            self._gl.glClientWaitSync(fence, GL.SYNC_FLUSH_COMMANDS_BIT, _WAIT_NS)


def write_mapped(objects: Objects, traced: int, data: bytes) -> None:
    """apitrace tells of writes to mapped memory as calls of memcpy."""
    if address := objects.address(traced, len(data)):
        ct.memmove(address, data, len(data))


def _packed(parameter: Parameter, values: list[Any]) -> object:
    if parameter.type.startswith("**"):  # strings, or the indices of a multi-draw or their offsets
        return (ct.c_char_p * len(values))(*values)
    return array(parameter.type[1:].replace("c", "b").replace("v", "B"), values).tobytes()
