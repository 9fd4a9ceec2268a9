"""A deferred renderer: shadow map, G-buffer, ambient occlusion, lighting, bloom, tone mapping."""

import math

import app
import deferred_scene as scene
import moderngl
import numpy as np
import programs
from bloom import Bloom
from matrices import Matrix, Vec3, look_at, orthographic, perspective, to_bytes
from programs import ScreenPass, set_uniforms
from targets import Target, color_texture, depth_texture, halved

FRAME_RATE = 60
NEAR, FAR = 1.0, 500.0


class WastefulLighting(ScreenPass):
    """The lighting pass with a needless loop in its shader, for `rangeprof check` to find."""

    def __init__(self, ctx: moderngl.Context, turns: int) -> None:
        waste = programs.source("deferred/waste.glsl").replace("TURNS", str(turns))
        line = "    float range = distance"
        self.program = ctx.program(
            vertex_shader=programs.source("common/fullscreen.vert"),
            fragment_shader=programs.source("deferred/lighting.frag").replace(line, waste + line),
        )
        self.program.label = "lighting"
        self._triangle = ctx.vertex_array(self.program, [])


class DeferredRenderer:
    """Draws the temple scene, with one debug group for each pass."""

    def __init__(
        self,
        ctx: moderngl.Context,
        size: app.Size,
        shadow_size: int,
        ssao_samples: int,
        wasted_turns: int = 0,
        extra_draw: bool = False,
    ) -> None:
        self.ctx = ctx
        self.wasted_turns, self.extra_draw = wasted_turns, extra_draw
        self.ssao_samples = ssao_samples
        self.still_props = scene.still_props()
        self.projection = perspective(math.radians(38), size[0] / size[1], NEAR, FAR)
        self.sun_matrix = orthographic(30, 13, 60) @ look_at(scene.SUN_DIRECTION, (0, 0, 0))
        self._create_targets(size, shadow_size)
        self._create_programs()
        self._upload_meshes()
        self.bloom = Bloom(ctx, size, threshold=1.0)

    def _create_targets(self, size: app.Size, shadow_size: int) -> None:
        ctx = self.ctx
        self.shadow_map = depth_texture(ctx, (shadow_size, shadow_size), "shadow map")
        self.shadow_map.compare_func = "<="
        self.shadow_map.filter = moderngl.LINEAR, moderngl.LINEAR
        self.shadow_buffer = ctx.framebuffer(depth_attachment=self.shadow_map)
        self.shadow_buffer.label = "shadow map"

        self.albedo = color_texture(ctx, size, "f1", "albedo and roughness")
        self.normal = color_texture(ctx, size, "f2", "normal and emission")
        self.depth = depth_texture(ctx, size, "depth")
        self.gbuffer = ctx.framebuffer([self.albedo, self.normal], self.depth)
        self.gbuffer.label = "gbuffer"

        self.noisy_occlusion = Target(ctx, halved(size), "f1", "noisy occlusion", components=1)
        self.occlusion = Target(ctx, halved(size), "f1", "occlusion", components=1)
        self.hdr = Target(ctx, size, "f2", "hdr")
        self.ldr = Target(ctx, size, "f1", "ldr")

    def _create_programs(self) -> None:
        ctx = self.ctx
        self.shadow_program = programs.load(
            ctx, "deferred/shadow.vert", "deferred/shadow.frag", "shadow"
        )
        self.gbuffer_program = programs.load(
            ctx, "deferred/gbuffer.vert", "deferred/gbuffer.frag", "gbuffer"
        )
        self.ssao = ScreenPass(ctx, "deferred/ssao.frag", "ssao")
        self.ssao_blur = ScreenPass(ctx, "deferred/ssao_blur.frag", "ssao blur")
        self.lighting = (
            WastefulLighting(ctx, self.wasted_turns)
            if self.wasted_turns
            else ScreenPass(ctx, "deferred/lighting.frag", "lighting")
        )
        self.tonemap = ScreenPass(ctx, "common/tonemap.frag", "tonemap")
        self.antialias = ScreenPass(ctx, "deferred/antialias.frag", "antialias")

    def _upload_meshes(self) -> None:
        self.shadow_arrays: dict[str, moderngl.VertexArray] = {}
        self.gbuffer_arrays: dict[str, moderngl.VertexArray] = {}
        for name, mesh in scene.build_meshes().items():
            vertices, indices = mesh.upload(self.ctx)
            vertices.label, indices.label = f"{name} vertices", f"{name} indices"
            self.shadow_arrays[name] = self.ctx.vertex_array(
                self.shadow_program, [(vertices, "3f 12x", "a_position")], indices
            )
            self.gbuffer_arrays[name] = self.ctx.vertex_array(
                self.gbuffer_program, [(vertices, "3f 3f", "a_position", "a_normal")], indices
            )

    def render(self, frame: int, screen: moderngl.Framebuffer) -> None:
        """Draw one frame."""
        time = frame / FRAME_RATE
        eye, target = scene.camera(time)
        view = look_at(eye, target)
        lamps = scene.lamps(time)
        solids = scene.orrery(time) + self.still_props

        with self.ctx.debug_scope("shadow"):
            self._draw_shadow_map(solids)
        with self.ctx.debug_scope("gbuffer"):
            self._draw_gbuffer([lamp.prop() for lamp in lamps] + solids, view)
        with self.ctx.debug_scope("ssao"):
            self._draw_occlusion(view)
        with self.ctx.debug_scope("lighting"):
            self._draw_lighting(lamps, eye, view)
        with self.ctx.debug_scope("bloom"):
            with self.ctx.debug_scope("downsample"):
                self.bloom.downsample(self.hdr.texture)
            with self.ctx.debug_scope("upsample"):
                self.bloom.upsample()
        with self.ctx.debug_scope("tonemap"):
            self._draw_final_image(screen)

    def _draw_shadow_map(self, props: list[scene.Prop]) -> None:
        self.shadow_buffer.use()
        self.shadow_buffer.clear()
        self.ctx.enable_only(moderngl.DEPTH_TEST)
        for prop in props:
            set_uniforms(self.shadow_program, u_transform=to_bytes(self.sun_matrix @ prop.model))
            self.shadow_arrays[prop.mesh].render()
        if self.extra_draw:
            self.shadow_arrays[props[-1].mesh].render(vertices=3)

    def _draw_gbuffer(self, props: list[scene.Prop], view: Matrix) -> None:
        self.gbuffer.use()
        self.gbuffer.clear()
        self.ctx.enable_only(moderngl.DEPTH_TEST)
        set_uniforms(self.gbuffer_program, u_view_projection=to_bytes(self.projection @ view))
        for prop in props:
            material = prop.material
            set_uniforms(
                self.gbuffer_program,
                u_model=to_bytes(prop.model),
                u_color=material.color,
                u_roughness=material.roughness,
                u_emission=material.emission,
                u_patterns=(material.ripples, material.strata),
            )
            self.gbuffer_arrays[prop.mesh].render()

    def _draw_occlusion(self, view: Matrix) -> None:
        self.ctx.enable_only(moderngl.NOTHING)
        self.noisy_occlusion.framebuffer.use()
        self.ssao.draw(
            u_depth=self.depth,
            u_normal=self.normal,
            u_view=to_bytes(view),
            u_projection=to_bytes(self.projection),
            u_samples=self.ssao_samples,
        )
        self.occlusion.framebuffer.use()
        self.ssao_blur.draw(u_source=self.noisy_occlusion.texture)

    def _draw_lighting(self, lamps: list[scene.Lamp], eye: Vec3, view: Matrix) -> None:
        unproject = to_bytes(np.linalg.inv(self.projection @ view))
        self.hdr.framebuffer.use()
        self.lighting.draw(
            u_albedo=self.albedo,
            u_normal=self.normal,
            u_depth=self.depth,
            u_occlusion=self.occlusion.texture,
            u_shadow_map=self.shadow_map,
            u_unproject=unproject,
            u_eye=eye,
            u_sun=scene.SUN_DIRECTION,
            u_sun_matrix=to_bytes(self.sun_matrix),
            u_lamp_positions=[lamp.position for lamp in lamps],
            u_lamp_colors=[tuple(lamp.power * c for c in lamp.color) for lamp in lamps],
        )

    def _draw_final_image(self, screen: moderngl.Framebuffer) -> None:
        self.ldr.framebuffer.use()
        self.tonemap.draw(u_image=self.hdr.texture, u_bloom=self.bloom.texture, u_glow=0.14)
        screen.use()
        self.antialias.draw(u_image=self.ldr.texture)


def main() -> None:
    """Parse the options and run the demo."""
    parser = app.option_parser(__doc__)
    parser.add_argument(
        "--shadow-size",
        type=app.positive_int,
        default=1024,
        metavar="N",
        help="side of the shadow map in texels (default: %(default)s)",
    )
    parser.add_argument(
        "--ssao-samples",
        type=app.positive_int,
        default=12,
        metavar="N",
        help="ambient occlusion samples for each pixel (default: %(default)s)",
    )
    planted = parser.add_argument_group("regressions, for `rangeprof check` to find")
    planted.add_argument(
        "--slow-lighting",
        type=app.positive_int,
        default=0,
        metavar="N",
        help="waste N turns of a loop in the lighting shader",
    )
    planted.add_argument("--extra-draw", action="store_true", help="draw one shadow triangle again")
    o = parser.parse_args()
    settings = o.shadow_size, o.ssao_samples, o.slow_lighting, o.extra_draw
    app.run("Deferred", o, lambda ctx, size: DeferredRenderer(ctx, size, *settings))


if __name__ == "__main__":
    main()
