"""Scenes in OpenGL ES: `es.py NAME`, as in features.py."""

import ctypes as ct
import sys

import kit
import numpy as np
from features import accumulate, floats, main, noise, scene
from kit import raw
from OpenGL.GL import *  # noqa: F403

HALF_FLOAT_OES = 0x8D61
PLAIN = "attribute vec2 place; varying vec2 uv; void main() { uv = place; gl_PointSize = 9.0; gl_Position = vec4(place, 0, 1); }"
MODERN = """#version 320 es
out vec2 uv; void main() { uv = vec2(gl_VertexID == 1, gl_VertexID == 2) * 2.0; gl_Position = vec4(uv * 2.0 - 1.0, 0, 1); }"""


def program(fragment, vertex=PLAIN, **options):
    head = "precision mediump float; varying vec2 uv;\n"
    if vertex is not PLAIN:
        head = "#version 320 es\nprecision highp float; in vec2 uv; out vec4 colour;\n"
    made = kit.link({GL_VERTEX_SHADER: vertex, GL_FRAGMENT_SHADER: head + fragment}, **options)
    glUseProgram(made)
    return made


def image(target=GL_TEXTURE_2D):
    glBindTexture(target, made := kit.generate("Texture"))
    glTexParameteri(target, GL_TEXTURE_MIN_FILTER, GL_LINEAR)
    return made


def triangles(count=6):
    """Draws from client memory."""
    places = floats(count, 2)
    raw("glVertexAttribPointer", 0, 2, GL_FLOAT, 0, 0, places), glEnableVertexAttribArray(0)
    glDrawArrays(GL_TRIANGLES, 0, count)
    return places


@scene(es=True, window=True)
def unsized_textures():
    program(
        "uniform sampler2D s; void main() { gl_FragColor = texture2D(s, uv).rgba.gbar + texture2D(s, uv) / 2.0; }"
    )
    kinds = [
        (GL_LUMINANCE, GL_UNSIGNED_BYTE, noise(16)),
        (GL_ALPHA, GL_UNSIGNED_BYTE, noise(16)),
        (GL_LUMINANCE_ALPHA, GL_UNSIGNED_BYTE, noise(32)),
        (GL_RGB, GL_UNSIGNED_SHORT_5_6_5, noise(32)),
        (GL_RGBA, GL_UNSIGNED_SHORT_4_4_4_4, noise(32)),
        (GL_RGBA, HALF_FLOAT_OES, floats(64).astype("f2")),
        (GL_RGB, GL_FLOAT, floats(48)),
        (GL_BGRA, GL_UNSIGNED_BYTE, noise(64)),
    ]
    images = []
    for layout, kind, data in kinds:
        images.append(image())
        raw("glTexImage2D", GL_TEXTURE_2D, 0, layout, 4, 4, 0, layout, kind, data)
    images.append(image())
    raw("glCompressedTexImage2D", GL_TEXTURE_2D, 0, GL_COMPRESSED_RGB8_ETC2, 8, 8, 0, 32, noise(32))
    accumulate()
    return lambda n: [(glBindTexture(GL_TEXTURE_2D, each), triangles()) for each in images]


@scene(es=True, window=True, samples=4)
def points_and_depth():
    program("void main() { gl_FragColor = vec4(gl_PointCoord, uv); }")
    glEnable(GL_DEPTH_TEST), glDepthFunc(GL_LEQUAL), glDepthRangef(0.2, 0.7), glClearDepthf(0.5)
    glBindBuffer(GL_ARRAY_BUFFER, kit.generate("Buffer"))
    raw("glBufferData", GL_ARRAY_BUFFER, ct.c_ssize_t(64), floats(16), GL_STATIC_DRAW)
    glVertexAttribPointer(0, 2, GL_FLOAT, False, 0, None), glEnableVertexAttribArray(0)

    def frame(n):
        glClear(GL_DEPTH_BUFFER_BIT)
        raw("glDrawElements", GL_POINTS, 3, GL_UNSIGNED_BYTE, np.array([n, 0, n + 2], "u1"))

    return frame


@scene(es=True, window=True)
def srgb_target_and_cube():
    image(GL_TEXTURE_CUBE_MAP)
    for face in range(6):
        raw(
            "glTexImage2D",
            GL_TEXTURE_CUBE_MAP_POSITIVE_X + face,
            0,
            GL_RGBA,
            2,
            2,
            0,
            GL_RGBA,
            GL_UNSIGNED_BYTE,
            noise(16),
        )
    first = program(
        "uniform samplerCube s; uniform float t; void main() { colour = texture(s, vec3(uv * t - 1.0, 0.7)); }",
        MODERN,
    )
    second = program("uniform sampler2D s; void main() { colour = texture(s, uv); }", MODERN)
    glUniform1i(glGetUniformLocation(second, "s"), 1), glActiveTexture(GL_TEXTURE1)
    target, framebuffer = image(), kit.generate("Framebuffer")
    glTexStorage2D(GL_TEXTURE_2D, 1, GL_SRGB8_ALPHA8, 64, 64)
    glBindFramebuffer(GL_FRAMEBUFFER, framebuffer)
    glFramebufferTexture2D(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, GL_TEXTURE_2D, target, 0)

    def frame(n):
        glBindFramebuffer(GL_FRAMEBUFFER, framebuffer), glUseProgram(first)
        glUniform1f(glGetUniformLocation(first, "t"), n), kit.draw()
        glBindFramebuffer(GL_FRAMEBUFFER, 0), glUseProgram(second), kit.draw()

    return frame


@scene(es=True, window=True)
def compute_mapping_and_feedback():
    def bound(target, data):
        glBindBufferBase(target, 0, made := kit.generate("Buffer"))
        raw("glBufferData", target, ct.c_ssize_t(data.nbytes), data, GL_DYNAMIC_DRAW)
        return made

    block = "layout(std430, binding = 0) buffer B { float v[]; };"
    source = f"#version 320 es\nlayout(local_size_x = 8) in; {block} void main() {{ v[gl_LocalInvocationIndex] += 0.07; }}"
    step = kit.link({GL_COMPUTE_SHADER: source})
    names = (ct.c_char_p * 1)(b"uv")
    shown = program(
        f"{block} void main() {{ colour = vec4(fract(v[int(uv.x * 8.0)])); }}",
        MODERN,
        before=lambda made: raw(
            "glTransformFeedbackVaryings", made, 1, names, GL_INTERLEAVED_ATTRIBS
        ),
    )
    bound(GL_TRANSFORM_FEEDBACK_BUFFER, floats(6)), bound(GL_SHADER_STORAGE_BUFFER, floats(8))

    def frame(n):
        span = ct.c_ssize_t(4 * n), ct.c_ssize_t(4)
        address = raw(
            "glMapBufferRange",
            GL_SHADER_STORAGE_BUFFER,
            *span,
            GL_MAP_WRITE_BIT,
            result=ct.c_void_p,
        )
        ct.c_float.from_address(address).value = n / 7
        glUnmapBuffer(GL_SHADER_STORAGE_BUFFER)
        glUseProgram(step), glDispatchCompute(1, 1, 1), glMemoryBarrier(GL_ALL_BARRIER_BITS)
        (
            glUseProgram(shown),
            glBeginTransformFeedback(GL_TRIANGLES),
            kit.draw(),
            glEndTransformFeedback(),
        )

    return frame


if __name__ == "__main__":
    main(sys.argv[1])
