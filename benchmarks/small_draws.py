"""A program that is bound by its calls: `small_draws.py DRAWS FRAMES END`.

END is `finish` or `frame`. It prints the tenth percentile of its frame times, in nanoseconds.
"""

import sys
import time
from typing import Any

import moderngl

import rangeprof

VERTEX = """#version 330
uniform vec2 place;
void main() { gl_Position = vec4(place + vec2(gl_VertexID & 1, gl_VertexID >> 1) / 32, 0, 1); }"""
FRAGMENT = "#version 330\nout vec4 colour;\nvoid main() { colour = vec4(1); }"


def main(draws: int, frames: int, end: str) -> None:
    egl: dict[str, Any] = {"backend": "egl", "libgl": "libGL.so.1", "libegl": "libEGL.so.1"}
    context = moderngl.create_context(standalone=True, **egl)
    target = context.framebuffer(context.texture((256, 256), 4))
    target.use()
    program = context.program(vertex_shader=VERTEX, fragment_shader=FRAGMENT)
    place: Any = program["place"]
    triangle = context.vertex_array(program, [])
    times = []
    for _ in range(frames):
        start = time.perf_counter_ns()
        target.clear()
        for group in range(10):
            with context.debug_scope(f"group {group}"):
                for draw in range(draws // 10):
                    place.value = draw % 60 / 32 - 1, group / 6 - 1
                    triangle.render(vertices=3)
        context.finish()
        if end == "frame":
            rangeprof.frame()
        times.append(time.perf_counter_ns() - start)
    print(sorted(times)[len(times) // 10])


if __name__ == "__main__":
    main(int(sys.argv[1]), int(sys.argv[2]), sys.argv[3])
