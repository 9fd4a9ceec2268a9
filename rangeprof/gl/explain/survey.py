"""One replay that notes, for each piece of work, what it draws with and what it leaves."""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Mapping
from ctypes import c_uint32
from dataclasses import dataclass, field
from functools import cache, cached_property
from typing import Any

from ...model.explanation import Image, Shot
from ..replay.binder import Op
from ..replay.ingredients import programs_in_use
from ..replay.outline import Work
from ..replay.player import Player
from ..replay.targets import REDEFINES, drawn_framebuffer
from ..snapshot.buffers import size
from ..snapshot.framebuffers import attachments
from ..table import enums as GL
from ..table import names, roles
from ..table.commands import Call, command
from . import bindings, images, touches
from .bindings import Buffer, Raster, Sampled
from .pictures import Album

_MOST_PREVIEWS, _MOST_OF_ONE = 300, 8
_DRAWN_TO = roles.DRAW, roles.CLEAR, roles.BLIT
_PARTS = "sampling", "scissor", "blending", "tests", "framebuffer"
_WRITTEN = "storage", "atomic counters", "transform feedback", "pixels read"
_REDEFINES = cache(REDEFINES.fullmatch)
_SETS_ARRAYS = cache(re.compile("Pointer|AttribArray|ClientState|VertexBuffer|VertexArray.").search)


@dataclass
class Use:
    """Objects go by the capture's names, since a replay makes some of them anew."""

    work: Work
    programs: tuple[int, ...] = ()  # several in a pipeline, and none for the fixed function
    in_pipeline: bool = False
    textures: tuple[Sampled, ...] = ()
    raster: Raster = field(default_factory=Raster)
    stores: bool = False  # it writes other than to its target, or is conditional
    written: tuple[int, ...] = ()  # buffers
    resources: tuple[int, ...] = ()


