"""Ranges that are each built to be bound by one thing: `bound.py SCALE [RANGE...]`.

They are its frame 2. SCALE multiplies the vertices, copies and dispatches:
1 suits a software renderer, and 16 a GPU.
"""

import sys

import kit
import numpy as np
from kit import gl

import rangeprof

SCALE = int(sys.argv[1])
SIDE = 256
kit.Context()
FLAT = "void main() { colour = vec4(uv, 0.5, 0.5); }"
NOISE = np.random.default_rng(1).random((2048, 2048, 4), np.float32)
HEAVY = """vec2 z = uv; for (int i = 0; i < 60; ++i) z = sin(z.yx * 3.1 + z) + 0.1;"""


def target(*formats, side=SIDE):
    framebuffer = kit.create("Framebuffer")
    points = [gl.GL_COLOR_ATTACHMENT0 + i for i in range(len(formats))]
    for point, internal in zip(points, formats, strict=True):
        image = kit.texture(internal, side)
        kit.raw("glClearTexImage", image, 0, gl.GL_RGBA, gl.GL_FLOAT, None)
        gl.glNamedFramebufferTexture(framebuffer, point, image, 0)
    gl.glNamedFramebufferDrawBuffers(framebuffer, len(points), points)
    return framebuffer


def noise(side, smooth=gl.GL_LINEAR):
    made = kit.texture(gl.GL_RGBA32F, side)
    texels = np.ascontiguousarray(NOISE[:side, :side])
    kit.raw("glTextureSubImage2D", made, 0, 0, 0, side, side, gl.GL_RGBA, gl.GL_FLOAT, texels)
    for pname in gl.GL_TEXTURE_MIN_FILTER, gl.GL_TEXTURE_MAG_FILTER:
        gl.glTextureParameteri(made, pname, smooth)
    return made


def drawing(fragment, *, vertex=kit.TRIANGLE, to=None, texture=0, count=3, layers=1, blend=False):
    program, framebuffer = kit.program(fragment, vertex), to or target(gl.GL_RGBA8)

    def run():
        gl.glBindFramebuffer(gl.GL_FRAMEBUFFER, framebuffer)
        gl.glUseProgram(program)
        gl.glBindTextureUnit(0, texture)
        (gl.glEnable if blend else gl.glDisable)(gl.GL_BLEND)
        gl.glBlendFunc(gl.GL_SRC_ALPHA, gl.GL_ONE_MINUS_SRC_ALPHA)
        if layers:
            gl.glDrawArraysInstanced(gl.GL_TRIANGLES, 0, count, layers)

    return run


def shading(**options):
    return drawing(f"void main() {{ {HEAVY} colour = vec4(z, 0, 0.5); }}", **options)


def shaded_layers():
    """Blending is on, and is not the cause."""
    return shading(layers=2, blend=True)


def branching():
    """A small texture would skip the work, and texturing is not the cause."""
    body = f"""uniform sampler2D mask;
    void main() {{
        colour = vec4(0);
        if (texelFetch(mask, ivec2(gl_FragCoord.xy) % 64 + 8, 0).r == 0) return;
        {HEAVY} colour = z.xyxy;
    }}"""
    return drawing(body, texture=noise(128))


def taps(side, step):
    body = f"""uniform sampler2D source;
    void main() {{
        vec2 at = fract(uv * {step}); colour = vec4(0);
        for (int i = 0; i < 24; ++i) colour += texture(source, at += vec2(0.137, 0.291));
    }}"""
    return drawing(body, texture=noise(side))


def scattered():
    return taps(2048, 731.3)


def filtering():
    return taps(8, 1.0)


def blending():
    return drawing(FLAT, to=target(gl.GL_RGBA32F), layers=40, blend=True)


def blending_bytes():
    return drawing(FLAT, layers=60, blend=True)


def vertices():
    vertex = """#version 430
    out vec2 uv;
    void main() {
        vec2 z = vec2(gl_VertexID / 3, 1);
        for (int i = 0; i < 60; ++i) z = sin(z.yx * 3.1 + z);
        uv = z;
        gl_Position = vec4(z * 0.9 + vec2(gl_VertexID % 3 == 1, gl_VertexID % 3 == 2) / 80, 0, 1);
    }"""
    return drawing(FLAT, vertex=vertex, count=30_000 * SCALE)


