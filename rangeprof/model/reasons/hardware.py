"""Hardware counters."""

from .remedies import REPORT, STILL

REASONS = {
    "software-renderer": ("{} is a software renderer", "Hardware counters need an NVIDIA GPU."),
    "other-gpu": (
        "the work runs on {}",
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
        "This needs an NVIDIA GPU and its driver. In a container, pass --gpus all and "
        "NVIDIA_DRIVER_CAPABILITIES=all.",
    ),
    "no-nvidia-module": (
        "this machine's NVIDIA GPU is not run by NVIDIA's kernel driver ({})",
        "On Ubuntu: sudo ubuntu-drivers install. On Debian: sudo apt install nvidia-driver",
    ),
    "driver-mismatch": (
        "NVIDIA's libraries and its loaded kernel module are of different versions",
        "Reboot, to finish the driver's update.",
    ),
    "unmatched-gpu": (
        "NVIDIA's driver lists no GPU with the UUID or PCI address of {}",
        "Check that `nvidia-smi -L` lists it; in a container, pass --gpus all.",
    ),
    "unsupported-architecture": (
        "NVIDIA's sampler needs Turing or later and refuses this GPU ({})",
        STILL,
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
    "sli": (
        "the GPU is in an SLI group ({})",
        "Run `sudo nvidia-xconfig --sli=off` and restart X.",
    ),
    "mining-gpu": ("CMP mining GPUs expose no counters ({})", STILL),
    "confidential-compute": (
        "the GPU is in confidential compute mode ({})",
        "Have its administrator switch to the devtools mode.",
    ),
    "wsl": ("this driver cannot profile under WSL ({})", "Update NVIDIA's driver on Windows."),
    "mig": (
        "the GPU is split with MIG ({})",
        "Use a whole GPU; `sudo nvidia-smi -mig 0` joins it again.",
    ),
    "profiling-disabled": (
        "profiling is switched off for this GPU ({})",
        "Ask its administrator to allow it.",
    ),
    "sampler-failed": ("NVIDIA's sampler failed ({})", REPORT),
    "not-on-chip": ("{} has no such counter", "`rangeprof counters` lists what it has."),
    "cannot-schedule": ("NVIDIA's library cannot collect it on {}", "Ask for another counter."),
    "window-metric": (
        "it describes the sampling window, which holds idle time, and not the range",
        "Use gpu_time_ns, or the .sum or .pct_of_peak_sustained_elapsed form of a counter.",
    ),
    "gpu-shared": (
        "another process keeps using the GPU, and its work would be measured too",
        "Stop that process, which `nvidia-smi` lists, or pick an idle GPU with --device.",
    ),
    "display-watchdog": (
        "{} on a GPU that drives a display, whose watchdog may reset it",
        'Put `Option "Interactive" "0"` in the Device section of /etc/X11/xorg.conf and restart '
        "X, or pick a GPU without a display with --device.",
    ),
}
