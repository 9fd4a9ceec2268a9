"""Textures and framebuffers to render into."""

import moderngl
from app import Size


def halved(size: Size, times: int = 1) -> Size:
    """Halve a size, down to one pixel."""
    return max(size[0] >> times, 1), max(size[1] >> times, 1)


def color_texture(
    ctx: moderngl.Context, size: Size, dtype: str, label: str | None = None, components: int = 4
) -> moderngl.Texture:
    """Create a clamped, linearly filtered texture."""
    texture = ctx.texture(size, components, dtype=dtype)
    texture.repeat_x = texture.repeat_y = False
    if label:
        texture.label = label
    return texture


def depth_texture(ctx: moderngl.Context, size: Size, label: str | None = None) -> moderngl.Texture:
    """Create a clamped depth texture that samples as plain, unfiltered values."""
    texture = ctx.depth_texture(size)
    texture.repeat_x = texture.repeat_y = False
    texture.compare_func = ""
    texture.filter = moderngl.NEAREST, moderngl.NEAREST
    if label:
        texture.label = label
    return texture


class Target:
    """A framebuffer with one colour texture and, on request, a depth buffer."""

    def __init__(
        self,
        ctx: moderngl.Context,
        size: Size,
        dtype: str,
        label: str | None = None,
        *,
        components: int = 4,
        depth: bool = False,
    ) -> None:
        self.texture = color_texture(ctx, size, dtype, label, components)
        self.framebuffer = ctx.framebuffer(
            self.texture, ctx.depth_renderbuffer(size) if depth else None
        )
        if label:
            self.framebuffer.label = label