def specks():
    vertex = f"""#version 430
    out vec2 uv;
    void main() {{
        int cell = gl_VertexID / 3, corner = gl_VertexID % 3, across = {SIDE * 3 // 2};
        uv = (vec2(cell % across, cell / across) + vec2(corner == 1, corner == 2)) / across;
        gl_Position = vec4(uv * 2 - 1, 0, 1);
    }}"""
    return drawing(FLAT, vertex=vertex, count=3 * (SIDE * 3 // 2) ** 2)


def amplified():
    """Its draws are few vertices already, and starting them is not the cause."""
    stages = {
        gl.GL_VERTEX_SHADER: "void main() {}",
        gl.GL_TESS_EVALUATION_SHADER: f"""layout(quads) in; void main() {{
            vec2 uv = gl_TessCoord.xy; {HEAVY} gl_Position = vec4(uv / 4 + z / 1e4, 0, 1); }}""",
        gl.GL_FRAGMENT_SHADER: "out vec4 colour; void main() { colour = vec4(1); }",
    }
    program = kit.link({stage: f"#version 430\n{source}" for stage, source in stages.items()})
    prepare = drawing(FLAT, layers=0)

    def run():
        prepare()
        gl.glUseProgram(program)
        for pname in gl.GL_PATCH_DEFAULT_OUTER_LEVEL, gl.GL_PATCH_DEFAULT_INNER_LEVEL:
            kit.raw("glPatchParameterfv", pname, np.full(4, 32, np.float32))
        for _ in range(4 * SCALE):
            gl.glDrawArrays(gl.GL_PATCHES, 0, 3)

    return run


def small_draws():
    vertex = f"""#version 430
    layout(location = 0) uniform int place; out vec2 uv;
    void main() {{
        uv = vec2(gl_VertexID == 1, gl_VertexID == 2);
        gl_Position = vec4((vec2(place % 50, place / 50) + uv) * 4 / {SIDE} - 1, 0, 1);
    }}"""
    prepare, other = drawing(FLAT, vertex=vertex, layers=0), kit.program(FLAT + " ", vertex)

    def run():
        prepare()
        programs = gl.glGetIntegerv(gl.GL_CURRENT_PROGRAM), other
        for place in range(1500):
            gl.glUseProgram(programs[place % 2])
            gl.glUniform1i(0, place)
            kit.draw()

    return run


def copying():
    source, copy = (kit.buffer(np.ones((4 << 20) * SCALE, np.uint8)) for _ in range(2))

    def run():
        for _ in range(3):
            gl.glCopyNamedBufferSubData(source, copy, 0, 0, (4 << 20) * SCALE)

    return run


def writing():
    body = """layout(location = 1) out vec4 more[3];
    void main() { colour = more[0] = more[1] = more[2] = uv.xyxy; }"""
    return drawing(body, to=target(*[gl.GL_RGBA32F] * 4), layers=8)


def dispatching(body, groups, vectors):
    data = kit.buffer(np.ones(4 * vectors, np.float32))
    program = kit.compute(f"""layout(local_size_x = 256) in;
    layout(binding = 0) buffer Data {{ vec4 data[]; }};
    void main() {{ uint id = gl_GlobalInvocationID.x; {body} }}""")

    def run():
        gl.glUseProgram(program)
        gl.glBindBufferBase(gl.GL_SHADER_STORAGE_BUFFER, 0, data)
        gl.glDispatchCompute(groups, 1, 1)
        gl.glMemoryBarrier(gl.GL_ALL_BARRIER_BITS)

    return run


def streaming():
    half = 2048 * 256 * SCALE
    return dispatching(f"data[id + {half}] = data[id];", half // 256, 2 * half)


def computing():
    body = """vec4 z = data[id % 4];
    for (int i = 0; i < 400; ++i) z = z * z.yzwx + 0.1;
    if (z.x == 0) data[0] = z;"""
    return dispatching(body, 64 * SCALE * SCALE, 4)


SCENES = {
    scene.__name__: scene
    for scene in (
        *(writing, filtering, blending, blending_bytes, vertices, shading, branching),
        *(shaded_layers, specks, amplified, scattered, small_draws, copying, streaming, computing),
    )
}
gl.glBindVertexArray(kit.create("VertexArray"))
gl.glViewport(0, 0, SIDE, SIDE)
ranges = {name: SCENES[name]() for name in sys.argv[2:] or SCENES}
gl.glFinish()
for name, run in ranges.items():
    with rangeprof.range(name):
        run()
gl.glFinish()
