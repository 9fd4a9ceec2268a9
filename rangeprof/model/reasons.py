"""Every cause for which something goes unmeasured: a stable code, a sentence and a remedy."""

from typing import NamedTuple


class Reason(NamedTuple):
    code: str
    cause: str
    remedy: str

    def __str__(self) -> str:
        return f"{self.cause} [{self.code}]. {self.remedy}"


_REPORT = "Please report this, with the capture if you can share it."
_STILL = "Times and pipeline statistics do not depend on it."

# `{}` takes the detail that the caller knows.
REASONS: dict[str, tuple[str, str]] = {
    # The machine
    "unsupported-platform": (
        "rangeprof runs on x86-64 Linux with glibc, and this is {}",
        "Saved results can be read anywhere with `rangeprof report`.",
    ),
    "no-driver": (
        "no OpenGL driver can be reached through libglvnd and EGL ({})",
        "On Debian or Ubuntu: apt install libegl1 libgl1 libgl1-mesa-dri",
    ),
    "missing-extension": ("the driver lacks {}", "Update the graphics driver."),
    "dead-timer": ("the driver's GPU timer {}", "Update the graphics driver."),
    "original-gpu-absent": (
        "the program drew on {}, which EGL cannot reach without a display",
        "Install that driver's EGL library, or pick another GPU with --device.",
    ),
    # Hardware counters
    "software-renderer": ("{} is a software renderer", "Hardware counters need an NVIDIA GPU."),
    "other-gpu": (
        "the frame runs on {}, not on this machine's NVIDIA GPU",
        "Run with __NV_PRIME_RENDER_OFFLOAD=1 __GLX_VENDOR_LIBRARY_NAME=nvidia.",
    ),
    "unsupported-vendor": (
        "rangeprof reads no hardware counters from {}",
        "Hardware counters need an NVIDIA GPU with NVIDIA's own driver.",
    ),
    "no-counter-library": (
        "NVIDIA's counter library cannot be used ({})",
        "pip install 'nvidia-cuda-cupti>=13,<14'",
    ),
    "no-nvidia-driver": (
        "NVIDIA's driver libraries cannot be loaded ({})",
        "In a container, pass --gpus all and NVIDIA_DRIVER_CAPABILITIES=graphics,utility.",
    ),
    "unsupported-architecture": (
        "NVIDIA's sampler needs Turing or later and refuses this GPU ({})",
        _STILL,
    ),
    "old-driver": (
        "the NVIDIA driver is older than the counter library needs ({})",
        "Update to driver 580 or later.",
    ),
    "no-permission": (
        "the driver keeps its counters for administrators ({})",
        "Run with CAP_PERFMON or as root, or put `options nvidia "
        "NVreg_RestrictProfilingToAdminUsers=0` in /etc/modprobe.d/nvidia.conf and reboot.",
    ),
    "counters-busy": (
        "another profiler holds this GPU's counters ({})",
        "Close it; for DCGM, run `dcgmi profile --pause`.",
    ),
    "vgpu": ("this virtual GPU may not be profiled ({})", "Enable profiling for it on the host."),
    "sli": ("the GPU is in an SLI group ({})", "Turn SLI off."),
    "mining-gpu": ("CMP mining GPUs expose no counters ({})", _STILL),
    "confidential-compute": (
        "the GPU is in confidential compute mode ({})",
        "Have its administrator switch to the devtools mode.",
    ),
    "wsl": ("this driver cannot profile under WSL ({})", "Update the Windows driver."),
    "mig": ("the GPU is split with MIG ({})", "Use a whole GPU."),
    "profiling-disabled": (
        "profiling is switched off for this GPU ({})",
        "Ask its administrator to allow it.",
    ),
    "sampler-failed": ("NVIDIA's sampler failed ({})", _REPORT),
    "not-on-chip": ("{} has no such counter", "`rangeprof counters` lists what it has."),
    "window-metric": (
        "it describes the sampling window, which holds idle time, and not the range",
        "Use gpu_time_ns, or the .sum or .pct_of_peak_sustained_elapsed form of a counter.",
    ),
    "gpu-shared": (
        "another process keeps using the GPU, and the counters see the whole device",
        "Stop that process and profile again.",
    ),
    # Single values
    "below-noise": (
        "no more than the counter ticks on an idle GPU",
        "Measure a larger range to get a figure.",
    ),
    "undefined": ("a ratio or rate with nothing to divide by", "The range does no such work."),
    "impossible-value": ("the driver reported {}", "Profile again with a larger --repeat."),
    "failed-self-check": (
        "the driver miscounts a known workload ({})",
        "Update the graphics driver.",
    ),
    # The program and its frame
    "unsupported-api": ("{} cannot be captured yet", "rangeprof takes desktop OpenGL programs."),
    "unsupported-target": ("{} cannot be profiled yet", "Give a Python script or -m module."),
    "no-gl": (
        "the program {} without making an OpenGL context current through EGL or GLX",
        "OSMesa, Vulkan and child processes are not seen; for MuJoCo set MUJOCO_GL=egl.",
    ),
    "no-work": ("{}", "Choose a frame that draws, with --frame."),
    "no-frame-end": ("{}", "End each frame with a swap, glFinish or rangeprof.frame()."),
    "program-failed": (
        "the program {} before a frame was captured",
        "Check that it runs without rangeprof.",
    ),
    "frame-not-reached": ("{}", "Choose an earlier --frame, or let the program run for longer."),
    "unfaithful-frame": (
        "the frame cannot be captured faithfully: {}",
        "Choose a frame without it, with --frame.",
    ),
    "replay-differs": (
        "the replay's output differs from the program's in {}, so its figures may too",
        "Look for reads of undefined memory or races in the frame; otherwise please report it.",
    ),
    "frame-varies": (
        "the frame gives another output each time it runs, in {}, so its replay cannot be checked",
        "Atomics and races do that; the figures are sound if the work itself does not vary.",
    ),
    "other-device": (
        "on this other device the replay's output differs from the program's in {}",
        "Drivers round differently; `rangeprof replay --image` shows the picture.",
    ),
    "replay-failed": ("the replay {}", _REPORT),
    "timed-out": ("{}", "Raise --timeout if it needs longer."),
}


def reason(code: str, detail: object = "") -> Reason:
    cause, remedy = REASONS[code]
    return Reason(code, cause.format(detail), remedy)
