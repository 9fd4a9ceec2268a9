"""The program and its frame."""

from .remedies import REPORT

REASONS = {
    "unsupported-api": (
        "{} cannot be captured yet",
        "rangeprof captures OpenGL, and OpenGL ES from version 2.",
    ),
    "unhookable": (
        "the hook cannot be loaded into the program: {}",
        "Record it with `apitrace trace -o a.trace PROGRAM`, and run `rangeprof profile a.trace`.",
    ),
    "gil-deadlock": (
        "a native thread needs the GIL to enter the hook, and an extension waits while holding it",
        "Turn the engine's threaded rendering off, or profile a file from `apitrace trace`.",
    ),
    "no-gl": (
        "the program {} without making an OpenGL context current through EGL or GLX",
        "Vulkan, OpenCL and CUDA programs take `rangeprof profile`, and have no captures. "
        "Not seen are OSMesa, a Python program's children, and what a script runs in another "
        "Python environment or with its own LD_PRELOAD or PYTHONPATH; for MuJoCo set "
        "MUJOCO_GL=egl.",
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
    "replay-failed": ("the replay {}", REPORT),
    "timed-out": ("{}", "Raise --timeout if it needs longer."),
}
