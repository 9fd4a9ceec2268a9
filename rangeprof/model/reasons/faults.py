"""What can go wrong during a run."""

REASONS = {
    "gpu-reset": (
        "the driver reset the GPU",
        '`sudo dmesg` gives its account. If the GPU drives a display, put `Option "Interactive" '
        '"0"` in the Device section of /etc/X11/xorg.conf and restart X.',
    ),
    "runs-differ": (
        "the runs of the program differ in {}",
        "Seed its random numbers, or ask for counters that fit in one run.",
    ),
    "query-unanswered": ("{} never answered a query", "Update the graphics driver."),
    "interrupted": ("the run was interrupted", "Let it finish, or ask for fewer counters."),
    "probe-failed": (
        "the test of {}",
        "Please report this, with the output of `rangeprof doctor --format json`.",
    ),
}
