"""Moving texels between a texture and memory, bit for bit, leaving the context as it was."""

import ctypes as ct
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from ..api import TEXTURE_BINDINGS, Api
from ..table import enums as GL
from ..table.pixels import Store, image_size

FACES = tuple(range(GL.TEXTURE_CUBE_MAP_POSITIVE_X, GL.TEXTURE_CUBE_MAP_NEGATIVE_Z + 1))
CHANNELS = "RED", "GREEN", "BLUE", "ALPHA", "DEPTH", "STENCIL"
STORE_MODES = (
    *(name.upper() for name in Store._fields),
    "SWAP_BYTES",
    "LSB_FIRST",
    *(f"COMPRESSED_BLOCK_{part}" for part in ("WIDTH", "HEIGHT", "DEPTH", "SIZE")),
)
# The legacy operations that apply to every transfer, and the values at which they do nothing.
TRANSFER_MODES = {
    **{getattr(GL, f"{c}_SCALE"): 1 for c in ("RED", "GREEN", "BLUE", "ALPHA", "DEPTH")},
    **{getattr(GL, f"{c}_BIAS"): 0 for c in ("RED", "GREEN", "BLUE", "ALPHA", "DEPTH")},
    **dict.fromkeys([GL.MAP_COLOR, GL.MAP_STENCIL, GL.INDEX_SHIFT, GL.INDEX_OFFSET], 0),
}
_PACKED = {
    GL.R11F_G11F_B10F: (GL.RGB, GL.UNSIGNED_INT_10F_11F_11F_REV),
    GL.RGB9_E5: (GL.RGB, GL.UNSIGNED_INT_5_9_9_9_REV),
    GL.RGB10_A2: (GL.RGBA, GL.UNSIGNED_INT_2_10_10_10_REV),
    GL.RGB10_A2UI: (GL.RGBA_INTEGER, GL.UNSIGNED_INT_2_10_10_10_REV),
}
_SIGNED, _UNSIGNED = (
    (GL.BYTE, GL.SHORT, GL.INT),
    (GL.UNSIGNED_BYTE, GL.UNSIGNED_SHORT, GL.UNSIGNED_INT),
)


def dimensions(target: int) -> int:
    three = GL.TEXTURE_3D, GL.TEXTURE_2D_ARRAY, GL.TEXTURE_CUBE_MAP_ARRAY
    if target in (*three, GL.TEXTURE_2D_MULTISAMPLE_ARRAY):
        return 3
    return 1 if target == GL.TEXTURE_1D else 2


def bind(gl: Api, target: int, texture: int) -> Any:
    target = GL.TEXTURE_CUBE_MAP if target in FACES else target
    return gl.bound(TEXTURE_BINDINGS[target], "glBindTexture", target, texture)


@contextmanager
def plain(gl: Api, direction: str) -> Iterator[None]:
    """Tightly packed client memory, for "PACK" or "UNPACK"."""
    with ExitStack() as stack:
        binding = getattr(GL, f"PIXEL_{direction}_BUFFER_BINDING")
        stack.enter_context(
            gl.bound(binding, "glBindBuffer", getattr(GL, f"PIXEL_{direction}_BUFFER"), 0)
        )
        for mode in STORE_MODES:
            pname, neutral = getattr(GL, f"{direction}_{mode}"), int(mode == "ALIGNMENT")
            if gl.maybe(1, "glGetIntegerv", pname) not in (None, [neutral]):
                stack.enter_context(gl.bound(pname, "glPixelStorei", pname, neutral))
        for pname, neutral in TRANSFER_MODES.items():
            if (value := gl.maybe(1, "glGetFloatv", pname)) is None:
                break  # a core context has none
            if value != [neutral]:
                gl.glPixelTransferf(pname, neutral)
                stack.callback(gl.glPixelTransferf, pname, *value)
        yield


