"""A scene for each part of OpenGL: `features.py NAME`. It prints a checksum of each frame.

A scene sets itself up and returns the function that draws a frame. Its picture depends on what
was set up, and mostly on the frames before, so a snapshot that misses anything shows.
"""

import ctypes as ct
import sys
import zlib

import kit
import numpy as np
from kit import SIZE, buffer, create, draw, gl, program, raw, texture
from OpenGL.GL import *  # noqa: F403

import rangeprof

SCENES = {}
random = np.random.default_rng(7)
POINTS = """#version 430
layout(location = 0) in vec2 place; in vec4 tint; in ivec2 shift; out vec2 uv; out vec4 shade;
void main() { uv = place; shade = tint; gl_Position = vec4(place + vec2(shift) / 64, 0, 1); }"""


def scene(**context):
    def register(function):
        SCENES[function.__name__] = function, context
        return function

    return register


def noise(*shape, dtype=np.uint8):
    return random.integers(0, 256, shape).astype(dtype)


def floats(*shape):
    return random.uniform(-1, 1, shape).astype(np.float32)


def accumulate():
    glEnable(GL_BLEND)
    glBlendColor(0.5, 0.4, 0.3, 0.5)
    glBlendFunc(GL_CONSTANT_COLOR, GL_ONE_MINUS_CONSTANT_ALPHA)


def painter():
    """A program whose picture changes with uniform 0."""
    body = "layout(location = 0) uniform float t; void main() { colour = vec4(fract(uv * t), t / 9, 1); }"
    glUseProgram(made := program(body))
    return made


def paint(n):
    glUniform1f(0, n + 1.5)
    draw()


def scatter():
    """A program that draws random triangles, whose depths differ."""
    vertex = """#version 430
    layout(location = 0) uniform float t; out vec2 uv;
    void main() {
        vec3 p = sin(vec3(12.3, 45.6, 78.9) * (gl_VertexID + t));
        uv = p.xy; gl_Position = vec4(p, 1);
    }"""
    glUseProgram(
        program("void main() { colour = vec4(uv * 0.5 + 0.5, gl_FragCoord.z, 1); }", vertex)
    )

    def frame(n):
        glUniform1f(0, n * 0.37)
        glDrawArrays(GL_TRIANGLES, 0, 9)

    return frame


@scene()
def blending():
    painter()
    accumulate()
    glBlendEquationSeparate(GL_FUNC_ADD, GL_MAX)
    glColorMask(True, True, False, True)
    glEnable(GL_SCISSOR_TEST)
    glScissor(3, 5, 40, 50)
    glViewportIndexedf(0, 0.5, 1.25, 50, 60)
    return paint


@scene()
def depth_and_stencil_state():
    glEnable(GL_DEPTH_TEST)
    glDepthFunc(GL_LEQUAL)
    glDepthRange(0.1, 0.9)
    glEnable(GL_STENCIL_TEST)
    glStencilFuncSeparate(GL_FRONT, GL_GREATER, 3, 0x0F)
    glStencilOp(GL_KEEP, GL_INCR, GL_INCR)
    glClipControl(GL_LOWER_LEFT, GL_ZERO_TO_ONE)
    return scatter()


@scene()
def stencil_reference():
    """A query clamps it to the framebuffer that is bound, which here has no stencil at first."""
    masked, plain = glGetIntegerv(GL_DRAW_FRAMEBUFFER_BINDING), kit.target()
    painter()
    glEnable(GL_STENCIL_TEST)
    glStencilFunc(GL_NOTEQUAL, 5, 0xFF)

    def frame(n):
        glBindFramebuffer(GL_DRAW_FRAMEBUFFER, plain)
        paint(n)
        glBindFramebuffer(GL_FRAMEBUFFER, masked)
        paint(n)
        glBindFramebuffer(GL_DRAW_FRAMEBUFFER, plain)

    return frame


@scene(window=True)
def window():
    glBindFramebuffer(GL_FRAMEBUFFER, 0)
    glClear(GL_COLOR_BUFFER_BIT | GL_DEPTH_BUFFER_BIT | GL_STENCIL_BUFFER_BIT)
    accumulate()
    return depth_and_stencil_state()


@scene(window=True, samples=4)
def multisample_window():
    return window()


@scene()
def multisample():
    resolved, framebuffer = glGetIntegerv(GL_DRAW_FRAMEBUFFER_BINDING), create("Framebuffer")
    colour, wide = (create("Texture", GL_TEXTURE_2D_MULTISAMPLE) for _ in range(2))
    glTextureStorage2DMultisample(colour, 4, GL_RGBA8, SIZE, SIZE, True)
    glTextureStorage2DMultisample(wide, 4, GL_RGBA16F, SIZE, SIZE, True)
    glClearTexImage(wide, 0, GL_RGBA, GL_FLOAT, floats(4))
    depth = create("Renderbuffer")
    glNamedRenderbufferStorageMultisample(depth, 4, GL_DEPTH24_STENCIL8, SIZE, SIZE)
    glNamedFramebufferTexture(framebuffer, GL_COLOR_ATTACHMENT0, colour, 0)
    glNamedFramebufferRenderbuffer(framebuffer, GL_DEPTH_STENCIL_ATTACHMENT, GL_RENDERBUFFER, depth)
    glBindFramebuffer(GL_DRAW_FRAMEBUFFER, framebuffer)
    glClear(GL_COLOR_BUFFER_BIT | GL_DEPTH_BUFFER_BIT | GL_STENCIL_BUFFER_BIT)
    triangles = depth_and_stencil_state()

    def frame(n):
        triangles(n)
        area = 0, 0, SIZE, SIZE
        glBlitNamedFramebuffer(framebuffer, resolved, *area, *area, GL_COLOR_BUFFER_BIT, GL_NEAREST)

    return frame


