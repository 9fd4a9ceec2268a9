"""A program of any size: `large.py DRAWS RANGES MIB FRAMES`. Its textures cannot be compressed."""

import sys
from typing import Any

import moderngl
import numpy as np
from small_draws import VERTEX

import rangeprof

FRAGMENT = """#version 330
uniform sampler2D image;
out vec4 colour;
void main() { colour = texture(image, gl_FragCoord.xy / 64); }"""


def main(draws: int, ranges: int, mebibytes: int, frames: int) -> None:
    egl: dict[str, Any] = {"backend": "egl"}
    context = moderngl.create_context(standalone=True, **egl)
    target = context.simple_framebuffer((64, 64))
    program = context.program(vertex_shader=VERTEX, fragment_shader=FRAGMENT)
    place: Any = program["place"]
    triangle, random = context.vertex_array(program, []), np.random.default_rng(1)
    images = [
        context.texture((1024, 1024), 4, random.bytes(4 << 20)) for _ in range(mebibytes // 4)
    ]
    target.use()
    for _ in range(frames):
        target.clear()
        for number in range(ranges):
            with rangeprof.range(f"range {number}"):
                images[number % len(images)].use()
                for draw in range(draws // ranges):
                    place.value = draw % 60 / 32 - 1, number % 60 / 32 - 1
                    triangle.render(vertices=3)
        context.finish()
        rangeprof.frame()


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
