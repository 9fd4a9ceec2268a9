"""Asking EGL and GLX what is current, and putting a context of ours in its place for a while."""

import ctypes as ct
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any, NamedTuple

LIBRARIES = {"egl": "libEGL.so.1", "glX": "libGLX.so.0"}
_EGL_NONE, _EGL_CONFIG_ID, _EGL_DRAW, _EGL_READ = 0x3038, 0x3028, 0x3059, 0x305A
_EGL_OPENGL_API, _EGL_RESET_STRATEGY, _EGL_LOSE_CONTEXT = 0x30A2, 0x31BD, 0x31BF
_GLX_SCREEN, _GLX_FBCONFIG_ID, _GLX_RGBA_TYPE = 0x800C, 0x8013, 0x8014


class Current(NamedTuple):
    display: int
    draw: int
    read: int
    context: int


@cache
def _function(system: str, name: str) -> Any:
    return ct.CFUNCTYPE(ct.c_size_t)((system + name, ct.CDLL(LIBRARIES[system])))


def call(system: str, name: str, *args: object) -> int:
    words = (ct.c_size_t(each) if isinstance(each, int) else each for each in args)
    return int(_function(system, name)(*words))


def query(system: str, name: str, *args: int) -> int:
    value = ct.c_int()
    call(system, name, *args, ct.byref(value))
    return value.value


def current(system: str) -> Current:
    if system == "egl":
        surfaces = [call(system, "GetCurrentSurface", way) for way in (_EGL_DRAW, _EGL_READ)]
    else:
        surfaces = [call(system, f"GetCurrent{way}Drawable") for way in ("", "Read")]
    draw, read = surfaces
    return Current(call(system, "GetCurrentDisplay"), draw, read, call(system, "GetCurrentContext"))


def attributes(*values: int) -> "ct.Array[ct.c_int]":
    return (ct.c_int * len(values))(*values)


def egl_config(now: Current) -> int:
    """That of the current context, or 0 if it has none."""
    config = ct.c_size_t()
    if number := query("egl", "QueryContext", now.display, now.context, _EGL_CONFIG_ID):
        wanted = attributes(_EGL_CONFIG_ID, number, _EGL_NONE)
        call("egl", "ChooseConfig", now.display, wanted, ct.byref(config), 1, attributes(0))
    return config.value


def _egl_sharer(now: Current) -> int:
    for robust in (), (_EGL_RESET_STRATEGY, _EGL_LOSE_CONTEXT):  # sharers must agree on this
        wanted = attributes(*robust, _EGL_NONE)
        if made := call("egl", "CreateContext", now.display, egl_config(now), now.context, wanted):
            return made
    return 0


def _glx_sharer(now: Current) -> int:
    screen, number = (
        query("glX", "QueryContext", now.display, now.context, each)
        for each in (_GLX_SCREEN, _GLX_FBCONFIG_ID)
    )
    wanted = attributes(_GLX_FBCONFIG_ID, number, 0)
    if not (configs := call("glX", "ChooseFBConfig", now.display, screen, wanted, attributes(0))):
        return 0
    config = ct.c_size_t.from_address(configs).value
    ct.CDLL(None).free(ct.c_size_t(configs))
    return call("glX", "CreateNewContext", now.display, config, _GLX_RGBA_TYPE, now.context, 1)


@contextmanager
def desktop_guest(system: str) -> Iterator[bool]:
    """A desktop context with the current one's objects and window; False if there can be none.

    ES cannot read most textures back. EGL promises no sharing between the APIs, but Mesa allows it.
    """
    now, egl = current(system), system == "egl"
    switch = "MakeCurrent" if egl else "MakeContextCurrent"
    if egl:
        api = call(system, "QueryAPI") & 0xFFFF
        call(system, "BindAPI", _EGL_OPENGL_API)
    guest = _egl_sharer(now) if egl else _glx_sharer(now)
    try:
        yield bool(guest and call(system, switch, *now[:3], guest) & 1)
    finally:
        if egl:
            call(system, "BindAPI", api)
        call(system, switch, *now)
        if guest:
            call(system, "DestroyContext", now.display, guest)