@scene()
def formats():
    """Every kind of texel, sampled and added up."""
    plain = "R8 RG8 RGB8 SRGB8_ALPHA8 R16 RGBA16 RGB565 RGBA4 RGB5_A1 RGB10_A2 R8_SNORM RG16_SNORM "
    plain += "R16F RGB16F RG32F RGB32F R11F_G11F_B10F RGB9_E5"
    depth = "DEPTH_COMPONENT16 DEPTH_COMPONENT24 DEPTH_COMPONENT32F"
    sampled = []
    for names, layout, kind, data in [
        (plain, GL_RGBA, GL_FLOAT, floats(9, 9, 4)),
        (depth, GL_DEPTH_COMPONENT, GL_FLOAT, abs(floats(9, 9))),
        (
            "DEPTH24_STENCIL8 DEPTH32F_STENCIL8",
            GL_DEPTH_STENCIL,
            GL_UNSIGNED_INT_24_8,
            noise(9, 9, 4),
        ),
        ("R8UI RG16UI RGBA32UI RGB10_A2UI", GL_RGBA_INTEGER, GL_UNSIGNED_BYTE, noise(9, 9, 4)),
        ("R8I RGB16I RG32I", GL_RGBA_INTEGER, GL_BYTE, noise(9, 9, 4)),
        ("STENCIL_INDEX8", GL_STENCIL_INDEX, GL_UNSIGNED_BYTE, noise(9, 12)),
    ]:
        for name in names.split():
            made = texture(getattr(gl, f"GL_{name}"), 9)
            raw("glTextureSubImage2D", made, 0, 0, 0, 9, 9, layout, kind, data)
            prefix = "u" if name.endswith(("UI", "INDEX8")) else "i" if name.endswith("I") else ""
            sampled.append((made, prefix))
    for internal, size in (GL_COMPRESSED_RED_RGTC1, 32), (GL_COMPRESSED_RGBA_BPTC_UNORM, 64):
        glBindTexture(GL_TEXTURE_2D, made := glGenTextures(1))
        raw("glCompressedTexImage2D", GL_TEXTURE_2D, 0, internal, 8, 8, 0, size, noise(size))
        glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MAX_LEVEL, 0)
        sampled.append((made, ""))
    body = "uniform {}sampler2D s; void main() {{ colour = fract(vec4(texture(s, uv)) * 97.3); }}"
    programs = {prefix: program(body.format(prefix)) for prefix in ("", "i", "u")}
    glEnable(GL_COLOR_LOGIC_OP)
    glLogicOp(GL_XOR)

    def frame(n):
        for made, prefix in sampled[n % 2 :]:
            glUseProgram(programs[prefix])
            glBindTextureUnit(0, made)
            draw()

    return frame


@scene()
def depth_kept_from_the_set_up():
    """Depth that is drawn once, in every format, must come back to the last bit."""
    shown, triangles, kept = glGetIntegerv(GL_DRAW_FRAMEBUFFER_BINDING), scatter(), []
    glEnable(GL_DEPTH_TEST)
    glViewport(0, 0, 256, 256)
    for internal in (
        GL_DEPTH_COMPONENT16,
        GL_DEPTH_COMPONENT24,
        GL_DEPTH24_STENCIL8,
        GL_DEPTH_COMPONENT32F,
    ):
        point = (
            GL_DEPTH_STENCIL_ATTACHMENT if internal == GL_DEPTH24_STENCIL8 else GL_DEPTH_ATTACHMENT
        )
        for samples in None, 0, 4:
            glBindFramebuffer(GL_FRAMEBUFFER, create("Framebuffer"))
            if samples is None:
                kept.append(texture(internal, 256))
                glFramebufferTexture(GL_FRAMEBUFFER, point, kept[-1], 0)
            else:
                image = create("Renderbuffer")
                glNamedRenderbufferStorageMultisample(image, samples, internal, 256, 256)
                glFramebufferRenderbuffer(GL_FRAMEBUFFER, point, GL_RENDERBUFFER, image)
            glClear(GL_DEPTH_BUFFER_BIT | GL_STENCIL_BUFFER_BIT)
            for n in range(9):
                triangles(n)
    glDisable(GL_DEPTH_TEST)
    glBindFramebuffer(GL_FRAMEBUFFER, shown)
    glViewport(0, 0, SIZE, SIZE)
    glUseProgram(
        program("uniform sampler2D s; void main() { colour = fract(texture(s, uv) * 65536); }")
    )

    def frame(n):
        glBindTextureUnit(0, kept[n % 4])
        draw()

    return frame


