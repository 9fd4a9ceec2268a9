"""Vulkan, OpenCL and CUDA."""

REASONS = {
    "native-api": (
        "{} is profiled only in Python programs, and this is a native one",
        "`rangeprof monitor -- PROGRAM` follows the GPU's counters over time for any program.",
    ),
    "other-binding": (
        "the program loads {}, the one binding that rangeprof follows",
        "`rangeprof monitor -- PROGRAM` follows the GPU's counters over time for any program.",
    ),
    "no-commands": (
        "the program ended without giving {} a command",
        "Child processes are not followed. Without --api, the API is detected.",
    ),
    "no-binding": ("{} is not installed", "pip install wgpu for Vulkan, or pyopencl for OpenCL."),
    "binding-version": (
        "rangeprof cannot follow this version of wgpu ({})",
        "pip install 'wgpu>=0.33,<0.34'",
    ),
    "not-vulkan": (
        "wgpu finds no Vulkan driver, or does not use it ({})",
        "On Debian or Ubuntu: apt install libvulkan1 mesa-vulkan-drivers",
    ),
    "no-opencl-device": (
        "no OpenCL device can be reached ({})",
        "Install the GPU's driver, or for the CPU on Debian or Ubuntu: apt install pocl-opencl-icd",
    ),
    "cupti-failed": (
        "CUPTI, through which CUDA is followed, failed ({})",
        "Only one CUDA profiler can run in or around a program.",
    ),
    "run-failed": ("run {}", "The other runs are kept. Each run has to do the same work."),
    "needs-another-run": (
        "on this GPU it would take another run of the program",
        "Ask for it by name, with --counters.",
    ),
    "serialised": (
        "commands ran one at a time, for the hardware counters",
        "Use --counters utilisation, or end frames with rangeprof.frame().",
    ),
    "unsampled-work": (
        "the range has work that the sampler did not follow, such as another device's",
        "Pick a device with --device.",
    ),
    "cannot-wait": (
        "the device could not be drained around a command, as {}",
        "Times and counts do not depend on it.",
    ),
    "inside-command": (
        "it cannot be measured for a part of one pass or graph",
        "The row above has it.",
    ),
    "graph-unpatched": (
        "CUPTI does not patch the kernels of a graph",
        "Launch them without a graph while profiling.",
    ),
    "no-record": (
        "the driver kept no record of a command in the range",
        "The command may have failed, or another profiler in the program may have taken it.",
    ),
    "indirect-draw": ("only the GPU knows the size of an indirect draw", "See vs_invocations."),
    "query-in-use": (
        "the program runs a statistics query of its own in the pass",
        "Switch that off while profiling.",
    ),
}
