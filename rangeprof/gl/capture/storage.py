"""Translating the calls that make, delete, allocate and map objects."""

import ctypes as ct
from typing import TYPE_CHECKING

from ..api import TEXTURE_BINDINGS
from ..rpcap import checksum, fingerprint
from ..snapshot import buffers, context, textures
from ..snapshot.state import BUFFER_BINDINGS
from ..snapshot.transfer import FACES, Level
from ..table import enums as GL
from ..table import names
from ..table.commands import Call, Command
from .scope import Run

if TYPE_CHECKING:
    from .translate import Translator


def make(translator: "Translator", command: Command, args: Call, run: Run) -> list[Call]:
    run()
    made = ct.string_at(args[-1], 4 * max(0, args[-2]))
    translator.known[names.MAKERS[command.name]].update(names.unpack(made))
    return [(command.name, *args[:-1], made)]


def delete(translator: "Translator", command: Command, args: Call, run: Run) -> list[Call]:
    """What the frame wrote to an object is checked before it goes."""
    kind, doomed = names.DELETERS[command.name], ct.string_at(args[1], 4 * max(0, args[0]))
    gone = [name for name in names.unpack(doomed) if name in translator.known[kind]]
    translator.known[kind].difference_update(gone)
    checks: list[Call] = translator.mappings.stores()
    if gone and kind in context.OUTPUT_KINDS:
        with translator.scope.readable() as gl:
            for key in ((kind, name) for name in gone if gl.exists(kind, name)):
                found = context.contents(gl, key, None, fingerprint)
                checks.append(("@check", *key, checksum(kind, found)))
    return [*checks, (command.name, args[0], doomed)]


def _buffer(translator: "Translator", command: Command, args: Call) -> int:
    return translator.scope.object_of(command, args, "buffer", BUFFER_BINDINGS.get(args[0]))


def map_buffer(translator: "Translator", command: Command, args: Call, run: Run) -> list[Call]:
    return translator.mappings.opened(_buffer(translator, command, args)) if run() else []


def unmap(translator: "Translator", command: Command, args: Call, run: Run) -> list[Call]:
    buffer = _buffer(translator, command, args)
    mapping = buffers.mapping(translator.gl, buffer) if translator.gl.glIsBuffer(buffer) else None
    if not mapping:
        return []
    if "Flush" in command.name:
        flush = "glFlushMappedNamedBufferRange", buffer, *args[1:]
        return [*translator.mappings.written(buffer, args[1:]), flush]
    calls = [*translator.mappings.written(buffer, None), ("glUnmapNamedBuffer", buffer)]
    run()
    lost = None
    if mapping.access & GL.MAP_INVALIDATE_BUFFER_BIT:
        lost = buffers.contents(translator.gl, buffer, translator.keep)
    elif mapping.access & GL.MAP_INVALIDATE_RANGE_BIT:
        data = buffers.read(translator.gl, buffer, mapping.offset, mapping.length)
        lost = [("@fill", buffer, mapping.offset, translator.keep(data))]
    return [*calls, ("@adopt", lost)] if lost else calls


def allocate(translator: "Translator", command: Command, args: Call, run: Run) -> list[Call]:
    """New storage holds anything. A checked replay adopts that, to compare the rest."""
    calls, scope = translator.plain(command, args, run), translator.scope
    if scope.es and command.name.startswith("glTexImage"):  # where the type sizes the format
        run()
        name, target, level, _, *rest = calls[-1]
        if (made := Level(translator.gl, target, level)).extent[0]:
            calls[-1] = name, target, level, made.internal_format(), *rest
    given = (calls[-1][1 + i] for i in command.pointers)
    if any(data is not None for data in given) or scope.compiling:
        return calls
    run()
    only = (args[0], args[1]) if command.name.startswith("glTexImage") else None
    with scope.quiet():
        if "Tex" in command.name:
            target = GL.TEXTURE_CUBE_MAP if args[0] in FACES else args[0]
            kind, binding = "texture", TEXTURE_BINDINGS.get(target)
        elif "Renderbuffer" in command.name:
            kind, binding = "renderbuffer", GL.RENDERBUFFER_BINDING
        else:
            kind, binding = "buffer", BUFFER_BINDINGS.get(args[0])
        name = scope.object_of(command, args, kind, binding)
        if not translator.gl.exists(kind, name) or command.named(args).get("samples"):
            return calls
        if kind == "buffer":
            found = buffers.contents(translator.gl, name, translator.keep)
        else:
            with scope.readable() as gl:
                if kind == "texture":
                    found = textures.contents(gl, name, translator.keep, only)
                else:
                    found = context.contents(gl, (kind, name), None, translator.keep)
    return [*calls, ("@adopt", found)]
