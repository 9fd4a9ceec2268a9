"""Live profiling and monitoring."""

REASONS = {
    "no-context": (
        "no OpenGL context is current on this thread, through EGL or GLX",
        "Make the context current first; rangeprof.Sampler needs none.",
    ),
    "no-live-gl": (
        "the program {} without making an OpenGL context current through EGL or GLX",
        "`live` times OpenGL and OpenGL ES. For other APIs use `rangeprof profile` or `monitor`.",
    ),
    "no-frames": (
        "{}",
        "`live` needs OpenGL work, and a swap, glFinish or rangeprof.frame() to end frames. "
        "For other APIs use `rangeprof profile`.",
    ),
    "calls-unseen": (
        "OpenGL's calls bypass the session, so it sees no draws and no debug groups",
        "Start the program with __GLVND_DISALLOW_PATCHING=1, and outside `rangeprof profile`.",
    ),
    "not-sampled": (
        "it is counted for a range in a replay, and not for the device over time",
        "Use `rangeprof profile`.",
    ),
    "no-gauge": ("NVIDIA's driver does not report it for this GPU ({})", "Sample the others."),
    "not-nvidia": ("{} is no NVIDIA GPU", "Sampling needs an NVIDIA GPU with NVIDIA's own driver."),
    "several-passes": (
        "{}, and a running program can be sampled in only one",
        "Sample fewer hardware counters at a time, or use `rangeprof profile`.",
    ),
    "bad-sample": ("the driver gave {}", "Later samples may succeed."),
    "command-failed": ("the command {}", "The timeline covers it up to then."),
}
