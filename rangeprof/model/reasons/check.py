"""Regression checks."""

_CAPTURES = "Keep the baseline as a capture, so that both sides are replayed on one device."

REASONS = {
    "other-machine": ("the sides were measured on different devices or drivers: {}", _CAPTURES),
    "other-method": ("one side was timed live, and the other in a replay", _CAPTURES),
    "not-in-result": ("the {} does not hold it", "Save the result again, with --counters."),
    "side-failed": ("{}, so its frame may not be whole", "Check that it runs without rangeprof."),
    "nothing-compared": ("no counter could be compared", _CAPTURES),
    "too-noisy": (
        "the noise is too great to tell whether {} is within budget",
        "Raise --time-limit or the budget, or use a quieter machine.",
    ),
    "may-be-drift": ("saved times cannot show whether {} is within budget", _CAPTURES),
    "work-varies": (
        "the counts of {} differ between runs of one side",
        "Drive the frame by its number and a fixed seed, not by the clock, or widen the budget.",
    ),
}