@scene()
def texture_kinds():
    kinds = {
        "1D": (GL_TEXTURE_1D, (8,), "uv.x"),
        "1DArray": (GL_TEXTURE_1D_ARRAY, (8, 3), "uv * 2"),
        "2DRect": (GL_TEXTURE_RECTANGLE, (7, 5), "uv * 6"),
        "2DArray": (GL_TEXTURE_2D_ARRAY, (8, 8, 3), "uv.xyx * 2"),
        "3D": (GL_TEXTURE_3D, (4, 4, 4), "uv.xyx"),
        "Cube": (GL_TEXTURE_CUBE_MAP, (8, 8, 6), "sin(uv.xyx * vec3(7, 5, 3))"),
        "CubeArray": (GL_TEXTURE_CUBE_MAP_ARRAY, (4, 4, 12), "sin(uv.xyxy * vec4(7, 5, 3, 2))"),
    }
    declared, total, made = "", "texelFetch(linear, int(uv.x * 8)) + texture(view, uv * 3 - 1)", {}
    for unit, (name, (target, extent, place)) in enumerate(kinds.items(), 2):
        made[name] = each = create("Texture", target)
        stored = extent[:2] if name == "Cube" else extent
        raw(f"glTextureStorage{len(stored)}D", each, 1 + (name != "2DRect"), GL_RGBA8, *stored)
        where = 0, *[0] * len(extent), *extent, GL_RGBA, GL_UNSIGNED_BYTE, noise(*extent, 4)
        raw(f"glTextureSubImage{len(extent)}D", each, *where)
        if name != "2DRect":
            glGenerateTextureMipmap(each)
            glTextureParameterf(each, GL_TEXTURE_MIN_LOD, 0.6)
        glTextureParameteri(each, GL_TEXTURE_SWIZZLE_R, GL_GREEN)
        glBindTextureUnit(unit, each)
        declared += f"layout(binding = {unit}) uniform sampler{name} s{unit};"
        total += f"+ texture(s{unit}, {place})"
    linear = create("Texture", GL_TEXTURE_BUFFER)
    glTextureBufferRange(linear, GL_RGBA8, buffer(noise(1024)), 256, 64)
    view, sampler = glGenTextures(1), create("Sampler")
    glTextureView(view, GL_TEXTURE_2D, made["2DArray"], GL_RGBA8, 0, 1, 1, 1)
    raw("glBindTextures", 0, 2, np.array([linear, view], np.uint32))
    glSamplerParameteri(sampler, GL_TEXTURE_WRAP_S, GL_CLAMP_TO_BORDER)
    glSamplerParameterfv(sampler, GL_TEXTURE_BORDER_COLOR, [0.9, 0.2, 0.4, 1])
    glBindSampler(1, sampler)
    declared += "layout(binding = 0) uniform samplerBuffer linear;"
    declared += "layout(binding = 1) uniform sampler2D view;"
    glUseProgram(program(f"{declared} void main() {{ colour = fract({total}); }}"))

    def frame(n):
        draw()
        raw("glTextureSubImage2D", view, 0, n, n, 2, 2, GL_RGBA, GL_UNSIGNED_BYTE, noise(16))

    return frame


@scene()
def layered_targets():
    shown = glGetIntegerv(GL_DRAW_FRAMEBUFFER_BINDING)
    cube, layers = create("Texture", GL_TEXTURE_CUBE_MAP), create("Texture", GL_TEXTURE_2D_ARRAY)
    glTextureStorage2D(cube, 2, GL_RGBA8, 2 * SIZE, 2 * SIZE)
    glTextureStorage3D(layers, 1, GL_RGBA16F, SIZE, SIZE, 3)
    for each, level in (cube, 0), (cube, 1), (layers, 0):
        glClearTexImage(each, level, GL_RGBA, GL_FLOAT, abs(floats(4)))
    framebuffer = create("Framebuffer")
    glNamedFramebufferTextureLayer(framebuffer, GL_COLOR_ATTACHMENT2, cube, 1, 3)
    glNamedFramebufferTextureLayer(framebuffer, GL_COLOR_ATTACHMENT1, layers, 0, 2)
    glNamedFramebufferDrawBuffers(framebuffer, 2, [GL_COLOR_ATTACHMENT2, GL_COLOR_ATTACHMENT1])
    glNamedFramebufferReadBuffer(framebuffer, GL_COLOR_ATTACHMENT1)
    fragment = """#version 430
    in vec2 uv; out vec4 first, second; layout(location = 0) uniform float t;
    void main() { first = vec4(uv, 0, 1); second = vec4(fract(uv * t), 0.3, 1); }"""

    def outputs(made):
        glBindFragDataLocation(made, 1, "first")
        glBindFragDataLocation(made, 0, "second")

    glUseProgram(kit.link({GL_VERTEX_SHADER: kit.TRIANGLE, GL_FRAGMENT_SHADER: fragment}, outputs))
    glEnablei(GL_BLEND, 1)
    glBlendFunci(1, GL_ONE_MINUS_DST_COLOR, GL_ONE_MINUS_SRC_COLOR)
    glBindFramebuffer(GL_DRAW_FRAMEBUFFER, framebuffer)

    def frame(n):
        paint(n)
        area = 0, 0, SIZE, SIZE
        glBlitNamedFramebuffer(framebuffer, shown, *area, *area, GL_COLOR_BUFFER_BIT, GL_NEAREST)

    return frame


