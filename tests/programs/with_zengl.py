"""zengl, with a multisample image and a uniform buffer."""

import struct

import moderngl
import zengl

holder = moderngl.create_context(
    standalone=True, backend="egl", libgl="libGL.so.1", libegl="libEGL.so.1"
)


class Loader:
    load_opengl_function = staticmethod(holder.mglo._context.load)


zengl.init(Loader())
context = zengl.context()
image, depth = (context.image((96, 64), kind, samples=4) for kind in ("rgba8unorm", "depth24plus"))
output, block = context.image((96, 64), "rgba8unorm"), context.buffer(size=16, uniform=True)
pipeline = context.pipeline(
    vertex_shader="""#version 330 core
    layout(std140) uniform Common { float angle; }; out vec3 tint;
    void main() {
        float a = angle + gl_VertexID * 2.1;
        tint = vec3(equal(ivec3(0, 1, 2), ivec3(gl_VertexID)));
        gl_Position = vec4(cos(a), sin(a), 0, 1);
    }""",
    fragment_shader="#version 330 core\nin vec3 tint; out vec4 c; void main() { c = vec4(tint, 1); }",
    layout=[{"name": "Common", "binding": 0}],
    resources=[{"type": "uniform_buffer", "binding": 0, "buffer": block}],
    framebuffer=[image, depth],
    vertex_count=3,
)
for frame in range(4):
    context.new_frame()
    block.write(struct.pack("4f", frame / 3, 0, 0, 0))
    image.clear()
    depth.clear()
    pipeline.render()
    image.blit(output)
    context.end_frame()
    print(sum(output.read()))
