"""Images that no call reads or writes directly: renderbuffers, multisample textures, the window.

Each is copied to or from a stage, a texture of the same format. A multisample stage is read by a
compute shader and written by a fragment shader, a sample at a time.
"""

from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from typing import NamedTuple

from ..api import Api
from ..rpcap import Keep
from ..shaders import own_program, using
from ..table import enums as GL
from ..table.commands import Call
from ..table.pixels import Store, image_size
from . import buffers
from .shared import UnfaithfulError
from .transfer import Level, bind, plain, pointer

BLIT_STATE = GL.SCISSOR_TEST, GL.FRAMEBUFFER_SRGB, GL.RASTERIZER_DISCARD
_COLOUR, _DEPTH, _STENCIL = GL.COLOR_BUFFER_BIT, GL.DEPTH_BUFFER_BIT, GL.STENCIL_BUFFER_BIT
_ATTACHMENTS = {
    _COLOUR: GL.COLOR_ATTACHMENT0,
    _DEPTH: GL.DEPTH_ATTACHMENT,
    _STENCIL: GL.STENCIL_ATTACHMENT,
    _DEPTH | _STENCIL: GL.DEPTH_STENCIL_ATTACHMENT,
}
_PLAIN_WINDOWS = {
    GL.RGB8: (GL.RGB, GL.UNSIGNED_BYTE),
    GL.RGBA8: (GL.RGBA, GL.UNSIGNED_BYTE),
    GL.DEPTH24_STENCIL8: (GL.DEPTH_STENCIL, GL.UNSIGNED_INT_24_8),
}


class Surface(NamedTuple):
    kind: str  # "renderbuffer", "texture" or "window"
    name: int
    layer: int  # -1 unless it is one layer of an array
    width: int
    height: int
    samples: int
    format: int


def surface_contents(gl: Api, surface: Surface, keep: Keep) -> list[Call]:
    if not surface.width or not surface.height:
        return []
    program = gl.integer(GL.CURRENT_PROGRAM)
    if surface.samples and program and gl.one("glGetProgramiv", program, GL.DELETE_STATUS):
        # Reading samples takes a program of ours, and switching to it would destroy this one.
        raise UnfaithfulError("glDeleteProgram deleted the program that is in use")
    with closing(Stage(gl, surface)) as stage:
        layout, kind, data = stage.read_through(surface.name)
    return [("@surface", *surface, layout, kind, keep(data))]


def window_buffer(gl: Api) -> int:
    """The colour buffer that the default framebuffer is drawn in."""
    with gl.framebuffer("DRAW", 0):
        front = gl.integer(GL.DRAW_BUFFER) in (GL.FRONT, GL.FRONT_LEFT)
        return GL.BACK_LEFT if gl.integer(GL.DOUBLEBUFFER) and not front else GL.FRONT_LEFT


