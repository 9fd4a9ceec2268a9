"""A headless context and a few helpers, on PyOpenGL, for the tests' programs."""

import ctypes as ct
import os

os.environ["PYOPENGL_PLATFORM"] = "egl"

import numpy as np
import OpenGL.platform

if "TRACE_FILE" in os.environ:  # apitrace would not see calls through libOpenGL
    OpenGL.platform.PLATFORM.GL = ct.CDLL("libGL.so.1")

from OpenGL import EGL
from OpenGL import GL as gl

SIZE = 64
TRIANGLE = """#version 430
out vec2 uv;
void main() {
    uv = vec2(gl_VertexID == 1, gl_VertexID == 2) * 2;
    gl_Position = vec4(uv * 2 - 1, 0, 1);
}"""


def _egl(name, result, *args):
    library = ct.CDLL("libEGL.so.1")
    library.eglGetProcAddress.restype = ct.c_void_p
    return ct.CFUNCTYPE(result)(library.eglGetProcAddress(name.encode()))(*args)


def raw(name, *args, result=None):
    """Call a function as C would, with none of PyOpenGL's conversions or error checks."""
    given = [ct.c_void_p(a.ctypes.data) if isinstance(a, np.ndarray) else a for a in args]
    return _egl(name, result, *[int(a) if isinstance(a, int | np.integer) else a for a in given])


def _attributes(*values):
    return (EGL.EGLint * (len(values) + 1))(*values, EGL.EGL_NONE)


class Context:
    def __init__(
        self, compatibility=False, window=False, samples=0, share=None, es=False, size=SIZE
    ):
        device, count = ct.c_void_p(), ct.c_int()
        _egl("eglQueryDevicesEXT", ct.c_int, 1, ct.byref(device), ct.byref(count))
        handle = _egl("eglGetPlatformDisplayEXT", ct.c_void_p, 0x313F, device, None)
        self.display = display = ct.cast(handle, EGL.EGLDisplay)
        EGL.eglInitialize(display, None, None)
        EGL.eglBindAPI(EGL.EGL_OPENGL_ES_API if es else EGL.EGL_OPENGL_API)
        wanted = _attributes(
            *(EGL.EGL_SURFACE_TYPE, EGL.EGL_PBUFFER_BIT, EGL.EGL_RENDERABLE_TYPE, 8),
            *(EGL.EGL_RED_SIZE, 8, EGL.EGL_ALPHA_SIZE, 8, EGL.EGL_SAMPLES, samples),
            *(EGL.EGL_DEPTH_SIZE, 24, EGL.EGL_STENCIL_SIZE, 8),
        )
        config = (EGL.EGLConfig * 1)()
        EGL.eglChooseConfig(display, wanted, config, 1, ct.byref(count))
        version = (0x3098, 3) if es else (0x3098, 4, 0x30FB, 5, 0x30FD, 1 + compatibility)
        shared = share.handle if share else EGL.EGL_NO_CONTEXT
        self.handle = EGL.eglCreateContext(display, config[0], shared, _attributes(*version))
        size = _attributes(EGL.EGL_WIDTH, size, EGL.EGL_HEIGHT, size)
        self.surface = EGL.EGL_NO_SURFACE
        if window:
            self.surface = EGL.eglCreatePbufferSurface(display, config[0], size)
        self.use()

    def use(self):
        EGL.eglMakeCurrent(self.display, self.surface, self.surface, self.handle)

    def release(self):
        nothing = EGL.EGL_NO_SURFACE
        EGL.eglMakeCurrent(self.display, nothing, nothing, EGL.EGL_NO_CONTEXT)

    def swap(self):
        EGL.eglSwapBuffers(self.display, self.surface)


def create(kind, *args):
    name = np.zeros(1, np.uint32)
    raw(f"glCreate{kind}s", *args, 1, name)
    return int(name[0])


def shader(stage, source):
    made = gl.glCreateShader(stage)
    gl.glShaderSource(made, source)
    gl.glCompileShader(made)
    assert gl.glGetShaderiv(made, gl.GL_COMPILE_STATUS), gl.glGetShaderInfoLog(made)
    return made


def generate(kind):
    name = np.zeros(1, np.uint32)
    raw(f"glGen{kind}s", 1, name)
    return int(name[0])


def link(stages, before=lambda program: None):
    made = gl.glCreateProgram()
    shaders = [shader(*entry) for entry in stages.items()]
    for each in shaders:
        gl.glAttachShader(made, each)
    before(made)
    gl.glLinkProgram(made)
    assert gl.glGetProgramiv(made, gl.GL_LINK_STATUS), gl.glGetProgramInfoLog(made)
    for each in shaders:
        gl.glDetachShader(made, each)
        gl.glDeleteShader(each)
    return made


def program(fragment, vertex=TRIANGLE, **options):
    """`fragment` follows the declarations of `uv` and `colour`."""
    fragment = f"#version 430\nin vec2 uv; layout(location = 0) out vec4 colour;\n{fragment}"
    return link({gl.GL_VERTEX_SHADER: vertex, gl.GL_FRAGMENT_SHADER: fragment}, **options)


def compute(body):
    return link({gl.GL_COMPUTE_SHADER: f"#version 430\n{body}"})


def buffer(data, flags=None):
    made = create("Buffer")
    size = ct.c_ssize_t(data.nbytes)
    if flags is None:
        raw("glNamedBufferData", made, size, data, gl.GL_DYNAMIC_DRAW)
    else:
        raw("glNamedBufferStorage", made, size, data, flags)
    return made


def texture(internal=gl.GL_RGBA8, size=SIZE, levels=1):
    made = create("Texture", gl.GL_TEXTURE_2D)
    gl.glTextureStorage2D(made, levels, internal, size, size)
    gl.glTextureParameteri(made, gl.GL_TEXTURE_MIN_FILTER, gl.GL_NEAREST)
    gl.glTextureParameteri(made, gl.GL_TEXTURE_MAG_FILTER, gl.GL_NEAREST)
    return made


def target(size=SIZE, depth=False):
    """A cleared framebuffer, bound and ready to draw a triangle to."""
    framebuffer = create("Framebuffer")
    gl.glNamedFramebufferTexture(framebuffer, gl.GL_COLOR_ATTACHMENT0, texture(size=size), 0)
    if depth:
        image = create("Renderbuffer")
        gl.glNamedRenderbufferStorage(image, gl.GL_DEPTH24_STENCIL8, size, size)
        point = gl.GL_DEPTH_STENCIL_ATTACHMENT
        gl.glNamedFramebufferRenderbuffer(framebuffer, point, gl.GL_RENDERBUFFER, image)
    gl.glBindFramebuffer(gl.GL_FRAMEBUFFER, framebuffer)
    gl.glViewport(0, 0, size, size)
    gl.glBindVertexArray(create("VertexArray"))
    return framebuffer


def draw():
    gl.glDrawArrays(gl.GL_TRIANGLES, 0, 3)


def push(name):
    gl.glPushDebugGroup(gl.GL_DEBUG_SOURCE_APPLICATION, 0, -1, name.encode())


def pixels(size=SIZE):
    found = np.zeros((size, size, 4), np.uint8)
    raw("glReadPixels", 0, 0, size, size, gl.GL_RGBA, gl.GL_UNSIGNED_BYTE, found)
    return found
