"""Where drawing goes: framebuffers and transform feedback objects."""

from collections.abc import Iterator
from typing import NamedTuple

from ..api import Api
from ..rpcap import Resource
from ..table import enums as GL
from ..table.commands import Call
from ..table.names import pack
from .reading import Reader
from .transfer import FACES, dimensions

_DEFAULTS = " ".join(
    f"FRAMEBUFFER_DEFAULT_{part}"
    for part in ("WIDTH", "HEIGHT", "LAYERS", "SAMPLES", "FIXED_SAMPLE_LOCATIONS")
)


class Attachment(NamedTuple):
    point: int
    kind: str
    name: int
    level: int = 0
    layer: int = -1  # or a cube's face; -1 for the whole level


def attachments(gl: Api, framebuffer: int) -> Iterator[Attachment]:
    colours = range(
        GL.COLOR_ATTACHMENT0, GL.COLOR_ATTACHMENT0 + gl.integer(GL.MAX_COLOR_ATTACHMENTS)
    )
    for point in (*colours, GL.DEPTH_ATTACHMENT, GL.STENCIL_ATTACHMENT):

        def get(part: str, point: int = point) -> int:
            pname = getattr(GL, f"FRAMEBUFFER_ATTACHMENT_{part}")
            return int(
                gl.one("glGetNamedFramebufferAttachmentParameteriv", framebuffer, point, pname)
            )

        kind = get("OBJECT_TYPE")
        if kind == GL.RENDERBUFFER:
            yield Attachment(point, "renderbuffer", get("OBJECT_NAME"))
        elif kind == GL.TEXTURE:
            name, layer, face = get("OBJECT_NAME"), -1, get("TEXTURE_CUBE_MAP_FACE")
            if not get("LAYERED"):
                target = gl.texture_target(name)
                if target == GL.TEXTURE_CUBE_MAP:
                    layer = FACES.index(face)
                elif dimensions(target) == 3 or target == GL.TEXTURE_1D_ARRAY:
                    layer = get("TEXTURE_LAYER")
            yield Attachment(point, "texture", name, get("TEXTURE_LEVEL"), layer)


def selected_buffers(gl: Api, name: int) -> list[Call]:
    with (
        gl.framebuffer("DRAW", name),
        gl.framebuffer("READ", name),
    ):
        drawn = [gl.integer(GL.DRAW_BUFFER0 + i) for i in range(gl.integer(GL.MAX_DRAW_BUFFERS))]
        read = gl.integer(GL.READ_BUFFER)
    while len(drawn) > 1 and not drawn[-1]:
        drawn.pop()
    many = "glNamedFramebufferDrawBuffers", name, len(drawn), pack(*drawn)
    return [
        many if name else ("glNamedFramebufferDrawBuffer", 0, drawn[0]),
        ("glNamedFramebufferReadBuffer", name, read),
    ]


def describe(gl: Api, name: int) -> Resource:
    reader = Reader(gl)
    reader.add("glCreateFramebuffers", 1, pack(name))
    for point, kind, image, level, layer in attachments(gl, name):
        if kind == "renderbuffer":
            reader.add("glNamedFramebufferRenderbuffer", name, point, GL.RENDERBUFFER, image)
        elif layer < 0:
            reader.add("glNamedFramebufferTexture", name, point, image, level)
        else:
            reader.add("glNamedFramebufferTextureLayer", name, point, image, level, layer)
    getter = "glGetNamedFramebufferParameteriv"
    reader.parameters("glNamedFramebufferParameteri", getter, (name,), 1, _DEFAULTS)
    return Resource("framebuffer", name, reader.calls + selected_buffers(gl, name), [])


def describe_feedback(gl: Api, name: int) -> Resource:
    build: list[Call] = [("glCreateTransformFeedbacks", 1, pack(name))] if name else []
    limits = GL.MAX_TRANSFORM_FEEDBACK_BUFFERS, GL.MAX_TRANSFORM_FEEDBACK_SEPARATE_ATTRIBS  # ES's
    for index in range(max(map(gl.integer, limits))):
        buffer = gl.one(
            "glGetTransformFeedbacki_v", name, GL.TRANSFORM_FEEDBACK_BUFFER_BINDING, index
        )
        start, size = (
            gl.one("glGetTransformFeedbacki64_v", name, pname, index)
            for pname in (GL.TRANSFORM_FEEDBACK_BUFFER_START, GL.TRANSFORM_FEEDBACK_BUFFER_SIZE)
        )
        if buffer and size > 0:
            build.append(("glTransformFeedbackBufferRange", name, index, buffer, start, size))
        else:
            build.append(("glTransformFeedbackBufferBase", name, index, buffer))
    return Resource("transform_feedback", name, build, [])
