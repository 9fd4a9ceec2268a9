"""Builds programs from the GLSL files under shaders/."""

import re
from pathlib import Path

import moderngl

SHADERS = Path(__file__).resolve().parent.parent / "shaders"

_INCLUDE = re.compile(r'^#include "(.+)"$', re.MULTILINE)


def source(name: str) -> str:
    """Read a shader and expand its `#include "path"` lines. Paths are relative to shaders/."""
    text = (SHADERS / name).read_text(encoding="utf-8")
    return _INCLUDE.sub(lambda match: source(match[1]), text)


def load(
    ctx: moderngl.Context, vertex: str, fragment: str, label: str | None = None
) -> moderngl.Program:
    """Link a vertex shader and a fragment shader."""
    program = ctx.program(vertex_shader=source(vertex), fragment_shader=source(fragment))
    if label:
        program.label = label
    return program


class ScreenPass:
    """A fragment shader that runs over the whole viewport."""

    def __init__(self, ctx: moderngl.Context, fragment: str, label: str | None = None) -> None:
        self.program = load(ctx, "common/fullscreen.vert", fragment, label)
        self._triangle = ctx.vertex_array(self.program, [])

    def draw(self, **uniforms: object) -> None:
        """Set the uniforms and draw into the bound framebuffer."""
        set_uniforms(self.program, **uniforms)
        self._triangle.render(moderngl.TRIANGLES, vertices=3)


def set_uniforms(program: moderngl.Program | moderngl.ComputeShader, **uniforms: object) -> None:
    """Set uniforms from values or packed bytes. Textures take the units from 0 up."""
    unit = 0
    for name, value in uniforms.items():
        uniform = program[name]
        assert isinstance(uniform, moderngl.Uniform)
        if isinstance(value, moderngl.Texture):
            value.use(unit)
            uniform.value = unit
            unit += 1
        elif isinstance(value, bytes):
            uniform.write(value)
        else:
            uniform.value = value
