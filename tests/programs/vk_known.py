"""wgpu scenes whose answers are known: `vk_known.py SCENE`."""

import sys

import numpy as np
import wgpu
from wgpu.backends.wgpu_native import extras

import rangeprof

SIZE = 64
DRAWING = """
override rounds: i32 = 0;
@vertex fn vertex(@builtin(vertex_index) i: u32) -> @builtin(position) vec4f {
    return vec4f(f32(i % 3 & 1) * 4 - 1, f32(i % 3 & 2) * 2 - 1, 0, 1);
}
@fragment fn fragment(@builtin(position) at: vec4f) -> @location(0) vec4f {
    var v = at.x;
    for (var i = 0; i < rounds; i++) { v = sin(v) + 1; }
    return vec4f(1, v, 0, 1);
}
"""
COMPUTING = """
@group(0) @binding(0) var<storage, read> a: array<vec4u>;
@group(0) @binding(1) var<storage, read_write> b: array<vec4u>;
@compute @workgroup_size(256)
fn main(@builtin(global_invocation_id) id: vec3u, @builtin(num_workgroups) n: vec3u) {
    let i = id.y * n.x * 256 + id.x;
    b[i] = a[i] + 1;
}
"""
own_queries = sys.argv[1:] == ["queries"]
features = ["timestamp-query", "pipeline-statistics-query"] * own_queries
adapter = wgpu.gpu.request_adapter_sync(power_preference="high-performance")
device = adapter.request_device_sync(required_features=features)
target = device.create_texture(
    size=(SIZE, SIZE, 1), format="rgba8unorm", usage="RENDER_ATTACHMENT|COPY_SRC"
)


def triangle(rounds=0):
    module = device.create_shader_module(code=DRAWING)
    fragment = {
        "module": module,
        "targets": [{"format": target.format}],
        "constants": {"rounds": rounds},
    }
    return device.create_render_pipeline(
        layout="auto", vertex={"module": module}, fragment=fragment
    )


def render(encoder, pipeline, **options):
    attachment = {"view": target.create_view(), "load_op": "clear", "store_op": "store"}
    begun = encoder.begin_render_pass(color_attachments=[attachment], **options)
    begun.set_pipeline(pipeline)
    return begun


def draw(encoder, pipeline, instances=1, **options):
    begun = render(encoder, pipeline, **options)
    begun.draw(3, instances)
    begun.end()


class Adder:
    def __init__(self, size):
        module = device.create_shader_module(code=COMPUTING)
        self.pipeline = device.create_compute_pipeline(layout="auto", compute={"module": module})
        self.buffers = [
            device.create_buffer(size=size, usage="STORAGE|COPY_SRC|COPY_DST") for _ in "ab"
        ]
        entries = [{"binding": i, "resource": {"buffer": b}} for i, b in enumerate(self.buffers)]
        layout = self.pipeline.get_bind_group_layout(0)
        self.group = device.create_bind_group(layout=layout, entries=entries)

    def run(self, encoder, label, *groups):
        begun = encoder.begin_compute_pass(label=label)
        begun.set_pipeline(self.pipeline)
        begun.set_bind_group(0, self.group)
        begun.dispatch_workgroups(*groups)
        begun.end()


def pixels():
    layout = {"bytes_per_row": 4 * SIZE}
    return np.asarray(device.queue.read_texture({"texture": target}, layout, target.size))


def counts():
    cheap, dear, adder = triangle(), triangle(3000), Adder(16 * 1024)
    encoder = device.create_command_encoder()
    encoder.push_debug_group("scene")
    draw(encoder, cheap, label="cheap")
    draw(encoder, dear, 2, label="dear")
    encoder.pop_debug_group()
    begun = render(encoder, cheap, label="groups")
    begun.draw(3)
    begun.push_debug_group("inner")
    begun.draw(vertex_count=6)
    begun.pop_debug_group()
    begun.end()
    bundler = device.create_render_bundle_encoder(color_formats=[target.format])
    bundler.set_pipeline(cheap)
    bundler.draw(3)
    begun = render(encoder, cheap, label="bundles")
    begun.execute_bundles([bundler.finish()] * 2)
    begun.end()
    begun = render(encoder, cheap, label="indirect")
    begun.draw_indirect(
        device.create_buffer_with_data(data=np.array([3, 1, 0, 0], "u4"), usage="INDIRECT"), 0
    )
    begun.end()
    draw(encoder, cheap)
    with rangeprof.range("sums"):
        adder.run(encoder, "add", 4)
    dropped = device.create_command_encoder()
    draw(dropped, cheap, label="never submitted")
    device.queue.write_buffer(adder.buffers[0], 0, np.arange(4096, dtype="u4"))
    device.queue.submit([encoder.finish()])
    sums = np.frombuffer(device.queue.read_buffer(adder.buffers[1]), "u4")
    right = (sums == np.arange(4096) + 1).all() and (pixels()[::4] == 255).all()
    print("right" if right and "timestamp-query" not in device.features else "wrong")
    device.destroy()


def frames(rounds=500, instances=1, count=6):
    cheap, dear = triangle(), triangle(rounds)
    for _ in range(count):
        encoder = device.create_command_encoder()
        draw(encoder, dear, instances, label="shade")
        draw(encoder, cheap, label="finish")
        device.queue.submit([encoder.finish()])
        pixels()


def doubled():
    frames(instances=2)


def queries():
    times = device.create_query_set(type="timestamp", count=2)
    statistics = extras.create_statistics_query_set(
        device, count=1, statistics=["vertex-shader-invocations"]
    )
    results = device.create_buffer(size=512, usage="QUERY_RESOLVE|COPY_SRC")
    encoder = device.create_command_encoder()
    writes = {"query_set": times, "beginning_of_pass_write_index": 0, "end_of_pass_write_index": 1}
    begun = render(encoder, triangle(), label="own", timestamp_writes=writes)
    extras.begin_pipeline_statistics_query(begun, statistics, 0)
    begun.draw(3)
    extras.end_pipeline_statistics_query(begun)
    begun.end()
    encoder.resolve_query_set(times, 0, 2, results, 0)
    encoder.resolve_query_set(statistics, 0, 1, results, 256)
    device.queue.submit([encoder.finish()])
    words = device.queue.read_buffer(results).cast("Q")
    print("right" if words[1] >= words[0] > 0 and words[32] == 3 else "wrong")


def copy(size=1 << 30):
    adder, encoder = Adder(size), device.create_command_encoder()
    for label in "first", "copy":
        adder.run(encoder, label, 1024, size // 16 // 256 // 1024)
    draw(encoder, triangle(), label="triangle")
    device.queue.submit([encoder.finish()])


if __name__ == "__main__":
    globals()[sys.argv[1]]()
