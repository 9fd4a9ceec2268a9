"""From a call that the program makes to the calls that replay it.

Most are recorded as they are, with a copy of what their pointers point at. The rest depend on
something that a replay will not have, and are recorded by their effect, as `@` calls.
"""

import ctypes as ct
import re
from collections.abc import Callable
from functools import cache

from ..api import TEXTURE_BINDINGS
from ..rpcap import Keep, checksum, digest, fingerprint
from ..snapshot import buffers, context, textures
from ..snapshot.shared import UnfaithfulError
from ..snapshot.state import BUFFER_BINDINGS
from ..snapshot.surfaces import window_buffer
from ..snapshot.transfer import FACES, STORE_MODES
from ..table import enums as GL
from ..table import names, roles, sizes
from ..table.commands import Call, Command
from ..table.names import Key
from . import arrays
from .mapped import Mappings
from .scope import Run, Scope


class Translator:
    """For one context. `known` has the objects that a replay will have at this point."""

    def __init__(self, scope: Scope, keep: Keep) -> None:
        self.scope, self.gl, self.keep = scope, scope.gl, keep
        self.mappings = Mappings(scope.gl, keep)
        self.known: set[Key] = set()
        self.client_arrays = False
        self.inside_begin = False

    def translate(self, command: Command, args: Call, run: Run) -> list[Call]:
        role = roles.role(command.name)
        if role == roles.REFUSED:
            raise UnfaithfulError(f"{command.name} is not supported")
        if self.scope.compiling and roles.compiles_into_lists(command.name):
            return self._listed(command, args, run)
        watching = self.mappings.watched and not self.inside_begin and role in roles.WORK
        calls = self.mappings.stores() if watching else []
        calls += method_for(command)(self, command, args, run)
        if watching and not self.inside_begin:
            run()
            self.mappings.after_work()
        return calls

    def plain(self, command: Command, args: Call, run: Run) -> list[Call]:
        recorded = list(args)
        for index in command.pointers:
            recorded[index] = self._pointed_at(command, args, index)
        made: list[Call] = []
        if names.takes_names(command):
            made = self._translate_names(command, recorded, run)
        return [*made, (command.name, *recorded)]

    def _pointed_at(self, command: Command, args: Call, index: int) -> object:
        """Data, an offset into a bound buffer, or None."""
        rule, address = sizes.rule(command, index), args[index]
        if rule.is_offset(self.gl):
            return address or 0
        if not address:
            return None
        if rule.size is None:
            if rule.binding != GL.ARRAY_BUFFER_BINDING:
                raise UnfaithfulError(f"{command.name} reads its commands from client memory")
            self.client_arrays = True
            return None
        named = command.named(args)
        if not command.parameters[index].output:
            memory = (ct.c_char * max(0, rule.size(self.gl, named))).from_address(address)
            return memory.raw if command.parameters[index].kind else self.keep(memory)
        # Read it again into zeroed memory: the program's may hold anything between the rows.
        with self.scope.quiet():
            copy = ct.create_string_buffer(max(0, rule.size(self.gl, named)))
            getattr(self.gl, command.name)(*args[:index], copy, *args[index + 1 :])
        return len(copy), None if self._reads_front_buffer(command) else digest(copy)

    def _reads_front_buffer(self, command: Command) -> bool:
        """That holds the frame before, which a replay does not have and so cannot compare."""
        gl = self.gl
        return (
            command.name in ("glReadPixels", "glReadnPixels")
            and gl.integer(GL.READ_BUFFER) in (GL.FRONT, GL.FRONT_LEFT)
            and window_buffer(gl) == GL.BACK_LEFT
        )

    def _translate_names(self, command: Command, recorded: list[object], run: Run) -> list[Call]:
        call = tuple(recorded)
        for index, kind in names.name_arguments(command, call):
            if kind == "program":
                recorded[index] = self.scope.shared.serial(call[index])  # type: ignore[arg-type]
        strangers = [
            key
            for key in names.references(command, call)
            if key not in self.known and key[0] != "program" and not self.scope.compiling
        ]
        for kind, name in strangers:
            if self.gl.exists(kind, name):
                raise UnfaithfulError(f"{command.name} uses {kind} {name}, made out of sight")
        if not strangers:
            return []
        # A name that was only reserved, or that the program picked, becomes an object when bound.
        run()
        new = [key for key in strangers if self.gl.exists(*key)]
        self.known.update(new)
        return [(f"glGen{names.CLASSES[kind][0]}s", 1, names.pack(name)) for kind, name in new]

    def _listed(self, command: Command, args: Call, run: Run) -> list[Call]:
        """A list takes its data at once, so these calls carry the client state that they need."""
        gl, setup = self.gl, list[Call]()
        if method_for(command) is Translator.draw:
            if gl.integer(GL.VERTEX_ARRAY_BINDING) or "drawcount" in command.index:
                raise UnfaithfulError(f"{command.name} is compiled into a display list")
            setup = arrays.respecified(gl, command, args, True, self.keep, buffered_too=True)
            setup.append(("glBindBuffer", GL.ELEMENT_ARRAY_BUFFER, 0))
            named = command.named(args)
            if "indices" in named:
                found = arrays.indices(gl, named["type"], named["indices"], named["count"])
                named["indices"] = self.keep(found.tobytes())
            calls = [(command.name, *named.values())]
        elif any(sizes.rule(command, index).binding for index in command.pointers):
            if gl.integer(GL.PIXEL_UNPACK_BUFFER_BINDING):
                raise UnfaithfulError(f"{command.name} is compiled from a buffer into a list")
            for mode in STORE_MODES[:8]:
                pname = getattr(GL, f"UNPACK_{mode}")
                setup.append(("glPixelStorei", pname, gl.integer(pname)))
            calls = self.plain(command, args, run)
        else:
            return self.plain(command, args, run)
        saved = "glPushClientAttrib", GL.CLIENT_ALL_ATTRIB_BITS
        return [saved, *setup, *calls, ("glPopClientAttrib",)]

    def begin_or_end(self, command: Command, args: Call, run: Run) -> list[Call]:
        self.inside_begin = command.name == "glBegin"
        return [(command.name, *args)]

    def draw(self, command: Command, args: Call, run: Run) -> list[Call]:
        gl, calls = self.gl, []
        if command.name.startswith("glMultiDrawElements") and not gl.integer(
            GL.ELEMENT_ARRAY_BUFFER_BINDING
        ):
            raise UnfaithfulError(f"{command.name} takes its indices from client memory")
        if self.client_arrays:
            compatibility = self.scope.compatibility
            calls = arrays.respecified(
                gl, command, args, compatibility, self.keep, buffered_too=False
            )
        return calls + self.plain(command, args, run)

    def draw_feedback(self, command: Command, args: Call, run: Run) -> list[Call]:
        """Its count may come from an earlier frame and cannot be asked for, so it is counted."""
        gl, target = self.gl, GL.VERTICES_SUBMITTED
        with self.scope.quiet():
            if gl.maybe(1, "glGetQueryiv", target, GL.CURRENT_QUERY) != [0]:
                raise UnfaithfulError(f"{command.name} draws a count that cannot be found out")
            query = gl.one("glGenQueries", 1)
            gl.glBeginQuery(target, query)
        run()
        with self.scope.quiet():
            gl.glEndQuery(target)
            total = gl.query_result(query)
            gl.glDeleteQueries(1, names.pack(query))
        assert total is not None
        instances = command.named(args).get("instancecount", 1)
        return [("glDrawArraysInstanced", args[0], 0, total // max(1, instances), instances)]

    def condition(self, command: Command, args: Call, run: Run) -> list[Call]:
        """The program's queries are not replayed, so a condition is recorded as its outcome."""
        query, mode = args
        with self.scope.quiet():
            result = self.gl.query_result(query)
        inverted = GL.QUERY_WAIT_INVERTED <= mode <= GL.QUERY_BY_REGION_NO_WAIT_INVERTED
        return [("@condition", result is None or bool(result) != inverted)]

    def query(self, command: Command, args: Call, run: Run) -> list[Call]:
        run()
        if "Query" in command.name:
            with self.scope.quiet():
                buffer = self.scope.object_of(command, args, "buffer", GL.QUERY_BUFFER_BINDING)
                if buffer:
                    offset, size = args[-1] or 0, 8 if "64" in command.name else 4
                    return [
                        (
                            "@fill",
                            buffer,
                            offset,
                            bytes(buffers.read(self.gl, buffer, offset, size)),
                        )
                    ]
        return [("@wait",)]

    def make(self, command: Command, args: Call, run: Run) -> list[Call]:
        run()
        made = ct.string_at(args[-1], 4 * max(0, args[-2]))
        self.known.update((names.MAKERS[command.name], name) for name in names.unpack(made))
        return [(command.name, *args[:-1], made)]

    def delete(self, command: Command, args: Call, run: Run) -> list[Call]:
        """What the frame wrote to an object is checked before it goes."""
        kind, doomed = names.DELETERS[command.name], ct.string_at(args[1], 4 * max(0, args[0]))
        keys = [(kind, name) for name in names.unpack(doomed) if (kind, name) in self.known]
        self.known.difference_update(keys)
        checks: list[Call] = self.mappings.stores()
        with self.scope.quiet():
            for key in keys if kind in context.OUTPUT_KINDS else ():
                if self.gl.exists(*key):
                    found = context.contents(self.gl, key, None, fingerprint)
                    checks.append(("@check", *key, checksum(kind, found)))
        return [*checks, (command.name, args[0], doomed)]

    def label(self, command: Command, args: Call, run: Run) -> list[Call]:
        identifier, name, length, text = args
        if identifier not in names.BY_IDENTIFIER:
            return []
        length = len(ct.string_at(text)) if text and length < 0 else length
        return self.plain(command, (identifier, name, length, text), run)

    def _buffer(self, command: Command, args: Call) -> int:
        return self.scope.object_of(command, args, "buffer", BUFFER_BINDINGS.get(args[0]))

    def map(self, command: Command, args: Call, run: Run) -> list[Call]:
        return self.mappings.opened(self._buffer(command, args)) if run() else []

    def unmap(self, command: Command, args: Call, run: Run) -> list[Call]:
        buffer = self._buffer(command, args)
        mapping = buffers.mapping(self.gl, buffer) if self.gl.glIsBuffer(buffer) else None
        if not mapping:
            return []
        if "Flush" in command.name:
            flush = "glFlushMappedNamedBufferRange", buffer, *args[1:]
            return [*self.mappings.written(buffer, args[1:]), flush]
        calls = [*self.mappings.written(buffer, None), ("glUnmapNamedBuffer", buffer)]
        run()
        lost = None
        if mapping.access & GL.MAP_INVALIDATE_BUFFER_BIT:
            lost = buffers.contents(self.gl, buffer, self.keep)
        elif mapping.access & GL.MAP_INVALIDATE_RANGE_BIT:
            data = buffers.read(self.gl, buffer, mapping.offset, mapping.length)
            lost = [("@fill", buffer, mapping.offset, self.keep(data))]
        return [*calls, ("@adopt", lost)] if lost else calls

    def allocate(self, command: Command, args: Call, run: Run) -> list[Call]:
        """New storage holds anything. A checked replay adopts that, to compare the rest."""
        calls, scope = self.plain(command, args, run), self.scope
        given = (calls[-1][1 + i] for i in command.pointers)
        if any(data is not None for data in given) or scope.compiling:
            return calls
        run()
        with scope.quiet():
            found = []
            if "Tex" in command.name:
                target = GL.TEXTURE_CUBE_MAP if args[0] in FACES else args[0]
                texture = scope.object_of(command, args, "texture", TEXTURE_BINDINGS.get(target))
                only = (args[0], args[1]) if command.name.startswith("glTexImage") else None
                if self.gl.glIsTexture(texture):
                    found = textures.contents(self.gl, texture, self.keep, only)
            else:
                bound = scope.object_of(command, args, "renderbuffer", GL.RENDERBUFFER_BINDING)
                is_buffer = "Renderbuffer" not in command.name
                key = (
                    ("buffer", self._buffer(command, args))
                    if is_buffer
                    else ("renderbuffer", bound)
                )
                if self.gl.exists(*key) and not command.named(args).get("samples"):
                    found = context.contents(self.gl, key, None, self.keep)
        return [*calls, ("@adopt", found)]


Method = Callable[[Translator, Command, Call, Run], list[Call]]
_METHODS: dict[str, Method] = {
    "Begin|End": Translator.begin_or_end,
    r"DrawTransformFeedback\w*": Translator.draw_feedback,
    r"(Multi)?Draw(Arrays|Elements|RangeElements)\w*": Translator.draw,
    "BeginConditionalRender": Translator.condition,
    "ObjectLabel": Translator.label,
    r"Map(Named)?Buffer\w*": Translator.map,
    r"(Unmap|FlushMapped)\w+": Translator.unmap,
    r"(Named)?Buffer(Data|Storage)|Tex(ture)?(Image|Storage)\dD|\w*RenderbufferStorage\w*"
    r"|InvalidateBuffer\w+": Translator.allocate,
}


@cache
def method_for(command: Command) -> Method:
    if command.name in names.MAKERS:
        return Translator.make
    if command.name in names.DELETERS:
        return Translator.delete
    if roles.role(command.name) == roles.QUERY:
        return Translator.query
    matches = (m for pattern, m in _METHODS.items() if re.fullmatch(pattern, command.name[2:]))
    return next(matches, Translator.plain)