class Survey:
    def __init__(self, player: Player, compatibility: bool) -> None:
        self.player, self._gl, self._compatibility = player, player.gl, compatibility
        self.calls = player.calls
        self.starts = [work.start for work in player.outline.work]
        self.uses: list[Use] = []
        self.album, self.shots, self.resources = Album(), list[Shot](), list[Image]()
        self._names: dict[names.Key, int] = {}
        self._interface = cache(lambda program: bindings.Interface(self._gl, program))
        self._arrays: dict[int, list[Buffer]] = {}
        self._attached: dict[int, list[names.Key]] = {}
        self._written: set[names.Key] = set()
        self._described: dict[object, int] = {}
        self._previews: Counter[int] = Counter()

    def within(self, span: tuple[int, int]) -> list[Use]:
        return self.uses[slice(*self.events(span))]

    def events(self, span: tuple[int, int]) -> tuple[int, int]:
        return bisect_left(self.starts, span[0]), bisect_left(self.starts, span[1])

    @cached_property
    def without_work(self) -> list[Op]:
        ops = list(self.player.ops)
        for work in self.player.outline.work:
            if work.role != roles.UPLOAD and self.calls[work.start][0][0] != "@":
                ops[work.start : work.end] = [(int, ())] * (work.end - work.start)
        return ops

    @cached_property
    def recipes(self) -> dict[int, dict[str, Any]]:
        built = [call for resource in self.player.capture.resources for call in resource.build[:1]]
        return {call[1]: call[2] for call in [*built, *self.calls] if call[0] == "@program"}

    @cached_property
    def _cells(self) -> dict[names.Key, c_uint32]:
        keys = [resource.key for resource in self.player.capture.resources]
        keys += [("program", serial) for serial in self.recipes]
        for call in self.calls:
            if kind := names.MAKERS.get(call[0]):
                keys += [(kind, name) for name in names.unpack(call[-1])]
        return {key: self.player.binder.cell(*key) for key in keys if key[0] in names.CLASSES}

    def _captured(self, kind: str, name: int) -> int:
        """The capture's name for an object that has this one now."""
        cell = self._cells.get((kind, self._names.get((kind, name), -1)))
        if name and (cell is None or cell.value != name):
            self._names = {(key[0], each.value): key[1] for key, each in self._cells.items()}
        return self._names.get((kind, name), 0)

    def run(self, shots: Mapping[int, bool], side: int) -> None:
        """`shots` has the events after which to picture the target, and whether all of it."""
        player, outline = self.player, self.player.outline
        works = {work.start: work for work in outline.work}
        previous, due, stale = None, None, set(_PARTS)
        player.reset()
        for step, (op, call) in enumerate(zip(player.ops, self.calls, strict=True)):
            if work := works.get(step):
                use, stored = self._use(work, call, previous, stale)
                previous = use if work.role == roles.DRAW else previous
                drawn = None
                if work.role in _DRAWN_TO:
                    drawn = drawn_framebuffer(self._gl, work, op[1])
                if len(self.uses) in shots:
                    due = len(self.uses), drawn, stored
                self.uses.append(use)
                keys = [("texture", self._captured("texture", name)) for name in stored]
                self._note_writes(use, keys + self._destinations(work, call, drawn))
            if step not in outline.immediate:
                stale.update(part for part in _PARTS if getattr(touches, part)(call))
            if self._arrays and _SETS_ARRAYS(call[0]):
                self._arrays.clear()
            if self._attached and _REDEFINES(call[0]):
                self._attached.clear()
            op[0](*op[1])
            if due and step + 1 not in outline.sealed:
                self._shoot(*due, shots[due[0]], side)
                due = None
        self._gl.errors()
        # A frame may leave these as it found them, but not once it is changed. Views write through.
        built = (r.build for r in player.capture.resources if r.key in self._written)
        player.refill(self._written.union(*map(names.all_references, built)))

    def _use(
        self, work: Work, call: Call, previous: Use | None, stale: set[str]
    ) -> tuple[Use, list[int]]:
        """Also the textures that it may store to. State that is not `stale` is not asked again."""
        gl, use = self._gl, Use(work)
        buffers, stored = self._own_buffers(work, call), list[int]()
        if work.role in (roles.DRAW, roles.DISPATCH):
            programs = list(programs_in_use(gl))
            use.in_pipeline = bool(programs) and not gl.integer(GL.CURRENT_PROGRAM)
            use.programs = tuple(self._captured("program", each) for each in programs)
            interfaces = list(map(self._interface, programs))
            buffers += [buffer for each in interfaces for buffer in each.buffers()]
            stored = [name for each in interfaces for name in each.images() if name]
            if work.role == roles.DRAW and previous and "sampling" not in stale:
                use.textures = previous.textures
            elif (units := [u for each in interfaces for u in each.units()]) or not programs:
                use.textures = tuple(
                    each._replace(name=self._captured("texture", each.name))
                    for each in bindings.sampled(gl, units, fixed=not programs)
                )
        if work.role == roles.DRAW:
            use.raster = (previous or use).raster.updated(gl, stale)
            stale.clear()
        buffers = [buffer for buffer in buffers if buffer.name]
        use.written = tuple(self._captured("buffer", b.name) for b in buffers if b.use in _WRITTEN)
        use.stores = bool(use.written or stored) or work.start in self.player.outline.sealed
        sampled = [self.player.binder.cell("texture", each.name).value for each in use.textures]
        use.resources = (*map(self._texture, [*sampled, *stored]), *map(self._buffer, buffers))
        return use, stored

    def _own_buffers(self, work: Work, call: Call) -> list[Buffer]:
        """Those that do not depend on the program."""
        gl, found = self._gl, list[Buffer]()
        if work.role == roles.READBACK and call[0][0] != "@" and isinstance(call[-1], int):
            return [Buffer(gl.integer(GL.PIXEL_PACK_BUFFER_BINDING), "pixels read", "u1")]
        if work.role != roles.DRAW or not re.search("Arrays|Elements", call[0]):
            return found
        array = gl.integer(GL.VERTEX_ARRAY_BINDING)
        if array not in self._arrays:
            self._arrays[array] = bindings.vertex_buffers(gl, self._compatibility)
        found += self._arrays[array]
        if "Elements" in call[0]:
            word, code = bindings.ELEMENTS.get(call[1 + command(call[0]).index["type"]], ("", "u4"))
            found.append(
                Buffer(gl.integer(GL.ELEMENT_ARRAY_BUFFER_BINDING), f"indices: {word}", code)
            )
        if "Indirect" in call[0]:
            found.append(Buffer(gl.integer(GL.DRAW_INDIRECT_BUFFER_BINDING), "draw commands", "u4"))
        if work.start in self.player.outline.sealed and gl.integer(GL.TRANSFORM_FEEDBACK_ACTIVE):
            for index in range(gl.integer(GL.MAX_TRANSFORM_FEEDBACK_BUFFERS)):
                name = gl.one("glGetIntegeri_v", GL.TRANSFORM_FEEDBACK_BUFFER_BINDING, index)
                found.append(Buffer(name, "transform feedback"))
        return found

    def _add(self, key: object, image: Image) -> None:
        self._described[key] = self._described.setdefault(repr(image), len(self.resources))
        if self._described[key] == len(self.resources):
            self.resources.append(image)

    def _title(self, kind: str, name: int) -> str:
        return f"{kind} {self._captured(kind, name)}"

    def _texture(self, name: int) -> int:
        if name not in self._described:
            self._previews.update([name, -1])
            wanted = self._previews[name] <= _MOST_OF_ONE and self._previews[-1] <= _MOST_PREVIEWS
            album = self.album if wanted else None
            self._add(name, images.texture(self._gl, name, self._title("texture", name), album))
        return self._described[name]

    def _buffer(self, buffer: Buffer) -> int:
        if (key := (buffer, size(self._gl, buffer.name))) not in self._described:
            title = self._title("buffer", buffer.name)
            self._add(key, images.buffer(self._gl, buffer.name, title, *buffer[1:]))
        return self._described[key]

    def _destinations(self, work: Work, call: Call, drawn: int | None) -> list[names.Key]:
        """What it may write other than from a shader, by the capture's names."""
        gl, binder = self._gl, self.player.binder
        if drawn == 0:
            return [("window", binder.windows.number)]
        if drawn:
            if drawn not in self._attached:
                found = attachments(gl, drawn)
                self._attached[drawn] = [(a.kind, self._captured(a.kind, a.name)) for a in found]
            return self._attached[drawn]
        if work.role not in (roles.COPY, roles.UPLOAD) or call[0][0] == "@":
            return []
        return [
            *names.references(command(call[0]), call[1:]),
            *((kind, self._captured(kind, name)) for kind, name in bindings.targeted(gl, call)),
        ]

    def _note_writes(self, use: Use, keys: list[names.Key]) -> None:
        if use.work.role != roles.UPLOAD:  # which no experiment changes
            self._written.update(keys, (("buffer", name) for name in use.written))
        for key in keys:
            if key[0] == "texture":  # whose picture is out of date
                self._described.pop(self.player.binder.cell(*key).value, None)

    def _shoot(
        self, event: int, framebuffer: int | None, stored: list[int], whole: bool, side: int
    ) -> None:
        gl, album = self._gl, self.album
        gl.glMemoryBarrier(GL.ALL_BARRIER_BITS)
        if framebuffer is None:
            found = [images.texture(gl, n, self._title("texture", n), album, side) for n in stored]
        else:
            planes = images.planes(gl, framebuffer, self.player.binder.windows.shape)
            chosen = planes if whole else planes[:1]
            found = [images.target(gl, framebuffer, plane, album, side) for plane in chosen]
        if found:
            self.shots.append(Shot(event, found))