@scene()
def uniforms_and_blocks():
    made = program("""
    struct Light { vec3 tint; bool on; };
    uniform Light lights[2]; uniform mat3x2 bend; uniform uvec2 steps; uniform double gain;
    uniform float weights[5]; uniform float t = 0.25;
    uniform Block { vec4 offset; }; buffer Store { vec4 stored; };
    void main() {
        vec2 p = bend * vec3(uv, 1) + vec2(steps) / 7 + weights[int(uv.x * 4.9)] * float(gain);
        colour = fract(p.xyxy + t + offset + stored + vec4(lights[1].on ? lights[1].tint : vec3(0), 0));
    }""")

    def at(name):
        return glGetUniformLocation(made, name)

    glUseProgram(made)
    glUniform3f(at("lights[1].tint"), 0.1, 0.5, 0.7)
    glUniform1i(at("lights[1].on"), 1)
    glUniformMatrix3x2fv(at("bend"), 1, True, floats(6))
    glUniform2ui(at("steps"), 3, 4)
    glUniform1d(at("gain"), 1.75)
    glUniform1fv(at("weights"), 5, floats(5))
    glUniformBlockBinding(made, 0, 3)
    glShaderStorageBlockBinding(made, 0, 2)
    block = buffer(floats(256))
    glBindBufferRange(GL_UNIFORM_BUFFER, 3, block, 256, 16)
    glBindBufferBase(GL_SHADER_STORAGE_BUFFER, 2, buffer(floats(4), flags=0))

    def frame(n):
        draw()
        glUniform1f(at("t"), n / 7)
        raw("glNamedBufferSubData", block, ct.c_ssize_t(256), ct.c_ssize_t(16), floats(4))

    return frame


@scene()
def subroutines():
    made = program("""
    subroutine vec4 Shade(); subroutine uniform Shade shade; layout(location = 0) uniform float t;
    subroutine(Shade) vec4 dull() { return vec4(0.1); }
    subroutine(Shade) vec4 lively() { return vec4(fract(uv * t), 1, 1); }
    subroutine(Shade) vec4 dark() { return vec4(0); }
    void main() { colour = shade(); }""")
    glUseProgram(made)
    chosen = glGetSubroutineIndex(made, GL_FRAGMENT_SHADER, b"lively")
    raw("glUniformSubroutinesuiv", GL_FRAGMENT_SHADER, 1, np.array([chosen], np.uint32))
    # Reading a multisample image takes a program of the profiler's, which must not undo the choice.
    glNamedRenderbufferStorageMultisample(create("Renderbuffer"), 4, GL_RGBA8, 8, 8)
    return paint


@scene()
def separable_programs():
    def stage(kind, text):
        return raw(
            "glCreateShaderProgramv", kind, 1, (ct.c_char_p * 1)(text.encode()), result=ct.c_uint
        )

    vertex = kit.TRIANGLE.replace("out vec2", "out gl_PerVertex { vec4 gl_Position; }; out vec2")
    fragment = """#version 430
    in vec2 uv; out vec4 colour; layout(location = 0) uniform float t;
    void main() { colour = vec4(fract(uv * t), 0, 1); }"""
    pipeline, shading = create("ProgramPipeline"), stage(GL_FRAGMENT_SHADER, fragment)
    glUseProgramStages(pipeline, GL_VERTEX_SHADER_BIT, stage(GL_VERTEX_SHADER, vertex))
    glUseProgramStages(pipeline, GL_FRAGMENT_SHADER_BIT, shading)
    glActiveShaderProgram(pipeline, shading)
    glBindProgramPipeline(pipeline)
    return paint


@scene()
def relinking():
    """Each frame draws with the last one's program, links it anew, and draws again."""
    made = painter()
    accumulate()

    def frame(n):
        draw()
        fragment = f"#version 430\nin vec2 uv; out vec4 c; uniform float k = {n}; void main() {{ c = uv.xyxy / k; }}"
        shaders = (
            kit.shader(GL_VERTEX_SHADER, kit.TRIANGLE),
            kit.shader(GL_FRAGMENT_SHADER, fragment),
        )
        for each in shaders:
            glAttachShader(made, each)
        glLinkProgram(made)
        for each in shaders:
            glDetachShader(made, each)
        draw()
        glUniform1f(glGetUniformLocation(made, "k"), 0.5)

    return frame