class Level:
    """One image of the texture that is bound: a mipmap level, or one face of one."""

    def __init__(self, gl: Api, target: int, level: int) -> None:
        self._gl, self.target, self.level = gl, target, level
        self.extent = [self.get(p) for p in (GL.TEXTURE_WIDTH, GL.TEXTURE_HEIGHT, GL.TEXTURE_DEPTH)]
        del self.extent[dimensions(target) :]

    def get(self, pname: int) -> int:
        return int(self._gl.one("glGetTexLevelParameteriv", self.target, self.level, pname))

    def _bits(self, channel: str) -> int:
        return self.get(getattr(GL, f"TEXTURE_{channel}_SIZE"))

    def internal_format(self) -> int:
        """Unsized formats are made exact, since a driver sizes them by how they were given."""
        given = self.get(GL.TEXTURE_INTERNAL_FORMAT)
        if given in (GL.RED, GL.RG, GL.RGB, GL.RGBA) and self._bits("RED") != 8:
            first = "RED"
        elif given in (GL.DEPTH_COMPONENT, GL.DEPTH_STENCIL):
            first = "DEPTH"
        else:
            return given
        floating = self.get(getattr(GL, f"TEXTURE_{first}_TYPE")) == GL.FLOAT
        return sized_format(*map(self._bits, CHANNELS), floating=floating)

    def transfer_format(self) -> tuple[int, int]:
        """A format and type that lose nothing. The type is 0 for a compressed image."""
        internal = self.get(GL.TEXTURE_INTERNAL_FORMAT)
        if self.get(GL.TEXTURE_COMPRESSED):
            return internal, 0
        if internal in _PACKED:
            return _PACKED[internal]
        depth, stencil = self._bits("DEPTH"), self._bits("STENCIL")
        floating = depth and self.get(GL.TEXTURE_DEPTH_TYPE) == GL.FLOAT
        if depth and stencil:
            packed = GL.FLOAT_32_UNSIGNED_INT_24_8_REV if floating else GL.UNSIGNED_INT_24_8
            return GL.DEPTH_STENCIL, packed
        if depth:
            return GL.DEPTH_COMPONENT, GL.FLOAT if floating else _UNSIGNED[1 + (depth > 16)]
        if stencil:
            return GL.STENCIL_INDEX, GL.UNSIGNED_BYTE
        channels = [c for c in ("RED", "GREEN", "BLUE", "ALPHA") if self._bits(c)]
        layout = "RGBA"[: len(channels)].replace("R", "RED", len(channels) == 1)
        if "RED" not in channels:
            grey = [c for c in ("LUMINANCE", "INTENSITY") if self._bits(c)]
            layout = "_".join(["LUMINANCE"] * len(grey) + channels)
            channels = grey + channels
        bits = max(map(self._bits, channels))
        width = (bits > 8) + (bits > 16)
        kind = self.get(getattr(GL, f"TEXTURE_{channels[0]}_TYPE"))
        if kind == GL.FLOAT:
            return getattr(GL, layout), GL.FLOAT if bits > 16 else GL.HALF_FLOAT
        suffix = "_INTEGER" if kind in (GL.INT, GL.UNSIGNED_INT) else ""
        signed = kind in (GL.INT, GL.SIGNED_NORMALIZED)
        return getattr(GL, layout + suffix), (_SIGNED if signed else _UNSIGNED)[width]

    def read(self, memory: Callable[[int], Any] = bytearray) -> tuple[int, int, Any]:
        """Its format, type and texels. Call it inside `plain`."""
        layout, kind = self.transfer_format()
        if not kind:
            data = memory(self.get(GL.TEXTURE_COMPRESSED_IMAGE_SIZE))
            self._gl.glGetCompressedTexImage(self.target, self.level, pointer(data))
            return layout, kind, data
        data = memory(image_size(layout, kind, self.extent, Store()))
        self._gl.glGetTexImage(self.target, self.level, layout, kind, pointer(data))
        if kind == GL.FLOAT_32_UNSIGNED_INT_24_8_REV:
            for unused in (5, 6, 7):
                data[unused::8] = bytes(len(data) // 8)
        return layout, kind, data

    def write(self, layout: int, kind: int, data: bytes) -> None:
        """Call it inside `plain`."""
        count = len(self.extent)
        place = self.target, self.level, *[0] * count, *self.extent
        if not kind:
            getattr(self._gl, f"glCompressedTexSubImage{count}D")(*place, layout, len(data), data)
        elif len(data) == image_size(layout, kind, self.extent, Store()):
            if layout == GL.DEPTH_COMPONENT and self._bits("DEPTH") == 24:
                # The same bits, by a way that Mesa does not round through a float.
                layout, kind = GL.DEPTH_STENCIL, GL.UNSIGNED_INT_24_8
            getattr(self._gl, f"glTexSubImage{count}D")(*place, layout, kind, data)
        elif self.extent[0]:
            raise ValueError("texels do not fit their texture")


def sized_format(
    red: int, green: int, blue: int, alpha: int, depth: int, stencil: int, *, floating: bool
) -> int:
    """The internal format that has so many bits in each channel."""
    if not red:
        return _depth_format(depth, stencil, floating)
    if red == 5:
        return GL.RGB565 if green == 6 else GL.RGB5_A1
    if red == 10:
        return GL.RGB10_A2 if alpha else GL.RGB10
    channels = "RGBA"[: 1 + bool(green) + bool(blue) + bool(alpha)]
    return int(getattr(GL, f"{channels}{red}{'F' * floating}"))


def _depth_format(depth: int, stencil: int, floating: bool) -> int:
    if not depth:
        return GL.STENCIL_INDEX8
    if stencil:
        return GL.DEPTH32F_STENCIL8 if floating else GL.DEPTH24_STENCIL8
    return GL.DEPTH_COMPONENT32F if floating else int(getattr(GL, f"DEPTH_COMPONENT{depth}"))


class Scratch:
    """Zeroed memory that lasts until it is asked for again. Fresh pages would cost far more."""

    def __init__(self) -> None:
        self._held = bytearray()

    def __call__(self, size: int) -> memoryview:
        if size > len(self._held):
            self._held = bytearray()  # first, so that both are never held
            self._held = bytearray(size)
        else:
            ct.memset(pointer(self._held), 0, size)
        return memoryview(self._held)[:size]


def pointer(data: bytearray | memoryview) -> Any:
    return (ct.c_char * len(data)).from_buffer(data)
