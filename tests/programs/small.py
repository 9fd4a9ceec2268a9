"""A context and a triangle, on moderngl, which starts several times faster than PyOpenGL."""

import moderngl

VERTEX = """#version 330
out vec2 uv;
void main() { uv = vec2(gl_VertexID == 1, gl_VertexID == 2) * 2; gl_Position = vec4(uv * 2 - 1, 0, 1); }"""
FRAGMENT = """#version 330
in vec2 uv; out vec4 colour;
void main() {
    colour = uv.xyxy;
    for (int i = 0; i < %s; ++i) colour = sin(colour);
}"""

context = moderngl.create_context(
    standalone=True, backend="egl", libgl="libGL.so.1", libegl="libEGL.so.1"
)


def target(size=32):
    context.framebuffer(context.texture((size, size), 4)).use()


def drawing(turns=1):
    """A function that covers the target, with so many turns of a loop for each pixel."""
    program = context.program(vertex_shader=VERTEX, fragment_shader=FRAGMENT % turns)
    array = context.vertex_array(program, [])
    return lambda: array.render(vertices=3)