@scene()
def tessellation_and_geometry():
    stages = {
        GL_VERTEX_SHADER: "#version 430\nvoid main() {}",
        GL_TESS_EVALUATION_SHADER: """#version 430
        layout(quads) in; void main() { gl_Position = vec4(gl_TessCoord.xy * 1.8 - 0.9, 0, 1); }""",
        GL_GEOMETRY_SHADER: """#version 430
        layout(triangles) in; layout(line_strip, max_vertices = 2) out;
        void main() { for (int i = 0; i < 2; i++) { gl_Position = gl_in[i].gl_Position; EmitVertex(); } }""",
        GL_FRAGMENT_SHADER: """#version 430
        layout(location = 0) uniform float t; out vec4 c; void main() { c = vec4(t / 9); }""",
    }
    glUseProgram(kit.link(stages))
    glPatchParameteri(GL_PATCH_VERTICES, 1)
    glPatchParameterfv(GL_PATCH_DEFAULT_OUTER_LEVEL, np.array([2, 3, 4, 5], np.float32))
    glPatchParameterfv(GL_PATCH_DEFAULT_INNER_LEVEL, np.array([4, 3], np.float32))

    def frame(n):
        glUniform1f(0, n)
        glDrawArrays(GL_PATCHES, 0, 1)

    return frame


def mesh(places=None):
    """A vertex array with a float, a normalised instanced and a constant integer attribute."""

    def locations(made):
        glBindAttribLocation(made, 5, "tint")
        glBindAttribLocation(made, 2, "shift")

    fragment = "in vec4 shade; void main() { colour = shade + uv.xyxy / 4; }"
    glUseProgram(program(fragment, POINTS, before=locations))
    glBindBuffer(GL_ARRAY_BUFFER, places or buffer(floats(64, 3)))
    glVertexAttribPointer(0, 2, GL_FLOAT, False, 12, ct.c_void_p(4))
    glVertexAttribFormat(5, 4, GL_UNSIGNED_BYTE, True, 4)
    glVertexAttribBinding(5, 7)
    glBindVertexBuffer(7, buffer(noise(256)), 16, 8)
    glVertexBindingDivisor(7, 1)
    glBindBuffer(GL_ARRAY_BUFFER, buffer(noise(128, dtype=np.int16) % 9))
    glVertexAttribIPointer(2, 2, GL_SHORT, 0, None)
    for index in 0, 2, 5:
        glEnableVertexAttribArray(index)
    accumulate()


@scene()
def draws():
    mesh()
    indices = noise(60, dtype=np.uint16) % 30
    indices[::7] = 999
    glBindBuffer(GL_ELEMENT_ARRAY_BUFFER, buffer(indices))
    glEnable(GL_PRIMITIVE_RESTART)
    glPrimitiveRestartIndex(999)
    glEnable(GL_CULL_FACE)
    glFrontFace(GL_CW)
    glBindBuffer(GL_DRAW_INDIRECT_BUFFER, buffer(np.array([6, 2, 3, 1, 2] * 2, np.uint32)))
    counts = np.array([3, 6], np.int32)

    def frame(n):
        elements = GL_TRIANGLE_STRIP, 20, GL_UNSIGNED_SHORT, ct.c_void_p(2 * n)
        glDrawElementsInstancedBaseVertexBaseInstance(*elements, 2, 5, n)
        raw("glMultiDrawArrays", GL_TRIANGLES, counts + n, counts, 2)
        offsets = np.array([4, 20 + 2 * n], np.uint64)
        raw("glMultiDrawElements", GL_TRIANGLES, counts, GL_UNSIGNED_SHORT, offsets, 2)
        raw("glMultiDrawElementsIndirect", GL_TRIANGLES, GL_UNSIGNED_SHORT, None, 2, 0)

    return frame


@scene()
def attributes_enabled_for_each_draw():
    mesh()
    glDisableVertexAttribArray(5)

    def frame(n):
        glClear(0)
        glEnableVertexAttribArray(5)
        glDrawArrays(GL_TRIANGLES, n, 9)
        glDisableVertexAttribArray(5)

    return frame


def mapped(name, offset, length, access):
    place = name, ct.c_ssize_t(offset), ct.c_ssize_t(length), access
    address = raw("glMapNamedBufferRange", *place, result=ct.c_void_p)
    return np.frombuffer((ct.c_char * length).from_address(address), np.float32)


@scene()
def mapping():
    places = buffer(floats(64, 3))
    mesh(places)

    def frame(n):
        glDrawArrays(GL_TRIANGLES, 0, 12)
        mapped(places, 0, 768, GL_MAP_WRITE_BIT | GL_MAP_INVALIDATE_BUFFER_BIT)[:96] = floats(96)
        glUnmapNamedBuffer(places)
        glDrawArrays(GL_TRIANGLES, 0, 12)
        mapped(places, 48, 96, GL_MAP_WRITE_BIT | GL_MAP_FLUSH_EXPLICIT_BIT)[3:12] = floats(9)
        glFlushMappedNamedBufferRange(places, 12, 36)
        glUnmapNamedBuffer(places)
        glDrawArrays(GL_TRIANGLES, 0, 12)
        mapped(places, 0, 48, GL_MAP_READ_BIT)
        glUnmapNamedBuffer(places)

    return frame


