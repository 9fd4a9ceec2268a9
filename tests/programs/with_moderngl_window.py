"""moderngl-window's loop and geometry."""

import moderngl_window as mglw
from moderngl_window import geometry


class Cube(mglw.WindowConfig):
    window_size, log_level = (200, 150), 40

    def __init__(self, **options):
        super().__init__(**options)
        self.cube = geometry.cube()
        self.program = self.ctx.program(
            """#version 330
            in vec3 in_position, in_normal; uniform float t; out vec3 n;
            void main() { n = in_normal; gl_Position = vec4(in_position + in_position.yzx * t, 1.2); }""",
            "#version 330\nin vec3 n; out vec4 c; void main() { c = vec4(abs(n), 1); }",
        )

    def on_render(self, time, frame_time):
        self.ctx.enable(self.ctx.DEPTH_TEST)
        self.program["t"] = self.wnd.frames / 9
        self.cube.render(self.program)
        if self.wnd.frames == 6:
            self.wnd.close()


mglw.run_window_config(Cube, args=["--vsync", "0"])
