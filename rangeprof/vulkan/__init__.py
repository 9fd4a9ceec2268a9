"""Vulkan, through wgpu."""

# In the order in which a query writes them, with wgpu's names.
STATISTICS = {
    "vs_invocations": "vertex-shader-invocations",
    "clipper_in": "clipper-invocations",
    "clipper_out": "clipper-primitives-out",
    "fs_invocations": "fragment-shader-invocations",
    "cs_invocations": "compute-shader-invocations",
}
COUNTERS = "gpu_time_ns", "draws", "dispatches", "vertices", *STATISTICS