@scene()
def persistent_mapping():
    flags = GL_MAP_WRITE_BIT | GL_MAP_PERSISTENT_BIT | GL_MAP_COHERENT_BIT
    places = buffer(floats(64, 3), flags)
    memory = mapped(places, 0, 768, flags)
    mesh(places)

    def frame(n):
        for _ in range(2):
            memory[3:27] = floats(24)
            glDrawArrays(GL_TRIANGLES, 0, 12)
            fence = glFenceSync(GL_SYNC_GPU_COMMANDS_COMPLETE, 0)
            glClientWaitSync(fence, GL_SYNC_FLUSH_COMMANDS_BIT, 10**10)
            glDeleteSync(fence)

    return frame


@scene()
def orphaning():
    places = buffer(floats(64, 3))
    mesh(places)

    def frame(n):
        glDrawArrays(GL_TRIANGLES, 0, 6)
        raw("glNamedBufferData", places, ct.c_ssize_t(4096 + 64 * n), None, GL_STREAM_DRAW)
        raw("glNamedBufferSubData", places, ct.c_ssize_t(0), ct.c_ssize_t(96), floats(24))
        glDrawArrays(GL_TRIANGLES, 0, 6)

    return frame


@scene()
def compute_and_images():
    image, state, counter = texture(), buffer(noise(SIZE**2, dtype=np.uint32)), buffer(noise(4))
    glClearTexImage(image, 0, GL_RGBA, GL_FLOAT, abs(floats(4)))
    step = kit.compute("""layout(local_size_x = 8, local_size_y = 8) in;
    layout(binding = 1, rgba8) uniform image2D image; layout(std430, binding = 4) buffer B { uint s[]; };
    layout(binding = 0) uniform atomic_uint runs;
    void main() {
        ivec2 p = ivec2(gl_GlobalInvocationID.xy); uint x = s[p.y * 64 + p.x] = s[p.y * 64 + p.x] * 69069u + 1u;
        imageStore(image, p, fract(imageLoad(image, p) + unpackUnorm4x8(x))); atomicCounterIncrement(runs);
    }""")
    show = program("uniform sampler2D s; void main() { colour = texture(s, uv); }")
    glBindImageTexture(1, image, 0, False, 0, GL_READ_WRITE, GL_RGBA8)
    glBindTextureUnit(0, image)
    glBindBufferBase(GL_SHADER_STORAGE_BUFFER, 4, state)
    glBindBufferBase(GL_ATOMIC_COUNTER_BUFFER, 0, counter)
    glBindBuffer(GL_DISPATCH_INDIRECT_BUFFER, buffer(np.array([8, 8, 1], np.uint32)))

    def frame(n):
        glUseProgram(step)
        glDispatchComputeIndirect(0)
        glMemoryBarrier(GL_ALL_BARRIER_BITS)
        glUseProgram(show)
        draw()

    return frame


@scene()
def transform_feedback():
    """Each frame draws what the frame before it wrote, by the count that the GPU kept."""
    vertex = """#version 430
    layout(location = 0) in vec2 place; out vec2 uv;
    void main() { uv = sin(place.yx * 3 + 1); gl_Position = vec4(uv, 0, 1); }"""

    def varyings(made):
        raw(
            "glTransformFeedbackVaryings", made, 1, (ct.c_char_p * 1)(b"uv"), GL_INTERLEAVED_ATTRIBS
        )

    glUseProgram(program("void main() { colour = uv.xyxy; }", vertex, before=varyings))
    sides = [(create("TransformFeedback"), buffer(floats(12, 2))) for _ in range(2)]
    for feedback, data in sides:
        glTransformFeedbackBufferBase(feedback, 0, data)
    glEnableVertexAttribArray(0)

    def frame(n):
        (source, data), (sink, _) = sides[n % 2], sides[1 - n % 2]
        glBindBuffer(GL_ARRAY_BUFFER, data)
        glVertexAttribPointer(0, 2, GL_FLOAT, False, 0, None)
        glBindTransformFeedback(GL_TRANSFORM_FEEDBACK, sink)
        glBeginTransformFeedback(GL_TRIANGLES)
        glDrawTransformFeedback(GL_TRIANGLES, source) if n > 1 else glDrawArrays(GL_TRIANGLES, 0, 9)
        glEndTransformFeedback()

    return frame


@scene()
def queries_and_conditions():
    show = program("""layout(std140, binding = 0) uniform B { uint passed; };
    layout(location = 0) uniform float t;
    void main() { colour = vec4(fract(uv * t), passed % 251u / 251.0, 1); }""")
    glUseProgram(show)
    accumulate()
    query, result = create("Querie", GL_SAMPLES_PASSED), buffer(np.zeros(4, np.uint32))
    glBindBufferBase(GL_UNIFORM_BUFFER, 0, result)
    glEnable(GL_SCISSOR_TEST)

    def frame(n):
        for mode in (GL_QUERY_WAIT, GL_QUERY_WAIT_INVERTED) * (n > 1):
            glScissor(0, 0, SIZE, SIZE)
            glBeginConditionalRender(query, mode)
            paint(mode % 5)
            glEndConditionalRender()
        glScissor(0, 0, n % 2 * 9, n)
        glBeginQuery(GL_SAMPLES_PASSED, query)
        paint(n)
        glEndQuery(GL_SAMPLES_PASSED)
        glGetQueryBufferObjectuiv(query, result, GL_QUERY_RESULT, 0)

    return frame