class Stage:
    def __init__(self, gl: Api, surface: Surface) -> None:
        self._gl, self._surface, self._owned = gl, surface, ExitStack()
        self._texture = self._owned.enter_context(gl.temporary("texture", "Gen"))
        self._framebuffer = self._owned.enter_context(gl.temporary("framebuffer"))
        self._target = GL.TEXTURE_2D_MULTISAMPLE if surface.samples else GL.TEXTURE_2D
        *_, width, height, samples, internal = surface
        with bind(gl, self._target, self._texture):
            if samples:
                unsized = internal in (GL.RED, GL.RG, GL.RGB, GL.RGBA)
                allocate = gl.glTexImage2DMultisample if unsized else gl.glTexStorage2DMultisample
                allocate(self._target, samples, internal, width, height, True)
            else:
                gl.glTexStorage2D(self._target, 1, internal, width, height)
            level = Level(gl, self._target, 0)
            depth, stencil = level.get(GL.TEXTURE_DEPTH_SIZE), level.get(GL.TEXTURE_STENCIL_SIZE)
            self._mask = (_DEPTH * bool(depth) | _STENCIL * bool(stencil)) or _COLOUR
            self._codec = self._colour_codec(level)
        gl.glNamedFramebufferTexture(self._framebuffer, _ATTACHMENTS[self._mask], self._texture, 0)

    def close(self) -> None:
        self._owned.close()

    def _colour_codec(self, level: Level) -> str:
        kind = level.get(GL.TEXTURE_RED_TYPE)
        if kind in (GL.INT, GL.UNSIGNED_INT):
            return "INT" if kind == GL.INT else "UINT"
        return "UNORM8" if self._surface.format in (GL.RGB8, GL.RGBA8, GL.RGB, GL.RGBA) else "FLOAT"

    @contextmanager
    def _outside(self, name: int) -> Iterator[int]:
        """A framebuffer that holds the surface, whose object is called `name` in this context."""
        gl, surface, attachment = self._gl, self._surface, _ATTACHMENTS[self._mask]
        with ExitStack() as stack:
            stack.enter_context(gl.disabled(*BLIT_STATE))
            if surface.kind == "window":
                stack.enter_context(gl.framebuffer("READ", 0))
                stack.enter_context(gl.bound(GL.READ_BUFFER, "glReadBuffer", window_buffer(gl)))
                yield 0
                return
            framebuffer = stack.enter_context(gl.temporary("framebuffer"))
            if surface.kind == "renderbuffer":
                gl.glNamedFramebufferRenderbuffer(framebuffer, attachment, GL.RENDERBUFFER, name)
            elif surface.layer < 0:
                gl.glNamedFramebufferTexture(framebuffer, attachment, name, 0)
            else:
                gl.glNamedFramebufferTextureLayer(framebuffer, attachment, name, 0, surface.layer)
            yield framebuffer

    def _blit(self, source: int, destination: int, upside_down: bool = False) -> None:
        *_, width, height, _, _ = self._surface
        whole = 0, 0, width, height
        area = (0, height, width, 0) if upside_down else whole
        self._gl.glBlitNamedFramebuffer(source, destination, *whole, *area, self._mask, GL.NEAREST)

    def _copied(self, name: int, direction: int) -> bool:
        """A copy is exact where a blit may round depth, but takes no window or unsized format."""
        gl, surface = self._gl, self._surface
        if surface.kind == "window":
            return False
        target = gl.texture_target(name) if surface.kind == "texture" else GL.RENDERBUFFER
        ends = (
            (name, target, 0, 0, 0, max(0, surface.layer)),
            (self._texture, self._target, 0, 0, 0, 0),
        )
        source, destination = ends[::direction]
        gl.errors()
        gl.glCopyImageSubData(*source, *destination, surface.width, surface.height, 1)
        return not gl.errors()

    def pull(self, name: int) -> None:
        if not self._copied(name, 1):
            with self._outside(name) as framebuffer:
                self._blit(framebuffer, self._framebuffer)

    def read_through(self, name: int) -> tuple[int, int, bytearray]:
        """`pull` and `read`. A plain window is read at once, as a blit has a shader to compile."""
        gl, surface = self._gl, self._surface
        if surface.kind != "window" or surface.samples or surface.format not in _PLAIN_WINDOWS:
            self.pull(name)
            return self.read()
        layout, kind = _PLAIN_WINDOWS[surface.format]
        data = bytearray(image_size(layout, kind, (surface.width, surface.height), Store()))
        with self._outside(name), plain(gl, "PACK"):
            gl.errors()
            gl.glReadPixels(0, 0, surface.width, surface.height, layout, kind, pointer(data))
        if gl.errors():  # in ES, which reads few formats
            self.pull(name)
            return self.read()
        return layout, kind, data

    def push(self, name: int, upside_down: bool) -> None:
        """For a replay only: it leaves the window's draw buffer changed."""
        if not self._copied(name, -1):
            with self._outside(name) as framebuffer:
                if not framebuffer:
                    self._gl.glNamedFramebufferDrawBuffer(0, window_buffer(self._gl))
                self._blit(self._framebuffer, framebuffer, upside_down)

    def _planes(self) -> list[tuple[str, int]]:
        """How each part of a multisample stage is packed, and its 32-bit words per texel."""
        if self._mask == _COLOUR:
            return [(self._codec, 1 if self._codec == "UNORM8" else 4)]
        return [(n, 1) for n, bit in (("DEPTH", _DEPTH), ("STENCIL", _STENCIL)) if self._mask & bit]

    def read(self) -> tuple[int, int, bytearray]:
        """A format, a type and the texels. Those of a multisample stage have neither."""
        gl, (*_, width, height, samples, _) = self._gl, self._surface
        if not samples:
            with bind(gl, self._target, self._texture), plain(gl, "PACK"):
                return Level(gl, self._target, 0).read()
        data = bytearray()
        with ExitStack() as stack:
            stack.enter_context(gl.bound(GL.ACTIVE_TEXTURE, "glActiveTexture", GL.TEXTURE0))
            stack.enter_context(gl.bound(GL.SAMPLER_BINDING, "glBindSampler", 0, 0))
            stack.enter_context(bind(gl, self._target, self._texture))
            buffer = stack.enter_context(_storage_buffer(gl))
            for codec, words in self._planes():
                if self._mask & _STENCIL:
                    mode = GL.STENCIL_INDEX if codec == "STENCIL" else GL.DEPTH_COMPONENT
                    gl.glTexParameteri(self._target, GL.DEPTH_STENCIL_TEXTURE_MODE, mode)
                size = width * height * words * 4
                gl.glNamedBufferData(buffer, size, None, GL.STREAM_COPY)
                gl.glBindBufferBase(GL.SHADER_STORAGE_BUFFER, 0, buffer)
                program = own_program(gl, "read_samples.comp", defines=f"#define {codec}\n")
                with using(gl, program):
                    for sample in range(samples):
                        gl.glUniform1i(0, sample)
                        gl.glDispatchCompute(-(-width // 16), -(-height // 16), 1)
                        data += buffers.read(gl, buffer, 0, size)
                gl.glDeleteProgram(program)
        return 0, 0, data

    def write(self, layout: int, kind: int, data: bytes) -> None:
        """A multisample stage is written only while the context has its initial drawing state."""
        gl, (*_, width, height, samples, _) = self._gl, self._surface
        if not samples:
            with bind(gl, self._target, self._texture), plain(gl, "UNPACK"):
                Level(gl, self._target, 0).write(layout, kind, data)
            return
        if len(data) != width * height * samples * 4 * sum(words for _, words in self._planes()):
            raise ValueError("samples do not fit their image")
        with _storage_buffer(gl) as buffer, gl.temporary("vertex_array") as vertices:
            gl.glBindVertexArray(vertices)
            gl.glBindFramebuffer(GL.DRAW_FRAMEBUFFER, self._framebuffer)
            gl.glViewport(0, 0, width, height)
            gl.glDepthFunc(GL.ALWAYS)
            gl.glStencilFunc(GL.ALWAYS, 0xFF, 0xFF)
            gl.glStencilOp(GL.REPLACE, GL.REPLACE, GL.REPLACE)
            gl.glClear(_STENCIL)
            gl.glEnable(GL.SAMPLE_MASK)
            offset = 0
            for codec, words in self._planes():
                size = width * height * words * 4
                defines = f"#define {codec}\n"
                program = own_program(gl, "fullscreen.vert", "write_samples.frag", defines=defines)
                test = {"DEPTH": GL.DEPTH_TEST, "STENCIL": GL.STENCIL_TEST}
                gl.glEnable(test.get(codec, GL.FRAMEBUFFER_SRGB))
                gl.glUseProgram(program)
                for sample in range(samples):
                    gl.glNamedBufferData(buffer, size, data[offset : offset + size], GL.STREAM_DRAW)
                    gl.glBindBufferBase(GL.SHADER_STORAGE_BUFFER, 0, buffer)
                    gl.glSampleMaski(0, 1 << sample)
                    # A shader cannot set the stencil, so it discards where a bit is to stay clear.
                    for bit in range(8 if codec == "STENCIL" else 1):
                        gl.glStencilMask(1 << bit)
                        gl.glUniform2i(0, width, bit)
                        gl.glDrawArrays(GL.TRIANGLES, 0, 3)
                    gl.glFinish()  # llvmpipe would let the next upload overtake these draws
                    offset += size
                gl.glStencilMask(0xFF)
                gl.glUseProgram(0)
                gl.glDisable(test.get(codec, GL.FRAMEBUFFER_SRGB))
                gl.glDeleteProgram(program)
            gl.glDisable(GL.SAMPLE_MASK)


def indexed_binding(gl: Api, stem: str, index: int) -> tuple[int, int, int]:
    """The buffer, start and size at one index of a target such as "UNIFORM_BUFFER"."""
    name, start, size = (
        gl.one("glGetInteger64i_v", getattr(GL, f"{stem}_{part}"), index)
        for part in ("BINDING", "START", "SIZE")
    )
    return name, start, size


def binding_call(target: int, index: int, name: int, start: int, size: int) -> Call:
    if name and size > 0:
        return "glBindBufferRange", target, index, name, start, size
    return "glBindBufferBase", target, index, name


@contextmanager
def _storage_buffer(gl: Api) -> Iterator[int]:
    """A buffer that may be bound to storage slot 0, which is put back afterwards."""
    target = GL.SHADER_STORAGE_BUFFER
    undo = binding_call(target, 0, *indexed_binding(gl, "SHADER_STORAGE_BUFFER", 0))
    with gl.bound(GL.SHADER_STORAGE_BUFFER_BINDING, "glBindBuffer", target, 0):
        with gl.temporary("buffer") as buffer:
            yield buffer
        gl.run([undo])
