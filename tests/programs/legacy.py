"""Scenes for the far corners of the compatibility profile: `legacy.py NAME`, as in features.py."""

import ctypes as ct
import sys

import kit
import numpy as np
from features import POINTS, accumulate, floats, main, noise, paint, painter, scene
from kit import raw
from OpenGL.GL import *  # noqa: F403


@scene(compatibility=True)
def array_elements_and_client_draws():
    places, tints = floats(60, 2), noise(60, 4)
    indices = [np.array(each, np.uint16) for each in ([4, 9, 31], [50, 2, 17, 8, 40, 41])]
    pointers = np.array([each.ctypes.data for each in indices], np.uint64)

    def elements(*chosen):
        glBegin(GL_TRIANGLES)
        for each in chosen:
            glArrayElement(each)
        glEnd()

    glBindVertexArray(0)
    glEnableClientState(GL_VERTEX_ARRAY), glEnableClientState(GL_COLOR_ARRAY)
    (
        raw("glVertexPointer", 2, GL_FLOAT, 0, places),
        raw("glColorPointer", 4, GL_UNSIGNED_BYTE, 0, tints),
    )
    glNewList(1, GL_COMPILE), elements(20, 57, 33), glEndList()
    accumulate()

    def frame(n):
        places[:] = floats(60, 2)
        elements(10 + n, 44, 12)
        glCallList(1)
        raw(
            "glMultiDrawElements",
            GL_TRIANGLES,
            np.array([3, 6], "i4"),
            GL_UNSIGNED_SHORT,
            pointers,
            2,
        )

    return frame


@scene(compatibility=True)
def generic_client_arrays():
    glUseProgram(kit.program("void main() { colour = uv.xyxy; }", POINTS)), glBindVertexArray(0)
    raw("glVertexAttribPointer", 0, 2, GL_FLOAT, 0, 0, places := floats(30, 2))
    glEnableVertexAttribArray(0)
    return lambda n, kept=places: glDrawArrays(GL_TRIANGLES, 3 * n, 9)


@scene(compatibility=True)
def indirect_commands_in_client_memory():
    painter(), accumulate()
    commands = np.array([3, 1, 0, 0, 9, 3, 2, 0, 0], np.uint32)
    return lambda n: (paint(n), raw("glMultiDrawArraysIndirect", GL_TRIANGLES, commands, 2, 20))


@scene(compatibility=True)
def evaluators_maps_and_selection():
    glMap2f(GL_MAP2_VERTEX_3, 0, 1, 0, 2, floats(3, 4, 3)), glEnable(GL_MAP2_VERTEX_3)
    glMap1f(GL_MAP1_VERTEX_3, 0, 3, floats(5, 3)), glEnable(GL_MAP1_VERTEX_3)
    glMapGrid2f(5, 0, 1, 7, 0.5, 2), glMapGrid1f(9, 0, 3)
    for channel in (
        GL_PIXEL_MAP_R_TO_R,
        GL_PIXEL_MAP_G_TO_G,
        GL_PIXEL_MAP_B_TO_B,
        GL_PIXEL_MAP_A_TO_A,
    ):
        raw("glPixelMapfv", channel, 4, abs(floats(4)))
    hits, image = np.zeros(64, np.uint32), noise(8, 8, 4)
    raw("glSelectBuffer", 64, hits)
    accumulate()

    def frame(n):
        glColor3f(n / 5, 1, 0.3)
        glEvalMesh2(GL_FILL, 0, 5, 0, 7), glEvalMesh1(GL_LINE, 0, 9)
        raw("glRenderMode", GL_SELECT), glInitNames(), glPushName(n), glRectf(-1, -1, 1, 1)
        assert (raw("glRenderMode", GL_RENDER, result=ct.c_int), hits[3]) == (1, n)
        glPixelTransferi(GL_MAP_COLOR, True), glWindowPos2i(8 * n, 3)
        raw("glDrawPixels", 8, 8, GL_RGBA, GL_UNSIGNED_BYTE, image)
        glPixelTransferi(GL_MAP_COLOR, False)

    return frame


@scene(compatibility=True)
def attributes_saved_across_frames():
    accumulate()

    def save(n):
        glColor3f(n / 5, 0.5, 1), glPushAttrib(GL_ALL_ATTRIB_BITS), glColor3f(0, 1, 0)

    def frame(n):
        glRectf(-1, -1, 0, n / 5), glPopAttrib(), glRectf(-0.5, -0.5, n / 5, 1), save(n)

    save(0)
    return frame


@scene(compatibility=True)
def direct_state_access_extension():
    image, corners = kit.generate("Texture"), kit.generate("Buffer")
    raw("glMultiTexEnviEXT", GL_TEXTURE0, GL_TEXTURE_ENV, GL_TEXTURE_ENV_MODE, GL_REPLACE)
    raw(
        "glTextureImage2DEXT",
        image,
        GL_TEXTURE_2D,
        0,
        GL_RGBA8,
        4,
        4,
        0,
        GL_RGBA,
        GL_UNSIGNED_BYTE,
        noise(64),
    )
    raw("glTextureParameteriEXT", image, GL_TEXTURE_2D, GL_TEXTURE_MIN_FILTER, GL_NEAREST)
    raw("glBindMultiTextureEXT", GL_TEXTURE0, GL_TEXTURE_2D, image), glEnable(GL_TEXTURE_2D)
    raw("glNamedBufferDataEXT", corners, ct.c_ssize_t(48), floats(12), GL_STREAM_DRAW)
    glBindBuffer(GL_ARRAY_BUFFER, corners), glVertexPointer(2, GL_FLOAT, 0, None)
    glTexCoordPointer(2, GL_FLOAT, 0, None)
    glEnableClientState(GL_VERTEX_ARRAY), glEnableClientState(GL_TEXTURE_COORD_ARRAY)
    glDrawArrays(GL_TRIANGLES, 0, 6), glFinish()  # NVIDIA loses an update that comes before this

    def frame(n):
        raw("glMatrixLoadfEXT", GL_MODELVIEW, np.diag([1, n / 4, 1, 1]).astype("f4"))
        raw("glNamedBufferSubDataEXT", corners, ct.c_ssize_t(8), ct.c_ssize_t(16), floats(4))
        raw(
            "glMultiTexSubImage2DEXT",
            GL_TEXTURE0,
            GL_TEXTURE_2D,
            0,
            0,
            0,
            2,
            4,
            GL_RGBA,
            GL_UNSIGNED_BYTE,
            noise(32),
        )
        glDrawArrays(GL_TRIANGLES, 0, 6)

    return frame


if __name__ == "__main__":
    main(sys.argv[1])
