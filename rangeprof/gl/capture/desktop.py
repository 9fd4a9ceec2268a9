"""From the calls of OpenGL ES to those that do the same in a desktop compatibility context.

A replay there has the statistics and the readbacks that ES lacks, and drivers compile ES shaders
in it as they do in their own.
"""

import re
from typing import Any

from ..table import enums as GL
from ..table.commands import Call, command
from ..table.names import pack, unpack
from ..table.pixels import HALF_FLOAT_OES

_ETC1, _BGRA8 = 0x8D64, 0x93A1
_VERSION = re.compile(rb"(?m)^(.*\*/)?[ \t]*#[ \t]*version\b")
_FORMATS = {_ETC1: GL.COMPRESSED_RGB8_ETC2, GL.BGRA: GL.RGBA8, _BGRA8: GL.RGBA8}
_LAYOUTS = {_ETC1: GL.COMPRESSED_RGB8_ETC2, GL.SRGB: GL.RGB, GL.SRGB_ALPHA: GL.RGBA}
# ES gives these formats floats if their texels are such. The names are ARB_texture_float's.
_SIZED = {
    (layout, kind): first + offset
    for layout, offset in ((GL.ALPHA, 0), (GL.LUMINANCE, 2), (GL.LUMINANCE_ALPHA, 3))
    for kind, first in ((GL.HALF_FLOAT, 0x881C), (GL.FLOAT, 0x8816))
}
_ALWAYS_ON = GL.PROGRAM_POINT_SIZE, GL.TEXTURE_CUBE_MAP_SEAMLESS, GL.MULTISAMPLE


def state(calls: list[Call]) -> list[Call]:
    """With what is on in ES and cannot be asked for. Writing sRGB can be, with an extension."""
    return [("glEnable", each) for each in (*_ALWAYS_ON, GL.FRAMEBUFFER_SRGB)] + calls


class LinearWindow:
    """Mesa's desktop windows can all encode sRGB, so that is turned off while one is drawn to."""

    def __init__(self) -> None:
        self._wanted, self._bound = True, 0

    def __call__(self, calls: list[Call]) -> list[Call]:
        """For the state, and then the calls that follow it."""
        result = []
        for call in calls:
            result.append(call)
            if call[0] == "glBindFramebuffer" and call[1] != GL.READ_FRAMEBUFFER:
                self._bound = call[2]
            elif call[0] == "glDeleteFramebuffers" and self._bound in unpack(call[2]):
                self._bound = 0
            elif call[0] in ("glEnable", "glDisable") and call[1] == GL.FRAMEBUFFER_SRGB:
                self._wanted = call[0] == "glEnable"
            else:
                continue
            on = self._wanted and self._bound
            result.append(("glEnable" if on else "glDisable", GL.FRAMEBUFFER_SRGB))
        return result


def _stage(stage: dict[str, Any]) -> dict[str, Any]:
    if "source" not in stage or _VERSION.search(stage["source"]):
        return stage
    return {**stage, "source": b"#version 100\n" + stage["source"]}


def converted(call: Call) -> Call:
    name, *args = call
    if name == "@program":
        return name, args[0], {**args[1], "stages": list(map(_stage, args[1]["stages"]))}
    if name == "@texels":
        return name, *args[:3], _LAYOUTS.get(args[3], args[3]), *args[4:]
    if name == "glDiscardFramebufferEXT":
        return "glInvalidateFramebuffer", *args
    if name == "glDrawBuffers" and unpack(args[1]) == [GL.BACK]:
        return name, 1, pack(GL.BACK_LEFT)
    if name[0] == "@" or command(name).index.keys().isdisjoint(
        ("type", "format", "internalformat")
    ):
        return call
    named = command(name).named(call[1:])
    if named.get("type") == HALF_FLOAT_OES:
        named["type"] = GL.HALF_FLOAT
    if layout := named.get("format"):
        named["format"] = _LAYOUTS.get(layout, layout)
    if internal := named.get("internalformat"):
        sized = _SIZED.get((internal, named.get("type", 0)))
        named["internalformat"] = sized or _FORMATS.get(internal, internal)
    return name, *named.values()
