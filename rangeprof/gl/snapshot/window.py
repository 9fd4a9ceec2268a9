"""The default framebuffer."""

from ..api import Api
from ..rpcap import Keep
from ..table import enums as GL
from ..table.commands import Call
from .surfaces import Surface, surface_contents, window_buffer
from .transfer import sized_format

_COLOUR = "red", "green", "blue", "alpha"


def describe(gl: Api, width: int, height: int) -> dict[str, int] | None:
    """Its size, bits and samples, or None if the context has none."""
    if not width or not height:
        return None

    def get(attachment: int, part: str) -> int:
        pname = getattr(GL, f"FRAMEBUFFER_ATTACHMENT_{part.upper()}")
        return int(gl.one("glGetNamedFramebufferAttachmentParameteriv", 0, attachment, pname))

    colour = window_buffer(gl)
    with gl.framebuffer("DRAW", 0):
        # This clears nothing. Without it, Mesa 22 would take in a resize of the window during our
        # blit, and go on to give the program's shaders the old height.
        gl.glClear(0)
        samples = gl.integer(GL.SAMPLES)
    return {
        "width": width,
        "height": height,
        **{channel: get(colour, f"{channel}_size") for channel in _COLOUR},
        "depth": get(GL.DEPTH, "depth_size"),
        "stencil": get(GL.STENCIL, "stencil_size"),
        "samples": samples,
        "floating": int(get(colour, "component_type") == GL.FLOAT),
        "srgb": int(get(colour, "color_encoding") == GL.SRGB),
        "double": int(colour == GL.BACK_LEFT),
    }


def contents(gl: Api, window: dict[str, int], keep: Keep) -> list[Call]:
    red, green, blue, alpha = (window[channel] for channel in _COLOUR)
    formats = [sized_format(red, green, blue, alpha, 0, 0, floating=bool(window["floating"]))]
    if window["depth"] or window["stencil"]:
        formats.append(sized_format(0, 0, 0, 0, window["depth"], window["stencil"], floating=False))
    shape = window["width"], window["height"], window["samples"]
    surfaces = [Surface("window", 0, -1, *shape, internal) for internal in formats]
    return [call for surface in surfaces for call in surface_contents(gl, surface, keep)]
