"""The portable counters, which mean the same on every device, and their presets."""

from typing import NamedTuple


class Counter(NamedTuple):
    name: str
    unit: str
    label: str  # a column heading
    description: str
    source: str  # "timer", "calls", "statistics", "hardware", "queue" or "patched"
    per_time: bool = False  # its source measures an amount, to be divided by the range's GPU time


TIME = "gpu_time_ns"

_TIMER = [(TIME, "ns", "time", "GPU time between the range's own boundaries")]
_CALLS = [
    ("draws", "count", "draws", "Draw calls; a multi-draw or a glBegin block is one"),
    ("dispatches", "count", "disp.", "Compute dispatches"),
]
_STATISTICS = [
    ("vertices", "count", "verts", "Vertices submitted"),
    ("primitives", "count", "prims", "Primitives submitted"),
    ("vs_invocations", "count", "VS", "Vertex shader runs"),
    ("tcs_patches", "count", "patches", "Patches through the tessellation control shader"),
    ("tes_invocations", "count", "TES", "Tessellation evaluation shader runs"),
    ("gs_invocations", "count", "GS", "Geometry shader runs"),
    ("gs_primitives", "count", "GS prims", "Primitives that geometry shaders emitted"),
    ("clipper_in", "count", "clip in", "Primitives that entered clipping"),
    ("clipper_out", "count", "clip out", "Primitives that left clipping"),
    ("fs_invocations", "count", "FS", "Fragment shader runs; drivers may count helper runs"),
    ("cs_invocations", "count", "CS", "Compute shader runs"),
    ("samples_passed", "count", "samples", "Samples that passed the depth and stencil tests"),
]
_HARDWARE = [
    ("shader_threads", "count", "threads", "Threads launched, of every shader stage"),
    ("vertex_threads", "count", "VS thr.", "Vertex shader threads launched"),
    ("pixel_threads", "count", "FS thr.", "Pixel shader threads launched, without helpers"),
    ("compute_threads", "count", "CS thr.", "Compute shader threads launched"),
    ("instructions", "count", "instr.", "Shader instructions executed, one per warp"),
    ("vertex_instructions", "count", "VS instr.", "Vertex shader instructions, one per warp"),
    ("pixel_instructions", "count", "FS instr.", "Pixel shader instructions, one per warp"),
    ("compute_instructions", "count", "CS instr.", "Compute shader instructions, one per warp"),
    ("dram_read_bytes", "bytes", "DRAM rd", "Bytes read from video memory"),
    ("dram_write_bytes", "bytes", "DRAM wr", "Bytes written to video memory"),
    ("l2_bytes", "bytes", "L2", "Bytes between the graphics and compute units and the L2 cache"),
    ("l1_bytes", "bytes", "L1", "Bytes asked of the L1 and texture caches"),
    ("l2_hit_pct", "percent", "L2 hit", "Share of the shader units' L2 lookups that hit"),
    ("l1_hit_pct", "percent", "L1 hit", "Share of L1 and texture cache lookups that hit"),
]
_RATES = [
    ("dram_bytes_per_s", "bytes/second", "DRAM bw", "Video memory bytes read and written a second"),
    ("sm_util_pct", "percent", "SM", "Instruction rate of the busiest shader core, of its peak"),
    ("occupancy_pct", "percent", "occup.", "Warp slots in use on the busiest shader core"),
    ("tex_util_pct", "percent", "tex", "Filter rate of the busiest texture unit, of its peak"),
    ("l2_util_pct", "percent", "L2 use", "L2 sector rate, of its peak"),
    ("dram_util_pct", "percent", "DRAM", "Video memory bandwidth, of its peak"),
    ("rop_busy_pct", "percent", "ROP", "Time that the busiest colour output unit was active"),
    ("primitive_busy_pct", "percent", "prim.", "Time that the primitive distributor was active"),
]
_QUEUE = [
    ("transfer_bytes", "bytes", "moved", "Bytes that copies and fills moved"),
    ("device_util_pct", "percent", "busy", "Share of the range's span in which a command ran"),
]
_PATCHED = [  # counted by rewriting a CUDA kernel
    ("global_loads", "count", "loads", "Global load instructions, one per warp"),
    ("global_stores", "count", "stores", "Global store instructions, one per warp"),
    *[
        (f"memory_{n}b", "count", f"{n} bit", f"Memory instructions of {n} bits, one per warp")
        for n in (8, 16, 32, 64, 128)
    ],
]

PORTABLE: dict[str, Counter] = {
    row[0]: Counter(*row, source, rows is _RATES)
    for source, rows in [
        ("timer", _TIMER),
        ("calls", _CALLS),
        ("statistics", _STATISTICS),
        ("hardware", _HARDWARE),
        ("hardware", _RATES),
        ("queue", _QUEUE),
        ("patched", _PATCHED),
    ]
    for row in rows
}

_OVERVIEW = (
    "shader_threads instructions dram_read_bytes dram_write_bytes l2_bytes l2_hit_pct "
    "sm_util_pct tex_util_pct l2_util_pct dram_util_pct"
)
_STATISTIC_NAMES = " ".join(row[0] for row in _STATISTICS)
PRESETS: dict[str, list[str]] = {
    preset: [TIME, *names.split()]
    for preset, names in {
        "default": "draws dispatches vertices primitives vs_invocations fs_invocations "
        f"cs_invocations samples_passed {_OVERVIEW}",
        "overview": f"draws dispatches {_OVERVIEW}",
        "memory": "dram_read_bytes dram_write_bytes dram_bytes_per_s dram_util_pct l2_bytes "
        "l2_hit_pct l2_util_pct l1_bytes l1_hit_pct",
        "shader": "vs_invocations fs_invocations cs_invocations vertex_threads pixel_threads "
        "compute_threads vertex_instructions pixel_instructions compute_instructions "
        "sm_util_pct occupancy_pct tex_util_pct",
        "geometry": "draws vertices primitives vs_invocations tcs_patches tes_invocations "
        "gs_invocations gs_primitives clipper_in clipper_out samples_passed vertex_threads "
        "vertex_instructions primitive_busy_pct rop_busy_pct",
        "statistics": f"draws dispatches {_STATISTIC_NAMES}",
        "widths": " ".join(row[0] for row in _PATCHED),
        "utilisation": "dispatches transfer_bytes device_util_pct",
    }.items()
}


def is_vendor_name(name: str) -> bool:
    return "__" in name
