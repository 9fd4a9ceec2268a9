"""From a call that the program makes to the calls that replay it.

Most are recorded as they are, with a copy of what their pointers point at. The rest depend on
something that a replay will not have, and are recorded by their effect, as `@` calls.
"""

import ctypes as ct
import re
from collections import Counter
from collections.abc import Callable
from functools import cache

from ..api import TEXTURE_BINDINGS
from ..rpcap import Keep, checksum, digest, fingerprint
from ..snapshot import buffers, context, textures
from ..snapshot.shared import UnfaithfulError
from ..snapshot.state import BUFFER_BINDINGS
from ..snapshot.surfaces import window_buffer
from ..snapshot.transfer import FACES, STORE_MODES, Level
from ..table import enums as GL
from ..table import names, roles, sizes
from ..table.commands import Call, Command
from ..table.commands import command as lookup
from . import arrays, readings
from .mapped import Mappings
from .scope import Run, Scope

_EARLY = "@early"  # holds calls that go before the last glBegin
_SAVE_ARRAYS = "glPushClientAttrib", GL.CLIENT_ALL_ATTRIB_BITS


def append(sink: list[Call], calls: list[Call]) -> None:
    """Add what a Translator gave to a log or a display list."""
    if calls and calls[0][0] == _EARLY:
        begin = next(i for i in reversed(range(len(sink))) if sink[i][0] == "glBegin")
        sink[begin:begin], calls = calls[0][1], calls[1:]
    sink += calls


