"""A program whose answers are known, for `rangeprof doctor`: `known.py opengl|gles REPORT`.

It gets its context as most programs do: from a window if there is a display, and otherwise from
EGL's first device. On a laptop those are often different GPUs.
"""

import json
import os
import sys
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any, cast

import rangeprof
from rangeprof.gl import shaders
from rangeprof.gl.api import Api
from rangeprof.gl.identity import describe
from rangeprof.gl.replay import egl
from rangeprof.gl.table import enums as GL
from rangeprof.model.reasons import reason

SIDE, _SMALL_SIDE = 256, 8
_HEADERS = {"opengl": b"#version 330 core\n", "gles": b"#version 300 es\nprecision highp float;\n"}


def layers(device: dict[str, Any]) -> int:
    """Of full-screen triangles: enough to stand out, and few enough to be quick."""
    return 96 if device["software"] else 256


def pixels(device: dict[str, Any]) -> int:
    """That the frame draws."""
    return _SMALL_SIDE**2 + SIDE**2 * layers(device)


def scene(gl: Api, api: str) -> Callable[[int, int], None]:
    """What draws so many layers over a square of the given side."""
    stages = {GL.VERTEX_SHADER: "fullscreen.vert", GL.FRAGMENT_SHADER: "gradient.frag"}
    folder, program = Path(rangeprof.__file__).with_name("shaders"), gl.glCreateProgram()
    bodies = {stage: (folder / f).read_bytes().partition(b"\n")[2] for stage, f in stages.items()}
    compiled = [shaders.compiled(gl, s, _HEADERS[api] + body) for s, body in bodies.items()]
    shaders.link(gl, program, compiled)
    gl.glUseProgram(program)
    gl.glBindVertexArray(gl.one("glGenVertexArrays", 1))
    gl.glBindFramebuffer(GL.FRAMEBUFFER, gl.one("glGenFramebuffers", 1))
    gl.glBindTexture(GL.TEXTURE_2D, image := gl.one("glGenTextures", 1))
    shape = GL.RGBA8, SIDE, SIDE, 0, GL.RGBA, GL.UNSIGNED_BYTE
    gl.glTexImage2D(GL.TEXTURE_2D, 0, *shape, bytes(4 * SIDE**2))
    gl.glFramebufferTexture2D(GL.FRAMEBUFFER, GL.COLOR_ATTACHMENT0, GL.TEXTURE_2D, image, 0)
    gl.glEnable(GL.BLEND)  # or a driver could skip the layers that are covered
    gl.glBlendFunc(GL.ONE, GL.ONE)

    def draw(side: int, count: int) -> None:
        gl.glViewport(0, 0, side, side)
        gl.glDrawArraysInstanced(GL.TRIANGLES, 0, 3, count)

    return draw


def _has_display() -> bool:
    if not (os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")):
        return False
    import glfw

    warnings.simplefilter("ignore", glfw.GLFWError)
    return bool(glfw.init())


def _in_window(api: str) -> Api | None:
    import glfw

    glfw.window_hint(glfw.VISIBLE, False)
    glfw.window_hint(glfw.CONTEXT_VERSION_MAJOR, 3)
    if api == "gles":
        glfw.window_hint(glfw.CLIENT_API, glfw.OPENGL_ES_API)
    else:
        glfw.window_hint(glfw.CONTEXT_VERSION_MINOR, 3)
        glfw.window_hint(glfw.OPENGL_PROFILE, glfw.OPENGL_CORE_PROFILE)
    if not (window := glfw.create_window(16, 16, "rangeprof doctor", None, None)):
        return None
    glfw.make_context_current(window)
    return Api(lambda name: cast(int, glfw.get_proc_address(name) or 0))


def main(api: str, report: Path) -> None:
    try:
        display = _has_display()
        gl = (_in_window(api) if display else None) or egl.first_context(api)
    except rangeprof.CannotMeasureError as error:
        report.write_text(json.dumps({"refusal": error.reason}))
        return
    device, remarks = describe(gl), [reason("no-display", "windows")] * (not display)
    report.write_text(json.dumps({"device": device, "warnings": remarks}))
    draw = scene(gl, api)
    with rangeprof.range("light"):
        draw(_SMALL_SIDE, 1)
    with rangeprof.range("dear"):
        draw(SIDE, layers(device))
    rangeprof.frame()


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
    os._exit(0)  # the kernel frees a context faster than its driver does
