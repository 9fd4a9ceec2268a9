"""Single values."""

REASONS = {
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
}
