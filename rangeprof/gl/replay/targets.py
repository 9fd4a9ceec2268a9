"""Names that a person can place for what a piece of work draws to and with."""

import re
from collections.abc import Callable

from ..api import Api
from ..snapshot.framebuffers import Attachment, attachments
from ..snapshot.textures import renderbuffer_surface
from ..table import enums as GL
from ..table import roles
from ..table.commands import Call
from .outline import Work

_FORMAT_NAME = re.compile(
    r"(S?RG?B?A?|DEPTH(_COMPONENT|_STENCIL)?|STENCIL_INDEX|LUMINANCE(_ALPHA)?|ALPHA|INTENSITY)"
    r"(\d\w*)?|COMPRESSED_(?!TEXTURE)\w+"
)
_FORMATS = {0x83F0: "DXT1", 0x83F1: "DXT1", 0x83F2: "DXT3", 0x83F3: "DXT5"} | {
    value: re.sub("^COMPRESSED_|_COMPONENT|_INDEX", "", name)
    for name, value in vars(GL).items()
    if _FORMAT_NAME.fullmatch(name)
}
REDEFINES = re.compile(r"gl(?!Bind|Blit|Clear)\w*(Framebuffer|Storage|TexImage|Label)\w*|@switch")
Window = tuple[int, tuple[int, int] | None]  # the number of the one in use, and its size if any


def format_name(internal: int) -> str:
    return _FORMATS.get(internal, hex(internal))


class Targets:
    def __init__(self, gl: Api, title: Callable[[int], str], window: Callable[[], Window]) -> None:
        """`title` names a program that has no label."""
        self._gl, self._title, self._window = gl, title, window
        self._known: dict[int, tuple[object, str]] = {}

    def saw(self, name: str) -> None:
        if self._known and REDEFINES.fullmatch(name):
            self._known.clear()

    def describe(self, work: Work, args: Call) -> None:
        """Just before it runs."""
        if work.role in (roles.DRAW, roles.CLEAR, roles.BLIT):
            framebuffer = drawn_framebuffer(self._gl, work, args)
            if framebuffer not in self._known:
                self._known[framebuffer] = self._target(framebuffer)
            work.target = self._known[framebuffer]
        if work.role in (roles.DRAW, roles.DISPATCH):
            work.program = self._program()

    def _label(self, kind: str, name: int) -> str:
        return self._gl.label(kind, name).decode(errors="replace")

    def _program(self) -> tuple[object, str]:
        if program := self._gl.integer(GL.CURRENT_PROGRAM):
            return program, self._label("program", program) or self._title(program)
        if pipeline := self._gl.integer(GL.PROGRAM_PIPELINE_BINDING):
            return -pipeline, self._label("program_pipeline", pipeline) or "program pipeline"
        return 0, "fixed function"

    def _target(self, framebuffer: int) -> tuple[object, str]:
        if not framebuffer:
            number, size = self._window()
            return number, "window {}×{}".format(*size) if size else "no target"
        attached = tuple(attachments(self._gl, framebuffer))
        images = [image_of(self._gl, each) for each in attached]
        label = self._label("framebuffer", framebuffer)
        if attached and not label:
            label = self._label(attached[0].kind, attached[0].name)
        if not label and images:
            formats = [format_name(internal) for _, _, internal in images]
            more = len({(each.kind, each.name) for each in attached}) - 1
            label = f"{images[0][0]}×{images[0][1]} {formats[0]}" + f"+{more}" * (more > 1)
        return attached, label or "no attachments"


def drawn_framebuffer(gl: Api, work: Work, args: Call) -> int:
    if "NamedFramebuffer" in work.call:
        name = args[work.role == roles.BLIT]
        return int(name if isinstance(name, int) else name.value)  # in a replay, a cell
    return gl.integer(GL.DRAW_FRAMEBUFFER_BINDING)


def image_of(gl: Api, attachment: Attachment) -> tuple[int, ...]:
    """Its width, height and format."""
    if attachment.kind == "renderbuffer":
        surface = renderbuffer_surface(gl, attachment.name)
        return surface.width, surface.height, surface.format
    return tuple(
        gl.one("glGetTextureLevelParameteriv", attachment.name, attachment.level, pname)
        for pname in (GL.TEXTURE_WIDTH, GL.TEXTURE_HEIGHT, GL.TEXTURE_INTERNAL_FORMAT)
    )
