"""A spiral galaxy of compute-shader particles, drawn as additive points with fading trails."""

import math

import app
import moderngl
import numpy as np
import programs
from bloom import Bloom
from matrices import look_at, perspective, rotate, to_bytes
from numpy.typing import NDArray
from programs import ScreenPass, set_uniforms
from targets import Target

FRAME_RATE = 60
DEFAULT_COUNT = 120_000
WORKGROUP_SIZE = 256  # As in simulate.comp.
TRAIL_FADE = 0.16  # The share of the previous frame's light that each frame removes.


def create_stars(count: int) -> NDArray[np.float32]:
    """Return one `Star` of simulate.comp in each row."""
    rng = np.random.default_rng(7)
    in_bulge = rng.random(count) < 0.09
    radius = np.where(in_bulge, rng.gamma(1.5, 0.055, count), rng.gamma(3.4, 0.17, count))
    phase = rng.uniform(0, math.tau, count)
    height = rng.normal(0, np.where(in_bulge, 0.5 * radius, 0.014))
    scatter = rng.normal(0, 0.17, count)

    # Old yellow stars fill the middle, young blue ones the disc, with pink nebulae among them.
    stops = 0.0, 0.2, 0.42, 0.65, 1.3
    palette = np.array(
        [
            (1.0, 0.62, 0.28),
            (1.0, 0.42, 0.16),
            (0.62, 0.28, 0.62),
            (0.14, 0.36, 1.0),
            (0.08, 0.5, 1.0),
        ]
    )
    age = radius * rng.lognormal(0, 0.2, count)
    color = np.stack([np.interp(age, stops, channel) for channel in palette.T], axis=1)
    color *= np.minimum(rng.lognormal(-0.4, 0.9, count), 25)[:, None]
    size = np.full(count, 2.0)

    kind = rng.random(count)
    gas = kind < 0.05
    size[gas] = rng.uniform(12, 26, gas.sum())
    color[gas] *= 15 / color[gas].max(axis=1, keepdims=True)
    nebulae = (kind > 0.997) & (radius > 0.35)
    size[nebulae] = rng.uniform(3, 8, nebulae.sum())
    color[nebulae] = 26.0, 4.0, 10.0

    position = np.zeros((count, 4))
    columns = position, radius, phase, height, scatter, color, size
    return np.column_stack(columns).astype(np.float32)


class Galaxy:
    """Moves the stars in a storage buffer and draws that buffer as points."""

    def __init__(self, ctx: moderngl.Context, size: app.Size, count: int) -> None:
        self.ctx = ctx
        self.count = count
        self.projection = perspective(math.radians(36), size[0] / size[1], 0.1, 20)
        self.pixel_scale = size[1] / 540

        self.stars = ctx.buffer(create_stars(count).tobytes())
        self.stars.label = "stars"
        self.simulation = ctx.compute_shader(programs.source("particles/simulate.comp"))
        self.simulation.label = "simulate"
        self.star_program = programs.load(
            ctx, "particles/star.vert", "particles/star.frag", "stars"
        )
        self.points = ctx.vertex_array(
            self.star_program, [(self.stars, "4f 16x 4f", "a_position", "a_light")]
        )

        self.trails = Target(ctx, size, "f2", "trails")
        self.trails.framebuffer.clear()
        self.fade = ScreenPass(ctx, "particles/fade.frag", "fade")
        self.bloom = Bloom(ctx, size, threshold=0.0)
        self.tonemap = ScreenPass(ctx, "common/tonemap.frag", "tonemap")

    def render(self, frame: int, screen: moderngl.Framebuffer) -> None:
        """Draw one frame."""
        time = frame / FRAME_RATE
        with self.ctx.debug_scope("simulate"):
            self._simulate(time)
        with self.ctx.debug_scope("draw"):
            # The first frame replaces the empty trails, so that it is as bright as the rest.
            self._draw(time, TRAIL_FADE if frame else 1.0)
        with self.ctx.debug_scope("present"):
            self._present(screen)

    def _simulate(self, time: float) -> None:
        self.stars.bind_to_storage_buffer(0)
        set_uniforms(self.simulation, u_count=self.count, u_time=time, u_step=1 / FRAME_RATE)
        self.simulation.run(math.ceil(self.count / WORKGROUP_SIZE))
        self.ctx.memory_barrier(
            moderngl.VERTEX_ATTRIB_ARRAY_BARRIER_BIT | moderngl.SHADER_STORAGE_BARRIER_BIT
        )

    def _draw(self, time: float, fade: float) -> None:
        self.trails.framebuffer.use()
        self.ctx.enable_only(moderngl.BLEND | moderngl.PROGRAM_POINT_SIZE)
        self.ctx.blend_func = moderngl.ONE, moderngl.ONE_MINUS_SRC_ALPHA
        self.fade.draw(u_fade=fade)

        eye = 0.0, 1.6 + 0.3 * math.sin(0.1 * time), 2.3
        view = rotate("z", 0.27) @ look_at(eye, (0, -0.13, 0))
        self.ctx.blend_func = moderngl.ONE, moderngl.ONE
        set_uniforms(
            self.star_program,
            u_view_projection=to_bytes(self.projection @ view),
            u_pixel_scale=self.pixel_scale,
            u_gain=fade * DEFAULT_COUNT / max(self.count, DEFAULT_COUNT / 10),
        )
        self.points.render(moderngl.POINTS)

    def _present(self, screen: moderngl.Framebuffer) -> None:
        self.bloom.downsample(self.trails.texture)
        self.bloom.upsample()
        screen.use()
        self.tonemap.draw(u_image=self.trails.texture, u_bloom=self.bloom.texture, u_glow=0.10)


def main() -> None:
    """Parse the options and run the demo."""
    parser = app.option_parser(__doc__)
    parser.add_argument(
        "--count",
        type=app.positive_int,
        default=DEFAULT_COUNT,
        metavar="N",
        help="number of particles (default: %(default)s)",
    )
    options = parser.parse_args()
    app.run("Particles", options, lambda ctx, size: Galaxy(ctx, size, options.count), 430)


if __name__ == "__main__":
    main()
