"""Describing textures, render targets and buffers as they stand, leaving the context as it was."""

from collections.abc import Iterator
from contextlib import contextmanager
from math import prod
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...model.explanation import Image
from ..api import Api
from ..replay.targets import format_name, image_of
from ..snapshot import buffers
from ..snapshot.framebuffers import attachments
from ..snapshot.surfaces import BLIT_STATE, window_buffer
from ..snapshot.textures import MULTISAMPLE
from ..snapshot.transfer import dimensions, plain, sized_format
from ..table import enums as GL
from .pictures import Album, visible

_KINDS = {
    GL.TEXTURE_CUBE_MAP: "cube map",
    GL.TEXTURE_CUBE_MAP_ARRAY: "cube map array",
    GL.TEXTURE_2D_ARRAY: "array texture",
    GL.TEXTURE_3D: "3D texture",
    GL.TEXTURE_BUFFER: "buffer texture",
}
_COLOURS = "RED", "GREEN", "BLUE"
_CHANNELS = *_COLOURS, "ALPHA", "DEPTH", "STENCIL", "LUMINANCE", "INTENSITY"
_SIZED = {
    GL.RED: GL.R8,
    GL.RG: GL.RG8,
    GL.RGB: GL.RGB8,
    GL.RGBA: GL.RGBA8,
    GL.DEPTH_COMPONENT: GL.DEPTH_COMPONENT24,
    GL.DEPTH_STENCIL: GL.DEPTH24_STENCIL8,
}
_PREVIEW_SIDE, _PREVIEW_VALUES = 256, 9


class Level:
    """A mipmap level of a texture, which need not be bound."""

    def __init__(self, gl: Api, texture: int, level: int) -> None:
        self._gl, self._place = gl, (texture, level)
        self.size = tuple(self.get(f"TEXTURE_{axis}") for axis in ("WIDTH", "HEIGHT", "DEPTH"))
        self.bits = {channel: self.get(f"TEXTURE_{channel}_SIZE") for channel in _CHANNELS}
        self.type = self.get("TEXTURE_RED_TYPE")

    def get(self, pname: str) -> int:
        return int(self._gl.one("glGetTextureLevelParameteriv", *self._place, getattr(GL, pname)))

    @property
    def bytes(self) -> int:
        if self.get("TEXTURE_COMPRESSED"):
            return self.get("TEXTURE_COMPRESSED_IMAGE_SIZE")
        return prod(self.size) * max(1, self.get("TEXTURE_SAMPLES")) * sum(self.bits.values()) // 8

    @property
    def transfer(self) -> tuple[int, int, str]:
        """The format and type that it is read in, and numpy's name for the type."""
        if self.bits["DEPTH"]:
            return GL.DEPTH_COMPONENT, GL.FLOAT, "f4"
        if self.type in (GL.INT, GL.UNSIGNED_INT):
            return GL.RGBA_INTEGER, self.type, "i4" if self.type == GL.INT else "u4"
        if self.type in (GL.FLOAT, GL.SIGNED_NORMALIZED):
            return GL.RGBA, GL.FLOAT, "f4"
        return GL.RGBA, GL.UNSIGNED_BYTE, "u1"

    def read(self) -> NDArray[Any] | None:
        """Rows of the first layer: of depths, or of four channels."""
        gl, (layout, kind, code), (width, height, _) = self._gl, self.transfer, self.size
        texels = np.empty((height, width, *[4] * (layout != GL.DEPTH_COMPONENT)), code)
        with plain(gl, "PACK"):
            gl.errors()
            area = 0, 0, 0, width, height, 1
            gl.glGetTextureSubImage(
                *self._place, *area, layout, kind, texels.nbytes, texels.ctypes.data
            )
            return None if gl.errors() or not texels.size else texels


class Plane(NamedTuple):
    """One image of a framebuffer."""

    point: int
    name: str
    width: int
    height: int
    format: int

    @property
    def is_depth(self) -> bool:
        return self.point == GL.DEPTH_ATTACHMENT


def planes(gl: Api, framebuffer: int, window: dict[str, int] | None) -> list[Plane]:
    """Its colour images, and then its depth."""
    if framebuffer:
        return [
            Plane(
                each.point,
                gl.label(each.kind, each.name).decode(errors="replace") or _point(each.point),
                *image_of(gl, each),
            )
            for each in attachments(gl, framebuffer)
            if each.point != GL.STENCIL_ATTACHMENT
        ]
    if not window:
        return []
    size = window["width"], window["height"]
    red, green, blue, alpha = (window[channel.lower()] for channel in _CHANNELS[:4])
    internal = sized_format(red, green, blue, alpha, 0, 0, floating=bool(window["floating"]))
    found = [Plane(window_buffer(gl), "window", *size, internal)]
    if window["depth"]:
        internal = sized_format(0, 0, 0, 0, window["depth"], window["stencil"], floating=False)
        found.append(Plane(GL.DEPTH_ATTACHMENT, "depth", *size, internal))
    return found


