"""From a call that the program makes to the calls that replay it.

Most are recorded as they are, with a copy of what their pointers point at. The rest depend on
something that a replay will not have, and are recorded by their effect, as `@` calls.
"""

import ctypes as ct
import re
from collections import Counter
from collections.abc import Callable
from functools import cache

from ..rpcap import Keep, digest
from ..snapshot.shared import UnfaithfulError
from ..snapshot.surfaces import window_buffer
from ..table import enums as GL
from ..table import names, roles, sizes
from ..table.commands import Call, Command
from . import arrays, lists, queries, readings, storage
from .mapped import Mappings
from .scope import Run, Scope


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
        self.open: set[str] = set()  # of "", "TransformFeedback" and "ConditionalRender"

    @property
    def inside_begin(self) -> bool:
        return "" in self.open

    @property
    def busy(self) -> bool:
        """Whether it is in a stretch that cannot be interrupted, by us or by another context."""
        return bool(self.open or self.scope.compiling)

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
                return lists.end_of_elements(self, elements, run)
        if self.scope.compiling and roles.compiles_into_lists(command.name):
            return lists.listed(self, command, args, run, method_for(command) is Translator.draw)
        watching = self.mappings.watched and not self.inside_begin and role in roles.WORK
        calls = self.mappings.stores() if watching else []
        calls += method_for(command)(self, command, args, run)
        if watching and not self.inside_begin:
            run()
            self.mappings.after_work()
        return calls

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

    def begin_or_end(self, command: Command, args: Call, run: Run) -> list[Call]:
        if command.name.startswith("glBegin"):
            self.open.add(command.name.removeprefix("glBegin"))
        else:
            self.open.discard(command.name.removeprefix("glEnd"))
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

    def label(self, command: Command, args: Call, run: Run) -> list[Call]:
        identifier, name, length, text = args
        if identifier not in names.BY_IDENTIFIER:
            return []
        length = len(ct.string_at(text)) if text and length < 0 else length
        return self.plain(command, (identifier, name, length, text), run)


Method = Callable[[Translator, Command, Call, Run], list[Call]]
_METHODS: dict[str, Method] = {
    "(Begin|End)(TransformFeedback)?|EndConditionalRender": Translator.begin_or_end,
    "(Push|Pop)(Client)?Attrib": Translator.save_or_restore,
    r"DrawTransformFeedback\w*": queries.draw_feedback,
    r"(Multi)?Draw(Arrays|Elements|RangeElements)\w*": Translator.draw,
    "BeginConditionalRender": queries.condition,
    "(Select|Feedback)Buffer": Translator.scratch,
    "ObjectLabel": Translator.label,
    r"Map(Named)?Buffer\w*": storage.map_buffer,
    r"(Unmap|FlushMapped)\w+": storage.unmap,
    r"((Named)?Buffer(Data|Storage)|Tex(ture)?(Image|Storage)\dD)(EXT)?"
    r"|\w*RenderbufferStorage\w*|InvalidateBuffer\w+": storage.allocate,
}


@cache
def method_for(command: Command) -> Method:
    if command.name in names.MAKERS:
        return storage.make
    if command.name in names.DELETERS:
        return storage.delete
    if roles.role(command.name) == roles.QUERY:
        return queries.query
    matches = (m for pattern, m in _METHODS.items() if re.fullmatch(pattern, command.name[2:]))
    return next(matches, Translator.plain)
