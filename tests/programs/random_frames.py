"""Random frames from random state: `random_frames.py SEED`. It prints a checksum of each.

Nothing is reset between frames, so each depends on all that went before. Calls may fail, as a
program's may, but none has an undefined result.
"""

import ctypes as ct
import random
import sys
import zlib

import kit
import numpy as np
from kit import raw
from OpenGL.GL import *  # noqa: F403

import rangeprof

random.seed(seed := int(sys.argv[1]))
numbers, pick, count = np.random.default_rng(seed), random.choice, random.randrange
FORMATS = GL_RGBA8, GL_SRGB8_ALPHA8, GL_RGBA16F, GL_RG8, GL_R11F_G11F_B10F, GL_RGB10_A2, GL_R32F
FACTORS = GL_ONE, GL_SRC_ALPHA, GL_ONE_MINUS_SRC_COLOR, GL_DST_COLOR, GL_CONSTANT_COLOR
TESTS = GL_ALWAYS, GL_ALWAYS, GL_LEQUAL, GL_NOTEQUAL, GL_GEQUAL
SWITCHES = [GL_BLEND, GL_CULL_FACE, GL_DEPTH_TEST, GL_STENCIL_TEST, GL_SCISSOR_TEST, GL_DITHER]
SWITCHES += [GL_FRAMEBUFFER_SRGB, GL_POLYGON_OFFSET_FILL, GL_DEPTH_CLAMP, GL_PRIMITIVE_RESTART]
LEGACY_SWITCHES = GL_LIGHTING, GL_LIGHT0, GL_FOG, GL_TEXTURE_2D, GL_ALPHA_TEST, GL_COLOR_MATERIAL
MODES = GL_TRIANGLES, GL_TRIANGLE_STRIP, GL_TRIANGLE_FAN, GL_LINES, GL_POINTS
VERTEX = """#version 430
layout(location = 0) in vec4 place; layout(location = 1) in vec4 tint; layout(location = 1) uniform mat2 turn = mat2(1);
out vec2 uv; out vec4 shade;
void main() { uv = place.yx; shade = tint; gl_Position = vec4(turn * place.xy + gl_InstanceID / 9., place.z, 1); }"""


def floats(size=1, low=0.0):
    return numbers.uniform(low, 1, size).astype("f4")


def reals(size=1, low=0.0):
    return map(ct.c_float, floats(size, low))


def size(value):
    return ct.c_ssize_t(value)


class Group:
    """Objects that contexts share. What is sampled is never drawn to."""

    def __init__(self):
        self.buffers = [kit.buffer(floats(256, -1)) for _ in range(3)]
        self.indices = kit.buffer(numbers.integers(0, 24, 64).astype("u2"))
        self.textures = [self.texture() for _ in range(3)]
        self.samplers = [0, kit.create("Sampler")]
        self.programs = [self.program() for _ in range(2)]

    def texture(self):
        made = kit.texture(pick(FORMATS), 8, 3)
        raw("glTextureSubImage2D", made, 0, 0, 0, 8, 8, GL_RGBA, GL_FLOAT, floats(1024))
        glGenerateTextureMipmap(made)
        return made

    def program(self):
        return kit.program(
            f"""in vec4 shade; layout(location = 0) uniform vec4 bias; layout(binding = {count(2)}) uniform sampler2D s;
            layout(binding = 0) uniform Block {{ vec4 scale; }};
            void main() {{ colour = fract(abs(shade) + bias + scale * texture(s, uv * {count(1, 9)})); }}""",
            VERTEX,
        )


