"""Scenes whose answers are known in advance: `known.py NAME [ARGS]`. Each draws four frames."""

import sys

import kit
import numpy as np
from kit import draw, gl, push

import rangeprof

LOOP = """layout(location = 0) uniform int turns;
void main() {
    vec4 x = gl_FragCoord / 512;
    for (int i = 0; i < turns; i++) x = x * x.yzwx * 0.3 + 0.1;
    colour = x;
}"""
THREADS = """layout(local_size_x = 32) in; layout(std430, binding = 0) buffer B { uint cells[]; };
void main() { cells[gl_GlobalInvocationID.x] += 1u; }"""
COPY = """layout(local_size_x = 256) in;
layout(std430, binding = 0) readonly buffer A { uvec4 source[]; };
layout(std430, binding = 1) writeonly buffer B { uvec4 copy[]; };
void main() { copy[gl_GlobalInvocationID.x] = source[gl_GlobalInvocationID.x]; }"""
pop = gl.glPopDebugGroup


def shading(size):
    kit.target(size)
    gl.glUseProgram(made := kit.program(LOOP))
    gl.glUniform1i(0, 1)
    return made


def counts():
    shade, threads = shading(128), kit.compute(THREADS)
    gl.glBindBufferBase(gl.GL_SHADER_STORAGE_BUFFER, 0, kit.buffer(np.zeros(320, np.uint32)))

    def frame():
        gl.glUseProgram(shade)
        gl.glClear(gl.GL_COLOR_BUFFER_BIT)
        draw()
        push("outer")
        gl.glDrawArraysInstanced(gl.GL_TRIANGLES, 0, 3, 5)
        for _ in range(3):
            with rangeprof.range("quarter"):
                gl.glViewport(0, 0, 64, 64)
                draw()
                gl.glViewport(0, 0, 128, 128)
        pop()
        with rangeprof.range("empty"):
            pass
        push("threads")
        gl.glUseProgram(threads)
        gl.glDispatchCompute(10, 1, 1)
        pop()

    return frame


def dear(place):
    shading(512)

    def frame():
        for index in range(3):
            with rangeprof.range(f"range {index}"):
                gl.glUniform1i(0, 400 if index == int(place) else 4)
                draw()

    return frame


def unmarked():
    shade, threads = shading(32), kit.compute(THREADS)
    first, second, third = (kit.target(size) for size in (32, 64, 64))
    gl.glObjectLabel(gl.GL_PROGRAM, threads, -1, b"tally")
    gl.glBindBufferBase(gl.GL_SHADER_STORAGE_BUFFER, 0, kit.buffer(np.zeros(32, np.uint32)))
    firsts, sizes = np.zeros(2, np.int32), np.full(2, 3, np.int32)

    def shadows():
        gl.glBindFramebuffer(gl.GL_FRAMEBUFFER, first)
        gl.glUseProgram(shade)
        gl.glClearBufferfv(gl.GL_COLOR, 0, np.zeros(4, np.float32))
        gl.glMultiDrawArrays(gl.GL_TRIANGLES, firsts, sizes, 2)
        gl.glMultiDrawArrays(gl.GL_TRIANGLES, firsts, sizes, 2)

    def colours(framebuffer):
        gl.glBindFramebuffer(gl.GL_FRAMEBUFFER, framebuffer)
        gl.glDrawArrays(gl.GL_TRIANGLES, 0, 3)

    def frame():
        shadows()
        colours(second)
        colours(third)
        gl.glUseProgram(threads)
        gl.glDispatchCompute(1, 1, 1)
        gl.glReadPixels(0, 0, 4, 4, gl.GL_RGBA, gl.GL_UNSIGNED_BYTE)

    return frame


def triangle():
    shading(512)
    gl.glUniform1i(0, 500)

    def frame():
        with rangeprof.range("triangle"):
            draw()
        with rangeprof.range("nothing"):
            gl.glDrawArrays(gl.GL_TRIANGLES, 0, 0)

    return frame


def copy():
    size = 128 << 20
    gl.glUseProgram(kit.compute(COPY))
    for index in 0, 1:
        data = np.random.default_rng(index).integers(0, 2**63, size // 8)
        gl.glBindBufferBase(gl.GL_SHADER_STORAGE_BUFFER, index, kit.buffer(data, 0))
    return rangeprof.range("copy")(lambda: gl.glDispatchCompute(size // 16 // 256, 1, 1))


def many(count):
    shading(32)

    def frame():
        for index in range(int(count)):
            with rangeprof.range(f"range {index}"):
                gl.glViewport(0, 0, 1 + index % 32, 32)
                draw()

    return frame


def waits():
    """The same draw, in a range with a glFinish and a slow CPU, and in one without."""
    shading(256)
    gl.glUniform1i(0, 100)

    def frame():
        with rangeprof.range("plain"):
            draw()
            draw()
        with rangeprof.range("finish"):
            draw()
            gl.glFinish()
            draw()
        with rangeprof.range("slow cpu"):
            draw()
            for _ in range(30_000):
                kit.raw("glDepthMask", 1)
            draw()
        with rangeprof.range("read"):
            kit.pixels(256)

    return frame


if __name__ == "__main__":
    kit.Context()
    frame = globals()[sys.argv[1]](*sys.argv[2:])
    for _ in range(4):
        frame()
        rangeprof.frame()