class Translator:
    """For one context. `known` has, by class, the objects that a replay will have at this point."""

    def __init__(self, scope: Scope, keep: Keep, sharer: "Translator | None" = None) -> None:
        self.scope, self.gl, self.keep = scope, scope.gl, keep
        self.mappings: Mappings = sharer.mappings if sharer else Mappings(scope.gl, keep)
        self.known: dict[str, set[int]] = {
            kind: sharer.known[kind] if sharer and kind not in names.UNSHARED else set()
            for kind in names.CLASSES
        }
        self.client_arrays = False
        self.saved: Counter[str] = Counter()  # how deep the replay's attribute stacks are
        self._open: set[str] = set()  # of "", "TransformFeedback" and "ConditionalRender"

    @property
    def inside_begin(self) -> bool:
        return "" in self._open

    @property
    def busy(self) -> bool:
        """Whether it is in a stretch that cannot be interrupted, by us or by another context."""
        return bool(self._open or self.scope.compiling)

    def translate(self, command: Command, args: Call, run: Run) -> list[Call]:
        role = roles.role(command.name)
        if role == roles.REFUSED:
            raise UnfaithfulError(f"{command.name} is not supported")
        if command.name == "glArrayElement":
            if self.scope.elements is None:
                raise UnfaithfulError("glArrayElement is called outside a glBegin")
            self.scope.elements.append(args[0])
        elif command.name == "glBegin":
            self.scope.elements = []
        elif command.name == "glEnd":
            elements, self.scope.elements = self.scope.elements, None
            if elements:
                return self._end_of_elements(elements, run)
        if self.scope.compiling and roles.compiles_into_lists(command.name):
            return self._listed(command, args, run)
        watching = self.mappings.watched and not self.inside_begin and role in roles.WORK
        calls = self.mappings.stores() if watching else []
        calls += method_for(command)(self, command, args, run)
        if watching and not self.inside_begin:
            run()
            self.mappings.after_work()
        return calls

    def _end_of_elements(self, elements: list[int], run: Run) -> list[Call]:
        """Which part of the arrays they take is known only now, but must be set before glBegin."""
        run()
        self._open.discard("")
        span, listed = (0, min(elements), max(elements) + 1 - min(elements)), self.scope.compiling
        setup = arrays.respecified(
            self.gl, lookup("glDrawArrays"), span, True, self.keep, buffered_too=bool(listed)
        )
        if listed:
            return [(_EARLY, [_SAVE_ARRAYS, *setup]), ("glEnd",), ("glPopClientAttrib",)]
        return [(_EARLY, setup), ("glEnd",)]

    def scratch(self, command: Command, args: Call, run: Run) -> list[Call]:
        return [(command.name, *args[:-1], (4 * max(0, args[0]), None))]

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
            (kind, name)
            for kind, name in names.references(command, call)
            if name not in self.known[kind] and kind != "program" and not self.scope.compiling
        ]
        for kind, name in strangers:
            if self.gl.exists(kind, name):
                raise UnfaithfulError(f"{command.name} uses {kind} {name}, made out of sight")
        if not strangers:
            return []
        # A name that was only reserved, or that the program picked, becomes an object when bound.
        run()
        new = [key for key in strangers if self.gl.exists(*key)]
        for kind, name in new:
            self.known[kind].add(name)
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
        return [_SAVE_ARRAYS, *setup, *calls, ("glPopClientAttrib",)]

    def begin_or_end(self, command: Command, args: Call, run: Run) -> list[Call]:
        if command.name.startswith("glBegin"):
            self._open.add(command.name.removeprefix("glBegin"))
        else:
            self._open.discard(command.name.removeprefix("glEnd"))
        return [(command.name, *args)]

    def save_or_restore(self, command: Command, args: Call, run: Run) -> list[Call]:
        """These stacks cannot be read, so what was pushed out of sight is popped by its effect."""
        stack, pushes = command.name.replace("Push", "Pop"), "Push" in command.name
        if pushes or self.saved[stack]:
            self.saved[stack] += 1 if pushes else -1
            return [(command.name, *args)]
        run()
        self.saved.clear()
        self.client_arrays = True
        return [readings.move(self.scope)]

    def draw(self, command: Command, args: Call, run: Run) -> list[Call]:
        gl, calls = self.gl, []
        if self.client_arrays:
            compatibility = self.scope.compatibility
            calls = arrays.respecified(
                gl, command, args, compatibility, self.keep, buffered_too=False
            )
        *made, call = self.plain(command, args, run)
        if {"indices", "drawcount"} <= command.index.keys():
            call = arrays.with_indices(gl, command, call, self.keep)
        return [*calls, *made, call]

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
        self._open.add("ConditionalRender")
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
        self.known[names.MAKERS[command.name]].update(names.unpack(made))
        return [(command.name, *args[:-1], made)]

    def delete(self, command: Command, args: Call, run: Run) -> list[Call]:
        """What the frame wrote to an object is checked before it goes."""
        kind, doomed = names.DELETERS[command.name], ct.string_at(args[1], 4 * max(0, args[0]))
        gone = [name for name in names.unpack(doomed) if name in self.known[kind]]
        self.known[kind].difference_update(gone)
        checks: list[Call] = self.mappings.stores()
        if gone and kind in context.OUTPUT_KINDS:
            with self.scope.readable() as gl:
                for key in ((kind, name) for name in gone if gl.exists(kind, name)):
                    found = context.contents(gl, key, None, fingerprint)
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
        if scope.es and command.name.startswith("glTexImage"):  # where the type sizes the format
            run()
            name, target, level, _, *rest = calls[-1]
            if (made := Level(self.gl, target, level)).extent[0]:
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
            if not self.gl.exists(kind, name) or command.named(args).get("samples"):
                return calls
            if kind == "buffer":
                found = buffers.contents(self.gl, name, self.keep)
            else:
                with scope.readable() as gl:
                    if kind == "texture":
                        found = textures.contents(gl, name, self.keep, only)
                    else:
                        found = context.contents(gl, (kind, name), None, self.keep)
        return [*calls, ("@adopt", found)]


Method = Callable[[Translator, Command, Call, Run], list[Call]]
_METHODS: dict[str, Method] = {
    "(Begin|End)(TransformFeedback)?|EndConditionalRender": Translator.begin_or_end,
    "(Push|Pop)(Client)?Attrib": Translator.save_or_restore,
    r"DrawTransformFeedback\w*": Translator.draw_feedback,
    r"(Multi)?Draw(Arrays|Elements|RangeElements)\w*": Translator.draw,
    "BeginConditionalRender": Translator.condition,
    "(Select|Feedback)Buffer": Translator.scratch,
    "ObjectLabel": Translator.label,
    r"Map(Named)?Buffer\w*": Translator.map,
    r"(Unmap|FlushMapped)\w+": Translator.unmap,
    r"((Named)?Buffer(Data|Storage)|Tex(ture)?(Image|Storage)\dD)(EXT)?"
    r"|\w*RenderbufferStorage\w*|InvalidateBuffer\w+": Translator.allocate,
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
