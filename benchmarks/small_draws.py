"""A program that is bound by its calls: `small_draws.py DRAWS FRAMES END [CAPTURED]`.

END is `finish`, `frame` or `swap`. It prints the tenth percentile of its frame times in
nanoseconds, or else the time of frame CAPTURED, which it has RenderDoc capture if that is loaded.
"""

import ctypes as ct
import os
import sys
import time
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

import moderngl

import rangeprof

VERTEX = """#version 330
uniform vec2 place;
void main() { gl_Position = vec4(place + vec2(gl_VertexID & 1, gl_VertexID >> 1) / 32, 0, 1); }"""
FRAGMENT = "#version 330\nout vec4 colour;\nvoid main() { colour = vec4(1); }"


def renderdoc() -> tuple[Callable[[], object], Callable[[], object]]:
    """What starts and what ends a capture, by their places in renderdoc_app.h."""
    if "RENDERDOC_FILE" not in os.environ:
        return (lambda: None), (lambda: None)
    table = ct.POINTER(ct.c_size_t)()
    ct.CDLL("librenderdoc.so").RENDERDOC_GetAPI(10400, ct.byref(table))
    name, start, end = (ct.CFUNCTYPE(None)(table[place]) for place in (11, 19, 21))
    name(os.environb[b"RENDERDOC_FILE"])
    return (lambda: start(None, None)), (lambda: end(None, None))


def opened(end: str) -> tuple[moderngl.Context, Callable[[], object]]:
    """A context, and what ends a frame after its glFinish."""
    egl: dict[str, Any] = {"backend": "egl", "libgl": "libGL.so.1", "libegl": "libEGL.so.1"}
    if end != "swap":
        context = moderngl.create_context(standalone=True, **egl)
        return context, rangeprof.frame if end == "frame" else lambda: None
    import glfw

    glfw.init()
    for hint, value in (
        (glfw.CONTEXT_CREATION_API, glfw.EGL_CONTEXT_API),  # apitrace misses its GLX calls
        (glfw.CONTEXT_VERSION_MAJOR, 3),
        (glfw.CONTEXT_VERSION_MINOR, 3),
        (glfw.OPENGL_PROFILE, glfw.OPENGL_CORE_PROFILE),
    ):
        glfw.window_hint(hint, value)
    glfw.make_context_current(window := glfw.create_window(64, 64, "", None, None))
    moderngl.init_context(
        SimpleNamespace(load_opengl_function=lambda name: glfw.get_proc_address(name) or 0)
    )
    return moderngl.get_context(), lambda: glfw.swap_buffers(window)


def main(draws: int, frames: int, end: str, captured: int) -> None:
    context, end_frame = opened(end)
    start_capture, end_capture = renderdoc()
    target = context.framebuffer(context.texture((256, 256), 4))
    target.use()
    program = context.program(vertex_shader=VERTEX, fragment_shader=FRAGMENT)
    place: Any = program["place"]
    triangle = context.vertex_array(program, [])
    times = []
    for frame in range(1, frames + 1):
        start = time.perf_counter_ns()
        if frame == captured:
            start_capture()
        target.clear()
        for group in range(10):
            with context.debug_scope(f"group {group}"):
                for draw in range(draws // 10):
                    place.value = draw % 60 / 32 - 1, group / 6 - 1
                    triangle.render(vertices=3)
        context.finish()
        end_frame()
        if frame == captured:
            end_capture()
        times.append(time.perf_counter_ns() - start)
    print(times[captured - 1] if captured else sorted(times)[len(times) // 10])


if __name__ == "__main__":
    main(int(sys.argv[1]), int(sys.argv[2]), sys.argv[3], int((sys.argv[4:] or ["0"])[0]))