class Renderer:
    def __init__(self, other):
        self.legacy, sharing = pick([False, True]), other and pick([False, True])
        window = {"window": True, "size": pick([32, 48])}
        self.context = kit.Context(self.legacy, share=other.context if sharing else None, **window)
        glClear(GL_COLOR_BUFFER_BIT | GL_DEPTH_BUFFER_BIT | GL_STENCIL_BUFFER_BIT)
        self.group = other.group if sharing else Group()
        self.framebuffers = [0, self.framebuffer(), self.framebuffer()]
        self.arrays = [self.vertex_array() for _ in range(2)]
        glBindBufferBase(GL_UNIFORM_BUFFER, 0, self.group.buffers[0])
        glUseProgram(self.group.programs[0])
        self.actions = [getattr(self, name) for name in dir(self) if name.startswith("set_")]
        self.actions += [self.legacy_state] * 3 * self.legacy

    def framebuffer(self):
        made = kit.create("Framebuffer")
        colour = kit.texture(pick(FORMATS), 32)
        depth = kit.texture(pick([GL_DEPTH24_STENCIL8, GL_DEPTH32F_STENCIL8]), 32)
        raw("glClearTexImage", colour, 0, GL_RGBA, GL_FLOAT, None)
        raw("glClearTexImage", depth, 0, GL_DEPTH_STENCIL, GL_UNSIGNED_INT_24_8, None)
        glNamedFramebufferTexture(made, GL_COLOR_ATTACHMENT0, colour, 0)
        glNamedFramebufferTexture(made, GL_DEPTH_STENCIL_ATTACHMENT, depth, 0)
        return made

    def vertex_array(self):
        glBindVertexArray(made := kit.create("VertexArray"))
        glBindBuffer(GL_ELEMENT_ARRAY_BUFFER, self.group.indices)
        for index in 0, 1:
            self.attribute(index)
        return made

    def attribute(self, index):
        glBindBuffer(GL_ARRAY_BUFFER, pick(self.group.buffers))
        form = (
            (GL_FLOAT, False) if index == 0 else pick([(GL_FLOAT, False), (GL_UNSIGNED_BYTE, True)])
        )
        raw(
            "glVertexAttribPointer",
            index,
            count(2, 5),
            *form,
            pick([0, 16, 20]),
            size(4 * count(9)),
        )
        glVertexAttribDivisor(index, index * count(2))
        (glEnableVertexAttribArray if index == 0 or count(4) else glDisableVertexAttribArray)(index)

    def set_switch(self):
        pick([glEnable, glDisable, glDisable])(pick(SWITCHES))

    def set_output(self):
        pick(
            [
                lambda: glBlendFuncSeparate(*random.choices(FACTORS, k=4)),
                lambda: glBlendEquation(pick([GL_FUNC_ADD, GL_MAX, GL_FUNC_REVERSE_SUBTRACT])),
                lambda: raw(pick(["glBlendColor", "glClearColor"]), *reals(4)),
                lambda: glColorMask(1, count(2), 1, count(2)),
                lambda: (
                    glDepthFunc(pick(TESTS)),
                    glDepthMask(count(2)),
                    glDepthRange(*sorted(floats(2))),
                ),
                lambda: glStencilFuncSeparate(
                    pick([GL_FRONT, GL_BACK]), pick(TESTS), count(4), count(256)
                ),
                lambda: glStencilOp(*random.choices([GL_KEEP, GL_INCR_WRAP, GL_REPLACE], k=3)),
                lambda: pick([glScissor, glViewport])(
                    count(8), count(8), count(16, 40), count(16, 40)
                ),
                lambda: (glFrontFace(pick([GL_CW, GL_CCW])), glPointSize(count(1, 6))),
                lambda: glPolygonMode(GL_FRONT_AND_BACK, pick([GL_FILL, GL_FILL, GL_LINE])),
                lambda: (glPolygonOffset(*floats(2)), glPrimitiveRestartIndex(count(24))),
            ]
        )()

    def set_binding(self):
        group = self.group
        pick(
            [
                lambda: glBindFramebuffer(
                    pick([GL_FRAMEBUFFER, GL_DRAW_FRAMEBUFFER]), pick(self.framebuffers)
                ),
                lambda: glBindVertexArray(pick(self.arrays)),
                lambda: glUseProgram(pick(group.programs)),
                lambda: glBindTextureUnit(count(2), pick(group.textures)),
                lambda: glBindSampler(count(2), pick(group.samplers)),
                lambda: glBindBufferRange(
                    GL_UNIFORM_BUFFER, 0, pick(group.buffers), 256 * count(3), 16
                ),
                lambda: self.attribute(count(2)),
                lambda: raw("glVertexAttrib4fv", 1, floats(4)),
            ]
        )()

    def set_data(self):
        group = self.group
        buffer, texture, program = pick(group.buffers), pick(group.textures), pick(group.programs)
        filters = GL_NEAREST, GL_LINEAR, GL_LINEAR_MIPMAP_LINEAR

        def mapped():
            span = size(16 * count(8)), size(64)
            address = raw(
                "glMapNamedBufferRange", buffer, *span, GL_MAP_WRITE_BIT, result=ct.c_void_p
            )
            ct.memmove(address, floats(16, -1).tobytes(), 64), glUnmapNamedBuffer(buffer)

        pick(
            [
                mapped,
                lambda: raw(
                    "glNamedBufferSubData", buffer, size(4 * count(64)), size(128), floats(32, -1)
                ),
                lambda: raw(
                    "glNamedBufferData", buffer, size(1024), floats(256, -1), GL_STREAM_DRAW
                ),
                lambda: raw(
                    "glTextureSubImage2D",
                    texture,
                    0,
                    count(4),
                    0,
                    3,
                    5,
                    GL_RGB,
                    GL_FLOAT,
                    floats(512),
                ),
                lambda: glPixelStorei(
                    pick([GL_UNPACK_ROW_LENGTH, GL_UNPACK_SKIP_ROWS]), pick([0, 8])
                ),
                lambda: glTextureParameteri(texture, GL_TEXTURE_MIN_FILTER, pick(filters)),
                lambda: glTextureParameteri(
                    texture, GL_TEXTURE_SWIZZLE_G, pick([GL_RED, GL_ONE, GL_GREEN])
                ),
                lambda: glSamplerParameteri(
                    group.samplers[1], GL_TEXTURE_WRAP_S, pick([GL_REPEAT, GL_CLAMP_TO_BORDER])
                ),
                lambda: raw("glProgramUniform4fv", program, 0, 1, floats(4)),
                lambda: raw("glUniformMatrix2fv", 1, 1, count(2), floats(4, -1)),
            ]
        )()

    def set_new_object(self):
        group = self.group
        if (choice := count(8)) == 0:
            glDeleteVertexArrays(1, [self.arrays.pop(0)])
            self.arrays.append(self.vertex_array())
        elif choice == 1:
            glDeleteFramebuffers(1, [self.framebuffers.pop(1)])
            self.framebuffers.append(self.framebuffer())
        elif choice == 2:
            group.programs.append(group.program())
        elif choice == 3:
            group.textures.append(group.texture())

    def legacy_state(self):
        pick(
            [
                lambda: pick([glEnable, glDisable])(pick(LEGACY_SWITCHES)),
                lambda: raw("glLightfv", GL_LIGHT0, pick([GL_DIFFUSE, GL_AMBIENT]), floats(4)),
                lambda: raw("glMaterialfv", GL_FRONT, pick([GL_EMISSION, GL_DIFFUSE]), floats(4)),
                lambda: (raw("glFogfv", GL_FOG_COLOR, floats(4)), glAlphaFunc(pick(TESTS), 0.4)),
                lambda: glTexEnvi(
                    GL_TEXTURE_ENV, GL_TEXTURE_ENV_MODE, pick([GL_ADD, GL_MODULATE, GL_BLEND])
                ),
                lambda: (
                    glMatrixMode(pick([GL_MODELVIEW, GL_TEXTURE])),
                    glRotatef(count(90), 0, 0, 1),
                ),
                lambda: (raw(pick(["glPushMatrix", "glPopMatrix"])), raw("glGetError")),
                lambda: (raw("glPushAttrib", GL_LIGHTING_BIT | GL_FOG_BIT), raw("glGetError")),
                lambda: (raw("glPopAttrib"), raw("glGetError")),
            ]
        )()

    def immediate(self):
        glUseProgram(0), glBegin(pick(MODES))
        for _ in range(6):
            (
                raw("glColor4fv", floats(4)),
                raw("glTexCoord2fv", floats(2)),
                raw("glVertex3fv", floats(3, -1)),
            )
        glEnd(), glUseProgram(pick(self.group.programs))

    def work(self):
        mode, group = pick(MODES), self.group
        pick(
            [
                lambda: glDrawArrays(mode, count(9), 12),
                lambda: glDrawArraysInstanced(mode, count(9), 9, 3),
                lambda: raw(
                    "glDrawElementsBaseVertex",
                    mode,
                    18,
                    GL_UNSIGNED_SHORT,
                    size(2 * count(30)),
                    count(9),
                ),
                lambda: raw(
                    "glMultiDrawArrays", mode, np.array([0, 9], "i4"), np.array([6, 9], "i4"), 2
                ),
                lambda: glClear(
                    pick([GL_COLOR_BUFFER_BIT, GL_DEPTH_BUFFER_BIT | GL_STENCIL_BUFFER_BIT])
                ),
                lambda: glBlitNamedFramebuffer(
                    *random.sample(self.framebuffers, 2),
                    0,
                    0,
                    20,
                    20,
                    3,
                    3,
                    count(9, 30),
                    30,
                    GL_COLOR_BUFFER_BIT,
                    GL_NEAREST,
                ),
                lambda: raw(
                    "glCopyNamedBufferSubData",
                    *random.sample(group.buffers, 2),
                    size(0),
                    size(64),
                    size(64),
                ),
                lambda: glGenerateTextureMipmap(pick(group.textures)),
                *[self.immediate] * 2 * self.legacy,
            ]
        )()


renderers = [Renderer(None)]
renderers += [Renderer(renderers[0])] * count(2)
for _ in range(4):
    sums = []
    for renderer in random.choices(renderers, k=3):
        glFinish(), renderer.context.use()
        with rangeprof.range(f"part {len(sums)}"):
            for _ in range(10):
                for action in random.choices(renderer.actions, k=count(6)):
                    action()
                renderer.work()
        sums.append(zlib.crc32(kit.pixels(32)))
    print(*sums)
    rangeprof.frame()
