"""The deferred demo, which draws its own pass timings on screen through a rangeprof.Session."""

import os
import time
from contextlib import suppress

import app
import moderngl
from deferred import DeferredRenderer
from PIL import Image, ImageDraw, ImageFont
from programs import ScreenPass

import rangeprof

# Lets a session see debug groups under drivers that would otherwise bypass it.
os.environ.setdefault("__GLVND_DISALLOW_PATCHING", "1")

WIDTH, HEIGHT, LINE, MARGIN = 310, 206, 16, 8
GPU_COLUMN, CPU_COLUMN, BAR_LEFT = 150, 200, 212
REDRAW_S = 0.25
INK, DIM, BAR, BACK = "#f2f2f2", "#a8b0bc", "#f0a848", "#10141cd8"


class Timings:
    """Draws the scene, and over it the latest figures that the GPU has finished."""

    def __init__(self, ctx: moderngl.Context, size: app.Size) -> None:
        self.ctx = ctx
        self.scene = DeferredRenderer(ctx, size, shadow_size=1024, ssao_samples=12)
        self.panel = ctx.texture((WIDTH, HEIGHT), 4, bytes(4 * WIDTH * HEIGHT))
        self.overlay = ScreenPass(ctx, "timings/panel.frag", "timings")
        self.font = ImageFont.load_default()
        self.drawn_at = 0.0
        self.session = rangeprof.Session()
        with suppress(rangeprof.CannotMeasureError):
            self.session.add("gpu_idle", "power_w")

    def render(self, frame: int, screen: moderngl.Framebuffer) -> None:
        """Draw one frame."""
        self.scene.render(frame, screen)
        with rangeprof.range("timings"):
            if time.monotonic() - self.drawn_at > REDRAW_S:
                self._update_panel()
            screen.viewport = MARGIN, screen.height - MARGIN - HEIGHT, WIDTH, HEIGHT
            self.ctx.enable_only(moderngl.BLEND)
            self.ctx.blend_func = moderngl.SRC_ALPHA, moderngl.ONE_MINUS_SRC_ALPHA
            self.overlay.draw(u_panel=self.panel)
            screen.viewport = 0, 0, *screen.size
        rangeprof.frame()

    def _update_panel(self) -> None:
        latest = self.session.latest
        if latest is None:
            return
        self.drawn_at = time.monotonic()
        image = Image.new("RGBA", (WIDTH, HEIGHT), BACK)
        pen = ImageDraw.Draw(image)

        def line(y: int, color: str, name: str, gpu: str = "", cpu: str = "") -> None:
            pen.text((MARGIN, y), name, color, self.font)
            for text, right in (gpu, GPU_COLUMN), (cpu, CPU_COLUMN):
                pen.text((right - pen.textlength(text, self.font), y), text, color, self.font)

        line(MARGIN, DIM, f"frame {latest.number}, ms", "GPU", "CPU")
        for row, (path, times) in enumerate(latest.ranges.items(), 1):
            y, name = MARGIN + row * LINE, "   " * len(path) + (path[-1] if path else "all")
            line(y, INK, name, f"{times.gpu_time_ns / 1e6:.2f}", f"{times.cpu_time_ns / 1e6:.2f}")
            length = (WIDTH - MARGIN - BAR_LEFT) * times.gpu_time_ns / max(1, latest.gpu_time_ns)
            pen.rectangle((BAR_LEFT, y + 3, BAR_LEFT + length, y + 10), BAR)
        sampled = (f"{name} {v:.0f}" for name, v in self.session.sample().items() if v is not None)
        footer = "    ".join([f"limited by the {latest.limit.upper()}", *sampled])
        line(HEIGHT - MARGIN - 12, DIM, footer)
        self.panel.write(image.tobytes())


if __name__ == "__main__":
    app.run("Timings", app.option_parser(__doc__).parse_args(), Timings)
