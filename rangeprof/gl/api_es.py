"""An OpenGL ES context, with the few desktop functions that reading its state takes."""

import ctypes as ct
from contextlib import AbstractContextManager, ExitStack
from functools import partial
from typing import Any

from .api import TEXTURE_BINDINGS, Api
from .table import enums as GL

# For each class of object: the query for a binding that can be borrowed, its setter and its target.
_BINDINGS = {
    "Buffer": (GL.COPY_WRITE_BUFFER_BINDING, "glBindBuffer", GL.COPY_WRITE_BUFFER),
    "Framebuffer": (GL.READ_FRAMEBUFFER_BINDING, "glBindFramebuffer", GL.READ_FRAMEBUFFER),
    "Renderbuffer": (GL.RENDERBUFFER_BINDING, "glBindRenderbuffer", GL.RENDERBUFFER),
    "TransformFeedback": (
        GL.TRANSFORM_FEEDBACK_BINDING,
        "glBindTransformFeedback",
        GL.TRANSFORM_FEEDBACK,
    ),
}


class EsApi(Api):
    def __getattr__(self, name: str) -> Any:
        """Direct state access becomes a bind, the older function, and a bind back."""
        for stem in _BINDINGS:
            if name == f"glCreate{stem}s":
                return getattr(self, f"glGen{stem}s")
            if f"Named{stem}" in name:
                return partial(self._named, stem, getattr(self, name.replace("Named", "")))
        return super().__getattr__(name)

    def _holding(self, stem: str, name: int) -> AbstractContextManager[None]:
        return self.bound(*_BINDINGS[stem], name)

    def _named(self, stem: str, function: Any, name: int, *args: object) -> Any:
        with self._holding(stem, name):
            return function(_BINDINGS[stem][2], *args)

    def glCopyNamedBufferSubData(self, source: int, destination: int, *span: int) -> None:
        with self.bound(GL.COPY_READ_BUFFER_BINDING, "glBindBuffer", GL.COPY_READ_BUFFER, source):
            copy = partial(self.glCopyBufferSubData, GL.COPY_READ_BUFFER)
            self._named("Buffer", copy, destination, *span)

    def glGetNamedBufferSubData(self, buffer: int, offset: int, size: int, out: Any) -> None:
        if address := self.glMapNamedBufferRange(buffer, offset, size, GL.MAP_READ_BIT):
            ct.memmove(out, address, size)
            self.glUnmapNamedBuffer(buffer)

    def glGetTransformFeedbacki_v(self, name: int, *query: object) -> None:
        with self._holding("TransformFeedback", name):
            self.glGetIntegeri_v(*query)

    def glGetTransformFeedbacki64_v(self, name: int, *query: object) -> None:
        with self._holding("TransformFeedback", name):
            self.glGetInteger64i_v(*query)

    def glGetTextureLevelParameteriv(self, texture: int, *query: object) -> None:
        if target := self.texture_target(texture):
            with self.bound(TEXTURE_BINDINGS[target], "glBindTexture", target, texture):
                face = GL.TEXTURE_CUBE_MAP_POSITIVE_X if target == GL.TEXTURE_CUBE_MAP else target
                self.glGetTexLevelParameteriv(face, *query)

    def glGetDoublev(self, pname: int, out: Any) -> None:
        out[:] = self.many(len(out), "glGetFloatv", pname)

    def glGetQueryObjectui64v(self, query: int, pname: int, out: Any) -> None:
        out[0] = self.one("glGetQueryObjectuiv", query, pname)

    def results_to_memory(self) -> AbstractContextManager[Any]:
        return ExitStack()  # ES has no query buffers
