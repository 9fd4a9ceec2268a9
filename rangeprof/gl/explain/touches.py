"""Which calls read or set a piece of state."""

import re
from collections.abc import Callable
from functools import cache

from ..table import enums as GL
from ..table.commands import Call

_SWITCHES = frozenset(["glEnable", "glDisable", "glEnablei", "glDisablei"])
_TEXTURES = "Tex(?!Coord|Gen|Env)|@texels"
FIXED_TARGETS = (  # in the order in which the fixed function prefers them
    GL.TEXTURE_CUBE_MAP,
    GL.TEXTURE_3D,
    GL.TEXTURE_RECTANGLE,
    GL.TEXTURE_2D,
    GL.TEXTURE_1D,
)


def _touching(names: str, *capabilities: int) -> Callable[[Call], bool]:
    named = cache(re.compile(f"{names}|(Push|Pop)Attrib|NewList|CallList|@switch").search)
    return lambda call: bool(named(call[0])) or (call[0] in _SWITCHES and call[1] in capabilities)


scissor = _touching("Scissor", GL.SCISSOR_TEST)
blending = _touching("Blend|ColorMask", GL.BLEND)
tests = _touching("$^", GL.DEPTH_TEST, GL.STENCIL_TEST)
textures = _touching(_TEXTURES)
sampling = _touching(f"{_TEXTURES}|Program(?!Uniform)|Uniform1i", *FIXED_TARGETS)
framebuffer = _touching("Framebuffer|(Draw|Read)Buffer")
