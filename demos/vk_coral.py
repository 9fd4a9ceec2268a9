"""Coral grows by reaction and diffusion: an ordinary wgpu program that computes and renders."""

import argparse
import os
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
import wgpu

SHADERS = Path(__file__).parents[1] / "shaders" / "coral"
SIDE = 512


class Coral:
    def __init__(self, canvas: Any, steps: int) -> None:
        adapter = wgpu.gpu.request_adapter_sync(power_preference="high-performance")
        self.device = device = adapter.request_device_sync()
        self.context, self.steps = canvas.get_context("wgpu"), steps
        form = self.context.get_preferred_format(adapter)
        self.context.configure(device=device, format=form)

        usage = "TEXTURE_BINDING|STORAGE_BINDING|COPY_DST"
        size = SIDE, SIDE, 1
        grids = [device.create_texture(size=size, format="rg32float", usage=usage) for _ in "ab"]
        seeds = np.kron(np.random.default_rng(1).random((64, 64)) < 0.03, np.ones((8, 8)))
        start = np.dstack([1 - seeds / 2, seeds / 4]).astype("f4")
        device.queue.write_texture({"texture": grids[0]}, start, {"bytes_per_row": 8 * SIDE}, size)

        grow, shade = (
            {"module": device.create_shader_module(code=(SHADERS / name).read_text())}
            for name in ("grow.wgsl", "shade.wgsl")
        )
        self.grow = device.create_compute_pipeline(layout="auto", compute=grow)
        self.shade = device.create_render_pipeline(
            layout="auto", vertex=shade, fragment=shade | {"targets": [{"format": form}]}
        )
        self.there_and_back = [self.bind(self.grow, *pair) for pair in (grids, grids[::-1])]
        self.shown = self.bind(self.shade, grids[0])

    def bind(self, pipeline: Any, *grids: Any) -> Any:
        entries = [{"binding": i, "resource": grid.create_view()} for i, grid in enumerate(grids)]
        layout = pipeline.get_bind_group_layout(0)
        return self.device.create_bind_group(layout=layout, entries=entries)

    def draw(self) -> None:
        encoder = self.device.create_command_encoder()
        encoder.push_debug_group("simulate")
        for group in self.there_and_back * self.steps:
            step = encoder.begin_compute_pass(label="grow")
            step.set_pipeline(self.grow)
            step.set_bind_group(0, group)
            step.dispatch_workgroups(SIDE // 8, SIDE // 8)
            step.end()
        encoder.pop_debug_group()

        view = self.context.get_current_texture().create_view()
        attachment = {"view": view, "load_op": "clear", "store_op": "store"}
        shading = encoder.begin_render_pass(label="shade", color_attachments=[attachment])
        shading.set_pipeline(self.shade)
        shading.set_bind_group(0, self.shown)
        shading.draw(3)
        shading.end()
        self.device.queue.submit([encoder.finish()])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--frames", type=int, default=30, help="without a display (default: 30)")
    parser.add_argument("--steps", type=int, default=2, help="pairs of steps in a frame")
    options = parser.parse_args()
    windowed = os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")
    backend = import_module("rendercanvas.glfw" if windowed else "rendercanvas.offscreen")
    canvas = backend.RenderCanvas(size=(768, 768), title="Coral", update_mode="continuous")
    canvas.request_draw(Coral(canvas, options.steps).draw)
    if windowed:
        backend.loop.run()
    else:
        for _ in range(options.frames):
            canvas.draw()


if __name__ == "__main__":
    main()
