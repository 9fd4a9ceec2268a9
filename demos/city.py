"""A city at dusk from thousands of small draws, with no debug groups and no labels."""

import math

import app
import city_scene as scene
import moderngl
import numpy as np
import programs
from matrices import Matrix, Vec3, look_at, perspective, to_bytes
from programs import ScreenPass, set_uniforms
from targets import Target, halved

FRAME_RATE = 60
REFLECTED_SHARE = 0.3  # Of the object draws, the share that goes to the reflection.


class City:
    """Draws the reflection, the city and the final image, each into its own framebuffer."""

    def __init__(self, ctx: moderngl.Context, size: app.Size, draws: int) -> None:
        self.ctx = ctx
        self.projection = perspective(math.radians(36), size[0] / size[1], 5, 2500)
        self.reflection = Target(ctx, halved(size), "f2", depth=True)
        self.image = Target(ctx, size, "f2", depth=True)

        self.sky = ScreenPass(ctx, "city/sky.frag")
        self.present = ScreenPass(ctx, "city/present.frag")
        self.water_program = programs.load(ctx, "city/water.vert", "city/water.frag")
        self.water = ctx.vertex_array(self.water_program, [])
        self.object_program = programs.load(ctx, "city/object.vert", "city/object.frag")
        self.arrays: dict[str, moderngl.VertexArray] = {}
        for name, mesh in scene.build_meshes().items():
            vertices, indices = mesh.upload(ctx)
            self.arrays[name] = ctx.vertex_array(
                self.object_program, [(vertices, "3f 3f", "a_position", "a_normal")], indices
            )

        reflected = int(draws * REFLECTED_SHARE)
        self.parts = scene.build_city(draws - reflected)
        self.reflected_parts = self.parts[:reflected]

    def render(self, frame: int, screen: moderngl.Framebuffer) -> None:
        """Draw one frame."""
        time = frame / FRAME_RATE
        eye, target = scene.camera(time)
        view_projection = self.projection @ look_at(eye, target)
        self.draw_reflection(eye, view_projection)
        self.draw_city(eye, view_projection, time)
        self.draw_final_image(screen)

    def draw_reflection(self, eye: Vec3, view_projection: Matrix) -> None:
        """Draw the waterfront upside down, at half size."""
        self.reflection.framebuffer.use()
        self.reflection.framebuffer.clear()
        self._draw_parts(self.reflected_parts, eye, view_projection, mirror=-1.0)
        self._draw_sky(eye, view_projection, mirror=-1.0)

    def draw_city(self, eye: Vec3, view_projection: Matrix, time: float) -> None:
        """Draw every object, the water and the sky."""
        self.image.framebuffer.use()
        self.image.framebuffer.clear()
        self._draw_parts(self.parts, eye, view_projection, mirror=1.0)
        set_uniforms(
            self.water_program,
            u_view_projection=to_bytes(view_projection),
            u_reflection=self.reflection.texture,
            u_time=time,
        )
        self.water.render(moderngl.TRIANGLE_STRIP, vertices=4)
        self._draw_sky(eye, view_projection, mirror=1.0)

    def draw_final_image(self, screen: moderngl.Framebuffer) -> None:
        """Add the glow and map the image to the display."""
        screen.use()
        self.ctx.enable_only(moderngl.NOTHING)
        self.image.texture.build_mipmaps(max_level=3)
        self.present.draw(u_image=self.image.texture)

    def _draw_parts(
        self, parts: list[scene.Part], eye: Vec3, view_projection: Matrix, mirror: float
    ) -> None:
        self.ctx.enable_only(moderngl.DEPTH_TEST | moderngl.CULL_FACE)
        self.ctx.front_face = "ccw" if mirror > 0 else "cw"
        program = self.object_program
        set_uniforms(
            program, u_view_projection=to_bytes(view_projection), u_eye=eye, u_mirror=mirror
        )
        for part in parts:
            set_uniforms(
                program,
                u_model=to_bytes(part.model),
                u_color=part.color,
                u_windows=part.windows,
                u_seed=part.seed,
            )
            self.arrays[part.mesh].render()
        self.ctx.disable(moderngl.CULL_FACE)

    def _draw_sky(self, eye: Vec3, view_projection: Matrix, mirror: float) -> None:
        self.ctx.depth_func = "<="  # The sky lies on the far plane.
        unproject = to_bytes(np.linalg.inv(view_projection))
        self.sky.draw(u_unproject=unproject, u_eye=eye, u_mirror=mirror)


def main() -> None:
    """Parse the options and run the demo."""
    parser = app.option_parser(__doc__)
    parser.add_argument(
        "--draws",
        type=app.positive_int,
        default=2000,
        metavar="N",
        help="object draws in a frame, reflections included (default: %(default)s)",
    )
    options = parser.parse_args()
    app.run("City", options, lambda ctx, size: City(ctx, size, options.draws))


if __name__ == "__main__":
    main()
