"""The machine and its drivers."""

REASONS = {
    "unsupported-platform": (
        "rangeprof runs on x86-64 Linux with glibc, and this is {}",
        "Saved results can be read anywhere with `rangeprof report`.",
    ),
    "no-driver": (
        "no OpenGL driver can be reached through libglvnd and EGL ({})",
        "On Debian or Ubuntu: apt install libegl1 libgl1 libgl1-mesa-dri",
    ),
    "old-opengl": (
        "the driver gives only version {}, short of OpenGL 3.3 or OpenGL ES 3.0",
        "Update the graphics driver, and unset MESA_GL_VERSION_OVERRIDE if it is set.",
    ),
    "no-display": (
        "there is no display for {}",
        "Put `xvfb-run -a` before the command, or have the program use EGL without a window.",
    ),
    "unsupported-feature": ("rangeprof has no {} yet", "`rangeprof doctor` shows what it has."),
    "direct3d": (
        "rangeprof does not support Direct3D",
        "`rangeprof monitor -- COMMAND` follows the GPU's counters for a program of any API.",
    ),
    "not-in-api": ("this API has no such counter", "`rangeprof counters --api` lists what it has."),
    "missing-extension": ("the driver lacks {}", "Update the graphics driver."),
    "dead-timer": ("the driver's GPU timer {}", "Update the graphics driver."),
    "original-gpu-absent": (
        "the program drew on {}, which EGL cannot reach without a display",
        "Install that driver's EGL library, or pick another GPU with --device.",
    ),
}