@scene()
def pixel_transfers():
    image, staging, copy = texture(size=16), buffer(noise(4096)), texture(size=16)
    for each in image, copy:
        glClearTexImage(each, 0, GL_RGBA, GL_FLOAT, abs(floats(4)))
    glBindTextureUnit(0, copy)
    glUseProgram(program("uniform sampler2D s; void main() { colour = texture(s, uv); }"))
    for pname, value in (
        (GL_UNPACK_ROW_LENGTH, 11),
        (GL_UNPACK_SKIP_PIXELS, 2),
        (GL_UNPACK_SKIP_ROWS, 3),
    ):
        glPixelStorei(pname, value)
    glPixelStorei(GL_UNPACK_ALIGNMENT, 8)

    def frame(n):
        raw("glTextureSubImage2D", image, 0, n, 1, 5, 7, GL_RGB, GL_UNSIGNED_BYTE, noise(400))
        glBindBuffer(GL_PIXEL_UNPACK_BUFFER, staging)
        raw("glTextureSubImage2D", image, 0, 8, 8, 8, 8, GL_RGBA, GL_UNSIGNED_BYTE, ct.c_void_p(16))
        glBindBuffer(GL_PIXEL_UNPACK_BUFFER, 0)
        glCopyImageSubData(
            image, GL_TEXTURE_2D, 0, 0, 0, 0, copy, GL_TEXTURE_2D, 0, 1, 0, 0, 15, 16, 1
        )
        draw()
        glBindBuffer(GL_PIXEL_PACK_BUFFER, staging)
        raw("glReadPixels", 3, 3, 20, 20, GL_RGBA, GL_UNSIGNED_BYTE, ct.c_void_p(32))
        glBindBuffer(GL_PIXEL_PACK_BUFFER, 0)
        # Rows of 15 bytes, padded to 16, into memory that is not zero.
        raw("glReadPixels", 0, 0, 5, 5, GL_RGB, GL_UNSIGNED_BYTE, noise(80))
        raw("glGetTextureImage", image, 0, GL_RGB, GL_UNSIGNED_BYTE, 768, noise(768))
        raw("glGetNamedBufferSubData", staging, ct.c_ssize_t(8), ct.c_ssize_t(99), noise(99))

    return frame


@scene()
def making_and_deleting():
    """Each frame reads the last one's texture, deletes it, and makes the next."""
    shown, previous = glGetIntegerv(GL_DRAW_FRAMEBUFFER_BINDING), [texture()]
    glClearTexImage(previous[0], 0, GL_RGBA, GL_FLOAT, abs(floats(4)))
    glUseProgram(
        program("uniform sampler2D s; void main() { colour = fract(texture(s, uv) * 1.3 + uv.x); }")
    )
    glBindTextureUnit(0, previous[0])
    reserved = list(glGenFramebuffers(8))

    def frame(n):
        framebuffer, made = reserved.pop(), glGenTextures(1)
        glActiveTexture(GL_TEXTURE1)
        glBindTexture(GL_TEXTURE_2D, made)
        glTexImage2D(GL_TEXTURE_2D, 0, GL_RGBA, SIZE, SIZE + n, 0, GL_RGBA, GL_UNSIGNED_BYTE, None)
        glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MAX_LEVEL, 0)
        glBindFramebuffer(GL_FRAMEBUFFER, framebuffer)
        glFramebufferTexture2D(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, GL_TEXTURE_2D, made, 0)
        glClear(GL_COLOR_BUFFER_BIT)
        draw()
        glDeleteTextures([previous.pop()])
        glDeleteFramebuffers(1, [framebuffer])
        previous.append(made)
        glBindFramebuffer(GL_FRAMEBUFFER, shown)
        glBindTextureUnit(0, made)
        draw()

    return frame


@scene()
def resizing():
    """A texture that a framebuffer holds gets new storage in each frame."""
    glBindTexture(GL_TEXTURE_2D, image := glGenTextures(1))
    glFramebufferTexture2D(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, GL_TEXTURE_2D, image, 0)
    painter()
    accumulate()

    def resize(n):
        data = noise(SIZE + n, SIZE, 4)
        glTexImage2D(GL_TEXTURE_2D, 0, GL_RGBA8, SIZE, SIZE + n, 0, GL_RGBA, GL_UNSIGNED_BYTE, data)

    def frame(n):
        paint(n)
        kit.pixels()
        resize(n)

    resize(0)
    return frame