def _point(point: int) -> str:
    return "depth" if point == GL.DEPTH_ATTACHMENT else f"colour {point - GL.COLOR_ATTACHMENT0}"


def sized(internal: int) -> int:
    return _SIZED.get(internal, internal)


@contextmanager
def resolved(gl: Api, framebuffer: int, plane: Plane) -> Iterator[Level | None]:
    """A copy of it with one sample for each pixel, if the driver can make one."""
    area = 0, 0, plane.width, plane.height
    point = GL.DEPTH_ATTACHMENT if plane.is_depth else GL.COLOR_ATTACHMENT0
    mask = GL.DEPTH_BUFFER_BIT if plane.is_depth else GL.COLOR_BUFFER_BIT
    with gl.temporary("texture", "Gen") as texture, gl.temporary("framebuffer") as copy:
        gl.errors()
        with gl.bound(GL.TEXTURE_BINDING_2D, "glBindTexture", GL.TEXTURE_2D, texture):
            gl.glTexStorage2D(GL.TEXTURE_2D, 1, sized(plane.format), plane.width, plane.height)
        gl.glNamedFramebufferTexture(copy, point, texture, 0)
        chosen = GL.NONE if plane.is_depth else plane.point
        with (
            gl.framebuffer("READ", framebuffer),
            gl.bound(GL.READ_BUFFER, "glReadBuffer", chosen),
            gl.disabled(*BLIT_STATE),
        ):
            gl.glBlitNamedFramebuffer(framebuffer, copy, *area, *area, mask, GL.NEAREST)
        yield None if gl.errors() else Level(gl, texture, 0)


def _pictured(image: Image, level: Level | None, album: Album, side: int) -> Image:
    if level and (texels := level.read()) is not None:
        stride = max(1, max(texels.shape[:2]) // (2 * side))
        texels = texels[::stride, ::stride]
        if texels.ndim == 3:
            only_alpha = level.bits["ALPHA"] == sum(level.bits.values())
            texels = (
                texels[..., 3:] if only_alpha else texels[..., : 3 if level.bits["GREEN"] else 1]
            )
        pixels, image.shown = visible(texels)
        image.picture = album.add(pixels, side)
    return image


def target(gl: Api, framebuffer: int, plane: Plane, album: Album, side: int) -> Image:
    with resolved(gl, framebuffer, plane) as level:
        size, stored = (plane.width, plane.height), level.bytes if level else 0
        image = Image(plane.name, "target", size, format_name(plane.format), stored)
        return _pictured(image, level, album, side)


def texture(
    gl: Api, name: int, title: str, album: Album | None, side: int = _PREVIEW_SIDE
) -> Image:
    kind = gl.texture_target(name)
    base = gl.one("glGetTextureParameteriv", name, GL.TEXTURE_BASE_LEVEL)
    levels = [Level(gl, name, base)]
    while max(levels[-1].size) > 1 and (level := Level(gl, name, base + len(levels))).size[0]:
        levels.append(level)
    first, faces = levels[0], 6 if kind == GL.TEXTURE_CUBE_MAP else 1
    image = Image(
        gl.label("texture", name).decode(errors="replace") or title,
        _KINDS.get(kind, "texture"),
        first.size[: dimensions(kind)],
        format_name(first.get("TEXTURE_INTERNAL_FORMAT"))
        + f", {len(levels)} levels" * (len(levels) > 1),
        faces * sum(level.bytes for level in levels),
    )
    readable = album and kind not in (*MULTISAMPLE, GL.TEXTURE_BUFFER)
    return _pictured(image, first, album, side) if album and readable else image


def buffer(gl: Api, name: int, title: str, use: str, code: str) -> Image:
    """`code` is numpy's name for the type in which its first values are shown."""
    size, step = buffers.size(gl, name), np.dtype(code).itemsize
    head = buffers.read(gl, name, 0, min(size // step, _PREVIEW_VALUES) * step)
    values = "  ".join(f"{value:.4g}" for value in np.frombuffer(head, code).tolist())
    label = gl.label("buffer", name).decode(errors="replace")
    return Image(label or title, "buffer", (), use, size, None, values + " …" * (size > len(head)))
