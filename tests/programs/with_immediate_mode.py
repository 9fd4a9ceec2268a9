"""PyOpenGL as its tutorials use it: GLU, lighting and glBegin, here in a GLFW window."""

import glfw
from OpenGL.GL import *  # noqa: F403
from OpenGL.GLU import gluNewQuadric, gluPerspective, gluSphere

glfw.init()
glfw.make_context_current(window := glfw.create_window(200, 150, "", None, None))
glMatrixMode(GL_PROJECTION), gluPerspective(50, 4 / 3, 0.1, 50), glMatrixMode(GL_MODELVIEW)
glTranslatef(0, 0, -4)
for switch in GL_DEPTH_TEST, GL_LIGHTING, GL_LIGHT0, GL_COLOR_MATERIAL:
    glEnable(switch)
for _ in range(6):
    glRotatef(7, 3, 1, 1)
    glClear(GL_COLOR_BUFFER_BIT | GL_DEPTH_BUFFER_BIT)
    gluSphere(gluNewQuadric(), 0.8, 12, 9)
    glBegin(GL_QUADS)
    for x, y in (-1, -1), (1, -1), (1, 1), (-1, 1):
        glColor3f(x, y, 0.5), glNormal3f(0, 0, 1), glVertex3f(x, y, 0)
    glEnd()
    glfw.swap_buffers(window)
glfw.terminate()
