"""Carrying out the `@` calls that write data. Each checks that the data fits where it goes."""

import ctypes as ct

import numpy as np

from ..api import Api
from ..snapshot import buffers
from ..snapshot.surfaces import Stage, Surface
from ..snapshot.transfer import Level, bind, plain
from ..table import enums as GL
from .windows import Windows

_ROUNDED = GL.DEPTH_COMPONENT24, GL.DEPTH24_STENCIL8


def _correct_depth(stage: Stage, data: bytes, count: int) -> None:
    """24-bit depth goes through a float each way, and can land a step off. Aim until it hits."""
    aimed = bytearray(data)
    wanted, aim = (np.frombuffer(each, np.float32, count) for each in (data, aimed))
    for _ in range(4):
        error = wanted - np.frombuffer(stage.read()[2], np.float32, count)
        if not error.any():
            return
        aim[:] = np.nextafter(aim, aim + np.sign(error))
        stage.write(0, 0, bytes(aimed))


class Effects:
    def __init__(self, gl: Api, windows: Windows) -> None:
        self._gl, self._windows = gl, windows
        self._stages: dict[tuple[Surface, int], Stage] = {}
        self._no_samples = gl.one("glGenQueries", 1)
        gl.glBeginQuery(GL.SAMPLES_PASSED, self._no_samples)
        gl.glEndQuery(GL.SAMPLES_PASSED)

    def fill(self, buffer: ct.c_uint32, offset: int, data: bytes) -> None:
        buffers.write(self._gl, buffer.value, offset, data)

    def store(self, buffer: ct.c_uint32, offset: int, data: bytes) -> None:
        mapping = buffers.mapping(self._gl, buffer.value)
        if (
            mapping
            and mapping.access & GL.MAP_WRITE_BIT
            and 0 <= offset <= mapping.length - len(data)
        ):
            ct.memmove(mapping.address + offset, data, len(data))

    def texels(
        self, texture: ct.c_uint32, target: int, level: int, layout: int, kind: int, data: bytes
    ) -> None:
        with bind(self._gl, target, texture.value), plain(self._gl, "UNPACK"):
            Level(self._gl, target, level).write(layout, kind, data)

    def surface(
        self, name: ct.c_uint32, surface: Surface, layout: int, kind: int, data: bytes, again: bool
    ) -> None:
        """One that is to be written `again` keeps its stage, so that a blit will do."""
        stage = self._stages.get((surface, id(data)))
        # Mesa stores a window upside down. Given its rows so, it copies and compiles no shader.
        flip = surface.kind == "window" and not surface.samples
        if stage is None:
            stage = Stage(self._gl, surface)
            rows = np.frombuffer(data, np.uint8).reshape(surface.height if flip else 1, -1)
            stage.write(layout, kind, rows[::-1].tobytes() if flip else data)
            if surface.samples and surface.format in _ROUNDED:
                _correct_depth(stage, data, surface.width * surface.height * surface.samples)
        with self._windows.holding(*surface[:2]):
            stage.push(name.value, flip)
        if again:
            self._stages[surface, id(data)] = stage
        else:
            stage.close()

    def condition(self, passes: bool) -> None:
        mode = GL.QUERY_WAIT_INVERTED if passes else GL.QUERY_WAIT
        self._gl.glBeginConditionalRender(self._no_samples, mode)
