"""A wide glow from a pyramid of ever smaller blurred images."""

import itertools

import moderngl
from app import Size
from programs import ScreenPass
from targets import Target, halved

LEVELS = 6


class Bloom:
    """Call `downsample`, then `upsample`; `texture` then holds the sum of all levels."""

    def __init__(self, ctx: moderngl.Context, size: Size, threshold: float) -> None:
        self._ctx = ctx
        self._threshold = threshold
        self._levels = [
            Target(ctx, halved(size, level + 1), "f2", f"bloom {level}") for level in range(LEVELS)
        ]
        self._down = ScreenPass(ctx, "common/bloom_down.frag", "bloom downsample")
        self._up = ScreenPass(ctx, "common/bloom_up.frag", "bloom upsample")
        self.texture = self._levels[0].texture

    def downsample(self, image: moderngl.Texture) -> None:
        """Fill the pyramid with the part of `image` that is brighter than the threshold."""
        self._ctx.enable_only(moderngl.NOTHING)
        threshold = self._threshold
        for level in self._levels:
            level.framebuffer.use()
            self._down.draw(u_source=image, u_threshold=threshold)
            image, threshold = level.texture, 0.0

    def upsample(self) -> None:
        """Add each level to the next larger one."""
        self._ctx.enable_only(moderngl.BLEND)
        self._ctx.blend_func = moderngl.ONE, moderngl.ONE
        for small, large in itertools.pairwise(reversed(self._levels)):
            large.framebuffer.use()
            self._up.draw(u_source=small.texture)
        self._ctx.enable_only(moderngl.NOTHING)