@scene(compatibility=True)
def fixed_function():
    glBindVertexArray(0)
    glMatrixMode(GL_PROJECTION)
    glFrustum(-1, 1, -1, 1, 1, 9)
    glMatrixMode(GL_TEXTURE)
    glScalef(2, 3, 1)
    glMatrixMode(GL_MODELVIEW)
    glTranslatef(0, 0, -2)
    glLightfv(GL_LIGHT1, GL_POSITION, [1, 1, 1, 1])
    glLightfv(GL_LIGHT1, GL_DIFFUSE, [1, 0.8, 0.6, 1])
    glClipPlane(GL_CLIP_PLANE2, [1, 0.3, 0, 0.7])
    glPushMatrix()
    glScalef(2, 2, 1)
    glMaterialfv(GL_FRONT, GL_EMISSION, [0.1, 0.2, 0.1, 1])
    glFogf(GL_FOG_DENSITY, 0.2)
    glTexGeni(GL_S, GL_TEXTURE_GEN_MODE, GL_OBJECT_LINEAR)
    glBindTexture(GL_TEXTURE_2D, 77)  # a name of the program's own choosing
    raw(
        "glTexImage2D",
        GL_TEXTURE_2D,
        0,
        GL_LUMINANCE_ALPHA,
        4,
        4,
        0,
        GL_RGBA,
        GL_UNSIGNED_BYTE,
        noise(64),
    )
    glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MIN_FILTER, GL_LINEAR)
    glTexEnvi(GL_TEXTURE_ENV, GL_TEXTURE_ENV_MODE, GL_ADD)
    glAlphaFunc(GL_GREATER, 0.2)
    glColor3f(0.9, 0.3, 0.5)
    raw("glPolygonStipple", noise(128) | 0xEE)
    for name in "LIGHTING LIGHT1 COLOR_MATERIAL FOG TEXTURE_2D TEXTURE_GEN_S ALPHA_TEST CLIP_PLANE2 POLYGON_STIPPLE".split():
        glEnable(getattr(gl, f"GL_{name}"))

    def frame(n):
        glPushAttrib(GL_ENABLE_BIT)
        glTranslatef(0.0625, 0, 0)
        glBegin(GL_QUADS)
        for x, y in (-1, -1), (1, -1), (1, 1), (-1, 1):
            glTexCoord2f(x, y)
            glVertex3f(x * 0.7, y * 0.7, 0)
        glEnd()
        glPopMatrix()
        glDisable(GL_TEXTURE_2D)
        glRectf(0, 0, n / 8, 0.5)
        glPushMatrix()
        glPopAttrib()

    return frame


@scene(compatibility=True)
def default_objects():
    """Vertex array 0 and texture 0 hold state as any other does."""
    glBindVertexArray(0)
    mesh()
    glUseProgram(program("uniform sampler2D s; void main() { colour = texture(s, uv); }", POINTS))
    glTexImage2D(GL_TEXTURE_2D, 0, GL_RGBA, 4, 4, 0, GL_RGBA, GL_UNSIGNED_BYTE, noise(64))
    glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MIN_FILTER, GL_LINEAR)
    return lambda n: glDrawArrays(GL_TRIANGLES, n, 9)


@scene(compatibility=True)
def client_arrays_and_lists():
    glBindVertexArray(0)
    places, colours, indices = floats(30, 2), noise(30, 4), noise(12) % 20 + 5
    glEnableClientState(GL_VERTEX_ARRAY)
    glEnableClientState(GL_COLOR_ARRAY)
    raw("glVertexPointer", 2, GL_FLOAT, 0, places)
    raw("glColorPointer", 3, GL_UNSIGNED_BYTE, 4, colours)
    first = glGenLists(3)
    glNewList(first, GL_COMPILE)
    raw("glDrawElements", GL_TRIANGLES, 6, GL_UNSIGNED_BYTE, indices)
    glEndList()
    glPixelStorei(GL_UNPACK_ALIGNMENT, 1)
    glNewList(first + 1, GL_COMPILE)
    raw("glBitmap", 8, 8, *map(ct.c_float, (0, 0, 9, 1)), noise(8))
    glEndList()
    glPixelStorei(GL_UNPACK_ALIGNMENT, 4)
    glNewList(first + 2, GL_COMPILE)
    glEndList()
    glListBase(first)
    glWindowPos2i(3, 20)
    accumulate()

    def frame(n):
        places[:] = floats(30, 2)
        glDrawArrays(GL_TRIANGLES, 20, 6)
        raw("glDrawElements", GL_TRIANGLES, 12, GL_UNSIGNED_BYTE, indices)
        raw("glCallLists", 3, GL_UNSIGNED_BYTE, np.array([0, 2, 1], np.uint8))
        glNewList(first + 2, GL_COMPILE_AND_EXECUTE)
        glDrawArrays(GL_TRIANGLES, n, 3)
        glEndList()

    return frame


def main(name):
    set_up, options = SCENES[name]
    kit.Context(**options)
    # A range starts the first frame, which so has all of the set-up in it.
    with rangeprof.range("set-up"):
        options.get("es") or kit.target(depth=True)
        glClear(GL_COLOR_BUFFER_BIT | GL_DEPTH_BUFFER_BIT | GL_STENCIL_BUFFER_BIT)
        frame = set_up()
    for n in range(1, 6):
        frame(n)
        print(zlib.crc32(kit.pixels()))
        rangeprof.frame()


if __name__ == "__main__":
    main(sys.argv[1])
