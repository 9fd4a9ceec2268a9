"""One frame with a known amount of each kind of waste, and ranges that only look like waste."""

import kit
import numpy as np
from kit import draw, gl

import rangeprof

kit.Context()
kit.target(depth=True)
PLACED = """#version 430
layout(location = 0) uniform vec3 place; layout(location = 0) in vec2 corner; out vec2 uv;
void main() { uv = corner; gl_Position = vec4(corner + place.xy, place.z, 1); }"""
SPECKS = """#version 430
out vec2 uv;
void main() {
    int cell = gl_VertexID / 3, corner = gl_VertexID % 3;
    uv = (vec2(cell % 100, cell / 100) + vec2(corner == 1, corner == 2)) / 100;
    gl_Position = vec4(uv * 2 - 1, 0.95, 1);
}"""
# What a page, a terminal, Markdown or a spreadsheet would act on.
NAME = "=1+1 </script><img src=x onerror=alert(1)> | *a* [b](c) \x1b[31m\u202e"
body = "uniform sampler2D picture; // </pre><b>bold</b>\nvoid main() { colour = texture(picture, uv); }"
placed, specks = kit.program(body, PLACED), kit.program("void main() { colour = vec4(1); }", SPECKS)
silent = kit.link(
    {gl.GL_VERTEX_SHADER: PLACED, gl.GL_FRAGMENT_SHADER: "#version 430\nvoid main() {}"}
)
corners = kit.buffer(np.array([-1, -1, 3, -1, -1, 3], np.float32))
gl.glBindBuffer(gl.GL_ARRAY_BUFFER, corners)
gl.glVertexAttribPointer(0, 2, gl.GL_FLOAT, False, 0, None)
orange = kit.texture(size=16)
texel = np.array([255, 128, 0, 255], np.uint8)
kit.raw("glClearTexImage", orange, 0, gl.GL_RGBA, gl.GL_UNSIGNED_BYTE, texel)
gl.glObjectLabel(gl.GL_TEXTURE, orange, -1, NAME.encode())
gl.glBindTextureUnit(0, orange)
later = kit.buffer(np.zeros(4 * kit.SIZE**2, np.uint8))
gl.glEnable(gl.GL_DEPTH_TEST)


def at(x, z):
    gl.glUniform3f(0, x, 0, z)
    draw()


for _ in range(2):
    with rangeprof.range("clear"):
        gl.glClearColor(0, 0, 1, 1)
        gl.glClear(gl.GL_COLOR_BUFFER_BIT | gl.GL_DEPTH_BUFFER_BIT)
    with rangeprof.range("specks"):
        gl.glDisableVertexAttribArray(0)
        gl.glUseProgram(specks)
        gl.glDrawArrays(gl.GL_TRIANGLES, 0, 30_000)
    gl.glEnableVertexAttribArray(0)
    gl.glUseProgram(placed)
    with rangeprof.range("layers"):
        with rangeprof.range("back to front"):
            for depth in 0.9, 0.8, 0.7, 0.6, 0.5:
                at(0, depth)
        with rangeprof.range("front to back"):
            for depth in 0.1, 0.2, 0.3:
                at(0, depth)
            at(9, 0)
    with rangeprof.range(NAME):
        for index in range(13):
            gl.glDepthFunc(gl.GL_LESS)
            gl.glCullFace((gl.GL_FRONT, gl.GL_BACK)[index % 2])
        at(1, 0)
    with rangeprof.range("read later"):
        gl.glBindBuffer(gl.GL_PIXEL_PACK_BUFFER, later)
        kit.raw("glReadPixels", 0, 0, kit.SIZE, kit.SIZE, gl.GL_RGBA, gl.GL_UNSIGNED_BYTE, None)
        gl.glBindBuffer(gl.GL_PIXEL_PACK_BUFFER, 0)
    with rangeprof.range("read now"):
        kit.pixels()
    with rangeprof.range("read again"):
        kit.pixels()
    with rangeprof.range("depth only"):
        gl.glDrawBuffer(gl.GL_NONE)
        gl.glUseProgram(silent)
        at(1, -0.5)
        gl.glDrawBuffer(gl.GL_COLOR_ATTACHMENT0)
    rangeprof.frame()
