"""Writes through mapped buffers, which no call announces."""

import ctypes as ct
import re
from collections.abc import Iterator

from ..api import Api
from ..rpcap import Keep, digest
from ..snapshot import buffers
from ..snapshot.buffers import Mapping
from ..table import enums as GL
from ..table.commands import Call

_PAGE = 1 << 16
_CHANGES = re.compile(rb"[^\0]+(?:\0{1,63}[^\0]+)*")  # runs of changed bytes, with small gaps
_LASTING_WRITES = GL.MAP_PERSISTENT_BIT | GL.MAP_WRITE_BIT


_memcmp = ct.CFUNCTYPE(ct.c_int, ct.c_size_t, ct.c_size_t, ct.c_size_t)(("memcmp", ct.CDLL(None)))
Copy = ct.Array[ct.c_char]


def _catch_up(mapping: Mapping, copy: Copy) -> Iterator[tuple[int, bytes]]:
    """Bring the copy up to date, giving the offset and bytes of each run that had changed."""
    live, kept = mapping.address, ct.addressof(copy)
    for page in range(0, len(copy), _PAGE) if _memcmp(live, kept, len(copy)) else ():
        size = min(_PAGE, len(copy) - page)
        if _memcmp(live + page, kept + page, size):
            before, after = ct.string_at(kept + page, size), ct.string_at(live + page, size)
            ct.memmove(kept + page, after, size)
            bits = int.from_bytes(before, "big") ^ int.from_bytes(after, "big")
            for run in _CHANGES.finditer(bits.to_bytes(size, "big")):
                yield page + run.start(), after[run.start() : run.end()]


class Mappings:
    """A persistent mapping is compared with a copy before each piece of work."""

    def __init__(self, gl: Api, keep: Keep) -> None:
        self._gl, self._keep = gl, keep
        self.watched: dict[int, tuple[Mapping, Copy]] = {}

    def watch(self, buffer: int) -> None:
        mapping = buffers.mapping(self._gl, buffer)
        if mapping and mapping.access & _LASTING_WRITES == _LASTING_WRITES:
            memory = mapping.memory()
            self.watched[buffer] = mapping, type(memory).from_buffer_copy(memory)

    def _live(self) -> Iterator[tuple[int, Mapping, Copy]]:
        for buffer, (mapping, copy) in list(self.watched.items()):
            if self._gl.glIsBuffer(buffer) and buffers.mapping(self._gl, buffer) == mapping:
                yield buffer, mapping, copy
            else:
                del self.watched[buffer]

    def stores(self) -> list[Call]:
        """What the CPU has written since the last look."""
        return [
            ("@store", buffer, start, self._keep(data))
            for buffer, mapping, copy in self._live()
            for start, data in _catch_up(mapping, copy)
        ]

    def after_work(self) -> None:
        """Let the GPU's own writes land, so that they are not taken for the CPU's."""
        self._gl.glMemoryBarrier(GL.CLIENT_MAPPED_BUFFER_BARRIER_BIT)
        self._gl.glFinish()
        for _, mapping, copy in self._live():
            if _memcmp(mapping.address, ct.addressof(copy), len(copy)):
                ct.memmove(copy, mapping.address, len(copy))

    def opened(self, buffer: int) -> list[Call]:
        """After a glMap* that succeeded."""
        mapping = buffers.mapping(self._gl, buffer)
        assert mapping
        self.watch(buffer)
        calls: list[Call] = [("@map", buffer, *mapping[1:])]
        if mapping.access & GL.MAP_READ_BIT and not mapping.access & GL.MAP_PERSISTENT_BIT:
            calls.append(("@mapped", buffer, digest(mapping.memory())))
        return calls

    def written(self, buffer: int, span: tuple[int, int] | None) -> list[Call]:
        """Before a span is flushed, or with none, before the buffer is unmapped."""
        mapping = buffers.mapping(self._gl, buffer)
        if not mapping or mapping.access & _LASTING_WRITES != GL.MAP_WRITE_BIT:
            return []
        if bool(span) != bool(mapping.access & GL.MAP_FLUSH_EXPLICIT_BIT):
            return []
        start, length = span or (0, mapping.length)
        if start < 0 or not 0 <= length <= mapping.length - start:
            return []
        return [
            ("@store", buffer, start, self._keep(ct.string_at(mapping.address + start, length)))
        ]
